"""Whole stores: order, scopes, crowds of rivals, and the check of one new text."""

import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memgc_core.text.compare.clashes import Sentence, find_clash
from memgc_core.text.judge import Overlap
from memgc_core.text.lexicon import load_lexicon
from memgc_core.text.phrases import sentences
from memgc_core.text.same import canonical
from memgc_core.text.topics import Topics
from tests.text.helpers import conflicts_in, judge_of
from tests.text.test_clashes import CLASHES, COMPATIBLE

MIXED = list(dict.fromkeys(text for *_, a, b in CLASHES + COMPATIBLE for text in (a, b)))
JOINTS = [". ", ", but ", " and ", "\n- "]


def rows_of(conflicts):
    return sorted((conflict.older, conflict.newer) for conflict in conflicts)


def test_the_later_assertion_is_the_newer_side():
    judge = judge_of(["Ivo lives in Graz", "Ivo lives in Turku"])
    assert rows_of(judge.conflicts(np.array([9.0, 1.0]))) == [(1, 0)]
    assert rows_of(judge.conflicts(np.array([np.nan, np.nan]))) == [(0, 1)]


def test_only_the_label_of_a_meaning_takes_part():
    texts = ["Ivo lives in Graz", "Ivo lives in Turku", "Ivo lives in Graz."]
    assert rows_of(judge_of(texts).conflicts(np.array([3.0, 2.0, 3.0]))) == [(1, 0)]


@pytest.mark.parametrize("size", [5, 2_000])
@pytest.mark.parametrize("template", ["Ivo lives in Town{}", "The upload limit is {} files"])
def test_each_older_value_is_paired_with_the_newest_alone(template, size):
    texts = [template.format(n) for n in range(size)]
    assert rows_of(conflicts_in(texts)) == [(n, size - 1) for n in range(size - 1)]
    assert len(judge_of(texts).paraphrases()[0]) < 3 * size


def test_a_denial_is_found_in_a_crowd_of_numbered_subjects():
    texts = [f"Locker {n} is reserved" for n in range(500)] + ["Locker 77 is not reserved"]
    assert rows_of(conflicts_in(texts)) == [(77, 500)]


def test_a_scope_is_judged_as_if_it_were_alone():
    others = random.Random(3).sample(MIXED, 120)
    alone = conflicts_in(MIXED)
    beside = conflicts_in(others + MIXED, [0] * len(others) + [1] * len(MIXED))
    shift = len(others)
    assert all((c.older < shift) == (c.newer < shift) for c in beside)
    moved = [c._replace(older=c.older - shift, newer=c.newer - shift) for c in beside]
    assert len(alone) > 50
    assert sorted(c for c in moved if c.older >= 0) == sorted(alone)


def test_an_empty_corpus_has_no_findings():
    assert conflicts_in([]) == []


@pytest.mark.parametrize("seed", range(6))
def test_the_index_hides_nothing_that_the_rules_accept(seed):
    rng, lexicon = random.Random(seed), load_lexicon()
    pool = [text for *_, a, b in rng.sample(CLASHES + COMPATIBLE, 50) for text in (a, b)]
    pool += [f"{rng.choice(pool)}{rng.choice(JOINTS)}{rng.choice(pool)}" for _ in range(30)]
    texts = list(dict.fromkeys(pool))
    rng.shuffle(texts)
    meanings = judge_of(texts).meanings()
    read = [
        (row, Sentence(words, lexicon, opens=n == 0), Topics.of(words, lexicon))
        for row, text in enumerate(texts)
        if meanings[row] == row
        for n, words in enumerate(map(str.split, sentences(text, lexicon)))
    ]
    expected = set()
    for row, older, topics in read:
        clashes = [
            (r, c)
            for r, newer, others in read
            if r > row and topics.meets(others) and (c := find_clash(older, newer))
        ]
        if clashes and not clashes[-1][1].is_loose:
            expected.add((row, clashes[-1][0]))
    assert len(expected) > 15
    assert expected <= set(rows_of(conflicts_in(texts)))


ODD_WORDS = """is not no the of to and if : , . ? ( ) ` ' " - | 's n't 1. 0 5 1,000 May 31 pm $ kg
    used going instead İ ² 不 。 🐢 é ٣ likes lives in from by born was has A I e-mail"""
PIECES = [*ODD_WORDS.split(), "\n", "9" * 400]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=9), st.sampled_from(PIECES), st.integers(0, 9))
def test_any_text_can_be_judged(pieces, extra, place):
    lexicon = load_lexicon()
    changed = [*pieces[:place], extra, *pieces[place + 1 :]]
    texts = list(dict.fromkeys([" ".join(pieces), " ".join(changed), "".join(pieces)]))
    judge = judge_of(texts)
    assert all(c.older < c.newer for c in judge.conflicts(np.arange(len(texts), dtype=float)))
    for row, text in enumerate(texts):
        is_same = canonical(text, lexicon) == canonical(texts[0], lexicon)
        for alike in (True, False):
            assert (judge.overlap(0, row, alike) is Overlap.SAME) == is_same
        assert all(0 <= start < end <= len(text) for _, start, end in lexicon.spans(text))
