"""The ways in which two claims clash. Each rule has a kind, and three examples in the tests."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from memgc_core.text.claims import Mood, Tense
from memgc_core.text.compare import guards
from memgc_core.text.compare.gist import (
    Alignment,
    Gist,
    count_denials,
    has,
    is_figure,
    is_name,
    noun_phrase,
    quote,
    senses,
    swapped,
)
from memgc_core.text.compare.slots import Frame, are_rivals, read_slots
from memgc_core.text.lexicon import Lexicon
from memgc_core.text.tokens import Form, Kind, Token


class Clash(NamedTuple):
    kind: str
    confidence: float
    """The share of such findings that were real in stores: see docs/judgement.md."""
    reason: str
    is_loose: bool = False
    """Whether only the sentence's shape says that there is one value."""


class Pair(Alignment):
    """An older claim `a` and a newer claim `b`, aligned."""

    def __init__(self, a: Gist, b: Gist, lexicon: Lexicon) -> None:
        super().__init__(a.words, b.words)
        self.a, self.b, self.lexicon = a, b, lexicon
        self.is_same_time = not guards.differ_in_time(a, b)

    @cached_property
    def has_same_subject(self) -> bool:
        """ "Ivo has green eyes" and "Ivo's eyes are brown" count as having the same."""
        mine, theirs = self.a.subject, self.b.subject
        return all(key in self.shared for key in mine | theirs) and not swapped(self.a, self.b)

    @property
    def both_affirm(self) -> bool:
        return not self.a.denials and not self.b.denials

    @property
    def may_have_one_value(self) -> bool:
        return self.both_affirm and not guards.adds_one_more(self.a, self.b)

    def denied_and_affirmed(self) -> tuple[Gist, Gist] | None:
        for denied, affirmed in ((self.a, self.b), (self.b, self.a)):
            if denied.negated and denied.denials == 1 and not affirmed.denials:
                return None if guards.denies_only_part(denied, affirmed) else (denied, affirmed)
        return None


def same_words_denied(pair: Pair) -> Clash | None:
    """The same words, and one more negation."""
    a, b = pair.a, pair.b
    if not pair.has_same_words or pair.opposites or (a.denials + b.denials) % 2 == 0:
        return None
    denied, affirmed = (a, b) if a.denials > b.denials else (b, a)
    if not pair.is_same_time or guards.denies_only_part(denied, affirmed) or swapped(a, b):
        return None
    if not guards.have_same_verb(a, b) or (
        a.claim.is_copular != b.claim.is_copular and _has_verbs(pair)
    ):
        return None
    at = next(i for i, token in enumerate(denied.tokens) if count_denials([token]))
    words = [token.text if count_denials([token]) else token.written for token in denied.tokens]
    kind = "change" if "ceased" in denied.classes else "negation"
    return Clash(kind, 0.9, f'One says "{" ".join(words[at : at + 6])}", unlike the other')


def _has_verbs(pair: Pair) -> bool:
    """Whether each has a verb of its own, and neither is "there is"."""
    return all(g.claim.verb and "existential" not in g.classes for g in (pair.a, pair.b))


def part_denied(pair: Pair) -> Clash | None:
    """One denies what the other says with more detail, or says of a member of the kind."""
    if not (sides := pair.denied_and_affirmed()) or not pair.is_same_time:
        return None
    denied, affirmed = sides
    implied = set(affirmed.words).union(*map(pair.lexicon.kinds_of, affirmed.words.values()))
    # To deny "pork or shellfish" is to deny each.
    options = senses(noun_phrase(denied.claim.value)).keys() if "either" in denied.classes else ()
    if (
        not denied.words
        or not denied.words.keys() - options <= implied
        or swapped(denied, affirmed)
    ):
        return None
    is_of_all = "existential" in denied.classes or has(denied.claim.subject, "negation")
    if is_of_all:
        if affirmed.claim.mood is not Mood.FACT or affirmed.verb & {"taste", "intent"}:
            return None
    elif denied.subject != affirmed.subject or not _is_same_deed(denied, affirmed, pair.lexicon):
        return None
    if guards.is_event(denied) and not has(denied.tokens, "never"):
        return None
    return Clash(
        "negation", 0.7, f"One denies {quote(denied.words.values())}, which the other says"
    )


def _is_same_deed(denied: Gist, affirmed: Gist, lexicon: Lexicon) -> bool:
    """Whether the verb is the same, and the thing denied is the other's own object."""
    mine, theirs = denied.claim.verb, affirmed.claim.verb
    if (
        mine
        and theirs
        and mine.lemma != theirs.lemma
        and (not mine.stem or mine.stem != theirs.stem)
    ):
        is_having = "perfect" in mine.classes or "owning" in mine.classes
        is_having = is_having and has([theirs], "perfect", "owning", "possessing")
        is_having |= "avoiding" in mine.classes and has([theirs], "choosing", "consuming")
        if not is_having and not (denied.claim.is_copular and affirmed.claim.is_copular):
            return False
    objects = [token for token in noun_phrase(denied.claim.value) if token.sense]
    others = noun_phrase(affirmed.claim.value)
    if not objects:  # "I don't drink" leaves room for tea.
        return "many" not in denied.verb or not senses(others[:1] and others[-1:])
    heads = [
        token
        for token, following in zip(others, [*others[1:], None], strict=False)
        if not following or not following.stem or is_figure(following)
        if not following or "possessive" not in following.classes
    ]
    things = {token.stem for token in (objects if "either" in denied.classes else objects[-1:])}
    return any(things & {head.stem, *lexicon.kinds_of(head)} for head in heads)


def owned_but_denied(pair: Pair) -> Clash | None:
    """One says that there is no such thing, and the other speaks of "my" one."""
    if not (sides := pair.denied_and_affirmed()):
        return None
    denied, affirmed = sides
    lacking = senses(denied.claim.value)
    if not denied.verb & {"perfect", "owning"} or len(lacking) != 1 or not pair.is_same_time:
        return None
    subject = affirmed.claim.subject
    if len(subject) < 2 or not has(subject[-2:-1], "owner") or affirmed.pronoun:
        return None
    thing, owner = subject[-1], senses(subject[:-1]).keys()
    if owner == denied.subject and lacking.keys() & {thing.stem, *pair.lexicon.kinds_of(thing)}:
        return Clash("negation", 0.7, f"One has no {quote(lacking.values())}, and the other has")
    return None


def ruled_out(pair: Pair) -> Clash | None:
    """One gives a state, such as vegan, that excludes what the other has or eats."""
    if not pair.both_affirm or not pair.is_same_time or pair.a.subject != pair.b.subject:
        return None
    for state, deed in ((pair.a, pair.b), (pair.b, pair.a)):
        held = noun_phrase(state.claim.value)[-1:]
        things = noun_phrase(deed.claim.value)
        if not held or not things or (state.claim.verb and not state.claim.is_copular):
            continue
        takes = deed.verb & {"consuming", "perfect"} and held[0].stem not in deed.words
        takes = takes and len(senses(things)) == 1  # Oat milk is no milk.
        if takes and held[0].stem in pair.lexicon.excluded_by.get(things[-1].stem, ()):
            return Clash("negation", 0.7, f"{quote(held)} rules out {quote(things[-1:])}")
    return None


def opposite_word(pair: Pair) -> Clash | None:
    """The same words, but for one that is replaced by its opposite."""
    a, b = pair.a, pair.b
    if len(pair.opposites) != 1 or not pair.both_affirm or not pair.is_same_time:
        return None
    if "ability" in a.classes and "ability" in b.classes:
        return None
    old, new = pair.opposites[0]
    if not pair.has_same_words and not (_adds_little(pair) and len(pair.shared) > 1):
        return None
    if old.kind is Kind.UNSPACED:
        return Clash("negation", 0.9, "One denies what the other says")
    if not pair.has_same_subject or not guards.have_same_verb(a, b):
        return None
    is_dated = any(a.words[key].kind is Kind.TIME for key in pair.shared)
    for gist, word in ((a, old), (b, new)):
        is_verb = word is gist.claim.verb
        if word in gist.claim.label or (guards.is_event(gist) and is_verb and not is_dated):
            return None
        if (
            "many" in gist.verb
            and not is_verb
            and not _describes_one(gist)
            and "copula" not in gist.classes
        ):
            return None  # One may like hot tea and cold tea.
    return Clash("antonym", 0.8, f"{quote([old])} is the opposite of {quote([new])}")


def _adds_little(pair: Pair) -> bool:
    """Whether one side has a word or two more, none of which is a name or a figure."""
    added = pair.only_a + pair.only_b
    if (pair.only_a and pair.only_b) or len(added) > 2:
        return False
    return not any(is_figure(token) or is_name(token) for token in added)


def _describes_one(gist: Gist) -> bool:
    """Whether "has" gives a quality, as in "has high blood pressure", and not a possession."""
    return "perfect" in gist.verb and not has(gist.claim.value, "indefinite")


def other_figure(pair: Pair) -> Clash | None:
    """The same words, with another number or date where it measures and does not name."""
    if not pair.only_a or not pair.only_b or not any(map(is_figure, pair.only_a)):
        return None
    figures = [[token for token in only if is_figure(token)] for only in (pair.only_a, pair.only_b)]
    if [len(found) for found in figures] != [1, 1] or pair.opposites or not pair.is_same_time:
        return None
    (old,), (new,) = figures
    others = [token for token in pair.only_a + pair.only_b if not is_figure(token)]
    if len(others) == 1 and "measure" in others[0].classes:  # "180 cm tall"
        others = []
    if others and not _is_added_detail(pair, others):
        return None
    if not _are_comparable(old, new, pair) or guards.adds_one_more(pair.a, pair.b):
        return None
    if ("duty" in pair.a.classes) != ("duty" in pair.b.classes):  # A target is not a reading.
        return None
    if pair.a.denials != pair.b.denials or (pair.a.denials and pair.a.claim.mood is Mood.FACT):
        return None
    if pair.a.pronoun or not (_is_value(old, pair.a) and _is_value(new, pair.b)):
        return None
    kind = "date" if old.kind is Kind.TIME else "number"
    is_loose = pair.a.claim.verb is None and not pair.a.classes & {"attribute", "selector"}
    confidence = 0.5 if is_loose else 0.7 if others else 0.8
    return Clash(
        kind, confidence, f"One says {quote([old])} and the other {quote([new])}", is_loose
    )


def _is_added_detail(pair: Pair, others: list[Token]) -> bool:
    """Whether the other words are few, on one side or its verb, and name no other occasion."""
    verbs = pair.a.claim.verb, pair.b.claim.verb
    if len(others) > 2 or len(pair.shared) < 2 * len(others) or not pair.has_same_subject:
        return False
    roles = pair.a.roles | pair.b.roles
    added = [token for token in others if token not in verbs]
    if len(others) - len(added) > 1 or any(
        is_name(t) or roles.get(t.sense) != "object" for t in added
    ):
        return False
    return all(t in pair.only_a for t in added) or all(t in pair.only_b for t in added)


def _are_comparable(a: Token, b: Token, pair: Pair) -> bool:
    gists = (pair.a, a), (pair.b, b)
    is_bare = any(g.claim.is_copular and g.claim.value == [t] and not t.unit for g, t in gists)
    if is_bare and "age" in pair.a.classes | pair.b.classes:  # "Is 34" and "is 36 years old".
        return a.text != b.text
    if (
        a.kind is Kind.NUMBER
        and a.unit != b.unit
        and _is_personal(pair.a)
        and not pair.a.claim.is_copular
    ):
        return pair.a.claim.mood is Mood.ORDER and _dimension(a) == _dimension(b)
    if _dimension(a) != _dimension(b) or a.kind is not b.kind:
        return False
    if a.kind is Kind.NUMBER and not a.unit and _counts(a, pair.a) != _counts(b, pair.b):
        return _is_amount(pair.a) or _is_amount(pair.b)
    if a.kind is Kind.TIME:  # "March 2026" takes in "5 March 2026", and that takes in "5 March".
        x, y = a.stem.strip("-"), b.stem.strip("-")
        return x not in y and y not in x and not has([a, b], "ahead", "behind", "around", "span")
    return not (a.text.startswith(f"{b.text}.") or b.text.startswith(f"{a.text}.")) or bool(a.unit)


def _counts(number: Token, gist: Gist) -> bool:
    """Whether a noun follows it: "3 children", but not "the children are 7"."""
    return any(token.stem for token in gist.tokens[gist.tokens.index(number) + 1 :][:1])


def _is_amount(gist: Gist) -> bool:
    return gist.claim.is_labelled_value or has(gist.claim.subject, "measure")


def _dimension(figure: Token) -> str | None:
    return figure.unit.dimension if figure.unit else None


def _is_value(figure: Token, gist: Gist) -> bool:
    """False for a figure that tells things apart: an order's number, or the day of an event."""
    claim, at = gist.claim, gist.tokens.index(figure)
    before = gist.tokens[at - 1] if at else None
    after = gist.tokens[at + 1] if at + 1 < len(gist.tokens) else None
    if figure in claim.label or figure in claim.subject or (after and "ordinal" in after.classes):
        return False
    if figure.kind is Kind.NUMBER and figure.text.isdecimal() and figure.text[:-1].startswith("0"):
        return False
    if not claim.readable:
        return before is not None
    if claim.verb is None and not claim.label and not gist.classes & {"attribute", "measure"}:
        return False  # A title, or a line of a log.
    if (
        "perfect" in gist.verb
        and has(claim.value[:1], "indefinite")
        and not has([before or figure], "of")
    ):
        return False  # "Has a meeting at 3 pm" leaves room for another.
    happened = claim.tense in (Tense.PAST, Tense.PERFECT)
    if (happened and "once" not in gist.verb) or (
        guards.is_event(gist) and "named" not in gist.classes
    ):
        return False
    if figure.kind is Kind.TIME:
        is_habit = claim.verb and not claim.is_copular and not claim.passive and not happened
        return not (
            is_habit and figure.unit and figure.unit.dimension != "clock" and _is_personal(gist)
        )
    if before and not figure.unit and before is not claim.verb:
        if "label" in before.classes or ("name" in before.classes and gist.verb & {"many"}):
            return False
        follows_noun = before.stem and not is_name(before) and not (after and after.stem)
        if follows_noun and not has([before], "attribute", "measure", "state"):
            return False
    return not gist.verb & {"taste"}


def _is_personal(gist: Gist) -> bool:
    """Whether a person does it, who may well do it on several days."""
    return (
        not gist.subject
        or all(is_name(token) for token in gist.claim.subject)
        or "many" in gist.verb
    )


def other_value(pair: Pair) -> Clash | None:
    """A frame that takes one value, with two."""
    if not pair.may_have_one_value or pair.has_same_words or pair.a.pronoun:
        return None
    if Tense.FUTURE in (pair.a.claim.tense, pair.b.claim.tense) and not pair.is_same_time:
        return None
    theirs = read_slots(pair.b, pair.lexicon)
    for old in read_slots(pair.a, pair.lexicon) if theirs else ():
        for new in theirs:
            if old.key == new.key and are_rivals(old, new, pair.lexicon):
                is_loose = old.frame is new.frame is Frame.LOOSE
                confidence = 0.5 if is_loose else 0.8 if old.qualifier == new.qualifier else 0.7
                reason = f"One says {quote(old.value)} and the other {quote(new.value)}"
                return Clash("value", confidence, reason, is_loose)
    return None


def other_choice(pair: Pair) -> Clash | None:
    """The same words, with another of a set of alternatives, or another thing after "only"."""
    a, b = pair.a, pair.b
    if not pair.may_have_one_value or not pair.only_a or not pair.only_b or pair.opposites:
        return None
    if not pair.is_same_time or guards.is_event(a) or a.pronoun or not pair.has_same_subject:
        return None
    old, new = pair.only_a, pair.only_b
    if max(len(old), len(new)) > 2 or has(old + new, "directed") or not guards.have_same_verb(a, b):
        return None
    if (
        any(map(is_figure, old + new))
        or old[-1].sense in senses(a.claim.label)
        or old[-1] in a.claim.subject
    ):
        return None
    is_sole = "sole" in a.classes and "sole" in b.classes and a.claim.mood is Mood.FACT
    if not (is_sole and _is_same_place(pair)) and not _are_alternatives(pair):
        return None
    return Clash("value", 0.7, f"One says {quote(old)} and the other {quote(new)}")


def _is_same_place(pair: Pair) -> bool:
    return pair.a.roles.get(pair.only_a[-1].sense) == pair.b.roles.get(pair.only_b[-1].sense)


def _are_alternatives(pair: Pair) -> bool:
    a, b, lexicon = pair.a, pair.b, pair.lexicon
    old, new = pair.only_a[-1], pair.only_b[-1]
    choice = lexicon.choice_of(old)
    if not choice or choice != lexicon.choice_of(new):
        return False
    are_orders = a.claim.mood is b.claim.mood is Mood.ORDER
    if choice in lexicon.lists.tables["broad_choices"] and not are_orders:
        return False
    if _is_said_to_be(a, old) and _is_said_to_be(b, new):
        return True
    if len(pair.only_a) + len(pair.only_b) > 2 and "attribute" not in a.classes & b.classes:
        return False
    # "Use Vim" leaves room for Emacs, but "Indent with tabs" leaves none for spaces.
    return bool(pair.shared - a.subject) and _chooses_one(a) and _chooses_one(b)


def _is_said_to_be(gist: Gist, word: Token) -> bool:
    """ "Is single", and also "is married", which has the form of a passive."""
    claim = gist.claim
    if claim.passive:
        return word is claim.verb
    return (
        claim.is_copular
        and word in noun_phrase(claim.value)[-1:]
        and not has(claim.value[:1], "preposition")
    )


def _chooses_one(gist: Gist) -> bool:
    claim = gist.claim
    if _describes_one(gist):
        return "attribute" in gist.classes
    if claim.is_labelled_value or gist.verb & {"choosing", "preferring"}:
        return True
    return (claim.mood is Mood.ORDER or claim.passive) and "many" not in gist.verb


def ended(pair: Pair) -> Clash | None:
    """The newer says that what the older has or does has been given up.

    "Left" ends only a relation such as "works at", since one also leaves a key or a tip.
    """
    a, b = pair.a, pair.b
    if not b.verb & {"ending", "leaving"} or "ending" in a.verb or not pair.both_affirm:
        return None
    if "leaving" in b.verb and ("relation" not in a.verb or a.claim.is_copular):
        return None
    if b.claim.tense not in (Tense.PAST, Tense.PERFECT) and not b.claim.passive:
        return None
    if a.claim.tense not in (Tense.PRESENT, Tense.PROGRESSIVE) or b.claim.mood is not Mood.FACT:
        return None
    given_up = senses(b.claim.subject if b.claim.passive else noun_phrase(b.claim.value))
    if not given_up or not (b.claim.passive or a.subject == b.subject):
        return None
    if has(b.claim.value[:1], "indefinite") or any(
        t.kind is Kind.NUMBER for t in given_up.values()
    ):
        return None  # One of several.
    if not given_up.keys() <= a.words.keys() or not _holds(a, list(given_up.values())[-1]):
        return None
    verb = [b.claim.verb] if b.claim.verb else []
    return Clash("change", 0.7, f"The newer one says {quote(verb)} of {quote(given_up.values())}")


def _holds(gist: Gist, thing: Token) -> bool:
    """Whether the claim says that its subject does this, or has or uses it."""
    verb = gist.claim.verb
    if verb and verb.stem == thing.stem:
        return thing.form is Form.ING or "possessing" in gist.verb
    is_object = thing.stem in senses(noun_phrase(gist.claim.value))
    return is_object and bool(gist.verb & {"possessing", "perfect", "owning", "relation"})


def replaced(pair: Pair) -> Clash | None:
    """The newer says "switched from X" or "instead of X", where the older has X."""
    a, b = pair.a, pair.b
    if a.denials or "change" in a.verb or a.claim.tense is not Tense.PRESENT:
        return None
    marker = (
        "from" if "change" in b.verb and not b.denials and "towards" in b.classes else "instead"
    )
    at = next((i for i, token in enumerate(b.tokens) if marker in token.classes), None)
    if at is None or b.claim.tense is Tense.FUTURE or a.verb & {"taste"}:
        return None
    former = senses(noun_phrase(b.tokens[at + 1 :]))
    if not former or not former.keys() <= a.words.keys():
        return None
    # All else that the older says must be in the newer, or it may be about another use of X.
    is_used = marker == "from" and a.subject == b.subject and a.verb & {"choosing", "relation"}
    if not pair.only_b or not (is_used or all(token is a.claim.verb for token in pair.only_a)):
        return None
    if former.keys() & senses(b.tokens[:at]).keys() or (pair.only_a and marker == "instead"):
        return None
    return Clash("change", 0.8, f"The newer one replaces {quote(former.values())}")


def roles_swapped(pair: Pair) -> Clash | None:
    """The same words with two parties exchanged, in a relation that goes one way."""
    a, b = pair.a, pair.b
    if not pair.has_same_words or pair.opposites or a.denials != b.denials or a.negated:
        return None
    if not pair.is_same_time or guards.is_event(a) or not a.classes & {"asymmetric", "instead"}:
        return None
    if not (keys := swapped(a, b)):
        return None
    named = [a.words[key] for key in keys if key in a.words]
    return Clash("role", 0.8, f"They exchange {' and '.join(quote([t]) for t in named)}")


RULES: tuple[Callable[[Pair], Clash | None], ...] = (
    same_words_denied,
    opposite_word,
    roles_swapped,
    other_figure,
    other_value,
    other_choice,
    replaced,
    ended,
    part_denied,
    owned_but_denied,
    ruled_out,
)
