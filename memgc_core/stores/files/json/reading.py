"""JSON items to records. Items with the same keys are read together, a column at a time."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import lru_cache
from itertools import repeat
from operator import attrgetter, itemgetter
from types import SimpleNamespace
from typing import Any

import msgspec
from msgspec import Raw

from memgc_core.limits import MAX_NESTING
from memgc_core.records import MemoryRecord
from memgc_core.stores.files.json.fields import (
    ATTRIBUTES,
    IN_METADATA,
    PARSERS,
    TIMES,
    FieldPath,
    Names,
    is_parsed,
    parse_expiry,
    plain,
)
from memgc_core.stores.files.json.syntax import (
    OBJECT,
    STRING,
    decode,
    depth_of,
    kind_of,
    mask_flaws,
    split_object,
)
from memgc_core.times import parse_time

VECTOR = "[vector]"
"""Stands in a record for an embedding, which is never decoded or written."""

Result = MemoryRecord | str
"""A record, or why the item is not one."""

_BATCH = 2048
_MAX_SHARED_VALUES = 50_000
_SCALARS = ("id", "content", "access_count", *TIMES)
VECTOR_NAME = re.compile(r"(embedding|vector)s?$|^(emb|vec)$")
_VECTOR_VALUE = re.compile(rb'[\[\s]+-?\d|"[\w+/=-]{200}|\{(?=.{200})', re.DOTALL)
_UNREADABLE = (ValueError, RecursionError, msgspec.DecodeError)


class Shape(msgspec.Struct, frozen=True):
    """Where the records that are laid out alike keep each thing."""

    paths: dict[str, FieldPath]
    extra: dict[str, FieldPath]


class Reader:
    """Reads items, and learns which fields the store has."""

    def __init__(self, names: Names, *, decode_vectors: bool = False) -> None:
        self.names = names
        self.examples: dict[str, dict[FieldPath, Any]] = defaultdict(dict)
        """For each attribute, the fields that hold it, each with a value that shows its format."""
        self.has_vectors = False
        self._decode_vectors = decode_vectors
        self._shared: dict[bytes, Any] = {}
        self._shapes: dict[Hashable, Shape] = {}
        self._empty = {"metadata": {}, "tags": [], "id": ""}
        self._no_extra: dict[str, Any] = {}

    def read(self, items: Sequence[Raw]) -> list[Result]:
        results: list[Result] = []
        for start in range(0, len(items), _BATCH):
            batch = items[start : start + _BATCH]
            try:
                results += self._read_alike(_keys(batch[0]), batch)
            except _UNREADABLE:
                results += _by_group(list(map(_keys, batch)), batch, self._read_or_explain)
        return results

    def shape_of(self, fields: dict[str, Any]) -> Shape:
        """The shape of one decoded object."""
        return self._shape(self._signature(fields), fields)

    def _read_or_explain(self, keys: tuple[str, ...] | None, items: Sequence[Raw]) -> list[Result]:
        """Halve a batch until its odd items stand alone."""
        try:
            return self._read_alike(keys, items)
        except _UNREADABLE as error:
            if len(items) == 1:
                return [_explain(error, bytes(items[0]))]
        half = len(items) // 2
        return self._read_or_explain(keys, items[:half]) + self._read_or_explain(keys, items[half:])

    def _read_alike(self, keys: tuple[str, ...] | None, items: Sequence[Raw]) -> list[Result]:
        """Raises unless all are objects with exactly these keys, or all strings."""
        if keys is None:
            return self._read_strings(items)
        scalars = frozenset(self.names.find(attribute, keys) for attribute in _SCALARS)
        rows = list(map(_row_decoder(keys, scalars), items))
        columns = {}
        for number, key in enumerate(keys):
            column = list(map(attrgetter(f"f{number}"), rows))
            columns[key] = column if key in scalars else self._decode_column(key, column)
        if not self._may_nest(columns):
            return self._build(self._shape(keys, _first_row(columns)), columns)
        objects = _to_rows(columns)
        return _by_group(list(map(self._signature, objects)), objects, self._build_from_objects)

    def _read_strings(self, items: Sequence[Raw]) -> list[Result]:
        values = list(map(decode, items))
        if set(map(type, values)) != {str}:
            raise ValueError("it is not an object or a string")
        return self._build(Shape({"content": ("text",)}, {}), {"text": values}, learn=False)

    def _decode_column(self, key: str, column: list[Raw]) -> list[Any]:
        if VECTOR_NAME.search(plain(key)):
            return [self._decode_field(key, value) for value in column]
        if len(self._shared) > _MAX_SHARED_VALUES:
            self._shared.clear()
        blobs = list(map(bytes, column))
        for blob in set(blobs).difference(self._shared):
            self._shared[blob] = self._decode_field("", blob)
        return list(map(self._shared.__getitem__, blobs))

    def _decode_field(self, key: str, blob: Raw | bytes) -> Any:
        if key and VECTOR_NAME.search(plain(key)) and _VECTOR_VALUE.match(blob):
            self.has_vectors = True
            return decode(blob) if self._decode_vectors else VECTOR
        if key or len(blob) < 2 * MAX_NESTING or kind_of(blob) != OBJECT:
            value = decode(blob)
        else:
            value = {k: self._decode_field(k, inner) for k, inner in split_object(blob).items()}
        if len(blob) >= 2 * MAX_NESTING and depth_of(value) > MAX_NESTING:
            raise RecursionError
        return value

    def _may_nest(self, columns: dict[str, list[Any]]) -> bool:
        """Whether any of these records could keep an attribute below its top level."""
        text, metadata = self.names.find("content", columns), self.names.find("metadata", columns)
        if text is not None and dict in set(map(type, columns[text])):
            return True
        if metadata is None:
            return False
        inner = set().union(*filter(dict.__instancecheck__, columns[metadata]))
        missing = (name for name in IN_METADATA if self.names.find(name, columns) is None)
        return any(self.names.find(name, inner) is not None for name in missing)

    def _signature(self, fields: dict[str, Any]) -> Hashable:
        """Equal for objects of one shape."""
        text, metadata = self._holders(tuple(fields))
        body, inner = fields.get(text), fields.get(metadata)  # type: ignore[arg-type]
        return (
            tuple(fields),
            self._signature(body) if isinstance(body, dict) else None,
            tuple(self._in_metadata(inner).items()) if isinstance(inner, dict) else (),
        )

    def _holders(self, keys: tuple[str, ...]) -> tuple[str | None, str | None]:
        return self.names.find("content", keys), self.names.find("metadata", keys)

    def _in_metadata(self, metadata: dict[str, Any]) -> dict[str, str]:
        """Metadata is free-form, so a value there counts only if it reads as the attribute."""
        found = {}
        for attribute in IN_METADATA:
            key = self.names.find(attribute, metadata)
            if key is not None and _parses(attribute, metadata[key]):
                found[attribute] = key
        return found

    def _shape(self, signature: Hashable, fields: dict[str, Any]) -> Shape:
        if signature not in self._shapes:
            self._shapes[signature] = self._find_shape(fields)
        return self._shapes[signature]

    def _find_shape(self, fields: dict[str, Any]) -> Shape:
        found = {name: self.names.find(name, fields) for name in ATTRIBUTES}
        paths: dict[str, FieldPath] = {a: (key,) for a, key in found.items() if key is not None}
        if found["id"] is None and "key" in fields and "namespace" in fields:
            paths["id"] = ("key",)  # LangGraph's items.
        extra: dict[str, FieldPath] = {k: (k,) for k in fields if (k,) not in paths.values()}
        text, metadata = found["content"], found["metadata"]
        if metadata is not None and isinstance(fields[metadata], dict):
            for attribute, key in self._in_metadata(fields[metadata]).items():
                paths.setdefault(attribute, (metadata, key))
        if text is not None and isinstance(fields[text], dict):
            # An envelope, as in {"id": ..., "payload": {"data": ..., "user_id": ...}}.
            body = self._find_shape(fields[text])
            if "content" in body.paths:
                del paths["content"]
                for attribute, path in body.paths.items():
                    if paths.setdefault(attribute, (text, *path)) != (text, *path):
                        extra[".".join((text, *path))] = (text, *path)
                for name, path in body.extra.items():
                    extra[f"{text}.{name}" if name in extra else name] = (text, *path)
        if (time := found["created_at"]) and self.names.is_vague("created_at", (time,)):
            extra[time] = (time,)
        return Shape(paths, extra)

    def _build_from_objects(self, signature: Hashable, objects: Sequence[Any]) -> list[Result]:
        columns = {key: list(map(itemgetter(key), objects)) for key in objects[0]}
        return self._build(self._shape(signature, objects[0]), columns)

    def _build(
        self, shape: Shape, columns: dict[str, list[Any]], *, learn: bool = True
    ) -> list[Result]:
        if "content" not in shape.paths:
            raise ValueError("it has no text field")
        values: dict[str, Iterable[Any]] = {a: repeat(self._empty.get(a)) for a in ATTRIBUTES}
        for attribute, path in shape.paths.items():
            column = _column_at(columns, path)
            is_vague = self.names.is_vague(attribute, path)
            values[attribute] = (
                _guess_times(column) if is_vague else _parse_column(attribute, path, column)
            )
            if learn and not self.examples[attribute].get(path):
                self.examples[attribute][path] = next(filter(None, column), None)
        if holder := shape.paths.get("metadata"):
            inside = ((a, path) for a, path in shape.paths.items() if path[:-1] == holder)
            lifted = {path[-1] for a, path in inside if not self.names.is_vague(a, path)}
            if lifted:
                values["metadata"] = [
                    {k: v for k, v in inner.items() if k not in lifted}
                    for inner in values["metadata"]
                ]
        extra = {name: _column_at(columns, path) for name, path in shape.extra.items()}
        extras = _to_rows(extra) if extra else repeat(self._no_extra)
        return list(map(MemoryRecord, *values.values(), extras))


def _keys(item: Raw) -> tuple[str, ...] | None:
    try:
        return None if kind_of(item) == STRING else tuple(split_object(item))
    except _UNREADABLE:
        return None


@lru_cache(maxsize=512)
def _row_decoder(keys: tuple[str, ...], scalars: frozenset[str | None]) -> Callable[[Raw], Any]:
    """Decodes an object with exactly these keys. Fields that may be large or shared stay raw."""
    kinds = {key: Any if key in scalars else Raw for key in keys}
    try:
        row = msgspec.defstruct(
            "Row",
            [(f"f{number}", kinds[key]) for number, key in enumerate(keys)],
            rename={f"f{number}": key for number, key in enumerate(keys)},
            forbid_unknown_fields=True,
            gc=False,
        )
    except ValueError:  # msgspec takes no field name with a quote, backslash or control character.
        return lambda item: _decode_row_slowly(item, kinds)
    return msgspec.json.Decoder(row).decode


def _decode_row_slowly(item: Raw, kinds: dict[str, Any]) -> Any:
    fields = split_object(item)
    if fields.keys() != kinds.keys():
        raise ValueError("its keys differ")
    values = (fields[key] if kind is Raw else decode(fields[key]) for key, kind in kinds.items())
    return SimpleNamespace(**{f"f{number}": value for number, value in enumerate(values)})


def _by_group(
    labels: Sequence[Any], items: Sequence[Any], read: Callable[[Any, Sequence[Any]], list[Result]]
) -> list[Result]:
    """Read the items that share a label together, and return the results in the items' order."""
    groups = defaultdict(list)
    for index, label in enumerate(labels):
        groups[label].append(index)
    results: dict[int, Result] = {}
    for label, indexes in groups.items():
        results.update(zip(indexes, read(label, [items[i] for i in indexes]), strict=True))
    return list(map(results.__getitem__, range(len(items))))


def _first_row(columns: dict[str, list[Any]]) -> dict[str, Any]:
    return {key: column[0] for key, column in columns.items()}


def _to_rows(columns: dict[str, list[Any]]) -> list[dict[str, Any]]:
    return list(map(dict, map(zip, repeat(tuple(columns)), zip(*columns.values(), strict=True))))


def _column_at(columns: dict[str, list[Any]], path: FieldPath) -> list[Any]:
    column = columns[path[0]]
    for key in path[1:]:
        column = list(map(itemgetter(key), column))
    return column


def _parse_column(attribute: str, path: FieldPath, column: list[Any]) -> list[Any]:
    parse = parse_expiry if attribute == "expires_at" else PARSERS[attribute]
    try:
        return column if is_parsed(attribute, column) else list(map(parse, column))
    except (ValueError, OverflowError) as error:
        raise ValueError(f'"{".".join(path)}": {error}') from error


def _guess_times(column: list[Any]) -> list[int | None]:
    return [parse_time(value) if _parses("created_at", value) else None for value in column]


def _parses(attribute: str, value: Any) -> bool:
    try:
        PARSERS[attribute](value)
    except (ValueError, OverflowError):
        return False
    return True


def _explain(error: Exception, item: bytes) -> str:
    if isinstance(error, RecursionError):
        return f"it is nested deeper than the limit of {MAX_NESTING} levels"
    if item.decode(errors="ignore").encode() != item:
        return "it is not valid UTF-8"
    if isinstance(error, msgspec.ValidationError):
        return "it holds a number that is out of range"
    if isinstance(error, msgspec.DecodeError):
        return next(iter(mask_flaws(item)[1].values()), "it is not valid JSON")
    return str(error)
