"""JSON items to records. Items with the same keys are read together, a column at a time."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from operator import attrgetter
from types import SimpleNamespace
from typing import Any

import msgspec
from msgspec import Raw

from memgc_core.limits import MAX_NESTING
from memgc_core.stores.files.json.syntax import (
    OBJECT,
    STRING,
    decode,
    depth_of,
    kind_of,
    mask_flaws,
    split_object,
)
from memgc_core.stores.mapping import Mapper, Result
from memgc_core.stores.mapping.changes import VECTOR
from memgc_core.stores.mapping.mapper import by_group
from memgc_core.stores.mapping.names import TIMES, is_vector_name

_BATCH = 2048
_MAX_SHARED_VALUES = 50_000
_SCALARS = ("id", "content", "access_count", *TIMES)
_VECTOR_VALUE = re.compile(rb'[\[\s]+-?\d|"[\w+/=-]{200}|\{(?=.{200})', re.DOTALL)
_UNREADABLE = (ValueError, RecursionError, msgspec.DecodeError)


class Reader:
    """Decodes items for the mapper, sharing equal values and skipping vectors."""

    def __init__(self, mapper: Mapper, *, decode_vectors: bool = False) -> None:
        self.mapper = mapper
        self.has_vectors = False
        self._decode_vectors = decode_vectors
        self._shared: dict[bytes, Any] = {}

    def read(self, items: Sequence[Raw]) -> list[Result]:
        results: list[Result] = []
        for start in range(0, len(items), _BATCH):
            batch = items[start : start + _BATCH]
            try:
                results += self._read_alike(_keys(batch[0]), batch)
            except _UNREADABLE:
                results += by_group(list(map(_keys, batch)), batch, self._read_or_explain)
        return results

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
        scalars = frozenset(self.mapper.names.find(attribute, keys) for attribute in _SCALARS)
        rows = list(map(_row_decoder(keys, scalars), items))
        columns = {}
        for number, key in enumerate(keys):
            column = list(map(attrgetter(f"f{number}"), rows))
            columns[key] = column if key in scalars else self._decode_column(key, column)
        return self.mapper.read_columns(columns) if columns else self.mapper.read([{}] * len(items))

    def _read_strings(self, items: Sequence[Raw]) -> list[Result]:
        values = list(map(decode, items))
        if set(map(type, values)) != {str}:
            raise ValueError("it is not an object or a string")
        return Mapper({}).read_columns({"text": values})

    def _decode_column(self, key: str, column: list[Raw]) -> list[Any]:
        if is_vector_name(key):
            return [self._decode_field(key, value) for value in column]
        if len(self._shared) > _MAX_SHARED_VALUES:
            self._shared.clear()
        blobs = list(map(bytes, column))
        for blob in set(blobs).difference(self._shared):
            self._shared[blob] = self._decode_field("", blob)
        return list(map(self._shared.__getitem__, blobs))

    def _decode_field(self, key: str, blob: Raw | bytes) -> Any:
        if key and is_vector_name(key) and _VECTOR_VALUE.match(blob):
            self.has_vectors = True
            return decode(blob) if self._decode_vectors else VECTOR
        if key or len(blob) < 2 * MAX_NESTING or kind_of(blob) != OBJECT:
            value = decode(blob)
        else:
            value = {k: self._decode_field(k, inner) for k, inner in split_object(blob).items()}
        if len(blob) >= 2 * MAX_NESTING and depth_of(value) > MAX_NESTING:
            raise RecursionError
        return value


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
