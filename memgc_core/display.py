"""Make memory text safe and short enough to show. It must still not be read as markup."""

import json
import re
from collections.abc import Mapping

from memgc_core.flags.secrets import MASK, mask

_CONTROL = "\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff"
_UNSAFE_IN_TEXT = re.compile(f"[{_CONTROL}]")
_UNSAFE_IN_LINE = re.compile(f"[{_CONTROL}\t\n\u2028\u2029]")
_LINE_BREAK = re.compile("\r\n|[\u2028\u2029]")

_SECRET_FIELD = re.compile(
    r"(?:pass(?:word|wd|phrase|code)|secret|token|credential|authorization|cookie"
    r"|(?:api|access|secret|private|auth|signing|encryption)[ _-]?key)s?(?<!tokens)$"
    r"|(?:^|[ _.-])(?:pwd|pass|pin|auth)$",
    re.IGNORECASE,
)
_AGE_UNITS = (("d", 86_400_000), ("h", 3_600_000), ("m", 60_000))


def visible(text: str, *, multiline: bool = False) -> str:
    """Spell out the characters that could drive a terminal or reorder a line: ESC as `\\x1b`.

    With `multiline`, line breaks and tabs stay.
    """
    if text.isprintable():
        return text
    if multiline:
        return _UNSAFE_IN_TEXT.sub(_escape, _LINE_BREAK.sub("\n", text))
    return _UNSAFE_IN_LINE.sub(_escape, text)


def shown(text: str, *, multiline: bool = False, reveal: bool = False) -> str:
    """The text with its secrets masked, unless `reveal`, and its control characters spelt out."""
    return visible(text if reveal else mask(text), multiline=multiline)


def excerpt(text: str, width: int) -> str:
    """One line of at most `width` characters. It masks first: half a key would pass for text."""
    line = visible(" ".join(mask(text).split(maxsplit=width)[: width + 1])[: width + 1])
    return line if len(line) <= width else (line[: max(width - 1, 0)].rstrip() + "…")[:width]


def masked_fields(fields: Mapping[str, object]) -> dict[str, str]:
    """Metadata as lines to show. A value is also masked if its key says that it is a secret."""
    return {
        visible(key): visible(value if isinstance(value, str) else _as_json(value))
        for key, value in _masked_mapping(fields).items()
    }


def estimate_tokens(text: str) -> int:
    """About how many tokens a model reads: one for four ASCII characters, one for a CJK one."""
    extra_bytes = 0 if text.isascii() else len(text.encode("utf-8", "replace")) - len(text)
    return (2 * len(text) + 3 * extra_bytes + 7) // 8


def age(ms_ago: float) -> str:
    """A time span in its largest whole unit: "412d", "5h", "12m", or "now"."""
    return next((f"{int(ms_ago // ms)}{unit}" for unit, ms in _AGE_UNITS if ms_ago >= ms), "now")


def _escape(match: re.Match[str]) -> str:
    return match[0].encode("unicode_escape").decode("ascii")


def _masked_mapping(fields: Mapping[str, object]) -> dict[str, object]:
    return {mask(str(key)): _masked(value, str(key)) for key, value in fields.items()}


def _masked(value: object, key: str) -> object:
    if value is None or isinstance(value, bool):
        return value
    if _SECRET_FIELD.search(key):
        return MASK
    if isinstance(value, Mapping):
        return _masked_mapping(value)
    if isinstance(value, list | tuple):
        return [_masked(item, "") for item in value]
    return value if isinstance(value, int | float) else mask(str(value))


def _as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
