"""The fields that must change for a row to read as a new version of its record."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from typing import Any

import msgspec

from memgc_core.records import MemoryRecord
from memgc_core.stores.mapping.formats import format_like
from memgc_core.stores.mapping.layout import Fields, Layout, value_at
from memgc_core.stores.mapping.names import ATTRIBUTES, FieldPath, Names, plain

Change = tuple[FieldPath, Any]

ABSENT: Any = object()
"""The new value of a field that is to go."""

VECTOR = "[vector]"
"""Stands in a record for an embedding, which is never decoded or written."""


class Examples:
    """Which fields a store has and how it writes them, for a row that takes over one it lacks."""

    def __init__(self) -> None:
        self.attributes: dict[str, tuple[FieldPath, Any]] = {}
        """For each attribute, a field that holds it and a value that shows its format."""
        self.extra: dict[str, FieldPath] = {}
        self.json_fields: set[str] = set()
        self.has_joined_text = False

    def learn(self, layout: Layout, rows: Sequence[Fields]) -> None:
        self.extra.update(layout.extra)
        self.has_joined_text |= bool(layout.parts)
        for attribute, path in layout.paths.items():
            self.add(attribute, path, map(value_at, rows, repeat(path)))

    def add(self, attribute: str, path: FieldPath, values: Iterable[Any]) -> None:
        """Of several fields, one with a value is kept, and then the first by name."""
        known = self.attributes.get(attribute)
        if known is None or not known[1] or path < known[0]:
            found = path, next(filter(None, values), None)
            self.attributes[attribute] = min(known or found, found, key=lambda e: (not e[1], e[0]))


class Update(msgspec.Struct, frozen=True):
    """One row, with its record as it is and as it should be."""

    fields: Fields
    layout: Layout
    old: MemoryRecord
    new: MemoryRecord
    names: Names
    examples: Examples
    takes_any_field: bool

    def changes(self) -> list[Change]:
        return [*self._attributes(), *self._metadata(), *self._extra()]

    def _attributes(self) -> Iterator[Change]:
        for attribute in ATTRIBUTES[1:]:
            value = getattr(self.new, attribute)
            if attribute == "metadata" or value == getattr(self.old, attribute):
                continue
            if (path := self._path_of(attribute)) is None:
                continue
            if self.takes_any_field and value in (None, []):
                yield path, ABSENT
            elif value is None:
                yield path, None
            else:
                _, example = self.examples.attributes.get(attribute, (None, None))
                yield path, format_like(attribute, value, value_at(self.fields, path) or example)

    def _path_of(self, attribute: str) -> FieldPath | None:
        """Where to write an attribute. Never over a field that was kept as an unknown one."""
        usual, _ = self.examples.attributes.get(attribute, (None, None))
        if self.takes_any_field:
            name = self.names.chosen.get(attribute) or (usual[-1] if usual else attribute)
            usual = (*self.layout.paths.get("metadata", ()), name.rpartition(".")[2])
        path = self.layout.paths.get(attribute, usual)
        if path is None or self.names.is_vague(attribute, path):
            return None
        is_unknown = path[-1] in self.old.extra and self.layout.extra.get(path[-1], path) == path
        return None if is_unknown else path

    def _metadata(self) -> Iterator[Change]:
        holder = self._path_of("metadata") if self.layout.flat is None else ()
        if holder is not None:
            for key, value in changed_items(self.old.metadata, self.new.metadata):
                if key in self.old.metadata or value_at(self.fields, (*holder, key)) is None:
                    yield (*holder, key), value

    def _extra(self) -> Iterator[Change]:
        own = self.layout.extra
        for key, value in changed_items(self.old.extra, self.new.extra):
            if key in own:
                yield own[key], value
            elif not self.takes_any_field:
                yield (*self.layout.body[:1], key), value
            elif (path := self.examples.extra.get(key)) and _is_free(self.fields, path):
                yield path, value
        if self.new.content != self.old.content:
            yield from ((own[key], value) for key, value in _renewed_hashes(self.old, self.new))


def changed_items(before: Fields, after: Fields) -> Iterator[tuple[str, Any]]:
    for key, value in after.items():
        was = before.get(key, ABSENT)
        if value is not was and value not in (VECTOR, was):
            yield key, value
    yield from ((key, ABSENT) for key in before if key not in after)


def with_changes(fields: Fields, changes: Iterable[Change]) -> dict[str, Any]:
    result = dict(fields)
    for path, value in changes:
        level = result
        for key in path[:-1]:
            level[key] = level = dict(level.get(key) or {})
        if value is ABSENT:
            level.pop(path[-1], None)
        else:
            level[path[-1]] = value
    return result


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


def _is_free(fields: Fields, path: FieldPath) -> bool:
    """A field of another row may bear a name that means more in this one."""
    return isinstance(value_at(fields, path[:-1]), dict) and value_at(fields, path) is None
