"""One claim denies what the other says, or something more general."""

from collections.abc import Iterator
from itertools import pairwise

from memgc_core.language import tokens as t
from memgc_core.language.claims import ANY, NAMED, USER, Claim, Mode
from memgc_core.language.clashes.comparison import Clash, Comparison
from memgc_core.language.roles import swapped
from memgc_core.language.tokens import Token, quote

ATTITUDES = frozenset({"like", "want", "miss", "need"})
_HAVING = frozenset({"have", "get", "keep"})
_HELPERS = frozenset({"do", "does", "did", "have", "has", "am", "is", "are", "can"})
_SORTS = frozenset({"music", "food", "movi", "book"})
# A keto diet is keto, where a dog bed is no dog.
_TAKING_PART = frozenset({"diet", "subscrib", "member", "account"})
_SELDOM = frozenset({"rarely", "seldom"})
_ENDS_NOUN = t.VERB | t.PAST | t.NAME
_QUOTED_WORDS = 7


def negation(pair: Comparison) -> Clash | None:
    denial, claim = _sides(pair)
    if pair.flipped or pair.figures_that_differ() or denial.figures.keys() - claim.figures.keys():
        return None
    if not (denial.topic or denial.figures) or (denial.traits ^ claim.traits) & t.RELATIVE:
        return None
    if not _same_verb(denial, claim) or hedged(denial, claim):
        return None
    if not pair.only_a and not pair.only_b and denial.figures.keys() == claim.figures.keys():
        if not (pair.same_subject() or _denies_any(denial)):
            return None
        # "It is" and "a man is" may be about two things.
        confidence = 0.95 if denial.who in (USER, NAMED) else 0.6
    elif _does_without(denial, claim):
        confidence = 0.75
    elif denial.denies_all and denial.mode is not Mode.QUESTION and _covers(pair, denial, claim):
        confidence = 0.75 if denial.who in (USER, NAMED) else 0.5
    else:
        return None
    if list(denial.topic) != list(claim.topic) and swapped(denial, claim):
        return None
    return Clash("negation", confidence, f"{denied(denial)} denies what the other says")


def _does_without(denial: Claim, claim: Claim) -> bool:
    """As "merge without asking" does beside "ask before merging"."""
    return (
        denial.negations[0].text == "without"
        and denial.head_stem in claim.condition
        and denial.topic.keys() ^ claim.topic.keys() <= {"befor"}
    )


def presupposition(pair: Comparison) -> Clash | None:
    """To say "my cat" is to say that one has a pet."""
    denial, claim = _sides(pair)
    if denial.head_stem != "have" or denial.who != USER or denial.mode is not Mode.FACT:
        return None
    if denial.subject or denial.figures or not denial.denies_all or not denial.topic:
        return None
    members = pair.lexicon.members
    if not all(x.traits & t.SEVERAL or stem in members for stem, x in denial.topic.items()):
        return None
    if len(denial.topic) > 1 and not any(x.text in ("or", "nor") for x in denial.tokens):
        return None
    for token in possessions(claim):
        if any(_matches(pair, stem, {token.stem}) for stem in denial.topic):
            reason = f"{denied(denial)} denies what the other says of {quote([token])}"
            return Clash("negation", 0.65, reason)
    return None


def possessions(claim: Claim) -> Iterator[Token]:
    """The nouns in "my two cats", "the user's cat", "I have a cat" and "I am a mother of twins"."""
    owned, before, before_stem = False, 0, ""
    of_user = claim.who == USER and not claim.subject
    has, is_user = of_user and claim.head_stem == "have", of_user and claim.head_traits & t.COPULA
    for token, after in zip(claim.tokens, [*claim.tokens[1:], None], strict=True):
        traits = token.traits
        is_parent = before_stem in ("mother", "father") and token.text in ("of", "to", "with")
        if token.text in ("my", "our") or (has and token is claim.head) or (is_parent and is_user):
            owned, has = True, False
        elif traits & t.POSSESSIVE:
            owned = bool(before & t.SELF)
        elif traits & t.TOPIC and not traits & t.POLAR:
            is_compound = after and after.traits & t.TOPIC and not after.traits & _ENDS_NOUN
            if owned and not is_compound:
                yield token
            owned = owned and bool(is_compound)
        elif not traits & (t.NUMBER | t.POLAR | t.ARTICLE | t.CONJUNCTION):
            owned = False
        before, before_stem = traits, token.stem


def disliked_favorite(pair: Comparison) -> Clash | None:
    """A favourite is liked."""
    for praise, other in ((pair.a, pair.b), (pair.b, pair.a)):
        if other.head_stem != "like" or other.negated == bool(other.head_traits & t.OPPOSITE):
            continue
        favorite = praise.topic.get("favorit")
        if not favorite or praise.negations or "least" in praise.topic or other.subject:
            continue
        if not praise.head_traits & t.COPULA or not praise.traits & t.SELF or other.who != USER:
            continue
        copula = praise.verb
        is_first = praise.tokens.index(favorite) > copula
        side = praise.tokens[:copula] if is_first else praise.tokens[copula:]
        value = [token for token in side if token.traits & t.TOPIC]
        disliked = other.topic.keys() - {"like"}
        # The sort of thing may be left unsaid: "country" for "country music".
        named = {token.stem for token in value} - {x.stem for x in value[1:] if x.stem in _SORTS}
        if value and named <= disliked <= praise.topic.keys() | {"eat"}:
            reason = f"{quote(value)} is a {quote([favorite])} in one, and disliked in the other"
            return Clash("antonym", 0.75, reason)
    return None


def _sides(pair: Comparison) -> tuple[Claim, Claim]:
    return (pair.a, pair.b) if pair.a.negated else (pair.b, pair.a)


def denied(denial: Claim) -> str:
    at = denial.tokens.index(denial.negations[-1])
    return quote(denial.tokens[at : at + _QUOTED_WORDS])


def _denies_any(denial: Claim) -> bool:
    """ "No dog is" and "there is no dog" are about every dog."""
    return denial.who == ANY and denial.negations[0].text != "not"


def hedged(denial: Claim, claim: Claim) -> bool:
    """Whether there is room for both, as with "not always" and "sometimes"."""
    if not (denial.traits | claim.traits) & t.PARTIAL:
        return False
    at = denial.tokens.index(denial.negations[0])
    said = {token.text for token in claim.tokens}
    limits = {x.text for x in denial.tokens[at:] if x.traits & t.PARTIAL} - {"very", "much", "some"}
    lead = [x for i, x in enumerate(denial.tokens[:at]) if i == 0 or x.text != "some"]
    return bool(t.traits_of(lead) & t.SOMETIMES or limits - said or said & _SELDOM)


def _same_verb(denial: Claim, claim: Claim) -> bool:
    """Light verbs are no part of a topic, yet "has no car" does not deny "washes a car"."""
    mine, theirs = denial.head, claim.head
    if not mine or not theirs or mine.stem == theirs.stem or denial.who == ANY:
        return True
    if theirs.stem in denial.topic:
        return True
    if not mine.traits & (t.VERB | t.FINITE) and denial.tokens[denial.verb].text not in _HELPERS:
        return theirs.stem not in ATTITUDES  # it has no verb of its own: "no dairy", "avoids dairy"
    if mine.stem in _HAVING:
        return theirs.stem in _HAVING or bool(theirs.traits & (t.POSSESSING | t.COPULA))
    if mine.traits & t.COPULA:
        return bool(theirs.traits & t.COPULA) or (
            (theirs.stem == "go" or mine.text != "been") and not (theirs.traits & t.TOPIC)
        )
    return not theirs.traits & t.TOPIC and not mine.traits & theirs.traits & t.LIGHT


def _matches(pair: Comparison, stem: str, stems: set[str]) -> set[str]:
    """Those of `stems` that are `stem`, or a member of it as "cat" is of "pet"."""
    return stems & {stem, *pair.lexicon.members.get(stem, ())}


def _covers(pair: Comparison, denial: Claim, claim: Claim) -> bool:
    """Whether `claim` says all that is denied, and only adds detail."""
    said = set(claim.topic)
    matched: set[str] = set()
    missing = set()
    for stem, token in denial.topic.items():
        found = _matches(pair, stem, said)
        if not found and token.traits & (t.MEASURE | t.POLAR) != t.MEASURE:
            missing.add(stem)
        matched |= found
    # "Dislikes heights" is about heights, though the word often only names a measure.
    if matched <= denial.subject | {denial.head_stem}:
        missing = denial.topic.keys() - said
    if missing and not _is_other_option(denial, missing):
        return False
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


def _is_other_option(denial: Claim, missing: set[str]) -> bool:
    """Whether the words are one side of an "or": "eats no pork or lamb" denies each."""
    texts = [token.text for token in denial.tokens]
    if "or" not in texts:
        return False
    at = texts.index("or")
    sides = denial.tokens[denial.verb : at], denial.tokens[at:]
    return any(
        missing == {x.stem for x in side if x.traits & t.TOPIC and x is not denial.head}
        for side in sides
    )


def only_adds_detail(denial: Claim, claim: Claim, matched: set[str]) -> bool:
    """ "Has a dog bed" and "likes films about dogs" say nothing of having or liking dogs."""
    tokens = claim.tokens[claim.verb :]
    objects = matched - claim.subject - {claim.head_stem}
    at = [i for i, token in enumerate(tokens) if token.stem in objects]
    if not at:
        # A bare verb: "does not drink" is not about water.
        rest = tokens[tokens.index(claim.head) + 1 :] if claim.head else []
        if rest and (t.traits_of(rest[:2]) & t.NUMBER or not rest[0].traits & t.PREPOSITION):
            has_object = t.traits_of(rest[:2]) & (t.TOPIC | t.NUMBER)
            return not (has_object and (claim.head_traits & t.MANY or claim.head_stem == "run"))
        return not rest or not rest[0].traits & (t.TOPIC | t.PREPOSITION | t.DETERMINER)
    following = t.traits_of(
        x for x in tokens[at[-1] + 1 : at[-1] + 2] if x.stem not in _TAKING_PART
    )
    if following & (t.TOPIC | t.POSSESSIVE) and not following & (t.PAST | t.NAME | t.CONDITION):
        return False
    if any(token.text in ("ex", "former", "future") for token in tokens[: at[0]]):
        return False
    links = {token.text for token in denial.tokens}
    detail = 0
    for before, token in pairwise(tokens[: at[-1]]):
        if token.traits & (t.CONJUNCTION | t.COMMA):
            detail = 0
        elif token.traits & (t.PREPOSITION | t.PRONOUN) and not token.traits & t.DETERMINER:
            if token.text not in links and before.stem not in matched and detail & t.TOPIC:
                return False
        elif token is not claim.head and token.stem not in matched and token.text not in links:
            detail |= token.traits
    # Disliking a thing in general leaves room for liking one sort of it.
    return not (claim.head_stem in ATTITUDES and detail & (t.TOPIC | t.DETERMINER))
