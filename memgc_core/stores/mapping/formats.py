"""Reading an attribute from the forms that stores give it, and writing it in the same form."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from typing import Any

import msgspec

from memgc_core.limits import MAX_MEMORY_CHARS
from memgc_core.stores.mapping.names import TIMES, plain
from memgc_core.times import DAY_MS, milliseconds_per_unit, parse_time, to_datetime

_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_ISO_TIME = re.compile(r"\d{4}-\d\d-\d\d(?:(.)\d\d:\d\d(:\d\d)?(?:[.,](\d+))?(.*))?")
_YEAR_2001 = 10**12
_TTL_UNITS = {
    "ms": 1,
    **dict.fromkeys(("", "s", "sec", "secs", "seconds"), 1000),
    "minutes": 60_000,
    "hours": 3_600_000,
    "days": DAY_MS,
}
TTL_NAMES = {name + unit: ms for name in ("ttl", "timetolive") for unit, ms in _TTL_UNITS.items()}
_COULD_BE_DAYS = 366


def from_json(text: str | bytes, opening: str = "") -> Any:
    """The value that a text holds as JSON. Any other text, or opening, is returned as it is."""
    if not opening or (isinstance(text, str) and text.lstrip().startswith(opening)):
        with suppress(ValueError, RecursionError):
            return msgspec.json.decode(text)
    return text


def to_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def end_of_ttl(name: str, value: Any, start: int | None) -> int | None:
    """When a time to live runs out. Where its unit is in doubt, this is the later reading."""
    try:
        amount = _parse_number(value, "a duration", 1e14)
    except ValueError:
        return None
    if not amount or start is None:
        return None
    unit = TTL_NAMES[plain(name)]
    if plain(name) in ("ttl", "timetolive"):
        if amount * 1000 > start:  # DynamoDB's convention: the moment itself.
            return parse_time(amount)
        unit = DAY_MS if amount <= _COULD_BE_DAYS else unit
    return start + round(amount * unit)


def parse_expiry(value: Any) -> int | None:
    """A date lasts to its end, as in Mem0. A small number is a duration, not a day in 1970."""
    if value is False or value == "never" or (moment := parse_time(value)) is None:
        return None
    if isinstance(value, str) and _DATE.fullmatch(value):
        return moment + DAY_MS
    return moment if moment >= _YEAR_2001 else None


def _parse_id(value: Any) -> str:
    if isinstance(value, bool | list | dict):
        raise ValueError("not text or a number")
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value)


def _parse_content(value: Any) -> str:
    if not isinstance(value, str):
        raise ValueError("not text")
    if len(value) > MAX_MEMORY_CHARS:
        raise ValueError(f"longer than the limit of {MAX_MEMORY_CHARS:,} characters")
    return value


def _parse_number(value: Any, what: str, highest: float) -> float | None:
    if value is None or value == "":
        return None
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"not {what}") from None
    if isinstance(value, bool) or not 0 <= number <= highest:
        raise ValueError(f"not {what}")
    return number


def _parse_count(value: Any) -> int | None:
    number = _parse_number(value, "a count", 2**53)
    if number is not None and not number.is_integer():
        raise ValueError("not a whole number")
    return None if number is None else int(number)


def _parse_metadata(value: Any) -> dict[str, Any]:
    if isinstance(value, dict):
        return value
    if value in (None, "", []):
        return {}
    raise ValueError("not an object")


def _parse_tags(value: Any) -> list[str]:
    if isinstance(value, list) and all(isinstance(tag, str) for tag in value):
        return value
    if isinstance(value, str) and isinstance(listed := from_json(value, "["), list):
        return _parse_tags(listed)
    if value is None or isinstance(value, str):
        return [tag for tag in map(str.strip, (value or "").split(",")) if tag]
    raise ValueError("not a list of strings")


PARSERS: dict[str, Callable[[Any], Any]] = {
    "id": _parse_id,
    "content": _parse_content,
    "access_count": _parse_count,
    "metadata": _parse_metadata,
    "tags": _parse_tags,
    "confidence": lambda value: _parse_number(value, "a number from 0 to 1", 1),
    **dict.fromkeys(TIMES, parse_time),
    "expires_at": parse_expiry,
}
"""Each reads `None` as a missing field, and raises `ValueError` for a value that it cannot use."""


def is_parsed(attribute: str, column: list[Any]) -> bool:
    """Whether `PARSERS` would change nothing, told without a Python call for each value."""
    types = set(map(type, column))
    if attribute in TIMES:
        return types == {int} and min(column) >= _YEAR_2001 and max(column) < 10**14
    if attribute == "access_count":
        return types == {int} and min(column) >= 0 and max(column) <= 2**53
    if attribute == "content":
        return types == {str} and max(map(len, column)) <= MAX_MEMORY_CHARS
    return (attribute, *types) in (("id", str), ("metadata", dict))


def parses(attribute: str, value: Any) -> bool:
    try:
        PARSERS[attribute](value)
    except (ValueError, OverflowError):
        return False
    return True


def format_like(attribute: str, value: Any, example: Any) -> Any:
    """An attribute's value in the type, unit and style of one that the store wrote."""
    if attribute == "expires_at" and isinstance(example, str) and _DATE.fullmatch(example):
        value -= 1  # A date names the last day, and the attribute the moment after it.
    if attribute in TIMES:
        return time_like(value, example if parses(attribute, example) else None)
    if not isinstance(example, str):
        return value
    if attribute != "tags":
        return str(value)
    if isinstance(from_json(example, "["), list):
        return to_json(value)
    return (", " if ", " in example else ",").join(value)


def time_like(ms: int, example: Any) -> Any:
    """A time in the unit, or the ISO 8601 style and zone, of an example."""
    if not example or parse_time(example) is None:
        return ms
    if isinstance(example, datetime):
        return to_datetime(ms) if example.tzinfo else to_datetime(ms).replace(tzinfo=None)
    if not isinstance(example, str):
        unit = milliseconds_per_unit(example)
        whole = ms // int(unit) if unit >= 1 else ms * round(1 / unit)
        return ms / unit if isinstance(example, float) else whole
    example = example.strip()
    style = _ISO_TIME.fullmatch(example)
    if style is None:
        if re.fullmatch(r"\d{9,}(\.\d+)?", example):
            return str(time_like(ms, float(example) if "." in example else int(example)))
        return to_datetime(ms).isoformat()
    separator, seconds, fraction, zone = style.groups()
    moment = to_datetime(ms)
    if zone:
        moment = moment.astimezone(datetime.fromisoformat(example).tzinfo)
    if separator is None:
        return f"{moment:%Y-%m-%d}"
    digits = f".{moment.microsecond:06d}".ljust(10, "0")[: len(fraction) + 1] if fraction else ""
    clock = f"{moment:%H:%M:%S}" if seconds else f"{moment:%H:%M}"
    return f"{moment:%Y-%m-%d}{separator}{clock}{digits}{zone}"
