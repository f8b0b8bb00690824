"""Stored decisions: *staged* until their commit, then *settled* for what they kept."""

from collections.abc import Callable, Collection, Iterable

import msgspec
from msgspec.structs import replace

from memgc_core.records import encode
from memgc_core.state.database import Database
from memgc_core.verdicts import Reference, Verdict

_decode = msgspec.json.Decoder(Verdict).decode


class Decisions:
    def __init__(self, database: Database) -> None:
        self._database = database

    def staged(self) -> list[Verdict]:
        return list(self._load("staged", "key").values())

    def settled(self) -> list[Verdict]:
        return list(self._load("settled", "id").values())

    def all(self) -> list[Verdict]:
        # In this order, a decision that is settled between the two reads is seen twice, not missed.
        return self.staged() + self.settled()

    def stage(self, verdicts: Iterable[Verdict], unstage: Iterable[str] = ()) -> None:
        store = self._database.store
        with self._database.writing() as db:
            db.executemany(_UNSTAGE, ((store, key) for key in unstage))
            db.executemany(
                "INSERT OR REPLACE INTO staged VALUES (?, ?, ?)",
                [(store, verdict.key, encode(verdict)) for verdict in verdicts],
            )

    def settle(self, verdicts: Iterable[Verdict], unstage: Collection[str] = ()) -> None:
        """Remember for good what these verdicts protect."""
        store = self._database.store
        lasting = [replace(v, remove=(), text=None) for v in verdicts if v.protected]
        if not lasting and not unstage:
            return
        with self._database.writing() as db:
            db.executemany(_UNSTAGE, ((store, key) for key in unstage))
            db.executemany(
                "INSERT INTO settled VALUES (NULL, ?, ?)", [(store, encode(v)) for v in lasting]
            )

    def withdraw_removals(self, ids: Collection[str]) -> None:
        """Take these memories out of approvals that are not yet committed."""
        staged = [v for v in self.staged() if any(reference.id in ids for reference in v.remove)]
        left = [replace(v, remove=tuple(r for r in v.remove if r.id not in ids)) for v in staged]
        if staged:
            self.stage([v for v in left if v.remove], unstage=[v.key for v in staged])

    def forget(self, matches: Callable[[Verdict, Reference], bool]) -> int:
        """Take back what was decided about some memories. Returns how many verdicts it touched."""
        store, touched = self._database.store, 0
        for table, column in (("staged", "key"), ("settled", "id")):
            found = {
                name: verdict
                for name, verdict in self._load(table, column).items()
                if any(matches(verdict, reference) for reference in verdict.protected)
            }
            if not found:
                continue
            touched += len(found)
            where = f"WHERE store = ? AND {column} = ?"
            with self._database.writing() as db:
                for name, verdict in found.items():
                    # What is left only keeps: a removal does not stand without its reason.
                    keep = tuple(r for r in verdict.protected if not matches(verdict, r))
                    rest = encode(Verdict(verdict.key, verdict.kind, "reject", keep=keep))
                    if keep:
                        db.execute(f"UPDATE {table} SET verdict = ? {where}", (rest, store, name))
                    else:
                        db.execute(f"DELETE FROM {table} {where}", (store, name))
        return touched

    def _load(self, table: str, column: str) -> dict[object, Verdict]:
        sql = f"SELECT {column}, verdict FROM {table} WHERE store = ? ORDER BY {column}"
        rows = self._database.query(sql, self._database.store)
        with self._database.explaining("read"):
            return {name: _decode(verdict) for name, verdict in rows}


_UNSTAGE = "DELETE FROM staged WHERE store = ? AND key = ?"
