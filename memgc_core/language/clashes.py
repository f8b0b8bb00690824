"""The rules by which two claims cannot both be true."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from memgc_core.language import tokens as t
from memgc_core.language.claims import ANY, NAMED, USER, Claim, Figure, Mode, swapped
from memgc_core.language.lexicon import Lexicon
from memgc_core.language.quantities import AMOUNT, WEEKDAY
from memgc_core.language.slots import Form, Slot, read_slot
from memgc_core.language.tokens import Token, quote

_ATTITUDES = frozenset({"like", "want", "miss", "need"})
_SLOT_CONFIDENCE = {Form.DEFINITE: 0.85, Form.CHOSEN: 0.85, Form.RELATION: 0.8, Form.PLAIN: 0.7}


class Clash(NamedTuple):
    kind: str
    confidence: float
    reason: str


class Comparison:
    """Two claims side by side, the older first."""

    __slots__ = ("a", "b", "flipped", "lexicon", "only_a", "only_b", "shared")

    def __init__(self, a: Claim, b: Claim, lexicon: Lexicon) -> None:
        self.a, self.b, self.lexicon = a, b, lexicon
        self.shared = a.topic.keys() & b.topic.keys()
        self.only_a = a.topic.keys() - self.shared
        self.only_b = b.topic.keys() - self.shared
        self.flipped = [
            stem
            for stem, token in a.topic.items()
            if stem in self.shared and (token.traits ^ b.topic[stem].traits) & t.OPPOSITE
        ]

    def same_subject(self) -> bool:
        a, b = self.a, self.b
        if a.who != b.who and not {a.who, b.who} <= {USER, NAMED, ANY}:
            return False
        for one, other in ((a, b), (b, a)):
            if any(stem not in other.topic and not _measures(one, stem) for stem in one.subject):
                return False
            # "I like my sister" is not about the sister.
            if one.verb and one.who == USER and not one.subject and other.subject:
                return other.who == USER and bool(other.head_traits & t.COPULA)
        return not (a.subject and b.subject and a.subject.isdisjoint(b.subject) and swapped(a, b))

    def same_topic(self, but: Iterable[str] = ()) -> bool:
        """The same words under the same conditions, give or take a verb or a little detail."""
        a, b = self.a, self.b
        if (self.only_a & a.condition) or (self.only_b & b.condition):
            return False
        extra_a = [a.topic[s] for s in self.only_a.difference(but) if not _measures(a, s)]
        extra_b = [b.topic[s] for s in self.only_b.difference(but) if not _measures(b, s)]
        extra = extra_a + extra_b
        if len(extra) > 1 or (extra and len(self.shared) < 2):
            return False
        if extra and extra[0] is not a.head and extra[0] is not b.head:
            return len(self.shared) >= 4 and not extra[0].traits & t.NAME and not extra[0].choice
        return True

    def figures_that_differ(self) -> list[tuple[Figure, Figure]]:
        theirs = self.b.figures
        return [
            (figure, theirs[measure])
            for measure, figure in self.a.figures.items()
            if measure in theirs and figure.quantity.differs_from(theirs[measure].quantity)
        ]


def _measures(claim: Claim, stem: str) -> bool:
    """Whether a word only names the sort of value, as "height" and "date" do."""
    return bool(claim.topic[stem].traits & t.MEASURE)


def find_clash(a: Claim, b: Claim, lexicon: Lexicon) -> Clash | None:
    """Why the older claim `a` and the newer `b` cannot both hold, if a rule can tell."""
    if a.context != b.context or (Mode.QUESTION in (a.mode, b.mode) and a.mode != b.mode):
        return None
    pair = Comparison(a, b, lexicon)
    if (a.traits | b.traits) & (t.ENDING | t.CHANGE) and (clash := _change(pair)):
        return clash
    if a.mode != b.mode or ((a.traits | b.traits) & t.RELATIVE and a.mode is not Mode.FACT):
        return value_clash(read_slot(a), read_slot(b))
    if (a.traits ^ b.traits) & (t.ENDING | t.RELATIVE):
        return None
    rules: tuple[Callable[[Comparison], Clash | None], ...]
    if a.negated != b.negated:
        rules = (_negation,)
    elif a.negated or ANY in (a.who, b.who):
        rules = ()
    else:
        rules = (_antonym, _figure, _value, _alternative, _roles)
    return next(filter(None, (rule(pair) for rule in rules)), None)


def value_clash(a: Slot | None, b: Slot | None) -> Clash | None:
    if a is None or b is None or a.key != b.key or not a.excludes(b):
        return None
    reason = f"{quote(a.value)} and {quote(b.value)} are different values for one fact"
    return Clash("value", min(_SLOT_CONFIDENCE[a.form], _SLOT_CONFIDENCE[b.form]), reason)


def _value(pair: Comparison) -> Clash | None:
    return value_clash(read_slot(pair.a), read_slot(pair.b)) if pair.only_a or pair.only_b else None


def _negation(pair: Comparison) -> Clash | None:
    """One denies what the other says, or something more general."""
    denial, claim = (pair.a, pair.b) if pair.a.negated else (pair.b, pair.a)
    if pair.flipped or pair.figures_that_differ() or denial.figures.keys() - claim.figures.keys():
        return None
    if not denial.topic or (denial.traits ^ claim.traits) & t.INTENT:
        return None
    if not pair.only_a and not pair.only_b:
        if not (pair.same_subject() or _denies_any(denial)) or swapped(denial, claim):
            return None
        if not _same_verb(denial, claim) or _hedged(denial, claim):
            return None
        confidence = 0.95 if denial.who in (USER, NAMED) else 0.6
    elif denial.denies_all and _covers(pair, denial, claim, list(denial.topic)):
        confidence = 0.75
    else:
        return None
    words = quote([denial.negations[-1], *list(denial.topic.values())[len(denial.subject) :][:4]])
    return Clash("negation", confidence, f"one says {words}, and the other says that it is so")


def _denies_any(denial: Claim) -> bool:
    return denial.who == ANY and denial.negations[0].text != "not"


def _hedged(denial: Claim, claim: Claim) -> bool:
    """ "Not always" and "sometimes not" leave room for "sometimes"."""
    if not denial.traits & t.PARTIAL:
        return False
    hedges = {token.text for token in denial.tokens if token.traits & t.PARTIAL} - {"very", "much"}
    said = {token.text for token in claim.tokens}
    return bool(hedges & {"some", "sometimes", "occasionally"} or hedges - said)


def _same_verb(denial: Claim, claim: Claim) -> bool:
    """Light verbs are no part of a topic, yet "has no car" does not deny "uses a car"."""
    mine, theirs = denial.head, claim.head
    if not mine or not theirs or mine.stem == theirs.stem or denial.who == ANY:
        return True
    if mine.traits & theirs.traits & t.LIGHT:
        return {mine.stem, theirs.stem} <= {"have", "get", "keep"}
    if theirs.traits & t.TOPIC and theirs.stem not in denial.topic:
        return (
            (mine.stem == "have"
            and bool(theirs.traits & t.POSSESSING))
            or not mine.traits & (t.VERB | t.FINITE)
        )
    return True


def _covers(pair: Comparison, denial: Claim, claim: Claim, denied: list[str]) -> bool:
    """Whether `claim` says all that is `denied`, and only adds detail."""
    members = pair.lexicon.members
    matched = set()
    for stem in denied:
        found = (
            {stem} if stem in claim.topic else members.get(stem, frozenset()) & claim.topic.keys()
        )
        if not found and not _measures(denial, stem):
            return False
        matched |= found
    if denial.who == ANY or claim.who == ANY:
        return bool(matched & claim.subject) and not swapped(denial, claim)
    if (
        claim.subject - matched - denial.topic.keys()
        or matched & claim.condition - denial.condition
    ):
        return False
    if denial.who != claim.who and (denial.verb and claim.verb) and not denial.subject <= matched:
        return False
    if bool(denial.subject) != bool(claim.subject) and denial.verb and claim.verb:
        return False
    if not _same_verb(denial, claim) or _hedged(denial, claim) or swapped(denial, claim):
        return False
    return _only_adds_detail(denial, claim, matched)


def _only_adds_detail(denial: Claim, claim: Claim, matched: set[str]) -> bool:
    """ "Has a dog bed" and "likes films about dogs" say nothing of having or liking dogs."""
    objects = matched - claim.subject - {claim.head.stem if claim.head else ""}
    tokens = claim.tokens[claim.verb :]
    at = [i for i, token in enumerate(tokens) if token.stem in objects]
    if not at:
        # A bare verb: "does not drink" is not about water, but "does not drive" is about work.
        rest = tokens[tokens.index(claim.head) + 1 :] if claim.head else []
        return not rest or not (rest[0].traits & (t.TOPIC | t.PREPOSITION | t.DETERMINER))
    following = tokens[at[-1] + 1] if at[-1] + 1 < len(tokens) else None
    if following and following.traits & (t.TOPIC | t.POSSESSIVE) and following.stem not in matched:
        if not following.traits & (t.PAST | t.NAME):
            return False
    links = {token.text for token in denial.tokens}
    between = [
        token for token in tokens[: at[-1]] if token is not claim.head and token.stem not in matched
    ]
    if any(
        x.traits & (t.PREPOSITION | t.SUBJECT | t.FINITE) and x.text not in links
        for x in between[1:]
    ):
        return not t.traits_of(between) & t.TOPIC
    # Disliking a thing in general leaves room for liking one sort of it.
    attitude = claim.head is not None and claim.head.stem in _ATTITUDES
    return not (attitude and t.traits_of(between) & (t.TOPIC | t.DETERMINER))


def _antonym(pair: Comparison) -> Clash | None:
    a, b = pair.a, pair.b
    if len(pair.flipped) != 1 or pair.figures_that_differ() or not pair.same_subject():
        return None
    stem = pair.flipped[0]
    mine, theirs = a.topic[stem], b.topic[stem]
    if not (_is_asserted(a, mine) and _is_asserted(b, theirs)) or swapped(a, b):
        return None
    if a.mode is Mode.PAST and not a.head_traits & t.COPULA and not a.head_traits & t.ONCE:
        if stem != "like":
            return None
    if (a.traits | b.traits) & t.SOMETIMES or not pair.same_topic():
        return None
    confidence = 0.9 if a.who in (USER, NAMED) else 0.55
    return Clash("antonym", confidence, f"{quote([mine])} is the opposite of {quote([theirs])}")


def _is_asserted(claim: Claim, token: Token) -> bool:
    """In "the old car is red" and "likes hot drinks", the adjective only picks something out."""
    if token.stem in claim.subject or token.stem in claim.condition or token.traits & t.BOUND:
        return False
    if token is claim.head:
        return True
    at = claim.tokens.index(token)
    before = claim.tokens[claim.verb + 1 : at]
    if any(x.traits & t.PREPOSITION and x.text not in ("as", "to") for x in before):
        return False
    modifies = at + 1 < len(claim.tokens) and claim.tokens[at + 1].traits & t.TOPIC
    return not (modifies and claim.head_traits & t.MANY)


def _figure(pair: Comparison) -> Clash | None:
    """The same fact with another number or date. If both differ, they are two events."""
    a, b = pair.a, pair.b
    differing = pair.figures_that_differ()
    if len(differing) != 1 or pair.flipped or not pair.same_subject() or not pair.same_topic():
        return None
    mine, theirs = differing[0]
    if not (_is_single(a, mine) and _is_single(b, theirs)) or (a.traits | b.traits) & t.SOMETIMES:
        return None
    if any(
        x.quantity.kind != AMOUNT
        for m in a.figures.keys() ^ b.figures.keys()
        for x in [a.figures.get(m) or b.figures[m]]
        if mine.quantity.kind == AMOUNT or x.quantity.kind == WEEKDAY
    ):
        return None
    kind = "number" if mine.quantity.kind == AMOUNT else "date"
    reason = f"{quote(mine.tokens)} and {quote(theirs.tokens)} are different {kind}s for one fact"
    return Clash(kind, 0.7 if pair.only_a or pair.only_b else 0.85, reason)


def _is_single(claim: Claim, figure: Figure) -> bool:
    """Whether the claim leaves no room for another such figure."""
    head = claim.head_traits
    stem = claim.head.stem if claim.head else ""
    quantity, before = figure.quantity, figure.introduced_by
    if claim.traits & (t.RELATIVE | t.ADDITIVE):
        return False
    if claim.mode is Mode.PAST:
        dated = quantity.kind != AMOUNT or bool(claim.subject)
        indefinite = any(token.text in ("a", "an") for token in claim.tokens)
        return bool(head & t.ONCE) and dated and not indefinite
    if quantity.kind != AMOUNT:
        if not head & t.MANY and quantity.kind != WEEKDAY:
            return True
        # People do one thing on many days; a timetable has one.
        personal = claim.who == USER and not claim.subject and (claim.verb or head & t.ENDS_IN_S)
        personal = personal or (claim.tokens[0].traits & t.CAPITAL and claim.verb == 1)
        return not head & t.MANY and not personal
    if before and before.text in ("a", "an") and stem == "have":
        return not t.traits_of(claim.tokens) & t.SEVERAL and bool(
            claim.subject or claim.traits & t.MEASURE
        )
    if before and before.traits & t.NAME and head & t.MANY:
        return False
    return not (quantity.value == "1" and not quantity.unit and stem != "have" and head & t.MANY)


def _alternative(pair: Comparison) -> Clash | None:
    """The same sentence with another of a set of choices, or another name in a rule."""
    a, b = pair.a, pair.b
    if pair.flipped or a.mode is Mode.PAST or (a.traits | b.traits) & (t.SOMETIMES | t.ADDITIVE):
        return None
    rivals = [
        (mine, theirs)
        for mine in (a.topic[stem] for stem in sorted(pair.only_a - a.subject - a.condition))
        for theirs in (b.topic[stem] for stem in sorted(pair.only_b - b.subject - b.condition))
        if mine.choice == theirs.choice and (mine.choice or mine.traits & theirs.traits & t.NAME)
    ]
    if len(rivals) != 1 or pair.figures_that_differ():
        return None
    mine, theirs = rivals[0]
    if not pair.same_subject() or not pair.same_topic(but=(mine.stem, theirs.stem)):
        return None
    if not (_is_chosen(a, mine) and _is_chosen(b, theirs)):
        return None
    reason = f"{quote([mine])} and {quote([theirs])} are different values for one fact"
    return Clash("value", 0.65, reason)


def _is_chosen(claim: Claim, token: Token) -> bool:
    """Whether the claim settles on this choice, and does not merely mention it."""
    if claim.traits & t.CONJUNCTION or not claim.head:
        return False
    at = claim.tokens.index(token)
    before = claim.tokens[at - 1]
    head = claim.head.traits
    if before.text in ("for", "of", "about", "from") or any(
        x.text in ("for", "about") for x in claim.tokens[claim.verb : at]
    ):
        return False
    if not token.choice:
        instruction = claim.verb == 0 and not head & (t.ENDS_IN_S | t.PAST | t.MANY)
        return instruction and before.text in ("with", "as", "using", "via", "use")
    if head & t.COPULA:
        return not before.traits & t.PREPOSITION
    if claim.head.stem == "have":
        return token.choice == "color" and bool(claim.traits & t.MEASURE)
    if token.choice in ("time of day", "season") and claim.head.stem != "prefer":
        return False
    if claim.head.stem == "use" and claim.who == USER and (claim.verb or head & t.ENDS_IN_S):
        return len(claim.topic) > 1 or bool(claim.traits & t.EXCLUSIVE)
    return not head & t.MANY or any(x.text in ("only", "always") for x in claim.tokens)


def _roles(pair: Comparison) -> Clash | None:
    a, b = pair.a, pair.b
    if pair.only_a or pair.only_b or pair.flipped or not a.traits & b.traits & t.ASYMMETRIC:
        return None
    if a.mode is not Mode.FACT or not (stems := swapped(a, b)):
        return None
    link = next((x for x in a.tokens[a.verb :] if x.traits & t.ASYMMETRIC), None)
    if not link or link.stem in stems or not (stems[0] in a.subject or stems[0] == USER):
        return None
    first, second = (quote([a.topic[stem]]) if stem in a.topic else "the user" for stem in stems)
    return Clash("role", 0.8, f"{first} and {second} change places around {quote([link])}")


def _change(pair: Comparison) -> Clash | None:
    """One says that what the other says has ended."""
    for news, claim in ((pair.b, pair.a), (pair.a, pair.b)):
        if news.negations or news.mode in (Mode.PLAN, Mode.QUESTION) or pair.flipped:
            continue
        if claim.negations or claim.mode is not Mode.FACT or claim.traits & (t.ENDING | t.CHANGE):
            continue
        for at, token in enumerate(news.tokens):
            if token.traits & t.ENDING:
                ended = _ended(pair, news, claim, at)
            elif token.traits & t.CHANGE:
                ended = _left_behind(news, claim, at)
            else:
                continue
            if ended:
                return Clash("change", 0.8, f"{quote([token])} says that {quote(ended)} has ended")
    return None


def _ended(pair: Comparison, news: Claim, claim: Claim, at: int) -> list[Token]:
    """What "stopped", "sold" or "no longer" ends, if the claim says that it goes on."""
    cue, rest = news.tokens[at], news.tokens[at + 1 :]
    if not (cue.traits & t.PAST or cue.text in ("quit", "no longer", "rid of")):
        return []
    if rest and (rest[0].text in ("a", "an", "at", "by", "to") and cue.text != "no longer"):
        return []
    end = next((i for i, x in enumerate(rest) if i and x.traits & (t.CONDITION | t.COMMA)), None)
    ended = [token for token in rest[:end] if token.traits & t.TOPIC]
    if not ended and news.tokens[news.verb] is not cue:
        ended = [news.topic[stem] for stem in news.topic if stem in news.subject]
        stems = {token.stem for token in ended if not token.traits & t.UNIT}
        return ended if len(stems) > 1 and stems <= claim.topic.keys() else []
    stems = {token.stem for token in ended}
    if not ended or not (stems | news.subject) <= claim.topic.keys() or not pair.same_subject():
        return []
    head = claim.head
    if head and head.traits & t.TOPIC and head.stem not in stems:
        if not head.traits & (t.POSSESSING | t.RELATION):
            return []
    return ended if _only_adds_detail(news, claim, stems) else []


def _left_behind(news: Claim, claim: Claim, at: int) -> list[Token]:
    """The "Vim" of "switched from Vim to Helix", if the claim still has it."""
    rest = news.tokens[at:]
    start = 0 if rest[0].text in ("instead of", "rather than") else None
    if start is None:
        start = next((i for i, x in enumerate(rest) if x.text in ("from", "off")), None)
    if start is None or not claim.head:
        return []
    end = next(
        (i for i in range(start + 1, len(rest)) if rest[i].traits & (t.PREPOSITION | t.MARK)), None
    )
    old = [token for token in rest[start + 1 : end] if token.traits & t.TOPIC]
    new = {token.stem for token in rest[end:][:3] if token.traits & t.TOPIC} if end else set()
    stems = {token.stem for token in old}
    if not old or not stems <= claim.topic.keys() or (new and new <= claim.topic.keys()):
        return []
    if not (news.subject <= claim.topic.keys() and claim.subject <= news.topic.keys()):
        return []
    if claim.head.stem in _ATTITUDES or claim.head.stem in ("birthplac", "hometown", "origin"):
        return []
    holds = claim.head.traits & (t.RELATION | t.POSSESSING) or claim.head.stem in news.topic
    return old if holds else []
