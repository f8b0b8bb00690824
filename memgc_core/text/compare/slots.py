"""Frames that say that there is one value, and whether two values are rivals for it."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from memgc_core.text.claims import Tense
from memgc_core.text.compare.gist import Gist, is_figure, is_name, noun_phrase, senses
from memgc_core.text.lexicon import Lexicon
from memgc_core.text.tokens import Form, Token, has

_LONGEST_PLAIN_VALUE = 3
_LONGEST_LOOSE_NAME = 2
_ONE_NAME = 0.8
"""Two names whose letters agree this far are two spellings."""


class Frame(Enum):
    CHOSEN = auto()
    """It names the sort of value, so any two are rivals: "favourite fruit", "the sport of"."""
    ATTRIBUTE = auto()
    """It is known to take one value: "lives in", "X's manager is". Names are rivals."""
    LOOSE = auto()
    """Only its shape says so: "X's bike is", `Label: value`. Names are rivals."""


class Slot(NamedTuple):
    key: frozenset[str]
    frame: Frame
    value: list[Token]
    qualifier: frozenset[str]
    """What follows the value: "in winter"."""
    may_describe: bool = False
    """Whether the value may be a quality, and not a name: "my wife is Welsh"."""


@lru_cache(1 << 12)
def read_slots(gist: Gist, lexicon: Lexicon) -> list[Slot]:
    return list(_slots(gist, lexicon))


def _slots(gist: Gist, lexicon: Lexicon) -> Iterator[Slot]:
    claim = gist.claim
    if claim.is_labelled_value:
        yield from _named(claim.label, claim.value)
    elif claim.is_copular and claim.tense is not Tense.PAST:
        if has(claim.subject, "definite", "owner", "selector", "attribute"):
            yield from _named(claim.label + claim.subject, claim.value)
        if has(claim.value, "selector", "attribute") and has(claim.value, "definite", "owner"):
            inverted = _named(claim.value, claim.subject)
            yield from (slot for slot in inverted if slot.frame is not Frame.LOOSE)
        yield from _job(gist, lexicon)
    elif claim.verb and claim.passive and "naming" in gist.verb:
        yield _slot([*claim.subject, claim.verb], Frame.ATTRIBUTE, claim.value)
    if sorted_value := _sorted_value(gist):
        yield sorted_value
    else:
        yield from _related(gist)
        yield from _chosen_tool(gist)


def _named(name: list[Token], value: list[Token]) -> Iterator[Slot]:
    """The frames "the X of Y is Z", "Y's X is Z" and "X: Z", where X is one thing."""
    heads = [token for token in noun_phrase(name) if token.stem]
    if not heads or not value or has(name[:1], "indefinite", "pointing"):
        return
    head, is_selected = heads[-1], has(name, "selector", "sole")
    if all("selector" in token.classes for token in senses(name).values()):
        return  # "My favourite is" does not say of what.
    is_plural = head.form is Form.S and "place" not in head.classes
    if not is_selected and (is_plural or head.form is Form.PAST or "several" in head.classes):
        return
    if has(value[:1], "preposition") and "place" not in head.classes:
        return
    if is_selected or "category" in head.classes:
        yield _slot(name, Frame.CHOSEN, value)
    elif "attribute" in head.classes or "relation" in head.classes:
        yield _slot(name, Frame.ATTRIBUTE, value)._replace(may_describe=not has(name, "of"))
    elif head.form is Form.ING or "label" in head.classes:
        return  # "Testing:" and "Note:" head any number of lines.
    elif not is_name(head) or head is name[0] or has(name, "of", "relative_pronoun"):
        yield _slot(name, Frame.LOOSE, value)


def _job(gist: Gist, lexicon: Lexicon) -> Iterator[Slot]:
    """The frame "is a nurse", which fills the same slot as "works as a nurse"."""
    claim = gist.claim
    job = noun_phrase(claim.value)[-1:]
    if has(job, "occupation") and not has(job, "pastime") and has(claim.value[:1], "indefinite"):
        slot = _slot(claim.subject, Frame.ATTRIBUTE, claim.value)
        yield slot._replace(key=slot.key | {lexicon.occupation}, qualifier=frozenset())


def _sorted_value(gist: Gist) -> Slot | None:
    """A value that comes with its sort, after any verb: "in the city of Z"."""
    tokens = gist.tokens if "category" in gist.classes else []
    for i in range(1, len(tokens) - 2):
        article, sort, link = (token.classes for token in tokens[i - 1 : i + 2])
        is_frame = "definite" in article and "category" in sort and "of" in link
        if is_frame and tokens[i] in gist.claim.value and not gist.verb & {"taste", "asking"}:
            return _slot(tokens[: i + 1], Frame.CHOSEN, tokens[i + 2 :])
    return None


def _related(gist: Gist) -> Iterator[Slot]:
    """A listed relation, "lives in Z", or the doer of what is done once, "was founded by Z"."""
    claim, tokens = gist.claim, gist.tokens
    for i, token in enumerate(tokens[:-1] if gist.classes & {"relation", "once"} else ()):
        if token.classes.isdisjoint(("relation", "once")):
            continue
        if not (
            token is claim.verb or (_says_what_it_is(gist) and token in noun_phrase(claim.value))
        ):
            continue
        is_past = gist.tense in (Tense.PAST, Tense.PERFECT)
        lasts = not is_past or has([token], "change", "upbringing")
        lasts |= "once" in token.classes and not claim.passive
        lasts |= claim.passive and "adverb" not in gist.classes
        is_made_by = claim.passive and "once" in token.classes and "by" in tokens[i + 1].classes
        if ("relation" in token.classes and lasts) or is_made_by:
            rest = [t for t in tokens[i + 1 :] if "manner" not in t.classes]
            yield _slot(tokens[: i + 1], Frame.ATTRIBUTE, rest)
            return


def _says_what_it_is(gist: Gist) -> bool:
    """Whether a relation in the value is the subject's own: "is a citizen of", "has a job at"."""
    claim = gist.claim
    return claim.verb is None or claim.is_copular or "perfect" in gist.verb


def _chosen_tool(gist: Gist) -> Iterator[Slot]:
    """The tool for a purpose: "use Z for error tracking", "uses Z as main editor"."""
    claim = gist.claim
    if "choosing" in gist.verb and claim.tense is Tense.PRESENT:
        tool = noun_phrase(claim.value)
        purpose = claim.value[len(tool) :]
        if has(purpose[:1], "purpose") and senses(purpose):
            frame = Frame.ATTRIBUTE if has(purpose, "selector") else Frame.LOOSE
            yield _slot(claim.label + claim.subject + purpose, frame, tool)


def _slot(name: list[Token], frame: Frame, rest: list[Token]) -> Slot:
    while rest and (rest[0].is_mark or has(rest[:1], "preposition", "adverb")):
        rest = rest[1:]
    value = noun_phrase(rest)
    key = frozenset(senses(token for token in name if "manner" not in token.classes))
    return Slot(key, frame, value, frozenset(senses(rest[len(value) :])))


def are_rivals(a: Slot, b: Slot, lexicon: Lexicon) -> bool:
    """Whether the two values cannot both fill the slot."""
    mine, theirs = senses(a.value), senses(b.value)
    if not mine or not theirs or mine.keys() <= theirs.keys() or theirs.keys() <= mine.keys():
        return False
    if has(a.value + b.value, "pronoun", "negation") or a.qualifier & theirs.keys():
        return False
    if b.qualifier & mine.keys() or (a.qualifier and b.qualifier and not a.qualifier & b.qualifier):
        return False
    x, y = list(mine.values()), list(theirs.values())
    if all(map(is_figure, x)) or all(map(is_figure, y)):
        return False  # The rule for figures knows which are values.
    if x[-1].stem in lexicon.kinds_of(y[-1]) or y[-1].stem in lexicon.kinds_of(x[-1]):
        return False
    sorts = lexicon.choice_of(x[-1]), lexicon.choice_of(y[-1])
    if sorts[0] and sorts[0] == sorts[1]:
        return x[-1].stem != y[-1].stem
    if _is_named(x) and _is_named(y) and _are_one_name(x, y):
        return False
    if Frame.CHOSEN in (a.frame, b.frame):
        return all(_is_nominal(value) for value in (x, y))
    if a.frame is b.frame is Frame.LOOSE and _may_be_entries(x, y):
        return False
    # A city may lie in any country, and "my wife is Italian" gives no name.
    has_sorts = lexicon.places & a.key or a.frame is Frame.LOOSE or a.may_describe
    if has_sorts and any(sort in lexicon.lists.tables["broad_choices"] for sort in sorts):
        return False
    if _is_named(x) and _is_named(y):
        return True
    return a.frame is Frame.ATTRIBUTE and _are_two_jobs(x, y, lexicon)


def _are_two_jobs(x: list[Token], y: list[Token], lexicon: Lexicon) -> bool:
    """Two jobs or workplaces, in different lines of work. A diner is also a restaurant."""
    fields = [{lexicon.lists.fields.get(token.lemma) for token in side} - {None} for side in (x, y)]
    if fields[0] & fields[1] or senses(x).keys() & senses(y).keys():
        return False
    are_jobs = "occupation" in x[-1].classes and "occupation" in y[-1].classes
    return are_jobs or all(fields)


def _may_be_entries(x: list[Token], y: list[Token]) -> bool:
    """Paths, titles and names with a word in common are as likely two entries of a list."""
    if any("/" in token.text for token in x + y) or senses(x).keys() & senses(y).keys():
        return True
    return min(len(x), len(y)) > _LONGEST_LOOSE_NAME


def _is_named(value: list[Token]) -> bool:
    ends = value[0], value[-1]
    return any(map(is_name, ends)) and all(is_name(end) or is_figure(end) for end in ends)


def _is_nominal(value: list[Token]) -> bool:
    """Whether it could name a thing, and is not a remark such as "hard to find"."""
    if any(map(is_name, value)):
        return True
    return len(value) <= _LONGEST_PLAIN_VALUE and value[-1].form is not Form.PAST


def _are_one_name(x: list[Token], y: list[Token]) -> bool:
    """Two spellings of a name, or a name and its initials. A digit always counts."""
    a, b = ("".join(token.text for token in side) for side in (x, y))
    if any(map(str.isdigit, a + b)):
        return False
    initials = ["".join(token.text[0] for token in side) for side in (x, y)]
    if a.startswith(initials[1]) and len(y) > 1 and len(x) == 1 and x[0].written.isupper():
        return True
    if b.startswith(initials[0]) and len(x) > 1 and len(y) == 1 and y[0].written.isupper():
        return True
    letters = SequenceMatcher(None, a, b)
    return letters.quick_ratio() >= _ONE_NAME and letters.ratio() >= _ONE_NAME
