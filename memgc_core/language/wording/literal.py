"""Texts that count letter for letter: code, passwords, formats, and all that is not English."""

import re

from memgc_core.language import tokens as t
from memgc_core.language.lexicon import UNSPACED_SCRIPTS, Lexicon
from memgc_core.language.tokens import Token

# Indented lines, fences, tabs between words, and a run of spaces inside quotes.
_LAYOUT = re.compile(
    r"\n[ \t]+\S|```|\S\t+\S|(?<!\w)[\"'`“][^\"'`“”]{0,200}  [^\"'`“”]{0,200}[\"'`”]"
)
_CODE = re.compile(r"[{}=|\\<>]|\w\(|&&|(?:^|\s)--?[A-Za-z]|/\.$")
_FINAL_STOP = re.compile(r"(?<=[^\s./])[.。।]$")
# Text all in kana needs its spaces to show where words end.
_GAP = re.compile(
    f"(?<![ぁ-ヿ]) (?=[{UNSPACED_SCRIPTS}。，、])|(?<=[{UNSPACED_SCRIPTS}。，、]) (?![ぁ-ヿ])"
)
_LINKS_A_VALUE = frozenset({"is", "was", "are", "as", "to", "with", ":", "be"})
_ENGLISH = t.VERB | t.FINITE | t.SELF | t.ARTICLE | t.DETERMINER | t.PREPOSITION | t.SELECTOR


def is_code(text: str) -> bool:
    return _has_layout(text) or bool(_CODE.search(text))


def as_written(code: str) -> str:
    code = _FINAL_STOP.sub("", code)
    return code.replace("\r\n", "\n") if _has_layout(code) else _single_spaced(code)


def is_literal(tokens: list[Token], lexicon: Lexicon) -> bool:
    traits = t.traits_of(tokens)
    if not traits & t.TOPIC or traits & t.UNSPACED:
        return True
    if traits & t.NOTATION and not _only_mentions_figures(tokens, traits):
        return True
    shared = lexicon.lists.classes["international"]
    is_owned = traits & t.POSSESSIVE and traits & t.COPULA and traits & t.PREPOSITION
    if not is_owned and not any(
        token.traits & _ENGLISH and (token.text not in shared or token.written == "I")
        for token in tokens
    ):
        return True
    return bool(traits & t.LITERAL) and _gives_a_value(tokens)


def literal(text: str) -> str:
    """The text, bar its spacing, its final stop and the way that it opens."""
    text = _GAP.sub("", _single_spaced(_FINAL_STOP.sub("", text)))
    first, _, rest = text.partition(" ")
    if first in ("The", "the", "Please", "please") and " " in rest:
        text, first = rest, rest.partition(" ")[0]
    return text[0].lower() + text[1:] if " " in rest and first[1:].islower() else text


def _only_mentions_figures(tokens: list[Token], traits: int) -> bool:
    """ "Never log card numbers" gives no example of how to write one."""
    return not traits & (t.NUMBER | t.CALENDAR | t.UNIT | t.QUOTE | t.NAME) and all(
        token.text in ("dates", "numbers") for token in tokens if token.traits & t.NOTATION
    )


def _has_layout(text: str) -> bool:
    spaced = "\n" in text or "  " in text or "\t" in text or "```" in text
    return spaced and bool(_LAYOUT.search(text))


def _single_spaced(text: str) -> str:
    return "\n".join(filter(None, (" ".join(line.split()) for line in text.splitlines())))


def _gives_a_value(tokens: list[Token]) -> bool:
    """Whether a word such as "password" is followed by one."""
    for at, token in enumerate(tokens):
        if token.traits & t.LITERAL:
            following = tokens[at + 1 : at + 8]
            links = (x.text in _LINKS_A_VALUE or x.traits & t.QUOTE for x in following)
            if len(following) <= 2 or any(links):
                return True
    return False
