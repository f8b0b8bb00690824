"""Decide whether two texts that resemble each other are duplicates."""

from collections.abc import Collection, Sequence
from enum import Enum, auto

from memgc_core.language import tokens as t
from memgc_core.language.claims import ANY, NAMED, USER, Claim, Mode
from memgc_core.language.clashes.denial import ATTITUDES
from memgc_core.language.quantities import Quantity
from memgc_core.language.roles import swapped
from memgc_core.language.tokens import Token

_MOST_FIGURES = 50
_CONTRASTS = ("rather than", "instead of")
_HABITUAL = frozenset({"very", "only", "too", "much"})
_OPPOSED_SMALL_WORDS = (
    ({"to", "into"}, {"from"}),
    ({"must", "should"}, {"may", "can", "might"}),
    ({"and"}, {"or"}),
    ({"if", "when"}, {"unless"}),
    ({"he", "his", "him"}, {"she", "her"}),
)
# Putting in one of these may make another fact, so it takes a full reading.
_WEIGHTY = t.NEGATION | t.ENDING | t.CHANGE | t.UNREAL | t.INTENT | t.PAST | t.POSSESSIVE


class Overlap(Enum):
    COVERED = auto()
    """The other text says nothing that the kept one does not, so it may go unattended."""
    SIMILAR = auto()
    """Probably a duplicate, for a person to confirm."""
    DISTINCT = auto()


class _Text:
    """All the claims of a text, pooled."""

    def __init__(self, claims: Sequence[Claim]) -> None:
        self.claims = claims
        self.tokens = [token for claim in claims for token in claim.tokens]
        self.traits = t.traits_of(self.tokens)
        self.topic = {stem: x for claim in claims for stem, x in claim.topic.items()}
        self.figures = [figure.quantity for claim in claims for figure in claim.figures.values()]
        self.exact_figures = {figure[:3] for figure in self.figures}
        self.reversals = sum(
            len(claim.negations) + bool(claim.traits & t.ENDING) for claim in claims
        )

    def words(self, traits: int) -> set[str]:
        return {token.text for token in self.tokens if token.traits & traits}


def only_styled_otherwise(a: str, b: str) -> bool:
    """Whether one is the other in capitals or title case, where a capital marks no name."""
    is_styled = a.isupper() or a.istitle() or b.isupper() or b.istitle()
    return is_styled and " " in a and a.casefold().rstrip(". ") == b.casefold().rstrip(". ")


def facts_differ(mine: Sequence[Claim], theirs: Sequence[Claim]) -> bool:
    """Whether there is evidence of two facts: a replaced word, a denial, swapped roles."""
    return _differ(_Text(mine), _Text(theirs))


def facts_agree(mine: Sequence[Claim], theirs: Sequence[Claim]) -> bool:
    """Whether there is evidence of one fact, told in other words."""
    a, b = _Text(mine), _Text(theirs)
    shared = a.topic.keys() & b.topic.keys()
    extra = [
        token
        for text in (a, b)
        for stem, token in text.topic.items()
        if stem not in shared and not token.traits & t.MEASURE
    ]
    if not shared or len(extra) > len(shared) // 2:
        return False
    if any(
        token.traits & (t.NAME | t.NUMBER | t.CALENDAR | t.CAPITAL) or token.choice
        for token in extra
    ):
        return False
    # The same sentence with more in it is a duplicate only by the user's cosine threshold.
    if extra and only_adds_words(a.tokens, b.tokens):
        return False
    if any(_narrows(text, token, shared) for text in (a, b) for token in extra):
        return False
    if len(a.figures) != len(b.figures):
        return False
    if (a.traits | b.traits) & t.RELATIVE and a.words(t.RELATIVE) != b.words(t.RELATIVE):
        return False
    first, second = mine[0], theirs[0]
    if first.who != second.who and not {first.who, second.who} <= {USER, NAMED, ANY}:
        return False
    if len(shared) == 1 and not extra and first.head and second.head:
        light = first.head.traits & second.head.traits & t.LIGHT
        if light and first.head.stem != second.head.stem:
            return False
    return _same_time(first, second) and not _differ(a, b)


def _same_time(a: Claim, b: Claim) -> bool:
    """Where one "was born" is where one's birthplace "is"."""
    return a.mode == b.mode or (
        {a.mode, b.mode} == {Mode.FACT, Mode.PAST}
        and "birthplac" in a.topic
        and "birthplac" in b.topic
    )


def _narrows(text: _Text, token: Token, shared: Collection[str]) -> bool:
    """Whether a word of its own gives the text another subject, or a short text a narrower one."""
    for claim in text.claims:
        if claim.topic.get(token.stem) is token and not token.traits & t.VERB:
            at = claim.tokens.index(token)
            beside = (x for x in claim.tokens[max(at - 1, 0) : at + 2] if x is not claim.head)
            qualifies = any(x.stem in shared for x in beside) or len(shared) < 3
            return (
                token.stem in claim.subject
                or token.stem in claim.condition
                or (qualifies and len(shared) < 4)
            )
    return token.stem in ATTITUDES or bool(token.traits & t.INTENT)


def _differ(a: _Text, b: _Text) -> bool:
    flips = sum(
        bool((token.traits ^ b.topic[stem].traits) & t.OPPOSITE)
        for stem, token in a.topic.items()
        if stem in b.topic
    )
    # "Not bad" is close to "good", but two flipped words are two differences.
    if flips != abs(a.reversals - b.reversals) or flips > 1:
        return True
    if (a.figures and _figures_differ(a, b)) or _replaces_a_word(a, b):
        return True
    if _replaces_a_small_word(a, b) or _respells_a_name(a, b):
        return True
    if len(a.claims) != len(b.claims):
        return False
    return any(map(_claims_differ, a.claims, b.claims))


def _figures_differ(a: _Text, b: _Text) -> bool:
    """Whether each has a number or date that the other lacks."""
    mine = [x for x in a.figures if x[:3] not in b.exact_figures][:_MOST_FIGURES]
    theirs = [x for x in b.figures if x[:3] not in a.exact_figures][:_MOST_FIGURES]
    return any(not any(_agree(x, y) for y in theirs) for x in mine) and any(
        not any(_agree(x, y) for x in mine) for y in theirs
    )


def _agree(x: Quantity, y: Quantity) -> bool:
    comparable = not (x.unit and y.unit) or x.unit.dimension == y.unit.dimension
    return x.kind == y.kind and comparable and not x.differs_from(y)


def _replaces_a_small_word(a: _Text, b: _Text) -> bool:
    """As "all" does "some", "must" does "may", or "from" does "to"."""
    for traits in (t.PARTIAL, t.RELATIVE):
        if not a.traits & b.traits & traits:
            continue
        mine, theirs = a.words(traits) - _HABITUAL, b.words(traits) - _HABITUAL
        if mine - theirs and theirs - mine:
            return True
    mine, theirs = a.words(t.FUNCTION), b.words(t.FUNCTION)
    mine, theirs = mine - theirs, theirs - mine
    return bool(mine and theirs) and any(
        mine & one and theirs & other
        for sides in _OPPOSED_SMALL_WORDS
        for one, other in (sides, sides[::-1])
    )


def _respells_a_name(a: _Text, b: _Text) -> bool:
    """Stems cannot tell Andrea from Andreas, or /data from /Data."""
    return any(
        token.traits & other.traits & t.NAME and token.text != other.text and not token.choice
        for stem, token in a.topic.items()
        if (other := b.topic.get(stem))
    )


def _replaces_a_word(a: _Text, b: _Text) -> bool:
    """Whether each has a word of its own in the same place."""
    if (a.traits | b.traits) & t.UNSPACED or a.topic.keys() == b.topic.keys():
        return False
    mine, theirs = (
        {x.stem for x in text.tokens if x.traits & (t.MEASURE | t.POLAR) == t.MEASURE}
        for text in (a, b)
    )
    return bool(mine - theirs and theirs - mine) or not _gaps(a, b).isdisjoint(_gaps(b, a))


def _gaps(text: _Text, other: _Text) -> set[tuple[str, str]]:
    """Where the text has words that the other lacks: after or before which shared word."""
    gaps = set()
    previous, in_gap = "", False
    for stem, token in text.topic.items():
        if stem in other.topic:
            if in_gap:
                gaps.add(("before", stem))
            previous, in_gap = stem, False
        elif not token.traits & t.MEASURE:
            gaps.add(("after", previous))
            in_gap = True
    return gaps | ({("before", "")} if in_gap else set())


def _claims_differ(a: Claim, b: Claim) -> bool:
    if a.topic.keys().isdisjoint(b.topic):
        return False
    if not _same_time(a, b) and Mode.QUESTION not in (a.mode, b.mode) and a.verb and b.verb:
        return True
    if a.who != b.who and not {a.who, b.who} & {USER, NAMED, ANY}:
        return True
    if a.negated != b.negated and not (a.traits | b.traits) & (t.OPPOSITE | t.ENDING):
        return True
    # "Ann is ill" and "Ann's dog is ill".
    if (a.traits ^ b.traits) & t.POSSESSIVE and (
        a.subject - b.topic.keys() or b.subject - a.topic.keys()
    ):
        return True
    may_cross = a.traits & (t.BOUND | t.CHANGE) and b.traits & (t.BOUND | t.CHANGE)
    return swapped(a, b) is not None or bool(may_cross and _cross(a, b))


def _cross(a: Claim, b: Claim) -> bool:
    """Whether words change sides around "before", "than" or the like, however the rest parses."""
    sides = []
    for claim in (a, b):
        at = next(
            (i for i, x in enumerate(claim.tokens) if x.traits & t.BOUND or x.text in _CONTRASTS), 0
        )
        sides.append(
            [
                {x.stem for x in side if x.traits & t.TOPIC}
                for side in (claim.tokens[:at], claim.tokens[at + 1 :])
            ]
            if at
            else [set(), set()]
        )
    (my_left, my_right), (their_left, their_right) = sides
    return bool((my_left - my_right) & their_right and (my_right - my_left) & their_left)


def only_adds_words(a: Sequence[Token], b: Sequence[Token]) -> bool:
    """Whether one is the other with harmless words put in, as most near copies are. It is quick."""
    shorter, longer = (a, b) if len(a) < len(b) else (b, a)
    rest = iter(shorter)
    wanted = next(rest, None)
    for token in longer:
        if token is wanted:
            wanted = next(rest, None)
        elif token.traits & _WEIGHTY:
            return False
    return wanted is None
