"""Cut a text into sentences, and join the tokens that act as one: a date, "5 kg", "no longer"."""

from dataclasses import replace
from functools import lru_cache
from itertools import accumulate, compress, count, pairwise

from memgc_core.text.lexicon import Lexicon
from memgc_core.text.time import Mention, When, read_times
from memgc_core.text.tokens import Kind, Token, has
from memgc_core.text.wordlists import Unit

_TIME_CLASSES = frozenset(
    {"number", "calendar", "month", "weekday", "now", "behind", "ahead", "recurring", "relative"}
)
_INTERRUPTING = frozenset({"adverb", "manner"})
_NAME = frozenset({"name"})


def sentences(text: str, lexicon: Lexicon) -> list[str]:
    """The sentences of a text, with single spaces."""
    words = text.split()
    ends = list(compress(count(1), map(lexicon.ends_sentence, words[:-1])))
    if not ends and "\n" not in text:
        return [" ".join(words)] if words else []
    cuts = sorted({0, *ends, *line_breaks(text), len(words)})
    return [" ".join(words[start:end]) for start, end in pairwise(cuts)]


def line_breaks(text: str) -> list[int]:
    """How many words come before each line that starts anew, and is not a wrapped sentence."""
    lines = [words for line in text.split("\n") if (words := line.split())]
    before = accumulate(map(len, lines))
    return [n for n, line in zip(before, lines[1:], strict=False) if not line[0][0].islower()]


def read_phrases(sentence: str, lexicon: Lexicon) -> list[Token]:
    """The tokens of a sentence in their context.

    A time is one token, with its `When` in lower case as a class, and "relative" if it is. A number
    holds its unit. A capitalised word inside the sentence has the class "name" and no other.
    """
    tokens = lexicon.tokens(sentence)
    cues = [token for token in tokens if not token.classes.isdisjoint(_TIME_CLASSES)]
    if cues:
        tokens = _join_times(sentence, tokens, lexicon)
    tokens = _join_pairs(_mark_names(tokens), lexicon)
    return _join_quantities(tokens, lexicon) if cues and has(cues, "number") else tokens


def count_synonyms(sentence: str, lexicon: Lexicon) -> int:
    """At most how many two-word synonyms `read_phrases` joins. It is far quicker to ask."""
    ends, synonyms = lexicon.phrase_ends, lexicon.lists.synonyms
    pairs = pairwise(lexicon.tokens(sentence))
    likely = [(a, b) for a, b in pairs if a.lemma in ends and b.text in ends[a.lemma]]
    return sum(bool(_listed(synonyms, *pair)) for pair in likely)


def _join_times(sentence: str, tokens: list[Token], lexicon: Lexicon) -> list[Token]:
    mentions = list(read_times(sentence, lexicon))
    if not mentions:
        return tokens
    joined: list[Token] = []
    inside: list[Token] = []
    for token, start, end in lexicon.spans(sentence):
        while mentions and start >= mentions[0].end:
            mentions.pop(0)
        if not mentions or start < mentions[0].start or end > mentions[0].end:
            joined += [*inside, token]
            inside = []
        elif end < mentions[0].end:
            inside.append(token)
        else:
            joined.append(_time_token(mentions[0], sentence, token))
            inside = []
    return joined + inside


def _time_token(mention: Mention, sentence: str, last: Token) -> Token:
    written, when = sentence[mention.start : mention.end], mention.when
    classes = {when.name.lower(), *(["relative"] if mention.is_relative else [])}
    stem, dimension = mention.value, "clock" if when is When.CLOCK else "day"
    if when is When.NOW:
        stem = ""
        classes.add("adverb")
    elif when is When.RECURRING or "weekday" in mention.parts:
        stem, dimension = last.stem, "weekday" if "weekday" in last.classes else "period"
    unit = Unit("", dimension, 1)
    return Token(written, mention.value, Kind.TIME, stem, stem, frozenset(classes), unit=unit)


def _mark_names(tokens: list[Token]) -> list[Token]:
    marked = tokens.copy()
    for i, token in enumerate(tokens):
        if not token.capital or "self" in token.classes or token.kind is not Kind.WORD:
            continue
        if _opens(tokens, i):
            following = tokens[i + 1] if i + 1 < len(tokens) else None
            named = bool(token.stem) and "verb" not in token.classes and _is_titled(following)
        else:
            named = bool(token.stem) or "ambiguous" in token.classes or _is_titled(token)
        if named:
            marked[i] = _as_name(token)
    return marked


def _opens(tokens: list[Token], at: int) -> bool:
    """Whether a capital is to be expected there: first, or after a stop, colon or dash."""
    while at and tokens[at - 1].is_mark:
        if not tokens[at - 1].classes.isdisjoint(("stop", "colon", "dash")):
            return True
        at -= 1
    return not at


def _is_titled(token: Token | None) -> bool:
    return token is not None and token.written.istitle() and "self" not in token.classes


@lru_cache(1 << 16)
def _as_name(token: Token) -> Token:
    stem = token.stem or (token.text if "ambiguous" in token.classes else "")
    return replace(token, stem=stem, classes=_NAME)


def _join_pairs(tokens: list[Token], lexicon: Lexicon) -> list[Token]:
    """Two words that are a synonym become one. A relation's first word takes its meaning."""
    lists, ends = lexicon.lists, lexicon.phrase_ends
    joined = tokens.copy()
    # Backwards, so that what follows a word is joined already: "works full time for".
    for i in range(len(tokens) - 2, -1, -1):
        token = joined[i]
        if token.lemma not in ends or "name" in token.classes:
            continue
        following = joined[i + 1]
        is_interrupted = not following.classes.isdisjoint(_INTERRUPTING)
        if not (is_interrupted or following.text in ends[token.lemma]):
            continue
        head = _listed(lists.synonyms, token, following)
        is_passive = i > 0 and "copula" in joined[i - 1].classes  # "Is used to" is not "used to".
        if head and not (is_passive and "past" in lexicon.word(head).classes):
            joined[i : i + 2] = [_phrase(lexicon.word(head), token, following)]
            continue
        if is_interrupted and i + 2 < len(joined):
            following = joined[i + 2]
        if attribute := _listed(lists.relations, token, following):
            joined[i] = _as_relation(token, lexicon.word(attribute).stem)
    return joined


@lru_cache(1 << 12)
def _as_relation(token: Token, attribute: str) -> Token:
    classes = token.classes - {"light", "many"} | {"relation"}
    return replace(token, stem=attribute, classes=classes, opposite=False)


def _listed(table: dict[str, str], first: Token, second: Token) -> str | None:
    return table.get(f"{first.text} {second.text}") or table.get(f"{first.lemma} {second.text}")


@lru_cache(1 << 12)
def _phrase(head: Token, first: Token, second: Token) -> Token:
    form = first.form if "verb" in head.classes else head.form
    return replace(head, written=f"{first.written} {second.written}", form=form)


def _join_quantities(tokens: list[Token], lexicon: Lexicon) -> list[Token]:
    units = lexicon.lists.units
    joined: list[Token] = []
    for token in tokens:
        last = joined[-1] if joined else None
        if last and last.kind is Kind.NUMBER and not last.unit and token.written in units:
            joined[-1] = _quantity(last, units[token.written], f"{last.written} {token.written}")
        elif last and token.kind is Kind.NUMBER and _is_currency_sign(last, lexicon):
            joined[-1] = _quantity(token, units[last.written], last.written + token.written)
        elif last and last.kind is token.kind is Kind.NUMBER and (whole := _compound(last, token)):
            written = f"{last.written} {token.written}"
            joined[-1] = replace(last, written=written, text=whole, stem=whole)
        else:
            joined.append(token)
    return joined


def _is_currency_sign(token: Token, lexicon: Lexicon) -> bool:
    return token.written in lexicon.lists.units and not token.written[-1].isalpha()


def _compound(first: Token, second: Token) -> str | None:
    """The digits of "twenty five" or "3 million"."""
    if not (second.written.isalpha() and first.text.isdecimal()) or len(first.text) > 9:
        return None
    a, b = int(first.text), int(second.text)
    if b >= 100:
        return str(a * b)
    return str(a + b) if a >= 20 and a % 10 == 0 and (b < 10 or a % 100 == 0) else None


def _quantity(number: Token, unit: Unit, written: str) -> Token:
    """Its stem is in the dimension's own unit, so 2 hours and 120 minutes have the same."""
    try:
        amount = f"{float(number.text) * unit.size:.12g}"
    except ValueError:  # A range or a ratio.
        amount = f"{number.text} {unit.name}"
    return replace(number, written=written, stem=f"{amount} {unit.dimension}", unit=unit)
