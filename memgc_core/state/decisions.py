"""Stored decisions: *staged* until their commit, then *settled* for what they kept."""

from collections.abc import Callable, Collection, Iterable

import msgspec
from msgspec.structs import replace

from memgc_core.decisions import Reference, StoredDecision
from memgc_core.records import encode
from memgc_core.state.database import Database

_decode = msgspec.json.Decoder(StoredDecision).decode


class StoredDecisions:
    def __init__(self, database: Database) -> None:
        self._database = database

    def staged(self) -> list[StoredDecision]:
        """Those made on the part of the store that is open."""
        return self._decisions("staged WHERE part = ? ORDER BY key", self._database.part)

    def staged_anywhere(self) -> list[StoredDecision]:
        return self._decisions("staged WHERE store = ? ORDER BY part, key", self._database.store)

    def settled(self) -> list[StoredDecision]:
        return self._decisions("settled WHERE store = ? ORDER BY id", self._database.store)

    def all(self) -> list[StoredDecision]:
        # In this order, a decision that is settled between the two reads is seen twice, not missed.
        return self.staged_anywhere() + self.settled()

    def stage(self, decisions: Iterable[StoredDecision], unstage: Iterable[str] = ()) -> None:
        store, part = self._database.store, self._database.part
        with self._database.writing() as db:
            db.executemany(_UNSTAGE, ((part, key) for key in unstage))
            db.executemany(
                "INSERT OR REPLACE INTO staged VALUES (?, ?, ?, ?)",
                [(part, stored.key, store, encode(stored)) for stored in decisions],
            )

    def settle(self, decisions: Iterable[StoredDecision], unstage: Collection[str] = ()) -> None:
        """Remember for good what these decisions protect."""
        store = self._database.store
        lasting = [replace(v, remove=(), text=None) for v in decisions if v.protected]
        if not lasting and not unstage:
            return
        with self._database.writing() as db:
            db.executemany(_UNSTAGE, ((self._database.part, key) for key in unstage))
            db.executemany(
                "INSERT INTO settled VALUES (NULL, ?, ?)", [(store, encode(v)) for v in lasting]
            )

    def withdraw_removals(self, ids: Collection[str]) -> None:
        """Take these memories out of approvals that are not yet committed."""

        def revised(stored: StoredDecision) -> StoredDecision | None:
            remove = tuple(reference for reference in stored.remove if reference.id not in ids)
            return replace(stored, remove=remove) if remove or not stored.remove else None

        self._revise("staged", revised)

    def withdraw_edits(self, matches: Callable[[str], bool]) -> None:
        self._revise("staged", lambda v: None if v.text and matches(v.text) else v)

    def forget(self, matches: Callable[[StoredDecision, Reference], bool]) -> None:
        """Take back what was decided about some memories."""

        def revised(stored: StoredDecision) -> StoredDecision | None:
            keep = tuple(r for r in stored.protected if not matches(stored, r))
            if keep == stored.protected:
                return stored
            # What is left only keeps: a removal does not stand without its reason.
            return StoredDecision(stored.key, stored.kind, "reject", keep=keep) if keep else None

        self._revise("staged", revised)
        self._revise("settled", revised)

    def _revise(
        self, table: str, revised: Callable[[StoredDecision], StoredDecision | None]
    ) -> None:
        if not self._database.exists():
            return
        key = "part, key" if table == "staged" else "store, id"
        with self._database.writing() as db:
            sql = f"SELECT verdict, {key} FROM {table} WHERE store = ?"
            for blob, *row in db.execute(sql, (self._database.store,)).fetchall():
                old = _decode(blob)
                if (new := revised(old)) is None:
                    db.execute(f"DELETE FROM {table} WHERE ({key}) = (?, ?)", row)
                elif new != old:
                    sql = f"UPDATE {table} SET verdict = ? WHERE ({key}) = (?, ?)"
                    db.execute(sql, (encode(new), *row))

    def _decisions(self, source: str, value: str) -> list[StoredDecision]:
        rows = self._database.query(f"SELECT verdict FROM {source}", value)
        with self._database.explaining("read"):
            return [_decode(stored) for (stored,) in rows]


_UNSTAGE = "DELETE FROM staged WHERE part = ? AND key = ?"
