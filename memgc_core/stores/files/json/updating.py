"""Writing a record's changed attributes in the names, units and formats that it already uses."""

import json
from typing import Any

from memgc_core.errors import StoreError
from memgc_core.records import MemoryRecord
from memgc_core.stores.files.json.reading import Reader
from memgc_core.stores.files.json.syntax import (
    ARRAY,
    OBJECT,
    STRING,
    decode,
    locate_array,
    locate_object,
    split_array,
)
from memgc_core.stores.files.text import Edit, apply_edits
from memgc_core.stores.mapping.changes import ABSENT, Change, changed_items
from memgc_core.stores.mapping.layout import value_at
from memgc_core.stores.mapping.names import TIMES, FieldPath, is_vector_name

_NATIVE_NAMES = {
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

Assignments = dict[str, Any]
"""New values by key. One that is itself `_Nested` goes into the object under that key."""


class _Nested(dict[str, Any]):
    pass


class RecordEditor:
    """Writes records the way that the store, as the reader found it, does."""

    def __init__(self, name: str, reader: Reader, *, is_empty: bool, escapes: bool) -> None:
        self._name, self._reader = name, reader
        self._encode = json.JSONEncoder(ensure_ascii=escapes, allow_nan=False).encode
        self._mapper = mapper = reader.mapper
        self._fields = fields = mapper.examples.attributes
        self._holds_strings = not (fields or mapper.examples.has_joined_text or is_empty)
        self._is_native = is_empty or (
            "id" in fields and all(_is_native(name, *field) for name, field in fields.items())
        )
        unused = {"updated_at", "expires_at"} - fields.keys()
        if self._is_native:  # The native format has all its fields, whether or not they are used.
            for attribute, native in _NATIVE_NAMES.items():
                fields.setdefault(attribute, ((native,), None))
        writable = (mapper.writable | {"content" if self._holds_strings else "extra"}) - unused
        self.writable = writable - {"content"} if reader.has_vectors else writable

    def update(self, item: bytes, old: MemoryRecord, new: MemoryRecord) -> bytes:
        """The item's bytes, with only the values that differ replaced."""
        if new.content != old.content and self._reader.has_vectors and not _renews_vector(old, new):
            raise StoreError(
                f"The text of {old.id} in {self._name} cannot be edited: its vector would go stale."
            )
        if item[0] == STRING:
            return item if new.content == old.content else self._dump(new.content)
        changes = self._mapper.changes(decode(item), old, new)
        if self._is_native:
            known = [path for path, _ in self._fields.values()]
            changes = [(p, ABSENT if v is None and p in known else v) for p, v in changes]
        return self._assign(item, _nest(changes))

    def with_id(self, item: bytes, new: str) -> bytes:
        """The item with another id in its id field, if it has one."""
        fields = decode(item)
        path = self._mapper.layout(fields).paths.get("id") if item[0] == OBJECT else None
        if path is None:
            return item
        is_number = isinstance(value_at(fields, path), int | float) and new.isdecimal()
        return self._assign(item, _nest([(path, int(new) if is_number else new)]))

    def render(self, record: MemoryRecord) -> bytes:
        """A record that the file does not hold yet."""
        if self._holds_strings:
            return self._dump(record.content)
        if "content" not in self._fields:
            raise StoreError(f"{self._name} has no single field for the text of a new memory.")
        first: list[Change] = [(self._fields["content"][0], record.content)]
        if record.lasting_id and "id" in self._fields:
            path, example = self._fields["id"]
            is_number = isinstance(example, int) and record.lasting_id.isdecimal()
            first.insert(0, (path, int(record.lasting_id) if is_number else record.lasting_id))
        rest = self._mapper.changes(_nest(first), MemoryRecord("", record.content), record)
        return self._dump(_nest([*first, *rest]))

    def _assign(self, item: bytes, assignments: Assignments) -> bytes:
        if not assignments:
            return item
        members = locate_object(item, 0, len(item))
        indexes = {key: index for index, key in enumerate(members.keys)}
        edits: list[Edit] = []
        removed, added = set(), []
        for key, value in assignments.items():
            if key not in indexes:
                if value is not ABSENT:
                    added.append(self._dump(key) + b": " + self._dump(value))
            elif value is ABSENT:
                removed.add(indexes[key])
            else:
                start, end = members.value_starts[indexes[key]], members.ends[indexes[key]]
                edits.append((start, end, self._in_place_of(item[start:end], value)))
        if removed or added:
            edits += members.splice(removed, {len(members.keys): added} if added else {})
        return apply_edits(item, edits)[0]

    def _in_place_of(self, old: bytes, value: Any) -> bytes:
        """A new value, laid out like the one that it replaces."""
        if isinstance(value, _Nested) and old[0] == OBJECT:
            return self._assign(old, value)
        if isinstance(value, list) and value and old[0] == ARRAY:
            layout = locate_array(old, 0, len(old), split_array(old)).layout
            items = layout.separator.join(map(self._dump, value))
            return b"[" + layout.lead + items + layout.trail + b"]"
        return self._dump(value)

    def _dump(self, value: Any) -> bytes:
        try:
            return self._encode(value).encode()
        except (TypeError, ValueError) as error:
            raise StoreError(f"Cannot write a value to {self._name}: {error}.") from error


def _renews_vector(old: MemoryRecord, new: MemoryRecord) -> bool:
    changes = [*changed_items(old.extra, new.extra), *changed_items(old.metadata, new.metadata)]
    return any(is_vector_name(key) for key, _ in changes)


def _is_native(attribute: str, path: FieldPath, example: Any) -> bool:
    is_text_time = attribute in TIMES and isinstance(example, str)
    return path == (_NATIVE_NAMES[attribute],) and not is_text_time


def _nest(changes: list[Change]) -> Assignments:
    root: Assignments = {}
    for path, value in changes:
        level = root
        for key in path[:-1]:
            level = level.setdefault(key, _Nested())
        level[path[-1]] = value
    return root
