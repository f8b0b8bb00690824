"""The parts of a JSON file that are not read as memories, and what they say about the rest."""

import re
from collections.abc import Sequence
from contextlib import suppress

import msgspec
from msgspec import Raw

from memgc_core.records import MemoryRecord, Problem
from memgc_core.stores.files.json.syntax import (
    ARRAY,
    OBJECT,
    fields_of,
    kind_of,
    scalars_in,
    split_array,
)
from memgc_core.stores.mapping.names import is_vector_name, may_be_text, plain

_LISTED = 12
_ENDS = ({"from", "to"}, {"source", "target"}, {"fromid", "toid"}, {"sourceid", "targetid"})
_ABOUT_THE_FILE = re.compile(r"meta(data)?|config|settings|stats|schema|labels|tags|categories")
_INDEX_KEY = re.compile(r"\w*(index|indices|indexes|idmap|idto\w+|toids?|embeddingdict)")
_POINTER_KEY = re.compile(r"(?!next|last|max)\w*(id|ref)|current|active|root|head")
_VECTOR = re.compile(rb'\[\s*-?\d|"[\w+/=-]{200}')
_SENTENCE = re.compile(rb'"(?:(?:[^" ]++ ){3}|(?:[\x80-\xff]|\\u\w{4}){12})')


def is_link(fields: dict[str, Raw]) -> bool:
    """Whether an object joins two others, as an edge or a relation does."""
    keys = set(map(plain, fields))
    return any(keys >= ends for ends in _ENDS)


def is_index_key(key: str) -> bool:
    return is_vector_name(key) or _INDEX_KEY.fullmatch(plain(key)) is not None


class Leftovers:
    def __init__(self) -> None:
        self._pointers: list[Raw] = []
        self._unread: dict[str, None] = {}
        self._indexes: dict[str, Raw] = {}

    def add(
        self, path: tuple[str, ...], value: Raw, *, report: bool = True, is_inner: bool = False
    ) -> None:
        key, is_nested = plain(path[-1]) if path else "", kind_of(value) in (ARRAY, OBJECT)
        if is_nested and is_index_key(key):
            self._indexes[path[-1]] = value
            return
        if is_nested or not bytes(value).isdigit() or _POINTER_KEY.fullmatch(key):
            self._pointers.append(value)
        if (
            report
            and not _ABOUT_THE_FILE.fullmatch(key)
            and _holds_text(value, is_inner=is_inner and may_be_text(path[-1], "text"))
        ):
            self._unread[".".join(path)] = None

    def add_pointer(self, value: Raw) -> None:
        self._pointers.append(value)

    def named_among(self, records: Sequence[MemoryRecord]) -> frozenset[str]:
        """The records whose id is a key, a string or a whole number anywhere outside them."""
        mentions = {scalar for value in self._pointers for scalar in scalars_in(value)} - {""}
        return (
            frozenset(r.id for r in records if r.lasting_id in mentions)
            if mentions
            else frozenset()
        )

    def index_of(self, records: Sequence[MemoryRecord]) -> str | None:
        """A part that would have to change with them: vectors, or an index by id or position."""
        ids = {record.lasting_id for record in records} if self._indexes else set()
        for key, value in self._indexes.items():
            if is_vector_name(key):
                is_tied = _VECTOR.search(value) is not None  # And not a model's settings.
            else:
                is_tied = any(s in ids or ("" in ids and s.isdigit()) for s in scalars_in(value))
            if is_tied:
                return f'its "{key}"'
        return None

    def problems(self, name: str) -> list[Problem]:
        if not self._unread:
            return []
        parts = list(self._unread)
        more = f" and {len(parts) - _LISTED:,} more" if len(parts) > _LISTED else ""
        message = (
            f"these parts were not read: {', '.join(parts[:_LISTED])}{more}. "
            "If one holds memories, read it with --collection KEY"
        )
        return [Problem(name, message)]


def _holds_text(value: Raw, *, is_inner: bool = False) -> bool:
    """Whether a part has words in it. A lone value counts only if it is a sentence."""
    if kind_of(value) == ARRAY:
        with suppress(msgspec.DecodeError):  # Lines can be broken.
            return any(_holds_text(item, is_inner=True) for item in split_array(value)[:50])
    if fields := fields_of(value):
        inner = (item for key, item in fields.items() if may_be_text(key, "text"))
        return not is_link(fields) and any(_holds_text(item, is_inner=True) for item in inner)
    if not is_inner:
        return _SENTENCE.match(value) is not None
    return bytes(value)[:1] == b'"' and may_be_text("text", next(scalars_in(value)))
