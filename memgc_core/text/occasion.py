"""Whether a text, written twice, says one thing or reports two occasions."""

from collections.abc import Iterator
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from memgc_core.text.claims import Claim, Mood, Tense, read_claims
from memgc_core.text.lexicon import Lexicon
from memgc_core.text.tokens import Kind, Token, has

_EVENT = "it reports an event"
_TIED_TO_ITS_DAY = "it is tied to the day on which it was written"
_NO_TENSE = "memgc cannot read its tense"


class Speaker(Enum):
    """How a text names the one whom it is about."""

    NAMED = auto()
    UNNAMED = auto()  # Likes tea. User likes tea.
    FIRST_PERSON = auto()  # I like tea. Your key is blue.


class Occasion(NamedTuple):
    why_not_standing: str | None
    """`None` for a statement or an order that means the same on any day."""
    leans_on_neighbours: bool
    speaker: Speaker

    @property
    def is_standing(self) -> bool:
        return self.why_not_standing is None


@lru_cache(maxsize=1 << 14)
def read_occasion(text: str, lexicon: Lexicon) -> Occasion:
    claims = read_claims(text, lexicon)
    if not claims or not claims[0].readable:
        return Occasion(_NO_TENSE, False, Speaker.FIRST_PERSON)
    doubts = list(map(_why_not_standing, claims))
    # A fragment beside a standing clause is part of it: "Use pnpm - not npm".
    if None in doubts:
        doubts = [doubt for doubt in doubts if doubt != _NO_TENSE]
    return Occasion(
        next(filter(None, doubts), None), _leans(claims[0], lexicon, text), _speaker(claims)
    )


def is_standing_order(claim: Claim) -> bool:
    """Whether an order says that it holds every time, as "never", "must" and "if" do."""
    if claim.negated or claim.condition or "habit" in (claim.verb.classes if claim.verb else ()):
        return True
    return has(claim.tokens, "habitual", "duty", "recurring", "sole")


def topic_words(text: str, lexicon: Lexicon) -> set[str]:
    """The stems that say what a text is about."""
    return {t.stem for t in lexicon.tokens(text) if t.stem and "role" not in t.classes}


def is_channel(source: object, lexicon: Lexicon) -> bool:
    """Whether a record's `source` names a way in, such as "chat" or a file, and not a person."""
    if not isinstance(source, str):
        return source is None
    return "@" not in source and bool(lexicon.pattern("channel").search(source.lower()))


def all_tokens(claim: Claim) -> list[Token]:
    return [*claim.label, *claim.tokens, *claim.condition]


def _why_not_standing(claim: Claim) -> str | None:
    tokens = all_tokens(claim)
    repeats = has(tokens, "habitual", "recurring") or claim.mood is Mood.ORDER
    for time in (token for token in tokens if token.kind is Kind.TIME):
        is_within_a_week = time.unit is not None and time.unit.dimension in ("clock", "weekday")
        if not repeats if is_within_a_week else "relative" in time.classes:
            return _TIED_TO_ITS_DAY
    if claim.mood is Mood.ORDER:
        return None if is_standing_order(claim) else "it may be a task or a step"
    if claim.mood is Mood.QUESTION:
        return "it is a question"
    if claim.tense is Tense.PROGRESSIVE or (has(tokens, "momentary") and not repeats):
        return _TIED_TO_ITS_DAY
    if claim.tense is Tense.PRESENT or has(tokens, "birth"):
        return None
    if claim.tense is None:
        is_reading = any(token.kind is Kind.NUMBER for token in claim.value)
        is_setting = has(claim.label, "selector", "attribute") and not is_reading
        return None if is_setting else _NO_TENSE
    return _EVENT


def _leans(claim: Claim, lexicon: Lexicon, text: str) -> bool:
    """Whether the opening clause points at something that it does not name."""
    if lexicon.pattern("leaning").search(text.lower()):
        return True
    return next(_pointers(claim), None) is not None


def _pointers(claim: Claim) -> Iterator[Token]:
    """Pronouns that come before anything that they could stand for."""
    has_person = False
    for token in (*claim.label, *claim.tokens):
        if "pointing" in token.classes and not (has_person and "owner" in token.classes):
            yield token
        elif "role" in token.classes:
            has_person = True
        elif token.stem and token is not claim.verb:
            return


def _speaker(claims: list[Claim]) -> Speaker:
    if any(has(all_tokens(claim), "first_person", "second_person") for claim in claims):
        return Speaker.FIRST_PERSON
    subject = claims[0].subject
    is_named = subject and not has(subject, "role", "kin", "personal")
    return Speaker.NAMED if is_named else Speaker.UNNAMED
