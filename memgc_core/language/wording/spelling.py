"""Spell each word of a sentence one way."""

import re
from collections.abc import Sequence

from memgc_core.language import tokens as t
from memgc_core.language.lexicon import Lexicon
from memgc_core.language.quantities import AMOUNT, DATE, Quantity, read_quantity
from memgc_core.language.tokens import Token

# No token has a space in it, so these cannot be mistaken for one.
_A, _THE = ARTICLES = ("article a", "article the")
_NEW_LINE = Token("\n", "\n", "\n", t.MARK | t.STOP)
_JOINED = Token("-", "joined -", "-", t.MARK)
_COMPOUND = re.compile(r"\w+(?:[-‐‑]\w+)+")
_FIGURE = t.NUMBER | t.MONTH
_RESPELLED = _FIGURE | t.MARK | t.ARTICLE
_ANY_VERB = t.VERB | t.PAST | t.ENDS_IN_ING
_BEFORE_AN_ARTICLE = _ANY_VERB | t.FUNCTION | t.UNIT
_CASELESS = t.FUNCTION | t.CALENDAR | t.UNIT
_DESCRIBING = frozenset({"free", "based", "friendly", "related", "time", "term", "style", "level"})
_PLACING = frozenset({"behind", "near", "inside", "outside", "against", "beside", "under", "over"})
_PLANS = frozenset({"free", "trial", "premium", "business", "gold", "silver"})
_IDIOMS = ("'d", "that")
_NAMES_A_SPELLING = frozenset(
    {"use", "write", "say", "type", "prefer", "name", "surnam", "nicknam"}
)
_SPANS = frozenset({"after", "within", "for", "than", "takes", "lasts"})
_INTRODUCES_A_VALUE = t.VERB | t.COPULA | t.NEGATION | t.PREPOSITION


def tokens_of(text: str, lexicon: Lexicon) -> list[Token]:
    """Unlike a claim, wording tells "no-reply" from "no reply", and one line from two."""
    tokens: list[Token] = []
    for line in text.splitlines():
        if tokens and not tokens[-1].traits & t.STOP:
            tokens.append(_NEW_LINE)
        words = line.split()
        for at, word in enumerate(words):
            parts: Sequence[Token] = lexicon.tokens(word)
            compound = len(parts) > 1 and not word[:-1].isalnum() and _COMPOUND.search(word)
            if compound and not _is_plain_compound(compound[0].lower(), words, at, lexicon):
                parts = _with_hyphens(parts, compound[0])
            tokens += parts
    return tokens


def _is_plain_compound(compound: str, words: list[str], at: int, lexicon: Lexicon) -> bool:
    """As "part-time" is, unless the words around it make it the name of a branch or a command."""
    before, after = (
        [token for word in side for token in lexicon.tokens(word)]
        for side in (words[max(at - 4, 0) : at], words[at + 1 : at + 3])
    )
    if any(token.traits & t.CASED or token.text in ("run", "make") for token in before + after):
        return False
    if compound in lexicon.lists.classes["compound"]:
        return True
    parts = [token for token in lexicon.tokens(words[at]) if not token.traits & t.MARK]
    if len(parts) != 2 or not before or words[at][0] in "`'\"":
        return False
    if not all(x.traits & (t.TOPIC | t.CHANGE) and x.written.islower() for x in parts):
        return False
    if not after or not after[0].traits & t.TOPIC:
        # "Before force-pushing", but not "a man-eating shark".
        return bool(
            parts[1].traits & t.ENDS_IN_ING and before[-1].traits & (t.CONDITION | t.NEGATION)
        )
    # Two plain words that describe a noun: "a night-shift nurse", "step-free access".
    if parts[0].traits & t.POLAR or before[-1].traits & t.PARTIAL or before[-1].text == "each":
        return False  # "a small-animal clinic"
    is_indefinite = before[-1].text in ("a", "an") and not parts[1].traits & t.ENDS_IN_ING
    return is_indefinite or parts[1].text in _DESCRIBING


def _with_hyphens(parts: Sequence[Token], compound: str) -> Sequence[Token]:
    inner = [at for at, x in enumerate(parts) if not x.traits & (t.MARK | t.POSSESSIVE)]
    words = [parts[at] for at in inner]
    if len(words) < 2 or all(word.traits & t.NUMBER and word.written.isalpha() for word in words):
        return parts
    before, after = parts[: inner[0]], parts[inner[-1] + 1 :]
    if words[0].traits & t.NUMBER:
        return [*before, _JOINED, *words, _JOINED, *after]
    written = "-".join(word.written for word in words)
    traits = t.TOPIC | t.traits_of(words) & (t.NOTATION | t.LITERAL | t.CASED)
    return [*before, Token(written, written.lower(), compound, traits), *after]


def spell(
    sentence: list[Token], opening: list[Token], lexicon: Lexicon, *, exact: bool
) -> list[str]:
    """`opening` has the tokens that begin it, as written and as ordered.

    `exact` keeps British spellings too."""
    if t.traits_of(sentence) & t.QUOTE:
        sentence = _without_idle_quotes(sentence)
    filler = lexicon.lists.classes["filler"]
    optional = filler.union(_IDIOMS)
    words: list[str] = []
    at, quoted = 0, False
    while at < len(sentence):
        token, traits, end = sentence[at], sentence[at].traits, at + 1
        if not traits & _RESPELLED and token.text == token.written and token.text not in optional:
            words.append(token.text)
        elif traits & t.QUOTE:
            quoted = not quoted
            words.append(token.text)
        elif quoted:
            words.append(token.written)
        elif traits & _FIGURE and (quantity := _quantity(sentence, at, opens=token in opening)):
            kind, value, unit, end = quantity
            words.append(f"{kind} {value} {unit.name if unit else ''}")
        elif traits & t.COMMA:
            words += [","] if _comma_matters(sentence, at) else []
        elif traits & t.ARTICLE:
            span = _span(sentence, at)
            words += span or _article(sentence, at)
            end += bool(span)
        elif token.text in _IDIOMS and (idiom := _idiom(sentence, at)) is not None:
            words += idiom
        elif traits & t.CAPITAL and _names_a_plan(sentence, at):
            words.append(token.text)
        elif token.text not in filler or not _is_aside(sentence, at):
            is_value = exact or _is_value(sentence, at)
            words.append(_spelling(token, opens=token in opening, is_value=is_value))
        at = end
    return words


def _names_a_plan(sentence: list[Token], at: int) -> bool:
    """The capital of "the Free tier" is a matter of taste."""
    around = [token.text for token in sentence[max(at - 1, 0) : at + 2]]
    is_plain = sentence[at].written.istitle() and (
        sentence[at].choice == "plan" or sentence[at].text in _PLANS
    )
    return is_plain and around[0] == "the" and around[-1] in ("plan", "tier")


def _is_value(sentence: list[Token], at: int) -> bool:
    """Whether the word may be meant letter for letter. What users say of themselves is not."""
    token = sentence[at]
    if token.traits & t.NUMBER:
        return True
    if not at or not sentence[at - 1].traits & _INTRODUCES_A_VALUE:
        return False
    is_personal = t.traits_of(sentence[:2]) & t.SELF and token.written.islower()
    return not is_personal or any(
        x.stem in _NAMES_A_SPELLING for x in sentence[max(at - 2, 0) : at]
    )


def _idiom(sentence: list[Token], at: int) -> list[str] | None:
    """What is meant by the "'d" of "I'd like", or the "that" of "thinks that the"."""
    if not 0 < at < len(sentence) - 1:
        return None
    before, token, after = sentence[at - 1 : at + 2]
    if token.text == "'d":
        return ["would"] if after.text in ("like", "love", "prefer", "rather") else None
    starts_clause = after.traits & t.SUBJECT or after.text in ("the", "my", "our")
    return [] if before.stem in ("think", "believ") and starts_clause else None


def _spelling(token: Token, *, opens: bool, is_value: bool) -> str:
    """A capital inside a sentence may make a name: the Eagles are not eagles."""
    traits, written = token.traits, token.written
    if traits & t.MARK:
        return token.text
    if opens and written[1:] == written[1:].lower() and not traits & t.NAME:
        written = written.lower()
    elif written != written.lower():
        stresses = written.isupper() and traits & (t.NEGATION | t.SELF)
        is_plain = traits & _CASELESS and not traits & t.AMBIGUOUS
        if not is_plain or (is_value and not stresses and not traits & t.CALENDAR):
            return written
        written = written.lower()
    # "Jan" may be a person, and a status may have to be spelled "canceled".
    return (
        written
        if traits & t.MONTH or (is_value and (written == "&" or not traits & _CASELESS))
        else token.text
    )


def _without_idle_quotes(sentence: list[Token]) -> list[Token]:
    """Quotes add nothing to a path or after "called", but much to `any` or to "sick"."""
    marks = [at for at, token in enumerate(sentence) if token.traits & t.QUOTE]
    idle = set()
    for start, end in zip(marks[::2], marks[1::2], strict=False):
        inside = sentence[start + 1 : end]
        is_path = len(inside) == 1 and inside[0].traits & t.NAME and not inside[0].text.isalnum()
        is_name = start and sentence[start - 1].text in ("called", "named")
        if ((is_path or _is_tool(sentence, start, end)) and sentence[start].text == "`") or (
            is_name and all(token.traits & t.CAPITAL for token in inside)
        ):
            idle |= {start, end}
    return [token for at, token in enumerate(sentence) if at not in idle] if idle else sentence


def _is_tool(sentence: list[Token], start: int, end: int) -> bool:
    """Whether the one word between two marks could be read in no other way: "use `pnpm` to"."""
    word = sentence[start + 1]
    if end != start + 2 or not start or word.traits & (t.TOPIC | t.POLAR | t.VERB) != t.TOPIC:
        return False
    stands_alone = not t.traits_of(sentence[end + 1 : end + 2]) & t.TOPIC
    is_used = sentence[start - 1].stem in ("use", "run") and not word.traits & t.ENDS_IN_S
    return stands_alone and word.choice != "color" and (is_used or word.written.isupper())


def _quantity(sentence: list[Token], at: int, *, opens: bool) -> Quantity | None:
    """None for the Seven of a title, the Jan of "gave Jan 5 books", and "status 502,503"."""
    token = sentence[at]
    quantity = read_quantity(sentence, at)
    counts = t.traits_of(sentence[quantity.end : quantity.end + 1]) & (t.UNIT | t.ENDS_IN_S)
    if token.traits & t.MONTH and not t.traits_of(sentence[at + 1 : at + 2]) & t.NUMBER:
        return None
    if quantity.kind == DATE:
        return None if counts else quantity
    if token.traits & t.CAPITAL and not opens:
        return None
    is_rate = t.traits_of(sentence[quantity.end + 1 : quantity.end + 2]) & t.UNIT
    return quantity if "," not in token.written or quantity.unit or counts or is_rate else None


def _is_aside(sentence: list[Token], at: int) -> bool:
    """A filler word is none in "say please" or "hard to please"."""
    after_word = at and sentence[at - 1].traits & (t.VERB | t.PREPOSITION)
    return len(sentence) > 1 and not after_word


def _comma_matters(sentence: list[Token], at: int) -> bool:
    """Only the one before "and", "but" and their like is a matter of taste."""
    after = sentence[min(at + 1, len(sentence) - 1)]
    is_optional = after.traits & (t.CONJUNCTION | t.BREAK) and after.text != "which"
    denied = sentence[:at] if after.text == "because" else sentence[at - 1 : at]
    return not is_optional or bool(t.traits_of(denied) & t.NEGATION)


def _span(sentence: list[Token], at: int) -> list[str]:
    """The "a" of "twice a day" is "per", and that of "within an hour" is one."""
    unit = sentence[at + 1].unit if 0 < at < len(sentence) - 1 else None
    if not unit or unit.dimension != "duration" or sentence[at].written not in ("a", "an"):
        return []
    if t.traits_of(sentence[at + 2 : at + 3]) & t.TOPIC:
        return []  # "for a second opinion", "for a day trip"
    if sentence[at - 1].text in _SPANS:
        return [f"{AMOUNT} 1 {unit.name}"]
    counts = t.traits_of(sentence[max(at - 4, 0) : at]) & t.NUMBER
    is_rate = counts and sentence[at - 1].traits & (t.NUMBER | t.UNIT | t.TOPIC)
    return (
        ["per", sentence[at + 1].text] if is_rate and not sentence[at - 1].traits & t.VERB else []
    )


def _article(sentence: list[Token], at: int) -> list[str]:
    """Mark an article as one that may be left out, unless it is a name or counts ("a few")."""
    token = sentence[at]
    after = sentence[at + 1] if at + 1 < len(sentence) else None
    if at and not token.written.islower():
        return [token.written]
    if not after or after.traits & (t.FUNCTION & ~t.SELF | t.COMMA) or len(after.text) < 2:
        return [token.text]
    # "Ate a chicken" is not "ate chicken".
    is_object = at and sentence[at - 1].traits & _ANY_VERB and at + 2 == len(sentence)
    if (
        is_object
        and after.text != "user"
        and sentence[at - 1].text not in ("owns", "own", "drives")
    ):
        return [token.text]
    if token.text == "the":
        return [] if at == 0 or after.text == "user" else [_THE]
    follows_a_verb = at and (
        sentence[at - 1].traits & _BEFORE_AN_ARTICLE or sentence[at - 1].text in _PLACING
    )
    return [_A if follows_a_verb and after.text not in ("few", "little", "bit") else "a"]
