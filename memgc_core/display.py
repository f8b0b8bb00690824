"""Make memory text safe and short enough to show. It must still not be read as markup."""

import json
import re
from collections.abc import Mapping
from functools import cache

from memgc_core.records import MemoryRecord
from memgc_core.secrets import MASK, mask, mask_field

# Unicode's format and default-ignorable characters: all that draw nothing or reorder a line.
_INVISIBLE = (
    r"\xad\u034f\u0600-\u0605\u061c\u06dd\u070f\u0890\u0891\u08e2\u115f\u1160\u17b4\u17b5"
    r"\u180b-\u180f\u200b-\u200f\u202a-\u202e\u2060-\u206f\u3164\ufe00-\ufe0f\ufeff\uffa0"
    r"\ufff0-\ufffb\U000110bd\U000110cd\U00013430-\U0001343f\U0001bca0-\U0001bca3"
    r"\U0001d173-\U0001d17a\U000e0000-\U000e0fff"
)
_CONTROL = r"\0-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff" + _INVISIBLE
_EMOJI = r"[\xa9\xae\u203c\u2049\u2122-\u2bff\u3030\u303d\u3297\u3299\U0001f000-\U0001faff]"
_JOINING_LETTER = r"[\u0620-\u06d5\u0710-\u07ff\u0900-\u0dff]"
# A few of them spell what is seen: an emoji's style, a joined emoji, a Persian or Indic word.
_SPELLING = (
    rf"(?<={_EMOJI})(?:[\ufe0e\ufe0f]?\u200d(?={_EMOJI})|[\ufe0e\ufe0f])|(?<=[#*0-9])\ufe0f(?=\u20e3)"
    rf"|(?<={_JOINING_LETTER})[\u200c\u200d](?={_JOINING_LETTER})"
)
_LINE_BREAK = re.compile("\r\n|[\u2028\u2029]")

_AGE_UNITS = (("d", 86_400_000), ("h", 3_600_000), ("m", 60_000))


def visible(text: str, *, multiline: bool = False) -> str:
    """Spell out the characters that could drive a terminal, reorder a line or hide: ESC as `\\x1b`.

    With `multiline`, line breaks and tabs stay.
    """
    if text.isascii() and text.isprintable():
        return text
    return _unsafe(multiline).sub(_escape, _LINE_BREAK.sub("\n", text) if multiline else text)


def shown(text: str, *, multiline: bool = False, reveal: bool = False) -> str:
    """The text with its secrets masked, unless `reveal`, and its control characters spelt out."""
    return visible(text if reveal else mask(text), multiline=multiline)


def excerpt(text: str, width: int) -> str:
    """One line of at most `width` characters. It masks first: half a key would pass for text."""
    line = visible(" ".join(mask(text).split(maxsplit=width)[: width + 1])[: width + 1])
    return line if len(line) <= width else (line[: max(width - 1, 0)].rstrip() + "…")[:width]


def location(record: MemoryRecord, span: tuple[int, int] | None = None) -> str:
    """Where a memory, or a span of its text, begins: "notes.md:14". Empty outside Markdown."""
    if record.place is None or record.place.lines is None:
        return ""
    lines = (span and record.lines_of(*span)) or record.place.lines
    return f"{record.place.path}:{lines[0]}"


def masks_in(text: str) -> list[tuple[int, int]]:
    """Where `shown` has put a mask in place of a secret."""
    return [match.span() for match in re.finditer(MASK, text)]


def differing_words(text: str, other: str, word_lists: str | None) -> list[tuple[int, int]]:
    """The spans of `text` that `other` lacks. `word_lists` is the setting of that name."""
    from memgc_core.text.highlight import differences
    from memgc_core.text.lexicon import load_lexicon

    return [] if text == other else list(differences(text, other, load_lexicon(word_lists))[0])


def masked_fields(fields: Mapping[str, object]) -> dict[str, str]:
    """Metadata as lines to show, with its secrets masked."""
    masked = ((str(name), mask_field(str(name), value)) for name, value in fields.items())
    return {
        shown(name): visible(value if isinstance(value, str) else _as_json(value))
        for name, value in masked
    }


def estimate_tokens(text: str) -> int:
    """About how many tokens a model reads: one for four ASCII characters, one for a CJK one."""
    extra_bytes = 0 if text.isascii() else len(text.encode("utf-8", "replace")) - len(text)
    return (2 * len(text) + 3 * extra_bytes + 7) // 8


def counted(count: int, noun: str) -> str:
    """A number with its noun: "1 memory", "1,200 memories"."""
    plural = f"{noun[:-1]}ies" if re.search("[^aeiou]y$", noun) else f"{noun}s"
    return f"{count:,} {noun if count == 1 else plural}"


def sentence(text: str) -> str:
    """With a full stop and an opening capital, unless it opens with a path or other such name."""
    is_word = text.partition(" ")[0].rstrip(",:").isalpha()
    text = text[:1].upper() + text[1:] if is_word else text
    return text if text.endswith((".", "?", "!")) else f"{text}."


def age(ms_ago: float) -> str:
    """A time span in its largest whole unit: "412d", "5h", "12m", or "now"."""
    return next((f"{int(ms_ago // ms)}{unit}" for unit, ms in _AGE_UNITS if ms_ago >= ms), "now")


@cache
def _unsafe(multiline: bool) -> re.Pattern[str]:
    unsafe = f"[{_CONTROL}]" if multiline else rf"[{_CONTROL}\t\n\u2028\u2029]"
    return re.compile(f"(?={unsafe})(?:(?P<spelling>{_SPELLING})|.)", re.DOTALL)


def _escape(match: re.Match[str]) -> str:
    return match["spelling"] or match[0].encode("unicode_escape").decode("ascii")


def _as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
