"""A real store of every kind, seen from its owner's side: written and inspected without memgc."""

import csv
import hashlib
import io
import json
import os
import sqlite3
import uuid
import zlib
from contextlib import ExitStack, closing, contextmanager
from datetime import UTC, datetime
from typing import NamedTuple

import pytest

from memgc_core.stores.registry import open_store

DIMENSIONS = 32
CREATED = "2024-03-01T09:30:00.123456+00:00"


class Memory(NamedTuple):
    number: int
    user: str
    text: str

    @property
    def key(self):
        return str(uuid.UUID(int=self.number + 1, version=4))


def embed(text):
    """A stand-in for a model: texts that share words lie close together."""
    vector = [0.01] * DIMENSIONS
    for word in text.lower().split():
        vector[zlib.crc32(word.encode()) % DIMENSIONS] += 1 / 3
    return vector


def mem0_payload(memory):
    return {
        "data": memory.text,
        "hash": hashlib.md5(memory.text.encode()).hexdigest(),
        "created_at": CREATED,
        "updated_at": CREATED,
        "user_id": memory.user,
    }


def files_in(folder):
    """Every name and byte under a folder, apart from memgc's own state."""
    paths = (path for path in folder.rglob("*") if ".memgc" not in path.parts)
    return {str(path): path.read_bytes() if path.is_file() else None for path in paths}


class Site(ExitStack):
    """`put` adds or replaces memories. `contents` is all that the owner could tell apart."""

    has_ids = True
    name = "store"

    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self.path = folder / self.name
        self.location = str(self.path)

    def open(self):
        return open_store(self.location)

    def contents(self):
        return self.path.read_bytes()

    def text(self):
        return self.path.read_text(encoding="utf-8") if self.path.exists() else ""


class JsonSite(Site):
    name = "memories.json"

    def put(self, memories):
        records = {record["id"]: record for record in self.load(self.text())}
        for memory in memories:
            records[memory.key] = {"id": memory.key, "content": memory.text, "userId": memory.user}
        self.path.write_text(self.dump(list(records.values())), encoding="utf-8")

    def load(self, text):
        return json.loads(text or "[]")

    def dump(self, records):
        return json.dumps(records, indent=2)


class JsonLinesSite(JsonSite):
    name = "memories.jsonl"

    def load(self, text):
        return [json.loads(line) for line in text.splitlines()]

    def dump(self, records):
        return "".join(json.dumps(record) + "\n" for record in records)


class CsvSite(JsonSite):
    name = "memories.csv"

    def load(self, text):
        return list(csv.DictReader(io.StringIO(text)))

    def dump(self, records):
        writer = csv.DictWriter(stream := io.StringIO(), records[0])
        writer.writeheader()
        writer.writerows(records)
        return stream.getvalue()


class McpSite(JsonLinesSite):
    name = "memory.jsonl"
    has_ids = False

    def put(self, memories):
        entities = {entity["name"]: entity for entity in self.load(self.text())}
        for _, user, text in memories:
            new = {"type": "entity", "name": user, "entityType": "person", "observations": []}
            entities.setdefault(user, new)["observations"].append(text)
        self.path.write_text(self.dump(entities.values()).rstrip(), encoding="utf-8")


class MarkdownSite(Site):
    name = "MEMORY.md"
    has_ids = False

    def put(self, memories):
        sections = {}
        for _, user, text in memories:
            sections.setdefault(user, []).append(f"- {text}\n")
        added = "".join(f"## {user}\n\n{''.join(lines)}\n" for user, lines in sections.items())
        self.path.write_text(self.text() + added, encoding="utf-8")


class ListAdapter:
    """The four methods that a custom adapter needs, and no more."""

    def __init__(self):
        self.records = {}

    def load_all(self):
        return list(self.records.values())

    def delete_many(self, ids):
        for record_id in ids:
            del self.records[record_id]

    def update(self, record):
        self.records[record.id] = record

    def save_all(self, records):
        self.records = {record.id: record for record in records}


class AdapterSite(Site):
    def __init__(self, folder):
        super().__init__(folder)
        self.adapter = ListAdapter()

    def open(self):
        from memgc_core.stores.adapter import as_store

        return as_store(self.adapter)

    def put(self, memories):
        from memgc_core import MemoryRecord

        for m in memories:
            self.adapter.update(MemoryRecord(m.key, m.text, metadata={"user_id": m.user}))

    def contents(self):
        return {key: repr(record) for key, record in self.adapter.records.items()}


class QdrantSite(Site):
    def __init__(self, folder):
        super().__init__(folder)
        self.qdrant = pytest.importorskip("qdrant_client")

    def client(self):
        return closing(self.qdrant.QdrantClient(path=self.location))

    def put(self, memories):
        self.upsert("mem0", [(m.key, m.text, mem0_payload(m)) for m in memories])

    def upsert(self, collection, rows):
        models = self.qdrant.models
        with self.client() as client:
            if not client.collection_exists(collection):
                client.create_collection(
                    collection, models.VectorParams(size=DIMENSIONS, distance="Dot")
                )
            if storage := client._client.collections[collection].storage:
                # A disk flush for each point would be most of the suite's time.
                storage.storage.execute("PRAGMA synchronous = OFF")
            points = [models.PointStruct(id=k, vector=embed(t), payload=p) for k, t, p in rows]
            client.upsert(collection, points)

    def contents(self):
        with self.client() as client:
            return {
                (collection.name, point.id): (point.payload, point.vector)
                for collection in client.get_collections().collections
                for point in client.scroll(collection.name, limit=10**6, with_vectors=True)[0]
            }


class QdrantServerSite(QdrantSite):
    def __init__(self, folder):
        super().__init__(folder)
        from tests.stores.qdrant_http import Limits, serve

        self.engine = self.qdrant.QdrantClient(":memory:", force_disable_check_same_thread=True)
        self.limits = Limits()
        address = self.enter_context(serve(self.engine, "hunter2", self.limits))
        self.location = f"{address}?api_key=hunter2"

    @contextmanager
    def client(self):
        yield self.engine


class ChromaSite(Site):
    def __init__(self, folder):
        super().__init__(folder)
        self.chromadb = pytest.importorskip("chromadb")

    def client(self):
        settings = self.chromadb.Settings(anonymized_telemetry=False)
        return closing(self.chromadb.PersistentClient(self.location, settings))

    def put(self, memories):
        rows = [(m.key, m.text, {"user_id": m.user}) for m in memories]
        self.upsert("notes", rows, documents=True)

    def upsert(self, collection, rows, documents=False):
        with self.client() as client:
            found = client.get_or_create_collection(collection, embedding_function=None)
            for start in range(0, len(rows), 5000):
                keys, texts, payloads = map(list, zip(*rows[start : start + 5000], strict=True))
                found.upsert(keys, list(map(embed, texts)), payloads, texts if documents else None)
        with closing(sqlite3.connect(self.path / "chroma.sqlite3")) as database, database:
            database.execute("UPDATE embeddings SET created_at = '2024-03-01 09:30:00'")

    def contents(self):
        rows = {}
        with self.client() as client:
            for collection in client.list_collections():
                found = collection.get(include=["metadatas", "embeddings", "documents", "uris"])
                for n, key in enumerate(found["ids"]):
                    rest = found["embeddings"][n].tolist(), found["documents"][n], found["uris"][n]
                    rows[collection.name, key] = found["metadatas"][n], rest
        return rows


class PostgresSite(Site):
    """A database of its own on the server that MEMGC_TEST_POSTGRES_URL names."""

    def __init__(self, folder):
        super().__init__(folder)
        self.psycopg = pytest.importorskip("psycopg")
        self.location = server = os.environ.get("MEMGC_TEST_POSTGRES_URL")
        if not server:
            pytest.skip("MEMGC_TEST_POSTGRES_URL is not set")
        name = f"memgc_test_{uuid.uuid4().hex}"
        self.sql(f"CREATE DATABASE {name}")
        self.callback(self.sql, f"DROP DATABASE {name} WITH (FORCE)", url=server)
        self.location = f"{server.rpartition('/')[0]}/{name}"
        self.sql("CREATE EXTENSION vector")

    def connect(self, url=None):
        return self.psycopg.connect(url or self.location, autocommit=True)

    def sql(self, statement, url=None):
        with self.connect(url) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def tables(self):
        found = self.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
        return {name: '"' + name.replace('"', '""') + '"' for (name,) in found}


class PgvectorSite(PostgresSite):
    def put(self, memories):
        self.upsert("mem0", [(m.key, m.text, mem0_payload(m)) for m in memories])

    def upsert(self, collection, rows):
        table = '"' + collection.replace('"', '""') + '"'
        columns = f"id UUID PRIMARY KEY, vector vector({DIMENSIONS}), payload JSONB"
        self.sql(f"CREATE TABLE IF NOT EXISTS {table} ({columns})")
        with self.connect() as connection, connection.transaction():
            self.psycopg.RawCursor(connection).executemany(
                f"INSERT INTO {table} VALUES ($1, $2, $3) "
                "ON CONFLICT (id) DO UPDATE SET vector = $2, payload = $3",
                [(key, str(embed(text)), json.dumps(payload)) for key, text, payload in rows],
            )

    def contents(self):
        return {
            (name, key): (payload, vector)
            for name, table in self.tables().items()
            for key, payload, vector in self.sql(f"SELECT id::text, payload, vector FROM {table}")
        }


class LangGraphOwner:
    def __init__(self, folder, indexed=True):
        super().__init__(folder)
        self.base = pytest.importorskip("langgraph.store.base")
        index = {"dims": DIMENSIONS, "embed": lambda texts: list(map(embed, texts))}
        self.index = (
            index | {"fields": ["content"], "text_fields": ["content"]} if indexed else None
        )

    def put(self, memories):
        puts = [self.base.PutOp(("memories", m.user), m.key, {"content": m.text}) for m in memories]
        with self.library() as store:
            for start in range(0, len(puts), 1000):
                store.batch(puts[start : start + 1000])


class LangGraphSqliteSite(LangGraphOwner, Site):
    name = "agent.db"

    @contextmanager
    def library(self):
        stores = pytest.importorskip("langgraph.store.sqlite")
        # LangGraph's index is an SQLite extension, which many builds of Python cannot load.
        driver = pytest.importorskip("sqlean")
        options = {"isolation_level": None, "check_same_thread": False}
        with closing(driver.connect(self.location, **options)) as connection:
            store = stores.SqliteStore(connection, index=self.index)
            store.setup()
            yield store

    def sql(self, statement):
        with closing(sqlite3.connect(self.path)) as connection, connection:
            return connection.execute(statement).fetchall()

    def contents(self):
        tables = self.sql("SELECT name FROM sqlite_master WHERE type = 'table'")
        return {name: set(self.sql(f"SELECT * FROM {name}")) for (name,) in tables}


class LangGraphPostgresSite(LangGraphOwner, PostgresSite):
    @contextmanager
    def library(self):
        stores = pytest.importorskip("langgraph.store.postgres")
        with stores.PostgresStore.from_conn_string(self.location, index=self.index) as store:
            store.setup()
            yield store

    def contents(self):
        tables = self.tables().items()
        return {name: set(self.sql(f"SELECT t::text FROM {table} t")) for name, table in tables}


SITES = {
    "json": JsonSite,
    "jsonl": JsonLinesSite,
    "markdown": MarkdownSite,
    "csv": CsvSite,
    "mcp": McpSite,
    "adapter": AdapterSite,
    "qdrant": QdrantSite,
    "qdrant-http": QdrantServerSite,
    "chroma": ChromaSite,
    "pgvector": PgvectorSite,
    "langgraph-sqlite": LangGraphSqliteSite,
    "langgraph-postgres": LangGraphPostgresSite,
}


def records_of(store):
    return [record for page in store.read() for record in page.records]


def ms(moment):
    return round(datetime.fromisoformat(moment).replace(tzinfo=UTC).timestamp() * 1000)
