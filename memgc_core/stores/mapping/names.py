"""Which of a store's fields holds which attribute of a record."""

import difflib
import re
import shlex
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

import msgspec

from memgc_core.errors import UsageError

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

ENVELOPES = ("properties", "attributes", "fields")
"""Names of objects that may wrap the text, but are never the text themselves."""

# These may be part of the fact, as "date" is in {"text": "Dentist", "date": "3 March"}, or name
# its owner, as in {"uid": "alice"}.
_VAGUE = ("date", "time", "datetime", "uid")
_TRIPLE = (("subject",), ("predicate", "relation", "relationship"), ("object",))
_VECTOR = re.compile(r"(embedding|vector)s?$|^(emb|vec)$")
_PUNCTUATION = re.compile(r"[\s_-]")
_NO_TEXT = re.compile(
    r"(.*[\s_.-])?(u?u?id|key|hash|at|on|ts|date|time|timestamp|type|kind|role|url)s?"
    r"|.*[a-z](Id|ID|At|Date|Time|Type)s?"
)
_NO_PROSE = re.compile(r"[\d\s:.,/+TZ-]*|[\da-fA-F-]{16,}|[a-zA-Z]{0,8}[_-]?\d+")


class Profile(msgspec.Struct, frozen=True, kw_only=True):
    """What is known about one product's rows. Anything left out goes by the usual names."""

    fields: Mapping[str, str] = {}
    """The field of each attribute, as in `--field`: dotted if nested, "" if there is none."""
    text: tuple[str, ...] = ()
    """Fields that together are the text, a line each. Such a text cannot be edited."""
    scope: tuple[str, ...] = ()
    """Fields whose values together are the record's `scope`."""
    json_fields: tuple[str, ...] = ()
    """Fields that hold JSON as text. Metadata and tags are recognised without this."""
    ignored: tuple[str, ...] = ()
    """Bookkeeping that says nothing about the memory, and is left out of the record."""
    parsers: Mapping[str, Callable[[Any], Any]] = {}
    """For attributes that the product writes in a form of its own."""
    lenient: bool = False
    """Whether an odd optional value, such as a time in words, is kept as an unknown field."""
    flat_metadata: bool = False
    """Whether a row without a metadata object is its own metadata, and takes any new field."""
    reserved: tuple[str, ...] = ()
    """With `flat_metadata`, the product's own fields, which are not metadata."""


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """One spelling for `created_at`, `createdAt` and `Created At`."""
    return _PUNCTUATION.sub("", name).lower()


def is_vector_name(name: str) -> bool:
    return _VECTOR.search(plain(name)) is not None


class Names:
    """Which field holds which attribute: the usual names, unless others were chosen."""

    def __init__(self, *choices: Mapping[str, str]) -> None:
        """Later choices win."""
        self.chosen = {_attribute(name): field for c in choices for name, field in c.items()}
        taken = {plain(field) for field in self.chosen.values()}
        self._ranks = {
            attribute: {name: rank for rank, name in enumerate(names.split()) if name not in taken}
            for attribute, names in _ALIASES.items()
        }
        for attribute, field in self.chosen.items():
            self._ranks[attribute] = {plain(field): 0} if field else {}
        text = self.chosen.get("content")
        # A chosen text is also looked for inside the usual envelopes.
        self._envelopes = [
            *map(plain, (text or "").split(".")[:-1]),
            *_ALIASES["content"].split(),
            *ENVELOPES,
        ]
        if text:
            self._ranks["content"].setdefault(plain(text.rpartition(".")[2]), 1)

    def is_vague(self, attribute: str, path: FieldPath) -> bool:
        """Whether a field is only guessed to be this. It is still compared, and never written."""
        return attribute not in self.chosen and plain(path[-1]) in _VAGUE

    def find(self, attribute: str, keys: Iterable[str]) -> str | None:
        """The key that holds an attribute, if any of these does."""
        ranks = self._ranks[attribute]
        matches = [(ranks[plain(key)], key) for key in keys if plain(key) in ranks]
        return min(matches)[1] if matches else None

    def envelopes(self, keys: Iterable[str]) -> list[str]:
        """The keys under which an object may wrap the text, best first."""
        found = (key for key in keys if plain(key) in self._envelopes)
        return sorted(found, key=lambda key: self._envelopes.index(plain(key)))

    def is_schema(self, keys: Collection[str]) -> bool:
        """Whether an object may be LangMem's {"kind": "UserProfile", "content": {its fields}}."""
        return "kind" in keys and "content" in keys and "content" not in self.chosen

    def triple(self, keys: Iterable[str]) -> list[str]:
        """The keys of a subject, a predicate and an object; none unless all three are there."""
        named = {plain(key): key for key in keys}
        found = [next((named[name] for name in names if name in named), "") for names in _TRIPLE]
        return found if all(found) and "content" not in self.chosen else []


def may_be_text(name: str, value: str) -> bool:
    """Whether a field is anything but an id, a time or a kind, by its name and its value."""
    return not _NO_TEXT.fullmatch(name) and not _NO_PROSE.fullmatch(value)


def text_candidates(rows: Iterable[Mapping[str, Any]]) -> list[str]:
    """The fields that could hold the text, those with the most first. Never an id or a time."""
    sizes: dict[str, int] = {}
    for row in rows:
        for name, text in _texts(row, depth=3):
            if may_be_text(name, text):
                sizes[name] = sizes.get(name, 0) + len(text)
    return sorted(sizes, key=sizes.__getitem__, reverse=True)


def suggest_text(rows: Iterable[Mapping[str, Any]]) -> str:
    """What to tell a person whose rows have no text under a known name."""
    options = text_candidates(rows)[:8]
    if not options:
        return "If one of their fields holds it, name it with --field content=NAME."
    return (
        f"Their text fields are: {', '.join(options)}. "
        f"Name the right one, as in --field {shlex.quote(f'content={options[0]}')}."
    )


def _texts(row: Mapping[str, Any], depth: int) -> Iterator[tuple[str, str]]:
    for name, value in row.items():
        if isinstance(value, str):
            yield name, value
        elif isinstance(value, dict) and depth:
            yield from ((f"{name}.{inner}", text) for inner, text in _texts(value, depth - 1))


def _attribute(name: str) -> str:
    for attribute, aliases in _ALIASES.items():
        if plain(name) in aliases.split():
            return attribute
    close = difflib.get_close_matches(name, ATTRIBUTES, n=1)
    hint = f"Did you mean {close[0]}?" if close else f"Choose from {', '.join(ATTRIBUTES)}."
    raise UsageError(f"--field: a memory has no attribute {name!r}. {hint}")
