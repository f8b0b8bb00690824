"""Reasons why two claims can both hold, whatever their words. Every rule stands behind these."""

from memgc_core.text.claims import Mood, Tense
from memgc_core.text.compare.gist import Gist, senses
from memgc_core.text.tokens import has

_LEAVING_ROOM = ("additive", "sometimes")
_STATED = (Mood.FACT, Mood.ORDER)
_UNASSERTED = (Mood.QUESTION, Mood.CONDITION)


def cannot_clash(a: Gist, b: Gist) -> bool:
    return (
        differ_in_mood(a, b)
        or a.claim.mood in _UNASSERTED
        or a.condition != b.condition
        or a.pronoun != b.pronoun
        or _have_other_topics(a, b)
    )


def differ_in_mood(a: Gist, b: Gist) -> bool:
    """A wish or a question is not a fact. An order and a fact are compared: both say how it is."""
    moods = a.claim.mood, b.claim.mood
    return moods[0] is not moods[1] and not (moods[0] in _STATED and moods[1] in _STATED)


def differ_in_time(a: Gist, b: Gist) -> bool:
    """Whether one is about the past or the future, and the other is not."""
    tenses = a.tense, b.tense
    if a.tense is b.tense or None in tenses:
        return False
    return Tense.FUTURE in tenses or (Tense.PAST in tenses and Tense.PERFECT not in tenses)


def is_event(gist: Gist) -> bool:
    """Whether it tells of something that may happen again with other details."""
    if "relative" in gist.classes and "now" not in gist.classes:
        return True
    if is_log_entry(gist):
        return True
    happened = gist.claim.tense in (Tense.PAST, Tense.PERFECT)
    return happened and "once" not in gist.verb


def is_log_entry(gist: Gist) -> bool:
    """Whether a date or a clock time heads it: "2031-03-05: the build is green"."""
    return has(gist.claim.label, "dated", "named", "clock")


def adds_one_more(a: Gist, b: Gist) -> bool:
    """With "also", "as well", "can" or "sometimes", a value leaves room for others."""
    return not (a.classes.isdisjoint(_LEAVING_ROOM) and b.classes.isdisjoint(_LEAVING_ROOM))


def denies_only_part(denied: Gist, affirmed: Gist) -> bool:
    """Whether the denial is hedged, as "not always" and "not very" are."""
    hedges = {token.text for token in denied.tokens if "partial" in token.classes}
    if "sometimes" in denied.classes or "seldom" in affirmed.classes:
        return True
    return not hedges <= {token.text for token in affirmed.tokens}


def have_same_verb(a: Gist, b: Gist) -> bool:
    """Light verbs are not among a claim's words, but to make a cake is not to take one."""
    verbs = [gist.claim.verb for gist in (a, b) if "light" in gist.verb]
    if len(verbs) < 2 or not (verbs[0] and verbs[1]):
        return True
    return verbs[0].stem == verbs[1].stem


def _have_other_topics(a: Gist, b: Gist) -> bool:
    """Whether a label before a whole clause, as in "Staging: deploys are manual", differs."""
    if a.claim.verb is None or b.claim.verb is None or not (a.claim.label or b.claim.label):
        return False
    return senses(a.claim.label).keys() != senses(b.claim.label).keys()
