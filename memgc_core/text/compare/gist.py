"""The part of a claim that is compared, and the alignment of two."""

from collections.abc import Iterable, Sequence
from itertools import chain

from memgc_core.text.claims import LONGEST_SENTENCE, Claim, Tense, read_sentence
from memgc_core.text.lexicon import Lexicon
from memgc_core.text.memo import lazy
from memgc_core.text.tokens import Kind, Token, classes_of

Senses = dict[str, Token]

_DENYING = frozenset({"negation", "avoiding"})
_FIGURES = (Kind.NUMBER, Kind.TIME)
_CODE = Kind.CODE  # Python 3.11 takes seven times as long to read it from its class.
_UNCONDITIONAL = frozenset[str]()
_APART = (Kind.MARK, Kind.TIME)
_ENDS_PHRASE = frozenset({"preposition", "condition", "relative_pronoun", "break", "copula"})
# Function words that change what a sentence says.
_TELLING = frozenset(
    {"negation", "past", "future", "unreal", "duty", "ability", "pronoun", "preposition"}
    | {
        "quantifier",
        "possessive",
        "sometimes",
        "condition",
        "question_mark",
        "copula",
        "perfect",
        "either",
        "colon",
    }
)


def senses(tokens: Iterable[Token]) -> Senses:
    return {token.sense: token for token in tokens if token.sense}


def count_denials(tokens: Iterable[Token]) -> int:
    return len([token for token in tokens if not token.classes.isdisjoint(_DENYING)])


def _says_formerly(claim: Claim) -> bool:
    return any({"past", "adverb"} <= token.classes for token in claim.tokens)


def _condition(tokens: list[Token]) -> frozenset[str]:
    return frozenset(t.text if "negation" in t.classes else t.sense for t in tokens) - {""}


def _pronoun(token: Token) -> str:
    is_own = not token.classes.isdisjoint(("existential", "anybody", "first_person"))
    return token.text if "pronoun" in token.classes and not is_own else ""


def is_name(token: Token) -> bool:
    return token.kind is Kind.CODE or (token.kind is Kind.WORD and token.capital)


def is_figure(token: Token) -> bool:
    return token.kind in _FIGURES


def noun_phrase(tokens: Sequence[Token]) -> list[Token]:
    """The tokens up to the first preposition or mark. A name may hold "of" and initials."""
    phrase: list[Token] = []
    for i, token in enumerate(tokens):
        if phrase and (token.kind in _APART or not token.classes.isdisjoint(_ENDS_PHRASE)):
            in_name = i + 1 < len(tokens) and phrase[-1].capital and tokens[i + 1].capital
            if not (in_name and ("of" in token.classes or token.text in ".,")):
                break
        phrase.append(token)
    return phrase


def quote(tokens: Iterable[Token]) -> str:
    return '"' + " ".join(t.written for t in tokens if not t.is_mark) + '"'


class Gist:
    """A claim as sets of senses."""

    def __init__(self, claim: Claim) -> None:
        self.claim = claim
        self.tokens = claim.label + claim.tokens
        if claim.subject and claim.subject[0] not in claim.tokens:  # Shared with an earlier clause.
            self.tokens = claim.label + claim.subject + claim.tokens
        self.words = senses(self.tokens)
        self.subject = senses(claim.subject).keys()
        self.classes = classes_of(self.tokens)
        self.denials = count_denials(self.tokens) if not self.classes.isdisjoint(_DENYING) else 0
        self.verb = claim.verb.classes if claim.verb else frozenset()
        """The classes of the verb."""
        self.negated = claim.negated != ("avoiding" in self.verb)
        lasts = (
            claim.passive
            and "once" in self.verb
            and claim.tense is Tense.PAST
            and bool(claim.value)
        )
        self.tense = None if lasts and not _says_formerly(claim) else claim.tense
        """`None` also for what stays true, such as "was born in"."""
        self.condition = _condition(claim.condition) if claim.condition else _UNCONDITIONAL
        self.pronoun = _pronoun(claim.subject[0]) if claim.subject else ""
        """The pronoun that the subject opens with, unless it is the memory's own person."""

    @lazy
    def has_figure(self) -> bool:
        return any(map(is_figure, self.words.values()))

    @lazy
    def key(self) -> tuple[object, ...]:
        """Equal for two clauses that say the same."""
        claim = self.claim
        return *self.words, self.denials, claim.tense, claim.passive, *sorted(self.condition)

    @lazy
    def roles(self) -> dict[str, str]:
        """What each word does: it acts, is acted on, counts a noun or follows a preposition."""
        claim = self.claim
        roles = dict.fromkeys(senses(claim.condition), "condition")
        if claim.verb and claim.verb.stem:
            roles[claim.verb.sense] = "verb"
        for role, tokens in (
            ("object" if claim.passive else "actor", claim.subject),
            ("object", claim.value),
        ):
            for token, following in zip(tokens, [*tokens[1:], None], strict=False):
                if claim.passive and "by" in token.classes:
                    role = "actor"
                elif "preposition" in token.classes or "negation" in token.classes:
                    role = token.text
                elif following and following.stem and token.kind is Kind.NUMBER:
                    roles.setdefault(token.stem, f"count of {following.stem}")
                elif key := token.sense or ("self" if "self" in token.classes else ""):
                    roles.setdefault(key, role)
        return roles


class Alignment:
    """Which words two sets have in common, which are opposites, and which only one has."""

    def __init__(self, a: Senses, b: Senses) -> None:
        self.shared = shared = {
            key
            for key, token in a.items()
            if key in b and (token is b[key] or not _are_two_names(token, b[key]))
        }
        self.only_a = [token for key, token in a.items() if key not in shared]
        self.only_b = [token for key, token in b.items() if key not in shared]
        self.opposites = [
            (token, b[other])
            for token in self.only_a
            if (other := token.opposite_sense) in b and other not in a and token.sense not in b
        ]
        if self.opposites:
            paired = {token.stem for token, _ in self.opposites}
            self.only_a = [token for token in self.only_a if token.stem not in paired]
            self.only_b = [token for token in self.only_b if token.stem not in paired]
        self.has_same_words = not self.only_a and not self.only_b
        """Opposites count as the same word."""


def _are_two_names(a: Token, b: Token) -> bool:
    """Daniel and Danielle have one stem, and so have two paths that differ in case."""
    if "/" in a.text and a.kind is b.kind is Kind.CODE:
        return a.written != b.written
    return "name" in a.classes and "name" in b.classes and a.lemma != b.lemma


def swapped(a: Gist, b: Gist) -> tuple[str, str] | None:
    """Two words that have changed places, as in "Ivo pays Lena" and "Lena pays Ivo"."""
    moves = {(role, b.roles[key]): key for key, role in a.roles.items() if key in b.roles}
    if a.claim.is_copular and b.claim.is_copular and all(old != new for old, new in moves):
        return None  # "Teal is my colour" is "My colour is teal".
    for (before, after), key in moves.items():
        if before != after and (after, before) in moves and {before, after} != {"verb", "object"}:
            return key, moves[after, before]
    return None


class Sentence:
    """One sentence of a memory, read as far as is needed."""

    def __init__(self, words: list[str], lexicon: Lexicon, *, opens: bool = True) -> None:
        self._words, self.lexicon = words, lexicon
        self.is_read_whole = len(words) <= LONGEST_SENTENCE
        self.opens = opens
        """Whether it is the memory's first, and so cannot lean on an earlier one."""
        self.tokens = tokens = list(chain.from_iterable(map(lexicon.split, words)))
        self.telling = [t for t in tokens if t.stem or not t.classes.isdisjoint(_TELLING)]
        self.outline = [t.written if t.kind is _CODE else t.text for t in self.telling]
        """Two sentences with the same outline differ only in articles, adverbs and marks."""

    @lazy
    def gists(self) -> list[Gist]:
        readable = not self.lexicon.is_foreign(self.tokens)
        claims = read_sentence(" ".join(self._words), self.lexicon, readable=readable)
        return list(map(Gist, claims))
