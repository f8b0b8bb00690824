"""The four-method `MemoryAdapter`, and the bridge that makes one a full store."""

import math
import os
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from itertools import count, islice
from operator import itemgetter
from pathlib import PurePath
from typing import Any, Protocol, runtime_checkable
from uuid import UUID, uuid4

import msgspec
from msgspec.structs import replace

from memgc_core.errors import MemgcError, StoreError, UsageError
from memgc_core.limits import MAX_MEMORY_CHARS
from memgc_core.records import MemoryRecord, Problem, digest, encode
from memgc_core.secrets.addresses import without_password
from memgc_core.stores.base import Changes, Page, Prepared, Removed, Store, Transaction
from memgc_core.stores.ids import assign_unique_ids
from memgc_core.stores.values import tagged, untagged
from memgc_core.times import milliseconds_per_unit, parse_time

_PLACE_NAME = re.compile(
    "path|file|dir|folder|location|ur[il]|dsn|host|db|database|table|collection|namespace|user"
)
_UUID = re.compile(r"[\da-f]{8}(-?[\da-f]{4}){4}[\da-f]{8}", re.IGNORECASE)
_WITNESSES = 8
_FIELD_HOLDERS = ("metadata", "extra")
_TIMES = ("created_at", "last_accessed_at", "updated_at", "expires_at")
_WRITABLE = (
    "content",
    "created_at",
    "last_accessed_at",
    "access_count",
    "tags",
    "metadata",
    "extra",
)


@runtime_checkable
class MemoryAdapter(Protocol):
    """The least that memgc needs from a store. Subclassing this is optional.

    An optional `name` attribute labels the store, and tells it from others of the same class.
    """

    def load_all(self) -> Sequence[MemoryRecord]: ...

    def delete_many(self, ids: list[str]) -> None: ...

    def update(self, record: MemoryRecord) -> None: ...

    def save_all(self, records: list[MemoryRecord]) -> None:
        """Replace the store's contents."""


def as_store(adapter: MemoryAdapter | Store) -> Store:
    if isinstance(adapter, Store):
        return adapter
    if not isinstance(adapter, MemoryAdapter):
        raise UsageError(
            f"A {type(adapter).__name__} is not a MemoryAdapter,"
            " which needs load_all, delete_many, update and save_all."
        )
    return AdapterStore(adapter)


class AdapterStore(Store):
    def __init__(self, adapter: MemoryAdapter) -> None:
        self.adapter, self.home = adapter, None
        self.writable = frozenset(_WRITABLE)
        kind, name = type(adapter).__qualname__, getattr(adapter, "name", None)
        self.name = without_password(name) if isinstance(name, str) else kind
        places = [] if isinstance(name, str) else _places(adapter)
        self.key = f"adapter:{kind}:{self.name}:{digest(*places)}"
        self.is_anonymous = not isinstance(name, str) and not places

    def read(self) -> Iterator[Page]:
        contents = _Contents(self)
        records = list(contents.records.values())
        # A store that has no times or counts must not be handed some.
        optional = ("created_at", "last_accessed_at", "access_count")
        absent = {name for name in optional if all(getattr(r, name) is None for r in records)}
        self.writable = frozenset(_WRITABLE) - absent
        yield Page(records, contents.problems)

    @contextmanager
    def transaction(self) -> Iterator[Transaction]:
        yield _AdapterTransaction(self)

    @contextmanager
    def calling(self, method: str) -> Iterator[None]:
        try:
            yield
        except MemgcError:
            raise
        except Exception as error:
            cause = without_password(f"{type(error).__name__}: {error}")
            raise StoreError(f"{self.name}: {method} failed with {cause}") from error


def _places(adapter: MemoryAdapter) -> list[str]:
    """The attributes that say where its data is, which tell two stores of one class apart."""
    return [
        os.path.realpath(value) if os.path.exists(value) else without_password(str(value))  # noqa: PTH110
        for name, value in sorted(getattr(adapter, "__dict__", {}).items())
        if isinstance(value, PurePath) or (isinstance(value, str) and _PLACE_NAME.search(name))
    ]


class _Contents:
    """One call of `load_all`: the adapter's own records, and checked copies with unique ids."""

    def __init__(self, store: AdapterStore) -> None:
        with store.calling("load_all"):
            self.originals = list(store.adapter.load_all())
        self.problems: list[Problem] = []
        positions, records = [], []
        for position, original in enumerate(self.originals):
            try:
                records.append(_checked_copy(original))
                positions.append(position)
            except (ValueError, TypeError, RecursionError) as error:
                self.problems.append(Problem(f"{store.name}, record {position + 1}", str(error)))
        # An odd record's id is taken too: deleting its namesake by id would delete both.
        sound = set(positions)
        odd = (r for position, r in enumerate(self.originals) if position not in sound)
        self.taken = {str(getattr(original, "id", "")) for original in self.originals}
        assign_unique_ids([*records, *(MemoryRecord(str(getattr(r, "id", "")), "") for r in odd)])
        self.records = {record.id: record for record in records}
        self.position_of = dict(zip(self.records, positions, strict=True))


class _AdapterTransaction(Transaction):
    def __init__(self, store: AdapterStore) -> None:
        self._store, self._contents = store, _Contents(store)
        self._updates: dict[int, MemoryRecord] = {}
        self._deletes: set[int] = set()
        self._restores: list[tuple[int, MemoryRecord]] = []
        self._by_id = True
        self._reserved: set[str] = set()
        self._highest = 0

    def fetch(self, ids: Collection[str]) -> dict[str, MemoryRecord]:
        records = self._contents.records
        return {id: records[id] for id in ids if id in records}

    def prepare(self, changes: Changes) -> Prepared:
        contents = self._contents
        touched = [*(record.id for record in changes.update), *changes.delete]
        self._by_id = all(contents.records[id].stored_id is None for id in touched)
        for record in changes.update:
            position = contents.position_of[record.id]
            original, live = contents.originals[position], contents.records[record.id]
            self._updates[position] = _updated(original, live, record)
        self._deletes = {contents.position_of[id] for id in changes.delete}
        gone = set(changes.delete)
        staying = (record.identity for id, record in contents.records.items() if id not in gone)
        witnesses = list(islice(staying, _WITNESSES if self._store.is_anonymous else 0))
        saved = {id: self._save(contents.position_of[id], witnesses) for id in changes.delete}
        fresh_ids = self._prepare_restores(changes.restore)
        return Prepared(saved, renamed=self._renamed(changes) | fresh_ids)

    def apply(self) -> None:
        adapter, originals = self._store.adapter, self._contents.originals
        if self._restores or not self._by_id:
            with self._store.calling("save_all"):
                adapter.save_all(self._result())
            return
        with self._store.calling("update"):
            for record in self._updates.values():
                adapter.update(record)
        if self._deletes:
            with self._store.calling("delete_many"):
                adapter.delete_many([originals[position].id for position in sorted(self._deletes)])

    def _prepare_restores(self, restores: list[Removed]) -> dict[str, str]:
        """Returns the fresh id of each record whose own is in use again."""
        saves = [_decode_saved(removed.saved) for removed in restores]
        self._require_same_store(saves)
        taken, fresh_ids = self._contents.taken, {}
        self._reserved = taken | {removed.record.id for removed in restores}
        for removed, saved in zip(restores, saves, strict=True):
            record = saved.record
            if removed.record.stored_id is None and removed.record.id in taken:
                record = replace(record, id=self._fresh_id(record.id))
                fresh_ids[removed.record.id] = str(record.id)
            self._restores.append((saved.position, record))
        return fresh_ids

    def _fresh_id(self, old: object) -> object:
        """An unused id of the same kind as the old one, since a store may take no other."""
        taken = self._reserved
        if isinstance(old, int) or str(old).isdecimal():
            self._highest = self._highest or max(map(int, filter(str.isdecimal, taken)), default=0)
            self._highest += 1
            return self._highest if isinstance(old, int) else str(self._highest)
        if _UUID.fullmatch(str(old)):
            return uuid4() if isinstance(old, UUID) else str(uuid4())
        names = (f"{old}-restored{f'-{n}' if n > 1 else ''}" for n in count(1))
        return next(name for name in names if name not in taken)

    def _result(self) -> list[MemoryRecord]:
        staying = (
            self._updates.get(position, original)
            for position, original in enumerate(self._contents.originals)
            if position not in self._deletes
        )
        result: list[MemoryRecord] = []
        for position, record in sorted(self._restores, key=itemgetter(0)):
            result.extend(islice(staying, max(position - len(result), 0)))
            result.append(record)
        return [*result, *staying]

    def _renamed(self, changes: Changes) -> dict[str, str]:
        """Made-up ids shift when a namesake goes or a text changes."""
        if self._by_id or not changes.update:
            return {}
        after = {**self._contents.records, **{record.id: record for record in changes.update}}
        gone = set(changes.delete)
        fresh = {id: replace(r, id=r.lasting_id, stored_id=None) for id, r in after.items()}
        assign_unique_ids([record for id, record in fresh.items() if id not in gone])
        return {r.id: fresh[r.id].id for r in changes.update if fresh[r.id].id != r.id}

    def _save(self, position: int, witnesses: list[str]) -> bytes:
        original = self._contents.originals[position]
        try:
            attributes = tagged(msgspec.structs.asdict(original))
        except TypeError as error:
            raise StoreError(
                f"{self._store.name}: '{original.id}' could not be restored, since {error}."
                " Nothing was changed."
            ) from error
        return msgspec.msgpack.encode(_Saved(position, attributes, witnesses))

    def _require_same_store(self, saves: "list[_Saved]") -> None:
        """Anonymous adapters of one class share a journal, but must not swap records."""
        witnesses = {identity for saved in saves for identity in saved.witnesses}
        records = self._contents.records.values()
        if witnesses and records and witnesses.isdisjoint(r.identity for r in records):
            raise StoreError(
                f"That commit seems to be another {self._store.name}'s: none of the memories that"
                " it left are here. Give each adapter a `name`, to keep their journals apart."
            )


class _Saved(msgspec.Struct, tag=1, tag_field="version"):
    position: int
    attributes: Any
    witnesses: list[str]
    """The identities of some memories that stayed."""

    @property
    def record(self) -> MemoryRecord:
        return MemoryRecord(**untagged(self.attributes))


_decode_saved = msgspec.msgpack.Decoder(_Saved).decode


def _checked_copy(original: MemoryRecord) -> MemoryRecord:
    if not isinstance(original, MemoryRecord):
        raise TypeError(f"a {type(original).__name__} is not a MemoryRecord")
    if original.__struct_fields__ != MemoryRecord.__struct_fields__:
        raise TypeError("undo could not restore the fields of a subclass: put them in `extra`")
    attributes = msgspec.structs.asdict(original)
    attributes |= {name: parse_time(attributes[name]) for name in _TIMES}
    # As JSON values, which compare plainly and are not changed behind our back.
    attributes |= {n: msgspec.json.decode(encode(attributes[n] or {})) for n in _FIELD_HOLDERS}
    attributes |= {"id": str(original.id), "tags": original.tags or [], "stored_id": None}
    record = msgspec.convert(attributes, MemoryRecord)
    if len(record.content) > MAX_MEMORY_CHARS:
        raise ValueError(f"its text is over the limit of {MAX_MEMORY_CHARS:,} characters")
    if (record.access_count or 0) < 0 or not math.isfinite(record.confidence or 0):
        raise ValueError("its access count is negative, or its confidence is not a number")
    encode(record)
    return record


def _updated(original: MemoryRecord, live: MemoryRecord, new: MemoryRecord) -> MemoryRecord:
    """The adapter's record with only the changed attributes replaced, times in its own form."""
    changes = {n: getattr(new, n) for n in _WRITABLE if getattr(new, n) != getattr(live, n)}
    example = next(filter(None, (getattr(original, name) for name in _TIMES)), None)
    for name in changes.keys() & _TIMES:
        if changes[name] and isinstance(example, int | float):
            changes[name] = type(example)(changes[name] / milliseconds_per_unit(example))
    for name in changes.keys() & _FIELD_HOLDERS:
        own, read = getattr(original, name) or {}, getattr(live, name)
        same = {key: own[key] for key in own if changes[name].get(key, ...) == read.get(key)}
        changes[name] = deepcopy(changes[name]) | same
    return replace(original, **changes)
