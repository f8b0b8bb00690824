"""A quick test that rules out most candidates before their cosine is computed.

The cosine of two unit vectors is at most the product of their norms over the features that they
share. Each row's features are hashed to 64 bits: a bit that the other row lacks proves a feature
unshared. Further masks hold only the heavier features, and so tell how much mass that loses.
"""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from memgc_core.analysis.similarity.arrays import MARGIN, Ints, Mask, blocks, in_threads
from memgc_core.analysis.similarity.vectors import Vectors

# The least squared weight of a feature in each mask.
_LEVELS = (0.0, 0.04, 0.09, 0.16)


class Signatures:
    def __init__(self, vectors: Vectors, threshold: float) -> None:
        self._needed = threshold**2 - MARGIN
        self._masks = np.zeros((len(vectors), len(_LEVELS)), np.uint64)

        def sign(rows: slice) -> None:
            features, weights, offsets = vectors.block(rows)
            filled = np.flatnonzero(np.diff(offsets))
            bits = np.uint64(1) << (features & 63).astype(np.uint64)
            for column, level in enumerate(_LEVELS):
                masks = np.bitwise_or.reduceat(bits * (weights >= level**0.5), offsets[filled])
                self._masks[rows.start + filled, column] = masks

        in_threads(sign, blocks(vectors.lengths))

    def may_match(self, a: Ints, b: Ints) -> Mask:
        """False only for pairs of rows that are certainly below the threshold."""
        ours, theirs = self._masks.take(a, axis=0), self._masks.take(b, axis=0)
        return _most_shared(ours, theirs) * _most_shared(theirs, ours) >= self._needed


def _most_shared(ours: NDArray[np.uint64], theirs: NDArray[np.uint64]) -> NDArray[np.float32]:
    """An upper bound on our squared norm over the shared features."""
    lacking = ~theirs[:, 0]
    mass = np.ones(len(ours), np.float32)
    for column, (lower, level) in enumerate(pairwise(_LEVELS), start=1):
        mass -= np.bitwise_count(ours[:, column] & lacking) * np.float32(level - lower)
    return mass
