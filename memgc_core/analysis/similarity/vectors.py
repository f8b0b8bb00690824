"""TF-IDF unit vectors, with the rarest terms of each first."""

import numpy as np
from scipy.sparse import csc_array, csr_array

from memgc_core.analysis.similarity.arrays import (
    Floats,
    Ints,
    blocks,
    in_threads,
    ranges,
)
from memgc_core.text.corpus import Tokens
from memgc_core.text.features import by_feature

# The order of a sum follows word ids, and so other scopes. Rounding hides that, and lets a cosine
# that is exactly the threshold reach it.
_DIGITS = 10


class Vectors:
    """One vector for each row. A column is a feature: one term in one scope.

    So each scope has its own IDF, rows of different scopes have nothing in common, and any number
    of scopes are one matrix. Features are numbered from the rarest to the commonest.
    """

    def __init__(self, terms: Tokens[str], scopes: Ints) -> None:
        counts = count_features(terms, scopes)
        del terms
        # Any fixed order is correct, and 16 bits are sorted in linear time.
        rarity = np.minimum(np.diff(counts.indptr), 0xFFFF).astype(np.uint16)
        order = np.argsort(rarity, kind="stable").astype(np.int32)
        counts = counts[:, order]

        self.frequency: Ints = np.diff(counts.indptr)
        """How many rows have each feature."""
        self.scope_size: Ints = np.bincount(scopes).astype(np.int32)[scopes]
        """How many rows the scope of each row has."""
        self._idf = smooth_idf(self.frequency, self.scope_size[counts.indices[counts.indptr[:-1]]])
        counts = counts.tocsr()
        self.matrix: csr_array = _weigh(counts, self._idf)
        self.lengths: Ints = np.diff(self.matrix.indptr)

    def __len__(self) -> int:
        return len(self.lengths)

    def block(self, rows: slice) -> tuple[Ints, Floats, Ints]:
        """The features and weights of consecutive rows, and the offset of each row in them."""
        offsets = self.matrix.indptr[rows.start : rows.stop + 1].astype(np.int64)
        span = slice(offsets[0], offsets[-1])
        return self.matrix.indices[span], self.matrix.data[span], offsets - offsets[0]

    def cosines(self, a: Ints, b: Ints) -> Floats:
        """The cosine of each pair of rows."""

        def multiply(pairs: slice) -> Floats:
            return np.asarray(self.matrix[a[pairs]].multiply(self.matrix[b[pairs]]).sum(axis=1))

        parts = in_threads(multiply, blocks(self.lengths[a] + self.lengths[b]))
        return np.concatenate([np.empty(0), *parts]).round(_DIGITS)

    def cosines_with(self, features: Ints, weights: Floats, rows: Ints) -> Floats:
        """The cosines of one vector with some rows, without SciPy's fixed cost for each call."""
        cosines = np.empty(len(rows))
        lengths = self.lengths[rows]
        for part in blocks(lengths):
            entries = ranges(self.matrix.indptr[rows[part]], lengths[part])
            theirs = self.matrix.indices[entries]
            ours = np.searchsorted(features[:-1], theirs)
            products = self.matrix.data[entries] * weights[ours] * (features[ours] == theirs)
            owners = np.repeat(np.arange(part.stop - part.start), lengths[part])
            cosines[part] = np.bincount(owners, products, part.stop - part.start)
        return cosines.round(_DIGITS)


def count_features(terms: Tokens[str], scopes: Ints) -> csc_array:
    """Counts by row and feature."""
    entries = np.ones(len(terms.ids), np.float32), terms.ids, terms.offsets.astype(np.int32)
    return by_feature(csr_array(entries, shape=(len(scopes), len(terms.vocabulary))), scopes)


def smooth_idf(frequency: Ints, scope_size: Ints) -> Floats:
    """scikit-learn's formula. Its own `fit` knows only one collection size."""
    return np.asarray(np.log((scope_size + 1) / (frequency + 1)) + 1)


def _weigh(counts: csr_array, idf: Floats) -> csr_array:
    """Turn counts into unit vectors, a block at a time to keep scikit-learn's temporaries small."""
    # Importing it takes as long as analysing 5,000 memories, so only the builder of vectors does.
    from sklearn.feature_extraction.text import TfidfTransformer

    transformer = TfidfTransformer()
    transformer.idf_ = idf
    weights = np.empty(counts.nnz)

    def weigh(rows: slice) -> None:
        offsets = counts.indptr[rows.start : rows.stop + 1]
        span = slice(offsets[0], offsets[-1])
        block = csr_array(
            (counts.data[span].astype(np.float64), counts.indices[span], offsets - offsets[0]),
            shape=(len(offsets) - 1, len(idf)),
        )
        weights[span] = transformer.transform(block, copy=False).data

    if counts.nnz:
        in_threads(weigh, blocks(np.diff(counts.indptr)))
    return csr_array((weights, counts.indices, counts.indptr), shape=counts.shape)
