"""The parts of analysing one scope that need only its texts, which workers therefore share.

Each method hands work out early, and returns something to ask for the answer later.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cache, partial
from typing import TypeVar

import numpy as np

from memgc_core.analysis.similarity import SimilarityIndex
from memgc_core.analysis.similarity.arrays import Ints
from memgc_core.analysis.workers import Task, Workers
from memgc_core.text.candidates import Pairs
from memgc_core.text.compare.clashes import Sentence
from memgc_core.text.corpus import Corpus, Tokens
from memgc_core.text.judge import Clashes, Judge, first_clashes
from memgc_core.text.lexicon import Lexicon, load_lexicon

Item = TypeVar("Item", bound=Hashable)
T = TypeVar("T")

# About a tenth of a second of work, so that nobody waits long for the last task.
_TEXTS_IN_TASK = 2_000
_PAIRS_IN_TASK = 2_000


class TextWork:
    def __init__(self, workers: Workers, word_lists: str | None) -> None:
        self._workers, self._word_lists = workers, word_lists

    def ahead(
        self, read: Callable[[Item, Lexicon], T], likely: Iterable[Item]
    ) -> Callable[[Item], T]:
        """`read` for any item, such as a text, with the `likely` ones read in advance."""
        lexicon = load_lexicon(self._word_lists)
        if not self._workers:
            return lambda item: read(item, lexicon)
        items = list(dict.fromkeys(likely))
        tasks = [
            self._workers.submit(_read_each, read, items[part], self._word_lists)
            for part in _slices(len(items), _TEXTS_IN_TASK)
        ]

        @cache
        def answers() -> dict[Item, T]:
            found = (answer for task in tasks for answer in self._workers.result(task))
            return dict(zip(items, found, strict=True))

        return lambda item: answers()[item] if item in answers() else read(item, lexicon)

    def similarity(self, corpus: Corpus, threshold: float) -> Task[SimilarityIndex]:
        given = corpus.words, corpus.scopes, threshold, self._word_lists
        return self._workers.submit(_index, *given)

    def result(self, task: Task[T]) -> T:
        return self._workers.result(task)

    def clashes(self, judge: Judge, rivals: Pairs) -> Callable[[], Clashes]:
        """What `judge.clashes(rivals)` gives."""
        if not self._workers:
            return partial(judge.clashes, rivals)
        tasks = []
        for part in _slices(len(rivals[0]), _PAIRS_IN_TASK):
            older, newer = (side[part] for side in rivals)
            numbers = np.union1d(older, newer)
            texts, opens = zip(*map(judge.spelled_out, numbers.tolist()), strict=True)
            given = older, newer, numbers, texts, opens, self._word_lists
            tasks.append(self._workers.submit(_clashes, *given))

        def merged() -> Clashes:
            found: Clashes = {}
            for task in tasks:
                for sentence, clash in self._workers.result(task).items():
                    found.setdefault(sentence, clash)
            return found

        return merged


def _slices(length: int, size: int) -> list[slice]:
    return [slice(start, start + size) for start in range(0, length, size)]


def _index(
    words: Tokens[str], scopes: Ints, threshold: float, word_lists: str | None
) -> SimilarityIndex:
    return SimilarityIndex(words.expand(load_lexicon(word_lists).terms), scopes, threshold)


def _read_each(
    read: Callable[[Item, Lexicon], T], items: list[Item], word_lists: str | None
) -> list[T]:
    lexicon = load_lexicon(word_lists)
    return [read(item, lexicon) for item in items]


def _clashes(
    older: Ints,
    newer: Ints,
    numbers: Ints,
    texts: Sequence[str],
    opens: Sequence[bool],
    word_lists: str | None,
) -> Clashes:
    """`texts` and `opens` describe the sentences with these `numbers`."""
    lexicon = load_lexicon(word_lists)
    sentences = {
        number: Sentence(text.split(), lexicon, opens=is_first)
        for number, text, is_first in zip(numbers.tolist(), texts, opens, strict=True)
    }
    return first_clashes(older.tolist(), newer.tolist(), sentences.__getitem__)
