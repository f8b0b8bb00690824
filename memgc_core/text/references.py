"""The paths, links and scripts that a text may name. No language is known here."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple
from urllib.parse import unquote

_EXTENSION = re.compile(r"\.[^\W\d]")
_CANDIDATE = re.compile(
    r"\w[\w+.-]{0,20}://\S+"  # A URL, matched only to be passed over.
    r"|\]\((?P<link>[^\s()#?:<>]+)(?=[)#? ])"
    r"|(?<![\w@.~/\\*$}>%-])(?P<path>[\w@.~/+-]*[\w/])(?![\w\\])"
)
_SHAPED_LIKE_PATH = re.compile(r"\w/|/\w|\.[^\W\d]\w*$")
_SCRIPT = re.compile(
    r"(?:\b(?:npm run(?:-script)?|npm(?= (?:test|start)\b)|bun run|(?:pnpm|yarn)(?: run)?)"
    # In prose, "make" and "just" are words.
    r"|(?:^[ \t]*|`|\$ |&& )(?P<runner>make|just))"
    r" (?P<name>\w(?:[\w:.-]*\w)?)(?![:.-]*\w)(?![\w/*<{]|[:-][*<{])",
    re.MULTILINE,
)
_RUNS_NEXT_WORD = re.compile(r"\b(?:python3?|node|bash|sh|ruby|tsx|(?:uv|go|deno|bun) run) \Z")


class Reference(NamedTuple):
    start: int
    end: int
    target: str
    form: Literal["path", "link", "command", "script"]
    """A link starts from its file's folder. A command is a path that is run."""
    runner: str = ""
    """For a script: "make", "just", or "npm" for any that reads package.json."""

    @property
    def name(self) -> str:
        """A path's last segment, or a script's name."""
        return self.target.rstrip("/").rpartition("/")[2]


def references_in(text: str) -> Iterator[Reference]:
    """Whatever has the form of one, "and/or" included. Only a repository can tell which are."""
    for match in _CANDIDATE.finditer(text) if "/" in text or _EXTENSION.search(text) else ():
        if match["link"]:
            yield Reference(*match.span("link"), unquote(match["link"]), "link")
        elif (path := match["path"]) and _SHAPED_LIKE_PATH.search(path):
            start = match.start()
            is_run = _RUNS_NEXT_WORD.search(text, max(0, start - 10), start)
            yield Reference(start, match.end(), path, "command" if is_run else "path")
    for match in _SCRIPT.finditer(text) if _may_hold_script(text) else ():
        yield Reference(*match.span("name"), match["name"], "script", match["runner"] or "npm")


def _may_hold_script(text: str) -> bool:
    """Many times quicker than the pattern, and most texts fail it."""
    if "npm " in text or "yarn " in text or "bun " in text:
        return True
    is_code = "`" in text or "\n" in text or "$ " in text or "&& " in text
    return ("make " in text or "just " in text) and (is_code or text[:5] in ("make ", "just "))
