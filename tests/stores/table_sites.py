"""Stores that are tables, each written by its owner's real library where that can be installed."""

import atexit
import json
import os
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from memgc_core.stores.base import Changes, Removed
from tests.stores.sites import CREATED, SITES, PostgresSite, Site, embed, ms

_NO_TELEMETRY = {
    "AGNO_TELEMETRY": "false",
    "CREWAI_DISABLE_TELEMETRY": "true",
    "CREWAI_DISABLE_TRACKING": "true",
    "CREWAI_TRACING_ENABLED": "false",
    "MEM0_TELEMETRY": "false",
    "OTEL_SDK_DISABLED": "true",
}
_processes = {}


def call(function, **arguments):
    """Runs a function of `owners/`. Each owner has one process, as some take seconds to import."""
    owner = function.partition("_")[0]
    if owner not in _processes or _processes[owner].poll() is not None:
        _processes[owner] = _start(is_node=owner == "mem0")
    print(json.dumps([function, arguments]), file=_processes[owner].stdin, flush=True)
    answer = _processes[owner].stdout.readline()
    assert answer, f"{function} failed with status {_processes[owner].wait()}"
    return json.loads(answer)


def _start(is_node):
    installed = Path(os.environ.get("MEMGC_TEST_OWNERS") or pytest.skip("no MEMGC_TEST_OWNERS"))
    scripts, home = Path(__file__).with_name("owners"), TemporaryDirectory()
    python = [installed / "python/bin/python", scripts / "serve.py"]
    environment = {"PATH": os.environ["PATH"], "HOME": home.name, "TMPDIR": os.getenv("TMPDIR", "")}
    process = subprocess.Popen(
        ["node", scripts / "serve.cjs"] if is_node else python,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        cwd=home.name,
        env=environment | _NO_TELEMETRY | {"NODE_PATH": str(installed / "node/node_modules")},
    )
    atexit.register(lambda: (process.kill(), process.wait(), home.cleanup()))
    return process


def remove(store, record):
    with store.transaction() as transaction:
        transaction.fetch([record.id])
        saved = transaction.prepare(Changes(delete=[record.id])).saved[record.id]
        transaction.apply()
    return saved


def put_back(store, record, saved):
    with store.transaction() as transaction:
        prepared = transaction.prepare(Changes(restore=[Removed(record, saved)]))
        transaction.apply()
    return prepared


def rows_in(path):
    """Every row of a SQLite file, with a full-text index as the words that it knows."""
    with closing(sqlite3.connect(path)) as connection:
        tables = dict(connection.execute("SELECT name, sql FROM sqlite_master WHERE type='table'"))
        rows, indexes = {}, tuple(name for name in tables if "USING fts5" in tables[name])
        for name in indexes:
            connection.execute(
                f"CREATE VIRTUAL TABLE temp.v USING fts5vocab(main, {name}, instance)"
            )
            rows[name] = connection.execute("SELECT * FROM v").fetchall()
            connection.execute("DROP TABLE v")
        for name, sql in tables.items():
            if not name.startswith(indexes) and "VIRTUAL" not in sql:
                quoted = name.replace('"', '""')
                rows[name] = connection.execute(f'SELECT * FROM "{quoted}"').fetchall()
        return rows


class SqliteSite(Site):
    name = "agent.db"

    def sql(self, statement, rows=None):
        with closing(sqlite3.connect(self.path)) as connection, connection:
            if rows is not None:
                return connection.executemany(statement, rows)
            if ";" in statement:
                return connection.executescript(statement)
            return connection.execute(statement).fetchall()

    def contents(self):
        return {path.name: rows_in(path) for path in self.folder.glob("*.db")}


class PostgresTablesSite(PostgresSite):
    def contents(self):
        tables = self.sql(
            "SELECT format('%I.%I', schemaname, relname) FROM pg_stat_user_tables ORDER BY 1"
        )
        return {name: sorted(self.sql(f"SELECT t::text FROM {name} t")) for (name,) in tables}


_CREATE = """CREATE TABLE IF NOT EXISTS memories
             (id integer PRIMARY KEY, user_id text, content text, created_at timestamptz)"""
_UPSERT = (
    "INSERT INTO memories VALUES ({}) ON CONFLICT (id) DO UPDATE SET content = excluded.content"
)


class PlainSqliteSite(SqliteSite):
    def put(self, memories):
        self.sql(_CREATE)
        self.sql(_UPSERT.format("?, ?, ?, ?"), [(*memory, CREATED) for memory in memories])


class PlainPostgresSite(PostgresTablesSite):
    def put(self, memories):
        self.sql(_CREATE)
        with self.connect() as connection, connection.transaction():
            rows = [(*memory, CREATED) for memory in memories]
            connection.cursor().executemany(_UPSERT.format("%s, %s, %s, %s"), rows)


class Owned:
    owner = ""

    def call(self, function, **arguments):
        return call(f"{self.owner}_{function}", location=self.location, **arguments)

    def put(self, memories, **fields):
        rows = [(m.key, m.user, self.spelled(m), embed(m.text)) for m in memories]
        self.call("put", rows=rows, **fields)

    def search(self, user, text):
        return self.call("search", user=user, text=text, vector=embed(text))

    def spelled(self, memory):
        return memory.text


class UniqueTexts(Owned):
    """The owner takes no text twice, so copies differ in their spacing."""

    has_ids = False

    def spelled(self, memory):
        return memory.text.replace(" ", " " * (1 + memory.number % 7), 1)


class AgnoSqliteSite(Owned, SqliteSite):
    owner = "agno"


class AgnoPostgresSite(Owned, PostgresTablesSite):
    owner = "agno"


class Mem0NodeSite(Owned, SqliteSite):
    owner = "mem0"
    name = "vector_store.db"


class Mem0NodePgvectorSite(Owned, PostgresTablesSite):
    owner = "mem0"


class HermesSite(UniqueTexts, SqliteSite):
    owner = "hermes"


class MemoryServiceSite(UniqueTexts, SqliteSite):
    owner = "memory_service"


class LanceSite(Site):
    def __init__(self, folder):
        super().__init__(folder)
        self.lancedb = pytest.importorskip("lancedb")

    def table(self, name="memories"):
        return self.lancedb.connect(self.path).open_table(name)

    def contents(self):
        return sorted(self.table().to_arrow().to_pylist(), key=repr)


class CrewAiSite(Owned, LanceSite):
    owner = "crewai"


class OpenClawSite(LanceSite):
    """OpenClaw's plugin cannot be installed alone, so this is its table as LanceDB makes it."""

    def put(self, memories):
        rows = [
            {"id": m.key, "text": m.text, "vector": embed(m.text), "importance": 0.5}
            | {"category": "fact", "createdAt": float(ms(CREATED)), "agentId": m.user}
            for m in memories
        ]
        if self.path.exists():
            merge = self.table().merge_insert("id")
            merge.when_matched_update_all().when_not_matched_insert_all().execute(rows)
        else:
            self.lancedb.connect(self.path).create_table("memories", rows)

    def search(self, user, text):
        found = self.table().search(embed(text)).where(f"`agentId` = '{user}'").to_list()
        return [row["text"] for row in found if row["_distance"] < 0.01]


OWNED_SITES = {
    "agno-sqlite": AgnoSqliteSite,
    "agno-postgres": AgnoPostgresSite,
    "mem0-node": Mem0NodeSite,
    "mem0-node-pgvector": Mem0NodePgvectorSite,
    "hermes-holographic": HermesSite,
    "mcp-memory-service": MemoryServiceSite,
    "crewai": CrewAiSite,
    "openclaw-lancedb": OpenClawSite,
}
EVERY_SITE = SITES | {"sqlite": PlainSqliteSite, "postgres": PlainPostgresSite} | OWNED_SITES
