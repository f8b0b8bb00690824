"""A text as the terms by which another can cover it."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

from memgc_core.text.compare.gist import Gist
from memgc_core.text.compare.likeness import Wording
from memgc_core.text.lexicon import Lexicon
from memgc_core.text.memo import lazy
from memgc_core.text.tokens import Form, Kind, Token, has

_PIECES = re.compile(r"[^\W\d_]+|\.?\d+(?:\.\d+)*")
_LOCATION = re.compile(r"/.*[/.]|@|^\W*/")
_LONG = 12
"""From this many terms on, a text is an account: two tellings differ in tense and in detail."""


def terms_of(word: str, lexicon: Lexicon) -> tuple[str, ...]:
    """The senses in what stands between two spaces. An identifier gives its pieces."""
    terms: list[str] = []
    for token in lexicon.split(word):
        if token.kind is Kind.UNSPACED:
            terms += lexicon.terms(token.written)
        elif token.kind is Kind.CODE and not _LOCATION.search(token.text):
            terms += (lexicon.word(piece).sense for piece in _PIECES.findall(token.written))
        elif token.kind is Kind.CODE:
            terms.append(token.written)
        elif not ("reporting" in token.classes and token.form is Form.PAST):
            terms.append(token.sense)
    return tuple(filter(None, terms))


class Passage(Wording):
    """A text with its terms."""

    @lazy
    def terms(self) -> set[str]:
        return self.terms_in(token for sentence in self.sentences for token in sentence.tokens)

    @property
    def is_long(self) -> bool:
        return len(self.terms) >= _LONG

    @property
    def has_code_block(self) -> bool:
        return any("".join(t.written for t in s.tokens[:3]) == "```" for s in self.sentences)

    def neighbours(self, step: int) -> dict[str, str]:
        """For each sense that occurs once, the word after it, or before it if `step` is -1."""
        tokens = [t for t in self.tokens[::step] if not has([t], "article")]
        counts = Counter(token.sense for token in tokens)
        return {
            token.sense: beside.sense or beside.text
            for token, beside in pairwise(tokens)
            if token.sense and counts[token.sense] == 1 and not beside.is_mark
            if not has([beside], "conjunction")
        }

    @lazy
    def claims(self) -> list[tuple[Gist, set[str]]]:
        return [(gist, self.terms_in(gist.tokens + gist.claim.condition)) for gist in self.gists]

    def terms_in(self, tokens: Iterable[Token]) -> set[str]:
        words = " ".join([token.written for token in tokens]).split()
        return set().union(*map(self.lexicon.per_word(terms_of), words))

    def beyond(self, terms: set[str]) -> list[Token]:
        """Its words that are not among these terms."""
        return [token for token in self.tokens if not self.terms_in([token]) <= terms]
