"""A word is replaced by its opposite, or two parties change places."""

from memgc_core.text.compare import guards
from memgc_core.text.compare.gist import (
    is_figure,
    is_name,
    quote,
    swapped,
)
from memgc_core.text.compare.rules.pair import (
    DIRECT,
    WORD_FOR_WORD,
    Clash,
    Pair,
    gives_quality,
)
from memgc_core.text.tokens import Kind


def opposite_word(pair: Pair) -> Clash | None:
    """The same words, but for one that is replaced by its opposite."""
    a, b = pair.a, pair.b
    if len(pair.aligned.opposites) != 1 or not pair.both_affirm or not pair.is_same_time:
        return None
    if "ability" in a.classes and "ability" in b.classes:
        return None
    old, new = pair.aligned.opposites[0]
    if not pair.aligned.has_same_words and not (
        _adds_little(pair) and len(pair.aligned.shared) > 1
    ):
        return None
    if old.kind is Kind.UNSPACED:
        return Clash("negation", WORD_FOR_WORD, "One denies what the other says")
    if not pair.has_same_subject or not guards.have_same_verb(a, b):
        return None
    is_dated = any(a.words[key].kind is Kind.TIME for key in pair.aligned.shared)
    for gist, word in ((a, old), (b, new)):
        is_verb = word is gist.claim.verb
        if word in gist.claim.label or (guards.is_event(gist) and is_verb and not is_dated):
            return None
        if (
            "many" in gist.verb
            and not is_verb
            and not gives_quality(gist)
            and "copula" not in gist.classes
        ):
            return None  # One may like hot tea and cold tea.
    return Clash("antonym", DIRECT, f"{quote([old])} is the opposite of {quote([new])}")


def _adds_little(pair: Pair) -> bool:
    """Whether one side has a word or two more, none of which is a name or a figure."""
    added = pair.aligned.only_a + pair.aligned.only_b
    if (pair.aligned.only_a and pair.aligned.only_b) or len(added) > 2:
        return False
    return not any(is_figure(token) or is_name(token) for token in added)


def roles_swapped(pair: Pair) -> Clash | None:
    """The same words with two parties exchanged, in a relation that goes one way."""
    a, b = pair.a, pair.b
    if (
        not pair.aligned.has_same_words
        or pair.aligned.opposites
        or a.denials != b.denials
        or a.negated
    ):
        return None
    if not pair.is_same_time or guards.is_event(a) or not a.classes & {"asymmetric", "instead"}:
        return None
    if not (keys := swapped(a, b)):
        return None
    named = [a.words[key] for key in keys if key in a.words]
    return Clash("role", DIRECT, f"They exchange {' and '.join(quote([t]) for t in named)}")
