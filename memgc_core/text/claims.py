"""The one reader of claims: each clause's subject, verb, value, tense, mood and negation.

It goes by function words, endings and a list of verbs. What it cannot tell, it leaves as `None`.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import lru_cache

from memgc_core.text.lexicon import Lexicon
from memgc_core.text.phrases import read_phrases, sentences
from memgc_core.text.tokens import Form, Kind, Token, classes_of, has
from memgc_core.text.verbs import (
    VerbGroup,
    find_verb,
    is_finite,
    read_verb_group,
)

_LONGEST_LABEL = 8
LONGEST_SENTENCE = 150
"""In words. The rest of a longer one is not read."""
_CUTS = frozenset({"stop", "dash", "break", "conjunction", "comma"})


class Tense(Enum):
    PRESENT = auto()  # likes, is allergic, is managed by, can swim; also an order
    PROGRESSIVE = auto()  # is moving
    PERFECT = auto()  # has moved
    PAST = auto()  # moved, was, used to
    FUTURE = auto()  # will move, is going to


class Mood(Enum):
    FACT = auto()
    ORDER = auto()  # Never push to main. Tests must pass.
    QUESTION = auto()
    WISH = auto()  # wants to, plans to, might, maybe
    CONDITION = auto()  # An "if" with no main clause.


@dataclass(slots=True)
class Claim:
    """One clause. "If it rains, Ivo doesn't cycle to work" is condition, subject, verb, value."""

    tokens: list[Token]
    """The clause without its label and condition."""
    subject: list[Token] = field(default_factory=list)
    """Empty in an order, and in the style of "Likes tea" or "Allergic to nuts"."""
    verb: Token | None = None
    """The main verb, which may be "is" or "has". A fragment and `Label: value` have none."""
    value: list[Token] = field(default_factory=list)
    """All that follows the verb or the label, or the whole of a fragment."""
    tense: Tense | None = None
    """`None` if nothing shows it: a bare noun phrase, `Label: value`, or another language."""
    mood: Mood = Mood.FACT
    negated: bool = False
    passive: bool = False
    label: list[Token] = field(default_factory=list)
    """What stands before a colon. It is the claim's topic if there is a verb as well."""
    condition: list[Token] = field(default_factory=list)
    """A qualifier with its first word: "when travelling", "if it rains", "before lunch"."""
    readable: bool = True
    """False if its text shows no sign of being in the lexicon's language. It is then all value."""

    @property
    def is_copular(self) -> bool:
        return self.verb is not None and "copula" in self.verb.classes

    @property
    def is_labelled_value(self) -> bool:
        return bool(self.label) and self.verb is None


def read_claims(text: str, lexicon: Lexicon) -> list[Claim]:
    """The claims of a text, in order. A text with no words has none."""
    return list(each_claim(text, lexicon))


def each_claim(text: str, lexicon: Lexicon) -> Iterator[Claim]:
    """The same, reading a sentence only when its claims are asked for."""
    readable = lexicon.is_readable(lexicon.tokens(text))
    for sentence in sentences(text, lexicon):
        yield from read_sentence(sentence, lexicon, readable=readable)


@lru_cache(1 << 14)
def read_sentence(sentence: str, lexicon: Lexicon, *, readable: bool = True) -> list[Claim]:
    """All who ask share the claims, so never change them."""
    if sentence.count(" ") >= LONGEST_SENTENCE:
        sentence = " ".join(sentence.split(" ", LONGEST_SENTENCE)[:-1])
    # A word without spaces, such as a line of JSON, may hold any number of tokens.
    tokens = _without_opening(read_phrases(sentence, lexicon)[: 3 * LONGEST_SENTENCE], lexicon)
    asks = has(tokens[-3:], "question_mark")
    if asks and (statement := _without_question_tag(tokens)):
        tokens, asks = statement, False
    label, tokens = _split_label(tokens)
    claims: list[Claim] = []
    for clause, continues in _clauses(tokens) if readable else [(_trimmed(tokens), False)]:
        if not clause:
            continue
        claim = _read_clause(clause, bool(label)) if readable else Claim(clause, value=clause)
        if continues and claims and not claim.subject and claim.verb:
            claim.subject = claims[-1].subject
            if claim.tense is Tense.PAST and (claims[-1].passive or claims[-1].is_copular):
                claim.tense, claim.passive = claims[-1].tense, True
            claim.mood = claims[-1].mood if claim.mood is Mood.ORDER else claim.mood
            claim.condition = claim.condition or claims[-1].condition
        claim.label, claim.readable = label, readable
        if asks:
            claim.mood = Mood.QUESTION
        claims.append(claim)
    return claims


def _without_opening(tokens: list[Token], lexicon: Lexicon) -> list[Token]:
    """Drop bullets, a list's number, and openers such as "Note:" or "By the way,"."""
    start = 0
    while start < len(tokens) and _is_bullet(*tokens[start : start + 2]):
        start += 1
    tokens = tokens[start:] if start else tokens
    if tokens and tokens[0].text in lexicon.opener_starts:
        openers = lexicon.lists.classes["opener"]
        for size in range(min(6, len(tokens) - 1), 0, -1):
            closed = tokens[size].is_mark or "infinitive" in tokens[size - 1].classes
            if closed and " ".join(token.text for token in tokens[:size]) in openers:
                return _without_opening(tokens[size:], lexicon)
    return tokens


def _is_bullet(token: Token, following: Token | None = None) -> bool:
    """A mark, an emoji, the number in "2." or the tick in "[x]"."""
    after = following.text if following else ""
    return (
        token.is_mark
        or (after in (".", ")") and token.kind is Kind.NUMBER)
        or (after == "]" and token.text == "x")
        or (len(token.text) < 3 and token.kind is Kind.CODE and not token.text[0].isalnum())
    )


def _without_question_tag(tokens: list[Token]) -> list[Token]:
    """The statement in "It is late, isn't it?", or nothing if there is no such tag."""
    for size in (size for size in (4, 5) if size < len(tokens)):
        comma, helper, *rest = tokens[-size:]
        if "comma" in comma.classes and helper.is_helper and "subject" in rest[-2].classes:
            return tokens[:-size]
    return []


def _split_label(tokens: list[Token]) -> tuple[list[Token], list[Token]]:
    for i, token in enumerate(tokens[: _LONGEST_LABEL + 3]):
        if "colon" in token.classes:
            label = [token for token in tokens[:i] if not token.is_mark]
            rest = _trimmed(tokens[i + 1 :])
            return (label, rest) if label and rest else ([], tokens)
        if token.is_helper or "subject" in token.classes:
            break
    return [], tokens


def _clauses(tokens: list[Token]) -> list[tuple[list[Token], bool]]:
    """Each clause, and whether it may share the subject of the one before."""
    clauses, start, continues = [], 0, False
    for i, token in enumerate(tokens):
        if not token.classes.isdisjoint(_CUTS) and i > start and _cuts_here(tokens, start, i):
            clauses.append((_trimmed(tokens[start:i]), continues))
            start = i + 1
            continues = token.classes.isdisjoint(("stop", "dash", "question_word"))
    if start < len(tokens):
        clauses.append((_trimmed(tokens[start:]), continues))
    return clauses


def _cuts_here(tokens: list[Token], start: int, at: int) -> bool:
    classes = tokens[at].classes
    if not classes.isdisjoint(("stop", "dash")):
        return True
    if "break" in classes:
        return not tokens[at - 1].is_skipped and not tokens[at - 1].is_helper
    # A comma or "and" joins clauses only if both sides have a verb; otherwise it joins a list.
    before, after = tokens[start:at], tokens[at + 1 : at + 7]
    if "either" in classes or "condition" in before[0].classes:
        return False
    if after and "conjunction" in after[0].classes:
        return False
    verb = find_verb(after)
    if verb is None or find_verb(before) is None:
        return False
    subject = [token for token in after[:verb] if not token.is_skipped]
    if not subject:
        first = after[verb]
        return is_finite(first) or (
            first.form is Form.PLAIN and "comma" not in classes and verb > 0
        )
    if any(not token.classes.isdisjoint(_CUTS | {"condition"}) for token in subject):
        return False
    return not subject[0].classes.isdisjoint(("subject", "article", "determiner"))


def _trimmed(tokens: list[Token]) -> list[Token]:
    start, end = 0, len(tokens)
    while start < end and (
        tokens[start].is_mark or not tokens[start].classes.isdisjoint(("conjunction", "break"))
    ):
        start += 1
    while end > start and tokens[end - 1].is_mark:
        end -= 1
    return tokens[start:end]


def _read_clause(tokens: list[Token], after_label: bool) -> Claim:
    tokens, condition = _split_condition(tokens)
    if not tokens:
        return Claim(condition, value=condition, mood=Mood.CONDITION)
    tokens = _unfronted(tokens)
    at = find_verb(tokens)
    if at is None or (after_label and len(tokens) == 1):
        return _read_fragment(Claim(tokens, value=tokens, condition=condition))
    group = read_verb_group(tokens, at)
    subject = [
        token
        for token in tokens[:at]
        if not token.is_skipped or not token.classes.isdisjoint(("no", "anybody"))
    ]
    claim = Claim(tokens, subject, group.verb, tokens[group.end :])
    claim.passive, claim.condition = group.passive, condition
    head = tokens[: group.end]
    present = classes_of(head)
    denials = sum("negation" in token.classes for token in head) if "negation" in present else 0
    denials += bool(claim.value) and "no" in claim.value[0].classes
    claim.negated = denials % 2 == 1
    claim.tense = _tense(present, group)
    claim.mood = _mood(claim, group, present)
    return claim


def _split_condition(tokens: list[Token]) -> tuple[list[Token], list[Token]]:
    for i, token in enumerate(tokens):
        if "condition" not in token.classes or i + 1 == len(tokens):
            continue
        if "bound" in token.classes and tokens[i + 1].kind is Kind.NUMBER:  # after 5 days
            continue
        if i == 0:
            end = next((j for j, t in enumerate(tokens) if "comma" in t.classes), None)
            if end is not None:
                return _trimmed(tokens[end:]), tokens[:end]
            if "supposing" in token.classes:
                return [], tokens
        elif "relative_pronoun" in token.classes and find_verb(tokens[:i]) is None:
            continue
        elif "asking" not in tokens[i - 1].classes:
            return _trimmed(tokens[:i]), tokens[i:]
    return tokens, []


def _unfronted(tokens: list[Token]) -> list[Token]:
    """Move a phrase that opens the clause to its end: "On Mondays, Ivo swims"."""
    first = tokens[0]
    if first.kind is Kind.TIME and len(tokens) > 2 and not tokens[1].is_helper:
        return _trimmed(tokens[1:]) + tokens[:1]
    if "preposition" in first.classes and "verb" not in first.classes:
        for i, token in enumerate(tokens[:8]):
            if i > 1 and not token.classes.isdisjoint(("comma", "subject")) and tokens[i + 1 :]:
                return _trimmed(tokens[i:]) + tokens[:i]
    return tokens


def _read_fragment(claim: Claim) -> Claim:
    """A clause with no verb. One that opens like "Allergic to" or "Not a" leaves out "is"."""
    words = [token for token in claim.tokens if not token.is_skipped]
    opening = claim.tokens[: claim.tokens.index(words[0])] if words else claim.tokens
    claim.negated = any("negation" in token.classes for token in opening)
    if words and "state" in words[0].classes:
        claim.tense = Tense.PRESENT
    return claim


def _tense(opening: frozenset[str], group: VerbGroup) -> Tense:
    if "future" in opening:
        return Tense.FUTURE
    if "past" in opening:
        return Tense.PAST
    if group.progressive:
        return Tense.PROGRESSIVE
    if group.perfect:
        return Tense.PERFECT
    is_past = group.verb.form is Form.PAST and not group.passive
    return Tense.PAST if is_past else Tense.PRESENT


def _mood(claim: Claim, group: VerbGroup, opening: frozenset[str]) -> Mood:
    if "unreal" in opening:
        return Mood.WISH
    if "duty" in opening:
        return Mood.ORDER
    if not claim.subject and group.is_bare and claim.tense is Tense.PRESENT:
        return Mood.ORDER
    if "intent" in group.verb.classes and claim.value:
        first = claim.value[0]
        if first.form is Form.ING or not first.classes.isdisjoint(("preposition", "subject")):
            return Mood.WISH
    return Mood.FACT
