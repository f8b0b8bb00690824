"""Every pair of neighbours, except within crowds, whose pairs would be too many to list."""

from collections.abc import Callable

import numpy as np

from memgc_core.analysis.similarity.arrays import (
    THREADS,
    Floats,
    Ints,
    Mask,
    blocks,
    in_threads,
    offsets_of,
)
from memgc_core.analysis.similarity.candidates import Candidates
from memgc_core.analysis.similarity.vectors import Vectors

# A row with more neighbours than this is in a crowd.
CROWD = 32
# Crowds with at most this many candidates for each row of the whole store are listed after all.
AFFORDABLE = 1

_Found = tuple[Ints, Ints, Floats]


class Pairs:
    """The neighbours of a row that is not `crowded` are `others[offsets[row]:offsets[row + 1]]`.

    The search goes through the rows in order, and skips those that it has already seen in a crowd.
    So a crowd costs the work of a few rows, and about `CROWD` pairs at most are kept for each row.
    """

    def __init__(self, vectors: Vectors, threshold: float, candidates: Candidates) -> None:
        self._vectors = vectors
        self._threshold = threshold
        self._candidates = candidates
        self._skipped = np.zeros(len(vectors), np.bool_)
        self.crowded: Mask = np.zeros(len(vectors), np.bool_)
        a, b, cosines = self._search()
        if 0 < candidates.work[self.crowded].sum() <= AFFORDABLE * len(vectors):
            a, b, cosines = self._with_crowds(a, b, cosines)
        rows, others = np.concatenate([a, b]), np.concatenate([b, a])
        order = np.argsort(rows.astype(np.int64) << 32 | others)
        self.offsets = offsets_of(np.bincount(rows, minlength=len(vectors)))
        self.others: Ints = others[order]
        self.cosines: Floats = np.tile(cosines, 2)[order]

    def _search(self) -> _Found:
        work, crowded = self._candidates.work, self.crowded
        seen = np.zeros(len(work), np.int64)
        found: list[_Found] = [(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0))]
        busy = np.flatnonzero(work).astype(np.int32)
        pending = [busy[block] for block in reversed(blocks(work[busy]))]
        while wave := self._next_wave(pending):
            for a, b, cosines in in_threads(self._verify, wave):
                np.add.at(seen, a, 1)
                np.add.at(seen, b, 1)
                crowded[a] |= seen[a] > CROWD
                crowded[b] |= seen[b] > CROWD
                # A neighbour with far less work than a crowded row is only on the crowd's edge.
                crowded[b[crowded[a] & (2 * work[b] >= work[a])]] = True
                needed = ~(crowded[a] & crowded[b])
                found.append((a[needed], b[needed], cosines[needed]))
        a, b, cosines = map(np.concatenate, zip(*found, strict=True))
        return a, b, cosines

    def _with_crowds(self, a: Ints, b: Ints, cosines: Floats) -> _Found:
        """These pairs and all within crowds, after which no row is crowded."""
        crowded, self.crowded = self.crowded, np.zeros_like(self.crowded)
        outside = ~(crowded[a] & crowded[b])
        inside = self._alike(np.flatnonzero(crowded), lambda a, b: crowded[b] & (b > a))
        a, b = np.append(a[outside], inside[0]), np.append(b[outside], inside[1])
        return a, b, np.append(cosines[outside], inside[2])

    def _next_wave(self, pending: list[Ints]) -> list[Ints]:
        """Take a block of rows for each thread, less the rows now known to be in a crowd."""
        wave: list[Ints] = []
        while pending and len(wave) < THREADS:
            rows = pending.pop()
            self._skipped[rows] = self.crowded[rows]
            if len(rows := rows[~self.crowded[rows]]):
                wave.append(rows)
        return wave

    def _verify(self, rows: Ints) -> _Found:
        # A pair is the earlier row's to verify, unless that row was skipped.
        return self._alike(rows, lambda a, b: (b > a) | self._skipped[b])

    def _alike(self, rows: Ints, wanted: Callable[[Ints, Ints], Mask]) -> _Found:
        a, b = self._candidates.of(rows, wanted)
        cosines = self._vectors.cosines(a, b)
        alike = cosines >= self._threshold
        return a[alike], b[alike], cosines[alike]
