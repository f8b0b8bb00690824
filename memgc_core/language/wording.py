"""Canonical wording. Texts that share it are merged unattended, so no rule may lose meaning."""

import re
import unicodedata
from itertools import chain

from memgc_core.language import tokens as t
from memgc_core.language.lexicon import UNSPACED_SCRIPTS, Lexicon
from memgc_core.language.quantities import read_quantity
from memgc_core.language.tokens import Token

Wording = tuple[str, ...]

# Indented lines, fences, tabs between words, and a run of spaces inside quotes.
_LAYOUT = re.compile(
    r"\n[ \t]+\S|```|\S\t+\S|(?<!\w)[\"'`“][^\"'`“”]{0,200}  [^\"'`“”]{0,200}[\"'`”]"
)
_CODE = re.compile(r"[{}=|\\<>]|\w\(|&&|(?:^|\s)--?[A-Za-z]")
_UNSPACED_GAP = re.compile(f" (?=[{UNSPACED_SCRIPTS}。，、])|(?<=[{UNSPACED_SCRIPTS}。，、]) ")
_FILE_NAME = re.compile(r"[a-z]{2}[./_][a-z]{2}")
_BULLET = re.compile(r"\A[-*•] (?=[A-Z][a-z ])")
_LONGEST_OPENER = 4
_STARTS_SUBJECT = t.SELF | t.ARTICLE | t.SUBJECT | t.CAPITAL
_FINAL_STOP = re.compile(r"(?<=[^\s.])[.。।]$")
# No token has a space in it, so these cannot be mistaken for one.
_A, _THE = _ARTICLES = ("article a", "article the")
_LITERAL_LINKS = frozenset({"is", "was", "are", "as", "to", "with", ":", "be"})
_NOT_PLAIN_ITEM = (t.FUNCTION | t.MARK | t.NUMBER | t.POSSESSIVE) & ~t.CONJUNCTION


def wording(text: str, lexicon: Lexicon) -> Wording:
    """What is left of a text without the differences that never change its meaning."""
    text = _BULLET.sub("", unicodedata.normalize("NFC", text).strip())
    if _has_layout(text):
        return ("", _FINAL_STOP.sub("", text.replace("\r\n", "\n")))
    if _CODE.search(text):
        lines = (" ".join(line.split()) for line in _FINAL_STOP.sub("", text).splitlines())
        return ("", *filter(None, lines))
    if not text.isascii():
        text = _UNSPACED_GAP.sub("", " ".join(text.split()))
    words = text.split()
    tokens = list(chain.from_iterable(map(lexicon.tokens, words)))
    traits = t.traits_of(tokens)
    if not traits & t.TOPIC or traits & t.NOTATION or (traits & t.LITERAL and _quotes(tokens)):
        return _literal(words)
    if traits & t.NEGATION and _contrasts_spellings(tokens):
        return _literal(words)
    keep_case = bool(traits & t.CASED or _FILE_NAME.search(text))
    spelled: list[str] = []
    for sentence in _sentences(_without_opener(tokens, lexicon)):
        spelled += _spell(sentence, lexicon, keep_case=keep_case)
    if spelled and spelled[-1] == ".":
        spelled.pop()
    return tuple(spelled)


def without_articles(words: Wording) -> Wording:
    if _A not in words and _THE not in words:
        return words
    return tuple(word for word in words if word not in _ARTICLES)


def articles_agree(a: Wording, b: Wording) -> bool:
    """Whether one only leaves articles out, given that the other words are the same."""
    theirs = _articles(b)
    return all(theirs.get(at, article) == article for at, article in _articles(a).items())


def _articles(words: Wording) -> dict[int, str]:
    """Each article, by the number of other words before it."""
    found = [(at, word) for at, word in enumerate(words) if word in _ARTICLES]
    return {at - count: word for count, (at, word) in enumerate(found)}


def _has_layout(text: str) -> bool:
    spaced = "\n" in text or "  " in text or "\t" in text or "```" in text
    return spaced and bool(_LAYOUT.search(text))


def _quotes(tokens: list[Token]) -> bool:
    """Whether a word such as "password" introduces a value, which counts letter for letter."""
    for at, token in enumerate(tokens):
        if token.traits & t.LITERAL:
            following = tokens[at + 1 : at + 8]
            if len(following) <= 2 or any(
                after.text in _LITERAL_LINKS or after.traits & t.QUOTE for after in following
            ):
                return True
    return False


def _contrasts_spellings(tokens: list[Token]) -> bool:
    """As in "colour, not color"."""
    words = [token for token in tokens if token.traits & t.TOPIC]
    return len({x.text.lower() for x in words}) < len({x.written.lower() for x in words})


def _literal(words: list[str]) -> Wording:
    if len(words) > 2 and words[0] in ("The", "the", "Please", "please"):
        words = words[1:]
    text = _FINAL_STOP.sub("", " ".join(words))
    if len(words) > 2 and words[0].istitle():
        text = text[0].lower() + text[1:]
    return ("", text)


def _without_opener(tokens: list[Token], lexicon: Lexicon) -> list[Token]:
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


def _sentences(tokens: list[Token]) -> list[list[Token]]:
    ends = [at + 1 for at, token in enumerate(tokens) if token.traits & t.STOP]
    spans = zip([0, *ends], [*ends, len(tokens)], strict=True)
    return [tokens[start:end] for start, end in spans if start < end]


def _spell(sentence: list[Token], lexicon: Lexicon, *, keep_case: bool) -> list[str]:
    stop = [sentence.pop().text] if sentence[-1].traits & t.STOP else []
    if not sentence:
        return stop
    opening = sentence[0]
    sentence = _with_sorted_list(_with_phrase_last(_without_quotes_on_names(sentence), lexicon))
    filler = lexicon.lists.classes["filler"]
    words: list[str] = []
    at, quoted = 0, False
    while at < len(sentence):
        token = sentence[at]
        traits = token.traits
        at += 1
        if traits & t.QUOTE:
            quoted = not quoted
            words += [] if token.text == "`" else [token.text]
        elif quoted:
            words.append(token.written)
        elif traits & (t.NUMBER | t.MONTH) and _is_quantity(sentence, at - 1):
            kind, value, unit, at = read_quantity(sentence, at - 1)
            words.append(f"{kind} {value} {unit.name if unit else ''}")
        elif traits & t.COMMA:
            words += [","] if _comma_matters(sentence, at - 1) else []
        elif traits & t.ARTICLE:
            words += _article(sentence, at - 1)
        elif token.text not in filler or not _is_aside(sentence, at - 1):
            words.append(_spelling(token, token is opening, keep_case))
    return words + stop


def _spelling(token: Token, opens: bool, keep_case: bool) -> str:
    traits, written = token.traits, token.written
    if written == "'s" or written.islower():
        return token.text
    if traits & t.MONTH and not traits & t.AMBIGUOUS:
        return written.lower()
    if traits & t.AMBIGUOUS and (not opens or written.isupper()):
        return written
    if keep_case and not opens and not traits & (t.NEGATION | t.SELF):
        return written
    # As a name, "Centre" is not "Center".
    return written.lower() if traits & t.TOPIC and not (opens or traits & t.NAME) else token.text


def _is_aside(sentence: list[Token], at: int) -> bool:
    """A filler word is none in "say please" or "hard to please"."""
    after_word = at and sentence[at - 1].traits & (t.VERB | t.PREPOSITION)
    return len(sentence) > 1 and not after_word


def _is_quantity(sentence: list[Token], at: int) -> bool:
    """A month is one only beside a number: Jan and April may be people."""
    return bool(t.traits_of(sentence[at : at + 2]) & t.NUMBER)


def _comma_matters(sentence: list[Token], at: int) -> bool:
    """It does in "no, dogs are fine", in "Mary, Ann", and before a clause that only comments."""
    before, after = sentence[at - 1], sentence[min(at + 1, len(sentence) - 1)]
    separates = before.traits & after.traits & (t.NUMBER | t.TOPIC)
    return bool(before.traits & t.NEGATION or separates or after.text in ("who", "which"))


def _article(sentence: list[Token], at: int) -> list[str]:
    """Drop or mark an article, unless it is a name ("plan a") or counts ("a few")."""
    after = sentence[at + 1] if at + 1 < len(sentence) else None
    token = sentence[at]
    if not after or after.traits & (t.FUNCTION & ~t.SELF | t.COMMA) or len(after.text) < 2:
        return [token.text]
    if at and token.written == "The":
        return [token.written]  # part of a name
    before = sentence[at - 1].traits if at else t.VERB
    if token.text == "the":
        # "Is the owner" says more than "is an owner".
        return [_THE] if before & t.COPULA or after.text in ("only", "number") else []
    is_name = (at and token.written == "A") or not before & (t.VERB | t.FUNCTION | t.UNIT)
    return ["a" if is_name or after.text in ("few", "little", "bit") else _A]


def _with_phrase_last(sentence: list[Token], lexicon: Lexicon) -> list[Token]:
    """Turn "On Sundays, Ann swims" into "Ann swims on Sundays", where that is the only reading."""
    first = sentence[0]
    if not first.traits & (t.PREPOSITION | t.CONDITION) and first.text not in ("every", "each"):
        return sentence
    end = _end_of_time_phrase(sentence, lexicon)
    if not end and first.text not in ("every", "each"):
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
    return clause + phrase + tail if _is_simple(clause) else sentence


def _is_simple(clause: list[Token]) -> bool:
    """Whether a phrase after it could only be about all of it."""
    joint = next((at for at, x in enumerate(clause) if x.traits & (t.CONJUNCTION | t.COMMA)), None)
    if joint is not None and t.traits_of(clause[joint:]) & (
        t.VERB | t.FINITE | t.SUBJECT | t.PREPOSITION
    ):
        return False
    has_clause = t.traits_of(clause) & (t.BREAK | t.CONDITION)
    return not has_clause and not any(token.text in ("only", "that", "who") for token in clause)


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


def _without_quotes_on_names(sentence: list[Token]) -> list[Token]:
    """Quotes change nothing in `a dog called "Biscuit"`, but much in `Ann is "sick"`."""
    marks = [at for at, token in enumerate(sentence) if token.text == '"']
    if len(marks) != 2 or marks[0] == 0:
        return sentence
    inside = sentence[marks[0] + 1 : marks[1]]
    if inside and all(x.traits & t.TOPIC and x.traits & (t.CAPITAL | t.NAME) for x in inside):
        return [token for token in sentence if token.text != '"']
    return sentence


def _with_sorted_list(sentence: list[Token]) -> list[Token]:
    """Sort the list in "likes tea, chess and jazz". After other verbs, order may matter."""
    verb = next((at for at, token in enumerate(sentence) if token.traits & t.UNORDERED), None)
    if verb is None:
        return sentence
    start = verb + 1 + any(token.text in ("to", "in") for token in sentence[verb + 1 : verb + 2])
    if sentence[verb].traits & t.VERB and start > verb + 1:
        return sentence
    items: list[list[Token]] = [[]]
    joints = []
    for token in sentence[start:]:
        if token.traits & (t.COMMA | t.CONJUNCTION):
            joints += [token] if token.traits & t.CONJUNCTION else []
            items += [[]] if items[-1] else []
        elif token.traits & _NOT_PLAIN_ITEM:
            return sentence
        else:
            items[-1].append(token)
    # In a bare pair, "red wine and cheese" may share its adjective.
    shares = len(items) == 2 and len(items[0]) != len(items[1])
    if (
        [joint.text for joint in joints] != ["and"]
        or shares
        or not all(0 < len(x) < 3 for x in items)
    ):
        return sentence
    if len(items) > 1 and any(
        item[0].traits & t.ENDS_IN_S and item[0].traits & t.VERB for item in items
    ):
        return sentence
    items.sort(key=lambda item: [token.text for token in item])
    return sentence[:start] + [token for item in items for token in (*joints, *item)]
