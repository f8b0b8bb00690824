"""Whether a fuller text says what another does: all of it, or much the same in other words.

Something else has found the two alike. What is here are the guards, and the words for a reason.
"""

import re
from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

from memgc_core.text.claims import Mood
from memgc_core.text.compare.entailment import (
    are_put_otherwise,
    are_two_facts,
    is_in_order,
    is_narrowed,
    is_proper,
    name_other_subjects,
    says_all,
)
from memgc_core.text.compare.gist import count_denials, is_figure
from memgc_core.text.compare.likeness import Wording, are_different_facts
from memgc_core.text.compare.passage import Passage
from memgc_core.text.lexicon import Lexicon
from memgc_core.text.tokens import Kind, Token

_FEW = 3
"""So few words are too little to reword, and a difference in so few is likely the point."""
_FRAGMENT = 4
"""The most terms in a title or a field."""
_LONGEST_RATIO = 4
"""A short text has no rewording that is longer than this many times itself."""
_TOGETHER, _TOGETHER_IF_LONG = 0.55, 0.35
"""The share of a rewording's terms that must stay together in clauses, and not be scattered."""
_TICKET = re.compile(r"[A-Z]{2,}-\d{2,}")
_BULLETS = ("-", "*", "+")
_QUOTED_WORDS = 8


class Cover(NamedTuple):
    is_whole: bool
    """Whether every claim of the text is in the fuller one."""
    words: str
    """For a reason: what the two share if it is whole, and otherwise what only the text has."""


def find_cover(text: Passage, fuller: Passage) -> Cover | None:
    """How `fuller` covers `text`, or `None` if they may be two facts."""
    if not (text.claims and fuller.claims) or have_exchanged_words(text, fuller):
        return None
    own = text.beyond(fuller.terms)
    if _fills_a_slot_otherwise(text, own, fuller):
        return None
    is_whole, together = True, set[str]()
    for mine, terms in text.claims:
        theirs, their_terms = max(fuller.claims, key=lambda claim: _fit(terms, claim[1]))
        shared = terms & their_terms
        if len(shared) > 1 or shared == terms:
            together |= shared
        is_close = not text.is_long or (len(shared) > 1 and 2 * len(shared) >= len(terms))
        if is_close and are_two_facts(mine, theirs):
            return None
        if are_put_otherwise(mine, theirs) or is_narrowed(mine, theirs):
            if not text.is_long:
                return None
            is_whole = False
        is_whole = is_whole and says_all(theirs, mine)
    if is_whole and not _is_only_mentioned(text, fuller):
        return Cover(True, _listed(token for token in text.tokens if token.sense))
    needed = _TOGETHER_IF_LONG if text.is_long else _TOGETHER
    if len(together) >= needed * len(text.terms) and _may_be_reworded(text, own, fuller):
        return Cover(False, _listed(own))
    return None


def adds_only(fuller: Wording, text: Wording) -> bool:
    """Whether `fuller` has every word of `text` and more. Added words narrow a denial."""
    ours, theirs = _senses(text), _senses(fuller)
    is_denial = any(count_denials(sentence.tokens) for sentence in text.sentences)
    return len(ours) < len(theirs) and is_in_order(ours, theirs) and not is_denial


def _senses(text: Wording) -> list[str]:
    tokens = (token for sentence in text.sentences for token in sentence.tokens)
    return [t.sense or t.text for t in tokens if t.sense or "month" in t.classes]  # May has none.


def _fit(terms: set[str], others: set[str]) -> tuple[int, int]:
    return len(terms & others), -len(others)


def _is_only_mentioned(text: Passage, fuller: Passage) -> bool:
    """Whether it is a title or a field, whose few words a longer text happens to use."""
    is_fragment = all(gist.claim.verb is None for gist in text.gists)
    return is_fragment and len(text.terms) <= _FRAGMENT and len(fuller.terms) > 2 * len(text.terms)


def _may_be_reworded(text: Passage, own: list[Token], fuller: Passage) -> bool:
    """Whether what only `text` has, which is `own`, can pass for wording."""
    if text.has_code_block or _has_a_point_of_its_own(text, fuller):
        return False
    opening = text.gists[0].claim
    if any(token in own and is_proper(token) for token in opening.subject):
        return False
    if len(fuller.sentences) == 1 and name_other_subjects(text.gists[0], fuller.gists[0]):
        return False
    if 0 < len(text.terms ^ fuller.terms) <= _FEW and are_different_facts(text, fuller):
        return False
    if any(_TICKET.fullmatch(token.written) for token in own):
        return False
    if text.is_long:  # An order is not a report of the same matter.
        return opening.mood is not Mood.ORDER or fuller.gists[0].claim.mood is Mood.ORDER
    if any(is_figure(token) or "name" in token.classes for token in own):
        return False
    size = len(text.terms)
    longest = size + 1 if size <= _FEW else _LONGEST_RATIO * size
    return len(fuller.terms) <= longest and not _is_only_mentioned(text, fuller)


def _has_a_point_of_its_own(text: Passage, fuller: Passage) -> bool:
    """Whether it has a list item of which `fuller` has less than a third."""
    items = (
        text.terms_in(s.tokens) for s in text.sentences if s.tokens and s.tokens[0].text in _BULLETS
    )
    return any(3 * len(terms & fuller.terms) < len(terms) for terms in items)


def have_exchanged_words(text: Passage, fuller: Passage) -> bool:
    """Whether two words have each taken the other's neighbour: "78 high and 79 long"."""
    for step in (1, -1):
        ours, theirs = text.neighbours(step), fuller.neighbours(step)
        moves = {(ours[word], theirs[word]) for word in ours.keys() & theirs.keys()}
        if any(before != after and (after, before) in moves for before, after in moves):
            return True
    return False


def _fills_a_slot_otherwise(text: Passage, own: list[Token], fuller: Passage) -> bool:
    """Whether each has a word of its own in the same place, as two lines of one template do."""
    if not own or not (theirs := fuller.beyond(text.terms)):
        return False
    kind = partial(_kind_of_value, lexicon=text.lexicon)
    have_rival_values = bool(({*map(kind, own)} & {*map(kind, theirs)}) - {None})
    if have_rival_values and (not text.is_long or len(own) <= _FEW):
        return True
    ours, others = _slots(text, own), _slots(fuller, theirs)
    rivals = [(ours[slot], others[slot]) for slot in ours.keys() & others.keys()]
    is_all_that_differs = len(own + theirs) <= _FEW if text.is_long else len(own) < _FEW
    if is_all_that_differs:
        return bool(rivals)
    # Two accounts of one matter may each cite a file or a source of their own.
    kinds = {kind(a) for a, b in rivals if kind(a) == kind(b)}
    return bool(kinds - ({None, "name"} if text.is_long else {None}))


def _slots(text: Passage, own: list[Token]) -> dict[tuple[str, str], Token]:
    """Some of its words, by the shared words on either side of them."""
    slots: dict[tuple[str, str], Token] = {}
    before, first, is_own = "", None, set(own).__contains__
    for token in text.tokens:
        if is_own(token):
            first = first or token
        elif token.sense:
            if first:
                slots[before, token.sense] = first
            before, first = token.sense, None
    return slots | {(before, ""): first} if first else slots


def _kind_of_value(token: Token, lexicon: Lexicon) -> str | None:
    """Two words of one kind, such as two names or two colours, cannot stand for each other."""
    if is_figure(token):
        return token.kind.name
    if token.kind is Kind.CODE or "name" in token.classes:
        return "name"
    return lexicon.choice_of(token)


def _listed(tokens: Iterable[Token]) -> str:
    words = list(dict.fromkeys(token.written for token in tokens))
    return ", ".join(words[:_QUOTED_WORDS]) + (" and more" if words[_QUOTED_WORDS:] else "")
