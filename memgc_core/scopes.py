"""The boundary within which memories are compared: one user, agent, project and so on."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import count, repeat
from operator import attrgetter

import msgspec

from memgc_core.records import MemoryRecord, encode

Scope = list[tuple[str, str]]
"""(field, value) pairs. The store's own boundary is named "scope", and a scoping tag "tag"."""


class Scoping:
    """Reads scopes from records. A scope's *key* is a string that names it exactly."""

    def __init__(self, fields: Iterable[str], wanted: Iterable[str] = ()) -> None:
        self._field_named = {name: _snake(field) for field in fields for name in _spellings(field)}
        self._wanted = tuple(wanted)
        self._tag_names = {"scope"} | {n.lower() for n in self._field_named}
        self._tag_names |= {field.removesuffix("_id") for field in self._field_named.values()}

    def is_field(self, name: str) -> bool:
        return name in self._field_named

    def name_of(self, spelling: str) -> str:
        """A field's name in a scope, however it is spelt."""
        return self._field_named.get(spelling, spelling)

    def scope_of(self, record: MemoryRecord) -> Scope:
        pairs = {("scope", record.scope)}
        for fields in (record.extra, record.metadata):
            for name in fields.keys() & self._field_named.keys():
                pairs.add((self._field_named[name], _as_text(fields[name])))
        pairs.update(("tag", tag) for tag in record.tags if self.is_scoping_tag(tag))
        return sorted(pair for pair in pairs if pair[1])

    def key_of(self, record: MemoryRecord) -> str:
        return encode(self.scope_of(record)).decode()

    def label_of(self, record: MemoryRecord) -> str:
        """For people: "user_id=dana, project=atlas", or "" for a record in no scope."""
        return label(self.key_of(record))

    def is_wanted(self, key: str) -> bool:
        """Whether the scope matches every `field=value`, or bare value, that the user asked for.

        A scope's key names it too, and leaves out the scopes that have further fields.
        """
        names = {key}
        for field, value in pairs_in(key):
            names |= {value, *(f"{spelling}={value}" for spelling in _spellings(field))}
        return names.issuperset(self._wanted)

    def number(self, records: Sequence[MemoryRecord]) -> tuple[list[int], list[str]]:
        """Each record's scope as a number, and the key of each number.

        Works column by column, since `key_of` on every record would be the slowest step of a scan.
        """
        columns = [list(map(attrgetter("scope"), records))]
        for place in ("extra", "metadata"):
            fields = list(map(attrgetter(place), records))
            for name in set().union(*filter(None, fields)) & self._field_named.keys():
                column = list(map(dict.get, fields, repeat(name)))
                is_text = set(map(type, column)) <= {str, type(None)}
                columns.append(column if is_text else list(map(_as_text, column)))
        tags = list(map(attrgetter("tags"), records))
        if scoping_tags := set(filter(self.is_scoping_tag, set().union(*filter(None, tags)))):
            columns.append(["\0".join(sorted(scoping_tags.intersection(own))) for own in tags])
        columns = [column for column in columns if any(column)] or columns[:1]
        looks = columns[0] if len(columns) == 1 else list(zip(*columns, strict=True))
        numbers: defaultdict[str, int] = defaultdict(count().__next__)
        examples = dict(zip(looks, records, strict=True))
        number_of = {look: numbers[self.key_of(record)] for look, record in examples.items()}
        return list(map(number_of.__getitem__, looks)), list(numbers)

    def is_scoping_tag(self, tag: str) -> bool:
        """Whether a tag gives a scope field a value, as "project:wren" does."""
        name, *value = re.split("[:=/]", tag, maxsplit=1)
        return bool(value) and name.strip().lower() in self._tag_names


def is_key(selector: str) -> bool:
    return selector == "[]" or selector.startswith('[["')


def label(key: str) -> str:
    return ", ".join(
        value if name in ("scope", "tag") else f"{name}={value}" for name, value in pairs_in(key)
    )


def selectors_of(key: str) -> list[str]:
    """The values of `--scope` that select this scope, with any that add further fields to it."""
    return [f"{name}={value}" for name, value in pairs_in(key)]


def scope_fields_in(key: str) -> dict[str, str]:
    """A scope's fields by name. Several values of one are joined by commas."""
    pairs = pairs_in(key)
    return {name: ", ".join(value for n, value in pairs if n == name) for name, _ in pairs}


def pairs_in(key: str) -> Scope:
    return msgspec.json.decode(key, type=Scope)


def _as_text(value: object) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return encode(value).decode()


def _snake(name: str) -> str:
    return "".join(f"_{c.lower()}" if c.isupper() else c for c in name).lstrip("_")


def _spellings(field: str) -> set[str]:
    first, *rest = _snake(field).split("_")
    camel = first + "".join(word.title() for word in rest)
    return {field, _snake(field), camel, camel.replace("Id", "ID"), camel[:1].upper() + camel[1:]}
