"""Stored decisions: *staged* until their commit, then *settled* for what they kept."""

import sqlite3
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache

import msgspec
from msgspec.structs import replace

from memgc_core.decisions import RESTORED, Reference, StoredDecision, matches
from memgc_core.records import MemoryRecord, encode
from memgc_core.state.database import Database
from memgc_core.state.sources import Found, Source, Sources
from memgc_core.stores.base import Store

_TABLES = ("staged", "settled")
"""In this order, a decision that is settled between two reads is seen twice, and never missed."""
_UNSTAGE = "DELETE FROM staged WHERE part = ? AND key = ?"

_decode = msgspec.json.Decoder(StoredDecision).decode

Revision = Callable[[StoredDecision], StoredDecision | None]


class StoredDecisions:
    """Where a method takes the store's `records`, it also finds what was decided about them by
    another path or file name. It reads them only if there is such a decision."""

    def __init__(self, store: Store, database: Database) -> None:
        self._database, self._sources = database, Sources(store, database)

    def staged(self) -> list[StoredDecision]:
        """Those made on the part of the store that is open."""
        return _read(self._database, "staged WHERE part = ? ORDER BY key", self._database.part)

    def settled(self, records: Iterable[MemoryRecord]) -> list[StoredDecision]:
        return self._about(records, ["settled"])

    def all(self, records: Iterable[MemoryRecord]) -> list[StoredDecision]:
        return self._about(records, _TABLES)

    def stage(
        self, changes: Mapping[str, StoredDecision | None], ours: Mapping[str, int]
    ) -> dict[str, int]:
        """Save or clear the decisions with these keys. Returns the stamps of those it saved.

        `ours` has the stamps of the rows that the caller knows. If another window has since kept
        a memory under one of these keys, that is never lost: it stays staged, or is settled when
        the new decision also keeps something.
        """
        store, part = self._database.store, self._database.part
        with self._database.writing() as db:
            at, changes = time.time_ns(), dict(changes)
            for theirs in self._saved_by_others(db, changes, ours):
                new = changes[theirs.key]
                if new and new.protects_all_of(theirs):
                    continue
                if new and new.keep:
                    self._insert_settled(db, [theirs])
                else:
                    del changes[theirs.key]
            db.executemany(_UNSTAGE, ((part, key) for key, new in changes.items() if not new))
            db.executemany(
                "INSERT OR REPLACE INTO staged VALUES (?, ?, ?, ?)",
                [
                    (part, k, store, encode(replace(new, at=at)))
                    for k, new in changes.items()
                    if new
                ],
            )
        return {key: at for key, new in changes.items() if new}

    def settle(
        self, decisions: Iterable[StoredDecision], unstage: Mapping[str, int] | None = None
    ) -> None:
        """Remember for good what these decisions protect, and clear the rows with these stamps."""
        lasting, unstage = [d for d in decisions if d.protected], unstage or {}
        if not lasting and not unstage:
            return
        with self._database.writing() as db:
            theirs = {decision.key for decision in self._saved_by_others(db, unstage, unstage)}
            db.executemany(_UNSTAGE, ((self._database.part, k) for k in unstage.keys() - theirs))
            self._insert_settled(db, lasting)

    def withdraw_edits(self, is_wanted: Callable[[str], bool]) -> None:
        _revise(self._sources.own, "staged", lambda d: None if d.text and is_wanted(d.text) else d)

    def erase(self, means_them: Callable[[Reference, bool], bool]) -> None:
        """Drop each decision that names these memories. What else it kept stays kept.

        The test is also told whether the decision was made by this path.
        """
        for source in self._sources.of_same_files():
            if source.database.exists():
                _erase(source, means_them)

    def forget(
        self,
        wanted: Collection[MemoryRecord],
        records: Sequence[MemoryRecord],
        applies: Callable[[StoredDecision], bool],
    ) -> None:
        """Take the `wanted` ones among the store's records out of the decisions that keep them."""
        ids = {record.id for record in wanted}
        for source in (self._sources.own, *self._sources.others()):
            decisions = list(filter(applies, _filed_in(source, _TABLES)))
            found = self._sources.find(source, _references(decisions), records)
            released = {r for r, meant in found.items() if any(m.id in ids for m in meant)}
            if source.is_own:
                released.update(reference for _, _, reference in matches(decisions, wanted))
            for table in _TABLES if released else ():
                _revise(source, table, lambda d: d.without(released) if applies(d) else d)  # noqa: B023

    def _about(
        self, records: Iterable[MemoryRecord], tables: Sequence[str]
    ) -> list[StoredDecision]:
        sources, listed = self._sources, cache(lambda: list(records))
        result = []
        for source in (sources.own, *sources.others()):
            decisions = _filed_in(source, tables)
            if source.is_own:
                result += decisions
            if (sources.is_markdown or not source.is_own) and (named := _references(decisions)):
                found = sources.find(source, named, listed())
                result += (new for d in decisions for new in _repointed(d, found, source))
        return result

    def _saved_by_others(
        self, db: sqlite3.Connection, keys: Collection[str], ours: Mapping[str, int]
    ) -> list[StoredDecision]:
        """The staged decisions with these keys that protect something and are not the caller's."""
        rows = db.execute(
            "SELECT verdict FROM staged WHERE part = ? AND key IN (SELECT value FROM json_each(?))",
            (self._database.part, encode(list(keys)).decode()),
        )
        saved = (_decode(blob) for (blob,) in rows)
        return [d for d in saved if d.at != ours.get(d.key) and d.protected]

    def _insert_settled(self, db: sqlite3.Connection, decisions: list[StoredDecision]) -> None:
        at = time.time_ns()
        lasting = (replace(d, remove=(), text=None, at=at, seen=0) for d in decisions)
        rows = [(self._database.store, encode(decision)) for decision in lasting]
        db.executemany("INSERT INTO settled VALUES (NULL, ?, ?)", rows)


def _read(database: Database, rows: str, value: str) -> list[StoredDecision]:
    blobs = database.query(f"SELECT verdict FROM {rows}", value)
    with database.explaining("read"):
        return [_decode(blob) for (blob,) in blobs]


def _row_key(table: str) -> str:
    return "part, key" if table == "staged" else "store, id"


def _filed_in(source: Source, tables: Sequence[str]) -> list[StoredDecision]:
    queries = (f"{table} WHERE store = ? ORDER BY {_row_key(table)}" for table in tables)
    return [d for rows in queries for d in _read(source.database, rows, source.store)]


def _references(decisions: Iterable[StoredDecision]) -> set[Reference]:
    return {reference for decision in decisions for reference in decision.protected}


def _repointed(decision: StoredDecision, found: Found, source: Source) -> Iterator[StoredDecision]:
    """What a decision protects, with references to the records that were found for it."""
    records = [record for reference in decision.protected for record in found.get(reference, ())]
    references = tuple(map(Reference.keeping, records))
    bare = StoredDecision(decision.key, decision.kind, decision.answer, at=decision.at)
    if not decision.keep:
        yield from (replace(bare, chosen=reference) for reference in references)
    elif references:
        yield replace(bare, keep=references + (decision.protected if source.is_own else ()))


def _erase(source: Source, means_them: Callable[[Reference, bool], bool]) -> None:
    with source.database.writing() as db:
        for table in _TABLES:
            key = _row_key(table)
            sql = f"SELECT verdict, {key} FROM {table} WHERE store = ?"
            for blob, *row in db.execute(sql, (source.store,)).fetchall():
                old = _decode(blob)
                named = filter(None, (*old.remove, *old.keep, old.chosen))
                if not (theirs := {r for r in named if means_them(r, source.is_own)}):
                    continue
                db.execute(f"DELETE FROM {table} WHERE ({key}) = (?, ?)", row)
                if keep := tuple(r for r in old.protected if r not in theirs):
                    name = old.key if old.kind == RESTORED else old.kind  # Other keys hold ids.
                    rest = StoredDecision(name, old.kind, "reject", keep=keep, at=old.at)
                    db.execute(
                        "INSERT INTO settled VALUES (NULL, ?, ?)", (source.store, encode(rest))
                    )


def _revise(source: Source, table: str, revised: Revision) -> None:
    if not source.database.exists():
        return
    key = _row_key(table)
    with source.database.writing() as db:
        sql = f"SELECT verdict, {key} FROM {table} WHERE store = ?"
        for blob, *row in db.execute(sql, (source.store,)).fetchall():
            old = _decode(blob)
            if (new := revised(old)) is None:
                db.execute(f"DELETE FROM {table} WHERE ({key}) = (?, ?)", row)
            elif new != old:
                sql = f"UPDATE {table} SET verdict = ? WHERE ({key}) = (?, ?)"
                db.execute(sql, (encode(new), *row))
