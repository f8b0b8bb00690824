"""Proposes texts whose words are mostly in another text. Rare words count for more."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csc_array, csr_array

from memgc_core.analysis.similarity.arrays import Floats, Ints, blocks, in_threads
from memgc_core.analysis.similarity.vectors import count_features, smooth_idf
from memgc_core.text.compare.passage import terms_of
from memgc_core.text.corpus import Corpus
from memgc_core.text.lexicon import Lexicon

# The share of a text's weight that another must have, by the number of terms in the text.
_SIZES, _NEEDED = (3, 4, 8, 14, 22), (1.0, 0.7, 0.58, 0.45, 0.37)
# A much longer text has many words by chance, so each doubling of length asks this much more.
_PER_DOUBLING = 0.09
_LONGEST_RATIO = 12
# A word is rare if this many texts have it at most: the first in a small scope, falling to the
# second in a large one, so that the work for a scope stays near `_WORK` for each word of a text.
_RARE_IN_SMALL, _RARE_IN_LARGE, _WORK = 64, 4, 200_000


class Leads(NamedTuple):
    """Rows that may be repeated by other rows of their scope."""

    rows: Ints
    others: Ints
    scores: Floats
    """How much of the row the other says, from 0 to 1."""


Proposer = Callable[[Corpus], Leads]
"""A source of leads. Those of one scope must not depend on any other scope."""


def shares_enough(shared: Any, total: Any, size: Any, other_size: Any) -> Any:
    """Whether another text has enough of a text's `total` weight. Takes numbers or arrays."""
    ratio = other_size / size
    needed = np.interp(size, _SIZES, _NEEDED) + _PER_DOUBLING * np.log2(np.fmax(ratio, 1))
    return (shared >= np.fmin(needed, 1) * total) & (size > 1) & (ratio <= _LONGEST_RATIO)


def shared_words(corpus: Corpus, lexicon: Lexicon) -> Leads:
    by_feature = count_features(corpus.words.expand(lexicon.per_word(terms_of)), corpus.scopes)
    by_feature.data = np.ones(by_feature.nnz, np.int32)
    frequency = np.diff(by_feature.indptr)
    scope_size = np.bincount(corpus.scopes)[
        corpus.scopes[by_feature.indices[by_feature.indptr[:-1]]]
    ]
    # Whole numbers, so that the order of a sum, which follows other scopes, cannot change it.
    weights = (100 * smooth_idf(frequency, scope_size)).astype(np.int32)
    is_rare = frequency <= np.clip(_WORK // scope_size, _RARE_IN_LARGE, _RARE_IN_SMALL)
    matrix = by_feature.tocsr()
    sizes, totals = np.diff(matrix.indptr), np.maximum(matrix @ weights, 1)

    def is_enough(a: Ints, b: Ints, shared: Ints) -> Ints:
        return np.flatnonzero(shares_enough(shared, totals[a], sizes[a], sizes[b]) & (a != b))

    def leads(a: Ints, b: Ints) -> Leads:
        parts = blocks(sizes[a] + sizes[b])
        found = in_threads(lambda part: matrix[a[part]].multiply(matrix[b[part]]) @ weights, parts)
        shared = np.concatenate([np.empty(0, np.int32), *found])
        kept = is_enough(a, b, shared)
        return Leads(a[kept], b[kept], shared[kept] / totals[a[kept]])

    linking = np.flatnonzero(is_rare & (frequency > 1))
    postings = by_feature[:, linking].T
    asking = csr_array(postings.T.multiply(weights[linking]))
    common = matrix @ (weights * ~is_rare)
    found = [leads(*_with_longest(matrix, by_feature, np.flatnonzero(common == totals)))]
    for block in blocks(matrix @ (frequency * is_rare)):
        rare = (asking[block] @ postings).tocoo()
        a, b = rare.row + block.start, rare.col
        possible = is_enough(a, b, rare.data + common[a])
        found.append(leads(a[possible], b[possible]))
    return Leads(*map(np.concatenate, zip(*found, strict=True)))


def _with_longest(matrix: csr_array, by_feature: csc_array, rows: Ints) -> tuple[Ints, Ints]:
    """Pair each of some rows that have no rare word with the longest row that has its rarest."""
    count, sizes = matrix.shape[0], np.diff(matrix.indptr).astype(np.int64)
    if not len(rows):
        return rows, rows
    by_length = np.argsort(sizes, kind="stable").astype(np.int32)
    ranks = np.argsort(by_length).astype(np.int32)[by_feature.indices]
    longest = by_length[np.maximum.reduceat(ranks, by_feature.indptr[:-1])]
    by_rarity = np.diff(by_feature.indptr) * np.int64(count) + longest
    parts = (matrix[rows[block]] for block in blocks(sizes[rows]))
    rarest = [np.minimum.reduceat(by_rarity[own.indices], own.indptr[:-1]) for own in parts]
    return rows, np.concatenate(rarest) % count
