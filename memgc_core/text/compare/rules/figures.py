"""The same measure has two numbers or dates."""

from memgc_core.text.claims import Mood, Tense
from memgc_core.text.compare import guards
from memgc_core.text.compare.gist import Gist, is_figure, is_name, quote
from memgc_core.text.compare.rules.pair import DIRECT, INFERRED, LOOSE, Clash, Pair
from memgc_core.text.tokens import Kind, Token, has

_MOST_OTHER_WORDS = 2


def other_figure(pair: Pair) -> Clash | None:
    """The same words, with another number or date where it measures and does not name."""
    if not (pair.a.has_figure and pair.b.has_figure):
        return None
    mine, theirs = (
        list(filter(is_figure, pair.aligned.only_a)),
        list(filter(is_figure, pair.aligned.only_b)),
    )
    if len(mine) != 1 or len(theirs) != 1 or not _are_stated_alike(pair):
        return None
    old, new = mine[0], theirs[0]
    others = [token for token in pair.aligned.only_a + pair.aligned.only_b if not is_figure(token)]
    if len(others) == 1 and "measure" in others[0].classes:  # "180 cm tall"
        others = []
    if others and not _is_added_detail(pair, others):
        return None
    if not (_are_rivals(old, new, pair) and _is_value(old, pair.a) and _is_value(new, pair.b)):
        return None
    is_loose = pair.a.claim.verb is None and not pair.a.classes & {"attribute", "selector"}
    return Clash(
        "date" if old.kind is Kind.TIME else "number",
        LOOSE if is_loose else INFERRED if others else DIRECT,
        f"One says {quote([old])} and the other {quote([new])}",
        is_loose,
    )


def _are_stated_alike(pair: Pair) -> bool:
    """Whether both give the one figure of a known subject, as a fact or as a target."""
    a, b = pair.a, pair.b
    if pair.aligned.opposites or not pair.is_same_time or a.pronoun or guards.adds_one_more(a, b):
        return False
    if ("duty" in a.classes) != ("duty" in b.classes):
        return False
    # "Never go over 5" sets a figure, but "is not 5" does not.
    return a.denials == b.denials and not (a.denials and a.claim.mood is Mood.FACT)


def _is_added_detail(pair: Pair, others: list[Token]) -> bool:
    """Whether the other words are few: one verb, or plain words in the object of one side."""
    a, b = pair.a, pair.b
    if len(others) > _MOST_OTHER_WORDS or len(pair.aligned.shared) < 2 * len(others):
        return False
    # "Shoe size is 42" names no person, so its subject may be the other's object.
    names_attribute = has(a.claim.subject[-1:] + b.claim.subject[-1:], "attribute")
    if not (pair.has_same_subject if names_attribute else a.subject == b.subject):
        return False
    roles = a.roles | b.roles
    added = [token for token in others if token not in (a.claim.verb, b.claim.verb)]
    are_plain = all(not is_name(token) and roles.get(token.sense) == "object" for token in added)
    on_one_side = any(
        all(token in only for token in added) for only in (pair.aligned.only_a, pair.aligned.only_b)
    )
    return len(others) - len(added) <= 1 and are_plain and on_one_side


def _are_rivals(a: Token, b: Token, pair: Pair) -> bool:
    """Whether they measure the same, and neither is a rougher way to give the other."""
    if a.kind is not b.kind:
        return False
    is_bare = [a if b.unit else b] in (pair.a.claim.value, pair.b.claim.value)
    if is_bare and "age" in pair.a.classes | pair.b.classes:
        return a.text != b.text  # "Is 34" and "is 36 years old".
    if (a.unit and a.unit.dimension) != (b.unit and b.unit.dimension):
        return False
    if a.kind is Kind.TIME:  # "March 2026" takes in "5 March 2026", and that takes in "5 March".
        x, y = a.stem.strip("-"), b.stem.strip("-")
        return x not in y and y not in x and not has([a, b], "ahead", "behind", "around", "span")
    if a.unit:  # One may train both 3 days and 6 hours a week.
        return a.unit == b.unit or not _is_habit(pair.a) or pair.a.claim.mood is Mood.ORDER
    if _counts(a, pair.a) != _counts(b, pair.b):
        return _is_amount(pair.a) or _is_amount(pair.b)
    return not a.text.startswith(f"{b.text}.") and not b.text.startswith(f"{a.text}.")


def _counts(number: Token, gist: Gist) -> bool:
    """Whether a noun follows the number: "3 children", but not "the children are 7"."""
    after = _neighbours(number, gist)[1]
    return bool(after and after.stem)


def _is_amount(gist: Gist) -> bool:
    return gist.claim.is_labelled_value or has(gist.claim.subject, "measure")


def _is_value(figure: Token, gist: Gist) -> bool:
    """False for a figure that tells things apart: an order's number, or the day of an event."""
    claim = gist.claim
    if figure in claim.label or figure in claim.subject or _is_identifier(figure, gist):
        return False
    if not claim.readable:
        return figure is not gist.tokens[0]
    if _is_one_of_many(figure, gist):
        return False
    is_day = figure.unit and figure.kind is Kind.TIME and figure.unit.dimension != "clock"
    return not (is_day and _is_habit(gist) and claim.tense is not Tense.PAST)


def _is_identifier(figure: Token, gist: Gist) -> bool:
    """Whether a number names something: "3rd", "007", "ticket 12", "Round 3 Results"."""
    if figure.kind is not Kind.NUMBER:
        return False
    before, after = _neighbours(figure, gist)
    if after and ("ordinal" in after.classes or (before and before.capital and after.capital)):
        return True
    if figure.text.isdecimal() and figure.text[:-1].startswith("0"):
        return True
    if not before or figure.unit or before is gist.claim.verb or not gist.claim.readable:
        return False
    if is_name(before):  # One runs on a single Node 20, but may play many a Doom 2.
        return "many" in gist.verb or "label" in before.classes
    follows_noun = bool(before.stem) and not _counts(figure, gist)
    return has([before], "label") or (follows_noun and not has([before], "attribute", "measure"))


def _is_one_of_many(figure: Token, gist: Gist) -> bool:
    """Whether the claim is an event, a title or a taste, which leave room for another."""
    claim, before = gist.claim, _neighbours(figure, gist)[0]
    if "taste" in gist.verb or guards.is_log_entry(gist):
        return True
    if claim.verb is None and not claim.label:
        return not gist.classes & {"attribute", "measure"}
    if "perfect" in gist.verb and has(claim.value[:1], "indefinite"):
        return not (before and "of" in before.classes)  # "A meeting at 3", not "a budget of 3".
    if claim.tense in (Tense.PAST, Tense.PERFECT):
        return "once" not in gist.verb
    return guards.is_event(gist) and "named" not in gist.classes


def _is_habit(gist: Gist) -> bool:
    """Whether it is something that a person does, who may well do it on several days."""
    claim = gist.claim
    if claim.verb is None or claim.is_copular or claim.passive:
        return False
    return not gist.subject or all(map(is_name, claim.subject)) or "many" in gist.verb


def _neighbours(token: Token, gist: Gist) -> tuple[Token | None, Token | None]:
    at, tokens = gist.tokens.index(token), gist.tokens
    return tokens[at - 1] if at else None, tokens[at + 1] if at + 1 < len(tokens) else None
