"""What a user might run in place of memgc: `python -m benchmarks.peers topn store.json`.

A peer only looks for duplicates. It ignores scopes, decay and contradictions, uses every core that
its library can, and imports nothing that it does not need.
"""

import gc
import json
import os
import re
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

_WORD = r"\w+"
_PERMUTATIONS = 128
_JACCARD = 0.8


def _vectors(texts: list[str]) -> Any:
    import numpy as np
    from sklearn.feature_extraction.text import TfidfVectorizer

    return TfidfVectorizer(token_pattern=_WORD, dtype=np.float32).fit_transform(texts)


def _words(texts: list[str]) -> Iterator[list[str]]:
    return map(re.compile(_WORD).findall, map(str.lower, texts))


def vectorize(texts: list[str]) -> str:
    """scikit-learn's TF-IDF, with nothing compared."""
    return f"{_vectors(texts).shape[0]:,} vectors"


def topn(texts: list[str]) -> str:
    """sparse-dot-topn: exact cosines, for up to 50 neighbours of each text."""
    from scipy.sparse import triu
    from sparse_dot_topn import sp_matmul_topn

    vectors = _vectors(texts)
    cosines = sp_matmul_topn(
        vectors, vectors.T.tocsr(), top_n=50, threshold=0.85, n_threads=os.cpu_count()
    )
    return f"{triu(cosines, k=1).nnz:,} pairs"


def datasketch(texts: list[str]) -> str:
    """MinHash in Python: approximate, and its candidates are not verified."""
    from datasketch import MinHash, MinHashLSH

    seen = MinHashLSH(threshold=_JACCARD, num_perm=_PERMUTATIONS)
    encoded = (list(map(str.encode, words)) for words in _words(texts))
    candidates = 0
    for number, signature in enumerate(MinHash.generator(encoded, num_perm=_PERMUTATIONS)):
        candidates += len(seen.query(signature))
        seen.insert(number, signature)
    return f"{candidates:,} candidate pairs"


def rensa(texts: list[str]) -> str:
    """MinHash in Rust: approximate, and flags texts without saying what they repeat."""
    from rensa import RMinHash, RMinHashLSH

    signatures = RMinHash.digest_matrix_from_token_sets(list(_words(texts)), _PERMUTATIONS, 0)
    bands = RMinHashLSH(_JACCARD, _PERMUTATIONS, 8)
    return f"{sum(bands.query_duplicate_flags_matrix_one_shot(signatures)):,} flagged"


PEERS = {peer.__name__: peer for peer in (vectorize, topn, datasketch, rensa)}


def main(peer: str, path: str) -> None:
    gc.disable()  # In the peer's favour: collecting a million lists of words is slow.
    texts = [record["content"] for record in json.loads(Path(path).read_text("utf-8"))]
    start = time.perf_counter()
    found = PEERS[peer](texts)
    print(f"{found}; {time.perf_counter() - start:.2f} s after loading")


if __name__ == "__main__":
    main(*sys.argv[1:])
