"""Candidates for texts of any length: the rows whose *prefixes* have enough in common.

A unit vector's prefix is its rarest features, as many as leave a *rest* whose norm is somewhat
below the threshold. Of two prefixes, one ends first in the order of features. What the vectors
share up to there is in the product of the prefixes, and what they share later is worth at most
that one's rest. So the cosine is at most the product of the prefixes plus the greater rest.
"""

import numpy as np
from scipy.sparse import csr_array

from memgc_core.analysis.similarity.arrays import (
    MARGIN,
    Floats,
    Ints,
    Mask,
    blocks,
    in_threads,
    mass_before,
    offsets_of,
)
from memgc_core.analysis.similarity.vectors import Vectors

# The greatest rest, as a share of the threshold. Less means longer prefixes but fewer candidates.
_REST = 0.93


class Prefixes:
    """The prefix of every row, and the norm of its rest."""

    def __init__(self, vectors: Vectors, threshold: float) -> None:
        self.threshold = threshold
        parts = in_threads(lambda rows: self.cut(*vectors.block(rows)), blocks(vectors.lengths))
        features, weights, lengths, self.rests = map(np.concatenate, zip(*parts, strict=True))
        self.matrix = csr_array(
            (weights, features, offsets_of(lengths).astype(np.int32)), shape=vectors.matrix.shape
        )

    def cut(
        self, features: Ints, weights: Floats, offsets: Ints
    ) -> tuple[Ints, Floats, Ints, Floats]:
        """The features and weights in some vectors' prefixes, their lengths, and the rests."""
        before = mass_before(weights)
        mass_at_end = before[offsets[1:]]
        cuts = np.searchsorted(before, mass_at_end - (_REST * self.threshold) ** 2)
        cuts = np.maximum(cuts, offsets[:-1])
        kept = np.arange(len(weights)) < np.repeat(cuts, np.diff(offsets))
        rests = np.sqrt(mass_at_end - before[cuts])
        return features[kept], weights[kept], cuts - offsets[:-1], rests


class Postings:
    """For each feature, the rows among `members` that have it in their prefix."""

    def __init__(self, prefixes: Prefixes, members: Mask | None = None) -> None:
        self._prefixes = prefixes
        self._needed = prefixes.threshold - MARGIN
        matrix = prefixes.matrix
        if members is not None:
            matrix = matrix.copy()
            matrix.data *= np.repeat(members, np.diff(matrix.indptr))
            matrix.eliminate_zeros()
        self._by_feature: csr_array = matrix.T.tocsr()

    def work(self) -> Ints:
        """How many postings each row has to read."""
        matrix = self._prefixes.matrix
        sizes = np.diff(self._by_feature.indptr)[matrix.indices]
        return np.asarray(np.diff(offsets_of(sizes)[matrix.indptr]))

    def candidates(self, rows: Ints) -> tuple[Ints, Ints]:
        """Pairs of one of `rows` and a candidate for it."""
        rests = self._prefixes.rests
        products = self._prefixes.matrix[rows] @ self._by_feature
        likely = np.flatnonzero(products.data >= self._needed - _REST * self._prefixes.threshold)
        a = rows[np.searchsorted(products.indptr, likely, side="right") - 1]
        b = products.indices[likely]
        kept = products.data[likely] + np.maximum(rests[a], rests[b]) >= self._needed
        return a[kept], b[kept]
