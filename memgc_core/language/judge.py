"""The language layer's answers about the rows of one corpus."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memgc_core.language.candidates import (
    SMALL_GROUP,
    Groups,
    Keys,
    Pairs,
    may_agree,
    may_clash,
    share_most,
)
from memgc_core.language.claims import Claim, is_time_bound, read_claim
from memgc_core.language.clashes import Clash, find_clash, value_clash
from memgc_core.language.clauses import Clauses, Positions
from memgc_core.language.corpus import Corpus
from memgc_core.language.lexicon import Lexicon
from memgc_core.language.overlap import Overlap, facts_agree, facts_differ, only_adds_words
from memgc_core.language.slots import Slot, read_slot
from memgc_core.language.tokens import NEGATION
from memgc_core.language.wording import differ_in_articles, wording

__all__ = ["Conflict", "Judge", "Overlap"]

_CACHED_CLAIMS = 1 << 12
_MOST_CANDIDATES = 24


class Conflict(NamedTuple):
    older: int
    newer: int
    kind: str
    confidence: float
    reason: str


class Judge:
    """Reads only the rows that share a key, and never relates rows of different scopes."""

    def __init__(self, corpus: Corpus, lexicon: Lexicon) -> None:
        self._corpus = corpus
        self._lexicon = lexicon
        self._clauses = Clauses(corpus, lexicon)
        self._keys = Keys(self._clauses, lexicon)
        self._claim = lru_cache(_CACHED_CLAIMS)(self._read_claim)

    def meanings(self) -> NDArray[np.int32]:
        """For each row, the lowest row that says exactly the same."""
        return self._meanings

    def paraphrases(self) -> Pairs:
        """Pairs of rows that may be duplicates in other words. `overlap` has the last word."""
        rows = self._clauses.rows
        left, right = self._neighbours[1]
        batches = [(rows[left], rows[right]), *self._row_skeletons.pairs()]
        for members in self._row_skeletons.members(SMALL_GROUP + 1):
            batches.append(self._stars(members))
        left, right = (self._meanings[side].astype(np.int64) for side in _joined(batches))
        return self._distinct_pairs(left, right, self._corpus.scopes)

    def overlap(self, keep: int, other: int, alike: bool) -> Overlap:
        """How far `other` repeats `keep`. `alike` says that their TF-IDF cosine is high enough."""
        if self._meanings[keep] == self._meanings[other]:
            return Overlap.COVERED
        keys = self._clauses.wording_keys
        if keys[keep] == keys[other]:
            texts = self._corpus.texts
            if differ_in_articles(*(wording(texts[row], self._lexicon) for row in (keep, other))):
                return Overlap.COVERED
        if alike:
            tokens = sorted(map(self._clauses.row_tokens, (keep, other)), key=len)
            if only_adds_words(tokens[1], tokens[0]):
                return Overlap.SIMILAR
        mine, theirs = self._claims(keep), self._claims(other)
        same = not facts_differ(mine, theirs) if alike else facts_agree(mine, theirs)
        return Overlap.SIMILAR if same else Overlap.DISTINCT

    def time_bound(self, row: int) -> bool:
        """Whether the text means something else when written on another day."""
        return is_time_bound(self._clauses.row_tokens(row))

    def conflicts(self, asserted: NDArray[np.float64]) -> list[Conflict]:
        """The contradictions among rows that label a meaning, each older claim with its newest rival."""
        rows = self._clauses.rows
        order = np.argsort(np.nan_to_num(asserted, nan=-np.inf), kind="stable")
        rank = np.empty(len(order), np.int64)
        rank[order] = np.arange(len(order))
        age = np.where(self._meanings == np.arange(len(order)), rank, -1)[rows]

        newest: dict[int, tuple[int, int, Clash]] = {}
        for older, newer, clash in chain(self._clashing_pairs(age), self._clashing_values(age)):
            found = (int(age[newer]), -newer, clash)
            if age[older] != age[newer] and found > newest.get(older, (-1,)):
                newest[older] = found
        best: dict[tuple[int, int], Clash] = {}
        for older, (_, newer, clash) in sorted(newest.items()):
            pair = int(rows[older]), int(rows[-newer])
            if pair not in best or clash.confidence > best[pair].confidence:
                best[pair] = clash
        return [Conflict(*pair, *clash) for pair, clash in sorted(best.items())]

    def candidates_for(self, text: str, scope: int) -> list[int]:
        """A few rows of the scope that a new text might repeat or contradict."""
        clauses = Clauses(Corpus([text], np.array([scope], np.int32)), self._lexicon)
        keys = Keys(clauses, self._lexicon)
        rows = self._clauses.rows
        found = [
            *self._wordings.find(clauses.wording_keys, scope, _MOST_CANDIDATES),
            *self._row_skeletons.find(keys.row_skeletons()[0], scope, SMALL_GROUP),
            *(rows[x] for x in self._skeletons.find(keys.skeletons()[0], scope, SMALL_GROUP)),
            *(rows[x] for x in self._slots.find(keys.slots()[0], scope, SMALL_GROUP)),
        ]
        words, owners = keys.words()
        buckets = self._words.find(words, scope, SMALL_GROUP + 1)
        rare = [(np.full(len(x), owner), x) for owner, x in zip(owners, buckets, strict=True)]
        new, old = _joined(pair for pair in rare if len(pair[1]) <= SMALL_GROUP)
        a, b = keys.sketches.take(new), self._keys.sketches.take(old)
        found.append(rows[old[may_clash(a, b) | may_agree(a, b)]])
        unique = dict.fromkeys(np.concatenate(found).tolist())
        return [row for row in unique if self._corpus.scopes[row] == scope][: 2 * _MOST_CANDIDATES]

    @cached_property
    def _wordings(self) -> Groups:
        return Groups(self._clauses.wording_keys, np.arange(len(self._corpus)), self._corpus.scopes)

    @cached_property
    def _row_skeletons(self) -> Groups:
        return Groups(*self._keys.row_skeletons(), self._corpus.scopes)

    @cached_property
    def _skeletons(self) -> Groups:
        return Groups(*self._keys.skeletons(), self._clauses.scopes)

    @cached_property
    def _slots(self) -> Groups:
        return Groups(*self._keys.slots(), self._clauses.scopes)

    @cached_property
    def _words(self) -> Groups:
        return Groups(*self._keys.words(), self._clauses.scopes)

    @cached_property
    def _meanings(self) -> NDArray[np.int32]:
        texts, scopes = self._corpus.texts, self._corpus.scopes
        labels = np.arange(len(texts), dtype=np.int32)
        for rows in self._wordings.members():
            first: dict[object, int] = {}
            for row in rows:
                labels[row] = first.setdefault(
                    (scopes[row], wording(texts[row], self._lexicon)), row
                )
        return labels

    @cached_property
    def _neighbours(self) -> tuple[Pairs, Pairs]:
        """The pairs of clauses that may clash, and those that may agree."""
        sketches = self._keys.sketches
        clashing, agreeing = [], []
        for left, right in chain(self._skeletons.pairs(), self._words.pairs()):
            near = share_most(sketches.kinds.take(left), sketches.kinds.take(right))
            left, right = left[near], right[near]
            a, b = sketches.take(left), sketches.take(right)
            clash, agree = may_clash(a, b), may_agree(a, b)
            clashing.append((left[clash], right[clash]))
            agreeing.append((left[agree], right[agree]))
        left, right = _joined(agreeing)
        whole = np.diff(self._clauses.of_row)[self._clauses.rows] == 1
        agree = whole[left] & whole[right]
        return self._distinct_pairs(*_joined(clashing), self._clauses.scopes), (
            left[agree],
            right[agree],
        )

    @staticmethod
    def _distinct_pairs(left: Positions, right: Positions, scopes: NDArray[np.int32]) -> Pairs:
        wanted = (left != right) & (scopes[left] == scopes[right])
        codes = np.unique((np.minimum(left, right) << 32 | np.maximum(left, right))[wanted])
        return codes >> 32, codes & 0xFFFFFFFF

    def _stars(self, rows: list[int]) -> Pairs:
        """Pair each row of a large group with the first that has its figures and stance."""
        sketches, clauses = self._keys.sketches, self._clauses.of_row[rows]
        variants = sketches.figures[clauses] + sketches.opposites[clauses]
        variants += sketches.traits[clauses] & NEGATION
        _, first, which = np.unique(variants, return_index=True, return_inverse=True)
        members = np.array(rows)
        return members[first[which]], members

    def _read_claim(self, clause: int) -> Claim:
        first = int(self._clauses.of_row[self._clauses.rows[clause]])
        return read_claim(
            self._clauses.tokens(clause), self._claim(first) if clause > first else None
        )

    def _claims(self, row: int) -> list[Claim]:
        clauses = range(*self._clauses.of_row[row : row + 2].tolist())
        return list(map(self._claim, clauses)) or [read_claim([])]

    def _clashing_pairs(self, age: Positions) -> Iterator[tuple[int, int, Clash]]:
        left, right = self._neighbours[0]
        wanted = (age[left] >= 0) & (age[right] >= 0) & (age[left] != age[right])
        left, right = left[wanted], right[wanted]
        in_order = age[left] < age[right]
        older, newer = np.where(in_order, left, right), np.where(in_order, right, left)
        pairs = zip(older.tolist(), newer.tolist(), strict=True)
        for a, b in chain(pairs, self._rivals_in_large_groups(age)):
            if clash := find_clash(self._claim(a), self._claim(b), self._lexicon):
                yield a, b, clash

    def _rivals_in_large_groups(self, age: Positions) -> Iterator[tuple[int, int]]:
        """Each clause with the newest that has the same subject and conditions."""
        sketches = self._keys.sketches
        for members in self._skeletons.members(SMALL_GROUP + 1):
            if not may_clash(
                sketches.take(np.array(members)), sketches.take(np.array(members[:1]))
            ).any():
                continue
            newest: dict[object, int] = {}
            for clause in self._newest_first(members, age):
                claim = self._claim(clause)
                about = (
                    frozenset(claim.topic),
                    frozenset(claim.subject),
                    claim.mode,
                    claim.context,
                )
                rival = newest.setdefault((self._clauses.scopes[clause], claim.who, about), clause)
                if rival != clause:
                    yield clause, rival

    def _clashing_values(self, age: Positions) -> Iterator[tuple[int, int, Clash]]:
        for members in self._slots.members():
            newest: defaultdict[object, list[tuple[int, Slot]]] = defaultdict(list)
            for clause in self._newest_first(members, age):
                if slot := read_slot(self._claim(clause)):
                    rivals = newest[self._clauses.scopes[clause], slot.key]
                    for rival, value in rivals:
                        if clash := value_clash(slot, value):
                            yield clause, rival, clash
                            break
                    else:
                        # Values of another sort, such as a city beside a country, have their own rivals.
                        if len(rivals) < 3:
                            rivals.append((clause, slot))

    @staticmethod
    def _newest_first(clauses: list[int], age: Positions) -> list[int]:
        dated = sorted(zip(age[clauses].tolist(), clauses, strict=True), reverse=True)
        return [clause for rank, clause in dated if rank >= 0]


def _joined(batches: Iterable[Pairs]) -> Pairs:
    nothing = np.empty(0, np.int64)
    left, right = zip((nothing, nothing), *batches, strict=True)
    return np.concatenate(left), np.concatenate(right)
