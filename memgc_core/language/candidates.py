"""Find the few clauses and rows worth reading, from hashes of their words.

Three kinds of key bring clauses together, always within one scope:

- the *skeleton*: all topic words, whatever the order, negation, numbers or side of an antonym;
- a *slot*: the topic words that lead up to a value, as in "Ann lives in ...";
- a *word* that is rare in the scope, when the clauses also share most of their other words.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memgc_core.language import tokens as t
from memgc_core.language.clauses import Clauses, Hashes, Positions, hashes, mix, running_sum
from memgc_core.language.lexicon import Lexicon
from memgc_core.language.slots import JOBS, LONGEST_VALUE, OCCUPATION

# Every two members of a group are compared up to this size. A word in more clauses is not rare.
SMALL_GROUP = 12
_JOB = hashes([OCCUPATION])[0]
_ONE, _TOP_SIX_BITS = np.uint64(1), np.uint64(58)
_NEWS = t.ENDING | t.CHANGE

Pairs = tuple[Positions, Positions]


class Groups:
    """Items that share a key. Key and item are packed in one integer, which sorts fastest."""

    def __init__(self, keys: Hashes, items: Positions, scopes: NDArray[np.int32]) -> None:
        self._bits = np.uint64(max(len(scopes), 1).bit_length())
        self._scopes = scopes
        self._packed = (keys + mix(scopes)[items]) >> self._bits << self._bits
        self._packed |= items.view(np.uint64)
        self._packed.sort()
        if len(keys):
            self._packed = self._packed[np.append(True, self._packed[1:] != self._packed[:-1])]

    @cached_property
    def _spans(self) -> tuple[Positions, Positions]:
        """The start and size of each group of two or more."""
        keys = self._packed >> self._bits
        same = np.concatenate(([False], keys[1:] == keys[:-1], [False]))
        edges = np.flatnonzero(same[1:] != same[:-1])
        return edges[::2], edges[1::2] - edges[::2] + 1

    def _items(self, at: Positions | slice) -> Positions:
        return (self._packed[at] & (_ONE << self._bits) - _ONE).view(np.int64)

    def members(self, at_least: int = 2) -> Iterator[list[int]]:
        starts, sizes = self._spans
        starts, sizes = starts[sizes >= at_least], sizes[sizes >= at_least]
        ends = np.cumsum(sizes)
        at = np.repeat(starts - ends + sizes, sizes) + np.arange(sizes.sum())
        items = self._items(at).tolist()
        for end, size in zip(ends.tolist(), sizes.tolist(), strict=True):
            yield items[end - size : end]

    def pairs(self) -> Iterator[Pairs]:
        """Every pair within each small group, in batches."""
        starts, sizes = self._spans
        for size in np.flatnonzero(np.bincount(sizes[sizes <= SMALL_GROUP])).tolist():
            items = self._items(starts[sizes == size, None] + np.arange(size))
            left, right = _pairs_among(size)
            step = (1 << 16) // len(left)
            for start in range(0, len(items), step):
                batch = items[start : start + step]
                yield batch[:, left].ravel(), batch[:, right].ravel()

    def find(self, keys: Hashes, scope: int, most: int) -> list[Positions]:
        """For each key, up to `most` of its items."""
        low = (keys + mix(np.array([scope]))) >> self._bits << self._bits
        starts = np.searchsorted(self._packed, low)
        ends = np.searchsorted(self._packed, low | (_ONE << self._bits) - _ONE, "right")
        return [
            self._items(slice(start, min(end, start + most)))
            for start, end in zip(starts.tolist(), ends.tolist(), strict=True)
        ]


_PAIRS_AMONG = [np.triu_indices(size, 1) for size in range(SMALL_GROUP + 1)]
_pairs_among = _PAIRS_AMONG.__getitem__


class Sketches(NamedTuple):
    """A few integers for each clause, enough to tell that two clauses cannot clash."""

    words: Hashes
    """One bit for each topic word."""
    kinds: Hashes
    """The same, with the kinds that the words belong to."""
    opposites: Hashes
    """The bits of the words that are on the far side of an antonym."""
    figures: Hashes
    choices: Hashes
    """One bit for each set of alternatives."""
    traits: Hashes
    opening: Hashes
    """The traits of the first token."""

    def take(self, clauses: Positions) -> "Sketches":
        return Sketches(*(column.take(clauses) for column in self))


class Keys:
    """The keys and sketches of all clauses."""

    def __init__(self, clauses: Clauses, lexicon: Lexicon) -> None:
        self.clauses = clauses
        self._lexicon = lexicon
        self._stems = hashes(token.stem for token in clauses.vocabulary)
        self._topic_at = clauses.where(t.TOPIC)
        self._topic_ids = clauses.ids.take(self._topic_at)
        self._topic_bounds = np.searchsorted(self._topic_at, clauses.bounds)
        # Keys leave out the words that rules overlook, and take all jobs for one attribute.
        keyed = np.where(clauses.traits & (t.MEASURE | t.MANNER), 0, self._stems)
        keyed[clauses.select(lambda token: token.stem in JOBS)] = _JOB
        self._sums = running_sum(keyed.take(self._topic_ids))

    def skeletons(self) -> tuple[Hashes, Positions]:
        keys = np.diff(self._sums[self._topic_bounds])
        said = np.flatnonzero(self.sketches.traits & (t.TOPIC | t.NUMBER))
        return keys[said], said

    def row_skeletons(self) -> tuple[Hashes, Positions]:
        keys = np.diff(self._sums[self._topic_bounds[self.clauses.of_row]])
        return keys[keys != 0], np.flatnonzero(keys)

    def words(self) -> tuple[Hashes, Positions]:
        """Each topic word and its kinds. A clause's first words count as a rarer word."""
        sizes = np.diff(self._topic_bounds)
        owners = np.repeat(np.arange(len(sizes)), sizes)
        keys, clauses = [self._stems.take(self._topic_ids)], [owners]
        for kinds in self._kinds:
            at = np.flatnonzero((kinds != 0).take(self._topic_ids))
            keys.append(kinds[self._topic_ids[at]])
            clauses.append(owners[at])
        long_enough = np.flatnonzero(sizes >= 2)
        starts = self._topic_bounds[long_enough]
        keys.append(self._sums[starts + 2] - self._sums[starts])
        return np.concatenate(keys), np.concatenate([*clauses, long_enough])

    def slots(self) -> tuple[Hashes, Positions]:
        """A key for each place where `slots.read_slot` may find a value."""
        clauses = self.clauses
        copulas = clauses.where(t.COPULA)
        attributes = clauses.where(t.ATTRIBUTE | t.SELECTOR)
        selectors = attributes[clauses.traits_at(attributes) & t.SELECTOR != 0]
        of = clauses.select(lambda token: token.text == "of")
        starts = clauses.bounds[self._clause_at(copulas)]
        defines = (clauses.traits_at(starts) & t.ARTICLE != 0) & (
            (clauses.traits_at(copulas + 1) | clauses.traits_at(copulas + 2)) & t.NAME
            | (clauses.traits_at(starts + 1) | clauses.traits_at(starts + 2)) & t.ATTRIBUTE
            != 0
        )
        values_after = np.concatenate(
            [
                attributes[clauses.traits_at(attributes) & (t.RELATION | t.PAST) != 0],
                attributes[
                    of[clauses.ids.take(attributes + 1, mode="clip")]
                    & (clauses.traits_at(attributes) & t.CATEGORY != 0)
                    & (clauses.traits_at(attributes - 1) & t.ARTICLE != 0)
                    & (self._before(attributes - 1)[0] != 0)
                ],
                self._next(selectors, copulas, 8),
                self._next(attributes, copulas, 3),
                copulas[defines],
            ]
        )
        found = [self._before(self._ending_clause(values_after))]

        jobs, owners = self._before(self._previous(clauses.where(t.OCCUPATION), copulas, 5))
        found.append((jobs + _JOB, owners))
        found.append(self._after(self._previous(selectors, copulas, 5)))
        definite = attributes[clauses.traits_at(attributes) & (t.CATEGORY | t.RELATION) == 0]
        found.append(self._after(self._previous(definite, copulas, 4)))
        origin = clauses.select(lambda token: token.text == "from")
        places, owners = self._before(copulas[origin[clauses.ids.take(copulas + 1, mode="clip")]])
        found.append((places + hashes(["hometown"]), owners))

        uses = clauses.select(lambda token: token.stem == "use" and token.traits & t.VERB)
        purposes = clauses.select(lambda token: token.text in ("for", "as"))
        verbs = np.flatnonzero(uses.take(clauses.ids))
        links = self._next(verbs, np.flatnonzero(purposes.take(clauses.ids)), 5)
        purpose, owners = self._after(links)
        found.append((purpose + self._before(verbs[np.searchsorted(verbs, links) - 1])[0], owners))
        keys, owners = (np.concatenate(column) for column in zip(*found, strict=True))
        asserted = self.sketches.traits[owners] & (t.NEGATION | t.QUESTION | t.ADDITIVE) == 0
        return keys[asserted], owners[asserted]

    @cached_property
    def sketches(self) -> Sketches:
        clauses, traits = self.clauses, self.clauses.traits
        bits = np.where(traits & t.TOPIC, _bit(self._stems), 0)
        bits[traits & (t.MEASURE | t.POLAR) == t.MEASURE] = 0
        kind_bits = bits.copy()
        for kinds in self._kinds:
            kind_bits |= np.where(kinds, _bit(kinds), 0)
        choices = np.where(
            clauses.select(lambda token: token.choice),
            _bit(hashes(token.choice for token in clauses.vocabulary)),
            0,
        )
        opposites = np.where(traits & t.OPPOSITE, bits, 0)
        figures = np.where(traits & (t.NUMBER | t.CALENDAR | t.UNIT), self._stems, 0)
        return Sketches(
            words=self._fold(np.bitwise_or, bits),
            kinds=self._fold(np.bitwise_or, kind_bits),
            opposites=self._fold(np.bitwise_or, opposites),
            figures=self._fold(np.add, figures),
            choices=self._fold(np.bitwise_or, choices),
            traits=self._fold(np.bitwise_or, traits),
            opening=clauses.traits_at(clauses.bounds[:-1]),
        )

    def _fold(self, operation: np.ufunc, values: Hashes) -> Hashes:
        """Combine a value of each token over each clause, in blocks that stay in the cache."""
        ids, bounds = self.clauses.ids, self.clauses.bounds
        result = np.empty(len(self.clauses), np.uint64)
        for start in range(0, len(result), 1 << 12):
            block = bounds[start : start + (1 << 12) + 1]
            result[start : start + (1 << 12)] = operation.reduceat(
                values.take(ids[block[0] : block[-1]]), block[:-1] - block[0]
            )
        return result

    @cached_property
    def _kinds(self) -> list[Hashes]:
        """For each token the hash of its first kind, then of its second; zero where it has none."""
        kinds_of = self._lexicon.kinds_of
        known = [
            (i, kinds_of[token.stem])
            for i, token in enumerate(self.clauses.vocabulary)
            if token.stem in kinds_of
        ]
        columns = []
        for depth in range(max((len(kinds) for _, kinds in known), default=0)):
            column = np.zeros(len(self._stems), np.uint64)
            deep = {i: kinds[depth] for i, kinds in known if len(kinds) > depth}
            column[list(deep)] = hashes(deep.values())
            columns.append(column)
        return columns

    def _ending_clause(self, positions: Positions) -> Positions:
        """Those after which there is room for a value and a little detail, but no new statement."""
        ends = self.clauses.bounds[self._clause_at(positions) + 1]
        verbs = np.append(self.clauses.where(t.FINITE | t.SUBJECT), 1 << 62)
        next_verb = verbs[np.searchsorted(verbs, positions, "right")]
        return positions[(ends - positions <= LONGEST_VALUE + 2) & (next_verb >= ends)]

    def _clause_at(self, positions: Positions) -> Positions:
        return np.searchsorted(self.clauses.bounds[1:], positions, "right")

    def _next(self, origins: Positions, targets: Positions, within: int) -> Positions:
        """The first target after each origin, if it is near and in the same clause."""
        found = np.append(targets, 1 << 62)[np.searchsorted(targets, origins, "right")]
        near = found - origins <= within
        found, origins = found[near], origins[near]
        return found[self._clause_at(found) == self._clause_at(origins)]

    def _previous(self, origins: Positions, targets: Positions, within: int) -> Positions:
        found = np.append(targets, -(1 << 62))[np.searchsorted(targets, origins) - 1]
        near = origins - found <= within
        found, origins = found[near], origins[near]
        return found[self._clause_at(found) == self._clause_at(origins)]

    def _before(self, positions: Positions) -> tuple[Hashes, Positions]:
        """The topic words of the clause up to and including each position."""
        owners = self._clause_at(positions)
        through = np.searchsorted(self._topic_at, positions, "right")
        return self._sums[through] - self._sums[self._topic_bounds[owners]], owners

    def _after(self, positions: Positions) -> tuple[Hashes, Positions]:
        before, owners = self._before(positions)
        bounds = self._topic_bounds
        return self._sums[bounds[owners + 1]] - self._sums[bounds[owners]] - before, owners


def share_most(a: Hashes, b: Hashes) -> NDArray[np.bool_]:
    """A first sieve on `Sketches.kinds`: half of the shorter clause's words are in the other."""
    shorter = np.minimum(np.bitwise_count(a), np.bitwise_count(b))
    return np.asarray(2 * np.bitwise_count(a & b) >= shorter)


def may_clash(a: Sketches, b: Sketches) -> NDArray[np.bool_]:
    """False where the rules in `clashes` would find nothing, bar the rule for slots."""
    common, both, either = a.words & b.words, a.traits & b.traits, a.traits | b.traits
    shared = np.bitwise_count(common)
    only_a, only_b = np.bitwise_count(a.words & ~b.kinds), np.bitwise_count(b.words & ~a.kinds)
    fewer, more = np.minimum(only_a, only_b), np.maximum(only_a, only_b)
    a_denies = a.traits & t.NEGATION != 0
    denial_lacks = np.where(a_denies, only_a, only_b)
    # One of a list may be all that the other has: "no brothers or sisters".
    is_list = (both & t.SEVERAL != 0) & (either & t.CONJUNCTION != 0)
    denied = (denial_lacks <= is_list) & ((more <= 2 * shared + 2) | (both & t.SEVERAL != 0))
    ended = ((either ^ both) & _NEWS != 0) & (fewer <= shared) & (more <= shared + 3)

    close = (fewer <= 1) & (more <= 3) & (more <= shared + 1)
    renamed = (both & t.NAME != 0) & (fewer >= 1) & (shared >= 1)
    reworded = (
        ((a.opposites ^ b.opposites) & (common | a.kinds & b.kinds) != 0)
        | (a.figures != b.figures) & (both & (t.NUMBER | t.CALENDAR) != 0)
        | (a.choices & b.choices != 0) & (fewer >= 1)
        | renamed & ((a.opening | b.opening) & (t.VERB | t.PREPOSITION) != 0)
        | (more == 0) & (both & t.ASYMMETRIC != 0)
    )
    one_denies = (either ^ both) & t.NEGATION != 0
    twice = (both & t.NEGATION != 0) & (more == 0)
    return np.asarray(np.where(one_denies, denied, ended | close & reworded | twice))


def may_agree(a: Sketches, b: Sketches) -> NDArray[np.bool_]:
    """Whether the topic words are the same but for about one in three."""
    return np.asarray(
        np.bitwise_count(a.words ^ b.words) <= np.bitwise_count(a.words & b.words) // 2
    )


def _bit(values: Hashes) -> Hashes:
    return _ONE << (values >> _TOP_SIX_BITS)
