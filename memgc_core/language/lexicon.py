"""Turn one written word into tokens. Nothing here looks at the words around it."""

import re
import unicodedata
from dataclasses import replace
from functools import cache, lru_cache

from Stemmer import Stemmer

from memgc_core.language import tokens as t
from memgc_core.language.tokens import Token
from memgc_core.language.wordlists import WordLists

_CACHED_WORDS = 1 << 17
# Thai, Lao, Myanmar, Khmer, kana and Han.
UNSPACED_SCRIPTS = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17d3\u3005\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003134f"
)
_EMOJI = "\u2600-\u27bf\u2b00-\u2bff\U0001f000-\U0001faff"
_PIECES = re.compile(
    f"([{UNSPACED_SCRIPTS}]+|[{_EMOJI}][\ufe0f\U0001f3fb-\U0001f3ff]*|[。，、！？；：—…「」（）])"
)
_UNSPACED = re.compile(f"[{UNSPACED_SCRIPTS}]")
_UNSPACED_NEGATION = re.compile("[不没沒未别勿无無]|ไม่")
_TYPOGRAPHY = str.maketrans("‘’“”„«»‐‑−", '\'\'"""""---')
_OPENERS, _CLOSERS = "\"'`([¿¡", "\"'`)].,;:!?।۔؟،"
_MARKS = {
    **dict.fromkeys(".!;。！；।۔", (".", t.STOP)),
    **dict.fromkeys("?？؟", ("?", t.STOP | t.QUESTION)),
    **dict.fromkeys(",，、،", (",", t.COMMA)),
    **dict.fromkeys(":：", (":", 0)),
    **dict.fromkeys('"「」', ('"', t.QUOTE)),
    "'": ("'", t.QUOTE),
    "`": ("`", t.QUOTE),
    **{mark: (mark, 0) for mark in [*"()[]（）—–…¿¡•-*=", "**"]},
}
_NUMBER = re.compile(r"([$€£¥₹]?)([-+]?\d+(?:[.,:/-]\d+)*)-?([A-Za-zµ°%€]*)")
_SETTING = re.compile(r"([A-Za-z][\w.]*)=([\w.]+)")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
_CONTRACTION = re.compile(r"(.{1,40}?)(n't|'s|'m|'re|'ve|'ll|'d)", re.IGNORECASE)
_CLITICS = {"n't": "not", "'m": "am", "'re": "are", "'ve": "have", "'ll": "will", "'d": "'d"}
_CLIPPED = {"ca": "can", "wo": "will", "sha": "shall"}
_TWO_WORDS = {"twice": ("two", "times"), "noon": ("twelve", "pm"), "midnight": ("twelve", "am")}
_RUN_TOGETHER = re.compile(
    "(can)not|(ca|do|does|did|is|are|was|were|has|have|could|should|would)nt"
)
_NEGATIVE_AFFIX = re.compile(
    r"(?:un(?!der|i[^mn])|non-?)([a-z]{4,20})"
    r"|(?:in(?!ter|tra|fra|differ|valu|flam|famous)|im(?=[mp])|ir(?=r)|il(?=l)|dis(?!p|t|c[oru]))"
    r"([a-z]{3,20}(?:[ai]ble|[ae]nt|ous|ical))"
    r"|(?!price|regard|count)([a-z]{4,20})less"
)
_ENDINGS = (
    ("s", t.ENDS_IN_S, (("s", ""), ("es", ""), ("ies", "y"))),
    ("ed", t.PAST, (("d", ""), ("ed", ""), ("ied", "y"))),
    ("ing", t.ENDS_IN_ING, (("ing", "e"), ("ing", ""))),
    ("ly", 0, (("ly", ""), ("ily", "y"), ("ally", ""))),
)
_NOT_TOPIC = t.FUNCTION | t.CALENDAR | t.NUMBER | t.UNIT | t.LIGHT | t.ENDING | t.CHANGE
# These count as kinds, since "is single" and "is married" have no word in common to meet by.
PERSONAL_CHOICES = ("diet", "marital status", "faith", "party", "chronotype", "star sign")
_NAME_TRAITS = t.TOPIC | t.NAME | t.CAPITAL


class Lexicon:
    def __init__(self, lists: WordLists) -> None:
        self.lists = lists
        self._stemmer = Stemmer("english", 0)
        self._marks = {
            mark: Token(mark, text, text, t.MARK | traits)
            for mark, (text, traits) in _MARKS.items()
        }
        relative = [word for word, traits in lists.grammar.items() if traits & t.RELATIVE]
        self._unspaced_relative = re.compile(
            "|".join(map(re.escape, filter(_UNSPACED.match, relative)))
        )
        self.tokens = lru_cache(_CACHED_WORDS)(self._split)
        """The tokens of one whitespace-separated word."""
        self.word = lru_cache(_CACHED_WORDS)(self._word)
        self.as_name = lru_cache(_CACHED_WORDS)(self._as_name)
        self.phrase = lru_cache(_CACHED_WORDS)(self._phrase)
        self.lemma = lru_cache(_CACHED_WORDS)(self._lemma)
        self._phrase_starts = {first for first, _ in lists.phrases} | lists.classes["pointer"]
        self._phrase_ends = {last for _, last in lists.phrases} | lists.classes["period"]
        self.members = {
            self.word(kind).stem: frozenset(self.word(word).stem for word in words)
            for kind, words in lists.kinds.items()
        }
        """For the stem of a kind, such as "pet", the stems of its members."""
        self.ruled_out = {
            self.word(state).stem: self._with_members(words)
            for state, words in lists.exclusions.items()
        }
        """For the stem of a state, such as "vegan", the stems of what it excludes."""
        self.kinds_of: dict[str, list[str]] = {}
        for kind, members in (*self.members.items(), *self.ruled_out.items()):
            for member in members:
                self.kinds_of.setdefault(member, []).append(kind)
        for word, choice in lists.choices.items():
            if choice in PERSONAL_CHOICES:
                self.kinds_of.setdefault(self.word(word).stem, []).append(choice)
        self._marks[","].traits |= t.CLOSES_PHRASE

    def terms(self, word: str) -> tuple[str, ...]:
        """The TF-IDF terms of one whitespace-separated word."""
        terms: list[str] = []
        for token in self.tokens(word):
            text = token.text
            if token.traits & t.UNSPACED:
                terms += map(str.__add__, text, text[1:]) if len(text) > 1 else text
            elif text and not token.traits & (t.MARK | t.ARTICLE | t.POSSESSIVE):
                terms.append(text.casefold())
        return tuple(terms)

    def _with_members(self, words: list[str]) -> frozenset[str]:
        stems = frozenset(self.word(word).stem for word in words)
        return stems.union(*(self.members.get(stem, ()) for stem in stems))

    def _stem(self, word: str) -> str:
        return str(self._stemmer.stemWord(word)) if word.isascii() else word

    def _split(self, word: str) -> tuple[Token, ...]:
        if not word.isascii():
            word = unicodedata.normalize("NFC", word).translate(_TYPOGRAPHY)
            pieces = list(filter(None, _PIECES.split(word)))
            if len(pieces) > 1:
                return tuple(token for piece in pieces for token in self._split(piece))
            if _UNSPACED.match(word):
                return self._unspaced(word)
        elif word.isalpha():
            return self._core(word)
        if word in self._marks:
            mark = self._marks[word]
            # On its own a dot may be an argument, as in "git add .".
            return (replace(mark, text=f" {word}") if word in ".!" else mark,)
        if word.startswith("**") or word.rstrip(_CLOSERS).endswith("**"):
            pieces = list(filter(None, re.split(r"(\*\*)", word)))
            return tuple(token for piece in pieces for token in self._split(piece))
        start = len(word) - len(word.lstrip(_OPENERS))
        core = word[start:].rstrip(_CLOSERS)
        if not core:
            return (Token(word, word, word, t.MARK | (t.STOP if "." in word else 0)),)
        after = word[start + len(core) :]
        if after.startswith("!") and not core.isalpha():
            core, after = core + "!", after[1:]
        elif after.startswith(".") and self._is_abbreviation(core):
            after = after[1:]
        elif after.startswith("'") and core.endswith("s") and not start:
            core, after = core + "'s", after[1:]
        mark_of = self._marks.__getitem__
        return (*map(mark_of, word[:start]), *self._core(core), *map(mark_of, after))

    def _is_abbreviation(self, core: str) -> bool:
        initial = core[-1].isupper() and (len(core) == 1 or core[-2] == ".")
        return initial or core.lower() in self.lists.classes["abbreviation"]

    def _core(self, core: str) -> tuple[Token, ...]:
        """The tokens of a word without its outer punctuation."""
        lower = core.lower()
        if core.isalpha():
            if joined := _RUN_TOGETHER.fullmatch(lower):
                verb = joined[1] or joined[2]
                return self.word(_CLIPPED.get(verb, verb)), self.word("not")
            if core in _TWO_WORDS:
                return tuple(map(self.word, _TWO_WORDS[lower]))
            return (self.word(core),)
        if lower in self.lists.spellings or lower in self.lists.grammar or core in self.lists.units:
            return (self.word(core),)
        if lower.startswith("n'") and core[2:].isalpha():
            return self.word("ne"), self.word(core[2:])
        if contraction := _CONTRACTION.fullmatch(core):
            return self._contraction(contraction[1], contraction[2].lower())
        if (number := _NUMBER.fullmatch(core)) and (found := self._number(*number.groups())):
            return found
        if setting := _SETTING.fullmatch(core):
            return self.word(setting[1]), self._marks["="], *self._core(setting[2])
        parts = core.split("-")
        if all(map(str.isalpha, parts)) and min(map(len, parts)) > 1 and parts[0].lower() != "non":
            return tuple(map(self.word, parts))
        counts = len(parts) == 2 and parts[1].isalpha() and parts[1].islower() and len(parts[1]) > 3
        if parts[0].isdecimal() and (counts or (len(parts) > 2 and parts[1] in self.lists.units)):
            return tuple(token for part in parts if part for token in self._core(part))
        return (self.word(core),)

    def _contraction(self, host: str, clitic: str) -> tuple[Token, ...]:
        if clitic == "n't":
            return *self._core(_CLIPPED.get(host.lower(), host)), self.word("not")
        tokens = self._core(host)
        if clitic != "'s":
            return *tokens, self.word(_CLITICS[clitic])
        if tokens[-1].traits & t.PRONOUN:
            return *tokens, replace(self.word("is"), written="'s")
        return *tokens, Token("'s", "'s", "'s", t.POSSESSIVE)

    def _number(self, currency: str, digits: str, suffix: str) -> tuple[Token, ...]:
        """A number with its unit, or nothing if the letters make it an identifier."""
        text = digits.replace(",", "") if _THOUSANDS.fullmatch(digits) else digits
        if suffix.lower() == _ordinal_ending(digits):
            digits, text, suffix = digits + suffix, text + "th", ""
        elif currency and suffix in ("k", "K") and text.isdecimal():
            digits, text, suffix = digits + suffix, text + "000", ""
        after = [self.word(word) for word in (suffix, currency) if word]
        if suffix == "s" and len(digits) == 4:
            return ()  # a decade
        if suffix and not after[0].unit and suffix.lower() not in ("am", "pm", "k", "m", "x"):
            return ()
        return Token(digits, text, text, t.NUMBER), *after

    def _unspaced(self, run: str) -> tuple[Token, ...]:
        traits = t.TOPIC | t.UNSPACED | (t.RELATIVE if self._unspaced_relative.search(run) else 0)
        stem, negations = _UNSPACED_NEGATION.subn("", run)
        return (Token(run, run, stem, traits | (t.OPPOSITE if negations % 2 else 0)),)

    def _word(self, written: str) -> Token:
        token = self._describe(written)
        if token.text in self._phrase_ends or token.traits & t.CALENDAR:
            token.traits |= t.CLOSES_PHRASE
        if token.text in self._phrase_starts or self.lemma(token.text)[0] in self._phrase_starts:
            token.traits |= t.OPENS_PHRASE
        return token

    def _describe(self, written: str) -> Token:
        lists = self.lists
        lower = written.lower()
        capital = t.CAPITAL if written[0].isupper() else 0
        text = lists.spellings.get(lower, lower)
        if unit := lists.units.get(written) or (len(lower) > 2 and lists.units.get(lower)):
            choice = lists.choices.get(unit.name, "") if len(text) > 2 else ""
            return Token(
                written, text if len(text) > 2 else written, unit.name, t.UNIT, unit, choice
            )
        if text in lists.numbers:
            return Token(written, lists.numbers[text], lists.numbers[text], t.NUMBER | capital)
        if text not in lists.grammar and _is_identifier(written, text):
            head = lists.synonyms.get(lower, lower)
            stem = self._stem(head)
            return Token(
                written, written, stem, t.TOPIC | t.NAME, None, lists.choices.get(head, "")
            )
        stem, traits, choice = self._meaning(text)
        if text == "may":
            traits &= ~t.FUNCTION if capital else ~t.MONTH
        field = lists.fields.get(text) or lists.fields.get(self.lemma(text)[0], "")
        return Token(written, text, stem, traits | capital, None, choice, field)

    def _meaning(self, text: str) -> tuple[str, int, str]:
        """The stem, traits and set of alternatives of a word in lower case."""
        lists = self.lists
        lemma, traits = self.lemma(text)
        head = lists.synonyms.get(text) or lists.synonyms.get(lemma, lemma)
        traits |= lists.grammar.get(text, 0) | lists.grammar.get(head, 0) & t.NEGATION
        traits |= lists.lemmas.get(lemma, 0) | lists.lemmas.get(text, 0)
        traits |= lists.lemmas.get(head, 0) & ~t.VERB
        if text in ("like", "own"):
            traits &= ~t.FUNCTION  # far more often the verb
        if head in lists.units:
            return head, t.UNIT, lists.choices.get(text, "")
        if not traits & _NOT_TOPIC or (traits & t.BOUND and text in lists.poles):
            traits |= t.TOPIC
        axis, opposite = lists.poles.get(text) or lists.poles.get(head) or (head, False)
        traits |= t.POLAR if text in lists.poles or head in lists.poles else 0
        prefixed = traits & t.TOPIC and head not in lists.poles and _NEGATIVE_AFFIX.fullmatch(text)
        if prefixed and text not in lists.poles:
            stem, base, _ = self._meaning("".join(prefixed.groups("")))
            return (
                stem,
                (base ^ t.OPPOSITE) & (t.OPPOSITE | t.VERB | t.PAST | t.INTENT) | t.TOPIC | t.POLAR,
                "",
            )
        choice = lists.choices.get(text) or lists.choices.get(head, "")
        return self._stem(axis), traits | (t.OPPOSITE if opposite else 0), choice

    def _lemma(self, text: str) -> tuple[str, int]:
        """The listed word that this is a form of, else itself, and what its ending shows."""
        known = self.lists.lemmas
        if text in self.lists.forms:
            return self.lists.forms[text]
        if text in self.lists.grammar or not text.endswith(("s", "ed", "ing", "ly")):
            return text, 0
        for ending, trait, rewrites in _ENDINGS:
            if text.endswith(ending) and not text.endswith(("ss", "eed")):
                guesses = [
                    text.removesuffix(old) + new for old, new in rewrites if text.endswith(old)
                ]
                bare = text.removesuffix(ending)
                if len(bare) > 3 and bare[-1] == bare[-2]:
                    guesses.append(bare[:-1])
                lemma = next(
                    (guess for guess in guesses if len(guess) > 2 and guess in known), text
                )
                return lemma, trait if lemma != text or len(bare) > 2 else 0
        return text, 0

    def _as_name(self, token: Token) -> Token:
        """A capitalised word inside a sentence: the "Never" of a title negates nothing."""
        shouted = (
            token.written.isupper() and token.written != "A" and not token.traits & t.AMBIGUOUS
        )
        if token.traits & (t.SELF | t.CALENDAR) or (shouted and token.traits & t.FUNCTION):
            return token
        stem = token.stem if token.choice and not token.traits & t.POLAR else self._stem(token.text)
        traits = _NAME_TRAITS | token.traits & (t.OPENS_PHRASE | t.CLOSES_PHRASE)
        return Token(token.written, token.text, stem, traits, None, token.choice)

    def _phrase(self, first: Token, second: Token) -> Token | None:
        """The single token that two words make together, as "no longer" does."""
        lists = self.lists
        written = f"{first.written} {second.written}"
        if first.text in lists.classes["pointer"] and (
            second.text in lists.classes["period"] or second.traits & t.CALENDAR
        ):
            return Token(written, written.lower(), written.lower(), t.RELATIVE)
        found = lists.phrases.get((first.text, second.text)) or lists.phrases.get(
            (self.lemma(first.text)[0], second.text)
        )
        if not found:
            return None
        head = self.word(found[0])
        if first.traits & t.NAME and second.traits & t.NAME and not head.choice:
            return None
        traits = head.traits & ~t.OPENS_PHRASE | found[1] | second.traits & t.NAME
        if traits & t.VERB:
            traits |= first.traits & (t.PAST | t.ENDS_IN_S | t.ENDS_IN_ING | t.ONCE | t.CHANGE)
        return Token(written, written.lower(), head.stem, traits, None, head.choice)


def _ordinal_ending(digits: str) -> str:
    is_teen = digits[-2:-1] == "1"
    return "th" if is_teen else {"1": "st", "2": "nd", "3": "rd"}.get(digits[-1], "th")


def _is_identifier(written: str, text: str) -> bool:
    """Whether its exact characters matter: a path, a version, camelCase, a single capital."""
    if not text.isalpha():
        return not text.startswith("non-") and not any(map(unicodedata.combining, text))
    if len(written) <= 2:
        return not written.islower() and text not in ("go", "pm", "up") and written.isascii()
    return not (written[1:] == written[1:].lower() or written.isupper())


@cache
def load_lexicon(extra_folder: str | None = None) -> Lexicon:
    """The bundled word lists, extended by the files of the same names in `extra_folder`."""
    return Lexicon(WordLists(extra_folder))
