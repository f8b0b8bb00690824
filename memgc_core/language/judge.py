"""The language layer's answers about the rows of one corpus."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memgc_core.language.claims import Claim, is_time_bound, read_claim
from memgc_core.language.clashes import Clash, find_clash, value_clash
from memgc_core.language.lexicon import Lexicon
from memgc_core.language.overlap import (
    Overlap,
    facts_agree,
    facts_differ,
    only_adds_words,
    only_styled_otherwise,
)
from memgc_core.language.search.clauses import Clauses
from memgc_core.language.search.groups import Pairs, Positions, distinct
from memgc_core.language.search.index import Index
from memgc_core.language.slots import Slot, read_slot
from memgc_core.language.wording import (
    Wording,
    articles_agree,
    only_lacks_case,
    only_spaced_otherwise,
    without_articles,
    wording,
)
from memgc_core.text.corpus import Corpus

__all__ = ["Conflict", "Judge", "Overlap"]

# Enough to read each clause once in a scope of 100,000, in under 100 MB.
_CACHED_CLAIMS = 1 << 16
# Values of different sorts, such as a city and a country, each have a newest.
_MOST_STANDING_VALUES = 3


class Conflict(NamedTuple):
    older: int
    newer: int
    kind: str
    confidence: float
    reason: str


class _Claims(dict[int, Claim]):
    """Reads a clause when first asked for it."""

    def __init__(self, clauses: Clauses) -> None:
        self._clauses = clauses

    def __missing__(self, clause: int) -> Claim:
        if len(self) >= _CACHED_CLAIMS:
            self.clear()
        clauses = self._clauses
        first = clauses.of_row.item(clauses.rows.item(clause))
        opening = (lambda: self[first]) if clause > first else None
        claim = self[clause] = read_claim(clauses.tokens(clause), opening)
        return claim


class Judge:
    """Reads only the rows that share a key, and never relates rows of different scopes."""

    def __init__(self, corpus: Corpus, lexicon: Lexicon) -> None:
        self._corpus, self._lexicon = corpus, lexicon
        self._index = Index(corpus, lexicon)
        self._clauses = self._index.clauses
        self._claim = _Claims(self._clauses).__getitem__
        # Rows whose wording is the same as another's but for articles, and the lowest such row.
        self._same_but_articles: dict[int, int] = {}

    def meanings(self) -> NDArray[np.int32]:
        """For each row, the lowest row that says exactly the same."""
        return self._meanings

    def paraphrases(self) -> Pairs:
        """Pairs of rows that may be duplicates in other words. `overlap` has the last word."""
        left, right = (
            self._meanings[rows].astype(np.int64) for rows in self._index.agreeing_rows()
        )
        return distinct(left, right, self._corpus.scopes)

    def overlap(self, keep: int, other: int, alike: bool) -> Overlap:
        """How far `other` repeats `keep`. `alike` says that their TF-IDF cosine is high enough."""
        if self._meanings.item(keep) == self._meanings.item(other):
            return Overlap.COVERED
        bare = self._same_but_articles
        if bare.get(keep, keep) == bare.get(other, other) and articles_agree(
            self._wording(keep), self._wording(other)
        ):
            return Overlap.COVERED
        texts, keys = self._corpus.texts, self._clauses.wording_keys
        if keys[keep] == keys[other] and only_lacks_case(texts[other], texts[keep], self._lexicon):
            return Overlap.COVERED
        if alike and only_spaced_otherwise(texts[keep], texts[other], self._lexicon):
            return Overlap.COVERED
        if alike and only_styled_otherwise(texts[keep], texts[other]):
            return Overlap.SIMILAR
        if alike and only_adds_words(*map(self._clauses.row_tokens, (keep, other))):
            return Overlap.SIMILAR
        mine, theirs = self._claims(keep), self._claims(other)
        same = not facts_differ(mine, theirs) if alike else facts_agree(mine, theirs)
        return Overlap.SIMILAR if same else Overlap.DISTINCT

    def time_bound(self, row: int) -> bool:
        """Whether the text means something else when written on another day."""
        return is_time_bound(self._clauses.row_tokens(row))

    def conflicts(self, asserted: NDArray[np.float64]) -> list[Conflict]:
        """Each claim with the newest that contradicts it, among the rows that label a meaning.

        `asserted` is when each row's meaning was last asserted, or NaN. Ties go by row.
        """
        rows = self._clauses.rows
        rank = np.empty(len(asserted), np.int64)
        rank[np.argsort(np.fmax(asserted, -np.inf), kind="stable")] = np.arange(len(rank))
        age = np.where(self._meanings == np.arange(len(rank)), rank, -1)[rows]

        newest: dict[int, tuple[int, Clash, int]] = {}
        for older, newer, clash in chain(self._clashing_claims(age), self._clashing_values(age)):
            found = (age.item(newer), clash, rows.item(newer))
            if older not in newest or found > newest[older]:
                newest[older] = found
        best: dict[tuple[int, int], Clash] = {}
        for older, (_, clash, newer_row) in sorted(newest.items()):
            pair = rows.item(older), newer_row
            if pair not in best or clash.confidence > best[pair].confidence:
                best[pair] = clash
        return [Conflict(*pair, x.kind, x.confidence, x.reason) for pair, x in best.items()]

    def candidates_for(self, text: str, scope: int) -> list[int]:
        """A few rows of the scope that a new text might repeat or contradict."""
        return self._index.rows_near(text, scope)

    @cached_property
    def _meanings(self) -> NDArray[np.int32]:
        labels = np.arange(len(self._corpus), dtype=np.int32)
        for rows in self._index.same_words():
            first: dict[object, int] = {}
            first_bare: dict[object, int] = {}
            for row in rows:
                scope, words = self._corpus.scopes.item(row), self._wording(row)
                labels[row] = first.setdefault((scope, words), row)
                bare = first_bare.setdefault((scope, without_articles(words)), row)
                if bare != row:
                    self._same_but_articles[row] = bare
        return labels

    def _wording(self, row: int) -> Wording:
        return wording(self._corpus.texts[row], self._lexicon)

    def _claims(self, row: int) -> list[Claim]:
        clauses = range(self._clauses.of_row.item(row), self._clauses.of_row.item(row + 1))
        return list(map(self._claim, clauses)) or [read_claim([])]

    def _clashing_claims(self, age: Positions) -> Iterator[tuple[int, int, Clash]]:
        older, newer = self._index.clashing_clauses(age)
        for a, b in zip(older.tolist(), newer.tolist(), strict=True):
            if clash := find_clash(self._claim(a), self._claim(b), self._lexicon):
                yield a, b, clash

    def _clashing_values(self, age: Positions) -> Iterator[tuple[int, int, Clash]]:
        rows, scopes = self._clauses.rows, self._clauses.scopes
        for clauses in self._index.rival_values(age):
            standing: defaultdict[object, list[tuple[int, Slot]]] = defaultdict(list)
            for clause in clauses:
                if not (slot := read_slot(self._claim(clause))):
                    continue
                rivals = standing[scopes.item(clause), slot.key]
                for rival, value in rivals:
                    if rows.item(rival) != rows.item(clause) and (
                        clash := value_clash(slot, value)
                    ):
                        yield clause, rival, clash
                        break
                else:
                    if len(rivals) < _MOST_STANDING_VALUES:
                        rivals.append((clause, slot))
