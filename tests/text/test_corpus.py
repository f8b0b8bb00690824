from itertools import pairwise

import numpy as np
import pytest

from memgc_core.text.corpus import Corpus

STORES = [
    [],
    [""],
    ["a b a", "", " \t", "b\nc\u3000d", "我喜欢茶", "\0 a\0b \ud800"],
    [f"text {n} of {n % 7}" for n in range(5_000)],
]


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
