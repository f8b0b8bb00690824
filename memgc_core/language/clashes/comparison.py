"""What two claims have in common, worked out once for all the rules."""

from collections.abc import Collection
from typing import NamedTuple

from memgc_core.language import tokens as t
from memgc_core.language.claims import ANY, NAMED, USER, Claim, Figure
from memgc_core.language.lexicon import Lexicon
from memgc_core.language.quantities import AMOUNT
from memgc_core.language.roles import swapped
from memgc_core.language.tokens import Token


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
            for stem in self.shared
            if (a.topic[stem].traits ^ b.topic[stem].traits) & t.OPPOSITE
        ]

    def same_subject(self) -> bool:
        a, b = self.a, self.b
        if a.who != b.who and not {a.who, b.who} <= {USER, NAMED, ANY}:
            return False
        for one, other in ((a, b), (b, a)):
            unmatched = one.subject - other.topic.keys()
            if any(not one.topic[stem].traits & (t.MEASURE | t.MANNER) for stem in unmatched):
                return False
        for one, other in ((a, b), (b, a)):
            # "I like my sister" is not about the sister, but "my weight is" is about me.
            if one.verb and one.who == USER and not one.subject and other.subject:
                return other.who == USER and bool(other.head_traits & t.COPULA)
        return not (a.subject and b.subject and a.subject.isdisjoint(b.subject) and swapped(a, b))

    def same_measure(self) -> bool:
        """One may leave "height" unsaid, but not say "length" instead."""
        return not all(
            any(claim.topic[stem].traits & (t.MEASURE | t.POLAR) == t.MEASURE for stem in own)
            for claim, own in ((self.a, self.only_a), (self.b, self.only_b))
        )

    def only_some(self) -> bool:
        """ "PRs that touch billing" are only some PRs."""
        return any(
            own and claim.tokens[1:2] and claim.tokens[1].text in ("that", "who")
            for claim, own in ((self.a, self.only_a), (self.b, self.only_b))
        )

    def same_topic(self, but: Collection[str] = ()) -> bool:
        """The same words under the same conditions, give or take a verb or a little detail."""
        a, b = self.a, self.b
        if self.only_a & a.condition or self.only_b & b.condition:
            return False
        if (a.traits | b.traits) & t.SOMETIMES or (a.traits ^ b.traits) & t.RELATIVE:
            return False
        if not self.same_measure() or self.only_some():
            return False
        mine = self._extra(a, self.only_a.difference(but))
        theirs = self._extra(b, self.only_b.difference(but))
        extra = mine + theirs
        if any(token.traits & (t.NAME | t.NUMBER | t.CALENDAR) or token.choice for token in extra):
            return False
        verbs = [token for token in extra if token is a.head or token is b.head]
        if len(verbs) == 2 and (len(self.shared) < 3 or not t.traits_of(verbs) & t.POSSESSING):
            return False
        # A word of its own on each side is a replacement, and so another topic.
        if set(mine) - set(verbs) and set(theirs) - set(verbs):
            return False
        # "Is at nine" and "starts at ten" differ in no more than the time.
        free = len(verbs) == 2 or (
            verbs
            and (a.head_traits | b.head_traits) & (t.COPULA | t.LIGHT)
            and a.subject
            and a.figures
        )
        return 2 * (len(extra) - bool(free)) <= len(self.shared)

    def _extra(self, claim: Claim, stems: set[str]) -> list[Token]:
        """The words of its own, bar those that name a measure or start a new thought with "and"."""
        extra = {claim.topic[stem] for stem in stems if not claim.topic[stem].traits & t.MEASURE}
        if extra and claim.traits & (t.CONJUNCTION | t.COMMA):
            tail: list[Token] = []
            for token in reversed(claim.tokens):
                if token.stem in self.shared or token.traits & (t.NUMBER | t.CALENDAR):
                    break
                tail.append(token)
            if tail and tail[-1].traits & (t.CONJUNCTION | t.COMMA):
                extra.difference_update(tail)
        return list(extra)

    def figures_that_differ(self) -> list[tuple[Figure, Figure]]:
        mine, theirs = self.a.figures, self.b.figures
        if not (mine and theirs):
            return []
        # "The pool has 9 workers" and "the worker pool size is 5" count the same thing.
        if len(mine) == len(theirs) == 1 and (AMOUNT in mine) != (AMOUNT in theirs):
            (counted,) = (mine.keys() | theirs.keys()) - {AMOUNT}
            if counted in self.shared:
                mine, theirs = ({AMOUNT: next(iter(x.values()))} for x in (mine, theirs))
        return [
            (figure, theirs[measure])
            for measure, figure in mine.items()
            if measure in theirs and figure.quantity.differs_from(theirs[measure].quantity)
        ]
