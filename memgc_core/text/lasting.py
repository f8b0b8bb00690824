"""Whether a memory is rarely needed but costly to lose, so that age alone must not remove it.

The form of a clause decides first: who it is about, its tense and its mood. What is said of a
person lasts unless it is known to pass: a taste, a wish, a question or an everyday event. Word
lists catch what form cannot, such as a diagnosis told as a taste.
"""

import re
from datetime import date
from itertools import pairwise

from memgc_core.text.claims import Claim, Mood, Tense, each_claim
from memgc_core.text.lexicon import Lexicon
from memgc_core.text.occasion import all_tokens, is_standing_order
from memgc_core.text.time import read_times
from memgc_core.text.tokens import Classes, Form, Kind, Token, classes_of, has, in_place

_PERSONAL = "it may be a lasting fact about a person"
_ORDER = "it may be a standing order"
_UNREADABLE = "memgc cannot read its language, so it may be a lasting fact"
_YEAR = re.compile(r"\b20\d\d\b")
_EVERYDAY_WORDS = ("common", "thing", "technical", "to_do", "inquiry", "everyday", "label", "taste")
_PERSON = ("self", "first_person", "second_person", "third_person", "role", "kin")


def why_lasting(text: str, lexicon: Lexicon) -> str | None:
    """`None` for events, tasks, questions, tastes and notes about things."""
    why = None
    for claim in each_claim(text, lexicon):
        if not claim.readable:
            return _UNREADABLE if any(token.text.isalpha() for token in claim.tokens) else None
        if why := _why_lasting(claim, lexicon):
            break
    if why is None and lexicon.pattern("life_wording").search(in_place(text)):
        return _PERSONAL
    return why or (_ORDER if lexicon.pattern("ruling_wording").search(in_place(text)) else None)


def names_a_day_after(text: str, day: date, lexicon: Lexicon) -> bool:
    has_year = "20" in text and any(int(year) >= day.year for year in _YEAR.findall(text))
    times = read_times(text, lexicon) if has_year else ()
    return any((time.last_day(None) or day) > day for time in times)


def _why_lasting(claim: Claim, lexicon: Lexicon) -> str | None:
    tokens, verb = all_tokens(claim), claim.verb
    present = classes_of(tokens)
    is_inquiry = claim.mood is Mood.QUESTION or (
        claim.mood is not Mood.ORDER and has(tokens[:5], "inquiry")
    )
    if _is_rule(claim, tokens, present) and claim.mood is not Mood.QUESTION:
        return _ORDER
    # To ask about an illness is not to have it, unless it is "her" illness.
    is_their_own = not is_inquiry or has(claim.value, "owner", "kin", "subject")
    if is_their_own and _names_something_vital(tokens, present, lexicon):
        return _PERSONAL
    if is_inquiry:
        return None
    if claim.verb is None and claim.tense is None and _leaves_out_its_subject(claim):
        return _PERSONAL
    if verb and "reporting" in verb.classes and len(claim.value) > 1:
        told = claim.value[1:] if claim.value[0].text == "that" else claim.value
        return why_lasting(" ".join(token.written for token in told[:40]), lexicon)
    if claim.mood is Mood.ORDER:
        return None if _is_task(claim) else _ORDER
    return _PERSONAL if _is_standing_fact(claim, present) and _is_of_a_person(claim) else None


def _is_rule(claim: Claim, tokens: list[Token], present: Classes) -> bool:
    if claim.mood is Mood.ORDER:
        return is_standing_order(claim) and not _has_its_day(present)
    if claim.verb is None and has(tokens[:1], "negation"):
        return True  # No calls after six.
    is_forbidding = "negation" in present and any(
        "negation" in first.classes and "infinitive" in second.classes
        for first, second in pairwise(tokens)
    )
    is_ruling = "ruling" in present or "permitting" in (
        claim.verb.classes if claim.verb else present
    )
    return is_forbidding or is_ruling or ("duty" in present and has(claim.value, "duty"))


def _leaves_out_its_subject(claim: Claim) -> bool:
    """Whether a clause with no known verb opens like "Observes the Sabbath" or "On lithium"."""
    words = [token for token in claim.value + claim.condition if "adverb" not in token.classes]
    if claim.label or len(words) < 2 or _has_its_day(classes_of(words)):
        return False
    is_verb = words[0].form is Form.S and words[0].classes.isdisjoint(("common", "thing"))
    return is_verb or "within" in words[0].classes


def _is_task(claim: Claim) -> bool:
    """Whether an order is to be carried out once."""
    if has(claim.label, "to_do") or _has_its_day(classes_of(all_tokens(claim))):
        return True
    after = claim.value[0] if claim.value else None
    if after and (after.kind is Kind.NUMBER or after.form is Form.PAST or "of" in after.classes):
        return True  # Its first word is a noun: "Build 41 failed", "Chat ended", "Refund of $5".
    # "Set a timer" and "Test entry" only look like orders.
    is_errand = claim.verb is not None and has([claim.verb], "errand", "thing", "timeless", "taste")
    return is_errand and not has(claim.value[:2], "self", "third_person", "partial")


def _has_its_day(present: Classes) -> bool:
    return not present.isdisjoint(("ahead", "around", "span"))


def _names_something_vital(tokens: list[Token], present: Classes, lexicon: Lexicon) -> bool:
    if "vital" in present or "birth" in present:
        return True
    if "name" in present and has(
        (lexicon.word(t.text) for t in tokens if "name" in t.classes), "vital"
    ):
        return True
    text = " ".join([token.written for token in tokens]).lower()
    has_ending = any(map(lexicon.word_test("vital_ending"), text.split()))
    return has_ending or bool(lexicon.pattern("vital_wording").search(text))


def _is_standing_fact(claim: Claim, present: Classes) -> bool:
    """Whether it tells how things are, and is no taste, wish, passing state or ordinary event."""
    verb = claim.verb.classes if claim.verb else frozenset()
    if claim.mood is Mood.WISH and "intent" in verb:
        return False
    if claim.tense is Tense.PAST or (claim.tense is Tense.PERFECT and not claim.is_copular):
        return not _is_everyday(claim, present)
    if _has_its_day(present) or has([*claim.label, *claim.subject], "taste", "to_do"):
        return False
    is_state = claim.verb is None or has([claim.verb], "copula", "perfect")
    is_passing_state = is_state and has(claim.value[:3], "passing", "taste")
    if not verb.isdisjoint(("taste", "opining")) or is_passing_state:
        return False
    if "needing" in verb and has(claim.value[:1], "infinitive"):
        return False
    if claim.tense is Tense.PROGRESSIVE:
        return not verb.isdisjoint(("ongoing", "relation"))
    return claim.tense is not Tense.FUTURE


def _is_everyday(claim: Claim, present: Classes) -> bool:
    """Whether an event is of a kind that changes nothing for long."""
    verb = [claim.verb] if claim.verb else []
    if has(verb, "life_event", "relation") or (
        claim.tense is Tense.PERFECT and has(verb, "stative")
    ):
        return False
    if has(verb, "light", "copula", "perfect", "acquiring"):  # Its object says what happened.
        return not has(claim.value[:4], "personal", "life_event", "occupation")
    is_recent = "behind" in present or "around" in present
    return is_recent or has(verb, "everyday", "errand", "inquiry", "taste", "intent", "reporting")


def _is_of_a_person(claim: Claim) -> bool:
    about = [*claim.label, *claim.subject]
    if claim.verb is None and claim.tense is None:
        opening = about or claim.value[:4]
        if has(opening, "kin", "personal", "occupation", "self") or _owns(opening):
            return True
        # With no verb, only its words show that it is a note about a thing or an everyday event.
        return not (about or has(opening[:1], "definite") or has(claim.value, *_EVERYDAY_WORDS))
    if not claim.subject or has(about, *_PERSON, "personal") or _owns(about):
        return True
    if claim.tense is not Tense.PRESENT:
        return _is_a_name(claim.subject) and has(
            filter(None, [claim.verb]), "life_event", "relation"
        )
    is_bare = not has(about, "article", "determiner", "thing", "technical", "preposition")
    if is_bare and claim.is_copular and has(about[-1:], "attribute"):
        return True  # Shoe size is 44.
    if has(claim.value, "self", "third_person", "kin"):
        return True  # Gluten makes her ill.
    return _is_a_name(claim.subject) and not _is_technical(claim)


def _owns(tokens: list[Token]) -> bool:
    """Whether it opens with a name that owns the rest: "Ruut's"."""
    return len(tokens) > 1 and "possessive" in tokens[1].classes and _is_a_name(tokens[:1])


def _is_a_name(subject: list[Token]) -> bool:
    words = [token for token in subject if "conjunction" not in token.classes]
    is_capitalised = all(token.capital and token.kind is not Kind.NUMBER for token in words)
    return is_capitalised and not has(words, "pronoun", "article", "thing")


def _is_technical(claim: Claim) -> bool:
    """Whether a capitalised subject is more likely a product or a plural than a person."""
    verb = claim.tokens[min(len(claim.subject), len(claim.tokens) - 1)]
    takes_plural = verb.form is Form.PLAIN and has([verb], "verb", "plural_verb")
    if takes_plural and claim.subject[-1].form is Form.S:
        return True
    return any(token.kind is Kind.CODE or "technical" in token.classes for token in claim.value)
