"""Secrets that a label leads to: "the wifi password is X", `DB_PASSWORD=X`, "key rotated (X)"."""

import re
from collections.abc import Callable, Iterator

from memgc_core.secrets import shapes
from memgc_core.secrets.shapes import ORDINARY, PASSWORD, PIN, TOKEN, Secret
from memgc_core.secrets.words import pattern, words

Span = tuple[int, int]

_LABEL = re.compile(pattern("label"))
_HARMLESS_KEY = re.compile(pattern("harmless_key"))
_LABEL_END = r"""["'`*\]]{0,3}"""
_PURPOSE = rf"(?: (?:{pattern('purpose')})(?: [^\s:=,;]{{1,60}}(?<![.!?])){{1,6}}?)??"
# What states a value: "for the staging box is", `": `, "was changed to".
_LINK = re.compile(
    rf"{_LABEL_END}(?: \([^()\n]{{1,40}}\))?"
    rf"(?:{_PURPOSE}(?:[ \t]{{0,9}}(?P<sign>=>|:=|[:=：])\**|{pattern('is')}| ?[-–—](?= ))"
    rf"|(?P<bare>(?: {pattern('to')})?(?= )))(?P<gap>\s{{0,9}})",
    re.IGNORECASE,
)
# What may lead to one: "is no longer", "corrected (", ", not".
_STEP = rf"(?:{'|'.join(sorted(words('linking_words')))})(?![\w'’@#$%^&*+=-])|->|[(,:→—–]"
_WEAK_STEP = "|".join(sorted(words("weak_links")))
_LOOSE_LINK = re.compile(
    rf"{_LABEL_END}{_PURPOSE}(?! (?:{_WEAK_STEP}) )(?: ?(?:{_STEP})){{1,7}}+ ?",
    re.IGNORECASE,
)
_NEXT_LINK = re.compile(rf"""["'`*”’)]{{0,3}}(?: ?(?:{_STEP})){{1,7}}+ ?""", re.IGNORECASE)
_VALUE = re.compile(
    r"""\*{0,2}(?:"([^"\n]{1,200})"|'([^'\n]{1,200})'|`([^`\n]{1,200})`|[“‘]([^”’\n]{1,200})[”’])"""
    r"|((?:(?!\s)[\0-\u2fff]){1,256})"  # Chinese and Japanese follow a value with no space.
)
_LONG_VALUE = 200
"""A longer value may have been cut short by the bound above, which keeps a search linear."""
_REST_OF_WORD = re.compile(r"\S*")
_SENTENCE_END = re.compile(r"[.!,;)]*(?:[ \t]*(?:\n|$)|(?<=[.!,;)])\s)")
_NEXT_SETTING = re.compile(r"""["']?[\w.-]+["']?(?::(?:\s|$)|=(?![=\s]|$))|[A-Z_\d]+=|#+ """)
_NO_VALUE = re.compile(r"""[;,&]|["'`][\s,.;:)\]}]""")
_PHRASE = re.compile(r"[a-z]{2,12}(?: [a-z]{2,12}){2,23}")
_USER_AND_PASSWORD = re.compile(r"[\w.@+-]{1,60}(?::| ?/ ?)(\S{4,100})")
_VALUE_FIRST = re.compile(r"(?<!\S)[\"'`]?(\S{4,64}?)[\"'`]?" + pattern("stated_after"))
_NAME_OF_SOMETHING = re.compile(
    r"\S+@\S+\.\w+|.*/.*/.*|[a-z]{1,8}-?\d{1,2}|[A-Z]+-\d+|\S+=\S+|\w+\.\w+\(.*"
)
_SENTENCE_WORDS, _PHRASE_OPENERS = words("sentence_words"), words("phrase_openers")

_NAMES = {"phrase": "a passphrase", "pin": PIN, "token": TOKEN, "key": TOKEN}
_SHAPES: dict[str, Callable[[str], bool]] = {
    "pass": shapes.is_surely_password,
    "pin": shapes.is_pin,
    "token": shapes.is_token,
    "key": shapes.is_random,
}


def after_labels(text: str, lowered: str) -> Iterator[Secret]:
    end = 0
    for label in _LABEL.finditer(lowered):
        kind, start = str(label.lastgroup), label.start()
        if start < end or (label[0] == "key" and _HARMLESS_KEY.search(lowered, start - 13, start)):
            continue
        link = _LINK.match(text, label.end())
        span = _stated_value(link, kind) if link and not _is_left_empty(link) else None
        span = span or _evident_value(_LOOSE_LINK.match(text, label.end()), kind)
        while span:  # One value may lead to the next: "was X, now Y".
            end = span[1]
            yield Secret(*span, _NAMES.get(kind, PASSWORD))
            span = _evident_value(_NEXT_LINK.match(text, end), kind)


def before_labels(text: str) -> Iterator[Secret]:
    for match in _VALUE_FIRST.finditer(text):
        if shapes.is_surely_password(match[1]):
            yield Secret(*match.span(1), PASSWORD)


def _is_left_empty(link: re.Match[str]) -> bool:
    """Whether this is an assignment of nothing, so that what follows is something else."""
    text, sign, gap = link.string, link["sign"], link["gap"]
    if not sign:
        return False
    if not gap:
        return bool(_NO_VALUE.match(text, link.end()))
    starts_line = "\n" in gap
    if sign != "=":
        return starts_line and bool(_NEXT_SETTING.match(text, link.end()))
    if starts_line or _NEXT_SETTING.match(text, link.end()):
        return True
    value = _value_at(text, link.end())
    is_lopsided = text[link.start("sign") - 1] not in " \t"
    return is_lopsided and not (value and shapes.is_surely_password(text[slice(*value[0])]))


def _value_at(text: str, start: int) -> tuple[Span, bool] | None:
    """The word or quotation here, and whether it is quoted; `None` for a placeholder."""
    match = _VALUE.match(text, start)
    if not match or not match.lastindex:
        return None
    quoted, value = match.lastindex < _VALUE.groups, match[match.lastindex]
    value = value if quoted else _trimmed(value)
    start = match.start(match.lastindex)
    return None if shapes.is_placeholder(value) else ((start, start + len(value)), quoted)


def _stated_value(link: re.Match[str], kind: str) -> Span | None:
    text, start = link.string, link.end()
    if kind == "login":
        pair = _USER_AND_PASSWORD.match(text, start)
        if not pair or not shapes.is_password(password := pair[1].rstrip(".,;)")):
            return None
        return pair.start(1), pair.start(1) + len(password)
    stated = link["bare"] is None
    phrase = _PHRASE.match(text, start) if stated and kind in {"phrase", "password"} else None
    if phrase and _is_phrase(phrase, kind):
        return phrase.span()
    if not (here := _value_at(text, start)):
        return None
    (start, end), quoted = here
    value = text[start:end]
    if kind in _SHAPES:
        found = _SHAPES[kind](value)
    elif stated:
        # A plain word counts only where nothing else could be meant: "my password is swordfish."
        alone = link["sign"] == "=" or _SENTENCE_END.match(text, end)
        found = quoted or shapes.is_password(value) or bool(alone and shapes.is_unusual_word(value))
    else:
        in_quotes = quoted and text[end] != "`" and shapes.is_unusual_word(value)
        found = in_quotes or (shapes.is_password(value) and shapes.is_mixed(value))
    return _whole(text, start, end) if found and (stated or value[0] != "(") else None


def _evident_value(link: re.Match[str] | None, kind: str) -> Span | None:
    """Where the wording only hints at a value, its shape has to leave no doubt."""
    if not link or kind == "login" or not (here := _value_at(link.string, link.end())):
        return None
    (start, end), quoted = here
    text, value = link.string, link.string[start:end]
    if kind in _SHAPES:
        # A number or a hash this far from "PIN" or "token" is too often a year or a commit.
        is_bare_number = re.fullmatch(r"(?:19|20)\d\d|[\da-f]{7,12}|[\da-f]{40}", value)
        found = _SHAPES[kind](value) and not is_bare_number
    elif _NAME_OF_SOMETHING.fullmatch(value) and not quoted:
        found = _is_word_and_digit(value) and link[0].strip() != ","
    else:
        is_word = quoted and text[end] != "`" and " " not in value and shapes.is_unusual_word(value)
        has_symbol = shapes.is_password(value) and re.search(r"[A-Za-z].*[!@#$%^&+~]", value)
        is_number = value.isdecimal() and len(value) > 4
        found = bool(is_word or has_symbol or is_number or shapes.is_surely_password(value))
    return _whole(text, start, end) if found else None


def _is_word_and_digit(value: str) -> bool:
    """Whether it is like "kettle7", as opposed to a short name such as "web01"."""
    return bool(re.fullmatch(r"[a-z]{5,}\d+", value)) and not shapes.is_description(value)


def _whole(text: str, start: int, end: int) -> Span:
    rest = _REST_OF_WORD.match(text, end) if end - start > _LONG_VALUE else None
    return start, rest.end() if rest else end


def _trimmed(word: str) -> str:
    """An unquoted value, without the punctuation, URL parameters or escaped line after it."""
    value = re.split(r"&\w+=|\\n", word)[0]
    return value.rstrip(".,;:\"'`}" if "(" in value else ".,;:\"'`})")


def _is_phrase(phrase: re.Match[str], kind: str) -> bool:
    first, *rest = all_words = phrase[0].split()
    if kind == "phrase" and len(all_words) >= 12 and _SENTENCE_WORDS.isdisjoint(all_words):
        return True
    ends = _SENTENCE_END.match(phrase.string, phrase.end())
    unusual = ORDINARY.isdisjoint(rest) and not shapes.is_description(first)
    opens_well = first in _PHRASE_OPENERS or first not in ORDINARY
    is_long = len(all_words) >= (3 if kind == "phrase" else 4)
    return bool(ends) and unusual and opens_well and is_long
