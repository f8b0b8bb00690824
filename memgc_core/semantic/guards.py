"""Where a small model is known to be wrong, the rules' reading of the two texts overrules it.

The guards of `text.compare.coverage` that expect the same grammar on both sides are left out.
"""

from memgc_core.text.compare.coverage import have_exchanged_words
from memgc_core.text.compare.entailment import is_narrowed, name_other_subjects
from memgc_core.text.compare.gist import Gist, is_figure, swapped
from memgc_core.text.compare.passage import Passage
from memgc_core.text.tokens import Kind, Token, has

_HEDGES = ("ending", "intent", "unreal", "sometimes")


def may_be_two_facts(text: Passage, other: Passage, *, is_mutual: bool) -> bool:
    """The model holds that `text` follows from `other`, and the reverse too if `is_mutual`."""
    if not (text.claims and other.claims) or have_exchanged_words(text, other):
        return True
    if _has_own_value(text, other) and (not is_mutual or _has_own_value(other, text)):
        return True
    for mine, terms in text.claims:
        theirs, _ = max(other.claims, key=lambda claim: len(terms & claim[1]))
        if _differ_in_who(mine, text, theirs, other) or _are_taste_and_deed(mine, theirs):
            return True
        if not is_mutual and _says_less(theirs, mine):
            return True
    return not is_mutual and bool(text.gists[0].pronoun)


def share_a_figure(text: Passage, other: Passage) -> bool:
    """Whether both give one number, such as a port, and neither gives another."""
    ours, theirs = ({t for t in side.terms if t[0].isdigit()} for side in (text, other))
    return bool(ours) and ours == theirs


def _has_own_value(text: Passage, other: Passage) -> bool:
    return any(map(_is_value, text.beyond(other.terms)))


def _is_value(token: Token) -> bool:
    return is_figure(token) or token.kind is Kind.CODE or "name" in token.classes


def _differ_in_who(mine: Gist, text: Passage, theirs: Gist, other: Passage) -> bool:
    """Whether roles are exchanged, or a subject is someone of whom the other text is silent."""
    if mine.claim.is_copular == theirs.claim.is_copular and swapped(mine, theirs):
        return True
    if mine.pronoun and theirs.pronoun and mine.pronoun != theirs.pronoun:
        return True
    if name_other_subjects(mine, theirs) and mine.subject.isdisjoint(other.words):
        return True
    return any(
        has([token], "kin", "name") and token.sense not in ("", *beside.words)
        for gist, beside in ((mine, other), (theirs, text))
        for token in gist.claim.subject
    )


def _are_taste_and_deed(a: Gist, b: Gist) -> bool:
    return any(
        "taste" in one.verb and "taste" not in other.classes and not other.negated
        for one, other in ((a, b), (b, a))
    )


def _says_less(theirs: Gist, mine: Gist) -> bool:
    """Whether only `theirs` is hedged, ended, conditional, narrowed or about something owned."""
    return (
        any(name in theirs.classes and name not in mine.classes for name in _HEDGES)
        or (not mine.condition and not theirs.condition <= mine.words.keys())
        or (has(theirs.claim.subject, "owner") and theirs.subject > mine.subject)
        or is_narrowed(mine, theirs)
    )
