"""What a record's metadata, unknown fields and tags are for, told from their names.

A name that is not known here is taken to be part of the fact.
"""

import re
from collections.abc import Iterator
from enum import Enum, auto
from functools import lru_cache
from typing import Any

from memgc_core.records import MemoryRecord
from memgc_core.times import parse_time

Field = tuple[str, Any]


class Role(Enum):
    MEANING = auto()
    """May be part of the fact."""
    LIFECYCLE = auto()
    """Says whether this copy is in force."""
    EXPIRY = auto()
    TIME = auto()
    """When this copy was handled."""
    BOOKKEEPING = auto()
    """Usage, confidence, pins, hashes and vectors, which describe one stored copy."""
    PROVENANCE = auto()


_HANDLED = (
    "created?|creation|updated?|modified|access(ed)?|added|saved|stored|written|inserted|indexed"
    "|ingested|imported|recorded|extracted|synced|retrieved|recalled|used|seen|confirmed"
)
_RETIRED = (
    "deleted|removed|archived|superseded|replaced|merged|invalid(ated)?|forgotten|retracted|retired"
    "|hidden|deprecated|obsolete|disabled|inactive|expired|trashed|tombstoned?|revoked|outdated"
)
_RETIRED_NAME = rf"(is)?({_RETIRED})(at|by|on|into)?(id)?|duplicateof"
_LIVE_NAME = "(is)?(active|latest|current|valid|enabled|live)"
_STATUS_NAME = "(memory|lifecycle)?(status|state)|lifecycle"
_PATTERNS = {
    Role.LIFECYCLE: f"{_RETIRED_NAME}|{_LIVE_NAME}|{_STATUS_NAME}",
    Role.EXPIRY: r"expir\w*|ttl\w*|(valid|keep|retain)(until|to|through)|(delete|forget)(at|after)",
    # Only times at which the record was handled: "due_at" or "event_date" can be the fact itself.
    Role.TIME: (
        rf"(first|last|date|time)?({_HANDLED})(at|on|time|date|ts|timestamp)(iso|ms|utc|epoch)?"
        rf"|(first|last|date|time)({_HANDLED})|created|updated|modified|timestamp|ts|[cm]time"
    ),
    Role.BOOKKEEPING: (
        r"(content|text|memory)?(hash|digest|checksum|fingerprint|md5|sha\d+)|etag"
        r"|\w*embeddings?|(dense|sparse|content|text|hrr)?vectors?|textlemmatized|pinned|uuid"
        r"|(access|use|usage|hit|recall|retrieval)count|confidence(score)?"
    ),
    Role.PROVENANCE: (
        r"source(s|id|url|file|type)?|provenance|session|thread"
        r"|(origin|source|memory)?(session|message|conversation|thread|turn|request|trace)ids?"
    ),
}
# Mem0's platform exports the run id, which is a scope, as `session_id` beside these.
_MEM0_PLATFORM_FIELDS = {"structured_attributes", "synthesized", "replaced_by", "app_id"}

_NO = ("false", "no", "0", "none", "null")


def role_of(name: str, value: object) -> Role:
    role = _role_named(name)
    if role is Role.TIME and time_in(value) is None:
        return Role.MEANING  # As in {"stored_at": "the attic"}.
    return role


def fields_of(record: MemoryRecord, *roles: Role) -> list[Field]:
    """The record's fields that have one of these roles and a value."""
    is_run_id = not _MEM0_PLATFORM_FIELDS.isdisjoint(record.extra)
    return [
        (name, value)
        for fields in (record.extra, record.metadata)
        for name, value in fields.items()
        if not _is_empty(value)
        and (Role.MEANING if is_run_id and name == "session_id" else role_of(name, value)) in roles
    ]


def handling_times(record: MemoryRecord) -> dict[str, int]:
    return {name: time_in(value) or 0 for name, value in fields_of(record, Role.TIME)}


def is_plain_tag(tag: str) -> bool:
    """Whether a tag only names a topic, and neither gives a value nor retires its record."""
    return not re.search(r"[:=/@]|[_-]\d+$", tag) and not is_like(_RETIRED, tag)


def is_retired(record: MemoryRecord, now: int) -> bool:
    """Whether the store itself has taken the record out of force."""
    if record.ends_at is not None and record.ends_at <= now:
        return True
    if record.tags and any(is_like(_RETIRED, tag) for tag in record.tags):
        return True
    for fields in (record.extra, record.metadata):
        for name, value in fields.items():
            if _role_named(name) is Role.LIFECYCLE and _retires(name, value, now):
                return True
    return False


def leaves(record: MemoryRecord) -> Iterator[Field]:
    """Every value and inner key in the record's fields, however nested, under the nearest name."""
    waiting: list[Field] = [*record.extra.items(), *record.metadata.items()]
    for name, value in waiting:
        if isinstance(value, dict):
            waiting += value.items()
            yield from ((name, key) for key in value)
        elif not isinstance(value, list | tuple):
            yield name, value
        elif _role_named(name) is not Role.BOOKKEEPING:
            waiting += ((name, item) for item in value)


def _retires(name: str, value: object, now: int) -> bool:
    if _is_empty(value):
        return False
    if is_like(_STATUS_NAME, name):
        return is_like(_RETIRED, str(value))
    is_off = str(value).lower() in _NO
    if is_like(_LIVE_NAME, name):
        return is_off
    return not is_off and not (is_like(r"\w+at", name) and (time_in(value) or 0) > now)


@lru_cache(maxsize=4096)
def _role_named(name: str) -> Role:
    return next((role for role, like in _PATTERNS.items() if is_like(like, name)), Role.MEANING)


@lru_cache(maxsize=16_384)
def is_like(pattern: str, name: str) -> bool:
    """Whether a name matches, in any case and with any punctuation."""
    return bool(re.fullmatch(pattern, re.sub(r"[\W_]", "", str(name).lower())))


def _is_empty(value: object) -> bool:
    return value is None or (isinstance(value, str | list | dict) and not value)


def time_in(value: object) -> int | None:
    try:
        return parse_time(value) or 0
    except (ValueError, OverflowError):
        return None
