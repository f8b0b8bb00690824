"""Who speaks in a text, with what verb, and how much of the rest is concrete.

A word is *concrete* unless it is a function word or one of `junk.txt`. So a word that no list
knows, in any language, counts against a text's being junk.
"""

from dataclasses import dataclass
from itertools import dropwhile, pairwise

from memgc_core.text.lexicon import Lexicon
from memgc_core.text.memo import lazy
from memgc_core.text.tokens import Form, Kind, Token, classes_of

ACTS = frozenset(
    {"courtesy", "conveying", "querying", "remarking", "conversing", "emotion", "stance"}
)
"""The classes of what a speaker does or feels."""
_DAY = frozenset({"month", "weekday", "meridiem"})
DATE_PARTS = _DAY | {"number", "ordinal", "within", "calendar"}
_DATE_LINE = DATE_PARTS | {"condition", "article", "the_talk"}
"""The words of an opening such as "During the chat on 3 May"."""
_PERSON = frozenset({"self", "role", "listener"})
_VAGUE = (
    ACTS
    | _PERSON
    | {
        "goodwill",
        "the_talk",
        "snapshot",
        "praising",
        "weighty",
        "ranking",
        "abstraction",
        "filler_noun",
    }
    | {"plain_verb", "plain_word", "interjection", "question_word", "behind", "ahead"}
)
_BEFORE_VERB = frozenset({"adverb", "copula", "perfect", "future"})


def is_concrete(token: Token) -> bool:
    if token.kind is not Kind.WORD:
        return any(map(str.isalnum, token.text))
    return bool(token.stem) and _VAGUE.isdisjoint(token.classes)


@dataclass
class Wording:
    text: str
    words: list[Token]
    """Without marks, and without a date that opens the text."""
    classes: frozenset[str]
    is_dated: bool
    has_speaker: bool
    """Whether its subject is a person: "User", "Mira", "She"."""
    predicate: list[Token]
    """The words after the speaker and any helping verb: "glad that it went well"."""
    names: frozenset[str]
    """The capitalised words but the first, in lower case."""
    concrete: list[Token]
    """Leaving out the speaker, the names and the parts of a date."""
    partners: frozenset[str]
    """Those of its names that are known to be a party to the conversation."""

    @lazy
    def act(self) -> frozenset[str]:
        """The classes of what the speaker does or feels. An order's bare verb has none."""
        if not self.predicate or self.is_order or "copula" in classes_of(self.predicate[1:2]):
            return frozenset()
        return self.predicate[0].classes

    @lazy
    def is_order(self) -> bool:
        """Whether it opens with a bare verb or a ban, as a standing order does."""
        words = list(dropwhile(lambda t: t.classes & {"adverb", "filler"}, self.words))
        if self.has_speaker or not words or words[0].form is not Form.PLAIN:
            return False
        is_subject = classes_of(words[1:2]) & {"copula", "perfect", "ability"}
        verbs = {"verb", "imperative", "never", "courtesy", "querying", "remarking", "plain_verb"}
        return bool(words[0].classes & verbs) and not is_subject

    def has(self, *classes: str) -> bool:
        return not self.classes.isdisjoint(classes)


def read_wording(text: str, lexicon: Lexicon, partners: frozenset[str]) -> Wording:
    tokens = lexicon.tokens(text)
    words = [token for token in tokens if token.kind is not Kind.MARK]
    date_parts = DATE_PARTS if any(map(_is_date, words)) else frozenset()
    if date_parts and words[0].classes & {"within", "condition"}:
        words = list(dropwhile(lambda t: t.classes & _DATE_LINE, words)) or words
    opening = {token.text for token in words[:1]}
    names = {t.text for lead, t in pairwise(tokens) if is_name(t) and not _opens_sentence(lead, t)}
    subject = _speaker_length(words, lexicon, partners)
    named = names | opening if subject else names - opening
    return Wording(
        text=text,
        words=words,
        classes=classes_of(words),
        is_dated=bool(date_parts),
        has_speaker=subject > 0,
        predicate=list(dropwhile(lambda t: t.classes & _BEFORE_VERB, words[subject:])),
        names=frozenset(names - opening),
        concrete=[
            token
            for token in words
            if is_concrete(token) and token.text not in named and not token.classes & date_parts
        ],
        partners=partners & (names - opening),
    )


def _speaker_length(words: list[Token], lexicon: Lexicon, partners: frozenset[str]) -> int:
    """How many of the first words name a person who is the subject."""
    start = int("definite" in classes_of(words[:1]))
    if len(words) < start + 2:
        return 0
    first, second = words[start : start + 2]
    if first.classes & _PERSON or "third_person" in first.classes or first.text in partners:
        return 0 if "determiner" in first.classes else start + 1
    may_be_name = first.capital and ("ambiguous" in first.classes or not lexicon.knows(first))
    is_plural = first.form is Form.S and second.form is Form.PLAIN
    is_plural &= second.classes.isdisjoint({"singular_verb", "possessive"})
    return int(may_be_name and not (start or is_plural or first.form is Form.ING))


def is_name(token: Token) -> bool:
    return token.capital and bool(token.stem) and token.classes.isdisjoint(_DAY | _PERSON)


def _opens_sentence(lead: Token, token: Token) -> bool:
    return "stop" in lead.classes or (
        bool(lead.classes & {"colon", "quote"}) and not is_concrete(token)
    )


def _is_date(token: Token) -> bool:
    if token.kind is Kind.NUMBER:
        return token.text.count("-") == 2
    return token.capital and bool(token.classes & _DAY)
