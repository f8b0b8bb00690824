"""Writing a record's changed attributes in the names, units and formats that it already uses."""

import hashlib
import json
import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from memgc_core.errors import StoreError
from memgc_core.records import MemoryRecord
from memgc_core.stores.files.json.fields import ATTRIBUTES, NATIVE_NAMES, TIMES, FieldPath, plain
from memgc_core.stores.files.json.reading import VECTOR, VECTOR_NAME, Reader, Shape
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
from memgc_core.times import milliseconds_per_unit, parse_time, to_datetime

_ABSENT: Any = object()
_ISO_TIME = re.compile(r"\d{4}-\d\d-\d\d(?:(.)\d\d:\d\d(:\d\d)?(?:[.,](\d+))?(.*))?")

Assignments = dict[str, Any]
"""New values by key. One that is itself `_Nested` goes into the object under that key."""


class _Nested(dict[str, Any]):
    pass


class Writer:
    """Writes records the way that the store, as the reader found it, does."""

    def __init__(self, name: str, reader: Reader, *, is_empty: bool, escapes: bool) -> None:
        self._name, self._reader = name, reader
        self._encode = json.JSONEncoder(ensure_ascii=escapes, allow_nan=False).encode
        self._fields = {
            attribute: min(examples.items(), key=lambda pair: (not pair[1], pair[0]))
            for attribute, examples in reader.examples.items()
            if examples
        }
        self._holds_strings = not self._fields and not is_empty
        self._is_native = is_empty or (
            "id" in self._fields and all(_is_native(a, *f) for a, f in self._fields.items())
        )
        if self._is_native:
            self._fields = {a: ((name,), None) for a, name in NATIVE_NAMES.items()} | self._fields

    @property
    def writable(self) -> frozenset[str]:
        known = (
            a for a, (path, _) in self._fields.items() if not self._reader.names.is_vague(a, path)
        )
        attributes = {*known, "content", *(["extra"] if self._fields else [])} - {"id"}
        if self._is_native:
            attributes -= {"updated_at", "expires_at"} - self._reader.examples.keys()
        return frozenset(attributes - {"content"} if self._reader.has_vectors else attributes)

    def update(self, item: bytes, old: MemoryRecord, new: MemoryRecord) -> bytes:
        """The item's bytes, with only the values that differ replaced."""
        if new.content != old.content and self._reader.has_vectors and not _renews_vector(old, new):
            raise StoreError(
                f"The text of {old.id} in {self._name} cannot be edited: its vector would go stale."
            )
        if item[0] == STRING:
            return item if new.content == old.content else self._dump(new.content)
        fields = decode(item)
        shape = self._reader.shape_of(fields)
        return self._assign(item, _nest(self._differences(fields, shape, old, new)))

    def render(self, record: MemoryRecord) -> bytes:
        """A record that the file does not hold yet."""
        if self._holds_strings:
            return self._dump(record.content)
        blank = MemoryRecord("", "")
        first: list[tuple[FieldPath, Any]] = [(self._fields["content"][0], record.content)]
        if record.lasting_id and "id" in self._fields:
            path, example = self._fields["id"]
            is_number = isinstance(example, int) and record.lasting_id.isdecimal()
            first.insert(0, (path, int(record.lasting_id) if is_number else record.lasting_id))
        return self._dump(_nest([*first, *self._differences({}, Shape({}, {}), blank, record)]))

    def _differences(
        self, fields: dict[str, Any], shape: Shape, old: MemoryRecord, new: MemoryRecord
    ) -> Iterator[tuple[FieldPath, Any]]:
        for attribute in ATTRIBUTES[1:]:
            before, after = getattr(old, attribute), getattr(new, attribute)
            if before == after:
                continue
            usual_path, example = self._fields.get(attribute, (None, None))
            path = shape.paths.get(attribute, usual_path)
            if path is None or self._reader.names.is_vague(attribute, path):
                continue
            if attribute == "metadata":
                yield from (((*path, key), value) for key, value in _changed(before, after))
            elif after is None:
                yield path, _ABSENT if self._is_native else None
            else:
                yield path, _in_format(attribute, after, _value_at(fields, path) or example)
        body = shape.paths.get("content", ())[:-1][:1]  # In an envelope, new fields go inside.
        for key, value in _changed(old.extra, new.extra):
            yield shape.extra.get(key, (*body, key)), value
        if new.content != old.content:
            for key, value in _renewed_hashes(old, new):
                yield shape.extra[key], value

    def _assign(self, item: bytes, assignments: Assignments) -> bytes:
        if not assignments:
            return item
        members = locate_object(item, 0, len(item))
        indexes = {key: index for index, key in enumerate(members.keys)}
        edits: list[Edit] = []
        removed, added = set(), []
        for key, value in assignments.items():
            if key not in indexes:
                if value is not _ABSENT:
                    added.append(self._dump(key) + b": " + self._dump(value))
            elif value is _ABSENT:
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
    changes = [*_changed(old.extra, new.extra), *_changed(old.metadata, new.metadata)]
    return any(VECTOR_NAME.search(plain(key)) for key, _ in changes)


def _is_native(attribute: str, path: FieldPath, example: Any) -> bool:
    is_text_time = attribute in TIMES and isinstance(example, str)
    return path == (NATIVE_NAMES[attribute],) and not is_text_time


def _nest(changes: Any) -> Assignments:
    root: Assignments = {}
    for path, value in changes:
        level = root
        for key in path[:-1]:
            level = level.setdefault(key, _Nested())
        level[path[-1]] = value
    return root


def _changed(before: dict[str, Any], after: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, value in after.items():
        if value != VECTOR and before.get(key, _ABSENT) != value:
            yield key, value
    yield from ((key, _ABSENT) for key in before if key not in after)


def _value_at(fields: Any, path: FieldPath) -> Any:
    for key in path:
        fields = fields.get(key) if isinstance(fields, dict) else None
    return fields


def _renewed_hashes(old: MemoryRecord, new: MemoryRecord) -> Iterator[tuple[str, str]]:
    """Mem0 and others skip a new text whose hash they already hold, so it must follow an edit."""
    for key, value in old.extra.items():
        for algorithm in ("md5", "sha1", "sha256") if plain(key).endswith("hash") else ():
            before, after = (
                hashlib.new(algorithm, record.content.encode(), usedforsecurity=False).hexdigest()
                for record in (old, new)
            )
            if value == before:
                yield key, after


def _in_format(attribute: str, value: Any, example: Any) -> Any:
    if attribute == "expires_at" and isinstance(example, str) and example[-3:-2] == "-":
        value -= 1  # A date names the last day, and the attribute the moment after it.
    if attribute in TIMES:
        return time_like(value, example)
    if attribute == "tags" and isinstance(example, str):
        return (", " if ", " in example else ",").join(value)
    return str(value) if isinstance(example, str) else value


def time_like(ms: int, example: Any) -> Any:
    """A time in the unit, or the ISO 8601 style and zone, of an example."""
    if not example or parse_time(example) is None:
        return ms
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
