"""Something that has one value is given two."""

from memgc_core.text.claims import Mood, Tense
from memgc_core.text.compare import guards
from memgc_core.text.compare.gist import Gist, is_figure, noun_phrase, quote, senses
from memgc_core.text.compare.rules.pair import (
    DIRECT,
    INFERRED,
    LOOSE,
    Clash,
    Pair,
    gives_quality,
)
from memgc_core.text.compare.slots import Frame, are_rivals, read_slots
from memgc_core.text.tokens import Token, has


def other_value(pair: Pair) -> Clash | None:
    """A frame that takes one value, with two."""
    if not pair.may_have_one_value or pair.a.pronoun:
        return None
    if not pair.is_same_time and Tense.FUTURE in (pair.a.claim.tense, pair.b.claim.tense):
        return None
    theirs = read_slots(pair.b, pair.lexicon)
    for old in read_slots(pair.a, pair.lexicon) if theirs else ():
        for new in theirs:
            if old.key != new.key or pair.aligned.has_same_words:
                continue
            if are_rivals(old, new, pair.lexicon):
                is_loose = old.frame is new.frame is Frame.LOOSE
                confidence = (
                    LOOSE if is_loose else DIRECT if old.qualifier == new.qualifier else INFERRED
                )
                reason = f"One says {quote(old.value)} and the other {quote(new.value)}"
                return Clash("value", confidence, reason, is_loose)
    return None


def other_choice(pair: Pair) -> Clash | None:
    """The same words, with another of a set of alternatives, or another thing after "only"."""
    a, b = pair.a, pair.b
    old, new = pair.aligned.only_a, pair.aligned.only_b
    if (
        not (0 < len(old) <= 2 and 0 < len(new) <= 2 and pair.may_have_one_value)
        or pair.aligned.opposites
    ):
        return None
    is_sole = "sole" in a.classes and "sole" in b.classes and a.claim.mood is Mood.FACT
    if not (is_sole and _is_same_place(pair)) and not _are_alternatives(pair):
        return None
    if not pair.is_same_time or guards.is_event(a) or a.pronoun or not pair.has_same_subject:
        return None
    if has(old + new, "directed") or any(map(is_figure, old + new)):
        return None
    is_in_name = old[-1].sense in senses(a.claim.label) or old[-1] in a.claim.subject
    if is_in_name or not guards.have_same_verb(a, b):
        return None
    return Clash("value", INFERRED, f"One says {quote(old)} and the other {quote(new)}")


def _is_same_place(pair: Pair) -> bool:
    return pair.a.roles.get(pair.aligned.only_a[-1].sense) == pair.b.roles.get(
        pair.aligned.only_b[-1].sense
    )


def _are_alternatives(pair: Pair) -> bool:
    a, b, lexicon = pair.a, pair.b, pair.lexicon
    old, new = pair.aligned.only_a[-1], pair.aligned.only_b[-1]
    choice = lexicon.choice_of(old)
    if not choice or choice != lexicon.choice_of(new):
        return False
    are_orders = a.claim.mood is b.claim.mood is Mood.ORDER
    if choice in lexicon.lists.tables["broad_choices"] and not are_orders:
        return False
    if _is_said_to_be(a, old) and _is_said_to_be(b, new):
        return True
    if (
        len(pair.aligned.only_a) + len(pair.aligned.only_b) > 2
        and "attribute" not in a.classes & b.classes
    ):
        return False
    # "Use Vim" leaves room for Emacs, but "Indent with tabs" leaves none for spaces.
    return bool(pair.aligned.shared - a.subject) and _chooses_one(a) and _chooses_one(b)


def _is_said_to_be(gist: Gist, word: Token) -> bool:
    """Whether the subject is said to be the word: "is single", or the passive "is married"."""
    claim = gist.claim
    if claim.passive:
        return word is claim.verb
    return (
        claim.is_copular
        and word in noun_phrase(claim.value)[-1:]
        and not has(claim.value[:1], "preposition")
    )


def _chooses_one(gist: Gist) -> bool:
    claim = gist.claim
    if gives_quality(gist):
        return "attribute" in gist.classes
    if claim.is_labelled_value or gist.verb & {"choosing", "preferring"}:
        return True
    return (claim.mood is Mood.ORDER or claim.passive) and "many" not in gist.verb
