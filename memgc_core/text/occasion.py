"""Whether a text, written twice, says one thing or reports two occasions."""

from collections.abc import Iterator
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from memgc_core.text.claims import Claim, Mood, Tense, read_claims
from memgc_core.text.lexicon import Lexicon
from memgc_core.text.tokens import Kind, Token, has

TURNING_POINT = "*"
"""The topic of a change or a bare date, after which the same words may be news again."""

_EVENT = "it reports an event"
_TIED_TO_ITS_DAY = "it is tied to the day on which it was written"
_NO_TENSE = "memgc cannot read its tense"


class Speaker(Enum):
    """How a text names the one whom it is about."""

    NAMED = auto()
    UNNAMED = auto()  # Likes tea. User likes tea. The port is 70.
    FIRST_PERSON = auto()  # I like tea. Your key is blue.


class Occasion(NamedTuple):
    why_not_standing: str | None
    """`None` for a statement or an order that means the same on any day."""
    leans_on_neighbours: bool
    speaker: Speaker
    may_recur: bool = False
    """Whether its present tense may be that of a log: "Weight is 81 kg", "User reports pain"."""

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
    leans, may_recur = _leans(claims[0], lexicon, text), any(map(_may_recur, claims))
    return Occasion(next(filter(None, doubts), None), leans, _speaker(claims), may_recur)


def is_standing_order(claim: Claim) -> bool:
    """Whether an order says that it holds every time, as "never", "must" and "if" do."""
    if claim.negated or claim.condition or "habit" in (claim.verb.classes if claim.verb else ()):
        return True
    return has(claim.tokens, "habitual", "duty", "recurring", "sole", "condition")


def topic_words(text: str, lexicon: Lexicon) -> set[str]:
    """The stems that say what a text is about, and `TURNING_POINT` if it may be one."""
    tokens = lexicon.tokens(text)
    words = {token.stem for token in tokens if token.stem and "role" not in token.classes}
    is_date = all(token.kind in (Kind.NUMBER, Kind.MARK) for token in tokens)
    turns = has(tokens, "ending", "change", "leaving", "life_event", "turning") or is_date
    return words | {TURNING_POINT} if turns else words


def is_channel(source: object, lexicon: Lexicon) -> bool:
    """Whether a record's `source` names a way in, such as "chat" or a file, and not a person."""
    if not isinstance(source, str):
        return source is None
    return "@" not in source and bool(lexicon.pattern("channel").search(source.lower()))


def all_tokens(claim: Claim) -> list[Token]:
    return [*claim.label, *claim.tokens, *claim.condition]


def _why_not_standing(claim: Claim) -> str | None:
    tokens = all_tokens(claim)
    verb = claim.verb.classes if claim.verb else frozenset()
    repeats = has(tokens, "habitual", "recurring") or claim.mood is Mood.ORDER or "taste" in verb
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
    if claim.tense is Tense.PRESENT or has(tokens, "birth") or "once_in_life" in verb:
        return None
    if claim.tense is Tense.PERFECT and claim.is_copular and has(tokens, "vital"):
        return None  # Has been vegan since 2015.
    if claim.tense is None:
        is_reading = any(token.kind is Kind.NUMBER for token in claim.value)
        is_setting = has(claim.label, "selector", "attribute") and not is_reading
        is_rule_or_job = not claim.label and (claim.negated or has(claim.value[:2], "occupation"))
        return None if is_setting or is_rule_or_job else _NO_TENSE
    return _EVENT


def _may_recur(claim: Claim) -> bool:
    tokens = all_tokens(claim)
    if claim.verb is None or claim.mood is Mood.ORDER or has(tokens, "habitual", "recurring"):
        return False
    if has([claim.verb], "narrating") or has(claim.value, "episode"):
        return True
    if not any(token.kind is Kind.NUMBER for token in claim.value):
        return False
    is_a_deed = not (claim.is_copular or "stative" in claim.verb.classes)
    is_by_a_person = not claim.subject or has(claim.subject, "role", "self", "kin")
    return has([*claim.subject, claim.verb], "reading") or (is_a_deed and is_by_a_person)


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
    is_attribute = len(subject) == 2 and has(subject[:1], "definite") and has(subject, "attribute")
    is_named = subject and not (is_attribute or has(subject, "role", "kin", "personal"))
    return Speaker.NAMED if is_named else Speaker.UNNAMED
