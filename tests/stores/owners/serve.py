"""The real libraries that own a table of memories, run in the environment of `.ci/owners`.

Each line of input is `[function, arguments]`, and each line of output its result. `put` takes
`[key, user, text, vector]` rows, and `search` gives the texts that the owner finds.
"""

import asyncio
import json
import sys
from contextlib import contextmanager
from datetime import UTC, datetime

CREATED = datetime(2024, 3, 1, 9, 30)


@contextmanager
def agno(location):
    if location.startswith("postgresql"):
        from agno.db.postgres import PostgresDb

        database = PostgresDb(db_url=location.replace("postgresql", "postgresql+psycopg", 1))
    else:
        from agno.db.sqlite import SqliteDb

        database = SqliteDb(db_file=location)
    yield database
    database.db_engine.dispose()


def agno_put(location, rows, **fields):
    from agno.db.schemas.memory import UserMemory

    time = int(CREATED.replace(tzinfo=UTC).timestamp())
    memories = [
        UserMemory(text, memory_id=key, user_id=user, created_at=time, updated_at=time, **fields)
        for key, user, text, _ in rows
    ]
    with agno(location) as database:
        for start in range(0, len(memories), 1000):
            database.upsert_memories(memories[start : start + 1000], preserve_updated_at=True)


def agno_search(location, user, text, vector):
    with agno(location) as database:
        return [found.memory for found in database.get_user_memories(user, search_content=text)]


def agno_topics(location):
    with agno(location) as database:
        return [sorted(found.topics or []) for found in database.get_user_memories()]


def crewai(location):
    from crewai.memory.storage.lancedb_storage import LanceDBStorage

    return LanceDBStorage(location, compact_every=0)


def crewai_put(location, rows, **fields):
    from crewai.memory.types import MemoryRecord

    fields |= {"created_at": CREATED, "last_accessed": CREATED}
    storage = crewai(location)
    if len(rows) == 1:
        storage.delete(record_ids=[rows[0][0]])
    storage.save(
        [
            MemoryRecord(id=key, content=text, scope=f"/{user}", embedding=vector, **fields)
            for key, user, text, vector in rows
        ]
    )


def crewai_search(location, user, text, vector, **options):
    found = crewai(location).search(vector, f"/{user}", **options)
    return [record.content for record, score in found if score > 0.99]


def crewai_is_locked(location):
    import portalocker
    from crewai_core.lock_store import lock

    try:
        with lock(f"lancedb:{location}", timeout=0.01):
            return False
    except portalocker.LockException:
        return True


@contextmanager
def hermes(location):
    from plugins.memory.holographic.store import MemoryStore

    store = MemoryStore(location, hrr_dim=64)
    store._conn.execute("PRAGMA synchronous = OFF")
    yield store
    store.close()


def hermes_put(location, rows):
    with hermes(location) as store:
        # Once for each category, and not for each of thousands of facts.
        rebuild, store._rebuild_bank = store._rebuild_bank, lambda category: None
        for _, user, text, _ in rows:
            store.add_fact(text, category=user)
        for user in sorted({row[1] for row in rows}):
            rebuild(user)


def hermes_search(location, user, text, vector):
    from plugins.memory.holographic.retrieval import FactRetriever

    with hermes(location) as store:
        return [fact["content"] for fact in FactRetriever(store, hrr_dim=64).search(text, user)]


def hermes_rebuild_bank(location, category):
    with hermes(location) as store:
        store._rebuild_bank(category)


def memory_service(location, vectors, work):
    # Its vectors need an SQLite extension, which many builds of Python cannot load.
    import sqlean

    sys.modules["sqlite3"] = sqlean
    from mcp_memory_service.storage.sqlite_vec import SqliteVecMemoryStorage

    class Model:
        def encode(self, texts, **_):
            import numpy

            return numpy.array([vectors[text] for text in texts])

    class Storage(SqliteVecMemoryStorage):
        async def _initialize_embedding_model(self):
            self.embedding_model, self.embedding_dimension = Model(), 32

    async def run():
        storage = Storage(location)
        await storage.initialize()
        try:
            return await work(storage)
        finally:
            await storage.close()

    return asyncio.run(run())


def memory_service_put(location, rows):
    from mcp_memory_service import Memory, generate_content_hash

    async def work(storage):
        for user in sorted({row[1] for row in rows}):
            texts = [text for _, owner, text, _ in rows if owner == user]
            memories = [Memory(text, generate_content_hash(text)) for text in texts]
            results = await storage.store_batch(memories, store=user)
            assert all(stored for stored, _ in results), results

    memory_service(location, {text: vector for _, _, text, vector in rows}, work)


def memory_service_search(location, user, text, vector):
    found = memory_service(location, {text: vector}, lambda s: s.retrieve(text, store=user))
    return [result.memory.content for result in found if result.relevance_score > 0.99]


def memory_service_purge(location):
    return memory_service(location, {}, lambda storage: storage.purge_deleted(-1))


def old_qdrant(location, ids, points=None):
    """A client from before UUIDs were put in their standard form."""
    from qdrant_client import QdrantClient, models

    client = QdrantClient(path=location)
    if points:
        client.create_collection("notes", models.VectorParams(size=2, distance="Dot"))
        client.upsert("notes", [models.PointStruct(**point) for point in points])
    found = [point.model_dump() for point in client.retrieve("notes", ids, with_vectors=True)]
    client.close()
    return found


if __name__ == "__main__":
    answers, sys.stdout = sys.stdout, sys.stderr
    for line in sys.stdin:
        name, arguments = json.loads(line)
        print(json.dumps(globals()[name](**arguments)), file=answers, flush=True)
