"""Find a clause's verb, and read it with its helpers: "has not been moved"."""

from collections.abc import Sequence
from dataclasses import dataclass

from memgc_core.text.tokens import Form, Kind, Token

# The word after one of these is a noun or an infinitive, and not the clause's verb.
_BEFORE_NOUN = frozenset({"article", "owner", "preposition", "relative_pronoun", "no", "selector"})
_AFTER_VERB = frozenset({"article", "determiner", "pronoun", "self", "preposition", "condition"})


@dataclass(slots=True)
class VerbGroup:
    verb: Token
    end: int
    passive: bool
    progressive: bool
    perfect: bool
    is_bare: bool
    """Whether it has the form of an order: "use", "do not use", "be"."""


def is_finite(token: Token) -> bool:
    """Whether it could be a statement's verb with no subject of its own: "is", "likes", "paid"."""
    is_inflected = "verb" in token.classes and token.form in (Form.S, Form.PAST)
    return is_inflected or token.is_helper


def find_verb(tokens: Sequence[Token]) -> int | None:
    """Where the verb or its first helper stands."""
    words = [token for token in tokens if not token.is_skipped]
    at = _verb_among(words, tokens) if words else None
    if at is None or len(words) == len(tokens):
        return at
    return [i for i, token in enumerate(tokens) if not token.is_skipped][at]


def _verb_among(words: Sequence[Token], tokens: Sequence[Token]) -> int | None:
    if words[0].is_helper:
        return 0
    later = _verb_after_subject(words)
    may_open = "verb" in words[0].classes and not (tokens[0].is_skipped and _is_denied_noun(tokens))
    if may_open and (later is None or not _is_subject(words, later)):
        return 0
    return _unlisted_verb(words) if later is None else later


def read_verb_group(tokens: Sequence[Token], start: int) -> VerbGroup:
    first = verb = tokens[start]
    end, passive, progressive, perfect = start + 1, False, False, False
    for i in range(start + 1, len(tokens)):
        token = tokens[i]
        if not verb.is_helper or "no" in token.classes:
            break
        if not token.is_skipped:
            if not _continues(verb, token):
                break
            perfect |= "perfect" in verb.classes
            passive |= "copula" in verb.classes and token.form is Form.PAST
            progressive |= "copula" in verb.classes and token.form is Form.ING
            verb = token
        end = i + 1
    if verb is first:  # With no subject or helper: "Working on billing", "Based in Oslo".
        progressive = verb.form is Form.ING
        passive = verb.form is Form.PAST and "state" in verb.classes
    is_bare = "imperative" in first.classes or (first.form is Form.PLAIN and not first.is_helper)
    return VerbGroup(verb, end, passive, progressive, perfect, is_bare)


def _continues(helper: Token, token: Token) -> bool:
    if token.kind is not Kind.WORD or "name" in token.classes:
        return False
    if token.is_helper:
        return True
    if "auxiliary" in helper.classes:
        return bool(token.stem) or "verb" in token.classes
    if "copula" in helper.classes and token.form is Form.ING:
        return True
    return token.form is Form.PAST


def _is_denied_noun(tokens: Sequence[Token]) -> bool:
    return "no" in tokens[0].classes and "comma" not in tokens[1].classes


def _verb_after_subject(words: Sequence[Token]) -> int | None:
    guess = None
    for i in range(1, len(words)):
        before, word = words[i - 1], words[i]
        if guess is None and "relative_pronoun" in word.classes:
            # "The school where Ivo was taught is": the last "is" closes the subject.
            copulas = [j for j in range(i + 2, len(words)) if "copula" in words[j].classes]
            if copulas:
                return copulas[-1]
        if word.is_helper:
            is_relative = i > 1 and "relative_pronoun" in before.classes
            if not is_relative and "infinitive" not in before.classes:
                return i
        elif guess is not None:
            # "The build logs are kept": a word that could be a verb yields to a helper in reach.
            if not _is_noun_like(word) and not _is_participle_phrase(words, guess, i):
                return guess
            if words[guess].form is Form.S and guess == i - 1 and _yields(words[guess], word):
                guess = i
        elif _could_be_verb(before, word, i):
            if not before.classes.isdisjoint(("subject", "self")):
                return i
            guess = i
    return guess


def _unlisted_verb(words: Sequence[Token]) -> int | None:
    """A word with an s between "the X" and a function word: "The kiln fires at noon"."""
    if words[0].classes.isdisjoint(("definite", "owner", "role")):
        return None
    for i, (before, word, after) in enumerate(zip(words, words[1:], words[2:], strict=False), 1):
        if "preposition" in word.classes:
            break
        is_inflected = word.kind is Kind.WORD and word.form is Form.S and not word.capital
        follows_noun = bool(before.stem) or "role" in before.classes
        if is_inflected and follows_noun and not _is_noun_like(after) and "of" not in after.classes:
            return i
    return None


def _is_noun_like(word: Token) -> bool:
    return bool(word.stem) and word.classes.isdisjoint(_AFTER_VERB)


def _is_participle_phrase(words: Sequence[Token], guess: int, at: int) -> bool:
    """Whether a helper soon follows a phrase like "stored in S3" or "of the team"."""
    if "of" in words[guess + 1].classes:
        return True
    is_described = words[guess].form is not Form.PLAIN and "preposition" in words[guess + 1].classes
    return is_described and "preposition" in words[at].classes


def _yields(plural: Token, word: Token) -> bool:
    """In "The unit tests run", the word with the s is a noun."""
    is_verb = "verb" in word.classes and word.form is Form.PLAIN
    return is_verb and plural.classes.isdisjoint(("stative", "many", "possessing", "light"))


def _could_be_verb(before: Token, word: Token, place: int) -> bool:
    if "name" in word.classes or word.kind is not Kind.WORD or word.form is Form.ING:
        return False
    if "subject" in before.classes and (place == 1 or "relative_pronoun" not in before.classes):
        return bool(word.stem) or "verb" in word.classes
    if before.is_mark and before.text in ",(":
        return False
    opens_as_pronoun = place == 1 and "relative_pronoun" in before.classes  # That works.
    if not before.classes.isdisjoint(_BEFORE_NOUN) and not opens_as_pronoun:
        return False
    if "verb" in word.classes:
        return word.form is not Form.PLAIN or (before.form is Form.S and not _is_name(before))
    follows_person = _is_name(before) or "role" in before.classes
    return follows_person and bool(word.stem) and word.form is Form.PAST


def _is_name(token: Token) -> bool:
    return "name" in token.classes


def _is_subject(words: Sequence[Token], verb: int) -> bool:
    """Whether the words before a later verb are its subject, though the first could be a verb."""
    first, later = words[0], words[verb]
    is_helper = later.is_helper
    if any(not word.classes.isdisjoint(("pronoun", "condition")) for word in words[1:verb]):
        return False
    if verb > 1 and not words[1].classes.isdisjoint(("article", "determiner")):
        return False
    if is_helper or (verb == 1 and "ambiguous" in first.classes):
        return True
    if not all(map(_is_noun_like, words[1:verb])) or verb + 1 == len(words):
        return False
    if not first.classes.isdisjoint(("stative", "light", "possessing", "consuming")):
        return False
    if first.form is Form.S:
        return verb == 1 and later.form is Form.PLAIN
    # "Test suite takes an hour" has a subject, and "Run unit tests in CI" has none.
    has_object = "preposition" not in words[verb + 1].classes
    return first.form is Form.PLAIN and later.form is not Form.PLAIN and verb > 1 and has_object
