"""One claim denies what the other says, or something more general."""

from memgc_core.language import tokens as t
from memgc_core.language.claims import ANY, NAMED, USER, Claim, Mode, swapped
from memgc_core.language.clashes.comparison import Clash, Comparison
from memgc_core.language.tokens import quote

ATTITUDES = frozenset({"like", "want", "miss", "need"})
_HAVING = frozenset({"have", "get", "keep"})
_SELDOM = frozenset({"rarely", "seldom"})
_QUOTED_WORDS = 7


def negation(pair: Comparison) -> Clash | None:
    denial, claim = _sides(pair)
    if pair.flipped or pair.figures_that_differ() or denial.figures.keys() - claim.figures.keys():
        return None
    if not (denial.topic or denial.figures) or (denial.traits ^ claim.traits) & t.RELATIVE:
        return None
    if not _same_verb(denial, claim) or _hedged(denial, claim):
        return None
    if not pair.only_a and not pair.only_b and denial.figures.keys() == claim.figures.keys():
        if not (pair.same_subject() or _denies_any(denial)):
            return None
        # "It is" and "a man is" may be about two things.
        confidence = 0.95 if denial.who in (USER, NAMED) else 0.6
    elif denial.denies_all and denial.mode is not Mode.QUESTION and _covers(pair, denial, claim):
        confidence = 0.75 if denial.who in (USER, NAMED) else 0.5
    else:
        return None
    if swapped(denial, claim):
        return None
    return Clash("negation", confidence, f"{_denied(denial)} denies what the other says")


def presupposition(pair: Comparison) -> Clash | None:
    """To say "my cat" is to say that one has a pet."""
    denial, claim = _sides(pair)
    if denial.head_stem != "have" or denial.who != USER or denial.mode is not Mode.FACT:
        return None
    if len(denial.topic) != 1 or denial.subject or denial.figures or not denial.denies_all:
        return None
    ((stem, noun),) = denial.topic.items()
    if not noun.traits & t.SEVERAL and stem not in pair.lexicon.members:
        return None
    tokens = claim.tokens
    for at in range(1, len(tokens)):
        owned = tokens[at - 1].text == "my" or (
            at > 1 and tokens[at - 1].traits & t.POSSESSIVE and tokens[at - 2].traits & t.SELF
        )
        after = t.traits_of(tokens[at + 1 : at + 2])
        if (
            owned
            and _matches(pair, stem, {tokens[at].stem})
            and after & (t.TOPIC | t.VERB) != t.TOPIC
        ):
            reason = f"{_denied(denial)} denies that there is a {quote([tokens[at]])} to speak of"
            return Clash("negation", 0.65, reason)
    return None


def _sides(pair: Comparison) -> tuple[Claim, Claim]:
    return (pair.a, pair.b) if pair.a.negated else (pair.b, pair.a)


def _denied(denial: Claim) -> str:
    at = denial.tokens.index(denial.negations[-1])
    return quote(denial.tokens[at : at + _QUOTED_WORDS])


def _denies_any(denial: Claim) -> bool:
    """ "No dog is" and "there is no dog" are about every dog."""
    return denial.who == ANY and denial.negations[0].text != "not"


def _hedged(denial: Claim, claim: Claim) -> bool:
    """Whether there is room for both, as with "not always" and "sometimes"."""
    if not (denial.traits | claim.traits) & t.PARTIAL:
        return False
    at = denial.tokens.index(denial.negations[0])
    said = {token.text for token in claim.tokens}
    limits = {x.text for x in denial.tokens[at:] if x.traits & t.PARTIAL} - {"very", "much", "some"}
    return bool(t.traits_of(denial.tokens[:at]) & t.SOMETIMES or limits - said or said & _SELDOM)


def _same_verb(denial: Claim, claim: Claim) -> bool:
    """Light verbs are no part of a topic, yet "has no car" does not deny "washes a car"."""
    mine, theirs = denial.head, claim.head
    if not mine or not theirs or mine.stem == theirs.stem or denial.who == ANY:
        return True
    if not mine.traits & (t.VERB | t.FINITE) or theirs.stem in denial.topic:
        return True
    if mine.stem in _HAVING:
        return theirs.stem in _HAVING or bool(theirs.traits & (t.POSSESSING | t.COPULA))
    if mine.traits & t.COPULA:
        return (
            bool(theirs.traits & t.COPULA)
            or (theirs.stem == "go" or mine.text != "been")
            and not (theirs.traits & t.TOPIC)
        )
    return not theirs.traits & t.TOPIC and not mine.traits & theirs.traits & t.LIGHT


def _matches(pair: Comparison, stem: str, stems: set[str]) -> set[str]:
    """Those of `stems` that are `stem`, or a member of it as "cat" is of "pet"."""
    return {stem} if stem in stems else stems & pair.lexicon.members.get(stem, frozenset())


def _covers(pair: Comparison, denial: Claim, claim: Claim) -> bool:
    """Whether `claim` says all that is denied, and only adds detail."""
    said = set(claim.topic)
    matched: set[str] = set()
    for stem, token in denial.topic.items():
        found = _matches(pair, stem, said)
        if not found and not (token.traits & t.MEASURE and not token.traits & t.POLAR):
            return False
        matched |= found
    if not matched or matched & claim.condition - denial.condition:
        return False
    if denial.who == ANY:
        subject = next(iter(denial.topic))
        is_subject = _matches(pair, subject, claim.subject) or denial.tokens[0].text == "nobody"
        passive = claim.head_traits & t.PAST or denial.head_traits & t.PAST
        return bool(is_subject or passive or (claim.who == USER and len(matched) > 1))
    if claim.who == ANY:
        return bool(denial.subject and denial.subject <= claim.subject)
    if claim.subject - matched or (denial.who != claim.who and denial.who not in (USER, NAMED)):
        return False
    if (
        denial.verb
        and claim.verb
        and (bool(denial.subject), denial.who) != (bool(claim.subject), claim.who)
    ):
        return False
    return only_adds_detail(denial, claim, matched)


def only_adds_detail(denial: Claim, claim: Claim, matched: set[str]) -> bool:
    """ "Has a dog bed" and "likes films about dogs" say nothing of having or liking dogs."""
    tokens = claim.tokens[claim.verb :]
    objects = matched - claim.subject - {claim.head_stem}
    at = [i for i, token in enumerate(tokens) if token.stem in objects]
    if not at:
        # A bare verb: "does not drink" is not about water.
        rest = tokens[tokens.index(claim.head) + 1 :] if claim.head else []
        return not rest or not rest[0].traits & (t.TOPIC | t.PREPOSITION | t.DETERMINER)
    following = t.traits_of(tokens[at[-1] + 1 : at[-1] + 2])
    if following & (t.TOPIC | t.POSSESSIVE) and not following & (t.PAST | t.NAME):
        return False
    links = {token.text for token in denial.tokens}
    detail = 0
    for before, token in zip(tokens, tokens[1 : at[-1]], strict=False):
        if token.traits & (t.CONJUNCTION | t.COMMA):
            detail = 0
        elif token.traits & (t.PREPOSITION | t.PRONOUN) and not token.traits & t.DETERMINER:
            if token.text not in links and before.stem not in matched and detail & t.TOPIC:
                return False
        elif token is not claim.head and token.stem not in matched and token.text not in links:
            detail |= token.traits
    # Disliking a thing in general leaves room for liking one sort of it.
    return not (claim.head_stem in ATTITUDES and detail & (t.TOPIC | t.DETERMINER))
