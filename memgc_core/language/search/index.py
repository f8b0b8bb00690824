"""Candidates: the clauses and rows of one scope that share a key and pass the sieves."""

from collections.abc import Iterator
from functools import cached_property
from itertools import chain, pairwise

import numpy as np

from memgc_core.language import tokens as t
from memgc_core.language.lexicon import Lexicon
from memgc_core.language.search.clauses import Clauses
from memgc_core.language.search.groups import (
    SMALL_GROUP,
    Groups,
    Pairs,
    Positions,
    distinct,
    firsts,
    joined,
    mix,
    with_leaders,
)
from memgc_core.language.search.keys import Keys
from memgc_core.language.search.sketches import MOODS, Mask, may_agree, may_clash, share_most
from memgc_core.text.corpus import Corpus

_MOST_CANDIDATES = 2 * SMALL_GROUP


class Index:
    def __init__(self, corpus: Corpus, lexicon: Lexicon) -> None:
        self._corpus, self._lexicon = corpus, lexicon
        self.clauses = Clauses(corpus, lexicon)
        self._keys = Keys(self.clauses)
        self._sketches = self._keys.sketches
        self._row_salts = mix(corpus.scopes)
        self._salts = self._row_salts[self.clauses.rows]

    def same_words(self) -> Iterator[list[int]]:
        """Groups of rows that may have the same canonical wording."""
        return _lists(*self._wordings.members())

    def agreeing_rows(self) -> Pairs:
        """Rows that may say the same in other words, in either order and perhaps repeated."""
        clauses, sketches = self.clauses, self._sketches
        left, right = self._neighbours[1]
        opens = firsts(clauses.rows)
        both_open = opens[left] & opens[right]
        near = clauses.rows[left[both_open]], clauses.rows[right[both_open]]

        rows, groups = self._row_skeletons.members(SMALL_GROUP + 1)
        first = clauses.of_row[rows]
        variants = mix(groups) + sketches.figures[first] + sketches.opposites[first]
        variants += sketches.traits[first] & (t.NEGATION | MOODS)
        left, right = joined([*self._row_skeletons.pairs(), with_leaders(rows, variants, -rows)])
        agree = may_agree(*(sketches.take(clauses.of_row[side]) for side in (left, right)))
        agree |= np.diff(clauses.of_row)[left] != np.diff(clauses.of_row)[right]
        return joined([near, (left[agree], right[agree])])

    def clashing_clauses(self, age: Positions) -> Pairs:
        """Clauses that may clash, the older first. Those of negative `age` are left out."""
        left, right = joined([self._neighbours[0], self._with_newest(age)])
        left, right = distinct(left, right, self.clauses.scopes)
        wanted = (np.minimum(age[left], age[right]) >= 0) & (age[left] != age[right])
        left, right = left[wanted], right[wanted]
        wanted = self._in_one_context(left, right) & self._in_one_context(right, left)
        left, right = left[wanted], right[wanted]
        in_order = age[left] < age[right]
        return np.where(in_order, left, right), np.where(in_order, right, left)

    def rival_values(self, age: Positions) -> Iterator[list[int]]:
        """Groups of clauses that may fill one slot with different values, the newest first."""
        clauses, groups = self._slots.members()
        order = np.lexsort((-age[clauses], groups))
        order = order[age[clauses[order]] >= 0]
        clauses, groups = clauses[order], groups[order]
        reworded = firsts(self._keys.skeleton_of[clauses]) & ~firsts(groups)
        varied = np.bincount(groups, reworded)[groups] > 0
        return _lists(clauses[varied], groups[varied])

    def rows_near(self, text: str, scope: int) -> list[int]:
        """The rows that the keys of a new text lead to."""
        clauses = Clauses(Corpus([text], np.array([scope], np.int32)), self._lexicon)
        keys, rows = Keys(clauses), self.clauses.rows
        (salt,) = mix(np.array([scope]))
        found = [
            *self._wordings.find(clauses.wording_keys, salt, SMALL_GROUP),
            *self._row_skeletons.find(keys.row_skeletons()[0], salt, SMALL_GROUP // 2),
            *(rows[x] for x in self._slots.find(keys.slots()[0], salt, SMALL_GROUP // 2)),
        ]
        batches = []
        for groups, (wanted, owners) in (
            (self._skeletons, keys.skeletons()),
            (self._words, keys.words()),
        ):
            most = 16 * SMALL_GROUP if groups is self._skeletons else SMALL_GROUP + 1
            for owner, members in zip(owners, groups.find(wanted, salt, most), strict=True):
                if groups is self._skeletons or len(members) <= SMALL_GROUP:
                    batches.append((np.full(len(members), owner), members))
        new, old = joined(batches)
        a, b = keys.sketches.take(new), self._sketches.take(old)
        found += [rows[old[sieve(a, b)]][:SMALL_GROUP] for sieve in (may_clash, may_agree)]
        unique = dict.fromkeys(np.concatenate(found).tolist())
        return [row for row in unique if self._corpus.scopes[row] == scope][:_MOST_CANDIDATES]

    @cached_property
    def _wordings(self) -> Groups:
        return Groups(self.clauses.wording_keys, np.arange(len(self._corpus)), self._row_salts)

    @cached_property
    def _row_skeletons(self) -> Groups:
        return Groups(*self._keys.row_skeletons(), self._row_salts)

    @cached_property
    def _skeletons(self) -> Groups:
        return Groups(*self._keys.skeletons(), self._salts)

    @cached_property
    def _slots(self) -> Groups:
        return Groups(*self._keys.slots(), self._salts)

    @cached_property
    def _words(self) -> Groups:
        return Groups(*self._keys.words(), self._salts)

    @cached_property
    def _neighbours(self) -> tuple[Pairs, Pairs]:
        """Among small groups, the pairs of clauses that may clash, and those that may agree."""
        sketches = self._sketches
        clashing, agreeing = [], []
        for left, right in chain(self._skeletons.pairs(), self._words.pairs()):
            near = share_most(sketches.kinds.take(left), sketches.kinds.take(right))
            left, right = left[near], right[near]
            a, b = sketches.take(left), sketches.take(right)
            clash, agree = may_clash(a, b), may_agree(a, b)
            clashing.append((left[clash], right[clash]))
            agreeing.append((left[agree], right[agree]))
        return joined(clashing), joined(agreeing)

    def _in_one_context(self, mine: Positions, theirs: Positions) -> Mask:
        """A later clause about "he" or "it" only meets its like, in a text that opens alike."""
        clauses, sketches = self.clauses, self._sketches
        my_opening, their_opening = (clauses.of_row[clauses.rows[side]] for side in (mine, theirs))
        traits = sketches.traits[mine]
        depends = (mine != my_opening) & (traits & (t.SELF | t.NAME | t.SUBJECT) == t.SUBJECT)
        a, b = sketches.words[my_opening], sketches.words[their_opening]
        return np.asarray(~depends | (theirs != their_opening) & ((a & ~b == 0) | (b & ~a == 0)))

    def _with_newest(self, age: Positions) -> Pairs:
        """In large groups, each clause and the newest about the same subject, in the same tense."""
        clauses, groups = self._skeletons.members(SMALL_GROUP + 1)
        if not len(clauses):
            return clauses, clauses
        moods = self._sketches.traits[clauses] & (MOODS | t.PAST | t.RELATIVE)
        keys = mix(groups) + self._keys.identities(clauses) + moods
        older, newest = with_leaders(clauses, keys, age[clauses])
        clash = may_clash(self._sketches.take(older), self._sketches.take(newest))
        return older[clash], newest[clash]


def _lists(items: Positions, groups: Positions) -> Iterator[list[int]]:
    listed = items.tolist()
    for start, end in pairwise([*np.flatnonzero(firsts(groups)).tolist(), len(listed)]):
        yield listed[start:end]
