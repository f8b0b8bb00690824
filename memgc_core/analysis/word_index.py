"""Texts by their words, for finding the few that a new text is worth comparing with."""

from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

Reader = Callable[[str], Iterable[str]]
"""Gives the terms of what stands between two spaces."""
Ints = NDArray[np.int64]
Rank = Callable[[Ints, Ints], Ints]
"""Scores texts by the weight that they share and their number of words. More is better."""

_CROWD = 2_000


class WordIndex:
    """Takes additions and removals. No answer depends on the order in which they came."""

    def __init__(self, readers: Iterable[Reader]) -> None:
        self._rows: dict[str, int] = {}
        self._texts: list[str] = []
        self._sizes, self._tiebreaks = array("q"), array("q")
        self._rows_with: dict[str, array[int]] = {}
        # Filed under raw words, a text is quick to add, and each word is read only once.
        self._words = {read: defaultdict[str, set[str]](set) for read in readers}
        self._frequencies: dict[Reader, dict[str, int]] = {read: {} for read in self._words}

    def __len__(self) -> int:
        return len(self._rows)

    def add(self, text: str) -> None:
        row, words, rows_with = len(self._texts), text.split(), self._rows_with
        self._rows[text] = row
        self._texts.append(text)
        self._sizes.append(len(words))
        self._tiebreaks.append(crc32(text.encode(errors="replace")))
        for word in set(words):
            if word not in rows_with:
                rows_with[word] = array("q")
                for read, by_term in self._words.items():
                    for term in read(word):
                        by_term[term].add(word)
            rows_with[word].append(row)
        self._recount(words, 1)

    def remove(self, text: str) -> None:
        row, words = self._rows.pop(text), text.split()
        self._texts[row] = ""
        for rows in map(self._rows_with.__getitem__, set(words)):
            del rows[bisect_left(rows, row)]
        self._recount(words, -1)

    def frequency(self, read: Reader, term: str) -> int:
        """How many texts have this term."""
        known = self._frequencies[read]
        if term not in known and term in self._words[read]:
            known[term] = int(np.count_nonzero(np.bincount(self._holding(read, term))))
        return known.get(term, 0)

    def texts_with(self, read: Reader, terms: Iterable[str]) -> Iterator[str]:
        """Those with any of these terms, in no fixed order and perhaps more than once."""
        return (self._texts[row] for term in terms for row in self._holding(read, term)[::-1])

    def best(self, read: Reader, weights: Mapping[str, int], rank: Rank, count: int) -> list[str]:
        """The texts that rank highest among those with any of these terms, the best first."""
        shared = np.zeros(len(self._texts), np.int64)
        for term, weight in weights.items():
            shared[self._holding(read, term)] += weight  # A repeated row is added to only once.
        rows = np.flatnonzero(shared > 0)
        if len(rows) > _CROWD:  # Most share only a common word, and ranking them is the slow part.
            rows = np.flatnonzero(shared > shared.max() // 4)
        sizes, tiebreaks = (np.asarray(column)[rows] for column in (self._sizes, self._tiebreaks))
        order = -(rank(shared[rows], sizes) << 32 | tiebreaks)
        top = np.argpartition(order, count)[:count] if len(rows) > count else np.arange(len(rows))
        return [self._texts[row] for row in rows[top[np.argsort(order[top])]].tolist()]

    def _holding(self, read: Reader, term: str) -> Ints:
        words = self._words[read].get(term, ())
        return np.frombuffer(b"".join(map(self._rows_with.__getitem__, words)), np.int64)

    def _recount(self, words: list[str], change: int) -> None:
        for read, known in self._frequencies.items():
            if known:
                for term in known.keys() & {term for word in words for term in read(word)}:
                    known[term] += change
