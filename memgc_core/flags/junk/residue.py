"""What programs and templates leave in a store. A `line` is a text's `plain_line`."""

import re
from collections.abc import Callable

from memgc_core.text.lexicon import Lexicon
from memgc_core.text.tokens import Form, in_place

_FIELDS_IN_A_RUN = 3
_SECOND_ENTRY = re.compile(r"\n(?:\n|#|[-*] (?![a-z]+: ))")
_HEADING = re.compile(r"#{1,6} +(.+)|\*\*([^*]+)(?::\*\*|\*\*:?)|(.+):|(.+) [=-]{3,}")

_JSON_START = re.compile(r'[{}\]]|\[\s*(?:[\[\]{"]|$)|"[\w -]+"\s*:.*(?:[]["{},:]|null)$')
_JSON_KEY = re.compile(r"""["'][\w -]+["']\s*:""")
_JSON_STRING = re.compile(r""""(?:[^"\\]|\\.)*(?:"|$)|'[^']*'""")
_JSON_LITERAL = re.compile(r"\b(?:true|false|null|none)\b")
_FENCE = re.compile(r"^```\w*|```$")


def plain_line(text: str) -> str:
    """In lower case, on one line, with single spaces."""
    return " ".join(in_place(text).split())


def matches(pattern: str) -> Callable[[str, Lexicon], bool]:
    """The rule that the whole line matches a pattern of `junk.toml`."""
    return lambda line, lexicon: bool(lexicon.pattern(pattern).fullmatch(line))


def unwrapped(text: str, lexicon: Lexicon) -> str:
    """The text without the envelopes and scores that a channel or pipeline put around it."""
    if "[" in text or "{" in text:
        for wrapper in reversed(list(lexicon.pattern("wrapper").finditer(in_place(text)))):
            text = text[: wrapper.start()] + text[wrapper.end() :].lstrip(" ")
    return text.strip()


def is_staged_candidate(text: str, lexicon: Lexicon) -> bool:
    """Whether it is one entry with a run of a pipeline's own fields, such as "recalls: 0"."""
    if text.count(":") < _FIELDS_IN_A_RUN or _SECOND_ENTRY.search(text):
        return False
    return len(lexicon.pattern("pipeline_field").findall(in_place(text))) >= _FIELDS_IN_A_RUN


def is_session_source(text: str, headings: tuple[str, ...], lexicon: Lexicon) -> bool:
    """Whether it names the channel of a session, right under that session's heading."""
    return bool(
        headings
        and lexicon.pattern("session_heading").fullmatch(in_place(headings[-1]))
        and lexicon.pattern("session_source").fullmatch(plain_line(text))
    )


def is_heading(line: str, lexicon: Lexicon) -> bool:
    """Whether it is a short title that states nothing, or a lead-in to something absent."""
    heading = _HEADING.fullmatch(line)
    if not heading or not heading.lastindex:
        return False
    title = heading[heading.lastindex]
    if line.endswith(":") and lexicon.pattern("introduction").match(title):
        return len(title.split()) <= 15
    if len(title.split()) > 5 or len(title) > 50:
        return False
    opening = lexicon.tokens(title)[:2]
    is_order = (
        len(opening) == 2
        and "verb" in opening[0].classes
        and opening[0].form is Form.PLAIN
        and (line.endswith("**") or not opening[1].stem)
    )
    return not is_order and not lexicon.pattern("states_something").search(title)


def is_json_fragment(line: str, lexicon: Lexicon) -> bool:
    """Whether it is JSON alone, and is broken off, empty of values or a pipeline's own message."""
    text = _FENCE.sub("", line).strip()
    if not text:
        return True
    if not _JSON_START.match(text):
        return False
    outside = _JSON_STRING.sub("", text)
    if re.search(r"[^\W\d]{2}", _JSON_LITERAL.sub("", outside)):
        return False  # A sentence that quotes some JSON.
    whole = text[0] in "{[" and all(outside.count(a) == outside.count(b) for a, b in ("{}", "[]"))
    if not whole:
        return True
    values = _JSON_KEY.sub("", text).replace("null", "")
    pipeline_keys = len(lexicon.pattern("pipeline_key").findall(text))
    # Some stores keep real memories as JSON, so a message is junk only with no sentence in it.
    is_message = pipeline_keys * 2 >= max(1, len(_JSON_KEY.findall(text)))
    has_sentence = re.search(r"\w \w+ \w", values)
    return (is_message and not has_sentence) or not any(map(str.isalnum, values))
