"""A row's JSON payload as a record, and a changed record as a patch to that payload."""

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

import msgspec

from memgc_core.records import MemoryRecord
from memgc_core.stores.databases import mem0
from memgc_core.stores.databases.rows import Patch, Payload, Row
from memgc_core.stores.files.json.fields import (
    PARSERS,
    TIMES,
    VAGUE_TIMES,
    FieldPath,
    Names,
    parse_expiry,
    plain,
)
from memgc_core.stores.files.json.updating import time_like

# Chroma's own names for the two parts of a row that are not its metadata.
DOCUMENT = "chroma:document"
URI = "chroma:uri"

MERGED = ("created_at", "last_accessed_at", "access_count", "tags", "confidence")
"""The attributes that a survivor takes over, besides its other fields."""

_OPTIONAL = (*MERGED, "updated_at", "expires_at")
# If one of these were read as unknown, a memory in use could look abandoned.
_MUST_PARSE = ("last_accessed_at", "access_count")
# LangMem wraps each memory as {"kind": ..., "content": {its fields}}.
_BODY = "content"

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_ABSENT: Any = object()


class UnreadableError(ValueError):
    """The row is not a memory that memgc can judge. The message says why."""


class Layout(msgspec.Struct, frozen=True):
    """Where the parts of a record are, in all payloads that have the same fields."""

    attributes: dict[str, FieldPath]
    metadata: dict[str, FieldPath]
    extra: dict[str, FieldPath]
    metadata_parent: FieldPath
    is_mem0: bool


class Examples(msgspec.Struct, frozen=True):
    """How other rows write the fields that a survivor lacks and takes over from them."""

    attributes: dict[str, tuple[str, Any]]
    """A field name and a value."""
    extra: dict[str, FieldPath]


class Payloads:
    """Reads each payload by its own fields alone, so a record is the same however it is reached."""

    def __init__(self, chosen: Mapping[str, str], *, times_in_payload: bool = True) -> None:
        self._names = Names(chosen)
        self._optional = [
            attribute
            for attribute in _OPTIONAL
            if times_in_payload
            or attribute not in ("created_at", "updated_at")
            or attribute in self._names.chosen
        ]
        self._layouts: dict[object, Layout] = {}

    def record(self, row: Row, record_id: str, scope: str) -> MemoryRecord:
        """Raises `UnreadableError`."""
        payload, layout = row.payload, self._layout(row.payload)
        if "content" not in layout.attributes:
            fields = ", ".join([*layout.metadata, *layout.extra][:12]) or "none"
            raise UnreadableError(
                f"no text field is known among its fields ({fields}). "
                "Name it with --field content=NAME"
            )
        extra = {name: _at(payload, path) for name, path in layout.extra.items()}
        values: dict[str, Any] = {}
        for attribute, path in layout.attributes.items():
            value = _at(payload, path)
            try:
                values[attribute] = _parse(attribute, path, value, is_mem0=layout.is_mem0)
            except ValueError as error:
                stale = attribute == "updated_at" and values.get("created_at")
                if attribute in ("content", *_MUST_PARSE) or stale:
                    raise UnreadableError(
                        f"its field {path[-1]} is {error}. "
                        f"Name another with --field {attribute}=NAME"
                    ) from None
                extra[path[-1]] = value
        return MemoryRecord(
            id=record_id,
            content=values["content"],
            created_at=values.get("created_at") or row.created_at,
            last_accessed_at=max(values.get("last_accessed_at") or 0, row.accessed_at or 0) or None,
            access_count=values.get("access_count"),
            metadata={name: _at(payload, path) for name, path in layout.metadata.items()},
            tags=values.get("tags", []),
            confidence=values.get("confidence"),
            updated_at=values.get("updated_at") or row.updated_at,
            expires_at=row.expires_at or values.get("expires_at"),
            extra=extra,
            scope=scope,
        )

    def examples(self, rows: Iterable[Row]) -> Examples:
        examples = Examples({}, {})
        for row in rows:
            layout = self._layout(row.payload)
            examples.extra.update(layout.extra)
            for attribute, path in layout.attributes.items():
                if (value := _at(row.payload, path)) is not None:
                    examples.attributes[attribute] = path[-1], value
        return examples

    def patch(
        self, payload: Payload, old: MemoryRecord, new: MemoryRecord, examples: Examples
    ) -> Patch:
        """What turns `old` into `new`."""
        layout = self._layout(payload)
        parent, changed = layout.metadata_parent, payload
        for attribute in ("content", *MERGED):
            value = getattr(new, attribute)
            if value != getattr(old, attribute):
                name, example = examples.attributes.get(attribute, (attribute, None))
                name = self._names.chosen.get(attribute, name).rpartition(".")[2]
                path = layout.attributes.get(attribute, (*parent, name))
                like = _at(payload, path) or example
                changed = _with(changed, path, _format(attribute, value, like))
        for name, value in _changes(old.metadata, new.metadata):
            if name in layout.metadata or _is_free(changed, (*parent, name)):
                changed = _with(changed, (*parent, name), value)
        for name, value in _changes(old.extra, new.extra):
            if name in layout.extra:
                changed = _with(changed, layout.extra[name], value)
            elif name in examples.extra and _is_free(changed, examples.extra[name]):
                changed = _with(changed, examples.extra[name], value)
        return difference(payload, changed)

    def _layout(self, payload: Payload) -> Layout:
        shape = tuple([(k, *v) if isinstance(v, dict) else k for k, v in payload.items()])
        if shape not in self._layouts:
            if len(self._layouts) > 10_000:
                self._layouts.clear()
            self._layouts[shape] = self._work_out(payload)
        return self._layouts[shape]

    def _work_out(self, payload: Payload) -> Layout:
        is_mem0 = mem0.is_memory(payload)
        objects = [] if is_mem0 else [k for k, v in payload.items() if isinstance(v, dict)]
        nested = self._names.find("metadata", objects)
        opened = [name for name in (_BODY, nested) if name in objects]
        paths: list[FieldPath] = [(name,) for name in payload if name not in opened]
        paths += [(parent, name) for parent in opened if parent for name in payload[parent]]
        if is_mem0:
            paths = [path for path in paths if path[0] not in mem0.BOOKKEEPING]
        attributes = {}
        for attribute in ("content", *self._optional):
            if path := self._find(attribute, paths, payload, is_mem0=is_mem0):
                attributes[attribute] = path
                paths = [other for other in paths if other != path]
        parent: FieldPath = (nested,) if nested else ()
        reserved = {DOCUMENT, URI, *(mem0.OWN_FIELDS if is_mem0 else ())}
        metadata, extra = {}, {}
        for path in paths:
            if path[:-1] == parent and path[-1] not in reserved:
                metadata[path[-1]] = path
            else:
                extra[".".join(path) if path[-1] in extra else path[-1]] = path
        return Layout(attributes, metadata, extra, parent, is_mem0)

    def _find(
        self, attribute: str, paths: list[FieldPath], payload: Payload, *, is_mem0: bool
    ) -> FieldPath | None:
        by_name = {path[-1]: path for path in reversed(paths)}
        chosen = self._names.chosen.get(attribute)
        if chosen is not None:
            dotted = tuple(chosen.split("."))
            if len(dotted) > 1 and _at(payload, dotted) is not None:
                return dotted
        elif attribute == "content" and (is_mem0 or DOCUMENT in by_name):
            return by_name.get(mem0.TEXT if is_mem0 else DOCUMENT)
        elif attribute == "content":
            by_name = {n: p for n, p in by_name.items() if len(p) == 1 or p[0] == _BODY}
        elif attribute == "expires_at":
            # A past one is pruned unattended, and a bare "expiry" may be that of a passport.
            own = plain(mem0.EXPIRY if is_mem0 else attribute)
            by_name = {n: p for n, p in by_name.items() if plain(n) == own}
        elif attribute == "created_at":
            by_name = {n: p for n, p in by_name.items() if plain(n) not in VAGUE_TIMES}
        name = self._names.find(attribute, by_name)
        return None if name is None else by_name[name]


def decode_payload(data: object) -> Payload:
    """A JSON object; anything else is a payload without fields."""
    if isinstance(data, str | bytes):
        for decode in (msgspec.json.decode, json.loads):  # Only the slower one reads NaN.
            with suppress(ValueError, RecursionError):
                payload = decode(data)
                return payload if isinstance(payload, dict) else {}
    return {}


def difference(old: Payload, new: Payload) -> Patch:
    assign = {k: v for k, v in new.items() if k not in old or not (old[k] is v or old[k] == v)}
    return Patch(assign, [name for name in old if name not in new])


def is_uuid(key: str) -> bool:
    return _UUID.fullmatch(key) is not None


def _parse(attribute: str, path: FieldPath, value: Any, *, is_mem0: bool) -> Any:
    if attribute != "expires_at":
        return PARSERS[attribute](value)
    return mem0.expires_at(value) if is_mem0 and path == (mem0.EXPIRY,) else parse_expiry(value)


def _format(attribute: str, value: Any, example: Any) -> Any:
    if value is None or value == []:
        return _ABSENT
    if attribute in TIMES:
        with suppress(ValueError):
            return time_like(value, example)
    if attribute == "tags" and isinstance(example, str):
        return ",".join(value)
    return value


def _changes(old: Payload, new: Payload) -> list[tuple[str, Any]]:
    patch = difference(old, new)
    return [*patch.assign.items(), *((name, _ABSENT) for name in patch.remove)]


def _is_free(payload: Payload, path: FieldPath) -> bool:
    """A field of another row may bear a name that means more in this one."""
    has_parent = isinstance(_at(payload, path[:-1]), dict)
    return has_parent and _at(payload, path) is None and path[-1] not in (DOCUMENT, URI)


def _at(fields: Any, path: FieldPath) -> Any:
    for name in path:
        fields = fields.get(name) if isinstance(fields, dict) else None
    return fields


def _with(fields: Payload, path: FieldPath, value: Any) -> Payload:
    name, rest = path[0], path[1:]
    if rest:
        return fields | {name: _with(fields[name], rest, value)}
    if value is _ABSENT:
        return {k: v for k, v in fields.items() if k != name}
    return fields | {name: value}
