"""Rows to records, and changed records to changed fields."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from itertools import repeat
from operator import itemgetter
from typing import Any

from memgc_core.limits import MAX_MEMORY_CHARS
from memgc_core.records import MemoryRecord, encode
from memgc_core.stores.mapping.changes import Change, Examples, Update, with_changes
from memgc_core.stores.mapping.formats import (
    PARSERS,
    end_of_ttl,
    from_json,
    is_parsed,
    parses,
    to_json,
)
from memgc_core.stores.mapping.layout import Fields, Layout, Layouts, value_at
from memgc_core.stores.mapping.names import ATTRIBUTES, FieldPath, Names, Profile

Result = MemoryRecord | str
"""A record, or why the row is not one."""

Columns = dict[str, list[Any]]

# If one of these were read as unknown, a memory in use could look abandoned.
_MUST_PARSE = ("content", "last_accessed_at", "access_count")
_EMPTY = {"metadata": {}, "tags": [], "id": ""}
_NO_FIELDS: dict[str, Any] = {}


class UnreadableError(ValueError):
    """The row is not a memory that memgc can judge. The message says why."""

    def __init__(self, message: str, attribute: str = "content") -> None:
        super().__init__(message)
        self.attribute = attribute


class Mapper:
    """Reads and updates one store's rows. `chosen` is `--field`, which overrides the profile.

    A record's id is "" if its row has none: `stores.ids.assign_unique_ids` makes one up.
    """

    def __init__(self, chosen: Mapping[str, str], profile: Profile | None = None) -> None:
        self.profile = profile = profile or Profile()
        self.names = Names(profile.fields, chosen)
        self.examples = Examples()
        self._layouts = Layouts(self.names, profile)

    @property
    def writable(self) -> frozenset[str]:
        """The attributes that the rows read so far have a field for. Vectors are not considered."""
        known = self.examples.attributes.items()
        found = {name for name, (path, _) in known if not self.names.is_vague(name, path)}
        return frozenset(found - {"id", "content" if self.examples.has_joined_text else ""})

    def layout(self, fields: Fields) -> Layout:
        return self._layouts.of(self._decoded(fields))

    def record(self, fields: Fields) -> MemoryRecord:
        """One row, without learning from it. Raises `UnreadableError`."""
        fields = self._decoded(fields)
        return self._record(self._layouts.of(fields), fields)

    def read(self, rows: Sequence[Fields]) -> list[Result]:
        """Rows of any layouts, in their order. Learns `examples` and `writable` from them."""
        decoded = list(map(self._decoded, rows))
        for row, new in zip(rows, decoded, strict=True):
            if new is not row:
                self.examples.json_fields.update(k for k in row if new[k] is not row[k])
        layouts = list(map(self._layouts.of, decoded))
        return by_group(list(map(id, layouts)), decoded, self._read_alike)

    def read_columns(self, columns: Columns) -> list[Result]:
        """As `read`, but several times faster for rows that are laid out alike."""
        if self.profile.json_fields or not self._layouts.are_alike(columns):
            return self.read(_to_rows(columns))
        return self._build(columns)

    def updated(
        self, fields: Fields, old: MemoryRecord, new: MemoryRecord, examples: Examples | None = None
    ) -> dict[str, Any]:
        """The row with only what differs between the two records replaced."""
        return with_changes(fields, self.changes(fields, old, new, examples))

    def changes(
        self, fields: Fields, old: MemoryRecord, new: MemoryRecord, examples: Examples | None = None
    ) -> list[Change]:
        """The values that turn `old` into `new`, each in the form that the store gives it."""
        examples, decoded = examples or self.examples, self._decoded(fields)
        layout = self._layouts.of(decoded)
        is_open = self.profile.flat_metadata
        changes = Update(decoded, layout, old, new, self.names, examples, is_open).changes()
        encoded = {key for key in fields if decoded[key] is not fields[key]}
        usually = (*self.profile.json_fields, *examples.json_fields)
        encoded |= {key for key in usually if not fields.get(key)}
        inside = [change for change in changes if change[0][0] in encoded]
        result = with_changes(decoded, inside)
        texts = {path[:1]: to_json(result.get(path[0])) for path, _ in inside}
        return [*(change for change in changes if change[0][0] not in encoded), *texts.items()]

    def _decoded(self, fields: Fields) -> Fields:
        """The row with the fields that hold JSON as text opened."""
        if self.profile.flat_metadata and not self.profile.json_fields:
            return fields
        declared = ((key, fields.get(key)) for key in self.profile.json_fields)
        opened = {key: from_json(text) for key, text in declared if isinstance(text, str | bytes)}
        metadata = self._layouts.metadata_key(fields)
        if metadata and isinstance(fields[metadata], str) and metadata not in opened:
            opened[metadata] = from_json(fields[metadata], "{")
        return {**fields, **opened} if opened else fields

    def _record(self, layout: Layout, fields: Fields) -> MemoryRecord:
        if not layout.has_text:
            raise UnreadableError("it has no text field")
        extra = {name: value_at(fields, path) for name, path in layout.extra.items()}
        values: dict[str, Any] = {"id": ""}
        for attribute, path in layout.paths.items():
            value = value_at(fields, path)
            try:
                values[attribute] = self._parser(attribute)(value)
            except (ValueError, OverflowError) as error:
                if not self._may_be_odd(attribute, layout, fields):
                    raise UnreadableError(f'"{".".join(path)}": {error}', attribute) from None
                extra[path[-1]] = value
        if layout.parts:
            values["content"] = _joined(layout, fields)
        if layout.flat is not None:
            values["metadata"] = {name: fields[name] for name in layout.flat}
        elif layout.lifted:
            values["metadata"] = _without(values["metadata"], layout.lifted)
        record = MemoryRecord(**values, extra=extra)
        if layout.ttl and record.expires_at is None:
            ttl = value_at(fields, layout.ttl)
            record.expires_at = end_of_ttl(layout.ttl[-1], ttl, record.last_active_at)
        if self.profile.scope:
            owners = (value_at(fields, tuple(name.split("."))) for name in self.profile.scope)
            record.scope = "/".join("" if o is None else str(o) for o in owners).rstrip("/")
        return record

    def _parser(self, attribute: str) -> Callable[[Any], Any]:
        is_own = attribute in self.profile.parsers
        return self.profile.parsers[attribute] if is_own else PARSERS[attribute]

    def _may_be_odd(self, attribute: str, layout: Layout, fields: Fields) -> bool:
        """Whether a value that is not what its name says can be kept as an unknown field."""
        path, created = layout.paths[attribute], layout.paths.get("created_at")
        if attribute in ("confidence", "tags") or self.names.is_vague(attribute, path):
            return True
        is_dated = created is not None and parses("created_at", value_at(fields, created))
        would_look_older = attribute == "updated_at" and is_dated
        return self.profile.lenient and attribute not in _MUST_PARSE and not would_look_older

    def _read_alike(self, _: Hashable, rows: Sequence[Fields]) -> list[Result]:
        return self._build({key: list(map(itemgetter(key), rows)) for key in rows[0]}, rows)

    def _build(self, columns: Columns, rows: Sequence[Fields] = ()) -> list[Result]:
        """Rows of one layout: a column at a time if they are simple, and otherwise one by one."""
        first = {key: column[0] for key, column in columns.items()}
        layout = self._layouts.of(first)
        is_simple = layout.flat is None and not (layout.ttl or self.profile.scope)
        if "content" in layout.paths and is_simple:
            try:
                return self._build_columns(layout, columns)
            except (ValueError, OverflowError):
                pass
        results: list[Result] = []
        readable = []
        for row in rows or _to_rows(columns):
            try:
                results.append(self._record(layout, row))
                readable.append(row)
            except UnreadableError as error:
                results.append(str(error))
        if readable:
            self.examples.learn(layout, readable)
        return results

    def _build_columns(self, layout: Layout, columns: Columns) -> list[Result]:
        values: dict[str, Iterable[Any]] = {a: repeat(_EMPTY.get(a)) for a in ATTRIBUTES}
        stored = {name: _column_at(columns, path) for name, path in layout.paths.items()}
        for name, column in stored.items():
            as_is = name not in self.profile.parsers and is_parsed(name, column)
            values[name] = column if as_is else list(map(self._parser(name), column))
        for name, column in stored.items():
            self.examples.add(name, layout.paths[name], column)
        if layout.lifted:
            values["metadata"] = map(_without, values["metadata"], repeat(layout.lifted))
        self.examples.extra.update(layout.extra)
        extra = {name: _column_at(columns, path) for name, path in layout.extra.items()}
        extras = _to_rows(extra) if extra else repeat(_NO_FIELDS)
        return list(map(MemoryRecord, *values.values(), extras))


def by_group(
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


def _joined(layout: Layout, fields: Fields) -> str:
    values = ((path[-1], value_at(fields, path)) for path in layout.parts)
    texts = {
        name: value if isinstance(value, str) else encode(value).decode()
        for name, value in values
        if value not in (None, "", [], {})
    }
    if layout.joining == "labelled":
        texts = {name: f"{name}: {text}" for name, text in texts.items()}
    elif layout.joining == "sentence" and (verb := layout.parts[1][-1]) in texts:
        texts[verb] = texts[verb].replace("_", " ")
    text = (" " if layout.joining == "sentence" else "\n").join(texts.values())
    if len(text) > MAX_MEMORY_CHARS:
        raise UnreadableError(f"its text is over the limit of {MAX_MEMORY_CHARS:,} characters")
    return text


def _without(fields: Fields, keys: frozenset[str]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if key not in keys}


def _to_rows(columns: Columns) -> list[dict[str, Any]]:
    return list(map(dict, map(zip, repeat(tuple(columns)), zip(*columns.values(), strict=True))))


def _column_at(columns: Columns, path: FieldPath) -> list[Any]:
    column = columns[path[0]]
    for key in path[1:]:
        column = list(map(itemgetter(key), column))
    return column
