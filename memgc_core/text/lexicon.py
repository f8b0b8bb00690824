"""The tokeniser, and a language's word classes and patterns by name."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache
from itertools import chain, groupby, takewhile
from operator import attrgetter
from typing import Any, TypeVar

from Stemmer import Stemmer

from memgc_core.text.memo import memoised, shared
from memgc_core.text.tokens import MARK_CLASSES, Form, Kind, Token, has, in_place, pieces
from memgc_core.text.wordlists import WordLists

_WORD = re.compile(r"\S+")
_CODE_SPAN = re.compile(r"`+([^`]+)`+")
_THOUSANDS = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(?:,\d{3})+(?![\d,])")
_REFERENCE = re.compile(r"\{([a-z_]+)\}")
# A word of one of these classes has no stem, since it says nothing of what a text is about.
_STEMLESS = frozenset(
    {"article", "determiner", "self", "pronoun", "copula", "auxiliary", "perfect", "negation"}
    | {"preposition", "condition", "conjunction", "break", "adverb", "filler", "possessive"}
    | {"ordinal"}
)
# A synonym is of these classes if the word that it stands for is.
_INHERITED = frozenset({"attribute", "selector", "several", "place", "occupation"})
_NUMBER = frozenset({"number"})

MOST_WORDS = 1 << 16
"""How many words' readings are remembered from one batch of scopes to the next."""

T = TypeVar("T")
Placed = tuple[Token, int, int]
"""A token, with the start and end of its characters."""


class Lexicon:
    """Work on a word is done once, however often the word occurs."""

    def __init__(self, lists: WordLists) -> None:
        self.lists = lists
        self._stem = Stemmer(lists.tables["stemmer"], 0).stemWord
        self._classes_of: defaultdict[str, set[str]] = defaultdict(set)
        for name, words in lists.classes.items():
            for word in words:
                self._classes_of[word].add(name)
        phrases = [*lists.synonyms, *lists.relations]
        self._known = {*self._classes_of, *lists.poles, *lists.choices, *lists.synonyms.values()}
        self._known.update((phrase.split()[0] for phrase in phrases), *lists.kinds.values())
        self._endings: dict[str, list[tuple[str, str, Form]]] = {}
        """By their last letter."""
        for ending, plain, form in lists.tables["endings"]:
            self._endings.setdefault(ending[-1], []).append((ending, plain, Form[form]))
        self.split = memoised(self._split)
        """The tokens of what stands between two spaces."""
        self.word = memoised(self._word)
        """The token of one plain word."""
        self.ends_sentence = memoised(self._ends_sentence)
        """Whether what stands between two spaces closes with a stop."""
        self._split_in_place = memoised(self._place)
        self._readers: dict[Callable[..., Any], Callable[[str], Any]] = {}
        self._evidence = memoised(self._weigh)
        self.terms = self.per_word(_terms)
        """The TF-IDF terms of what stands between two spaces."""
        self.pattern = cache(self._pattern)
        """A pattern of the language's `.toml` files, or a class's words, for `in_place` text."""
        self.word_test = cache(lambda name: memoised(self.pattern(name).search))
        """The search of a pattern that lies within one word, made once for each word."""
        self._contraction = self.pattern("contraction")
        self._negative_affix = self.pattern("negative_affix")
        self._regular_ending = self.pattern("regular_ending")
        self.phrase_ends: defaultdict[str, set[str]] = defaultdict(set)
        """For a lemma, the words that follow it in a two-word synonym or a relation."""
        for first, second in (phrase.split() for phrase in phrases if " " in phrase):
            self.phrase_ends[self.word(first).lemma].add(second)
        self._kinds = self._inverted(lists.kinds)
        self.excluded_by = self._inverted(lists.exclusions)
        """For a stem such as "bacon", the stems of the states that rule it out: "vegan"."""
        self.relation_families = self._relation_families()
        """One label for the stems of "live", "based", "residence" and all that they connect."""
        self.occupation = self.word(lists.tables["occupation_attribute"]).stem
        """The stem of the attribute that "is a nurse" states."""
        self.compounds: defaultdict[str, set[str]] = defaultdict(set)
        """For "science", the stem that "science fiction" and "sci-fi" share."""
        for phrase, head in lists.synonyms.items():
            parts = list(map(self.word, phrase.split()))
            if len(parts) == 2 and all(part.stem for part in parts) and self.word(head).stem:
                self.compounds[parts[0].lemma].add(self.word(head).stem)
        self.places = {self.word(place).stem for place in lists.classes["place"]}
        self.opener_starts = {opener.split()[0] for opener in lists.classes["opener"]}

    def per_word(self, read: Callable[[str, "Lexicon"], T]) -> Callable[[str], T]:
        """`read` for what stands between two spaces, done once for each."""
        if read not in self._readers:
            self._readers[read] = memoised(lambda word: read(word, self), MOST_WORDS)
        return self._readers[read]

    def words(self, name: str) -> frozenset[str]:
        """The words and phrases of a class."""
        if name not in self.lists.classes:
            raise KeyError(f"There is no word class called '{name}'.")
        return frozenset(self.lists.classes[name])

    def tokens(self, text: str) -> list[Token]:
        if "`" in text:
            return [token for token, _, _ in self.spans(text)]
        return list(chain.from_iterable(map(self.split, text.split())))

    def spans(self, text: str) -> list[Placed]:
        """The same tokens, each with its place. A code span is one token."""
        found: list[Placed] = []
        position = 0
        for code in _CODE_SPAN.finditer(text):
            found += self._placed(text, position, code.start())
            inner = self.tokens(code[1])
            lone = len(inner) == 1 and inner[0].stem
            token = _code(code[1], inner[0].stem if lone else " ".join(code[1].lower().split()))
            found.append((token, *code.span(1)))
            position = code.end()
        return [*found, *self._placed(text, position, len(text))]

    def knows(self, token: Token) -> bool:
        """Whether any list has the word."""
        return token.lemma in self._known

    def choice_of(self, token: Token) -> str | None:
        """The set of alternatives that the word is one of, such as "color"."""
        choices = self.lists.choices
        spelled = self.lists.synonyms.get(token.text, token.lemma)
        return choices.get(token.text) or choices.get(token.lemma) or choices.get(spelled)

    def kinds_of(self, token: Token) -> frozenset[str]:
        """The stems of the kinds that the word is a member of, such as "pet"."""
        return self._kinds.get(token.stem, frozenset())

    def is_readable(self, tokens: Iterable[Token]) -> bool:
        """Whether more of the words are known to be in this language than to be in another."""
        return sum(map(self._evidence, tokens)) > 0

    def is_foreign(self, tokens: Iterable[Token]) -> bool:
        """The reverse. A text with no known word at all is neither."""
        return sum(map(self._evidence, tokens)) < 0

    def _relation_families(self) -> dict[str, str]:
        families: dict[str, set[str]] = {}
        for phrase, attribute in self.lists.relations.items():
            first = self.word(phrase.split()[0])
            stems = {self.word(attribute).stem, first.stem if "light" not in first.classes else ""}
            merged = set().union(*(families.get(stem, {stem}) for stem in stems if stem))
            families |= dict.fromkeys(merged, merged)
        return {stem: f"#{min(family)}" for stem, family in families.items()}

    def _inverted(self, table: dict[str, set[str]]) -> dict[str, frozenset[str]]:
        """For each member's stem, the stems of the labels that list it."""
        labels: defaultdict[str, set[str]] = defaultdict(set)
        for label, members in table.items():
            for member in members.union(*(self.lists.kinds.get(m, ()) for m in members)):
                labels[self.word(member).stem].add(self.word(label).stem)
        return {member: frozenset(found) for member, found in labels.items()}

    def _weigh(self, token: Token) -> int:
        """How far a token shows its text to be in this language, or below zero in another."""
        if token.kind is Kind.UNSPACED:
            return -len(token.text)
        if token.kind is not Kind.WORD or "international" in token.classes:
            return 0
        if "foreign" in token.classes or not (token.capital or token.text.isascii()):
            return -1
        return int(self.knows(token))

    def _ends_sentence(self, word: str) -> bool:
        return has(takewhile(attrgetter("is_mark"), reversed(self.split(word))), "stop")

    def _placed(self, text: str, start: int, end: int) -> list[Placed]:
        return [
            (token, word.start() + begins, word.start() + ends)
            for word in _WORD.finditer(text, start, end)
            for token, begins, ends in self._split_in_place(word[0])
        ]

    def _place(self, word: str) -> list[Placed]:
        placed, lowered, end = [], in_place(word), 0
        for token in self.split(word):
            start = max(end, lowered.find(in_place(token.written), end))
            end = start + len(token.written)
            placed.append((token, start, end))
        return placed

    def _split(self, word: str) -> tuple[Token, ...]:
        if word.isascii() and word.isalpha():
            return self._words_in(word)
        tokens: list[Token] = []
        for written, kind in pieces(word):
            if kind is Kind.WORD:
                tokens += self._words_in(written)
            elif kind is Kind.MARK:
                shortens = written == "." and tokens and _is_abbreviation(tokens[-1], self)
                classes = frozenset() if shortens else MARK_CLASSES.get(written, frozenset())
                tokens.append(Token(written, written, kind, classes=classes))
            elif kind is Kind.NUMBER:
                digits = _THOUSANDS.sub(lambda match: match[0].replace(",", ""), written)
                tokens.append(Token(written, digits, kind, digits, digits, _NUMBER))
            elif kind is Kind.UNSPACED:
                text = unicodedata.normalize("NFC", written)
                stem, denials = self.pattern("unspaced_negation").subn("", text)
                tokens.append(Token(written, text, kind, text, stem, opposite=denials % 2 == 1))
            else:
                text = unicodedata.normalize("NFC", written).lower()
                tokens.append(Token(written, text, kind, text, text))
        return tuple(tokens)

    def _words_in(self, written: str) -> tuple[Token, ...]:
        """One word, or the two of a contraction."""
        if not (match := self._contraction.fullmatch(in_place(written))):
            return (self.word(written),)
        tables, cut = self.lists.tables, match.end(1)
        host = self.word(written[:cut])
        if full := tables["clipped"].get(match[1]):
            host = replace(self.word(full), written=written[:cut])
        readings = tables["contractions"][match[2]]
        # An ending with two readings is the first after a pronoun, and otherwise the last.
        ending = self.word(readings[0 if "pronoun" in host.classes else -1])
        return host, replace(ending, written=written[cut:])

    def _word(self, written: str) -> Token:
        lists, capital = self.lists, written[:1].isupper()
        text = written.lower().replace("-", "")
        if not text.isascii():
            text = unicodedata.normalize("NFC", text)
        if text in lists.cardinals:
            digits = str(lists.cardinals[text])
            return Token(written, digits, Kind.NUMBER, text, digits, _NUMBER, capital=capital)
        spelled = lists.spellings.get(text, text)
        lemma, form = self._inflection(spelled)
        classes = frozenset(self._classes_of.get(spelled, ()))
        if head := lists.synonyms.get(lemma):
            classes |= self._classes_of.get(head, set()) & _INHERITED
        if lemma != spelled:
            classes |= self._classes_of.get(lemma, set()) - lists.function_classes
        stem, opposite = self._meaning(spelled, lemma)
        if not classes.isdisjoint(_STEMLESS):
            stem = ""
        return Token(
            written, text, Kind.WORD, lemma, stem, shared(classes), form, opposite, capital
        )

    def _inflection(self, word: str) -> tuple[str, Form]:
        lemma, is_past = self.lists.forms.get(word, (None, False))
        ending = self._regular_ending.search(word)
        form = Form[ending.lastgroup.upper()] if ending and ending.lastgroup else Form.PLAIN
        if lemma:
            return lemma, Form.PAST if is_past else Form.ING if form is Form.ING else Form.S
        classes = self._classes_of.get(word, set())
        if "verb" in classes or not classes.isdisjoint(_STEMLESS):
            return word, Form.PLAIN
        for written, plain, listed_form in self._endings.get(word[-1:], ()):
            if word.endswith(written) and len(word) > len(written) + 1:
                lemma = word.removesuffix(written) + plain
                if lemma not in self._known and not plain and lemma[-1] == lemma[-2]:
                    lemma = lemma[:-1]  # stopped, running
                if lemma in self._known and _STEMLESS.isdisjoint(self._classes_of.get(lemma, ())):
                    return lemma, listed_form
        return word, form

    def _meaning(self, word: str, lemma: str) -> tuple[str, bool]:
        """The stem that a word shares with its synonyms and opposites, and which it is."""
        lists = self.lists
        head = lists.synonyms.get(word) or lists.synonyms.get(lemma, lemma)
        pole = lists.poles.get(word) or lists.poles.get(head)
        if not pole and (affix := self._negative_affix.fullmatch(word)):
            base = affix[affix.lastindex or 0]
            stem, opposite = self._meaning(base, self._inflection(base)[0])
            return stem, not opposite
        head, opposite = pole or (head, False)
        return (self._stem(head) if head.isascii() else head), opposite

    def _pattern(self, name: str) -> re.Pattern[str]:
        source = self._source(name)
        return re.compile(source if name in self.lists.patterns else rf"\b{source}\b")

    def _source(self, name: str) -> str:
        """A pattern on one line, with each `{name}` replaced by that pattern or class."""
        if name not in self.lists.patterns:
            return f"(?:{_any_of(self.lists.tables.get(name) or self.words(name))})"
        source = re.sub(r"^ {2}|\n\s*", "", self.lists.patterns[name])
        return _REFERENCE.sub(lambda match: f"(?:{self._source(match[1])})", source)


def _terms(word: str, lexicon: Lexicon) -> tuple[str, ...]:
    terms: list[str] = []
    for token in lexicon.split(word):
        text = token.text
        if token.kind is Kind.UNSPACED:
            terms += map(str.__add__, text, text[1:]) if len(text) > 1 else text
        elif not token.is_mark and token.classes.isdisjoint(("article", "possessive")):
            terms.append(text)
    return tuple(terms)


def _any_of(words: Iterable[str]) -> str:
    """Alternatives, longest first. Grouping them by first letter lets one test rule most out."""
    ordered = sorted(words, key=lambda word: (word[0], -len(word), word))
    return "|".join(
        f"{re.escape(first)}(?:{'|'.join(re.escape(word[1:]) for word in group)})"
        for first, group in groupby(ordered, key=lambda word: word[0])
    )


def _code(written: str, stem: str) -> Token:
    return Token(written, written.lower(), Kind.CODE, written.lower(), stem)


def _is_abbreviation(token: Token, lexicon: Lexicon) -> bool:
    """Whether a full stop after the token is part of it: Dr., e.g., J., F.C."""
    last = token.written.rpartition(".")[2]
    return (len(last) == 1 and last.isupper()) or token.text in lexicon.lists.classes[
        "abbreviation"
    ]


@cache
def load_lexicon(word_lists: str | None = None) -> Lexicon:
    """English, with the additions in the folder that the `word_lists` setting names."""
    return Lexicon(WordLists("en", word_lists))
