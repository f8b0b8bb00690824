"""Narrow a store to the texts that a rule for junk may take, by testing each distinct word."""

import numpy as np
from numpy.typing import NDArray

from memgc_core.flags.junk.talk import JUDGING, MOST_CONCRETE, MOST_CONCRETE_IN_EXCHANGE, SOCIABLE
from memgc_core.flags.junk.wording import ACTS, DATE_PARTS, is_concrete, is_name
from memgc_core.flags.rule import Evidence
from memgc_core.text.lexicon import Lexicon
from memgc_core.text.memo import shared
from memgc_core.text.prefilter import Rows
from memgc_core.text.tokens import classes_of

_STUB_WORDS = 2
_OPENING_WORDS = 5
_MOST_NAMES = 3
_NOT_COUNTED = DATE_PARTS | {"extracted", "extracting", "extractor_word", "storing", "chat_word"}


def suspects(evidence: Evidence) -> Rows:
    return _by_layout(evidence) | _by_wording(evidence)


def _by_layout(evidence: Evidence) -> Rows:
    prefilter, words = evidence.prefilter, evidence.lexicon.words
    return (
        (prefilter.word_counts <= _STUB_WORDS)
        | prefilter.first_word(lambda word: not word[0].isalnum())
        | prefilter.last_word(lambda word: word.rstrip(".")[-1:] in ":=-])}_*")
        | prefilter.holding(words("residue_sign"))
        | prefilter.holding_after(words("residue_lead"), words("residue_led"), within=2)
    )


def _by_wording(evidence: Evidence) -> Rows:
    """One line for each group of rules in `talk`, with the most that it lets pass."""
    sorts: dict[frozenset[str], int] = {}
    each = map(evidence.lexicon.per_word(_sort), evidence.corpus.words.vocabulary)
    sort_of_word = np.array([sorts.setdefault(sort, len(sorts)) for sort in each], int)

    def count(*classes: str, first: int = 0) -> NDArray[np.int32]:
        chosen = np.array([not sort.isdisjoint(classes) for sort in sorts], np.bool_)
        return evidence.prefilter.count_words(chosen[sort_of_word], first=first)

    concrete, names = count("concrete"), count("name")
    courtesies = count(*SOCIABLE)
    acts = count(*ACTS, first=_OPENING_WORDS) > 0
    acts |= (count("within", "condition", first=1) > 0) & (count("month", "number") > 0)
    addresses = (names > 1) | (count("listener", "second_person") > 0)
    is_general = (count("concrete", first=3) == concrete) & (names <= 1)
    is_general &= count("self", "third_person") == 0
    is_talk = (
        (acts & (concrete <= np.where(addresses | (courtesies > 0), MOST_CONCRETE, 1)))
        | ((count("the_talk", "snapshot") > 0) & (concrete <= MOST_CONCRETE))
        | ((courtesies >= 2) & (concrete <= MOST_CONCRETE_IN_EXCHANGE))
        | (is_general & (count(*JUDGING, "weighty", "ranking", "first_person") > 0))
        | ((names <= 2) & (concrete <= (count("future") > 0)))
    )
    is_own_affair = (count("first_person", first=1) > 0) & (count("second_person") == 0)
    is_chat = (count("interjection", "question_mark") > 0) & (concrete + names <= 1)
    is_chat |= (count("lacking", "emotion", "praising") > 0) & (concrete + names == 0)
    rows: Rows = (is_talk & ~is_own_affair) | is_chat
    return rows & (names <= np.maximum(_MOST_NAMES, 2 * courtesies))


def _sort(word: str, lexicon: Lexicon) -> frozenset[str]:
    """Its classes; or "concrete" or "name" as well, if every rule counts it as one."""
    tokens = lexicon.split(word)
    classes = classes_of(tokens)
    if any(is_concrete(token) and token.classes.isdisjoint(_NOT_COUNTED) for token in tokens):
        classes |= {"name" if any(map(is_name, tokens)) else "concrete"}
    return shared(classes)
