"""The text layer's answers about the rows of one corpus."""

import re
from collections import Counter
from collections.abc import Callable
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memgc_core.text.candidates import Candidates, Pairs, Sentences, distinct_pairs, rows_by_words
from memgc_core.text.compare.clashes import Clash, Sentence, find_clash
from memgc_core.text.compare.coverage import adds_only
from memgc_core.text.compare.likeness import Wording, are_similar
from memgc_core.text.corpus import Corpus
from memgc_core.text.lexicon import MOST_WORDS, Lexicon
from memgc_core.text.memo import cached_method, memoised
from memgc_core.text.same import canonical, fixed_words
from memgc_core.text.topics import is_topic

_LETTER_OR_NUMBER = re.compile(r"\d+|[^\W_]")
_CACHED = 1 << 12
_MOST_REORDERINGS = 8
"""Among rows with the same words, each is compared with at most this many."""
_MOST_LOOSE_VALUES = 2
"""A loosely framed slot with more values than this in one scope is a list or a log."""


Clashes = dict[int, tuple[int, Clash]]
"""For a sentence, the newest that contradicts it, and how."""


class Overlap(Enum):
    SAME = auto()
    SIMILAR = auto()
    DISTINCT = auto()


class Conflict(NamedTuple):
    older: int
    newer: int
    kind: str
    confidence: float
    reason: str


class Judge:
    """Reads only the rows that reach a candidate pair, and never relates different scopes."""

    def __init__(self, corpus: Corpus, lexicon: Lexicon) -> None:
        self._corpus, self._lexicon = corpus, lexicon
        self._sentence = cached_method(self._read_sentence, _CACHED)
        self._wording = cached_method(self._read_wording, _CACHED)

    def meanings(self) -> NDArray[np.int32]:
        """For each row, the lowest row with the same text, as `same` defines it."""
        return self._meanings

    def paraphrases(self) -> Pairs:
        """Pairs of meanings that may say the same in other words. `overlap` decides."""
        pairs = [
            (row, other)
            for parts_of in (self._lexicon.per_word(_topic_stems), _letters_of_word)
            for rows in rows_by_words(self._corpus, parts_of)
            for place, row in enumerate(rows)
            for other in rows[: min(place, _MOST_REORDERINGS)]
        ]
        sides = np.array(pairs, np.int64).reshape(-1, 2).T
        a, b = self._meanings[np.hstack([sides, self._candidates.mostly_alike()])].astype(np.int64)
        return distinct_pairs(np.minimum(a, b), np.maximum(a, b))

    def overlap(self, keep: int, other: int, alike: bool) -> Overlap:
        """How far two rows repeat each other.

        `alike` says that something else vouches for the pair, such as its TF-IDF cosine. It is
        then similar unless the rows are shown to be different facts.
        """
        if self._meanings.item(keep) == self._meanings.item(other):
            return Overlap.SAME
        similar = are_similar(self._wording(keep), self._wording(other), alike)
        return Overlap.SIMILAR if similar else Overlap.DISTINCT

    def has_more(self, row: int, other: int) -> bool:
        """Whether the first of two similar rows has every word of the other, and more."""
        return adds_only(self._wording(row), self._wording(other))

    def conflicts(self, asserted: NDArray[np.float64]) -> list[Conflict]:
        """Each sentence with the newest that contradicts it, among rows that label a meaning."""
        return self.conflicts_from(self.clashes(self.rivals(asserted)))

    def rivals(
        self, asserted: NDArray[np.float64], left_out: NDArray[np.bool_] | None = None
    ) -> Pairs:
        """Sentences, each with the newer ones that may contradict it, from the newest down.

        `asserted` is when each row's meaning was last asserted, or NaN. Ties go by row.
        """
        sentences = self._sentences
        rank = np.empty(len(asserted), np.int64)
        rank[np.argsort(np.fmax(asserted, -np.inf), kind="stable")] = np.arange(len(rank))
        if left_out is not None:
            rank[left_out] = -1
        ages = np.where(self._meanings == np.arange(len(rank)), rank, -1)[sentences.rows]
        older, newer = self._candidates.rivals(ages)
        # A scope at a time, so that its sentences are still in the cache.
        newest_first = np.lexsort((newer, -ages[newer], older, sentences.scopes[older]))
        return older[newest_first], newer[newest_first]

    def drop_index(self) -> None:
        """Free what `rivals` and `paraphrases` search. Asking either again builds it anew."""
        del self._candidates

    def clashes(self, rivals: Pairs) -> Clashes:
        return first_clashes(rivals[0].tolist(), rivals[1].tolist(), self._sentence)

    def conflicts_from(self, found: Clashes) -> list[Conflict]:
        rows = self._sentences.rows
        rivals = Counter(b for b, _ in found.values())
        best: dict[tuple[int, int], Clash] = {}
        for a, (b, clash) in found.items():
            if clash.is_loose and rivals[b] >= _MOST_LOOSE_VALUES:
                continue
            pair = rows.item(a), rows.item(b)
            if pair not in best or clash.confidence > best[pair].confidence:
                best[pair] = clash
        return [Conflict(*pair, x.kind, x.confidence, x.reason) for pair, x in best.items()]

    def spelled_out(self, number: int) -> tuple[str, bool]:
        """A sentence, and whether it opens its text."""
        return self._sentences.spelled_out(number)

    @cached_property
    def _sentences(self) -> Sentences:
        return Sentences(self._corpus, self._lexicon)

    @cached_property
    def _candidates(self) -> Candidates:
        return Candidates(self._sentences, self._lexicon)

    @cached_property
    def _meanings(self) -> NDArray[np.int32]:
        corpus, lexicon = self._corpus, self._lexicon
        labels = np.arange(len(corpus), dtype=np.int32)
        for rows in rows_by_words(corpus, lexicon.per_word(fixed_words)):
            first: dict[tuple[int, str], int] = {}
            for row in rows:
                key = corpus.scopes.item(row), canonical(corpus.texts[row], lexicon)
                labels[row] = first.setdefault(key, row)
        return labels

    def _read_sentence(self, number: int) -> Sentence:
        text, opens = self._sentences.spelled_out(number)
        return Sentence(text.split(), self._lexicon, opens=opens)

    def _read_wording(self, row: int) -> Wording:
        return Wording(list(map(self._sentence, self._sentences.of_row(row))), self._lexicon)


def letters_of(word: str) -> list[str]:
    """So that texts meet which differ only in case, marks and spacing."""
    return _LETTER_OR_NUMBER.findall(word.lower())


_letters_of_word = memoised(letters_of, MOST_WORDS)


def _topic_stems(word: str, lexicon: Lexicon) -> list[str]:
    return [token.stem for token in lexicon.split(word) if is_topic(token)]


def first_clashes(
    older: list[int], newer: list[int], sentence: Callable[[int], Sentence]
) -> Clashes:
    found: Clashes = {}
    for a, b in zip(older, newer, strict=True):
        if a not in found and (clash := find_clash(sentence(a), sentence(b))):
            found[a] = b, clash
    return found
