"""Claims worded too differently for the exact rules, which yet share most of their words.

Word order and parsing count for little here. The evidence is the overlap, so it must be large,
and nothing may hint at another subject or another occasion.
"""

from collections.abc import Collection
from itertools import pairwise, takewhile

from memgc_core.language import tokens as t
from memgc_core.language.claims import NAMED, USER, Claim, Mode
from memgc_core.language.clashes.comparison import Clash, Comparison
from memgc_core.language.clashes.denial import ATTITUDES, denied, hedged
from memgc_core.language.clashes.figures import rival_figures
from memgc_core.language.clashes.values import (
    OCCASIONS,
    are_options,
    is_chosen,
    opposites,
    option,
    rivals,
)
from memgc_core.language.roles import swapped
from memgc_core.language.slots import Form, read_slot
from memgc_core.language.tokens import Token, quote

_CONFIDENCE = 0.5
# Verbs that only say that something takes place.
_GOING_ON = frozenset(
    {"platform", "process", "locat", "schedul", "fall", "meet", "send", "deadlin"}
)
_SPECIFIC = t.NAME | t.NUMBER | t.CALENDAR


def reworded(pair: Comparison) -> Clash | None:
    a, b = pair.a, pair.b
    either = a.traits | b.traits
    if a.mode != b.mode or a.mode in (Mode.PAST, Mode.QUESTION) or either & t.SOMETIMES:
        return None
    if not {a.who, b.who} <= {USER, NAMED} and "there" not in (a.tokens[0].text, b.tokens[0].text):
        return None
    # "I get an allowance from my parents" and "my parents save the allowance".
    if (
        a.who == b.who == USER
        and a.verb
        and b.verb
        and bool(a.subject) != bool(b.subject)
        and not (a.head_traits | b.head_traits) & t.COPULA
    ):
        return None
    if (a.traits ^ b.traits) & (t.ENDING | t.CHANGE):
        clash = _ended(pair)
    elif either & t.RELATIVE:
        return None
    elif a.negated != b.negated:
        clash = _denied(pair) if _overlaps(pair) else None
    elif a.negated:
        return None
    elif pair.flipped or pair.figures_that_differ():
        clash = _replaced(pair) if _overlaps(pair) else None
    else:
        clash = _other_option(pair)
    return clash._replace(confidence=_CONFIDENCE) if clash else None


def _overlaps(pair: Comparison, options: Collection[Token] = ()) -> bool:
    """Three words in five of the shorter claim, or two and a figure or rival `options`."""
    a, b = pair.a, pair.b
    only_a, only_b = (own - {x.stem for x in options} for own in (pair.only_a, pair.only_b))
    if any(map(_is_roundabout, (a, b), (only_a, only_b))) or not pair.same_measure():
        return False
    if pair.only_some():
        return False
    own = min(len(_own(a, only_a)), len(_own(b, only_b)))
    weight = len(pair.shared) + bool(a.figures.keys() & b.figures.keys() or pair.flipped or options)
    # Two of one short list, such as time zones, say what the matter is by themselves.
    weight += len({x.choice for x in options}) == 1 and all(x.choice for x in options)
    plain = sum(not a.topic[stem].traits & b.topic[stem].traits & t.CAPITAL for stem in pair.shared)
    # What people say of themselves shares a few words by chance.
    if not own and not any(claim.who == USER and claim.traits & t.SELF for claim in (a, b)):
        weight += 1
    return weight >= 3 and plain >= 1 and 2 * len(pair.shared) >= 3 * own


def _is_roundabout(claim: Claim, own: set[str]) -> bool:
    """As "is nervous to meet them" is: what it shares with the other claim, it does not assert."""
    tokens = claim.tokens[claim.verb :]
    last = max((at for at, x in enumerate(tokens) if x.stem in claim.topic.keys() - own), default=0)
    for token, after in pairwise(tokens[: last + 1]):
        embeds = after.text in ("to", "that") or after.traits & t.SUBJECT
        if claim.who == USER and claim.verb and token.stem in own and embeds:
            return True
    return (
        claim.who == USER
        and bool(claim.verb)
        and len(_own(claim, own)) >= len(claim.topic) - len(own)
    )


def _own(claim: Claim, stems: set[str]) -> list[Token]:
    """Its words that the other lacks, bar its verb and those that only name a measure."""
    tokens = (token for stem, token in claim.topic.items() if stem in stems)
    return [x for x in tokens if x is not claim.head and not x.traits & (t.MEASURE | t.MANNER)]


def _same_matter(pair: Comparison, but: list[Token]) -> bool:
    """Whether none of the words that differ picks out another subject, object or occasion."""
    places = []
    for claim, stems, other in ((pair.a, pair.only_a, pair.b), (pair.b, pair.only_b, pair.a)):
        own = [token for token in _own(claim, stems) if token not in but]
        if any(x.stem in claim.condition or x.choice in OCCASIONS for x in own):
            return False
        if _has_own_subject(claim, own, other) or _has_own_owner(claim, own):
            return False
        places.append((_places(claim, own, pair.shared), t.traits_of(own) & _SPECIFIC))
    (mine, my_names), (theirs, their_names) = places
    return (
        mine.isdisjoint(theirs) and not (my_names and their_names) and not swapped(pair.a, pair.b)
    )


def _has_own_subject(claim: Claim, own: list[Token], other: Claim) -> bool:
    """As "the staging database" has beside "the database", and "my son" beside "I"."""
    in_subject = [
        token for token in own if token.stem in claim.subject and token.choice != "frequency"
    ]
    if not in_subject:
        return False
    if t.traits_of(in_subject) & (_SPECIFIC | t.SEVERAL | t.OCCUPATION) or len(in_subject) > 2:
        return True
    if any(token.text in ("that", "who", "with") for token in claim.tokens[: claim.verb]):
        return True
    shared = claim.subject & other.topic.keys()
    if not shared:
        if other.topic.keys() - claim.topic.keys() - {other.head_stem} and len(in_subject) > 1:
            return True
        return bool(other.verb) or bool(t.traits_of(in_subject) & t.CAPITAL and claim.verb == 1)
    return any(
        x in in_subject and y.stem in shared for x, y in pairwise(claim.tokens[: claim.verb])
    )


def _has_own_owner(claim: Claim, own: list[Token]) -> bool:
    return any(x in own and mark.traits & t.POSSESSIVE for x, mark in pairwise(claim.tokens))


def _places(claim: Claim, own: list[Token], shared: set[str]) -> set[tuple[str, str]]:
    """The shared word or preposition that each of its own words stands beside."""
    words = [x for x in claim.tokens if x.traits & (t.TOPIC | t.PREPOSITION)]
    places = set()
    for before, after in pairwise(words):
        if before in own and after.stem in shared:
            places.add(("before", after.stem))
        if after in own and (before.stem in shared or before.traits & t.PREPOSITION):
            places.add(("after", "a preposition" if before.traits & t.PREPOSITION else before.stem))
    return places


def _same_deed(a: Claim, b: Claim) -> bool:
    """Reading is not writing, but "has" may well stand for "holds"."""
    own = [
        claim.head
        for claim, other in ((a, b), (b, a))
        if claim.head and claim.head.traits & t.TOPIC and claim.head.stem not in other.topic
    ]
    if any(head.stem in ATTITUDES for head in own):
        return False
    return len(own) < 2 or not all(head.traits & t.MANY for head in own)


def _denied(pair: Comparison) -> Clash | None:
    denial, claim = (pair.a, pair.b) if pair.a.negated else (pair.b, pair.a)
    own = _own(denial, denial.topic.keys() - pair.shared)
    if pair.flipped or pair.figures_that_differ() or denial.figures.keys() - claim.figures.keys():
        return None
    # Whatever else the denial says narrows it.
    if len(own) > (len(pair.shared) >= 3) or any(x.stem not in denial.subject for x in own):
        return None
    if own and denial.subject.isdisjoint(pair.shared):
        return None
    after = denial.tokens[denial.tokens.index(denial.negations[0]) :]
    if not any(token.stem in pair.shared for token in after) or hedged(denial, claim):
        return None
    if (
        denial.head_traits & (t.TOPIC | t.POSSESSING) == t.TOPIC
        and denial.head_stem not in claim.topic
    ):
        return None
    # "Never" denies it for every occasion.
    occasions = [token for token in claim.topic.values() if token.choice in OCCASIONS]
    if not _same_deed(denial, claim) or not _same_matter(pair, occasions):
        return None
    return Clash("negation", _CONFIDENCE, f"{denied(denial)} denies what the other says")


def _replaced(pair: Comparison) -> Clash | None:
    """An opposite, or another figure."""
    a, b = pair.a, pair.b
    if not _same_deed(a, b):
        return None
    # To acknowledge in an hour and to resolve in a day are two rules.
    two_deeds = a.head_stem in pair.only_a and b.head_stem in pair.only_b
    is_vague = (a.head_traits | b.head_traits) & t.POSSESSING or {
        a.head_stem,
        b.head_stem,
    } <= _GOING_ON
    if two_deeds and not is_vague and not _labelled(pair):
        return None
    if not pair.flipped and (_names_a_part(a, b) or _names_a_part(b, a)):
        return None
    clash = opposites(pair) if pair.flipped else rival_figures(pair)
    return clash if clash and _same_matter(pair, []) else None


def _names_a_part(claim: Claim, other: Claim) -> bool:
    """As "the loan's repayment" does beside "the loan"."""
    if not other.subject or not other.subject < claim.subject:
        return False
    last = claim.tokens[claim.verb - 1]
    return (
        last.stem not in other.topic
        and last.traits & (t.TOPIC | t.MEASURE | t.ATTRIBUTE) == t.TOPIC
    )


def _labelled(pair: Comparison) -> bool:
    """Whether one noun says what both figures are, as "port" does, so that no verb need."""
    return any(
        x.introduced_by
        and x.introduced_by.traits & t.ATTRIBUTE
        and x.introduced_by.stem in pair.shared
        for figures in pair.figures_that_differ()
        for x in figures
    )


def _other_option(pair: Comparison) -> Clash | None:
    a, b = pair.a, pair.b
    mine, theirs = option(a, pair.only_a), option(b, pair.only_b)
    if not are_options(mine, theirs) or (a.traits | b.traits) & t.ADDITIVE:
        return None
    # "Is Lena" gives a name, and "is Welsh" a nationality.
    if {mine[-1].choice, theirs[-1].choice} == {
        "",
        "language",
    } and a.head_traits & b.head_traits & t.COPULA:
        return None
    if _names_a_part(a, b) or _names_a_part(b, a):
        return None
    if _is_equation(a, mine, pair.only_a) and _is_equation(b, theirs, pair.only_b):
        is_alike = pair.same_subject() and pair.shared
        return rivals(mine, theirs, _CONFIDENCE) if is_alike else None
    if not (
        _settles_on(a, mine, pair.shared)
        and _settles_on(b, theirs, pair.shared)
        and _same_deed(a, b)
    ):
        return None
    # "Is backed by Redis" and "is monitored with Grafana" give two roles.
    links = {x.tokens[x.tokens.index(words[0]) - 1].stem for x, words in ((a, mine), (b, theirs))}
    two_roles = a.head_stem in pair.only_a and b.head_stem in pair.only_b and len(links) > 1
    if two_roles and not (mine[-1].choice and mine[-1].choice == theirs[-1].choice):
        return None
    if not _overlaps(pair, mine + theirs) or not _same_matter(pair, mine + theirs):
        return None
    return rivals(mine, theirs, _CONFIDENCE)


def _is_equation(claim: Claim, name: list[Token], own: set[str]) -> bool:
    """Whether it only says that the one such thing is `name`: "the shop's mascot is Pip"."""
    if not claim.verb or claim.tokens[claim.verb + 1 :] != name or name[-1].choice:
        return False
    subject = claim.tokens[: claim.verb]
    is_definite = subject[0].text == "the" or t.traits_of(subject) & t.POSSESSIVE
    is_single = (
        not t.traits_of(subject[-1:]) & (t.ENDS_IN_S | t.NAME) and not claim.traits & t.SEVERAL
    )
    return (
        bool(is_definite and is_single)
        and claim.tokens[claim.verb].text == "is"
        and len(own) <= len(name)
    )


def _settles_on(claim: Claim, words: list[Token], shared: set[str]) -> bool:
    """Whether the option is the value of an attribute that both name: "the Pacific timezone"."""
    if is_chosen(claim, words):
        return True
    after = claim.tokens[claim.tokens.index(words[-1]) + 1 :]
    if after and after[0].traits & t.ATTRIBUTE and claim.head_traits & (t.COPULA | t.RELATION):
        return after[0].stem in shared and not after[0].traits & (t.ENDS_IN_S | t.SEVERAL)
    slot = read_slot(claim)
    if (
        not slot
        or slot.form is Form.DEFINITE
        or slot.is_job
        or slot.sort in ("description", "language")
    ):
        return False
    return words[-1] in slot.value and (slot.attribute in shared or claim.head_stem in shared)


def _object_of(tokens: list[Token], verb: int) -> list[Token]:
    """The next four words, and the rest of a compound noun that they start."""
    return tokens[verb + 1 : verb + 5] + list(
        takewhile(lambda x: x.traits & tokens[verb + 4].traits & t.TOPIC, tokens[verb + 5 :])
    )


def _ended(pair: Comparison) -> Clash | None:
    """News that something was ended or removed, beside a claim that names that thing."""
    news, claim = pair.b, pair.a
    cue = next((x for x in news.tokens if x.traits & t.ENDING and x.traits & t.PAST), None)
    if (
        not cue
        or news.mode is not Mode.FACT
        or news.negations
        or claim.negations
        or claim.head_stem in ATTITUDES
    ):
        return None
    at = news.tokens.index(cue)
    is_passive = news.tokens[news.verb].traits & t.COPULA or news.tokens[at - 1].text == "been"
    side = news.tokens[: news.verb] if is_passive else _object_of(news.tokens, at)
    thing = [x for x in side if x.traits & t.TOPIC and x.text not in ("old", "legacy", "former")]
    if not thing or cue.text == "left" or (not is_passive and not pair.same_subject()):
        return None
    known = [token for token in thing if token.stem in pair.shared]
    named = any(token.traits & t.NAME for token in known)
    if (len(known) < 2 and not named) or len(thing) - len(known) > 1 or thing[0] not in known:
        return None
    return Clash("change", _CONFIDENCE, f"{quote([cue])} says that {quote(known)} no longer holds")
