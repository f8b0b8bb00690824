"""Mem0's `history.db`, which keeps every text that a memory has had, and recent chat messages."""

import os
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from memgc_core.errors import StoreError, UsageError
from memgc_core.records import MemoryRecord, encode
from memgc_core.secrets import REDACTED, secret_spans, secret_values
from memgc_core.stores.base import Store

_WAIT_SECONDS = 30
_OWNERS = ("user_id", "agent_id", "run_id")
_AMONG = "memory_id IN (SELECT value FROM json_each(?))"


class Removed(NamedTuple):
    id: str
    """As Mem0 knows it."""
    record: MemoryRecord
    is_duplicate: bool
    """Whether the store still has its text, so that chat messages which say it may stay too."""


def mem0_id(store: Store, saved: bytes | None) -> str | None:
    """The id in Mem0 of the row that a journal saved; `None` if it is no memory of Mem0's."""
    from memgc_core.stores.databases import mem0
    from memgc_core.stores.databases.payloads import decode_payload
    from memgc_core.stores.databases.store import DatabaseStore
    from memgc_core.stores.databases.transaction import saved_row

    if not saved or not isinstance(store, DatabaseStore):
        return None
    row = saved_row(saved)
    return row.key if mem0.is_memory(decode_payload(row.payload)) else None


class History:
    """Nothing on disk links it to the vector store, so it is named or in Mem0's default place."""

    def __init__(self, named: str | os.PathLike[str] | None) -> None:
        default = Path(os.environ.get("MEM0_DIR") or "~/.mem0", "history.db")
        self.path = Path(os.path.expanduser(default if named is None else named))  # noqa: PTH111
        if named is not None and "history" not in self._tables():
            raise UsageError(
                f"{self.path} is not a history database of Mem0's. Nothing was erased."
            )

    def scrub(self, memories: Sequence[Removed]) -> set[str]:
        """Erase these memories, from the file's free pages too. Returns the ids that it had."""
        if not memories or "history" not in (tables := self._tables()):
            return set()
        ids = (encode([memory.id for memory in memories]).decode(),)
        try:
            with closing(self._connect()) as db:
                db.execute("PRAGMA secure_delete = ON")
                with db:
                    if not (found := _past_texts(db, ids)):
                        return set()
                    db.execute(f"DELETE FROM history WHERE {_AMONG}", ids)
                    if "messages" in tables:
                        _redact_messages(db, memories, found)
                db.execute("VACUUM")
                db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        except sqlite3.Error as error:
            raise StoreError(f"Cannot scrub {self.path}: {error}. The journal is kept.") from error
        return set(found)

    def notes(self, scrubbed: int, remaining: int) -> list[str]:
        """What was erased here, and what may remain."""
        erased = (
            f"Mem0's history of {scrubbed:,} of them is erased from {self.path}."
            " Its recent chat messages there may still say the same in other words."
        )
        left = (
            f"Mem0's history.db still has the text of {remaining:,} of them: memgc looked in"
            f" {self.path} and did not find them. Delete their rows from the table `history`"
            " by memory_id, and next time name the file with --mem0-history."
        )
        return [note for note, count in ((erased, scrubbed), (left, remaining)) if count]

    def _tables(self) -> set[str]:
        """Empty unless the file is there and has Mem0's columns."""
        if not os.path.isfile(self.path):  # noqa: PTH113
            return set()
        try:
            with closing(self._connect()) as db:
                columns = {name for _, name, *_ in db.execute("PRAGMA table_info(history)")}
                tables = {name for (name,) in db.execute("SELECT name FROM sqlite_master")}
        except sqlite3.OperationalError as error:
            raise StoreError(f"Cannot read {self.path}: {error}. Nothing was erased.") from error
        except sqlite3.DatabaseError:
            return set()
        return tables if {"memory_id", "old_memory", "new_memory"} <= columns else set()

    def _connect(self) -> sqlite3.Connection:
        uri = f"{self.path.absolute().as_uri()}?mode=rw"
        return sqlite3.connect(uri, uri=True, timeout=_WAIT_SECONDS)


def _past_texts(db: sqlite3.Connection, ids: tuple[str]) -> dict[str, set[str]]:
    """Every text that each memory has had."""
    found: dict[str, set[str]] = {}
    sql = f"SELECT memory_id, old_memory, new_memory FROM history WHERE {_AMONG}"
    for id, *texts in db.execute(sql, ids):
        found.setdefault(id, set()).update(filter(None, texts))
    return found


def _to_redact(memory: Removed, past: set[str]) -> set[str]:
    record = memory.record
    texts = past - {record.content} if memory.is_duplicate else past | {record.content}
    secrets = {text[start:end] for text in texts for start, end in secret_spans(text)}
    return {text.rstrip(". ") for text in texts} - {""} | secrets | secret_values(record)


def _redact_messages(
    db: sqlite3.Connection, memories: Sequence[Removed], past: dict[str, set[str]]
) -> None:
    """Only in the messages of each memory's owner: another user may have said the same."""
    texts_of: dict[tuple[str, ...], list[str]] = {}
    for memory in memories:
        fields = memory.record.metadata | memory.record.extra
        owner = tuple(str(fields.get(name) or "") for name in _OWNERS)
        if memory.id in past:
            texts_of.setdefault(owner, []).extend(_to_redact(memory, past[memory.id]))
    for texts in texts_of.values():
        texts.sort(key=len, reverse=True)
    for id, scope, old in db.execute("SELECT id, session_scope, content FROM messages").fetchall():
        named = dict(pair.partition("=")[::2] for pair in (scope or "").split("&"))
        new = old or ""
        for text in texts_of.get(tuple(unquote(named.get(name, "")) for name in _OWNERS), ()):
            new = new.replace(text, REDACTED)
        if old and new != old:
            db.execute("UPDATE messages SET content = ? WHERE id = ?", (new, id))
