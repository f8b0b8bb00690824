"""Cut every text of a corpus into clauses of tokens, with array operations alone."""

from collections.abc import Callable
from functools import cache, cached_property
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from memgc_core.language import tokens as t
from memgc_core.language.lexicon import Lexicon
from memgc_core.language.search.groups import Hashes, Positions, hashes, running_sum
from memgc_core.language.tokens import Token
from memgc_core.text.corpus import Corpus

_BLOCK = 1 << 12
_JOINTS = t.BREAK | t.CONJUNCTION | t.COMMA
# Stands where the second word of a phrase was.
_NOTHING = Token("", "", "", 0)
# Canonical wording may drop or respell these, so they are no part of its key.
_RESPELLED = t.MARK | t.ARTICLE | t.NUMBER | t.UNIT | t.MONTH | t.FINITE | t.POSSESSIVE
_RESPELLED_WORDS = frozenset({"of", "that", "to", "pm", "per"})


class Clauses:
    """Clause `c` is the tokens `ids[bounds[c]:bounds[c + 1]]`, and belongs to `rows[c]`."""

    def __init__(self, corpus: Corpus, lexicon: Lexicon) -> None:
        stream = corpus.words.expand(lexicon.tokens)
        self.vocabulary = stream.vocabulary
        self.ids = stream.ids
        self.traits = np.array([token.traits for token in self.vocabulary], np.uint64)
        self._lexicon = lexicon
        self._row_bounds = stream.offsets
        self.wording_keys = self._wording_keys(stream.offsets)
        """For each row, a hash that rows with the same canonical wording share."""

        opens = np.zeros(len(self.ids) + 1, np.bool_)
        opens[stream.offsets] = True
        # One pass over all tokens finds the few that matter here.
        notable = self.where(t.STOP | t.CAPITAL | t.OPENS_PHRASE | _JOINTS)
        traits = self.traits_at(notable)
        opens[notable[traits & t.STOP != 0] + 1] = True
        self._mark_names(notable[traits & t.CAPITAL != 0], opens)
        self._join_phrases(notable[traits & t.OPENS_PHRASE != 0], opens)
        self.stems = hashes(token.stem for token in self.vocabulary)
        joints = notable[traits & (_JOINTS | t.OPENS_PHRASE) != 0]
        self._open_clauses(joints[self.traits_at(joints) & _JOINTS != 0], opens)
        self._token_of = [token if token.written else None for token in self.vocabulary].__getitem__
        self._plain_ids = self.ids.data
        self.bounds: Positions = np.flatnonzero(opens)
        self.of_row: Positions = np.searchsorted(self.bounds, stream.offsets)
        """Row `r` has the clauses from `of_row[r]` up to `of_row[r + 1]`."""
        self.rows: Positions = np.repeat(np.arange(len(corpus)), np.diff(self.of_row))
        self.scopes = corpus.scopes[self.rows]

    def __len__(self) -> int:
        return len(self.rows)

    def tokens(self, clause: int) -> list[Token]:
        return self._between(self.bounds.item(clause), self.bounds.item(clause + 1))

    def row_tokens(self, row: int) -> list[Token]:
        return self._between(self._row_bounds.item(row), self._row_bounds.item(row + 1))

    def _between(self, start: int, end: int) -> list[Token]:
        return list(filter(None, map(self._token_of, self._plain_ids[start:end])))

    def where(self, traits: int) -> Positions:
        """The positions of the tokens that have any of the traits."""
        return np.flatnonzero((self.traits & traits != 0).take(self.ids))

    def traits_at(self, positions: Positions) -> Hashes:
        return self.traits.take(self.ids.take(positions, mode="clip"))

    def reads(self, positions: Positions, stem: str) -> NDArray[np.bool_]:
        """Whether the token at each position has this stem."""
        return np.asarray(self.stems.take(self.ids.take(positions, mode="clip")) == _hash(stem))

    @cached_property
    def kinds(self) -> list[Hashes]:
        """For each token the hash of its first kind, then of its second; zero where it has none."""
        kinds_of = self._lexicon.kinds_of
        columns: list[Hashes] = []
        for i, token in enumerate(self.vocabulary):
            for depth, kind in enumerate(kinds_of.get(token.stem, ())):
                if depth == len(columns):
                    columns.append(np.zeros(len(self.vocabulary), np.uint64))
                columns[depth][i] = _hash(kind)
        return columns

    def select(self, wanted: Callable[[Token], object]) -> NDArray[np.bool_]:
        """A mask over the vocabulary."""
        return np.array([bool(wanted(token)) for token in self.vocabulary], np.bool_)

    def _wording_keys(self, offsets: Positions) -> Hashes:
        classes = self._lexicon.lists.classes
        openers = (word for opener in classes["opener"] for word in opener.split("_"))
        skipped = _RESPELLED_WORDS.union(classes["filler"], openers)
        texts = [token.text.lower() for token in self.vocabulary]
        values = hashes(texts)
        values[(self.traits & _RESPELLED != 0) | np.array([x in skipped for x in texts], bool)] = 0
        # Letter by letter, so that a space inside such a script changes nothing.
        for i in np.flatnonzero(self.traits & t.UNSPACED).tolist():
            values[i] = sum(map(_letter_hash, texts[i]))
        keys = np.zeros(len(offsets) - 1, np.uint64)
        for start in range(0, len(keys), _BLOCK):
            block = offsets[start : start + _BLOCK + 1]
            sums = running_sum(values.take(self.ids[block[0] : block[-1]]))
            keys[start : start + _BLOCK] = np.diff(sums[block - block[0]])
        return keys

    def _extend(self, tokens: list[Token]) -> NDArray[np.int32]:
        """Add tokens to the vocabulary, and return their ids."""
        first = len(self.vocabulary)
        self.vocabulary += tokens
        self.traits = np.append(self.traits, np.array([x.traits for x in tokens], np.uint64))
        return np.arange(first, len(self.vocabulary), dtype=np.int32)

    def _mark_names(self, at: Positions, opens: NDArray[np.bool_]) -> None:
        """A capital marks a name, unless it only opens a sentence."""
        after = self.traits_at(at + 1)
        starts_name = (
            (after & (t.CAPITAL | t.SELF | t.CALENDAR) == t.CAPITAL)
            & (self.traits_at(at) & (t.FUNCTION & ~t.AMBIGUOUS | t.VERB) == 0)
            & ~opens[at + 1]
        )
        introduced = self.traits_at(at - 1) & (t.MARK | t.COMMA | t.QUOTE) == t.MARK
        at = at[~(opens[at] | introduced) | starts_name]
        used = np.flatnonzero(np.bincount(self.ids[at], minlength=1))
        renamed = np.zeros(len(self.vocabulary), np.int32)
        renamed[used] = self._extend([self._lexicon.as_name(self.vocabulary[i]) for i in used])
        self.ids[at] = renamed[self.ids[at]]

    def _join_phrases(self, first: Positions, opens: NDArray[np.bool_]) -> None:
        """Join "no longer" and "works at", and also "works mostly at" and "works full time at"."""
        self._join(first, first + 1, opens)
        first = first[self.traits_at(first) & (t.VERB | t.OPENS_PHRASE) == t.VERB | t.OPENS_PHRASE]
        first = first[(self.traits_at(first + 1) & (t.ADVERB | t.MANNER) != 0) & ~opens[first + 1]]
        self._join(first, first + 2 + (self.traits_at(first + 2) == 0), opens)

    def _join(self, first: Positions, second: Positions, opens: NDArray[np.bool_]) -> None:
        closes = (self.traits_at(second) & t.CLOSES_PHRASE != 0) & ~opens.take(second, mode="clip")
        first, second = first[closes], second[closes]
        if not len(first):
            return
        size = len(self.vocabulary)
        codes = self.ids[first].astype(np.int64) * size + self.ids[second]
        pairs = np.unique(codes)
        phrases = [
            self._lexicon.phrase(self.vocabulary[code // size], self.vocabulary[code % size])
            for code in pairs.tolist()
        ]
        pairs = pairs[np.array([phrase is not None for phrase in phrases], np.bool_)]
        new_ids = self._extend([*filter(None, phrases), _NOTHING])
        which = np.searchsorted(pairs, codes)
        joined = np.append(pairs, -1)[which] == codes
        first, second, which = first[joined], second[joined], which[joined]
        apart = np.diff(first, prepend=-2) > 1
        self.ids[first[apart]] = new_ids[which[apart]]
        self.ids[second[apart]] = new_ids[-1]

    def _open_clauses(self, at: Positions, opens: NDArray[np.bool_]) -> None:
        """Cut sentences at "but" and its like, and at "and" or a comma before a new statement."""
        sentences = np.flatnonzero(opens)
        here, after = self.traits_at(at), self.traits_at(at + 1)
        opening = self.traits_at(sentences[np.searchsorted(sentences, at, "right") - 1])
        # "If it rains, I stay in" is one statement.
        fronted = (opening & (t.PREPOSITION | t.CONDITION) != 0) & (here & t.COMMA != 0)
        restarts = (after & (t.SUBJECT | t.SELF) != 0) & ~fronted
        # "Is sitting and is reading" is one scene.
        goes_on = self.traits_at(at + 2) & t.ENDS_IN_ING != 0
        restarts |= (after & t.FINITE != 0) & (here & t.CONJUNCTION != 0) & ~goes_on
        restarts |= (here & t.COMMA != 0) & (
            self.reads(at + 1, "sinc") | self.reads(at + 1, "where")
        )
        # The "so" of "is so good" joins nothing.
        joins = (here & t.BREAK != 0) & (self.traits_at(at - 1) & (t.COPULA | t.NEGATION) == 0)
        opens[at[restarts | joins]] = True


@cache
def _hash(stem: str) -> int:
    return int(hashes([stem])[0])


@cache
def _letter_hash(letter: str) -> int:
    return crc32(letter.encode() * 3) ** 2 >> 24
