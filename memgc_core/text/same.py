"""The closed list of spellings that make two texts the same. A script deletes on this alone.

Two texts are the same when they differ only in:

- Unicode form (NFC, and the shape of an apostrophe inside a word);
- spacing between words, and a line wrapped in mid-sentence;
- a sentence's opening capital, and the text's final full stop;
- "the" before a role, such as user or client;
- a contraction that has one reading;
- the spelling of a number, a date, a clock time or a unit.

Each is set aside only where it cannot carry meaning. Add nothing here: any other likeness belongs
in `compare`, whose findings a person reviews.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

from memgc_core.text.lexicon import Lexicon
from memgc_core.text.time import When, read_times
from memgc_core.text.tokens import Form, Kind, has, in_place

# Code spans and quotations, which are kept letter for letter. One left open runs to the end.
_QUOTED = re.compile(
    r"""(`[^`]*`?|"[^"]*"?|[“„«「][^“”»」]*[“”»」]?|(?<!\w)['‘].*?(?:['’](?!\w)|$))""", re.DOTALL
)
_CODE = re.compile(r"[={}<>|\\^]|^\s|\n[ \t]|~~~")
_SPACES = re.compile(r"[ \t\u00a0\u202f]+")
# A break in mid-sentence, with more than one word on each side: a list has no such line.
_WRAP = re.compile(r"( [^\W\d]+,?) *\n(?=[a-z]+ \w)")
_APOSTROPHE = re.compile(r"(?<=[^\W\d])’(?=[^\W\d])")
_FINAL_STOP = re.compile(r"(?<=[\w%)])[.。]$")
_PLAIN_NAME = re.compile(r"[^\W\d_][\w-]*(?:\.\w+)?")  # OAuth2, snake_case, Node.js
_WORD = re.compile(r"(\(?)(.*?)([.,;:!?)]*)", re.DOTALL)
_FIGURE = re.compile(r"([$€£¥₹]?)(-?\d[\d,.:]*)([A-Za-zµ°%€]*)")
# A comma may also part a list, as in "ports 80,443". It does not after one digit or before 000.
_GROUPED = re.compile(r"(?<![\d.,])(?:[1-9](?:,\d{3})+|[1-9]\d{0,2}(?:,\d{3})*,000)(?![\d,])")
_NEAR = 60
"""In characters: enough to hold the word on either side of a date."""
_LITERAL_CLASSES = frozenset({"literal", "notation"})
# Marks what was respelled, so that it can never equal something that was written.
_LOOSE = ("definite", "of", "month", "ordinal", "meridiem")
_RESPELLED = "\ue000"


def canonical(text: str, lexicon: Lexicon) -> str:
    """A key that is equal for two texts only if they are the same."""
    text = unicodedata.normalize("NFC", text).rstrip()
    if "\n" not in text:
        text = text.lstrip()
    tokens = lexicon.tokens(text)
    parts = _QUOTED.split(text)
    if _RESPELLED in text:
        return _RESPELLED * 2 + text
    is_literal = any(not token.classes.isdisjoint(_LITERAL_CLASSES) for token in tokens)
    if is_literal or _CODE.search("x".join(parts[::2])):
        return text
    readable = lexicon.is_readable(tokens)
    names_things = any("cased" in token.classes for token in tokens)
    if readable or not text[-2:-1].isdigit():  # In German, "2." is "2nd".
        parts[-1] = _without_stop(parts[-1], lexicon, cased=names_things)
    for i in range(0, len(parts), 2):
        part = _APOSTROPHE.sub("'", parts[i]).replace("\r\n", "\n")
        lines = (_WRAP.sub(r"\1 ", part) if readable else part).split("\n")
        parts[i] = "\n".join(
            _line(line, lexicon, opens=i == 0 or n > 0, readable=readable, cased=names_things)
            for n, line in enumerate(lines)
        )
    return "".join(parts)


def fixed_words(word: str, lexicon: Lexicon) -> list[str]:
    """The parts of a written word that `canonical` never respells, to find texts to ask it of."""
    months = lexicon.lists.tables["months"]
    parts: list[str] = []
    for token in lexicon.split(word):
        if token.kind is Kind.NUMBER or token.text in months:
            parts += _fixed_digits(str(months.get(token.text, token.text)))
        elif not (token.is_mark or token.written in lexicon.lists.units or has([token], *_LOOSE)):
            parts.append(token.text)
    return parts


def _fixed_digits(figure: str) -> Iterator[str]:
    """What all spellings of a figure share: "03:00" and "3", or "25" and "twenty-five"."""
    for digits in re.findall(r"[1-9]\d*", figure):
        if len(digits) == 2 and digits[1] != "0":
            yield from (f"{digits[0]}0", digits[1])
        else:
            yield digits


def _without_stop(text: str, lexicon: Lexicon, *, cased: bool) -> str:
    """The stop stays after an abbreviation, a path or a pattern, of which it may be part."""
    if not _FINAL_STOP.search(text):
        return text
    last = text.split()[-1]
    codes = [token.written for token in lexicon.split(last) if token.kind is Kind.CODE]
    is_code = codes and (cased or not all(map(_PLAIN_NAME.fullmatch, codes)))
    return text[:-1] if lexicon.ends_sentence(last) and not is_code else text


def _line(line: str, lexicon: Lexicon, *, opens: bool, readable: bool, cased: bool) -> str:
    if readable and any(map(str.isdigit, line)):
        line = _with_dates_respelled(line, lexicon)
    words = _SPACES.split(line)
    spelled: list[str] = []
    for i, word in enumerate(words):
        following = words[i + 1] if i + 1 < len(words) else ""
        starts = opens if i == 0 else lexicon.ends_sentence(words[i - 1])
        if starts and _capital_only_opens(word, following, lexicon, cased):
            word = word[0].lower() + word[1:]
        if not readable:
            spelled.append(word)
        elif not _is_article_of_role(word, words[i + 1 : i + 3], spelled, starts, lexicon):
            spelled += _uncontracted(word, lexicon)
    return " ".join(_with_figures_respelled(spelled, lexicon) if readable else spelled)


def _capital_only_opens(word: str, following: str, lexicon: Lexicon, cased: bool) -> bool:
    """False where the capital may make a name, a key or an identifier."""
    tokens = lexicon.split(word)
    if not tokens or not word[0].isupper() or word[1:] != word[1:].lower():
        return False
    first = tokens[0]
    if first.kind is not Kind.WORD or len(word[0].lower()) > 1:
        return False
    after = (*tokens[1:], *lexicon.split(following))[:1]
    if len(first.written) == 1:
        is_article = "article" in first.classes and after and after[0].stem
        return "self" in first.classes or bool(is_article and after[0].form is Form.PLAIN)
    if "ambiguous" in first.classes and "pronoun" not in first.classes:
        return False
    if not first.stem or "role" in first.classes:
        return True
    is_defined = after and "copula" in after[0].classes  # Foo is deprecated.
    if is_defined and first.form is Form.PLAIN and not lexicon.knows(first):
        return False
    return not cased or "verb" in first.classes


def _is_article_of_role(
    word: str, following: list[str], before: list[str], starts: bool, lexicon: Lexicon
) -> bool:
    """It stays before another noun ("the client credentials") and after "is" ("is the agent")."""
    if before and before[-1] in lexicon.lists.classes["copula"]:
        return False
    if word not in lexicon.lists.classes["definite"] or not following:
        return False
    role, *rest = lexicon.split(following[0]) or [None]
    if role is None or role.written not in lexicon.lists.classes["role"] or "-" in following[0]:
        return False
    after = [*rest, *lexicon.split("".join(following[1:]))]
    return starts or not after or not after[0].stem


@lru_cache(1 << 16)
def _uncontracted(word: str, lexicon: Lexicon) -> list[str]:
    before, core, after = _parts(word)
    tables = lexicon.lists.tables
    if whole := tables["contracted_words"].get(core):
        return f"{before}{whole}{after}".split()
    match = lexicon.pattern("safe_contraction").fullmatch(core)
    if not match:
        return [word]
    return [before + match[1], tables["contractions"][core[match.end(1) :]][0] + after]


def _parts(word: str) -> tuple[str, str, str]:
    match = _WORD.fullmatch(word)
    return (match[1], match[2], match[3]) if match else ("", word, "")


def _with_dates_respelled(line: str, lexicon: Lexicon) -> str:
    """Only where a word leads up to a time and no noun follows: not "Give April 5 euros"."""
    for mention in reversed(read_times(line, lexicon)):
        parts, written = mention.parts, line[mention.start : mention.end]
        if mention.when is When.CLOCK:
            if not parts.keys() & {"morning", "afternoon"}:
                continue  # 3:48 may be a duration.
        elif not lexicon.pattern("plain_date").fullmatch(in_place(written)):
            continue
        before, after = line[: mention.start], line[mention.end :]
        if before[-1:] not in ("", " ") or not re.match(r"[.,;!?)]*(?:\s|$)", after):
            continue
        if mention.when is When.NAMED and not _stands_as_date(before, after, lexicon):
            continue
        line = f"{before}{_RESPELLED}{mention.value}{after}"
    return line


def _stands_as_date(before: str, after: str, lexicon: Lexicon) -> bool:
    lead, following = lexicon.tokens(before[-_NEAR:])[-1:], lexicon.tokens(after[:_NEAR])[:1]
    leads = ("preposition", "copula", "colon", "bound", "due")
    return any(not token.classes.isdisjoint(leads) for token in lead) and not any(
        token.stem for token in following
    )


def _with_figures_respelled(words: list[str], lexicon: Lexicon) -> Iterator[str]:
    units = lexicon.lists.units
    parts = [_parts(word) for word in words]
    figures = [_figure(core, lexicon) for _, core, _ in parts]
    unit_taken = False
    for i, (before, core, after) in enumerate(parts):
        if unit_taken:
            unit_taken = False
            continue
        if not (figure := figures[i]):
            yield words[i]
            continue
        number, unit = figure
        following = parts[i + 1] if i + 1 < len(parts) and not after else ("", "", "")
        has_unit = not unit and not following[0] and following[1] in units
        is_word = core[0].isalpha()
        beside_number = any(figures[max(i - 1, 0) : i]) or any(figures[i + 1 : i + 2])
        # "One" is also a pronoun, and "two hundred" is not "2 100".
        is_had = i and following[1] and words[i - 1] in lexicon.lists.classes["perfect"]
        if is_word and (beside_number or (number == "1" and not (has_unit or is_had))):
            yield words[i]
            continue
        if has_unit:
            unit, after, unit_taken = units[following[1]].name, following[2], True
        yield f"{before}{number}{_RESPELLED + unit if unit else ''}{after}"


def _figure(core: str, lexicon: Lexicon) -> tuple[str, str] | None:
    """A word's number in plain digits, and the name of a unit that is written onto it."""
    lists = lexicon.lists
    if core in lists.cardinals:
        return (str(value), "") if (value := lists.cardinals[core]) < 100 else None
    tens, _, ones = core.partition("-")
    if lists.cardinals.get(tens) in range(20, 100, 10) and 0 < lists.cardinals.get(ones, 0) < 10:
        return str(lists.cardinals[tens] + lists.cardinals[ones]), ""
    if not (match := _FIGURE.fullmatch(core)) or (match[1] and match[3]):
        return None
    number = _GROUPED.sub(lambda grouped: grouped[0].replace(",", ""), match[2])
    if not (written := match[1] or match[3]):
        return number, ""
    # One letter on a number is seldom a unit: 5G, 90s, 4h.
    if written not in lists.units or (len(written) == 1 and written.isalpha()):
        return None
    return number, lists.units[written].name
