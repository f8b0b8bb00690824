"""Which sentences and rows of a corpus are worth comparing. There is no grammar here.

In a scope of ordinary size, every two sentences that share a topic are a pair. In a larger scope
they must also share a rare word, or be equal but for a last value.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, triu

from memgc_core.text.corpus import Corpus, Tokens, running_sum
from memgc_core.text.features import by_feature
from memgc_core.text.lexicon import Lexicon
from memgc_core.text.phrases import count_synonyms, line_breaks
from memgc_core.text.topics import (
    MOST_NAMES,
    Profile,
    are_few,
    share_all_but_one,
    share_enough,
    topics_of,
    undoes,
)

Ints = NDArray[np.int64]
Keys = NDArray[np.uint64]
Pairs = tuple[Ints, Ints]

ORDINARY_SCOPE = 600
"""In sentences."""
MOST_PARTNERS = 24
"""A sentence with more, such as a line of a template, is paired with only the closest few."""
_CLOSEST = 4
_RARE = 4
"""In a larger scope, a word is rare if at most this many sentences have it."""
_NEWEST = 2
"""How many of the newest sentences with one key each older one is paired with."""
_WORDS_IN_SYNONYM = 3
"""So many unshared words may prove to be one, once "science fiction" is read as "sci-fi"."""
_LONGEST_VALUE = 4
_BLOCK = 1 << 16


class Sentences:
    """A corpus cut as `phrases.sentences` cuts a text."""

    def __init__(self, corpus: Corpus, lexicon: Lexicon) -> None:
        self._texts, words = corpus.texts, corpus.words
        ends = np.array(list(map(lexicon.ends_sentence, words.vocabulary)), bool)
        is_start = np.ones(len(words.ids) + 1, bool)
        is_start[1:-1] = ends[words.ids[:-1]]
        is_start[words.offsets] = True
        for row, text in enumerate(corpus.texts):
            if "\n" in text:
                is_start[words.offsets[row] + np.array(line_breaks(text), int)] = True
        self.words = Tokens(words.vocabulary, words.ids, np.flatnonzero(is_start))
        self.rows: Ints = np.searchsorted(words.offsets, self.words.offsets[:-1], "right") - 1
        self.first_of_row: Ints = np.searchsorted(self.rows, np.arange(len(corpus) + 1))
        self.scopes: Ints = corpus.scopes[self.rows].astype(np.int64)

    def __len__(self) -> int:
        return len(self.rows)

    def differ(self, a: Ints, b: Ints) -> NDArray[np.bool_]:
        """For each pair, whether the two are not the same word for word."""
        words = len(self.words.vocabulary)
        keys, found = _random_keys(words + np.diff(self.words.offsets).max(initial=0)), []
        for ids, offsets in self.words.blocks():
            places = np.arange(len(ids)) - np.repeat(offsets[:-1], np.diff(offsets))
            found.append(np.diff(running_sum(keys.take(ids) * keys.take(words + places))[offsets]))
        in_order = np.concatenate(found)
        return np.asarray(in_order[a] != in_order[b])

    def of_row(self, row: int) -> range:
        return range(self.first_of_row.item(row), self.first_of_row.item(row + 1))

    def spelled_out(self, sentence: int) -> tuple[str, bool]:
        """Its text, and whether it opens its row."""
        row = self.rows.item(sentence)
        if len(together := self.of_row(row)) == 1:
            return self._texts[row], True
        start, end = self.words.offsets[sentence : sentence + 2].tolist()
        words = map(self.words.vocabulary.__getitem__, self.words.ids[start:end].tolist())
        return " ".join(words), sentence == together.start


class Candidates:
    def __init__(self, sentences: Sentences, lexicon: Lexicon) -> None:
        self.sentences, self._lexicon = sentences, lexicon
        self._topics = self.sentences.words.expand(lexicon.per_word(topics_of))
        terms = self._topics.expand(lambda topic: (topic.stem, *topic.families))
        self._term_ids = {term: number for number, term in enumerate(terms.vocabulary)}
        self._terms = _incidence(terms.ids, terms.offsets, len(terms.vocabulary))
        self._openings = self._first_topics(len(terms.vocabulary))

        vocabulary = self._topics.vocabulary
        # By the id of a topic.
        self._stems = np.array([self._term_ids[topic.stem] for topic in vocabulary], np.int32)
        self._is_name = np.array([topic.is_name for topic in vocabulary], bool)
        self._takes_value = np.array([topic.takes_value for topic in vocabulary], bool)
        ids, offsets, width = self._topics.ids, self._topics.offsets, 2 * len(self._term_ids)
        distinct = _incidence((2 * self._stems + self._is_name)[ids], offsets, width)
        names = distinct @ (np.arange(width, dtype=np.int32) % 2)
        self._sizes = np.diff(distinct.indptr) - names + np.minimum(names, MOST_NAMES)
        words = self.sentences.words
        undoing = np.fromiter(map(lexicon.per_word(undoes), words.vocabulary), np.int32)
        takes_value = self._topics.sums(self._takes_value.astype(np.int32))
        self._profile = Profile(self._sizes, words.sums(undoing) > 0, takes_value > 0)

    @cached_property
    def sharing_words(self) -> Pairs:
        """The pairs that do not depend on when anything was written."""
        scopes = self.sentences.scopes
        is_ordinary = np.bincount(scopes)[scopes] <= ORDINARY_SCOPE
        _, key, copies = np.unique(self._stem_keys, return_inverse=True, return_counts=True)
        features = by_feature(self._terms, scopes)
        counts = np.diff(features.indptr)
        useful = (is_ordinary & (copies[key] <= MOST_PARTNERS))[features.indices]
        useful |= np.repeat(counts <= _RARE, counts)
        features.data = useful & np.repeat(counts > 1, counts)
        features.eliminate_zeros()
        features = features.astype(np.int32)
        matrix = features.tocsr()
        found = [(np.empty(0, np.int64),) * 3]
        for start in range(0, len(scopes), _BLOCK):
            product = triu(matrix[start : start + _BLOCK] @ features.T, start + 1).tocoo()
            a, b, shared = product.row + np.int64(start), product.col, product.data
            recount = ~is_ordinary[a]
            shared[recount] = _shared(self._terms, a[recount], self._terms, b[recount])
            keep = self._meet(a, b, shared)
            found.append((a[keep], b[keep], shared[keep]))
        a, b, shared = map(np.concatenate, zip(*found, strict=True))
        return _closest(a, b, shared / np.maximum(self._sizes[a], self._sizes[b]))

    def rivals(self, ages: Ints) -> Pairs:
        """Older and newer sentences that may clash. `ages` ranks them, and -1 leaves one out."""
        members, keys = map(np.concatenate, zip(*self._keys(), strict=True))
        members, keys = members[ages[members] >= 0], keys[ages[members] >= 0]
        older, newer = _with_leaders(members, keys, -ages[members], _NEWEST)
        differ = self.sentences.differ(older, newer)
        older, newer = older[differ], newer[differ]
        keep = self._meet(older, newer, _shared(self._terms, older, self._terms, newer))
        a, b = self.sharing_words
        a, b = np.concatenate([a, older[keep]]), np.concatenate([b, newer[keep]])
        keep = (ages[a] >= 0) & (ages[b] >= 0)
        a, b = a[keep], b[keep]
        return distinct_pairs(np.where(ages[a] < ages[b], a, b), np.where(ages[a] < ages[b], b, a))

    def mostly_alike(self) -> Pairs:
        """Rows of one sentence each, with most of their topics in common."""
        a, b = self.sharing_words
        rows = self.sentences.rows
        is_alone = np.diff(self.sentences.first_of_row)[rows] == 1
        is_close = 5 * _shared(self._terms, a, self._terms, b) >= 3 * np.maximum(
            self._sizes[a], self._sizes[b]
        )
        a, b = (side[is_alone[a] & is_alone[b] & is_close] for side in (a, b))
        stems = _incidence(self._stems[self._topics.ids], self._topics.offsets, len(self._term_ids))
        shared, sizes = _shared(stems, a, stems, b), np.diff(stems.indptr)
        synonyms = np.zeros(len(sizes), int)
        for n in np.union1d(a, b).tolist():
            synonyms[n] = count_synonyms(self.sentences.spelled_out(n)[0], self._lexicon)
        # One more is allowed for, since a time or a verb can be respelled too.
        allowance = _WORDS_IN_SYNONYM * (1 + synonyms[a] + synonyms[b])
        keep = are_few(sizes[a] + sizes[b] - 2 * shared - allowance, shared)
        return rows[a[keep]], rows[b[keep]]

    def _first_topics(self, width: int) -> csr_array:
        topics, has_topic = self._topics, np.diff(self._topics.offsets) > 0
        firsts = topics.ids[topics.offsets[:-1][has_topic]]
        terms = Tokens(topics.vocabulary, firsts, np.append(0, np.cumsum(has_topic))).expand(
            lambda topic: [self._term_ids[term] for term in (topic.stem, *topic.families)]
        )
        return _incidence(np.array(terms.vocabulary, np.int64)[terms.ids], terms.offsets, width)

    @cached_property
    def _key_of_topic(self) -> Keys:
        return _random_keys(len(self._term_ids))[self._stems]

    @cached_property
    def _stem_keys(self) -> Keys:
        """Equal for sentences of one scope that have the same stems."""
        return self._topics.sums(self._key_of_topic) + self.sentences.scopes.astype(np.uint64)

    def _keys(self) -> Iterator[tuple[Ints, Keys]]:
        """Sentences with a key: first for all their stems, then for those before a last value.

        A value is a few names, or a few words after one such as "colour" or "lives".
        """
        ids, ends, sizes = self._topics.ids, self._topics.offsets[1:], np.diff(self._topics.offsets)
        members, keys, all_names = np.arange(len(sizes)), self._stem_keys, np.ones(len(sizes), bool)
        yield members, keys
        for size in range(1, _LONGEST_VALUE + 1):
            long_enough = sizes[members] > size
            members, keys = members[long_enough], keys[long_enough]
            all_names = all_names[long_enough]
            value = ends[members] - size
            keys = keys - self._key_of_topic[ids[value]]
            all_names &= self._is_name[ids[value]]
            has_subject = sizes[members] - size > 1
            chosen = self._takes_value[ids[value - 1]] & (all_names | (has_subject & (size <= 2)))
            chosen |= all_names & has_subject
            yield members[chosen], ~keys[chosen]

    def _profiles(self, sentences: Ints) -> Profile:
        return Profile(*(column[sentences] for column in self._profile))

    def _meet(self, a: Ints, b: Ints, shared: Ints) -> NDArray[np.bool_]:
        """`Topics.meets`, for sentences of two rows."""
        profiles = self._profiles(a), self._profiles(b)
        meet: NDArray[np.bool_] = share_enough(shared, *profiles)
        meet &= self.sentences.rows[a] != self.sentences.rows[b]
        doubtful = meet & ~share_all_but_one(shared, *profiles)
        a, b, openings, terms = a[doubtful], b[doubtful], self._openings, self._terms
        meet[doubtful] = _shared(openings, a, terms, b) + _shared(openings, b, terms, a) > 0
        return meet


def rows_by_words(corpus: Corpus, parts_of: Callable[[str], Sequence[str]]) -> list[list[int]]:
    """Groups of rows of one scope whose words have the same parts, in any order."""
    parts = Tokens.of([list(map(parts_of, corpus.words.vocabulary))])
    keys = corpus.words.sums(parts.sums(_random_keys(len(parts.vocabulary))))
    keys += corpus.scopes.astype(np.uint64)
    order = np.argsort(keys)
    repeats = np.diff(keys[order]) == 0
    rows = order[np.append(repeats, False) | np.append(False, repeats)] if len(keys) else order
    rows = rows[np.lexsort((rows, keys[rows]))]
    cuts = [0, *(np.flatnonzero(np.diff(keys[rows])) + 1).tolist(), len(rows)]
    return [rows[start:end].tolist() for start, end in pairwise(cuts) if end > start]


def distinct_pairs(a: Ints, b: Ints) -> Pairs:
    codes = np.unique(a[a != b].astype(np.int64) << 32 | b[a != b])
    return codes >> 32, codes & 0xFFFFFFFF


def _incidence(ids: NDArray[np.integer], offsets: Ints, width: int) -> csr_array:
    """It sorts `ids` in place."""
    entries = np.ones(len(ids), bool), ids, offsets.astype(np.int32)
    matrix = csr_array(entries, shape=(len(offsets) - 1, width))
    matrix.sum_duplicates()
    return matrix


def _shared(left: csr_array, a: Ints, right: csr_array, b: Ints) -> Ints:
    """How many columns row `a[i]` of one matrix and row `b[i]` of the other have in common."""
    blocks = (slice(start, start + _BLOCK) for start in range(0, len(a), _BLOCK))
    counts = [np.diff(left[a[block]].multiply(right[b[block]]).indptr) for block in blocks]
    return np.concatenate([np.empty(0, np.int64), *counts])


def _random_keys(count: int) -> Keys:
    """Sums of these are compared only for equality, so their values decide nothing."""
    return np.random.default_rng(0).integers(0, 1 << 64, count, np.uint64)


def _places_in_runs(values: NDArray[np.integer]) -> Ints:
    """0, 1, 2 and so on along each run of equal values."""
    places = np.arange(len(values))
    starts = np.ones(len(values), bool)
    starts[1:] = values[1:] != values[:-1]
    return places - np.maximum.accumulate(np.where(starts, places, 0))


def _with_leaders(members: Ints, keys: Keys, ranks: Ints, count: int) -> Pairs:
    """Pair each member with the `count` first in rank among those with its key."""
    _, key, counts = np.unique(keys, return_inverse=True, return_counts=True)
    is_shared = counts[key] > 1
    members, keys, ranks = members[is_shared], keys[is_shared], ranks[is_shared]
    order = np.lexsort((members, ranks, keys))
    members, places = members[order], _places_in_runs(keys[order])
    followers = [np.flatnonzero(places > n) for n in range(count)]
    leaders = [found - places[found] + n for n, found in enumerate(followers)]
    return members[np.concatenate(followers)], members[np.concatenate(leaders)]


def _closest(a: Ints, b: Ints, closeness: NDArray[np.float64]) -> Pairs:
    """Thin the pairs in which both sentences have more than `MOST_PARTNERS` partners."""
    sides, others = np.concatenate([a, b]), np.concatenate([b, a])
    order = np.lexsort((others, -np.tile(closeness, 2), sides))
    is_close = np.empty(len(sides), bool)
    is_close[order] = _places_in_runs(sides[order]) < _CLOSEST
    has_few = np.bincount(sides) <= MOST_PARTNERS
    keep = has_few[a] | has_few[b] | (is_close[: len(a)] & is_close[len(a) :])
    return a[keep], b[keep]
