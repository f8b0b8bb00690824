from itertools import pairwise, product

import numpy as np
import pytest

from memgc_core.text import corpus
from memgc_core.text.candidates import Sentences
from memgc_core.text.corpus import Corpus
from memgc_core.text.lexicon import load_lexicon

STORES = [
    [],
    [""],
    ["a b a", "", " \t", "b\nc\u3000d", "我喜欢茶", "\0 a\0b \ud800"],
    [f"text {n} of {n % 7}" for n in range(5_000)],
]


@pytest.fixture(autouse=True, params=[2, 1 << 16])
def block_size(request, monkeypatch):
    monkeypatch.setattr(corpus, "_BLOCK_TOKENS", request.param)


def spelled_out(tokens):
    return [
        [tokens.vocabulary[token] for token in tokens.ids[start:stop]]
        for start, stop in pairwise(tokens.offsets)
    ]


def corpus_of(texts):
    return Corpus(texts, np.zeros(len(texts), np.int32))


@pytest.mark.parametrize("texts", STORES)
def test_words_are_those_of_split_each_listed_once(texts):
    words = corpus_of(texts).words
    assert spelled_out(words) == [text.split() for text in texts]
    assert sorted(words.vocabulary) == sorted({word for text in texts for word in text.split()})


@pytest.mark.parametrize("texts", STORES)
def test_expanding_asks_once_about_each_word(texts):
    asked = []

    def letters(word):
        asked.append(word)
        return list(word.replace("a", ""))

    words = corpus_of(texts).words
    expected = [list("".join(text.split()).replace("a", "")) for text in texts]
    assert spelled_out(words.expand(letters)) == expected
    assert sorted(asked) == sorted(words.vocabulary)


@pytest.mark.parametrize("texts", STORES)
def test_a_text_sums_the_values_of_its_words(texts):
    words = corpus_of(texts).words
    sums = words.sums(np.array(list(map(len, words.vocabulary)), np.int32))
    assert sums.tolist() == [len("".join(text.split())) for text in texts]


def test_sentences_differ_unless_their_words_are_in_one_order():
    texts = [" ".join(words) for words in product(["ann", "bo", "cy"], repeat=4)]
    sentences = Sentences(corpus_of([*texts, "ann  ann ann ann"]), load_lexicon())
    a, b = np.triu_indices(len(sentences), 1)
    same = ~sentences.differ(a, b)
    assert (a[same].tolist(), b[same].tolist()) == ([0], [len(texts)])
