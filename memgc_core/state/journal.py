"""The record of every commit, with all that is needed to undo it."""

from collections.abc import Collection, Sequence
from typing import Any, Literal

import msgspec

from memgc_core.errors import UsageError
from memgc_core.records import MemoryRecord, encode
from memgc_core.state.database import Database

Action = Literal["remove", "update", "restore"]
Status = Literal["pending", "done", "undone"]

_decode_record = msgspec.json.Decoder(MemoryRecord).decode
_ENTRY_COLUMNS = "action, kind, reason, record, after, keeper_id, forgets, saved, reverts, reverted"


class Entry(msgspec.Struct, gc=False):
    """One record's part in a commit."""

    action: Action
    kind: str
    """What led to it: the kind of a finding or decision, or "merged"."""
    reason: str
    record: MemoryRecord
    """As it was before."""
    after: MemoryRecord | None = None
    """As an update leaves it, or as a restore does if it comes back under another id."""
    keeper_id: str | None = None
    """The memory in whose favour it was removed."""
    forgets: str | None = None
    """The key of its text, if a person removed the last copy."""
    saved: bytes | None = None
    reverts: int | None = None
    """In an undo, the entry that this one takes back."""
    reverted: bool = False
    id: int = 0


class Commit(msgspec.Struct, frozen=True):
    kind: str
    """The command that made it: prune, review, remove, pin, unpin, undo or restore."""
    at: int
    health_before: int | None = None
    health_after: int | None = None
    status: Status = "pending"
    number: int | None = None
    """Counts from 1 in each store."""
    id: int = 0
    removed: int = 0
    updated: int = 0
    restored: int = 0
    """How many of the removed memories are back."""


class Journal:
    def __init__(self, database: Database) -> None:
        self.database = database

    def commits(self) -> list[Commit]:
        """Newest first, with any that a crash left pending."""
        count = "(SELECT count(*) FROM entries WHERE commit_id = c.id AND action = {})"
        counts = (count.format(f) for f in ("'remove'", "'update'", "'remove' AND reverted = 1"))
        rows = self.database.query(
            f"SELECT kind, at, health_before, health_after, status, number, id, {', '.join(counts)}"
            " FROM commits c WHERE part = ? ORDER BY id DESC",
            self.database.part,
        )
        return [Commit(*row) for row in rows]

    def numbered(self, number: int, store_name: str) -> Commit:
        for commit in self.commits():
            if commit.number == number:
                return commit
        raise UsageError(f"{store_name} has no commit {number}.")

    def entries(self, commit: Commit) -> list[Entry]:
        return self._entries("commit_id = ?", commit.id)

    def light_entries(self) -> list[Entry]:
        """Every commit's entries, without what the store saved, which is most of their size."""
        mine = "commit_id IN (SELECT id FROM commits WHERE part = ?)"
        return self._entries(mine, self.database.part, saved="NULL")

    def with_ids(self, ids: Collection[int]) -> list[Entry]:
        return self._entries("id IN (SELECT value FROM json_each(?))", encode(list(ids)).decode())

    def entries_about(self, ids: Collection[str]) -> list[Entry]:
        """Entries of landed commits that can still be taken back, oldest first."""
        return self._entries(
            "NOT reverted AND record_id IN (SELECT value FROM json_each(?)) AND commit_id IN"
            " (SELECT id FROM commits WHERE part = ? AND status != 'pending')",
            encode(list(ids)).decode(),
            self.database.part,
        )

    def by_commit(self, entry_ids: Collection[int]) -> dict[int, list[int]]:
        """These entries' ids, under the numbers of their commits."""
        rows = self.database.query(
            "SELECT number, e.id FROM entries e JOIN commits c ON c.id = commit_id"
            " WHERE e.id IN (SELECT value FROM json_each(?)) ORDER BY e.id",
            encode(list(entry_ids)).decode(),
        )
        grouped: dict[int, list[int]] = {}
        for number, id in rows:
            grouped.setdefault(number, []).append(id)
        return grouped

    def receipt(self, commit: Commit) -> bytes | None:
        rows = self.database.query("SELECT receipt FROM commits WHERE id = ?", commit.id)
        return rows[0][0] if rows else None

    def forgotten(self) -> dict[str, int]:
        return dict(
            self.database.query(
                "SELECT forgets, max(at) FROM entries JOIN commits c ON c.id = commit_id"
                " WHERE forgets IS NOT NULL AND NOT reverted AND part = ? AND status != 'pending'"
                " GROUP BY forgets",
                self.database.part,
            )
        )

    def begin(self, commit: Commit, entries: Sequence[Entry], receipt: bytes | None) -> Commit:
        """Make a write's entries durable, before the store is changed."""
        part = self.database.part
        with self.database.writing() as db:
            number = None
            if entries[0].reverts is None:
                last = "SELECT coalesce(max(number), 0) + 1 FROM commits WHERE part = ?"
                (number,) = db.execute(last, (part,)).fetchone()
            health = commit.health_before, commit.health_after
            id = db.execute(
                "INSERT INTO commits VALUES (NULL, ?, ?, ?, ?, 'pending', ?, ?, ?)",
                (part, number, commit.kind, commit.at, *health, receipt),
            ).lastrowid
            db.executemany(
                f"INSERT INTO entries (commit_id, record_id, {_ENTRY_COLUMNS})"
                " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0)",
                ((id, entry.record.id, *_row(entry)) for entry in entries),
            )
        return msgspec.structs.replace(commit, id=id, number=number)

    def finish(self, commit: Commit, unwritten: Collection[int] = ()) -> None:
        """Note that the write has landed, but for the entries with these ids."""
        with self.database.writing() as db:
            self._drop_entries(db, unwritten)
            if commit.number is not None:
                db.execute("UPDATE commits SET status = 'done' WHERE id = ?", (commit.id,))
                return
            taken_back = "SELECT reverts FROM entries WHERE commit_id = ?"
            db.execute(f"UPDATE entries SET reverted = 1 WHERE id IN ({taken_back})", (commit.id,))
            db.execute(
                "UPDATE commits SET status = 'undone' WHERE part = ? AND status = 'done' AND NOT"
                " EXISTS (SELECT 1 FROM entries WHERE commit_id = commits.id AND NOT reverted)",
                (self.database.part,),
            )
            self._drop_commit(db, commit)

    def amend(self, entries: Sequence[Entry]) -> None:
        """Note what these updates came to in the end."""
        with self.database.writing() as db:
            rows = [(encode(entry.after), entry.id) for entry in entries]
            db.executemany("UPDATE entries SET after = ? WHERE id = ?", rows)

    def abandon(self, commit: Commit) -> None:
        """Forget a write that never reached the store."""
        with self.database.writing() as db:
            self._drop_commit(db, commit)

    def mark_reverted(self, entries: Sequence[Entry]) -> None:
        """Note that these entries need no undoing, because the store is already as it was."""
        with self.database.writing() as db:
            db.executemany(
                "UPDATE entries SET reverted = 1 WHERE id = ?", [(e.id,) for e in entries]
            )

    def mark_undone(self, commit: Commit) -> None:
        with self.database.writing() as db:
            db.execute("UPDATE commits SET status = 'undone' WHERE id = ?", (commit.id,))

    def disown(self, ids: Collection[str], *, drop_receipts: bool) -> None:
        """Stop naming these memories as the ones for which others were removed."""
        landed, part = "part = ? AND status != 'pending'", self.database.part
        with self.database.writing() as db:
            db.execute(
                "UPDATE entries SET reason = replace(reason, ' ' || keeper_id || '.', ?),"
                " keeper_id = NULL WHERE keeper_id IN (SELECT value FROM json_each(?))"
                f" AND commit_id IN (SELECT id FROM commits WHERE {landed})",
                (" a memory that was erased.", encode(list(ids)).decode(), part),
            )
            if drop_receipts:
                db.execute(f"UPDATE commits SET receipt = NULL WHERE {landed}", (part,))

    def erase(self, entry_ids: Collection[int]) -> None:
        """Remove entries for good, also from the file's free pages."""
        with self.database.writing() as db:
            self._drop_entries(db, entry_ids)
            db.execute("DELETE FROM commits WHERE id NOT IN (SELECT commit_id FROM entries)")
        self.database.compact()

    def _entries(self, condition: str, *values: object, saved: str = "saved") -> list[Entry]:
        columns = _ENTRY_COLUMNS.replace("saved", saved)
        sql = f"SELECT {columns}, id FROM entries WHERE {condition} ORDER BY id"
        rows = self.database.query(sql, *values)
        with self.database.explaining("read"):
            return [
                Entry(action, kind, why, _decode_record(old), new and _decode_record(new), *rest)
                for action, kind, why, old, new, *rest in rows
            ]

    @staticmethod
    def _drop_entries(db: Any, ids: Collection[int]) -> None:
        chosen, values = "id IN (SELECT value FROM json_each(?))", (encode(list(ids)).decode(),)
        # A receipt holds the same text, and describes a write that the entries no longer do.
        owners = f"SELECT commit_id FROM entries WHERE {chosen}"
        db.execute(f"UPDATE commits SET receipt = NULL WHERE id IN ({owners})", values)
        db.execute(f"DELETE FROM entries WHERE {chosen}", values)

    @staticmethod
    def _drop_commit(db: Any, commit: Commit) -> None:
        db.execute("DELETE FROM entries WHERE commit_id = ?", (commit.id,))
        db.execute("DELETE FROM commits WHERE id = ?", (commit.id,))


def _row(e: Entry) -> tuple[object, ...]:
    before, after = encode(e.record), e.after and encode(e.after)
    return e.action, e.kind, e.reason, before, after, e.keeper_id, e.forgets, e.saved, e.reverts
