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
    starts_run,
)
from memgc_core.analysis.similarity.keys import KeyTable
from memgc_core.analysis.similarity.postings import Postings, Prefixes
from memgc_core.analysis.similarity.vectors import Vectors

# A row that finds more neighbours than this is in a crowd, and so are they.
CROWD = 32

Found = tuple[Ints, Ints, Floats]


class Pairs:
    """The neighbours of each row outside a crowd are `others[offsets[row]:offsets[row + 1]]`."""

    def __init__(self, size: int, found: list[Found], crowded: Mask) -> None:
        nothing = (np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0))
        a, b, cosines = map(np.concatenate, zip(nothing, *found, strict=True))
        rows, others = np.concatenate([a, b]), np.concatenate([b, a])
        order = np.argsort(rows.astype(np.int64) * size + others)
        self.crowded = crowded
        self.offsets = offsets_of(np.bincount(rows, minlength=size))
        self.others: Ints = others[order]
        self.cosines: Floats = np.tile(cosines, 2)[order]


class PairSearch:
    """Goes through the rows in order, and skips those that it has already seen in a crowd.

    So a crowd costs about one row's work, and the pairs kept are at most `CROWD` for each row.
    """

    def __init__(
        self, vectors: Vectors, threshold: float, prefixes: Callable[[], Prefixes]
    ) -> None:
        self._vectors = vectors
        self._threshold = threshold
        self._skipped = np.zeros(len(vectors), np.bool_)
        keys = KeyTable(vectors, threshold)
        self._work = keys.work
        self._sources: list[tuple[Mask, KeyTable | Postings]] = [(keys.work > 0, keys)]
        if keys.long.any():
            # Keys pair short rows with short rows. These two cover every pair with a long row.
            for askers, members in ((keys.long, None), (~keys.long, keys.long)):
                postings = Postings(prefixes(), members)
                work = postings.work() * askers
                self._work = self._work + work
                self._sources.append((work > 0, postings))

    def run(self) -> Pairs:
        crowded = np.zeros(len(self._vectors), np.bool_)
        found: list[Found] = []
        busy = np.flatnonzero(self._work).astype(np.int32)
        pending = [busy[block] for block in reversed(blocks(self._work[busy]))]
        while pending:
            wave: list[Ints] = []
            while pending and len(wave) < THREADS:
                rows = pending.pop()
                self._skipped[rows] = crowded[rows]
                if len(rows := rows[~crowded[rows]]):
                    wave.append(rows)
            for a, b, cosines in in_threads(self._verify, wave):
                counts = np.diff(np.flatnonzero(starts_run(a)), append=len(a))
                in_crowd = np.repeat(counts > CROWD, counts)
                crowded[a[in_crowd]] = crowded[b[in_crowd]] = True
                needed = ~(crowded[a] & crowded[b])
                found.append((a[needed], b[needed], cosines[needed]))
        return Pairs(len(self._vectors), found, crowded)

    def _verify(self, rows: Ints) -> Found:
        """The pairs that these rows answer for, sorted."""
        packed = []
        for askers, source in self._sources:
            a, b = source.candidates(rows[askers[rows]])
            # A pair is the earlier row's to verify, unless that row was skipped.
            ours = np.flatnonzero((b > a) | self._skipped[b])
            packed.append(a[ours].astype(np.int64) << 32 | b[ours])
        pairs = np.sort(np.concatenate(packed))
        pairs = pairs[starts_run(pairs)]
        a, b = (pairs >> 32).astype(np.int32), pairs.astype(np.int32)
        cosines = self._vectors.cosines(a, b)
        alike = cosines >= self._threshold
        return a[alike], b[alike], cosines[alike]
