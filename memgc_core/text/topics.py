"""What a sentence is about, word by word. Only sentences that share a topic are compared.

`candidates` applies the same test to a whole corpus at once, through the same functions.
"""

from collections.abc import Iterable
from itertools import chain
from typing import Any, NamedTuple

from memgc_core.text.lexicon import Lexicon
from memgc_core.text.tokens import Kind, Token

FIGURE = "#"
"""The stem of every number and date, so that sentences with different ones meet."""
MOST_NAMES = 2
"""A long name counts as this many words, so that it does not outweigh its sentence."""
_LONGEST_RATIO = 5
_UNDOING = ("negation", "avoiding", "ending", "leaving", "change")
_NO_TOPIC = ("light", "ending", "avoiding", "switching")
_TAKING_VALUE = ("attribute", "category", "selector", "occupation")


class Topic(NamedTuple):
    stem: str
    families: tuple[str, ...] = ()
    """What it shares with words that are not its synonyms: a cat is a pet, and red a colour."""
    is_name: bool = False
    takes_value: bool = False
    """Whether it is an attribute, such as "colour", or opens a relation, such as "lives"."""


class Profile(NamedTuple):
    """One sentence's figures, or an array of them for many."""

    size: Any
    undoes: Any
    """Whether a word denies, ends or rules out something."""
    takes_value: Any


def share_enough(shared: Any, a: Profile, b: Profile) -> Any:
    """Whether half of each sentence is in the other.

    Half of one is enough if it undoes something, or if both may give a value: the rest of the
    other is then detail.
    """
    half_a, half_b = 2 * shared >= a.size, 2 * shared >= b.size
    give_values = a.takes_value & b.takes_value
    enough = (half_a & (half_b | a.undoes | give_values)) | (half_b & (b.undoes | give_values))
    most = _LONGEST_RATIO * shared
    return enough & (shared > 0) & (most >= a.size) & (most >= b.size)


def share_all_but_one(shared: Any, a: Profile, b: Profile) -> Any:
    """Then the openings may differ, since a value can come first: "Lima is the capital"."""
    return (shared > 1) & (shared >= a.size - 1) & (shared >= b.size - 1)


def are_few(unshared: Any, shared: Any) -> Any:
    """Whether two sentences differ in few enough words for one to reword the other."""
    return 2 * unshared <= shared


class Topics(NamedTuple):
    terms: frozenset[str]
    opening: frozenset[str]
    """The terms of its first topic, which stands for its subject."""
    profile: Profile

    @classmethod
    def of(cls, words: Iterable[str], lexicon: Lexicon) -> "Topics":
        words = list(words)
        found = list(chain.from_iterable(map(lexicon.per_word(topics_of), words)))
        plain = {topic.stem for topic in found if not topic.is_name}
        names = {topic.stem for topic in found if topic.is_name}
        profile = Profile(
            len(plain) + min(len(names), MOST_NAMES),
            any(map(lexicon.per_word(undoes), words)),
            any(topic.takes_value for topic in found),
        )
        terms = frozenset(plain.union(names, *(topic.families for topic in found)))
        return cls(terms, frozenset((found[0].stem, *found[0].families) if found else ()), profile)

    def meets(self, other: "Topics") -> bool:
        """Whether they share enough, and one opens with something that is in the other."""
        shared, a, b = len(self.terms & other.terms), self.profile, other.profile
        opens_alike = self.opening & other.terms or other.opening & self.terms
        return bool(share_enough(shared, a, b) and (opens_alike or share_all_but_one(shared, a, b)))


def topics_of(word: str, lexicon: Lexicon) -> tuple[Topic, ...]:
    """The topics of what stands between two spaces."""
    tokens = (token for token in lexicon.split(word) if token.written not in lexicon.lists.units)
    return tuple(_topic(token, lexicon) for token in tokens if is_topic(token))


def undoes(word: str, lexicon: Lexicon) -> bool:
    return any(
        not token.classes.isdisjoint(_UNDOING) or token.lemma in lexicon.lists.exclusions
        for token in lexicon.split(word)
    )


def is_topic(token: Token) -> bool:
    return bool(token.stem) and token.classes.isdisjoint(_NO_TOPIC)


def _topic(token: Token, lexicon: Lexicon) -> Topic:
    if token.kind is Kind.NUMBER or not token.classes.isdisjoint(("month", "weekday")):
        return Topic(FIGURE)
    families = {*lexicon.kinds_of(token), *lexicon.excluded_by.get(token.stem, ())}
    families.update(lexicon.compounds.get(token.lemma, ()))
    if choice := lexicon.choice_of(token):
        families.add(f"#{choice}")
    if "occupation" in token.classes:
        families.add(lexicon.relation_families[lexicon.occupation])
    if relation := lexicon.relation_families.get(token.stem):
        families.add(relation)
    takes_value = bool(relation) or not token.classes.isdisjoint(_TAKING_VALUE)
    return Topic(token.stem, tuple(families), token.capital, takes_value)
