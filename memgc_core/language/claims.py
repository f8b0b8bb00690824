"""Read one clause as a claim: who or what it is about, what it says, and whether it denies it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto

from memgc_core.language import tokens as t
from memgc_core.language.quantities import AMOUNT, DATE, Quantity, is_year, read_quantity
from memgc_core.language.tokens import Token
from memgc_core.language.verbs import NOUN_BEFORE, TRANSPARENT, find_verb, verb_group

# Values of `Claim.who` beside a pronoun.
USER, ANY, NAMED = "user", "any", "named"
# Starts the measure of a figure that is only a limit: "under 80 characters".
LIMIT = "limit "

# A longer run without a stop is data, not a statement. Only its start is read.
_LONGEST_CLAUSE = 200
_LONGEST_FRONTED_VALUE = 3
# After a comma, these only stress a denial: "no tea, only coffee", "no mail, including bills".
_STRESSING = frozenset({"only", "just", "even", "including", "whatever", "regardless", "ever"})
_FIGURE = t.NUMBER | t.CALENDAR
_COLLECTED = t.TOPIC | _FIGURE | t.UNIT | t.NEGATION | t.CONDITION | t.ENDING
_TRIMMED = t.MARK | t.BREAK | t.CONJUNCTION | t.ADVERB
_FRONTS = t.PREPOSITION | t.CONDITION
_NAMES_A_DATE = ("day", "month", "year")
_STRANDED = frozenset({"on", "it", "them", "him", "everything", "everyone"})
_BEFORE_A_YEAR = frozenset({"in", "since", "until", "by", "from", "year", ":"})
_TENSELESS = frozenset({"quit", "no longer", "rid of", "shut down", "cut out"})
# A note that opens with one of these is about the present.
_STATES = frozenset({"based in", "located in", "married to", "married", "preferred", "employed by"})
_INDEFINITE = frozenset({"a", "an", "there", "some", "someone", "somebody", "no", "nobody"})


class Mode(Enum):
    FACT = auto()
    PAST = auto()
    PLAN = auto()
    QUESTION = auto()


@dataclass(slots=True)
class Figure:
    quantity: Quantity
    tokens: list[Token]
    introduced_by: Token | None


@dataclass(slots=True)
class Claim:
    tokens: list[Token]
    traits: int
    verb: int
    """The position of the first word of the predicate."""
    head: Token | None
    """The word that carries the predicate: "like" in "does not like", "is" in "is tall"."""
    who: str
    mode: Mode
    subject: set[str] = field(default_factory=set)
    topic: dict[str, Token] = field(default_factory=dict)
    """By stem, in order. Numbers that name or limit something count as topic words."""
    condition: set[str] = field(default_factory=set)
    figures: dict[str, Figure] = field(default_factory=dict)
    """By what they measure."""
    negations: list[Token] = field(default_factory=list)
    denies_all: bool = False
    """Its negation is on the main verb or a noun, and so denies anything more specific too."""
    context: frozenset[str] = frozenset()
    """The topic of the text's first clause, if this one makes no sense without it."""

    @property
    def negated(self) -> bool:
        return len(self.negations) % 2 == 1

    @property
    def is_indefinite(self) -> bool:
        """Two claims about "a man" may be about two men."""
        return self.who == ANY and self.tokens[0].text != "there"

    @property
    def head_stem(self) -> str:
        return self.head.stem if self.head else ""

    @property
    def head_traits(self) -> int:
        return self.head.traits if self.head else 0


def read_claim(tokens: list[Token], opening: Callable[[], Claim] | None = None) -> Claim:
    """`opening` reads the first clause of the same text, if this is a later one."""
    traits = t.traits_of(tokens) & ~t.ENDING
    tokens = _in_plain_order(tokens[:_LONGEST_CLAUSE], traits)
    verb = find_verb(tokens)
    head, group = verb_group(tokens, verb)
    claim = Claim(
        tokens, traits, verb, head, _who(tokens, verb), _mode(tokens, traits, group, head)
    )
    _collect(claim)
    if opening and not _names_its_subject(claim):
        first = opening()
        # "I swim and have a dog" is still about me, and "Ann swims. Ann has a dog" about Ann.
        continues = first.verb and not verb and first.who == USER and not first.subject
        if not (continues or (claim.subject and claim.subject == first.subject)):
            claim.context = frozenset(first.topic)
    return claim


def _names_its_subject(claim: Claim) -> bool:
    """A capital that opens a sentence proves no name, unless a verb such as "lives in" follows."""
    subject = t.traits_of(claim.tokens[: claim.verb])
    is_person = claim.verb == 1 and subject & t.CAPITAL and claim.head_traits & t.RELATION
    return bool(
        claim.verb and (claim.who == USER or subject & t.NAME or (is_person and claim.subject))
    )


def _in_plain_order(tokens: list[Token], traits: int) -> list[Token]:
    """Without the marks and joining words around it, and with a fronted phrase put last."""
    start, end = 0, len(tokens)
    while start < end and tokens[start].traits & _TRIMMED:
        if tokens[start].traits & (t.PARTIAL | t.PAST):
            break
        start += 1
    if end - start > 2 and tokens[start].text == "from" and tokens[start + 1].stem == "now":
        start += 2 + bool(tokens[start + 2].traits & t.COMMA)
    while start < end and tokens[end - 1].traits & t.MARK:
        end -= 1
    tokens = tokens[start:end]
    if tokens and tokens[0].traits & _FRONTS:
        for wanted, first in ((t.COMMA, 1), (t.SUBJECT | t.SELF | t.ARTICLE | t.NAME, 2)):
            for at in range(first, len(tokens)):
                if tokens[at].traits & wanted and not tokens[at - 1].traits & NOUN_BEFORE:
                    return tokens[at + (wanted == t.COMMA) :] + tokens[:at]
    return _with_value_last(tokens) if traits & (_FIGURE | t.CONDITION) else tokens


def _with_value_last(tokens: list[Token]) -> list[Token]:
    """Turn "3 May is the deadline" and "Port 80 is where it runs" round."""
    for at, token in enumerate(tokens[1 : min(_LONGEST_FRONTED_VALUE + 1, len(tokens) - 2)], 1):
        if token.traits & t.COPULA:
            value, rest = tokens[:at], tokens[at + 1 :]
            if rest[0].text in ("where", "when") and not tokens[0].traits & t.PRONOUN:
                return rest[1:] + value
            is_figure = all(x.traits & (_FIGURE | t.UNIT) for x in value)
            is_definite = rest[0].text == "the" or rest[0].traits & t.SELF
            return [*rest, token, *value] if is_figure and is_definite else tokens
    return tokens


def _mode(tokens: list[Token], traits: int, group: list[Token], head: Token | None) -> Mode:
    inverted = len(tokens) > 2 and tokens[0].traits & t.FINITE and tokens[1].traits & t.SUBJECT
    if traits & t.QUESTION or inverted:
        return Mode.QUESTION
    if t.traits_of(group) & (t.UNREAL | t.INTENT) or (traits & t.UNREAL and _ends_unreal(tokens)):
        return Mode.PLAN
    if head and (
        head.traits & (t.CHANGE | t.ENDING)
        or head.text == "born on"
        or (head is tokens[0] and head.text in _STATES)
    ):
        return Mode.FACT
    if traits & t.PAST and any(x.traits & t.ADVERB and x.traits & t.PAST for x in group):
        return Mode.PAST
    for token in group:
        if token.traits & t.PAST:
            return Mode.PAST
        if not token.traits & TRANSPARENT:
            break
    return Mode.FACT


def _ends_unreal(tokens: list[Token]) -> bool:
    return tokens[-1].traits & (t.UNREAL | t.FINITE) == t.UNREAL


def _who(tokens: list[Token], verb: int) -> str:
    """A clause without a subject is about the user, as notes usually are."""
    if not verb:
        return USER
    first = tokens[tokens[0].text == "the"]
    if first.traits & t.SELF or first.text in ("we", "our"):
        return USER
    if first.text in _INDEFINITE or first.traits & t.NUMBER:
        is_title = first.text != "no" and tokens[verb - 1].traits & t.NAME
        return NAMED if is_title else ANY
    if first.traits & t.PRONOUN and not t.traits_of(tokens[:verb]) & t.TOPIC:
        return first.text
    return NAMED if t.traits_of(tokens[:verb]) & (t.TOPIC | t.NUMBER) else USER


def _collect(claim: Claim) -> None:
    """Fill in the topic, subject, condition, figures and negations."""
    tokens, verb, topic = claim.tokens, claim.verb, claim.topic
    conditional, resume = False, 0
    for at, token in enumerate(tokens):
        traits, stem = token.traits, token.stem
        if not traits & _COLLECTED or at < resume:
            if traits & t.COMMA and claim.negations and _only_stresses(tokens[at + 1 : at + 2]):
                claim.tokens = tokens[:at] if at > verb else tokens
                break
            if token.text in _STRANDED and at > verb and _is_stranded(tokens, at):
                topic[stem] = token
            continue
        if traits & t.ENDING and announces_end(tokens, at):
            claim.traits |= t.ENDING
            continue
        if traits & _FIGURE:
            if token.written == "one" and at > 1 and tokens[at - 2].text == "the":
                continue  # "the blue one"
            quantity = read_quantity(tokens, at)
            resume = quantity.end
            counted = at and tokens[at - 1].text in ("my", "our")
            if (counted or not (conditional or at < verb)) and _add_figure(claim, at, quantity):
                continue
            stem = f"{quantity.value} {quantity.unit.name if quantity.unit else ''}"
        elif traits & t.NEGATION and not conditional:
            if not _add_negation(claim, at):
                break
            continue
        elif traits & t.CONDITION:
            is_limit = traits & t.BOUND and t.traits_of(tokens[at + 1 : at + 2]) & _FIGURE
            is_rate = token.text == "once" and t.traits_of(tokens[at + 2 : at + 3]) & t.UNIT
            conditional |= at > verb and not (is_limit or is_rate)
            if is_limit or not traits & t.TOPIC:
                continue
        elif token.text in _NAMES_A_DATE and topic and _is_equated(tokens, at):
            continue
        topic.setdefault(stem, token)
        if conditional:
            claim.condition.add(stem)
        elif at < verb:
            claim.subject.add(stem)


def _is_equated(tokens: list[Token], at: int) -> bool:
    """As the "day" of "collection day is Monday" is, which then adds nothing."""
    link, value = [*tokens[at + 1 : at + 3], None, None][:2]
    is_link = link and (link.traits & t.COPULA or link.text == ":")
    return bool(is_link and value and value.traits & _FIGURE)


def _only_stresses(following: list[Token]) -> bool:
    return any(token.text in _STRESSING for token in following)


def _is_stranded(tokens: list[Token], at: int) -> bool:
    """Whether a small word says something by itself, as in "likes it" and "the flag is on"."""
    if tokens[at].text != "on":
        return True
    return at + 1 == len(tokens) or bool(tokens[at + 1].traits & t.PREPOSITION)


def announces_end(tokens: list[Token], at: int) -> bool:
    """As "stopped" and "no longer" do, but not "cancel it" or "the stopped clock"."""
    token = tokens[at]
    if at and tokens[at - 1].traits & (t.ARTICLE | t.POSSESSIVE | t.DETERMINER):
        return False
    for after in tokens[at + 1 : at + 2]:
        if after.text == "than" or (token.text == "stop" and after.traits & t.ENDS_IN_ING):
            return after.text != "than"
    return bool(token.traits & t.ENDING and (token.traits & t.PAST or token.text in _TENSELESS))


def _add_negation(claim: Claim, at: int) -> bool:
    """False at a contrast, as in "tea, not coffee", which is no part of the claim."""
    tokens = claim.tokens
    if at > claim.verb + 1 and tokens[at - 1].traits & (t.COMMA | t.CONJUNCTION):
        return False
    between = t.traits_of(tokens[claim.verb + 1 : at])
    claim.denies_all = (
        not claim.negations
        and not between & (t.TOPIC | t.SUBJECT)
        and not t.traits_of(tokens[at + 1 : at + 3]) & t.PARTIAL
    )
    claim.negations.append(tokens[at])
    return True


def _add_figure(claim: Claim, at: int, quantity: Quantity) -> bool:
    """False if the number names something ("ticket 12")."""
    tokens = claim.tokens
    before = tokens[at - 1] if at else None
    if before and before.traits & t.LABEL and not quantity.unit and before is not claim.head:
        return False
    after = tokens[quantity.end] if quantity.end < len(tokens) else None
    if quantity.kind != AMOUNT:
        measure = quantity.kind
    elif quantity.unit:
        measure = quantity.unit.dimension
    elif is_year(quantity) and before and before.text.rpartition(" ")[2] in _BEFORE_A_YEAR:
        measure, quantity = DATE, quantity._replace(kind=DATE, value=f"{quantity.value}--")
    elif before and before.text == "at" and quantity.value.isdecimal():
        measure = "hour"
    elif not after and before and before.traits & t.COPULA and quantity.value.isdecimal():
        # An age, so that "is 34" meets "is 35 years old".
        measure = AMOUNT if claim.traits & t.ATTRIBUTE and "age" not in claim.topic else "duration"
    elif after and after.traits & t.TOPIC and not (before and before.traits & (t.NAME | t.MEASURE)):
        measure = after.stem
    else:
        measure = AMOUNT
    # "After an hour" and "until May" only say how long.
    how_long = before and (before.text, measure) in (("after", "duration"), ("until", DATE))
    if before and before.traits & t.BOUND and not how_long:
        measure = f"{LIMIT}{before.text} {measure}"
    while measure in claim.figures:
        measure += "+"
    claim.figures[measure] = Figure(quantity, tokens[at : quantity.end], before)
    return True


def is_time_bound(tokens: list[Token]) -> bool:
    """As "today", "just left" and "on Friday" are, but not "every Friday" or "Friday nights"."""
    for at, token in enumerate(tokens):
        before, after = tokens[at - 1].text if at else "", t.traits_of(tokens[at + 1 : at + 2])
        if token.traits & t.RELATIVE or (token.text == "just" and after & t.PAST):
            return True
        if token.traits & t.WEEKDAY and not token.text.endswith("s"):
            recurs = before in ("every", "each", "to", "through") or after & (
                t.ENDS_IN_S | t.WEEKDAY
            )
            if not recurs and [x.text for x in tokens[at + 1 : at + 2]] not in (
                ["to"],
                ["through"],
            ):
                return True
    return False
