"""Claude Code's index, MEMORY.md: the lines that list topic files, and links between files."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from urllib.parse import quote, unquote

from memgc_core.stores.files.markdown.folders import INDEX
from memgc_core.stores.files.markdown.lines import LineNumbers
from memgc_core.stores.files.markdown.tree import leading_link

_TARGET = rb"\]\((<[^<>\r\n]*>|(?:[^()\r\n]|\([^()\r\n]{0,99}\)){0,999})\)"
_LINK = re.compile(rb"\[\[([^\[\]|#\r\n]+)|" + _TARGET + rb"|(?<![\w.-])([\w.-]+\.md)\b")


def listed_file(name: str, text: str) -> str:
    """The file that this bullet lists, if it is a line of an index; else ""."""
    folder, base = posixpath.split(name)
    link = leading_link(text) if base == INDEX else None
    is_local = link and not re.match(r"[\w+.-]+:|[/~]", link)
    return posixpath.normpath(posixpath.join(folder, link)) if link and is_local else ""


def index_line(name: str, title: str, description: str) -> str:
    """A line that lists a file in the index beside it."""
    title = re.sub(r"[\[\]\\`<]", "", title)
    # A second link would make it a note of its own, and no longer an index line.
    hook = re.sub(r"[\[\]<>]", "", description)
    line = f"- [{title}]({quote(posixpath.basename(name))})" + (f" — {hook}" if hook else "")
    return " ".join(line.split())


def relinked(line: bytes, index: str, name: str) -> bytes:
    """An index line with its link changed to lead to another file."""
    link = quote(posixpath.relpath(name, posixpath.dirname(index) or "."))
    return re.sub(_TARGET, f"]({link})".encode(), line, count=1)


def links_in(data: bytes) -> Iterator[tuple[int, str, str]]:
    """The offset of each link or mention, the bare name that it leads to, and its #anchor."""
    for match in _LINK.finditer(data):
        written = (match[1] or match[2] or match[3] or b"").decode(errors="replace")
        path, _, anchor = unquote(written).strip(" <>").partition("#")
        if "://" not in path:
            yield match.start(), posixpath.basename(path), anchor


def broken_links(
    files: Mapping[str, bytes], topics: Mapping[str, str], anchors: Mapping[str, set[str]]
) -> Iterator[str]:
    """Describe the links in these files to removed topics, by any name, and removed headings."""
    slugs = {
        (posixpath.basename(name), re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-")): text
        for name, texts in anchors.items()
        for text in texts
    }
    for name, data in files.items():
        lines = LineNumbers(data)
        found: dict[str, int] = {}
        for offset, path, anchor in links_in(data):
            heading = slugs.get((path or posixpath.basename(name), anchor))
            if target := topics.get(path) or (anchor and heading and f"the heading '{heading}'"):
                found.setdefault(target, lines.at(offset))
        yield from (f"{name}:{line} still links to {target}" for target, line in found.items())
