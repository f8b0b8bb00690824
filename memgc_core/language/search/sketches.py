"""A few integers for each clause, enough to tell that two clauses neither clash nor agree."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from memgc_core.language import tokens as t
from memgc_core.language.search.clauses import Clauses
from memgc_core.language.search.groups import Hashes, Positions, hashes

Mask = NDArray[np.bool_]

# Claims that differ in these are a plan beside a fact, or a question beside a statement.
MOODS = t.UNREAL | t.INTENT | t.QUESTION
_NEWS = t.ENDING | t.CHANGE
_OPENS_A_SETTING = t.VERB | t.PREPOSITION | t.ARTICLE | t.ADVERB | t.ATTRIBUTE
_BLOCK = 1 << 12
_BITS = np.array([1 << bit for bit in range(64)], np.uint64)


@dataclass(frozen=True)
class Sketches:
    words: Hashes
    """One bit for each topic word."""
    kinds: Hashes
    """The same, with the kinds that the words belong to."""
    opposites: Hashes
    """The bits of the words that are on the far side of an antonym."""
    choices: Hashes
    """One bit for each set of alternatives."""
    traits: Hashes
    figures: Hashes
    """A hash of the numbers, dates and units."""
    options: Hashes
    """A hash of the names and listed alternatives."""
    first: Hashes
    """A hash of the first two topic words."""
    opening: Hashes
    """The traits of the first token, with the tense of the second."""
    lead: Hashes
    """The bit of the word that opens the subject, where that is plain to see."""

    @classmethod
    def of(cls, clauses: Clauses, first: Hashes) -> "Sketches":
        traits, stems = clauses.traits, clauses.stems
        counts = (traits & t.TOPIC != 0) & (traits & (t.MEASURE | t.POLAR) != t.MEASURE)
        words = _bit(stems) * counts
        kinds = words.copy()
        for column in clauses.kinds:
            kinds |= _bit(column) * (column != 0)
        is_choice = clauses.select(lambda token: token.choice)
        choices = _bit(hashes(token.choice for token in clauses.vocabulary)) * is_choice
        columns = [
            (np.bitwise_or, words),
            (np.bitwise_or, kinds),
            (np.bitwise_or, words * (traits & t.OPPOSITE != 0)),
            (np.bitwise_or, choices),
            (np.bitwise_or, traits),
            (np.add, stems * (traits & (t.NUMBER | t.CALENDAR | t.UNIT) != 0)),
            (np.add, stems * (is_choice | (traits & t.NAME != 0))),
        ]
        folded = np.empty((len(columns), len(clauses)), np.uint64)
        # In blocks, which stay in the processor's cache.
        for start in range(0, len(clauses), _BLOCK):
            bounds = clauses.bounds[start : start + _BLOCK + 1]
            ids = clauses.ids[bounds[0] : bounds[-1]].astype(np.intp)
            starts, out = bounds[:-1] - bounds[0], folded[:, start : start + _BLOCK]
            for row, (operation, values) in enumerate(columns):
                operation.reduceat(values.take(ids), starts, out=out[row])
        sketches: list[Hashes] = [*folded, first, *_openings(clauses, words)]
        return cls(*sketches)

    def take(self, clauses: Positions) -> "Sketches":
        return Sketches(*(column.take(clauses) for column in vars(self).values()))


def _openings(clauses: Clauses, words: Hashes) -> tuple[Hashes, Hashes]:
    starts = clauses.bounds[:-1]
    opening, second = clauses.traits_at(starts), clauses.traits_at(starts + 1)
    lead_at = np.minimum(
        starts + (opening & (t.ARTICLE | t.DETERMINER) != 0), clauses.bounds[1:] - 1
    )
    lead = words.take(clauses.ids.take(lead_at))
    lead[clauses.traits_at(lead_at) & (t.VERB | t.POLAR | t.MEASURE | t.SELECTOR) != 0] = 0
    is_person = opening & (t.SUBJECT | t.NAME) != 0
    return opening & ~np.uint64(t.PAST) | (second & t.PAST) * is_person, lead


def share_most(a: Hashes, b: Hashes) -> Mask:
    """A first sieve on `Sketches.kinds`: half of the shorter clause's words are in the other."""
    shorter = np.minimum(np.bitwise_count(a), np.bitwise_count(b))
    return np.asarray(2 * np.bitwise_count(a & b) >= shorter)


def may_clash(a: Sketches, b: Sketches) -> Mask:
    """False where the rules in `clashes` would find nothing, bar the rule for slots."""
    both, one = a.traits & b.traits, a.traits ^ b.traits
    shared = np.bitwise_count(a.words & b.words)
    only_a, only_b = np.bitwise_count(a.words & ~b.kinds), np.bitwise_count(b.words & ~a.kinds)
    fewer, more = np.minimum(only_a, only_b), np.maximum(only_a, only_b)

    denial_lacks = np.where(a.traits & t.NEGATION, only_a, only_b)
    # "No brothers or sisters" denies any sentence with "my brother" in it.
    of_kin = both & t.SEVERAL != 0
    denial = np.where(a.traits & t.NEGATION, a.traits, b.traits)
    # What follows a comma may only stress it: "no old maps, only new ones".
    spare = ((denial & t.CONJUNCTION != 0) | (shared >= 2)) + 2 * (
        (denial & t.COMMA != 0) & (shared >= 2)
    )
    denied = (denial_lacks <= spare) & ((more <= 3 * shared + 1) | of_kin)

    ended = ((one | both) & _NEWS != 0) & (fewer < np.maximum(shared, 2)) & (more <= shared + 3)
    close = (3 * fewer <= 2 * shared + 2) & (more <= 2 * shared + 1)
    renamed = (both & t.NAME != 0) & (
        ((a.opening | b.opening) & _OPENS_A_SETTING | both & t.POSSESSIVE) != 0
    )
    reordered = (
        (a.first != b.first)
        | (a.lead != b.lead)
        | ((a.opening ^ b.opening) & t.SELF | one & t.COPULA != 0)
    )
    reworded = (
        ((a.opposites ^ b.opposites) & a.kinds & b.kinds != 0)
        | (a.opposites != b.opposites) & (fewer + more == 1)  # "off" beside "on"
        | (a.figures != b.figures) & (both & (t.NUMBER | t.CALENDAR) != 0)
        | (a.options != b.options) & (renamed | (a.choices & b.choices != 0))
        | (more == 0) & (both & (t.ASYMMETRIC | t.COPULA) != 0) & reordered
        | (more <= 2) & (both & t.SELECTOR != 0)
    )
    clash = np.where(one & t.NEGATION, denied, ended | close & reworded | _may_exclude(a, b))
    # A plan can be called off.
    moods = np.where(one & t.ENDING, one & t.QUESTION, one & MOODS)
    return np.asarray(clash & (moods == 0) & ~_apart(a, b))


def _may_exclude(a: Sketches, b: Sketches) -> Mask:
    """ "Vegan" is among the kinds of "steak", and "single" of the same kind as "married"."""
    excluded = (a.kinds & b.kinds & ~(a.words | b.words) != 0) & (a.choices & b.choices != 0)
    excluded &= a.traits & b.traits & t.COPULA != 0
    for state, other in ((a, b), (b, a)):
        is_short = np.bitwise_count(state.words & ~other.kinds) <= 1
        is_named = state.words & other.kinds & ~other.words != 0
        excluded |= is_short & is_named & (state.traits & t.COPULA != 0)
    return np.asarray(excluded)


def _apart(a: Sketches, b: Sketches) -> Mask:
    """Whether they plainly have two subjects, or only one is about the past."""
    mine, theirs = a.lead & ~b.kinds != 0, b.lead & ~a.kinds != 0
    apart = mine & (theirs | ((a.opening & t.NAME | b.opening & t.SELF & ~a.traits) != 0))
    apart |= theirs & ((b.opening & t.NAME | a.opening & t.SELF & ~b.traits) != 0)
    tenses = (a.opening & ~b.traits | b.opening & ~a.traits) & t.PAST != 0
    return np.asarray(apart | tenses & ((a.traits | b.traits) & _NEWS == 0))


def may_agree(a: Sketches, b: Sketches) -> Mask:
    """Whether the figures and polarity are the same, and the topic words nearly so."""
    one = a.traits ^ b.traits
    shared = np.bitwise_count(a.words & b.words)
    spare = np.minimum(shared // 2, 3)
    flipped = (a.opposites != b.opposites) | (one & t.ENDING != 0)
    converts = (a.traits | b.traits) & (t.UNIT | t.CALENDAR) != 0
    return np.asarray(
        (np.bitwise_count(a.words ^ b.words) <= spare)
        & ((one & t.NEGATION == 0) | flipped)
        & ((a.figures == b.figures) | converts)
        & (one & (t.QUESTION | t.RELATIVE | t.INTENT) == 0)
        & ((a.options == b.options) | (a.words == b.words))
        & ~_apart(a, b)
    )


def _bit(values: Hashes) -> Hashes:
    return _BITS.take((values >> 58).view(np.int64))
