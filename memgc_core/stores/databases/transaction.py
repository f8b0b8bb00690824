"""One write to a database: what is saved for undo, and the order that makes a crash harmless."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, TypeVar

import msgspec

from memgc_core.errors import StoreChangedError, StoreError
from memgc_core.records import MemoryRecord
from memgc_core.stores.base import Changes, Prepared, Transaction
from memgc_core.stores.databases.failures import explained, refusal_error
from memgc_core.stores.databases.mem0 import Entities
from memgc_core.stores.databases.payloads import difference
from memgc_core.stores.databases.restores import Restores, Saved
from memgc_core.stores.databases.rows import Dump, Patch, Row, Writer
from memgc_core.stores.mapping import UnreadableError

if TYPE_CHECKING:
    from memgc_core.stores.databases.store import DatabaseStore

_FORMAT = 1
"""The first byte of `Saved` and `Receipt`, which are MessagePack after it."""


class Receipt(msgspec.Struct, frozen=True):
    """What it takes to mend a write that was cut short, and to revert its updates exactly."""

    deleted: list[str]
    restored: dict[str, tuple[str, int | None]]
    """The identity and `Saved.created_at` of each, under the id that it comes back with."""
    inverses: dict[str, str]
    """For each updated id, the `Patch` that undoes the update, as JSON."""
    renamed: list[str] = []
    """The fresh ids among `restored`."""


_Stored = TypeVar("_Stored", Saved, Receipt)


class DatabaseTransaction(Transaction):
    def __init__(self, store: "DatabaseStore", database: Writer) -> None:
        self._store = store
        self._database = database
        self._rows: dict[str, Row] = {}
        self._patches: dict[str, dict[str, Patch]] = {}
        self._restores: dict[str, list[Saved]] = {}
        self._deletes: dict[str, list[str]] = {}

    def fetch(self, ids: Collection[str]) -> dict[str, MemoryRecord]:
        with explained(self._store.location):
            rows = self._get(ids)
        self._rows |= rows
        return {key: record for key, row in rows.items() if (record := self._record(key, row))}

    def prepare(self, changes: Changes) -> Prepared:
        with explained(self._store.location, "write"):
            # What an earlier commit did can be taken back, even where a new one would be refused.
            if not (changes.restore or changes.reverts):
                self._check_allowed(changes)
            inverses = self._prepare_updates(changes)
            restores = Restores(self._store, self._database)
            restores.plan([(item.record, _decode(item.saved, Saved)) for item in changes.restore])
            saved = self._prepare_deletes(changes.delete)
        self._restores = restores.rows
        receipt = Receipt(list(saved), restores.expected, inverses, [*restores.renamed.values()])
        return Prepared(
            saved=saved,
            refused=restores.refused,
            renamed=restores.renamed,
            receipt=_encode(receipt),
            notes=restores.notes,
        )

    def apply(self) -> None:
        # Links are added before their memory and removed after it. All that a crash can leave is
        # then a link to nothing, which `recover` removes.
        database = self._database
        with explained(self._store.location, "write"):
            if not database.atomic:
                self._check_unchanged()
            for collection, patches in self._patches.items():
                database.patch(collection, patches)
            for collection, restores in self._restores.items():
                Entities(database, collection).relink({s.row.key: s.links for s in restores})
                database.insert(collection, [saved.row for saved in restores])
                database.backdate(
                    collection, {s.row.key: s.created_at for s in restores if s.created_at}
                )
            for collection, keys in self._deletes.items():
                database.delete(collection, keys)
                Entities(database, collection).unlink(set(keys))
            database.commit()

    def recover(self, receipt: bytes) -> bool | None:
        write = _decode(receipt, Receipt)
        with explained(self._store.location, "write"):
            if self._database.atomic:
                # The journal's entries cannot show a row that came back under a fresh id.
                fresh = self.fetch(write.renamed).values()
                return any(r.identity == write.restored[r.id][0] for r in fresh) or None
            ids = [*write.deleted, *write.restored]
            rows = self._get(ids)
            absent = self._store.keys_by_collection(key for key in ids if key not in rows)
            for collection, keys in absent.items():
                Entities(self._database, collection).unlink(set(keys))
            created: dict[str, dict[str, int]] = defaultdict(dict)
            for record_id, (identity, created_at) in write.restored.items():
                record = self._record(record_id, rows[record_id]) if record_id in rows else None
                if created_at and record and record.identity == identity:
                    collection, key = self._store.locate(record_id)
                    created[collection][key] = created_at
            for collection, times in created.items():
                self._database.backdate(collection, times)
        return None

    def _prepare_updates(self, changes: Changes) -> dict[str, str]:
        exact = _decode(changes.reverts, Receipt).inverses if changes.reverts else {}
        examples = {
            name: self._store.payloads_of(name).examples(
                self._rows[self._store.id_of(name, key)] for key in keys
            )
            for name, keys in self._store.keys_by_collection(self._rows).items()
        }
        self._patches, inverses = defaultdict(dict), {}
        for new in changes.update:
            collection, key = self._store.locate(new.id)
            row = self._rows[new.id]
            old = self._store.record(collection, row)
            patch = Patch(**json.loads(exact[new.id])) if new.id in exact else None
            if patch is None or self._patched(new.id, patch) != new:
                payloads = self._store.payloads_of(collection)
                patch = payloads.patch(row.payload, old, new, examples[collection])
            if patch.assign or patch.remove:
                self._patches[collection][key] = patch
                inverse = difference(patch.applied_to(row.payload), row.payload)
                inverses[new.id] = json.dumps(msgspec.structs.asdict(inverse))
        return inverses

    def _prepare_deletes(self, ids: list[str]) -> dict[str, bytes]:
        self._deletes, saved = self._store.keys_by_collection(ids), {}
        for collection, keys in self._deletes.items():
            links = Entities(self._database, collection).links_to(set(keys))
            for dump in self._database.dump(collection, keys):
                record_id = self._store.id_of(collection, dump.key)
                created_at = self._rows[record_id].created_at
                saved[record_id] = _encode(Saved(dump, created_at, links.get(dump.key, [])))
        if saved.keys() != set(ids):
            raise self._changed()
        return saved

    def _check_unchanged(self) -> None:
        """Without locks, look once more at every row that the write relies on."""
        self._database.check_exclusive()
        restoring = [
            self._store.id_of(collection, saved.row.key)
            for collection, restores in self._restores.items()
            for saved in restores
        ]
        live = self._get([*self._rows, *restoring])
        if live.keys() != self._rows.keys() or any(
            row != live[key] and _as_json(row) != _as_json(live[key])
            for key, row in self._rows.items()
        ):
            raise self._changed()

    def _check_allowed(self, changes: Changes) -> None:
        ids = [*changes.delete, *(record.id for record in changes.update)]
        for collection in self._store.keys_by_collection(ids):
            if reason := self._database.refusal(collection):
                raise refusal_error(self._store.name, reason)
        for new in changes.update:
            old = self._store.record(self._store.locate(new.id)[0], self._rows[new.id])
            self._check_writable(old, new)

    def _check_writable(self, old: MemoryRecord, new: MemoryRecord) -> None:
        for attribute in old.__struct_fields__:
            before, after = getattr(old, attribute), getattr(new, attribute)
            if attribute not in self._store.writable and before != after:
                raise StoreError(
                    f"memgc cannot change a memory's {attribute} in {self._store.name}."
                )

    def _patched(self, record_id: str, patch: Patch) -> MemoryRecord | None:
        row = self._rows[record_id]
        payload = patch.applied_to(row.payload)
        return self._record(record_id, msgspec.structs.replace(row, payload=payload))

    def _record(self, record_id: str, row: Row) -> MemoryRecord | None:
        with suppress(UnreadableError):
            return self._store.record(self._store.locate(record_id)[0], row)
        return None

    def _get(self, ids: Iterable[str]) -> dict[str, Row]:
        found = self._store.get_rows(self._database, ids)
        return {self._store.id_of(name, r.key): r for name, rows in found.items() for r in rows}

    def _changed(self) -> StoreChangedError:
        return StoreChangedError(f"Another program changed {self._store.name} during the write.")


def _as_json(row: Row) -> bytes:
    """Equal even for rows that hold a NaN."""
    return msgspec.json.encode(row, order="sorted")


def _encode(value: Saved | Receipt) -> bytes:
    return bytes([_FORMAT]) + msgspec.msgpack.encode(value)


def saved_row(saved: bytes) -> Dump:
    return _decode(saved, Saved).row


def _decode(data: bytes, kind: type[_Stored]) -> _Stored:
    if data[0] > _FORMAT:
        raise StoreError("This commit was made by a newer memgc. Upgrade memgc to undo it.")
    return msgspec.msgpack.decode(data[1:], type=kind)
