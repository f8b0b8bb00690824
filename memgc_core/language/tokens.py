"""A token is a word or mark with all that is known of it out of context."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

# Traits are plain integers: the parser tests millions, and `enum.Flag` is many times slower.
# Arrays hold them in 64 bits, all of which are taken.
(
    # Found from a token's shape.
    TOPIC,  # says what the text is about
    STOP,
    COMMA,
    MARK,  # any punctuation
    QUOTE,
    QUESTION,
    NUMBER,
    UNIT,
    CAPITAL,
    NAME,  # a proper name or an identifier
    POSSESSIVE,
    ENDS_IN_S,
    ENDS_IN_ING,
    UNSPACED,  # a run of a script that is written without spaces
    OPPOSITE,  # on the far side of its stem: "bad" has the stem of "good"
    POLAR,  # has an opposite
    RELATION,
    OPENS_PHRASE,
    CLOSES_PHRASE,
    # Listed in grammar.txt, which explains them.
    ARTICLE,
    DETERMINER,
    SELF,
    PRONOUN,
    SUBJECT,
    COPULA,
    AUXILIARY,
    PAST,
    NEGATION,
    PREPOSITION,
    CONDITION,
    BOUND,
    CONJUNCTION,
    BREAK,
    ADVERB,
    PARTIAL,
    MANNER,
    SOMETIMES,
    ADDITIVE,
    UNREAL,
    MONTH,
    WEEKDAY,
    RELATIVE,
    AMBIGUOUS,
    # Listed in verbs.txt.
    VERB,
    LIGHT,
    INTENT,
    MANY,
    UNORDERED,
    ONCE,
    ASYMMETRIC,
    ENDING,
    CHANGE,
    POSSESSING,
    # Listed in nouns.txt.
    ATTRIBUTE,
    SELECTOR,
    SEVERAL,
    LABEL,
    LITERAL,
    NOTATION,
    CASED,
    OCCUPATION,
    MEASURE,
    PASTIME,
    CATEGORY,
) = (1 << bit for bit in range(64))

CALENDAR = MONTH | WEEKDAY
FINITE = COPULA | AUXILIARY
FUNCTION = (ARTICLE | DETERMINER | SELF | PRONOUN | FINITE | NEGATION | PREPOSITION | CONDITION) | (
    CONJUNCTION | BREAK | ADVERB | UNREAL | RELATIVE
)


class Unit(NamedTuple):
    name: str
    dimension: str
    size: float


@dataclass(slots=True, eq=False)
class Token:
    written: str
    text: str
    """The spelling that canonical wording compares. It loses no meaning."""
    stem: str
    """Shared by inflections, synonyms and opposites. Too coarse to justify a removal."""
    traits: int
    unit: Unit | None = None
    choice: str = ""
    """The set of alternatives that it belongs to, such as "color"."""
    field: str = ""
    """The line of work that it belongs to, such as "health"."""


def traits_of(tokens: Iterable[Token]) -> int:
    """The traits that any of the tokens has."""
    traits = 0
    for token in tokens:
        traits |= token.traits
    return traits


def quote(tokens: Iterable[Token]) -> str:
    """The tokens as they were written, for a reason that a person reads."""
    return '"' + " ".join(token.written for token in tokens).replace(" 's", "'s") + '"'
