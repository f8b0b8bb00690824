"""Put a sentence's parts in one order, where the order cannot be the point."""

from itertools import pairwise

from memgc_core.language import tokens as t
from memgc_core.language.lexicon import Lexicon
from memgc_core.language.tokens import Token

_LONGEST_OPENER = 4
_STARTS_SUBJECT = t.SELF | t.ARTICLE | t.SUBJECT | t.CAPITAL
_EVERY = ("every", "each")


def without_opener(tokens: list[Token], lexicon: Lexicon) -> list[Token]:
    """Drop a leading "Note:", "By the way,", "Remember that" or "Be sure to"."""
    start = tokens[0].text == "please"
    for end in range(start + 1, min(start + _LONGEST_OPENER + 1, len(tokens) - 2)):
        link, last = tokens[end].text, tokens[end - 1].text
        if link == "that":
            # "Make sure that it is locked" does not say that it is.
            opens = last != "sure" and tokens[end + 1].traits & _STARTS_SUBJECT
        elif link == "to":
            opens = last in ("remember", "sure")
        else:
            opens = link in (":", ",") and last != "sure"
        if opens:
            opener = "_".join(token.written.lower() for token in tokens[start:end])
            return tokens[end + 1 :] if opener in lexicon.lists.classes["opener"] else tokens
    return tokens


def in_plain_order(sentence: list[Token], lexicon: Lexicon) -> list[Token]:
    return _with_sorted_list(_with_phrase_last(sentence, lexicon)) if sentence else sentence


def _with_phrase_last(sentence: list[Token], lexicon: Lexicon) -> list[Token]:
    """Turn "On Sundays, Ann swims" into "Ann swims on Sundays", where that is the only reading."""
    first = sentence[0]
    if not first.traits & (t.PREPOSITION | t.CONDITION) and first.text not in _EVERY:
        return sentence
    end = _end_of_time_phrase(sentence, lexicon)
    if not end and first.text not in _EVERY:
        end = next((at for at, token in enumerate(sentence) if token.traits & t.COMMA), 0)
    phrase, rest = sentence[:end], sentence[end + bool(sentence[end].traits & t.COMMA) :]
    if len(phrase) < 2 or len(rest) < 2 or t.traits_of(sentence) & t.QUOTE:
        return sentence
    # It belongs to the first clause: "Every night the cache is reset, so ...".
    end = next((at for at, x in enumerate(rest) if x.text in ("so", "because")), len(rest))
    end -= bool(end and rest[end - 1].traits & t.COMMA)
    clause, tail = rest[:end], rest[end:]
    if tail and tail[0].text == "so":
        return sentence
    return (
        clause + phrase + tail
        if _is_simple(clause) and _reads_one_way(phrase, clause)
        else sentence
    )


def _is_simple(clause: list[Token]) -> bool:
    """Whether a phrase after it could only be about all of it."""
    joint = next((at for at, x in enumerate(clause) if x.traits & (t.CONJUNCTION | t.COMMA)), None)
    if joint is not None and t.traits_of(clause[joint:]) & (
        t.VERB | t.FINITE | t.SUBJECT | t.PREPOSITION
    ):
        return False
    has_clause = t.traits_of(clause) & (t.BREAK | t.CONDITION)
    return not has_clause and not any(token.text in ("only", "that", "who") for token in clause)


def _reads_one_way(phrase: list[Token], clause: list[Token]) -> bool:
    """Put last, a time may date something else: "booked a flight in June", "plans to go in May"."""
    traits = t.traits_of(clause)
    if any(link.text == "to" and verb.traits & t.VERB for link, verb in pairwise(clause)):
        return False
    if traits & (t.INTENT | t.UNREAL) or (traits & t.PAST and not traits & t.COPULA):
        return False
    if phrase[0].text in _EVERY:
        return not traits & t.NEGATION
    if phrase[0].traits & t.BOUND:
        return bool(phrase[1].traits & t.ENDS_IN_ING) and not traits & t.NEGATION
    is_date = any(
        x.traits & (t.CALENDAR | t.NUMBER) and not x.text.endswith("days") for x in phrase
    )
    names_its_subject = clause[0].traits & _STARTS_SUBJECT
    return (
        not is_date
        or phrase[0].text in ("for", "if", "when")
        or bool(names_its_subject and not traits & t.PAST)
    )


def _end_of_time_phrase(sentence: list[Token], lexicon: Lexicon) -> int:
    """Where the subject starts in "Every night at ten the job runs", or 0."""
    periods = lexicon.lists.classes["period"]
    for at, token in enumerate(sentence[1:], 1):
        if token.traits & (t.CALENDAR | t.NUMBER | t.UNIT | t.PREPOSITION):
            continue
        if token.text.removesuffix("s") not in periods and token.text not in ("am", "pm"):
            starts_subject = token.traits & (t.COMMA | t.ARTICLE | t.SELF | t.SUBJECT)
            return at if starts_subject and not sentence[at - 1].traits & t.PREPOSITION else 0
    return 0


def _with_sorted_list(sentence: list[Token]) -> list[Token]:
    """Sort the list in "likes tea, chess and jazz". After other verbs, order may matter."""
    verb = next((at for at, token in enumerate(sentence) if token.traits & t.UNORDERED), None)
    if verb is None or len(sentence) < verb + 4 or sentence[-2].text != "and":
        return sentence
    start = verb + 1
    if not sentence[verb].traits & t.VERB and sentence[start].text in ("to", "in"):
        start += 1
    # Items of one word alone: in "raw milk, eggs and fish", all three may be raw.
    listed = sentence[start : -3 if sentence[-3].traits & t.COMMA else -2]
    items = [*listed[::2], sentence[-1]]
    if len(listed) % 2 == 0 or not all(mark.traits & t.COMMA for mark in listed[1::2]):
        return sentence
    if not all(item.traits & t.TOPIC for item in items):
        return sentence
    items.sort(key=lambda item: item.text)
    return sentence[:start] + [token for item in items for token in (sentence[-2], item)]
