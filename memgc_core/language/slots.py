"""Find the place in a claim that holds one value at a time, such as where someone lives."""

from dataclasses import dataclass
from enum import Enum, auto

from memgc_core.language import tokens as t
from memgc_core.language.claims import ANY, NAMED, USER, Claim, Mode
from memgc_core.language.tokens import Token

_OCCUPATION = "occup"
_PLACES = frozenset({"resid", "birthplac", "hometown", "locat", "deathplac"})
_INDEFINITE_VALUES = frozenset({"employ", "industri", _OCCUPATION})
_ENDS_VALUE = t.PREPOSITION | t.CONDITION | t.MARK | t.RELATIVE | t.BREAK
# What follows these adds detail. After any other preposition it may be a condition.
_DETAIL = frozenset({"with", "since", "as", "from", "near", ",", "(", "where", "—"})
_LONGEST_VALUE = 12


class Form(Enum):
    """How plainly the wording says that there is only one value."""

    DEFINITE = auto()  # "the capital of Peru is", "is fluent in the language of"
    CHOSEN = auto()  # "my favorite fruit is"
    RELATION = auto()  # "lives in"
    PLAIN = auto()  # "my manager is", "use ... for"


@dataclass(slots=True)
class Slot:
    key: tuple[object, ...]
    """Equal for claims about the same attribute of the same thing, under the same conditions."""
    attribute: str
    form: Form
    value: list[Token]

    def excludes(self, other: "Slot") -> bool:
        """Whether the two values are of one sort, and neither is a longer name for the other."""
        mine, theirs = _stems(self.value), _stems(other.value)
        if mine <= theirs or theirs <= mine:
            return self.form is Form.DEFINITE and mine != theirs and _sort(self) != _sort(other)
        if self.form is Form.DEFINITE and other.form is Form.DEFINITE:
            return True
        if self.attribute == _OCCUPATION:
            return not mine & theirs
        sort = _sort(self)
        if Form.CHOSEN in (self.form, other.form):
            return "description" not in (sort, _sort(other)) and self.value[-1].stem not in theirs
        if sort != _sort(other):
            unordered = self.form is Form.RELATION and self.attribute not in _PLACES
            return unordered and _is_name(self.value) and _is_name(other.value)
        if sort == "thing":
            return self.attribute in _INDEFINITE_VALUES and not mine & theirs
        if sort == "word":
            return self.form is Form.RELATION or self.attribute in ("name", "surnam")
        return sort != "description"


def read_slot(claim: Claim) -> Slot | None:
    if claim.negations or claim.who == ANY or claim.mode is Mode.QUESTION or not claim.head:
        return None
    if claim.traits & t.RELATIVE and not claim.traits & t.CHANGE:
        return None
    head = claim.tokens.index(claim.head, claim.verb)
    traits = claim.head.traits
    if slot := _named_by_apposition(claim, head):
        return slot
    if traits & t.RELATION:
        if traits & t.CHANGE and not (traits & t.PAST and claim.verb == head):
            return None
        return _slot(claim, claim.head.stem, Form.RELATION, head + 1)
    if traits & t.COPULA or claim.tokens[claim.verb].traits & t.COPULA:
        return _equation(claim, head if traits & t.COPULA else claim.verb)
    if claim.head.stem == "use":
        for at in range(head + 2, min(head + 6, len(claim.tokens) - 1)):
            if claim.tokens[at].text in ("for", "as"):
                chosen = t.traits_of(claim.tokens[at:]) & t.SELECTOR
                return _slot(claim, "", Form.CHOSEN if chosen else Form.PLAIN, head + 1, at)
    return None


def _named_by_apposition(claim: Claim, head: int) -> Slot | None:
    """In "was born in the city of Lima", "the" says that there is one such city."""
    tokens = claim.tokens
    if claim.head_traits & t.COPULA and not t.traits_of(tokens[head : head + 3]) & t.VERB:
        return None
    if claim.who != NAMED or claim.head is None or claim.head.stem in ("like", "visit", "go"):
        return None
    for at in range(head + 1, min(head + 4, len(tokens) - 3)):
        noun = tokens[at + 1]
        if tokens[at].text == "the" and noun.traits & t.ATTRIBUTE and tokens[at + 2].text == "of":
            is_event = claim.mode is Mode.PAST and not claim.head_traits & (t.ONCE | t.RELATION)
            return None if is_event else _slot(claim, noun.stem, Form.DEFINITE, at + 3)
    return None


def _equation(claim: Claim, copula: int) -> Slot | None:
    """The slot in "my favorite fruit is quince", "quince is my favorite fruit" or "I am a vet"."""
    tokens = claim.tokens
    subject, rest = tokens[: claim.verb], tokens[copula + 1 :]
    if not subject or not rest:
        return None
    noun = _head_noun(subject)
    if noun and not noun.traits & t.ENDS_IN_S and not subject[0].traits & t.NUMBER:
        named = rest[0].traits & t.NAME
        if (
            (t.traits_of(subject) & t.SELECTOR
            and noun.traits & (t.ATTRIBUTE | t.SELECTOR))
            or any(token.stem == "favorit" for token in subject)
        ):
            if not (subject[0].text == "the" and named):
                return _slot(claim, noun.stem, Form.CHOSEN, copula + 1)
        if subject[0].text == "the" and named and noun is not subject[-1]:
            if not noun.traits & t.SEVERAL and t.traits_of(subject) & t.NAME:
                return _slot(claim, noun.stem, Form.DEFINITE, copula + 1)
        if (
            (noun.traits & t.ATTRIBUTE
            and not noun.traits & t.OCCUPATION)
            or (named and noun.traits & (t.ATTRIBUTE | t.SELECTOR) and not noun.traits & t.NAME)
        ):
            if not (t.traits_of(rest[:5]) & t.OCCUPATION and noun.stem != _OCCUPATION):
                return _slot(claim, noun.stem, Form.PLAIN, copula + 1)
    if claim.head_traits & t.COPULA:
        return _chosen_first(claim, rest) or _occupation(claim, copula + 1)
    return None


def _chosen_first(claim: Claim, rest: list[Token]) -> Slot | None:
    if claim.who != NAMED or rest[-1].traits & (t.ENDS_IN_S | t.SELECTOR):
        return None
    if not any(token.stem in ("favorit", "main", "default") for token in rest[1:4]):
        return None
    if not rest[0].traits & (t.DETERMINER | t.NAME | t.SELF) and rest[0].text != "the":
        return None
    who = USER if t.traits_of(rest[:2]) & t.SELF else NAMED
    key = (frozenset(_stems(rest)), who if claim.verb else USER, claim.mode, claim.context)
    return Slot(key, rest[-1].stem, Form.CHOSEN, claim.tokens[: claim.verb])


def _occupation(claim: Claim, start: int) -> Slot | None:
    tokens = claim.tokens
    while (
        start < len(tokens) - 1 and tokens[start].traits & t.ADVERB and tokens[start].text != "also"
    ):
        start += 1
    if tokens[start].text not in ("a", "an"):
        return None
    slot = _slot(claim, _OCCUPATION, Form.RELATION, start)
    if not slot or not slot.value[-1].traits & t.OCCUPATION:
        return None
    # "A good cook" and "an avid painter" are not jobs.
    return None if t.traits_of(slot.value) & t.POLAR else slot


def _slot(claim: Claim, attribute: str, form: Form, start: int, end: int = 0) -> Slot | None:
    """The value starts at `start`. All else that the claim is about makes the key."""
    tokens = claim.tokens
    purpose = bool(end)
    end = end or _end_of_value(tokens, start)
    value, rest = tokens[start:end], tokens[end:]
    traits = t.traits_of(value)
    if not traits & t.TOPIC or len(value) > _LONGEST_VALUE or claim.traits & t.ADDITIVE:
        return None
    if form is not Form.DEFINITE and (traits & (t.FINITE | t.SUBJECT) or claim.traits & t.ENDING):
        return None
    job = attribute in _INDEFINITE_VALUES
    if claim.mode is Mode.PAST and form is not Form.DEFINITE and not claim.head_traits & t.ONCE:
        if not (form is Form.CHOSEN or attribute in ("hometown", "creator", "maker", "author")):
            return None
    if (
        rest
        and not purpose
        and (rest[0].text in _DETAIL or (job and rest[0].text in ("at", "for", "in")))
    ):
        rest = []
    about = {
        token.stem
        for token in (*tokens[:start], *rest)
        if token.traits & (t.TOPIC | t.NUMBER | t.CALENDAR)
    }
    about.add(attribute)
    about.discard("")
    who = claim.who if claim.who not in (USER, NAMED) or t.traits_of(tokens[:2]) & t.SELF else NAMED
    who = USER if not claim.subject and claim.who == USER else who
    if form is not Form.RELATION and who in (USER, NAMED):
        who = USER
    mode = Mode.FACT if claim.mode is Mode.PAST and attribute == "birthplac" else claim.mode
    return Slot((frozenset(about), _side(who), mode, claim.context), attribute, form, value)


def _side(who: str) -> str:
    return USER if who == NAMED else who


def _end_of_value(tokens: list[Token], start: int) -> int:
    """A value runs to the next preposition or mark, except inside a name."""
    for at in range(start + 1, len(tokens)):
        if tokens[at].traits & _ENDS_VALUE:
            inside_name = tokens[at - 1].traits & t.NAME and (
                t.traits_of(tokens[at + 1 : at + 3]) & t.NAME
            )
            if not inside_name and tokens[at].text != "of":
                return at
    return len(tokens)


def _head_noun(subject: list[Token]) -> Token | None:
    """The last word before any preposition: "capital" in "the old capital of Peru"."""
    noun = None
    for token in subject:
        if noun and (token.traits & t.PREPOSITION or token.text in ("that", "where", "who")):
            break
        if token.traits & t.TOPIC:
            noun = token
    return noun


def _stems(tokens: list[Token]) -> set[str]:
    return {token.stem for token in tokens if token.traits & (t.TOPIC | t.NUMBER)}


def _is_name(value: list[Token]) -> bool:
    return bool(value[-1].traits & t.NAME) and value[0].text not in ("a", "an")


def _sort(slot: Slot) -> str:
    """What sort of value it is. A city and a country are not rivals, nor a name and an adjective."""
    value = [token for token in slot.value if not token.traits & t.ADVERB]
    last = value[-1]
    if last.choice and not value[0].traits & t.DETERMINER:
        return last.choice
    if _is_name(value) or (last.traits & t.CAPITAL and len(value) < 4):
        return "name"
    if value[0].traits & (t.PREPOSITION | t.PAST) or last.traits & (t.POLAR | t.PAST):
        return "description"
    return "thing" if value[0].traits & (t.ARTICLE | t.DETERMINER) or len(value) > 2 else "word"
