"""The questions that the rest of memgc asks about similarity."""

import numpy as np

from memgc_core.analysis.similarity.arrays import Floats, Ints, Mask
from memgc_core.analysis.similarity.candidates import Candidates
from memgc_core.analysis.similarity.pairs import Pairs
from memgc_core.analysis.similarity.vectors import Vectors
from memgc_core.text.corpus import Tokens


class SimilarityIndex:
    """Exact TF-IDF neighbours: rows of one scope whose cosine is at or above `threshold`.

    Each scope has its own IDF, and a text with no terms matches nothing. It can be pickled, so
    that one process builds it and another asks.
    """

    def __init__(self, terms: Tokens[str], scopes: Ints, threshold: float) -> None:
        if not 0 < threshold <= 1:
            raise ValueError(f"The threshold must be above 0 and at most 1, not {threshold}.")
        self._threshold = threshold
        self._vectors = Vectors(terms, scopes)
        del terms
        candidates = Candidates(self._vectors, threshold)
        pairs = Pairs(self._vectors, threshold, candidates)
        self._crowded, self._offsets = pairs.crowded, pairs.offsets
        self._others, self._cosines = pairs.others, pairs.cosines
        self._candidates = candidates if pairs.crowded.any() else None
        """Only a crowd is searched again."""

    def matched(self) -> Ints:
        """The rows that have a neighbour, in order."""
        return np.flatnonzero(self._crowded | (np.diff(self._offsets) > 0))

    def neighbours(self, row: int, open_rows: Mask) -> list[tuple[int, float]]:
        """The neighbours of `row` among `open_rows`, with their cosines, in row order.

        This is a lookup, except for a row in a crowd, whose neighbours are searched for now.
        """
        if self._candidates and self._crowded.item(row):
            features, weights, _ = self._vectors.block(slice(row, row + 1))
            _, rows = self._candidates.of(np.array([row]), lambda a, b: open_rows[b] & (a != b))
            return self._alike(features, weights, rows)
        places = slice(self._offsets.item(row), self._offsets.item(row + 1))
        found = zip(self._others[places].tolist(), self._cosines[places].tolist(), strict=True)
        return [(other, cosine) for other, cosine in found if open_rows.item(other)]

    def cosines(self, a: Ints, b: Ints) -> Floats:
        """The cosine of rows `a[i]` and `b[i]`, for each `i`."""
        return self._vectors.cosines(np.asarray(a, np.intp), np.asarray(b, np.intp))

    def _alike(self, features: Ints, weights: Floats, rows: Ints) -> list[tuple[int, float]]:
        cosines = self._vectors.cosines_with(features, weights, rows)
        alike = cosines >= self._threshold
        return list(zip(rows[alike].tolist(), cosines[alike].tolist(), strict=True))
