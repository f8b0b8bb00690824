"""What a sentence is about, word by word. Only sentences that share a topic are compared.

`candidates` computes the same test for a whole corpus, from the same two functions.
"""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

from memgc_core.text.lexicon import Lexicon
from memgc_core.text.tokens import Kind, Token

FIGURE = "#"
"""The stem of every number and date, so that sentences with different ones meet."""
MOST_NAMES = 2
"""A long name counts as this many words, so that it does not outweigh its sentence."""
_LONGEST_RATIO = 5


class Topic(NamedTuple):
    stem: str
    families: tuple[str, ...]
    """What it shares with words that are not its synonyms: a cat is a pet, and red a colour."""
    is_name: bool


class Topics(NamedTuple):
    terms: frozenset[str]
    size: int

    @classmethod
    def of(cls, words: Iterable[str], lexicon: Lexicon) -> "Topics":
        found = [topic for word in words for topic in topics_of(word, lexicon)]
        plain = {topic.stem for topic in found if not topic.is_name}
        names = {topic.stem for topic in found if topic.is_name}
        terms = frozenset(plain.union(names, *(topic.families for topic in found)))
        return cls(terms, len(plain) + min(len(names), MOST_NAMES))

    def meets(self, other: "Topics") -> bool:
        return bool(share_enough(len(self.terms & other.terms), self.size, other.size))


def share_enough(shared: Any, size: Any, other_size: Any) -> Any:
    """Whether half of one sentence, and a fifth of the other, is in both. Works on arrays too."""
    half = (2 * shared >= size) | (2 * shared >= other_size)
    most = _LONGEST_RATIO * shared
    return (shared > 0) & half & (most >= size) & (most >= other_size)


@lru_cache(1 << 18)
def topics_of(word: str, lexicon: Lexicon) -> tuple[Topic, ...]:
    """The topics of what stands between two spaces."""
    return tuple(_topic(token, lexicon) for token in lexicon.split(word) if is_topic(token))


def is_topic(token: Token) -> bool:
    return bool(token.stem) and "light" not in token.classes


def is_figure(token: Token) -> bool:
    return token.kind is Kind.NUMBER or not token.classes.isdisjoint(("month", "weekday"))


def _topic(token: Token, lexicon: Lexicon) -> Topic:
    if is_figure(token):
        return Topic(FIGURE, (), False)
    families = set(lexicon.kinds_of(token))
    if choice := lexicon.choice_of(token):
        families.add(choice)
    if "occupation" in token.classes:
        families.add(lexicon.occupation)
    if attributes := lexicon.relations_of.get(token.lemma):
        families.update(attributes, [f"#{token.stem}"])  # A relation weighs more than its value.
    families.update(lexicon.excluded_by.get(token.stem, ()))
    return Topic(token.stem, tuple(families), token.capital)
