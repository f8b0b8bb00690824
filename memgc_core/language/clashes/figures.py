"""The same fact with another number or date."""

from itertools import pairwise

from memgc_core.language import tokens as t
from memgc_core.language.claims import LIMIT, USER, Claim, Figure, Mode
from memgc_core.language.clashes.comparison import Clash, Comparison
from memgc_core.language.quantities import AMOUNT, CLOCK, DATE, WEEKDAY
from memgc_core.language.tokens import Unit, quote

_WIDEST_STEP = 400  # a year is 365 days


def figure(pair: Comparison) -> Clash | None:
    clash = rival_figures(pair)
    return clash if clash and pair.same_subject() and pair.same_topic() else None


def rival_figures(pair: Comparison) -> Clash | None:
    """The clash of one number or date with another, supposing that the rest is the same."""
    a, b = pair.a, pair.b
    differing = pair.figures_that_differ()
    # If an amount and a date both differ, they are two readings.
    if not differing or (a.traits | b.traits) & t.RELATIVE:
        return None
    if len(differing) > 1 and not _is_rescheduled(pair, differing):
        return None
    mine, theirs = differing[0]
    is_amount = mine.quantity.kind == AMOUNT
    occasions = {DATE, CLOCK, WEEKDAY} if is_amount else {WEEKDAY}
    if any(x in occasions or x.startswith(LIMIT) for x in a.figures.keys() ^ b.figures.keys()):
        return None
    if (_per(a) and _per(b) and _per(a) != _per(b)) or (
        ("should" in _texts(a)) != ("should" in _texts(b)) and a.verb and b.verb
    ):
        return None
    if _far_apart(mine.quantity.unit, theirs.quantity.unit, recurs="week" in pair.shared):
        return None
    if not (_is_single(a, mine) and _is_single(b, theirs)):
        return None
    kind = "number" if is_amount else "date"
    reason = f"{quote(mine.tokens)} and {quote(theirs.tokens)} are different {kind}s for one fact"
    return Clash(kind, 0.7 if pair.only_a or pair.only_b else 0.85, reason)


def _is_rescheduled(pair: Comparison, differing: list[tuple[Figure, Figure]]) -> bool:
    """One event may be given another day and another hour."""
    return (
        all(mine.quantity.kind != AMOUNT for mine, _ in differing)
        and not (pair.only_a or pair.only_b)
        and all(x.subject and x.head_traits & t.COPULA for x in (pair.a, pair.b))
    )


def _texts(claim: Claim) -> list[str]:
    return [token.text for token in claim.tokens]


def _per(claim: Claim) -> set[str]:
    """What a rate is per."""
    return {noun.stem for link, noun in pairwise(claim.tokens) if link.text == "per"}


def _far_apart(a: Unit | None, b: Unit | None, *, recurs: bool) -> bool:
    """Days and minutes measure different things, where hours and minutes may not."""
    if not a or not b or a.dimension != "duration":
        return False
    if {a.name, b.name} == {"hour", "day"} and recurs:
        return True
    return max(a.size, b.size) > _WIDEST_STEP * min(a.size, b.size)


def _is_single(claim: Claim, figure: Figure) -> bool:
    """Whether the claim leaves no room for another such figure."""
    before = figure.introduced_by
    if before and before.text in ("my", "our", "'s") and not figure.quantity.unit:
        return not figure.quantity.value.endswith("th")  # "my two cats" are all of them
    if claim.mode is Mode.QUESTION:
        return False
    if claim.mode is Mode.PAST:
        # Most past events can happen twice. A birth or a founding cannot.
        indefinite = any(token.text in ("a", "an") for token in claim.tokens)
        is_date = figure.quantity.kind == DATE
        return bool(claim.head_traits & t.ONCE) and is_date and not indefinite
    if figure.quantity.kind == AMOUNT:
        return _is_single_amount(claim, figure)
    if claim.head_traits & t.MANY and not claim.tokens[claim.verb].traits & t.COPULA:
        return claim.head_stem == "take" and figure.quantity.kind == DATE
    return figure.quantity.kind != WEEKDAY or not _is_personal_habit(claim)


def _is_single_amount(claim: Claim, figure: Figure) -> bool:
    before = figure.introduced_by
    if claim.tokens[-1].text == "too" or (claim.head_stem == "allow" and not claim.verb):
        return False
    if before and before.text == "type":
        return False
    if claim.traits & t.ADDITIVE and (figure.quantity.unit or claim.head_stem != "have"):
        return False
    if before and before.text in ("a", "an") and claim.head_stem == "have":
        # One may have a 3-year-old and a 5-year-old, but a cache has one size.
        return not claim.traits & t.SEVERAL
    # A library supports Python 3.11 and Python 3.12.
    names_a_version = before and before.traits & t.NAME and not figure.quantity.unit
    return not (names_a_version and claim.head_traits & t.MANY and claim.head_stem != "need")


def _is_personal_habit(claim: Claim) -> bool:
    """People do one thing on many days, where a timetable has one day for it."""
    if claim.who == USER and not claim.subject:
        return bool(claim.verb or claim.head_traits & t.ENDS_IN_S)
    return (
        claim.verb == 1
        and not claim.head_traits & (t.COPULA | t.ONCE | t.CHANGE)
        and not (claim.tokens[0].traits & t.ENDS_IN_S)
    )
