"""Talk that was saved as if it were knowledge. Each rule reads a text's `Wording`.

The surer the form, the more concrete words a rule lets pass: thanks are small talk whatever they
are for, but a remark is so only if it is about nothing.
"""

from itertools import dropwhile, pairwise

from memgc_core.flags.junk.wording import ACTS, DATE_PARTS, Wording, is_concrete
from memgc_core.text.tokens import Form, Kind, Token, classes_of

MOST_CONCRETE = 3
MOST_CONCRETE_IN_EXCHANGE = 5
SOCIABLE = frozenset({"courtesy", "goodwill"})
_LISTENER = frozenset({"listener", "role"})
_FINITE = frozenset({"copula", "auxiliary", "perfect", "generalizing"})
JUDGING = frozenset({"praising", "emotion", "abstraction", "goodwill"})
_LONG_REMARK = 6
"""In words. A shorter belief in something abstract is what a person values: "Values freedom"."""


def may_be_knowledge(text: Wording) -> bool:
    """Whether it shows a rule, a habit, a figure, a piece of code or someone's own affairs."""
    is_for_the_moment = text.has("second_person") or (text.has("emotion") and text.has("pointing"))
    is_joint = any(
        "together" in first.classes and second.text in text.names
        for first, second in pairwise(text.words)
    )
    return (
        text.has("standing", "life_event", "vital")
        or (text.is_dated and text.has("future"))
        or any(token.kind is not Kind.WORD for token in text.concrete)
        or ("first_person" in text.words[0].classes and not is_for_the_moment)
        or (is_joint and bool(text.concrete) and not text.has(*SOCIABLE, "snapshot", "conversing"))
        or (text.has("kin") and text.has("owner"))
        or (text.has("answer_style") and bool(text.act) and not text.partners)
        or _passes_on_an_order(text)
        or _tells_a_trait(text)
    )


def is_courtesy(text: Wording) -> bool:
    """One speaker thanks, greets or cheers the other: "User thanked Mira for the tip"."""
    hands_over_goodwill = "goodwill" in classes_of(text.predicate[1:4])
    if "courtesy" in text.act:
        is_bare = not text.concrete and "infinitive" not in classes_of(text.predicate[1:2])
        is_kind = _addresses(text) or hands_over_goodwill or is_bare
    else:
        is_kind = bool(text.act & {"conveying", "remarking"}) and hands_over_goodwill
        is_kind &= _addresses(text) or _weight(text) <= 1
    return is_kind and _weight(text) <= MOST_CONCRETE and not _goes_on_to_news(text)


def is_exchange(text: Wording) -> bool:
    """A longer account of courtesies: "Ivo praised Mira, who thanked him for his support"."""
    courtesies = sum(bool(word.classes & SOCIABLE) for word in text.words)
    is_between_speakers = text.has_speaker and (text.partners or text.has("listener"))
    allowed = min(courtesies, MOST_CONCRETE_IN_EXCHANGE)
    is_sociable = courtesies >= 2 and _weight(text) <= allowed
    return bool(is_between_speakers) and is_sociable and not _goes_on_to_news(text)


def is_question(text: Wording) -> bool:
    """A speaker asked something, and the answer is not there: "Ivo asks about Mira's trip"."""
    return "querying" in text.act and _weight(text) <= (MOST_CONCRETE if _addresses(text) else 0)


def is_reaction(text: Wording) -> bool:
    """A speaker's feeling about the other: "Ivo is grateful for Mira's help"."""
    feelings = {"emotion", "stance"}
    is_voiced = text.act & ACTS and classes_of(text.predicate[:4]) & feelings
    if not is_voiced or not _addresses(text):
        return False
    if text.partners or classes_of(text.predicate) & {*_LISTENER, "second_person"}:
        return _weight(text) <= MOST_CONCRETE and not _goes_on_to_news(text)
    if "emotion" in text.act and _weight(text) == 0 and len(text.predicate) >= _LONG_REMARK:
        return True
    # The name may be an author's or a product's, so it must own something like "support".
    owned = [word for mark, word in _near_pairs(text.predicate) if "possessive" in mark.classes]
    return bool(classes_of(owned) & {"goodwill", "said"}) and _weight(text) <= 2


def is_pleasantry(text: Wording) -> bool:
    """Next to nothing is said, to or of a known party to the talk: "Will keep Mira posted"."""
    # "Ivo loves Mira" and "Ivo is Mira's friend" tell how the two stand.
    is_fond = "taste" in text.act and not text.has("infinitive")
    is_theirs = any(word.text in text.names for word in text.predicate[:1])
    if not text.partners or text.is_order or is_fond or is_theirs:
        return False
    allowed = 2 if text.act & ACTS else int(text.has("future"))
    return _weight(text) <= allowed and not _goes_on_to_news(text)


def is_about_the_talk(text: Wording) -> bool:
    """It records that there was talk, and not what was said: "Ivo had a chat about goals"."""
    opening = classes_of(text.predicate[:5])
    is_past = text.has("past") or any(word.form is Form.PAST for word in text.predicate[:1])
    if text.has("liking"):
        return False
    if "conversing" in text.act:
        return _weight(text) <= 1 and not (text.names - text.partners)
    if "snapshot" in opening and text.act & {"conveying", "remarking"}:
        return _weight(text) <= MOST_CONCRETE and not _goes_on_to_news(text)
    if any("snapshot" in word.classes and word.form is Form.PLAIN for word in text.words[1:4]):
        return (is_past or text.has("perfect")) and len(text.concrete) <= 1 and not text.names
    if "the_talk" not in opening or text.names - text.partners:
        return False
    if text.has_speaker and is_past:
        return _weight(text) <= MOST_CONCRETE
    return text.is_dated and "the_talk" in text.words[0].classes and _weight(text) <= 1


def is_empty_remark(text: Wording) -> bool:
    """A speaker said or felt something about nothing in particular: "Ivo stressed the journey"."""
    if not text.act & ACTS - {"courtesy"} or text.has("liking") or text.names - text.partners:
        return False
    if text.act & {"remarking", "conveying"}:
        is_gushing = classes_of(text.predicate[1:4]) & {"emotion", "weighty"}
        return _weight(text) <= (1 if is_gushing else 0)
    if "opining" in text.act and text.has("definite") and "praising" in text.words[-1].classes:
        return _weight(text) <= 1  # "Thinks the film is great": which film?
    least = _LONG_REMARK if "stance" in text.act else 2
    return not text.concrete and len(text.predicate) >= least


def is_platitude(text: Wording) -> bool:
    """A kind of thing is judged, and nobody is named: "Small steps bring big joy"."""
    verb = next((i for i, word in enumerate(text.words) if i and word.classes & _FINITE), 0)
    subject, said = text.words[:verb], text.words[verb:]
    is_particular = text.has("self", "role", "third_person", "technical", "thing", "condition")
    if not verb or is_particular or text.is_dated or text.is_order or text.names:
        return False
    if text.has_speaker and "possessive" not in classes_of(subject):
        return False
    if any(map(is_concrete, said)) or subject[0].classes & {"owner", "liking"}:
        return False
    # "Backups are essential" is a rule and "Upgrades are hard" a lesson; "Life is hard" is neither.
    if classes_of(said) & {"weighty", "ranking"}:
        return not _besides(text, "commonplace")
    is_judged = bool(classes_of(said) & JUDGING) or text.has("first_person")
    return is_judged and len(text.concrete) <= (2 if len(subject) <= 3 else 0)


def is_fragment(text: Wording) -> bool:
    """Its only nouns are pronouns and placeholders: "Will try that one"."""
    if text.concrete or text.names or text.is_dated or text.is_order or len(text.words) < 2:
        return False
    if text.has("taste", "negation") or "self" in text.words[0].classes:
        return "pointing" in text.words[-1].classes
    placeholders = {"pointing", "anybody", "second_person"}
    if any(w.classes & placeholders and "third_person" not in w.classes for w in text.predicate):
        return True
    # In the present tense it may be a trait or a motto: "Is a kind person", "Big picture first".
    is_event = text.has("past", "future") or any(word.form is Form.PAST for word in text.words)
    return is_event and not text.has_speaker and len(text.words) > 2


def is_bare_date(text: Wording) -> bool:
    """A day, with no word of what happened on it."""
    is_all_date = all(word.classes & DATE_PARTS for word in text.words)
    return text.is_dated and text.has("number") and is_all_date and not text.has("calendar")


def is_refusal(text: Wording) -> bool:
    """An extractor says that it lacks input or findings: "There are no facts to save"."""
    if not (text.has("lacking") and text.has("negation", "extractor_word")):
        return False
    signs = {word.lemma for word in text.words if word.classes & {"extracted", "extracting"}}
    if "lacking" in text.words[0].classes and text.has("infinitive"):
        signs.add(text.words[0].lemma)  # "Nothing to save"
    is_rule = text.has("ruling", "duty", "condition") or "liking" in text.act or text.is_order
    # "No session data is stored" tells how a system works.
    describes = any(
        "present_copula" in first.classes
        and second.form is Form.PAST
        and "storing" in second.classes
        for first, second in _near_pairs(text.words)
    )
    is_particular = text.names or _besides(
        text, "extracted", "extracting", "extractor_word", "storing"
    )
    return (
        len(signs) >= 2 and text.has("extracting") and not (is_rule or describes or is_particular)
    )


def is_chat(text: Wording) -> bool:
    """A turn of chat that states nothing: "ugh why is it doing that again"."""
    is_reported = text.has_speaker and text.act & {"remarking", "courtesy", "querying"}
    if text.names or is_reported or text.has("standing", "vital", "ruling", "taste"):
        return False
    is_noisy = "interjection" in classes_of(text.words[:2] + text.words[-1:])
    asks = "?" in text.text
    is_between_us = text.has("first_person") and text.has("second_person")
    is_casual = text.text[0].islower() and (is_noisy or asks)
    is_brief = len(text.words) <= 3
    is_spoken = is_casual or asks or is_brief or is_between_us
    if other := _besides(text, "chat_word") if is_spoken else text.concrete:
        is_venting = is_casual and asks and (is_noisy or "??" in text.text)
        return is_venting and len(other) == 1 and other[0].kind is Kind.WORD
    exclaims = text.text.endswith("!") and text.has("praising", "emotion") and not text.is_order
    offers_help = is_between_us and text.has("emotion", "ability", "anybody")
    return is_noisy or asks or exclaims or offers_help


def _weight(text: Wording) -> int:
    """How concrete it is. One name may be the other speaker's; each further one counts double."""
    free = len(text.partners) or int(not text.has("listener"))
    return len(text.concrete) + 2 * max(0, len(text.names) - free)


def _addresses(text: Wording) -> bool:
    """Whether the other speaker may be named: as the verb's object, or as an owner."""
    after = text.predicate[1:]
    owners = [word for word, mark in pairwise(after) if "possessive" in mark.classes]
    objects = after[:1] if text.concrete and "courtesy" not in text.act else after[:3]
    is_named = any(word.text in text.names for word in owners + objects)
    is_you = "second_person" in classes_of(after[:4])
    # After "in", as in "interested in AI", the listener's name is a topic.
    parties = [word for lead, word in pairwise(text.predicate) if "within" not in lead.classes]
    return is_named or is_you or bool(text.partners or classes_of(parties) & _LISTENER)


def _goes_on_to_news(text: Wording) -> bool:
    """Whether the talk leads on to a clause with news of its own: "…, saying that he moved"."""
    later = list(dropwhile(lambda word: "relative_pronoun" not in word.classes, text.predicate[2:]))
    if "third_person" in classes_of(later[1:2]) and text.act & {"remarking"}:
        return any(word in text.concrete for word in later)
    owned = [word for owner, word in _near_pairs(later) if "owner" in owner.classes]
    return sum(word in text.concrete for word in later + owned) > 1


def _passes_on_an_order(text: Wording) -> bool:
    """Whether it says what is to be done: "User urged the agent to use tabs"."""
    verbs = {"verb", "copula", "negation", "plain_verb"}
    tells = any(
        "infinitive" in first.classes and second.form is Form.PLAIN and second.classes & verbs
        for first, second in pairwise(text.predicate)
    )
    is_cheering = text.partners or (text.names and not text.concrete)
    is_request = text.act & {"querying", "remarking", "courtesy"} or text.has("listener")
    return tells and bool(is_request) and not is_cheering


def _tells_a_trait(text: Wording) -> bool:
    """Whether it says in the present tense how someone behaves to anyone: "Shows empathy"."""
    if "behaving" not in text.act or text.predicate[0].form is not Form.S:
        return False
    return not _addresses(text) or ("snapshot" in text.classes and not text.partners)


def _near_pairs(words: list[Token]) -> list[tuple[Token, Token]]:
    """Each word with the next, and with the one after that."""
    return [*pairwise(words), *zip(words, words[2:], strict=False)]


def _besides(text: Wording, *classes: str) -> list[Token]:
    return [word for word in text.concrete if word.classes.isdisjoint(classes)]
