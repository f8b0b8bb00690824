"""Find the place in a claim that holds one value at a time, such as where someone lives."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from memgc_core.language import tokens as t
from memgc_core.language.claims import ANY, NAMED, USER, Claim, Mode
from memgc_core.language.tokens import Token

# Stems of attributes in relations.txt.
OCCUPATION = "occup"
JOBS = frozenset({OCCUPATION, "employ", "industri"})
_PLACES = frozenset({"resid", "birthplac", "hometown", "locat", "deathplac", "grave"})
_LANGUAGES = frozenset({"languag", "mothertongu"})
_PRODUCTS = frozenset({"phone", "car", "laptop"})
_TIMELESS = frozenset({"birthplac", "hometown", "creator", "maker", "author", "grave"})

LONGEST_VALUE = 12
_SAYS_SOMETHING = t.TOPIC | t.NUMBER | t.CALENDAR
_ENDS_VALUE = t.PREPOSITION | t.CONDITION | t.MARK | t.RELATIVE | t.CONJUNCTION
# What follows these adds detail. After another preposition it may be a condition.
_DETAIL = frozenset(
    {"with", "since", "as", "from", "near", "and", ",", "(", "where", "that", "who", "—"}
)
_UNPAID = frozenset({"good", "big", "aspir", "amateur", "former", "volunt", "futur", "retir"})
_ANY_WORKPLACE = frozenset(
    {"compani", "offic", "busi", "build", "team", "depart", "citi", "town", "set", "env", "environ"}
    | {
        "startup",
        "organ",
        "corpor",
        "nonprofit",
        "role",
        "field",
        "cubicl",
        "desk",
        "room",
        "occup",
    }
)
_ADJECTIVE = re.compile(r"...(?:ful|ous|ive|[ai]ble|less|ish|ical|ing)$")


class Form(Enum):
    """How plainly the wording says that there is only one value."""

    DEFINITE = auto()  # "the capital of Peru is", "was born in the city of"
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
    stems: set[str]
    sort: str
    """A city and a country are not rivals, nor are a name and an adjective."""

    @property
    def is_job(self) -> bool:
        return self.attribute in JOBS

    @property
    def is_workplace(self) -> bool:
        """As "a bakery" is. "A small company" and "an office" may be any."""
        is_vague = self.value[-1].stem in _ANY_WORKPLACE or self.attribute == OCCUPATION
        return self.value[0].text in ("a", "an") and not is_vague

    @property
    def is_idle(self) -> bool:
        return self.value[0].text in ("unemployed", "jobless")

    def excludes(self, other: "Slot") -> bool:
        """Whether the two values are rivals, and neither is a longer name for the other."""
        if self.stems <= other.stems or other.stems <= self.stems:
            return False
        if self.is_job:
            return self._is_other_job(other)
        if "description" in (self.sort, other.sort):
            return False
        if Form.DEFINITE in (self.form, other.form):
            return True
        if Form.CHOSEN in (self.form, other.form):
            return self.value[-1].stem != other.value[-1].stem or self.sort != "thing"
        if self.attribute in _PRODUCTS:
            return bool(t.traits_of(self.value) & t.traits_of(other.value) & t.NAME)
        if self.sort != other.sort:
            if self.attribute == "platform":
                return False  # a job runs on a service, and also on a system
            both_named = self.value[-1].traits & other.value[-1].traits & t.NAME
            if self.form is Form.PLAIN and "language" in (self.sort, other.sort):
                return bool(both_named) and self.attribute in _LANGUAGES  # else a nationality
            return bool(both_named) and self.attribute not in _PLACES
        if self.attribute == "platform" and self.sort == "phone":
            return False
        if self.sort == "word":
            return self.form is Form.RELATION or self.attribute in ("name", "surnam", "nicknam")
        return self.sort != "thing"

    def _is_other_job(self, other: "Slot") -> bool:
        if self.is_idle or other.is_idle:
            return True
        mine, theirs = ({x.field for x in slot.value if x.field} for slot in (self, other))
        if self.attribute == other.attribute == OCCUPATION:
            a, b = self.value[-1], other.value[-1]
            # "A professional violin player" may be "a professional musician".
            titled = t.traits_of(self.value[:1]) & t.traits_of(other.value[:1]) & t.ARTICLE
            known = a.traits & b.traits & t.OCCUPATION or (
                titled and not (a.traits | b.traits) & t.PASTIME
            )
            return bool(known) and a.stem != b.stem and "work" not in (a.stem, b.stem)
        if self.attribute == other.attribute and self.sort == other.sort in ("name", "word"):
            return True
        if (
            self.attribute == other.attribute
            and self.value[-1].traits & other.value[-1].traits & t.NAME
        ):
            return True
        if self.is_workplace and other.is_workplace and not (mine & theirs):
            return self.stems.isdisjoint(other.stems)
        # A nurse may work at a hospital, but hardly at a bank.
        return bool(mine and theirs) and mine.isdisjoint(theirs)


def read_slot(claim: Claim) -> Slot | None:
    head = claim.head
    if not head or claim.negations or claim.who == ANY or claim.mode is Mode.QUESTION:
        return None
    if claim.traits & t.ADDITIVE or (claim.traits & t.RELATIVE and not head.traits & t.CHANGE):
        return None
    tokens = claim.tokens
    at = tokens.index(head, claim.verb)
    if slot := _apposition(claim, at):
        return slot
    is_named = head.stem == "name" and head.traits & t.PAST and at > claim.verb
    if head.traits & t.RELATION or is_named:
        has_happened = not head.traits & t.CHANGE or head.traits & t.PAST
        return _slot(claim, head.stem, Form.RELATION, at + 1) if has_happened else None
    if tokens[claim.verb].traits & t.COPULA or head.traits & t.COPULA:
        return _equation(claim, at if head.traits & t.COPULA else claim.verb)
    if head.stem in ("have", "get") and (link := _job_phrase(tokens, at)):
        return _slot(claim, tokens[link].stem, Form.RELATION, link + 1)
    if head.stem == "use":
        for link in range(at + 2, min(at + 6, len(tokens) - 1)):
            if tokens[link].text in ("for", "as"):
                form = Form.CHOSEN if t.traits_of(tokens[link:]) & t.SELECTOR else Form.PLAIN
                return _slot(claim, "", form, at + 1, link)
    return None


def _job_phrase(tokens: list[Token], verb: int) -> int:
    """Where the "job at" of "has a job at" is, or 0."""
    near = range(verb + 1, min(verb + 3, len(tokens) - 1))
    return next(
        (at for at in near if tokens[at].traits & t.RELATION and tokens[at].stem in JOBS), 0
    )


def _apposition(claim: Claim, head: int) -> Slot | None:
    """In "was born in the city of Lima", "the" says that there is one such city."""
    if claim.who != NAMED or claim.head_traits & t.COPULA or claim.head_stem in ("like", "visit"):
        return None
    if claim.mode is Mode.PAST and not claim.head_traits & (t.ONCE | t.RELATION):
        return None
    tokens = claim.tokens
    for at in range(head + 1, min(head + 4, len(tokens) - 3)):
        noun = tokens[at + 1]
        if tokens[at].text == "the" and noun.traits & t.CATEGORY and tokens[at + 2].text == "of":
            return _slot(claim, noun.stem, Form.DEFINITE, at + 3)
    return None


def _equation(claim: Claim, copula: int) -> Slot | None:
    """The slot in "my favorite fruit is quince", "quince is my favorite fruit" or "I am a vet"."""
    subject, rest = claim.tokens[: claim.verb], claim.tokens[copula + 1 :]
    if not rest:
        return None
    noun = _head_noun(subject)
    if noun and (form := _form(subject, noun, rest)):
        return _slot(claim, noun.stem, form, copula + 1)
    if rest[0].text == "from" and rest[-1].traits & t.NAME:
        return _slot(claim, "hometown", Form.RELATION, copula + 2)
    if claim.head_traits & t.COPULA or claim.head_stem == "employ":
        return _chosen_first(claim, rest) or _occupation(claim, copula + 1)
    return None


def _form(subject: list[Token], noun: Token, rest: list[Token]) -> Form | None:
    """Whether the subject stands for one value, which `rest` then gives."""
    traits = t.traits_of(subject)
    if (noun.traits & t.ENDS_IN_S and noun.stem not in ("headquart", "pronoun")) or subject[
        0
    ].traits & t.NUMBER:
        return None
    if subject[0].text == "the" and traits & t.NAME and not noun.traits & t.SEVERAL:
        has_owner = noun is not subject[-1]
        names = t.traits_of(rest[:2]) & t.NAME and rest[0].text not in ("a", "an", "in", "on", "at")
        if names and (has_owner or (len(rest) > 1 and all(x.traits & t.NAME for x in rest))):
            return Form.DEFINITE
        if has_owner and noun.traits & t.CATEGORY:
            return Form.DEFINITE
    if traits & t.SELECTOR and len(subject) > 1:
        return Form.CHOSEN
    if noun.traits & t.ATTRIBUTE and (
        noun.stem in JOBS or not t.traits_of(rest[:5]) & t.OCCUPATION
    ):
        return Form.PLAIN
    return None


def _chosen_first(claim: Claim, rest: list[Token]) -> Slot | None:
    """The slot in "quince is my favorite fruit" and "Lima is the capital of Peru"."""
    noun, value = _head_noun(rest), claim.tokens[: claim.verb]
    if claim.who != NAMED or not noun or noun.traits & (t.ENDS_IN_S | t.SELECTOR):
        return None
    if not rest[0].traits & (t.DETERMINER | t.NAME | t.SELF) and rest[0].text != "the":
        return None
    if t.traits_of(rest[: rest.index(noun)]) & t.SELECTOR:
        form = Form.CHOSEN
    elif noun.traits & (t.ATTRIBUTE | t.CATEGORY) == t.ATTRIBUTE and t.traits_of(rest) & (
        t.NAME | t.SELF
    ):
        form = Form.PLAIN
    else:
        return None
    key = (frozenset(_stems(rest)), USER, claim.mode, claim.context)
    return Slot(key, noun.stem, form, value, _stems(value), _sort(value))


def _occupation(claim: Claim, start: int) -> Slot | None:
    slot = _slot(claim, OCCUPATION, Form.RELATION, start)
    if not slot or slot.value[0].text not in ("a", "an"):
        return slot if slot and slot.is_idle else None
    # "A good cook" has no job, and "a painter" need not.
    paid = any(token.stem in ("profession", "freelanc") for token in slot.value[:-1])
    hobby = slot.value[-1].traits & t.PASTIME or not _UNPAID.isdisjoint(slot.stems)
    return slot if paid or (slot.value[-1].traits & t.OCCUPATION and not hobby) else None


def _slot(claim: Claim, attribute: str, form: Form, start: int, end: int = 0) -> Slot | None:
    """The value runs from `start` to `end`. All else that the claim is about makes the key."""
    tokens, lead = claim.tokens, claim.tokens[:start]
    while start < len(tokens) - 1 and tokens[start].traits & (t.ADVERB | t.MANNER):
        start += 1
    if attribute in _PLACES and tokens[start:-1] and tokens[start].text in ("in", "at"):
        start += 1  # "my home is in Graz"
    timeless = attribute in _TIMELESS or claim.head_traits & t.ONCE or form is Form.DEFINITE
    if claim.mode is Mode.PAST and not timeless:
        return None
    value = tokens[start : end or _end_of_value(tokens, start)]
    traits = t.traits_of(value)
    if not traits & t.TOPIC or len(value) > LONGEST_VALUE:
        return None
    if form is not Form.DEFINITE and (traits & (t.FINITE | t.SUBJECT) or claim.traits & t.ENDING):
        return None
    rest = tokens[start + len(value) :]
    if rest and not end and _is_detail(rest, attribute):
        rest = []
    about = _stems(lead + rest) | {attribute}
    about = about - JOBS | {OCCUPATION} if attribute in JOBS else about - {""}
    who = USER if claim.who == NAMED else claim.who
    mode = claim.mode
    if mode is Mode.PAST and not any(x.traits & t.ADVERB and x.traits & t.PAST for x in lead):
        mode = Mode.FACT
    key = (frozenset(about), who, mode, claim.context)
    return Slot(key, attribute, form, value, _stems(value), _sort(value))


def _is_detail(rest: list[Token], attribute: str) -> bool:
    if attribute in JOBS and rest[0].text in ("at", "for", "in", "by"):
        return not any(x.choice in ("season", "time of day", "time of week") for x in rest)
    return rest[0].text in _DETAIL and (rest[0].text != "and" or attribute in JOBS)


def _end_of_value(tokens: list[Token], start: int) -> int:
    """A value runs to the next preposition or mark, except inside a name."""
    for at in range(start + 1, len(tokens)):
        if tokens[at].text in ("that", "who") and not tokens[at].traits & t.NAME:
            return at
        if tokens[at].traits & _ENDS_VALUE and tokens[at].text != "of":
            inside_name = tokens[at - 1].traits & t.traits_of(tokens[at + 1 : at + 3]) & t.NAME
            if not inside_name or tokens[at].text in ("in", "at", "as", "with", "during", "since"):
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
    return {x.stem for x in tokens if x.traits & _SAYS_SOMETHING and not x.traits & t.MANNER}


def _sort(value: list[Token]) -> str:
    first, last = value[0], value[-1]
    if first.traits & (t.PREPOSITION | t.PAST) and not first.traits & t.NAME:
        return "description"
    if last.choice and not first.traits & t.DETERMINER:
        return last.choice
    if t.traits_of(value[-2:]) & (t.NAME | t.CAPITAL) and first.text not in ("a", "an"):
        return "name"
    if first.traits & (t.ARTICLE | t.DETERMINER) or len(value) > 2:
        return "thing"
    is_activity = last.traits & t.VERB and last.traits & t.ENDS_IN_ING
    if last.traits & (t.POLAR | t.PAST) or (_ADJECTIVE.search(last.text) and not is_activity):
        return "description"
    return "word"
