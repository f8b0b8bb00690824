"""A token, and the cutting of one written word into its pieces. No language is known here."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto

from memgc_core.text.wordlists import Unit


class Kind(Enum):
    WORD = auto()
    NUMBER = auto()
    CODE = auto()
    """A code span, path, URL, address or identifier: `make test`, src/app.py, C++, eu-west-1."""
    UNSPACED = auto()
    """A run of a script that is written without spaces, such as Chinese or Thai."""
    MARK = auto()
    TIME = auto()
    """A date or a time, once `phrases` has joined its words."""


class Form(Enum):
    """A word's ending. `S` is a plural or a verb's third person; `PAST` includes participles."""

    PLAIN = auto()
    S = auto()
    PAST = auto()
    ING = auto()


_HELPERS = frozenset({"copula", "auxiliary", "perfect"})
_SKIPPED = frozenset({"adverb", "negation", "filler"})


@dataclass(slots=True, eq=False)
class Token:
    """All that a word says by itself. Every text shares one token for it, so never change one."""

    written: str
    text: str
    """In lower case, with a contraction spelled out and a number in plain digits."""
    kind: Kind
    lemma: str = ""
    """The dictionary form, if the word is in a list. Otherwise its text."""
    stem: str = ""
    """Equal for a word's forms, its synonyms and its opposites. Empty for a function word."""
    classes: frozenset[str] = frozenset()
    """The word classes that list it. Also "number", or a mark's "stop", "comma" and so on."""
    form: Form = Form.PLAIN
    opposite: bool = False
    """Whether it is the opposite of its stem, as "dislike" and "unsafe" are."""
    capital: bool = False
    unit: Unit | None = None
    """The unit of a number, once `phrases` has joined them."""
    sense: str = field(init=False)
    """Equal for synonyms and different for opposites. Empty for a word that is not compared."""
    opposite_sense: str = field(init=False)
    is_mark: bool = field(init=False)
    is_helper: bool = field(init=False)
    """Whether it may carry another verb: "is", "has", "will"."""
    is_skipped: bool = field(init=False)
    """Whether it may stand between a subject and its verb: "often", "not"."""

    def __post_init__(self) -> None:
        self.is_mark = self.kind is Kind.MARK
        self.is_helper = not self.classes.isdisjoint(_HELPERS)
        self.is_skipped = not self.classes.isdisjoint(_SKIPPED)
        if not self.stem:
            self.sense = self.text if "directed" in self.classes else ""
        elif "light" in self.classes or "avoiding" in self.classes:
            self.sense = ""
        else:
            self.sense = f"!{self.stem}" if self.opposite else self.stem
        self.opposite_sense = self.sense[1:] if self.sense[:1] == "!" else f"!{self.sense}"

    def __repr__(self) -> str:
        return f"<{self.written}>"


Classes = frozenset[str]
_NO_CLASSES = Classes()


def classes_of(tokens: Iterable[Token]) -> Classes:
    """The classes that any of the tokens has. Asking this first saves most walks through them."""
    return _NO_CLASSES.union(*[token.classes for token in tokens])


def has(tokens: Iterable[Token], *classes: str) -> bool:
    """Whether any of the tokens is of any of the classes."""
    for token in tokens:  # noqa: SIM110 A generator would double the cost of the commonest call.
        if not token.classes.isdisjoint(classes):
            return True
    return False


# Thai, Lao, Myanmar, Khmer, kana and Han.
UNSPACED_SCRIPTS = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17d3\u3005\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003134f"
)
_EMOJI = "\u2600-\u27bf\u2b00-\u2bff\U0001f000-\U0001faff"
_WIDE_MARKS = "。，、！？；：—…「」（）→"
_RUNS = re.compile(
    f"(?P<unspaced>[{UNSPACED_SCRIPTS}]+)|(?P<emoji>[{_EMOJI}][\ufe0f\U0001f3fb-\U0001f3ff]*)"
    f"|[{_WIDE_MARKS}]|[^{UNSPACED_SCRIPTS}{_EMOJI}{_WIDE_MARKS}]+"
)
_TYPOGRAPHY = str.maketrans("‘’“”„«»‐‑−", '\'\'"""""---')
_OPENERS, _CLOSERS = "\"'`([*¿¡", "\"'`)]*.,;:!?।۔؟،"
_NUMBER = re.compile(r"([$€£¥₹]?)([-+]?\d+(?:[.,:/-]\d+)*)-?([A-Za-zµ°%€]*)")
_SETTING = re.compile(r"([A-Za-z][\w.]*)(=)([\w.]+)")
_CODE_SIGN = re.compile(r"[\d_/\\@#$%&+=<>{}\[\]()|~^*:.,]|^-")
MARK_CLASSES = {
    **dict.fromkeys(".!;。！；।۔", frozenset({"stop"})),
    **dict.fromkeys("?？؟", frozenset({"stop", "question_mark"})),
    **dict.fromkeys(",，、،", frozenset({"comma"})),
    **dict.fromkeys(":：=", frozenset({"colon"})),
    **dict.fromkeys(["-", "--", "–", "—", "|"], frozenset({"dash"})),
    **dict.fromkeys("\"'「」", frozenset({"quote"})),
    **dict.fromkeys("(（", frozenset({"aside"})),
}

Piece = tuple[str, Kind]


def lower_in_place(text: str) -> str:
    """Lower case in which every character keeps its index."""
    return text.replace("İ", "I").lower()  # The one letter whose lower case is longer.


def in_place(text: str) -> str:
    """The same, with plain quotes and hyphens. Patterns are written for this."""
    if text.isascii():
        return text.lower()
    return lower_in_place(text).translate(_TYPOGRAPHY)


def pieces(word: str) -> Iterator[Piece]:
    """Cut what stands between two spaces. The pieces are in order, and keep their length."""
    if word.isascii():
        yield from _spaced_pieces(word)
        return
    for run in _RUNS.finditer(word.translate(_TYPOGRAPHY)):
        if run.lastgroup:
            yield run[0], Kind.UNSPACED if run["unspaced"] else Kind.CODE
        else:
            yield from _spaced_pieces(run[0])


def _spaced_pieces(word: str) -> Iterator[Piece]:
    opened = word.lstrip(_OPENERS)
    core = opened.rstrip(_CLOSERS)
    yield from ((mark, Kind.MARK) for mark in word[: len(word) - len(opened)])
    if core:
        yield from _core_pieces(core)
    yield from ((mark, Kind.MARK) for mark in opened[len(core) :])


def _core_pieces(core: str) -> Iterator[Piece]:
    if not any(map(str.isalnum, core)):
        yield core, Kind.WORD if core in "&%$€£¥₹°" else Kind.MARK
    elif number := _NUMBER.fullmatch(core):
        kinds = Kind.WORD, Kind.NUMBER, Kind.WORD
        yield from (piece for piece in zip(number.groups(), kinds, strict=True) if piece[0])
    elif setting := _SETTING.fullmatch(core):
        for part in setting.groups():
            yield from _core_pieces(part)
    elif _CODE_SIGN.search(core):
        yield core, Kind.CODE
    elif core[1:2] == "-" and core.count("-") == 1:  # e-mail
        yield core, Kind.WORD
    else:
        yield from ((part, Kind.WORD) for part in core.split("-") if part)
