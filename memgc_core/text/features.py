"""A *feature* is one term in one scope, so texts of different scopes share none."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array, csr_array


def by_feature(by_term: csr_array, scopes: NDArray[np.integer[Any]]) -> csc_array:
    """Split each column of a matrix of texts by terms into one for each scope that has the term."""
    has_several = scopes.max(initial=0) > 0
    by_scope = np.argsort(scopes, kind="stable").astype(np.int32)
    # Transposing is a counting sort. It leaves each term's rows in runs, one for each scope.
    counts = (by_term[by_scope] if has_several else by_term).tocsc()
    counts.sum_duplicates()
    if not has_several:
        return counts
    opens_feature = np.diff(scopes[by_scope][counts.indices], prepend=-1) != 0
    opens_feature[counts.indptr[:-1]] = True
    starts = np.flatnonzero(opens_feature).astype(np.int32)
    columns = (counts.data, by_scope[counts.indices], np.append(starts, np.int32(counts.nnz)))
    return csc_array(columns, shape=(len(scopes), len(starts)))
