"""One claim gives a state, such as being vegan, that rules out what the other says."""

from memgc_core.language import tokens as t
from memgc_core.language.claims import NAMED, USER, Claim, Mode
from memgc_core.language.clashes.comparison import Clash, Comparison
from memgc_core.language.clashes.denial import only_adds_detail, possessions
from memgc_core.language.clashes.values import are_options, rivals
from memgc_core.language.lexicon import PERSONAL_CHOICES
from memgc_core.language.tokens import Token, quote

_HEDGES = frozenset({"mostly", "mainly", "ex", "late", "former"})
_AFTER_A_STATE = frozenset({"and", "with", "since", "for", ",", "now", "myself", "too"})


def exclusion(pair: Comparison) -> Clash | None:
    a, b = pair.a, pair.b
    if len(pair.shared) > len(a.subject) + 1 or not (a.traits | b.traits) & t.COPULA:
        return None
    mine, theirs = _state(a, pair), _state(b, pair)
    if not (mine or theirs) or not (_holds_now(a) and _holds_now(b)):
        return None
    if mine and theirs:
        are_rivals = mine.choice and mine.stem != theirs.stem and are_options([mine], [theirs])
        return rivals([mine], [theirs], 0.65) if are_rivals and a.subject == b.subject else None
    state, holder, other = (mine, a, b) if mine else (theirs, b, a)
    if state and (word := _ruled_out(holder, other, state, pair)):
        return Clash("negation", 0.65, f"{quote([state])} rules out {quote([word])}")
    return None


def _holds_now(claim: Claim) -> bool:
    if claim.mode is not Mode.FACT or claim.negations or claim.who not in (USER, NAMED):
        return False
    return not claim.traits & (t.ENDING | t.SOMETIMES) and _HEDGES.isdisjoint(
        token.text for token in claim.tokens
    )


def _state(claim: Claim, pair: Comparison) -> Token | None:
    """The "vegan" of "Ann is a vegan", but not of "Ann is a vegan chef" or "is vegan at home"."""
    said = [x for x in claim.tokens[claim.verb :] if not x.traits & (t.ARTICLE | t.ADVERB)]
    if said[:1] and said[0].stem == "have":
        said = said[1:]
    if len(said) < 2 or not said[0].traits & t.COPULA:
        return None
    state = said[1]
    is_known = state.choice in PERSONAL_CHOICES or state.stem in pair.lexicon.ruled_out
    return state if is_known and all(x.text in _AFTER_A_STATE for x in said[2:3]) else None


def _ruled_out(holder: Claim, other: Claim, state: Token, pair: Comparison) -> Token | None:
    stems = pair.lexicon.ruled_out.get(state.stem, frozenset())
    if holder.who == other.who == USER and not holder.subject:
        for token in possessions(other):
            # One may say "my steak" of what one cooks, but not "my wife" of another's.
            if token.stem in stems and token.traits & (t.SEVERAL | t.ATTRIBUTE):
                return token
    if holder.subject != other.subject or state.stem in other.topic:
        return None
    for at, token in enumerate(other.tokens[other.verb + 1 :], other.verb + 1):
        if token.stem in stems and token.stem not in other.condition:
            before = other.tokens[at - 1]
            # "Oat milk" is no milk, and a vegan may keep fish.
            is_plain = before is other.head or not before.traits & t.TOPIC
            is_kin = token.traits & (t.SEVERAL | t.ATTRIBUTE)
            fits = other.head_stem in (("have",) if is_kin else ("eat", "drink"))
            if is_plain and fits and only_adds_detail(holder, other, {token.stem}):
                return token
    return None
