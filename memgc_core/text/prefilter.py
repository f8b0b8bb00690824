"""Narrow a corpus to the few rows that a rule need read, testing each distinct word only once."""

import re
from collections.abc import Callable, Collection, Iterable
from itertools import count, repeat

import numpy as np
from numpy.typing import NDArray

from memgc_core.text.corpus import Tokens
from memgc_core.text.lexicon import Lexicon
from memgc_core.text.tokens import in_place

Rows = NDArray[np.bool_]
"""One truth value for each row of the corpus."""

_TERM = re.compile("[a-z0-9]+")
_WORD_END = b"\0"
_KEEP_TERMS = bytes(b if bytes([b]).isalnum() or b == 0 else ord(" ") for b in range(256))


class Prefilter:
    """Questions about every text at once.

    A *word* is what stands between white space. Its *terms* are its runs of ASCII letters and
    digits, in lower case: "(Tomorrow's)" holds "tomorrow" and "s".
    """

    def __init__(self, words: Tokens[str]) -> None:
        self._words = words
        self.word_counts = np.diff(words.offsets)
        self._lowered = in_place("\n".join(words.vocabulary))
        self._lengths = np.fromiter(map(len, words.vocabulary), np.int64)
        spaced = self._lowered.encode("ascii", "replace").replace(_WORD_END, b" ")
        terms = spaced.replace(b"\n", b" " + _WORD_END + b" ").translate(_KEEP_TERMS).split()
        self._term_ids = dict(zip(terms, count()))
        self._terms = np.fromiter(map(self._term_ids.__getitem__, terms), np.int64, len(terms))
        self._word_of_term = np.cumsum(self._terms == self._term_ids.get(_WORD_END, -1))

    def holding(self, terms: Iterable[str]) -> Rows:
        """Rows with any of these terms. A phrase of `lexicon.words` counts by its longest term."""
        return self._rows_at(self._places(self._words_with(self._wanted(terms))))

    def holding_after(self, leads: Iterable[str], terms: Iterable[str], *, within: int) -> Rows:
        """Rows where one of `terms` comes at most `within` words after one of `leads`."""
        places = self._places(self._words_with(self._wanted(terms)))
        before = np.maximum(places[:, None] - np.arange(within + 1), 0)
        is_lead = self._words_with(self._wanted(leads))
        return self._rows_at(places[is_lead[self._words.ids[before]].any(axis=1)])

    def matching(self, pattern: re.Pattern[str], *, or_as_long_as: int | None = None) -> Rows:
        """Rows with a word in whose lower case the pattern is found, or with a word that long."""
        starts = [match.start() for match in pattern.finditer(self._lowered)]
        chosen = np.zeros(len(self._lengths), np.bool_)
        chosen[np.searchsorted(np.cumsum(self._lengths + 1), starts, side="right")] = True
        if or_as_long_as is not None:
            chosen |= self._lengths >= or_as_long_as
        return self._rows_at(self._places(chosen))

    def any_word(self, test: Callable[[str], object]) -> Rows:
        """Rows with a word that passes the test, which may ask `lexicon.split` for its tokens."""
        chosen = np.fromiter(map(bool, map(test, self._words.vocabulary)), np.bool_)
        return self._rows_at(self._places(chosen))

    def count_words(self, chosen: NDArray[np.bool_], *, first: int = 0) -> NDArray[np.int32]:
        """How many words of each row, or of its `first` few, are chosen in the vocabulary."""
        if not first:
            return self._words.sums(chosen.astype(np.int32))
        counts = np.zeros(len(self.word_counts), np.int32)
        for place in range(first):
            rows = self.word_counts > place
            counts[rows] += chosen.take(
                self._words.ids.take(self._words.offsets[:-1][rows] + place)
            )
        return counts

    def with_times(self, lexicon: Lexicon) -> Rows:
        """At least the rows with a time that has a last day: see `time.Mention.last_day`."""
        tables = lexicon.lists.tables
        periods = [*tables["weekdays"], *lexicon.words("calendar")]
        units = [unit + ending for unit in tables["unit_days"] for ending in ("", "s")]
        return (
            self.holding([*tables["months"], *tables["weekdays"], *map(str, range(1900, 2100))])
            | self.holding(phrase.split()[-1] for phrase in tables["near_days"])
            | self.holding(lexicon.words("now"))
            | self.holding_after(lexicon.words("period_lead"), periods, within=3)
            | self.holding_after(lexicon.words("within"), units, within=5)
            | self.holding_after(units, lexicon.words("behind"), within=1)
        )

    def first_word(self, test: Callable[[str], object]) -> Rows:
        return self._word_passes(self._words.offsets[:-1], test)

    def last_word(self, test: Callable[[str], object]) -> Rows:
        """A full stop that is spaced off, as in tokenised text, is not the last word."""
        last = self._words.offsets[1:] - 1
        is_stop = self._word_passes(last, ".".__eq__) & (self.word_counts > 1)
        return self._word_passes(last - is_stop, test)

    def summing_to(self, totals: Collection[int], value: Callable[[str], int]) -> Rows:
        """Rows whose words' values add up to one of `totals`, modulo 2**32."""
        values = np.fromiter(map(value, self._words.vocabulary), np.uint32)
        return np.isin(self._words.sums(values), np.fromiter(totals, np.uint32))

    def _word_passes(self, places: NDArray[np.int64], test: Callable[[str], object]) -> Rows:
        rows = self.word_counts > 0
        ids = self._words.ids[places[rows]]
        passes = np.zeros(len(self._lengths), np.bool_)
        passes[ids] = True
        distinct = passes.nonzero()[0]
        passes[distinct] = [bool(test(self._words.vocabulary[i])) for i in distinct.tolist()]
        rows[rows] = passes[ids]
        return rows

    def _wanted(self, terms: Iterable[str]) -> NDArray[np.bool_]:
        """A truth value for each term id, and a spare one for terms that the corpus lacks."""
        wanted = np.zeros(len(self._terms) + 1, np.bool_)
        longest = (max(_TERM.findall(term)[::-1], key=len, default=term).encode() for term in terms)
        wanted[list(map(self._term_ids.get, longest, repeat(-1)))] = True
        return wanted

    def _words_with(self, wanted: NDArray[np.bool_]) -> NDArray[np.bool_]:
        chosen = np.zeros(len(self._lengths), np.bool_)
        chosen[self._word_of_term[wanted[self._terms]]] = True
        return chosen

    def _places(self, chosen: NDArray[np.bool_]) -> NDArray[np.intp]:
        """Where the chosen words occur, as indices into the corpus's word ids."""
        return np.concatenate([chosen.take(ids) for ids, _ in self._words.blocks()]).nonzero()[0]

    def _rows_at(self, places: NDArray[np.intp]) -> Rows:
        rows = np.zeros(len(self.word_counts), np.bool_)
        rows[np.searchsorted(self._words.offsets, places, side="right") - 1] = True
        return rows
