"""The tables of the state file, and how each released format becomes the next.

A file is migrated by the first write to it, so every read must also work on the older formats.
"""

import sqlite3

FORMAT_VERSION = 2

_SUGGESTIONS = """
CREATE TABLE suggestions (
    store TEXT NOT NULL, memory TEXT NOT NULL, variant TEXT NOT NULL, body BLOB NOT NULL,
    PRIMARY KEY (store, memory, variant)
) WITHOUT ROWID"""

SCHEMA = f"""
CREATE TABLE commits (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    part TEXT NOT NULL,
    number INTEGER,            -- NULL for an undo, whose row goes once it has landed
    kind TEXT NOT NULL,
    at INTEGER NOT NULL,
    status TEXT NOT NULL,      -- pending, done or undone
    health_before INTEGER,
    health_after INTEGER,
    receipt BLOB
);
CREATE TABLE entries (
    id INTEGER PRIMARY KEY,
    commit_id INTEGER NOT NULL,
    action TEXT NOT NULL,      -- remove, update or restore
    record_id TEXT NOT NULL,
    kind TEXT NOT NULL,
    reason TEXT NOT NULL,
    record BLOB NOT NULL,
    after BLOB,
    keeper_id TEXT,
    forgets TEXT,
    saved BLOB,
    reverts INTEGER,
    reverted INTEGER NOT NULL
);
CREATE INDEX entries_by_commit ON entries (commit_id, action, reverted);
CREATE INDEX entries_forgotten ON entries (forgets) WHERE forgets IS NOT NULL;
CREATE TABLE staged (
    part TEXT NOT NULL, key TEXT NOT NULL, store TEXT NOT NULL, verdict BLOB NOT NULL,
    PRIMARY KEY (part, key)
) WITHOUT ROWID;
CREATE TABLE settled (id INTEGER PRIMARY KEY, store TEXT NOT NULL, verdict BLOB NOT NULL);
CREATE TABLE recalls (
    store TEXT NOT NULL, memory TEXT NOT NULL, count INTEGER NOT NULL, last INTEGER NOT NULL,
    written_count INTEGER NOT NULL DEFAULT 0,
    written_last INTEGER NOT NULL DEFAULT 0,
    accessed_before INTEGER NOT NULL DEFAULT 0,
    restated INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (store, memory)
) WITHOUT ROWID;
{_SUGGESTIONS};
PRAGMA user_version = {FORMAT_VERSION};
"""

_STEPS_FROM = {
    1: (
        "DROP TABLE pruned_scopes",
        "ALTER TABLE recalls ADD written_count INTEGER NOT NULL DEFAULT 0",
        "ALTER TABLE recalls ADD written_last INTEGER NOT NULL DEFAULT 0",
        "ALTER TABLE recalls ADD accessed_before INTEGER NOT NULL DEFAULT 0",
        "ALTER TABLE recalls ADD restated INTEGER NOT NULL DEFAULT 0",
        _SUGGESTIONS,
    ),
}


def version_of(connection: sqlite3.Connection) -> int:
    """Raises `sqlite3.DatabaseError` for a format that this release cannot read."""
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > FORMAT_VERSION:
        raise sqlite3.DatabaseError("a newer memgc wrote it")
    if version < 1:
        raise sqlite3.DatabaseError("it is empty or not memgc's")
    return version


def migrate(connection: sqlite3.Connection) -> None:
    """Bring the file up to date, within the connection's open transaction."""
    for version in range(version_of(connection), FORMAT_VERSION):
        for step in _STEPS_FROM[version]:
            connection.execute(step)
        connection.execute(f"PRAGMA user_version = {version + 1}")
