"""Put a sentence's parts in one order, where the order cannot be the point."""

from itertools import pairwise

from memgc_core.language import tokens as t
from memgc_core.language.lexicon import Lexicon
from memgc_core.language.tokens import Token

_LONGEST_OPENER = 5
_ENDS_OPENER = frozenset({":", ",", "that", "to", "you"})
_CLOSERS = frozenset({"please", "by the way", "btw", "FYI", "for the record"})
_STARTS_SUBJECT = t.SELF | t.ARTICLE | t.SUBJECT | t.CAPITAL
_EVERY = ("every", "each")


def without_asides(tokens: list[Token], lexicon: Lexicon) -> list[Token]:
    """Drop a leading "Note:", "Remember that" or "Be sure to", and a closing ", please"."""
    openers = lexicon.lists.classes["opener"]
    return _without_closer(_without_opener(tokens, openers))


def _without_opener(tokens: list[Token], openers: set[str]) -> list[Token]:
    if tokens[0].text in ("btw", "fyi") and t.traits_of(tokens[1:2]) & (t.SELF | t.ARTICLE):
        return tokens[1:]
    start = tokens[0].text == "please"
    for end in range(start + 1, min(start + _LONGEST_OPENER + 1, len(tokens) - 2)):
        link = tokens[end].text
        if link not in _ENDS_OPENER:
            continue
        opener = "_".join(token.written.lower() for token in tokens[start:end])
        if link in ("to", "you"):
            if f"{opener}_{link}" in openers:
                return tokens[end + 1 :]
        # The "that" of "remember that song" belongs to the song.
        elif link != "that" or tokens[end + 1].traits & (_STARTS_SUBJECT | t.ENDS_IN_S):
            return tokens[end + 1 :] if opener in openers else tokens
    return tokens


def _without_closer(tokens: list[Token]) -> list[Token]:
    end = len(tokens) - (tokens[-1].written in ".!")
    if tokens[end - 1].text not in ("please", "way", "btw", "fyi", "record"):
        return tokens
    for at in range(max(end - 4, 3), end):
        if (
            tokens[at].traits & t.COMMA
            and " ".join(x.written for x in tokens[at + 1 : end]) in _CLOSERS
        ):
            is_quoted = tokens[at - 2].text in ("say", "with", "use", "write", ",")
            return tokens if is_quoted else tokens[:at]
    return tokens


def in_plain_order(sentence: list[Token], lexicon: Lexicon) -> list[Token]:
    if not sentence:
        return sentence
    return _with_sorted_list(_with_figure_first(_with_phrase_last(sentence, lexicon)), lexicon)


def _with_figure_first(sentence: list[Token]) -> list[Token]:
    """Turn "the limit for guests is 5 GB" into "the limit is 5 GB for guests"."""
    if not sentence[-1].traits & (t.NUMBER | t.UNIT):
        return sentence
    texts = [token.text for token in sentence]
    if "for" not in texts or "is" not in texts:
        return sentence
    link, copula = texts.index("for"), texts.index("is")
    subject, phrase, value = sentence[:link], sentence[link:copula], sentence[copula + 1 :]
    is_plain = all(x.traits & (t.TOPIC | t.ARTICLE) for x in subject + phrase[1:])
    if subject and phrase[1:] and is_plain and all(x.traits & (t.NUMBER | t.UNIT) for x in value):
        return [*subject, sentence[copula], *value, *phrase]
    return sentence


def _with_phrase_last(sentence: list[Token], lexicon: Lexicon) -> list[Token]:
    """Turn "On Sundays, Ann swims" into "Ann swims on Sundays", where that is the only reading."""
    first = sentence[0]
    if not first.traits & (t.PREPOSITION | t.CONDITION) and first.text not in _EVERY:
        return sentence
    end = _end_of_time_phrase(sentence, lexicon)
    if not end and first.text not in _EVERY:
        end = next((at for at, token in enumerate(sentence) if token.traits & t.COMMA), 0)
    phrase, rest = sentence[:end], sentence[end + bool(sentence[end].traits & t.COMMA) :]
    if len(phrase) < 2 or len(rest) < 2 or t.traits_of(phrase) & t.QUOTE:
        return sentence
    if any(token.traits & t.QUOTE and token.text != "`" for token in rest):
        return sentence
    # It belongs to the first clause: "Every night the cache is reset, so ...".
    end = next((at for at, x in enumerate(rest) if x.text in ("so", "because")), len(rest))
    end -= bool(end and rest[end - 1].traits & t.COMMA)
    clause, tail = rest[:end], rest[end:]
    if not clause or (tail and tail[0].text == "so"):
        return sentence
    return (
        clause + phrase + tail
        if _is_simple(clause) and _reads_one_way(phrase, clause, lexicon)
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


def _reads_one_way(phrase: list[Token], clause: list[Token], lexicon: Lexicon) -> bool:
    """Put last, a time may date something else: "booked a flight in June", "plans to go in May"."""
    traits = t.traits_of(clause)
    if any(link.text == "to" and verb.traits & t.VERB for link, verb in pairwise(clause)):
        return False
    if (
        phrase[0].text in ("in", "on")
        and phrase[-1].traits & (t.CALENDAR | t.NUMBER)
        and _is_datable(clause, lexicon)
    ):
        return True
    asks = (lexicon.lemma(x.text)[0] in lexicon.lists.classes["asking"] for x in clause)
    if phrase[0].traits & (t.CONDITION | t.BOUND) == t.CONDITION and any(asks):
        return False
    if traits & (t.INTENT | t.UNREAL) or (traits & t.PAST and not traits & t.COPULA):
        return False
    if phrase[0].text in _EVERY:
        return not traits & t.NEGATION
    if phrase[0].traits & t.BOUND:
        recurs = phrase[1].text in _EVERY and not t.traits_of(phrase) & t.NUMBER
        return bool(recurs or phrase[1].traits & t.ENDS_IN_ING) and not traits & t.NEGATION
    is_date = any(
        x.traits & (t.CALENDAR | t.NUMBER) and not x.text.endswith("days") for x in phrase
    )
    names_its_subject = clause[0].traits & _STARTS_SUBJECT
    return (
        not is_date
        or phrase[0].text in ("for", "if", "when")
        or bool(names_its_subject and not traits & t.PAST)
    )


def _is_datable(clause: list[Token], lexicon: Lexicon) -> bool:
    """Whether it is one event, with only names after its verb."""
    at = next((at for at, x in enumerate(clause) if x.traits & t.PAST and x.traits & t.VERB), 0)
    if not at or t.traits_of(clause) & (t.NEGATION | t.INTENT | t.UNREAL | t.CALENDAR | t.NUMBER):
        return False
    verb, rest = lexicon.lemma(clause[at].text)[0], clause[at + 1 :]
    if verb not in lexicon.lists.classes["datable"]:
        return False
    if verb == "move" and [x.text for x in rest[:1]] != ["to"]:
        return False
    return all(x.traits & (t.CAPITAL | t.PREPOSITION) for x in rest)


def _end_of_time_phrase(sentence: list[Token], lexicon: Lexicon) -> int:
    """Where the subject starts in "Every night at ten the job runs", or 0."""
    periods = lexicon.lists.classes["period"]
    for at, token in enumerate(sentence[1:], 1):
        if token.traits & (t.CALENDAR | t.NUMBER | t.UNIT | t.PREPOSITION):
            continue
        if token.text.removesuffix("s") not in periods and token.text not in ("am", "pm"):
            starts_subject = token.traits & (t.COMMA | t.ARTICLE | t.SELF | t.SUBJECT)
            if sentence[at - 1].text.endswith("days"):
                starts_subject |= token.traits & t.CAPITAL
            after_link = sentence[at - 1].traits & (t.PREPOSITION | t.CONDITION)
            return at if starts_subject and not after_link else 0
    return 0


def _with_sorted_list(sentence: list[Token], lexicon: Lexicon) -> list[Token]:
    """Sort the list in "likes tea, chess and jazz". After other verbs, order may matter."""
    if len(sentence) < 4 or sentence[-2].text != "and":
        return sentence
    verb = next((at for at, token in enumerate(sentence) if token.traits & t.UNORDERED), None)
    if verb is None or len(sentence) < verb + 4:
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
    return sentence[:start] + [token for item in items for token in (lexicon.word("and"), item)]
