import pickle
import random
import tracemalloc

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

from memgc_core.analysis.similarity import SimilarityIndex, arrays, candidates, keys, pairs
from memgc_core.text.corpus import Corpus

THRESHOLDS = [0.05, 0.3, 0.5, 0.7, 0.85, 0.95, 1.0]


def terms_of(word):
    """A word has no term, one or several, as in the real lexicon."""
    return [part for part in word.lower().split("-") if part]


def terms_in(text):
    return [term for word in text.split() for term in terms_of(word)]


def index_of(texts, scopes=None, threshold=0.85):
    scopes = np.array(scopes or [0] * len(texts), np.int32)
    index = SimilarityIndex(Corpus(texts, scopes).words.expand(terms_of), scopes, threshold)
    return pickle.loads(pickle.dumps(index))  # As it comes from a worker.


def everyone(texts):
    return np.ones(len(texts), bool)


def random_store(rng):
    """Texts of mixed lengths with edited copies, crowds and empty texts, in shuffled scopes."""
    words = [f"w{n}" for n in range(rng.choice([5, 40, 600]))] + ["-", "w1-w2", "W3"]
    zipf = [1 / (rank + 2) for rank in range(len(words))]
    lengths = rng.choice([[1, 2, 3], [4, 8, 14], [0, 1, 6, 12, 40, 150]])
    scope_count = rng.choice([1, 1, 3, 30])
    rows = {}
    while len(rows) < 120:
        scope = rng.randrange(scope_count)
        base = rng.choices(words, zipf, k=rng.choice(lengths))
        for _ in range(rng.choice([1, 1, 1, 1, 2, 3, 5, 45])):
            text = [word for word in base if rng.random() > 0.05]
            text += rng.choices([*words, f"u{len(rows)}"], k=rng.randrange(3))
            rng.shuffle(text)
            rows[" ".join(text), scope] = None
    shuffled = rng.sample(list(rows), len(rows))
    return [text for text, _ in shuffled], [scope for _, scope in shuffled]


def brute_force(texts, scopes):
    cosines = np.zeros((len(texts), len(texts)))
    for scope in set(scopes):
        rows = [row for row in range(len(texts)) if scopes[row] == scope]
        if any(terms_in(texts[row]) for row in rows):
            vectors = TfidfVectorizer(analyzer=terms_in).fit_transform(texts[row] for row in rows)
            cosines[np.ix_(rows, rows)] = (vectors @ vectors.T).toarray()
    return cosines


def assert_same(found, cosines, wanted):
    assert [row for row, _ in found] == np.flatnonzero(wanted).tolist()
    assert np.allclose([cosine for _, cosine in found], cosines[wanted], rtol=0, atol=1e-9)


@pytest.mark.parametrize("seed", range(192))
def test_neighbours_are_those_of_brute_force(seed, monkeypatch):
    rng = random.Random(seed)
    if seed % 4:
        # Small limits send a small store down the paths that a large one takes.
        monkeypatch.setattr(arrays, "BLOCK", rng.choice([500, 4_000]))
        monkeypatch.setattr(keys, "MAX_PAIRS", rng.choice([0, 4, 30, 10_000]))
        monkeypatch.setattr(keys, "RARE", rng.choice([1, 3, 1_000]))
        monkeypatch.setattr(keys, "BLOCK", 100)
        monkeypatch.setattr(pairs, "AFFORDABLE", [1, 10**9][seed // 4 % 2])
        monkeypatch.setattr(candidates, "HEAVY", rng.choice([0, 0, 1e9]))
        monkeypatch.setattr(candidates, "POSTING_COST", rng.choice([0, 5, 1_000]))
        monkeypatch.setattr(pairs, "CROWD", rng.choice([0, 3, 1_000]))
    texts, scopes = random_store(rng)
    cosines = brute_force(texts, scopes).round(10)
    # One threshold is exactly some pair's cosine, which every bound has to let through.
    threshold = [*THRESHOLDS, rng.choice(cosines[cosines > 0.1])][seed // 4 % 8]
    alike = (cosines >= threshold) & ~np.eye(len(texts), dtype=bool)
    index = index_of(texts, scopes, threshold)

    assert index.matched().tolist() == np.flatnonzero(alike.any(axis=1)).tolist()
    some = np.array([rng.random() < 0.5 for _ in texts])
    for row in range(len(texts)):
        assert_same(index.neighbours(row, everyone(texts)), cosines[row], alike[row])
        assert_same(index.neighbours(row, some), cosines[row], alike[row] & some)
    a, b = np.array([rng.choices(range(len(texts)), k=200) for _ in "ab"])
    assert np.allclose(index.cosines(a, b), cosines[a, b], rtol=0, atol=1e-9)


@pytest.mark.parametrize("seed", range(5))
def test_a_scope_is_unmoved_by_other_scopes(seed):
    rng = random.Random(seed)
    texts = list(dict.fromkeys(random_store(rng)[0]))
    others, scopes = random_store(rng)
    alone = index_of(texts, threshold=0.5)
    together = index_of(others + texts, scopes + [99] * len(texts), threshold=0.5)
    assert len(alone.matched())
    for row in range(len(texts)):
        found = together.neighbours(len(others) + row, everyone(others + texts))
        shifted = [(other - len(others), cosine) for other, cosine in found]
        assert shifted == alone.neighbours(row, everyone(texts))


@pytest.mark.parametrize("texts", [[], [""], ["-", "- -"], ["tea"], ["tea", "-"]])
def test_stores_with_nothing_to_compare(texts):
    index = index_of(texts)
    assert index.matched().tolist() == []
    assert index.cosines([], []).tolist() == []
    assert all(index.neighbours(row, everyone(texts)) == [] for row in range(len(texts)))


@pytest.mark.parametrize("shared_words", [6, 60])
def test_a_crowd_is_answered_without_listing_its_pairs(shared_words):
    template = " ".join(f"w{n} " * 12 for n in range(shared_words))
    texts = [f"{template} u{n}" for n in range(4_000)]
    index = index_of(texts)
    tracemalloc.start()
    matched = index.matched()
    found = index.neighbours(1_234, everyone(texts))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(matched) == len(found) + 1 == 4_000
    assert peak < 100e6  # Its 16 million pairs alone would take 190 MB.


@pytest.mark.parametrize(("words", "repeats"), [(10, 6), (360, 1)])
@pytest.mark.parametrize("bare_template", [False, True])
def test_texts_that_are_not_quite_alike_are_not_all_compared(words, repeats, bare_template):
    """Any two score about 0.84, and each scores 0.92 with the bare template."""
    template = " ".join(f"w{n} " * repeats for n in range(words))
    texts = [template] * bare_template + [f"{template} u{n}" for n in range(3_000)]
    index = index_of(texts)
    found = [index.neighbours(row, everyone(texts)) for row in index.matched()]
    assert list(map(len, found)) == ([3_000] + [1] * 3_000 if bare_template else [])
    assert candidates.Candidates(index._vectors, 0.85).work.sum() < 3_000**2 / 10


@pytest.mark.parametrize("threshold", [0, -1, 1.01, float("nan")])
def test_a_threshold_out_of_range_is_refused(threshold):
    with pytest.raises(ValueError, match="above 0 and at most 1"):
        index_of(["tea"], threshold=threshold)
