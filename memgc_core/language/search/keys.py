"""The keys that bring clauses together.

- A *skeleton*: all topic words, whatever the order, negation, numbers or side of an antonym.
- A *slot*: the topic words that lead up to a value, as in "Ann lives in ...".
- A *word*, which counts only where it is rare.
"""

from functools import cached_property

import numpy as np

from memgc_core.language import tokens as t
from memgc_core.language.search.clauses import Clauses
from memgc_core.language.search.groups import Hashes, Positions, hashes, running_sum
from memgc_core.language.search.sketches import Sketches
from memgc_core.language.slots import JOBS, LONGEST_VALUE, OCCUPATION

Keyed = tuple[Hashes, Positions]
"""Keys, and the clause or row that has each."""

_JOB, _HOMETOWN = hashes([OCCUPATION, "hometown"])
_FAR = 1 << 62
# A value is a name or a few words. More than this many other words make a longer story.
_MOST_PLAIN_WORDS = 4


class Keys:
    def __init__(self, clauses: Clauses) -> None:
        self._clauses = clauses
        self._topic_at = clauses.where(t.TOPIC)
        self._topic_ids = clauses.ids.take(self._topic_at)
        self._topic_bounds = self._topic_at.searchsorted(clauses.bounds)
        # Sums leave out the words that the rules overlook, and take all jobs for one attribute.
        keyed = clauses.stems * (clauses.traits & (t.MEASURE | t.MANNER) == 0)
        keyed[clauses.select(lambda token: token.stem in JOBS)] = _JOB
        self._sums = running_sum(keyed.take(self._topic_ids))
        starts, ends = self._topic_bounds[:-1], self._topic_bounds[1:]
        first_words = self._sums[np.minimum(starts + 2, ends)] - self._sums[starts]
        self.sketches = Sketches.of(clauses, first_words)

    @cached_property
    def skeleton_of(self) -> Hashes:
        return np.diff(self._sums[self._topic_bounds])

    def skeletons(self) -> Keyed:
        said = np.flatnonzero(self.sketches.traits & (t.TOPIC | t.NUMBER))
        return self.skeleton_of[said], said

    def row_skeletons(self) -> Keyed:
        keys = np.diff(self._sums[self._topic_bounds[self._clauses.of_row]])
        return keys[keys != 0], np.flatnonzero(keys)

    def words(self) -> Keyed:
        """Each topic word and its kinds. A clause's first two words count as one rarer word."""
        sizes = np.diff(self._topic_bounds)
        owners = np.repeat(np.arange(len(sizes)), sizes)
        found = [(self._clauses.stems.take(self._topic_ids), owners)]
        at = np.arange(len(self._topic_ids))
        for kinds in self._clauses.kinds:
            at = at[(kinds != 0).take(self._topic_ids[at])]
            found.append((kinds[self._topic_ids[at]], owners[at]))
        long_enough = np.flatnonzero(sizes >= 2)
        found.append((self.sketches.first[long_enough], long_enough))
        return _joined(found)

    def identities(self, wanted: Positions) -> Hashes:
        """For some clauses, a hash of the numbers and pronouns that tell subjects apart."""
        clauses = self._clauses
        starts, ends = clauses.bounds[wanted], clauses.bounds[wanted + 1]
        identities = np.zeros(len(wanted), np.uint64)
        before, in_subject = np.zeros(len(wanted), np.uint64), np.ones(len(wanted), np.bool_)
        for at in range(min(int((ends - starts).max(initial=0)), 2 * LONGEST_VALUE)):
            ids = clauses.ids.take(starts + at, mode="clip")
            traits = clauses.traits[ids] * (starts + at < ends)
            names = (traits & t.NUMBER != 0) & (
                in_subject | (before & (t.LABEL | t.CONDITION) != 0)
            )
            identities += clauses.stems[ids] * (names | in_subject & (traits & t.PRONOUN != 0))
            inflected = (traits & t.VERB != 0) & (traits & (t.ENDS_IN_S | t.PAST | t.LIGHT) != 0)
            in_subject &= ~inflected & (traits & (t.FINITE | t.SUBJECT | t.PREPOSITION) == 0)
            before = traits
        return identities

    def slots(self) -> Keyed:
        """A key for each place where `slots.read_slot` may find a value."""
        clauses = self._clauses
        cues = clauses.where(
            t.FINITE | t.SUBJECT | t.ATTRIBUTE | t.SELECTOR | t.OCCUPATION | t.LIGHT
        )
        traits = clauses.traits_at(cues)
        copulas, statements = (
            cues[traits & t.COPULA != 0],
            cues[traits & (t.FINITE | t.SUBJECT) != 0],
        )
        attributes, selectors = cues[traits & t.ATTRIBUTE != 0], cues[traits & t.SELECTOR != 0]

        def leading(positions: Positions, attribute: np.uint64 | int = 0) -> Keyed:
            keys, owners = self._through(self._before_a_value(positions, statements))
            return keys + np.uint64(attribute), owners

        definite = attributes[clauses.traits_at(attributes) & (t.CATEGORY | t.RELATION) == 0]
        inverted = [self._previous(selectors, copulas, 5), self._previous(definite, copulas, 4)]
        keys, owners = _joined(
            [
                leading(self._introducing_values(copulas, attributes, selectors)),
                leading(self._previous(cues[traits & t.OCCUPATION != 0], copulas, 5), _JOB),
                leading(copulas[clauses.reads(copulas + 1, "from")], _HOMETOWN),
                self._after(np.concatenate(inverted)),
                self._purposes(cues[traits & t.LIGHT != 0]),
            ]
        )
        asserted = self.sketches.traits[owners] & (t.NEGATION | t.QUESTION | t.ADDITIVE) == 0
        return keys[asserted], owners[asserted]

    def _introducing_values(
        self, copulas: Positions, attributes: Positions, selectors: Positions
    ) -> Positions:
        """The last word of "lives in", "in the city", "my main editor is" or "the head of X is"."""
        traits_at = self._clauses.traits_at
        starts = self._clauses.bounds[self._clause_at(copulas)]
        names = (traits_at(copulas + 1) | traits_at(copulas + 2)) & t.NAME
        of_attribute = (traits_at(starts + 1) | traits_at(starts + 2)) & t.ATTRIBUTE
        sorts = attributes[traits_at(attributes) & t.CATEGORY != 0]
        sorts = sorts[
            self._clauses.reads(sorts + 1, "of") & (traits_at(sorts - 1) & t.ARTICLE != 0)
        ]
        return np.concatenate(
            [
                attributes[traits_at(attributes) & (t.RELATION | t.PAST) != 0],
                sorts[self.sketches.traits[self._clause_at(sorts)] & t.CAPITAL != 0],
                self._next(selectors, copulas, 8),
                self._next(attributes, copulas, 3),
                copulas[(traits_at(starts) & t.ARTICLE != 0) & (names | of_attribute != 0)],
            ]
        )

    def _purposes(self, verbs: Positions) -> Keyed:
        """The words around the value in "uses X for Y"."""
        verbs = verbs[self._clauses.reads(verbs, "use")]
        origins = np.repeat(verbs, 4)
        links = origins + np.tile(np.arange(2, 6), len(verbs))
        linked = self._clauses.reads(links, "for") | self._clauses.reads(links, "as")
        linked &= self._clause_at(links) == self._clause_at(origins)
        purposes, owners = self._after(links[linked])
        return purposes + self._through(origins[linked])[0], owners

    def _before_a_value(self, positions: Positions, statements: Positions) -> Positions:
        """Those followed by a value and a little detail, but by no new statement."""
        positions = np.sort(positions)
        owners = self._clause_at(positions)
        ends = self._clauses.bounds[owners + 1]
        restarts = np.append(statements, _FAR)[statements.searchsorted(positions, "right")]
        first = self._topic_at.searchsorted(positions, "right")
        plain = self._plain_words[self._topic_bounds[owners + 1]] - self._plain_words[first]
        is_short = (ends - positions <= LONGEST_VALUE + 2) & (plain <= _MOST_PLAIN_WORDS)
        return positions.compress(is_short & (restarts >= ends))

    @cached_property
    def _plain_words(self) -> Positions:
        """A running count of the topic words that are no names."""
        is_plain = (self._clauses.traits & t.NAME == 0).take(self._topic_ids)
        return np.concatenate(([0], is_plain.cumsum()))

    def _clause_at(self, positions: Positions) -> Positions:
        return self._clauses.bounds[1:].searchsorted(positions, "right")

    def _next(self, origins: Positions, targets: Positions, within: int) -> Positions:
        """The first target after each origin, if it is near and in the same clause."""
        found = np.append(targets, _FAR)[targets.searchsorted(origins, "right")]
        return self._if_near(found, origins, within)

    def _previous(self, origins: Positions, targets: Positions, within: int) -> Positions:
        found = np.append(targets, _FAR)[targets.searchsorted(origins) - 1]
        return self._if_near(found, origins, within)

    def _if_near(self, found: Positions, origins: Positions, within: int) -> Positions:
        near = np.abs(found - origins) <= within
        found, origins = found[near], origins[near]
        in_clause: Positions = found[self._clause_at(found) == self._clause_at(origins)]
        return in_clause

    def _through(self, positions: Positions) -> Keyed:
        """The topic words of the clause up to and including each position."""
        owners = self._clause_at(positions)
        through = self._topic_at.searchsorted(positions, "right")
        return self._sums[through] - self._sums[self._topic_bounds[owners]], owners

    def _after(self, positions: Positions) -> Keyed:
        before, owners = self._through(positions)
        return self.skeleton_of[owners] - before, owners


def _joined(found: list[Keyed]) -> Keyed:
    return np.concatenate([keys for keys, _ in found]), np.concatenate([of for _, of in found])
