"""The rules by which two claims cannot both be true. Each takes a `Comparison`."""

from memgc_core.language import tokens as t
from memgc_core.language.claims import Claim, Mode
from memgc_core.language.clashes.change import change
from memgc_core.language.clashes.comparison import Clash, Comparison
from memgc_core.language.clashes.denial import disliked_favorite, negation, presupposition
from memgc_core.language.clashes.figures import figure
from memgc_core.language.clashes.reworded import reworded
from memgc_core.language.clashes.states import exclusion
from memgc_core.language.clashes.values import alternative, antonym, roles, value, value_clash
from memgc_core.language.lexicon import Lexicon

__all__ = ["Clash", "find_clash", "value_clash"]


def find_clash(a: Claim, b: Claim, lexicon: Lexicon) -> Clash | None:
    """Why the older claim `a` and the newer `b` cannot both hold, if a rule can tell."""
    if a.context != b.context and not _overlap(a.context, b.context):
        return None
    pair = Comparison(a, b, lexicon)
    return _exact(pair) or exclusion(pair) or reworded(pair)


def _overlap(a: frozenset[str], b: frozenset[str]) -> bool:
    """Whether two texts open on the same subject, one perhaps at greater length."""
    return bool(a and b) and (a <= b or b <= a)


def _exact(pair: Comparison) -> Clash | None:
    a, b = pair.a, pair.b
    either = a.traits | b.traits
    if either & (t.ENDING | t.CHANGE) and (clash := change(pair)):
        return clash
    if a.mode != b.mode and (_dates_once(a, b) or _dates_once(b, a)):
        return figure(pair)
    # "Ran 5 km yesterday" is about another day each time it is written.
    if a.mode != b.mode or (either & t.RELATIVE and a.mode is Mode.PAST):
        return None
    if (a.traits ^ b.traits) & t.ENDING:
        return None
    if a.negated != b.negated:
        return negation(pair) or presupposition(pair) or disliked_favorite(pair)
    if a.denies_all or b.denies_all or a.is_indefinite or b.is_indefinite:
        return None
    if pair.flipped:
        return antonym(pair)
    if either & t.OPPOSITE and (clash := disliked_favorite(pair)):
        return clash
    return figure(pair) or value(pair) or alternative(pair) or roles(pair)


def _dates_once(event: Claim, note: Claim) -> bool:
    """As "graduated in 2014" and "graduation year: 2016" do."""
    is_note = note.mode is Mode.FACT and not note.head_traits & t.VERB and not note.negations
    return (
        is_note
        and event.mode is Mode.PAST
        and not event.negations
        and bool(event.head_traits & t.ONCE)
    )
