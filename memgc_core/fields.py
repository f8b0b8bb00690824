"""What a record's metadata and unknown fields are for, told from their names."""

import re
from enum import Enum, auto
from functools import lru_cache

from memgc_core.times import parse_time


class Role(Enum):
    MEANING = auto()
    """May be part of the fact. Any name that is not known below is taken to be."""
    LIFECYCLE = auto()
    """Says whether this copy is in force, so even its absence means something."""
    TIME = auto()
    """When this copy was handled."""
    DERIVED = auto()
    """Hashes and vectors, which describe one stored copy and are of no use to another."""
    PROVENANCE = auto()
    EXPIRY = auto()


# Only times at which the record was handled: "due_at" or "event_date" can be what a fact is about.
_HANDLED = (
    "created?|creation|updated?|modified|access(ed)?|added|saved|stored|written|inserted|indexed"
    "|ingested|imported|recorded|extracted|synced|retrieved|recalled|used|seen"
)
_PATTERNS = {
    Role.LIFECYCLE: (
        r"(is)?(deleted|archived|superseded|replaced|invalid(ated)?|forgotten|retracted|hidden"
        r"|deprecated|obsolete|disabled|(in)?active|latest)(at|by|on)?|status|state"
    ),
    Role.EXPIRY: r"expir\w*|ttl\w*|valid(until|to|through)|(delete|forget)(at|after)",
    Role.TIME: (
        rf"(first|last|date|time)?({_HANDLED})(at|on|time|date|ts|timestamp)(iso|ms|utc)?"
        rf"|(first|last|date|time)({_HANDLED})|created|updated|modified|timestamp|ts|[cm]time"
    ),
    Role.DERIVED: (
        r"(content|text|memory)?(hash|digest|checksum|fingerprint|md5|sha\d+)|etag"
        r"|\w*embeddings?|(dense|sparse|content|text)?vectors?|textlemmatized|pinned"
    ),
    Role.PROVENANCE: (
        r"source(s|id|url|file|type)?|provenance"
        r"|(origin|source)?(session|message|conversation|thread|turn|request|trace)ids?"
    ),
}


def role_of(name: str, value: object, *, top_level: bool = False) -> Role:
    if top_level and name == "session_id":
        return Role.MEANING  # Mem0's platform exports the run id, a scope, under this name.
    role = _role_named(name)
    if role is Role.TIME:
        try:
            parse_time(value)
        except (ValueError, OverflowError):
            return Role.MEANING  # As in {"stored_at": "the attic"}.
    return role


@lru_cache(maxsize=4096)
def _role_named(name: str) -> Role:
    bare = re.sub(r"[\W_]", "", str(name).lower())
    matches = (role for role, pattern in _PATTERNS.items() if re.fullmatch(pattern, bare))
    return next(matches, Role.MEANING)
