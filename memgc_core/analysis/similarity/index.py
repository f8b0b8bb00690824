"""The questions that the rest of memgc asks about similarity."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property, partial

import numpy as np

from memgc_core.analysis.similarity.arrays import Floats, Ints, Mask
from memgc_core.analysis.similarity.candidates import Candidates
from memgc_core.analysis.similarity.pairs import Pairs
from memgc_core.analysis.similarity.postings import Prefixes
from memgc_core.analysis.similarity.vectors import Vectors
from memgc_core.text.corpus import Corpus


class SimilarityIndex:
    """Exact TF-IDF neighbours: rows of one scope whose cosine is at or above `threshold`.

    `terms_of` gives the terms of one raw word. Each scope has its own IDF, and a text with no
    terms matches nothing. The search for pairs is made when it is first needed.
    """

    def __init__(
        self, corpus: Corpus, terms_of: Callable[[str], Sequence[str]], threshold: float
    ) -> None:
        if not 0 < threshold <= 1:
            raise ValueError(f"The threshold must be above 0 and at most 1, not {threshold}.")
        self._threshold = threshold
        self._vectors = Vectors(corpus.words.expand(terms_of), corpus.scopes)
        self._prefixes = cache(partial(Prefixes, self._vectors, threshold))

    def matched(self) -> Ints:
        """The rows that have a neighbour, in order."""
        return np.flatnonzero(self._pairs.crowded | (np.diff(self._pairs.offsets) > 0))

    def neighbours(self, row: int, open_rows: Mask) -> list[tuple[int, float]]:
        """The neighbours of `row` among `open_rows`, with their cosines, in row order.

        This is a lookup, except for a row in a crowd, whose neighbours are searched for now.
        """
        crowded, offsets, others, cosines = self._pair_views
        if crowded[row]:
            features, weights, _ = self._vectors.block(slice(row, row + 1))
            _, rows = self._candidates.of(np.array([row]), lambda a, b: open_rows[b] & (a != b))
            return self._alike(features, weights, rows)
        places = range(offsets[row], offsets[row + 1])
        return [(others[place], cosines[place]) for place in places if open_rows[others[place]]]

    def cosines(self, a: Ints, b: Ints) -> Floats:
        """The cosine of rows `a[i]` and `b[i]`, for each `i`."""
        return self._vectors.cosines(np.asarray(a, np.intp), np.asarray(b, np.intp))

    def _alike(self, features: Ints, weights: Floats, rows: Ints) -> list[tuple[int, float]]:
        cosines = self._vectors.cosines_with(features, weights, rows)
        alike = cosines >= self._threshold
        return list(zip(rows[alike].tolist(), cosines[alike].tolist(), strict=True))

    @cached_property
    def _candidates(self) -> Candidates:
        return Candidates(self._vectors, self._threshold, self._prefixes)

    @cached_property
    def _pairs(self) -> Pairs:
        return Pairs(self._vectors, self._threshold, self._candidates)

    @cached_property
    def _pair_views(self) -> tuple[memoryview, ...]:
        # A memoryview gives plain Python numbers, several times faster than an array does.
        pairs = self._pairs
        return pairs.crowded.data, pairs.offsets.data, pairs.others.data, pairs.cosines.data
