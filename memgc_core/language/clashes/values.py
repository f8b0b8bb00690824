"""The same sentence with another word: an opposite, a rival value, or two words exchanged."""

from itertools import pairwise

from memgc_core.language import tokens as t
from memgc_core.language.claims import NAMED, USER, Claim, Mode
from memgc_core.language.clashes.comparison import Clash, Comparison
from memgc_core.language.quantities import DATE
from memgc_core.language.roles import swapped
from memgc_core.language.slots import Form, Slot, read_slot
from memgc_core.language.tokens import Token, quote

_SLOT_CONFIDENCE = {Form.DEFINITE: 0.85, Form.CHOSEN: 0.85, Form.RELATION: 0.8, Form.PLAIN: 0.7}
# Alternatives that usually say when something holds, not what is chosen.
OCCASIONS = ("time of day", "time of week", "season")
_OUTCOMES = ("succeed", "accept", "win")
# Alternatives of which one may be several.
_COMPATIBLE = (
    {"singl", "divorc", "widow", "separ"},
    {"marri", "separ"},
    {"christian", "cathol", "protest", "mormon"},
)
_TARGETS = ("to", "in", "into", "on", "against", "under")
_MUTUAL = frozenset({"spous", "partner", "relat", "rival", "alli", "twin", "peer", "fan"})
_PLACES = ("country", "state", "continent")
_MANNERS = ("order", "mode", "tone", "style", "format")
_MEANS = ("with", "as", "using", "via", "use", "through")


def antonym(pair: Comparison) -> Clash | None:
    clash = opposites(pair)
    return clash if clash and pair.same_subject() and pair.same_topic() else None


def opposites(pair: Comparison) -> Clash | None:
    """The clash of one word with its opposite, supposing that the rest is the same."""
    a, b = pair.a, pair.b
    if len(pair.flipped) != 1 or a.figures.keys() != b.figures.keys() or pair.figures_that_differ():
        return None
    stem = pair.flipped[0]
    mine, theirs = a.topic[stem], b.topic[stem]
    if mine.traits & t.UNSPACED:
        # Such a run is one token, with its negation inside.
        reason = f"one of {quote([mine])} and {quote([theirs])} denies the other"
        return None if pair.only_a or pair.only_b else Clash("negation", 0.7, reason)
    if not (_is_asserted(a, mine) and _is_asserted(b, theirs)):
        return None
    if mine is a.head and all(any(x.text == "can" for x in claim.tokens) for claim in (a, b)):
        return None  # one may be able to do both
    repeats = [token for token in a.tokens if token.stem == stem and token.text != "on"]
    if len(repeats) > 1 and len({token.text for token in repeats}) < len(repeats):
        return None  # "press Lock to lock it"
    # A door that was opened may also have been closed.
    is_outcome = stem == "like" or (stem in _OUTCOMES and DATE in a.figures)
    if a.mode is Mode.PAST and mine is a.head and a.tokens[a.verb] is mine and not is_outcome:
        return None
    if swapped(a, b) or (stem == "like" and _qualifies_object(pair)):
        return None
    confidence = 0.9 if a.who in (USER, NAMED) else 0.55
    return Clash("antonym", confidence, f"{quote([mine])} is the opposite of {quote([theirs])}")


def _is_asserted(claim: Claim, token: Token) -> bool:
    """In "the old car is red" and "likes hot drinks", the adjective only picks something out."""
    if token.stem in claim.condition or token.traits & t.BOUND:
        return False
    if token is claim.head or token.traits & t.MANNER:
        return True
    at = claim.tokens.index(token)
    if at < claim.verb:
        return False
    between = claim.tokens[claim.verb + 1 : at]
    modifies = t.traits_of(claim.tokens[at + 1 : at + 2]) & t.TOPIC
    if any(x.traits & t.PREPOSITION and x.text not in ("as", "to") for x in between):
        if modifies:
            return any(token.text in _MANNERS for token in claim.tokens[at + 1 : at + 3])
        return not claim.tokens[at - 1].traits & (t.PREPOSITION | t.ARTICLE)
    if modifies and claim.head_stem == "have":
        return not claim.traits & t.SEVERAL
    return not (modifies and claim.head_traits & t.MANY) or _says_how_to_write(claim)


def _says_how_to_write(claim: Claim) -> bool:
    """People write many things, but a rule for writing gives one way."""
    is_order = claim.verb == 0 and not claim.head_traits & (t.ENDS_IN_S | t.PAST)
    return claim.head_stem == "write" and (
        is_order or claim.tokens[claim.verb].text in ("must", "should")
    )


def _qualifies_object(pair: Comparison) -> bool:
    """One may hate coffee and love iced coffee."""
    for claim, own in ((pair.a, pair.only_a), (pair.b, pair.only_b)):
        for at, token in enumerate(claim.tokens):
            if token.stem in own and not t.traits_of(claim.tokens[:at]) & (t.CONJUNCTION | t.COMMA):
                return True
    return False


def value(pair: Comparison) -> Clash | None:
    slot = read_slot(pair.a) if pair.only_a or pair.only_b else None
    return value_clash(slot, read_slot(pair.b)) if slot else None


def value_clash(a: Slot | None, b: Slot | None) -> Clash | None:
    if a is None or b is None or a.key != b.key or not a.excludes(b):
        return None
    confidence = min(_SLOT_CONFIDENCE[a.form], _SLOT_CONFIDENCE[b.form])
    # People do hold two jobs.
    return rivals(a.value, b.value, 0.6 if a.is_job and a.sort != "name" else confidence)


def rivals(mine: list[Token], theirs: list[Token], confidence: float) -> Clash:
    reason = f"{quote(mine)} and {quote(theirs)} are different values for one fact"
    return Clash("value", confidence, reason)


def alternative(pair: Comparison) -> Clash | None:
    """Another of a set of choices, or another name in an instruction."""
    a, b = pair.a, pair.b
    if a.mode is Mode.PAST or (a.traits | b.traits) & t.ADDITIVE:
        return None
    mine, theirs = option(a, pair.only_a), option(b, pair.only_b)
    if not are_options(mine, theirs) or pair.figures_that_differ():
        return None
    if not (is_chosen(a, mine) and is_chosen(b, theirs)) or not pair.same_subject():
        return None
    if not pair.same_topic(but=[token.stem for token in mine + theirs]):
        return None
    return rivals(mine, theirs, 0.65)


def option(claim: Claim, own: set[str]) -> list[Token]:
    """The one run of names or listed choices that only this claim has."""
    if not own:
        return []
    at = [
        i
        for i, token in enumerate(claim.tokens)
        if i > claim.verb and token.stem in own and (token.choice or token.traits & t.NAME)
    ]
    return claim.tokens[at[0] : at[-1] + 1] if at and at[-1] - at[0] == len(at) - 1 else []


def are_options(mine: list[Token], theirs: list[Token]) -> bool:
    """Whether they come from one set, or are names of which the lists know one at most."""
    if not mine or not theirs:
        return False
    a, b = mine[-1], theirs[-1]
    sets = {a.choice, b.choice}
    if any(a.stem in both and b.stem in both for both in _COMPATIBLE):
        return False
    return len(sets) == 1 or (
        "" in sets and sets.isdisjoint(_PLACES) and bool(a.traits & b.traits & t.NAME)
    )


def is_chosen(claim: Claim, words: list[Token]) -> bool:
    """Whether the claim settles on this option, and does not merely mention it."""
    choice, head = words[-1].choice, claim.head_traits
    at = claim.tokens.index(words[0])
    before = claim.tokens[at - 1 - (claim.tokens[at - 1].text == "the")]
    if t.traits_of(claim.tokens[at - 1 : at + len(words) + 1]) & (t.CONJUNCTION | t.COMMA):
        return False
    lead = [token.text for token in claim.tokens[claim.verb : at]]
    if choice == "quarter" and claim.head_stem in ("schedul", "plan", "set"):
        return True
    if words[0].stem in claim.condition or {"for", "about", "from", "can", "could"}.intersection(
        lead
    ):
        return False
    # "Works with" and "is available on" list what is supported.
    if (t.traits_of(claim.tokens[claim.verb : at]) & t.MANY and head & t.COPULA) or (
        claim.head_stem,
        before.text,
    ) == ("work", "with"):
        return False
    is_instruction = claim.verb == 0 and not head & (t.ENDS_IN_S | t.PAST | t.COPULA)
    if not choice:
        # A rule or a setting has one target. What people do may have many.
        is_passive = claim.tokens[claim.verb].traits & t.COPULA and head & t.PAST
        is_thing = claim.who == NAMED and (claim.tokens[0].text == "the" or is_passive)
        has_object = is_passive or t.traits_of(claim.tokens[claim.verb + 1 : at]) & t.TOPIC
        is_means = before.text in _MEANS or (before.text in _TARGETS and has_object)
        is_means = is_means or (before.traits & t.RELATION and before.stem in ("locat", "platform"))
        is_setting = bool(is_thing) and claim.mode is Mode.FACT
        return (is_instruction or is_setting) and bool(is_means) and not head & t.MANY
    if head & t.COPULA or words[0] is claim.head:
        return not before.traits & t.PREPOSITION or before.text == "on" or choice in OCCASIONS
    if claim.head_stem == "prefer" or any(x.text in ("only", "always") for x in claim.tokens):
        return claim.head_stem == "prefer" or choice not in OCCASIONS
    if choice in OCCASIONS + _PLACES or before.text == "of":
        return False
    if choice == "color":
        return bool(claim.traits & t.ATTRIBUTE) and claim.head_stem != "like"
    if claim.head_stem == "use" and claim.who == USER and not is_instruction:
        return len(claim.topic) > 1  # with a purpose; people use many tools
    return not head & t.MANY or _says_how_to_write(claim)


def roles(pair: Comparison) -> Clash | None:
    """A relation that runs one way, stated the other way round."""
    a, b = pair.a, pair.b
    if pair.only_a or pair.only_b:
        return None
    if a.mode is not Mode.FACT or not (stems := swapped(a, b)):
        return None
    link = next((x for x in a.tokens[a.verb :] if x.traits & t.ASYMMETRIC), None) or _title(a)
    if not link or link.stem in stems:
        return None
    if not (
        stems[0] in a.subject or stems[0] == USER or link.stem == "prefer" or link.traits & t.BOUND
    ):
        return None
    first, second = (quote([a.topic[stem]]) if stem in a.topic else "the user" for stem in stems)
    return Clash("role", 0.8, f"{first} and {second} change places around {quote([link])}")


def _title(claim: Claim) -> Token | None:
    """The "replica" of "is a replica of". Few such words hold both ways, as "friend" does."""
    if claim.head_traits & t.COPULA:
        for noun, link in pairwise(claim.tokens[claim.verb :]):
            if link.text == "of":
                return None if noun.traits & t.SEVERAL or noun.stem in _MUTUAL else noun
    return None
