"""The names and types that files use for a record's attributes."""

import difflib
import re
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from typing import Any

from memgc_core.errors import UsageError
from memgc_core.limits import MAX_MEMORY_CHARS
from memgc_core.times import DAY_MS, parse_time

FieldPath = tuple[str, ...]

# Best first, and without case or punctuation. "key" and "name" are no ids: they carry meaning,
# as in {"key": "has_dog", "value": "yes"}, so they stay among the fields that must agree.
_ALIASES = {
    "id": "id memoryid uuid uid memid factid",
    "content": "content memory text fact memorytext pagecontent document observation note data "
    "body statement value payload message summary description",
    "created_at": "createdat created createdon creationtime creationdate createtime createdtime "
    "datecreated timestamp ts addedat savedat storedat insertedat time datetime date",
    "last_accessed_at": "lastaccessedat lastaccessed lastaccess lastaccesstime accessedat "
    "lastusedat lastused lastrecalledat lastrecalled lastretrievedat lastretrieved",
    "access_count": "accesscount accesses usecount usagecount timesaccessed timesused recallcount "
    "retrievalcount hitcount hits",
    "metadata": "metadata meta",
    "tags": "tags categories topics",
    "confidence": "confidence",
    "updated_at": "updatedat updated lastupdated lastupdatedat updatetime modifiedat modified "
    "lastmodified",
    # Not "expiry" and the like, which can be about a passport and not about the memory.
    "expires_at": "expiresat expirationdate expireat",
}
ATTRIBUTES = tuple(_ALIASES)
TIMES = ("created_at", "last_accessed_at", "updated_at", "expires_at")
IN_METADATA = (*TIMES, "access_count", "tags", "confidence")
"""Attributes that some stores keep inside their metadata."""

VAGUE_TIMES = ("date", "time", "datetime")
"""Names that can also be part of the fact, as in {"text": "Dentist", "date": "3 March"}."""

NATIVE_NAMES = {
    "id": "id",
    "content": "content",
    "created_at": "createdAt",
    "last_accessed_at": "lastAccessedAt",
    "access_count": "accessCount",
    "metadata": "metadata",
    "tags": "tags",
    "confidence": "confidence",
    "updated_at": "updatedAt",
    "expires_at": "expiresAt",
}

_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_YEAR_2001 = 10**12
_PUNCTUATION = re.compile(r"[\s_-]")


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """One spelling for `created_at`, `createdAt` and `Created At`."""
    return _PUNCTUATION.sub("", name).lower()


class Names:
    """Which field holds which attribute: the usual names, unless `--field` says otherwise."""

    def __init__(self, chosen: Mapping[str, str]) -> None:
        self.chosen = {_attribute(name): field for name, field in chosen.items()}
        taken = {plain(field) for field in self.chosen.values()}
        self._ranks = {
            attribute: {name: rank for rank, name in enumerate(names.split()) if name not in taken}
            for attribute, names in _ALIASES.items()
        }
        for attribute, field in self.chosen.items():
            # A dotted name is looked for whole, and step by step in nested objects.
            steps = [field, *reversed(field.split("."))] if field else []
            self._ranks[attribute] = {plain(step): rank for rank, step in enumerate(steps)}

    def is_vague(self, attribute: str, path: FieldPath) -> bool:
        """Whether a time is only guessed at. Its field is still compared, and never written."""
        return attribute not in self.chosen and plain(path[-1]) in VAGUE_TIMES

    def find(self, attribute: str, keys: Iterable[str]) -> str | None:
        """The key that holds an attribute, if any of these does."""
        ranks = self._ranks[attribute]
        matches = [(ranks[plain(key)], key) for key in keys if plain(key) in ranks]
        return min(matches)[1] if matches else None


def _attribute(name: str) -> str:
    for attribute, aliases in _ALIASES.items():
        if plain(name) in aliases.split():
            return attribute
    close = difflib.get_close_matches(name, ATTRIBUTES, n=1)
    hint = f"Did you mean {close[0]}?" if close else f"Choose from {', '.join(ATTRIBUTES)}."
    raise UsageError(f"--field: a memory has no attribute {name!r}. {hint}")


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
