"""Gives each row the cheapest source of candidates that misses none of its neighbours."""

from collections.abc import Callable
from typing import Protocol

import numpy as np
from scipy.sparse import csr_array

from memgc_core.analysis.similarity.arrays import BLOCK, Ints, Mask, starts_run
from memgc_core.analysis.similarity.keys import KeyTable
from memgc_core.analysis.similarity.postings import Postings, Prefixes
from memgc_core.analysis.similarity.signatures import Signatures
from memgc_core.analysis.similarity.vectors import Vectors

# Postings to read for each stored weight, past which other sources are worth building.
HEAVY = 4
# Reading a posting takes as long as sweeping this many weights.
POSTING_COST = 20

_SWEPT_TOGETHER = 16
# Far more than single precision loses over the longest text.
_SWEEP_MARGIN = 0.01


class _Source(Protocol):
    def candidates(self, rows: Ints) -> tuple[Ints, Ints]: ...


class Candidates:
    def __init__(self, vectors: Vectors, threshold: float) -> None:
        self.work: Ints = np.zeros(len(vectors), np.int64)
        """Roughly how many array elements it takes to list each row's candidates."""
        self._sources: list[tuple[Mask, _Source]] = []
        keys = KeyTable(vectors, threshold, paired=True)
        self._add(keys, keys.work)
        if keys.long.any():
            self._cover_long_rows(vectors, Prefixes(vectors, threshold), keys.long)
        self._signatures = Signatures(vectors, threshold)

    def of(self, rows: Ints, wanted: Callable[[Ints, Ints], Mask]) -> tuple[Ints, Ints]:
        """The `wanted` pairs of one of `rows` and a candidate for it, sorted and each once."""
        packed = [np.empty(0, np.int64)]
        for askers, source in self._sources:
            if len(asking := rows[askers[rows]]):
                a, b = source.candidates(asking)
                for test in (wanted, self._signatures.may_match):
                    kept = np.flatnonzero(test(a, b))
                    a, b = a[kept], b[kept]
                packed.append(a.astype(np.int64) << 32 | b)
        pairs = np.sort(np.concatenate(packed))
        pairs = pairs[starts_run(pairs)]
        return (pairs >> 32).astype(np.int32), pairs.astype(np.int32)

    def _add(self, source: _Source, work: Ints) -> None:
        """Let `source` serve the rows that have work in it."""
        if work.any():
            self._sources.append((work > 0, source))
            self.work += work

    def _cover_long_rows(self, vectors: Vectors, prefixes: Prefixes, long: Mask) -> None:
        """Paired keys match short rows with short rows. This adds every pair with a long row."""
        of_all, of_long = Postings(prefixes), Postings(prefixes, long)
        work = np.where(long, of_all.work(), of_long.work())
        weights = vectors.matrix.nnz
        if work.sum() > HEAVY * weights:
            # Texts from one template share long postings even when they are not quite alike.
            # Their bounds tell them apart.
            keys = KeyTable(vectors, prefixes.threshold, paired=False)
            keyed = keys.work * vectors.lengths < work
            self._add(keys, keys.work * keyed)
            work[keyed] = 0
            if (swept := work * POSTING_COST > weights).any():
                self._add(_Sweep(vectors, prefixes.threshold), swept * (BLOCK // _SWEPT_TOGETHER))
                work[swept] = 0
        self._add(of_all, work * long)
        self._add(of_long, work * ~long)


class _Sweep:
    """Multiplies rows with every row. No index helps with long texts at a low threshold."""

    def __init__(self, vectors: Vectors, threshold: float) -> None:
        self._matrix: csr_array = vectors.matrix.astype(np.float32)
        self._needed = threshold * (1 - _SWEEP_MARGIN)

    def candidates(self, rows: Ints) -> tuple[Ints, Ints]:
        cosines = self._matrix @ self._matrix[rows].T.toarray(order="C")
        others, places = np.nonzero(cosines >= self._needed)
        return rows[places], others
