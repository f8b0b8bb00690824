"""Canonical wording. Texts that share it are merged unattended, so no rule may lose meaning."""

import re
import unicodedata
from functools import lru_cache
from itertools import filterfalse

from memgc_core.language import tokens as t
from memgc_core.language.lexicon import Lexicon
from memgc_core.language.tokens import Token
from memgc_core.language.wording.literal import as_written, is_code, is_literal, literal
from memgc_core.language.wording.order import in_plain_order, without_asides
from memgc_core.language.wording.spelling import ARTICLES, spell, tokens_of

Wording = tuple[str, ...]

_BREAK = re.compile(r"[\t\r\n]+")
_BULLET = re.compile(r"\A[-*•] (?=[A-Z][a-z ])")


# Copies of one text are asked for in a row.
@lru_cache(16)
def wording(text: str, lexicon: Lexicon) -> Wording:
    """What is left of a text without the differences that never change its meaning."""
    text = _BULLET.sub("", unicodedata.normalize("NFC", text).strip())
    if is_code(text):
        return ("", as_written(text))
    tokens = tokens_of(text, lexicon)
    if is_literal(tokens, lexicon):
        return ("", literal(text))
    exact = bool(t.traits_of(tokens) & t.CASED)
    words: list[str] = []
    for sentence, stop in _sentences(without_asides(tokens, lexicon)):
        if not sentence:
            words += stop
            continue
        ordered = in_plain_order(sentence, lexicon)
        words += spell(ordered, sentence[:1] + ordered[:1], lexicon, exact=exact)
        words += stop
    return tuple(words[:-1] if words[-1:] == ["."] else words)


def _sentences(tokens: list[Token]) -> list[tuple[list[Token], list[str]]]:
    """Each sentence, and the mark that ends it."""
    sentences, start = [], 0
    for at, token in enumerate(tokens):
        if token.traits & t.STOP:
            stop = "!" if token.written == "!" and _ends_a_name(tokens[start:at]) else token.text
            sentences.append((tokens[start:at], [stop]))
            start = at + 1
    return [*sentences, (tokens[start:], [])]


def _ends_a_name(sentence: list[Token]) -> bool:
    """The "!" of "always use save!" may be part of the name, unlike that of "I love jazz!"."""
    if len(sentence) < 2 or not sentence[-2].traits & (t.VERB | t.COPULA | t.PREPOSITION):
        return False
    before, last = sentence[-2:]
    if last.traits & (t.VERB | t.NAME) or (t.traits_of(sentence) & t.CASED and before.text != "in"):
        return True
    if last.traits & t.CAPITAL:
        return not (last.choice or last.traits & t.CALENDAR or before.text == "in")
    is_personal = sentence[0].traits & t.SELF and before.stem not in (
        "use",
        "call",
        "run",
        "prefer",
    )
    return not (is_personal or before.text in ("in", "at", "by") or last.traits & t.ENDS_IN_S)


def without_articles(words: Wording) -> Wording:
    return tuple(filterfalse(ARTICLES.__contains__, words))


def articles_agree(a: Wording, b: Wording) -> bool:
    """Whether one only leaves articles out, given that the other words are the same."""
    theirs = _articles(b)
    return all(theirs.get(at, article) == article for at, article in _articles(a).items())


def _articles(words: Wording) -> dict[int, str]:
    """Each article, by the number of other words before it."""
    found = [(at, word) for at, word in enumerate(words) if word in ARTICLES]
    return {at - count: word for count, (at, word) in enumerate(found)}


def only_lacks_case(text: str, cased: str, lexicon: Lexicon) -> bool:
    """Whether `text` is `cased` typed all in one case, and so says nothing more."""
    if not (text.islower() or text.isupper()) or not cased[:2].istitle():
        return False
    tokens = tokens_of(cased, lexicon)
    if t.traits_of(tokens) & (t.CASED | t.QUOTE) or not wording(cased, lexicon)[0]:
        return False
    for token in tokens[1:]:
        is_plain = token.written == token.written.lower() or token.written.istitle()
        if not is_plain or (token.traits & t.AMBIGUOUS and token.traits & t.CAPITAL):
            return False
        if text.isupper() and token.traits & (t.AMBIGUOUS | t.NAME | t.UNIT):
            return False
    return wording(text.lower(), lexicon) == wording(cased.lower(), lexicon)


def only_spaced_otherwise(a: str, b: str, lexicon: Lexicon) -> bool:
    """Whether one text is the other's plain line, with a stray tab or wrapped in mid-phrase."""
    plain, spaced = (b, a) if _BREAK.search(a.strip()) else (a, b)
    pieces = _BREAK.split(spaced.strip())
    if len(pieces) == 1 or _BREAK.search(plain.strip()) or is_code(plain):
        return False
    if "\n" in spaced.strip():
        ends = (t.traits_of(tokens_of(piece, lexicon)[-1:]) for piece in pieces[:-1])
        if ":" in spaced or not all(map(_needs_more, ends)):
            return False
    return wording(" ".join(pieces), lexicon) == wording(plain, lexicon)


def _needs_more(traits: int) -> bool:
    """Whether a word cannot end an item of a list, so that a line break after it means nothing."""
    is_inflected_verb = traits & t.VERB and traits & t.ENDS_IN_S
    return bool(is_inflected_verb or traits & (t.FINITE | t.ARTICLE | t.PREPOSITION | t.SELF))
