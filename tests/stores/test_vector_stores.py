"""Qdrant, Chroma and pgvector as applications other than Mem0 use them."""

import sqlite3
import subprocess
import sys
from contextlib import contextmanager

import pytest

from memgc_core import MemGC, StoreConfig, StoreError
from memgc_core.errors import StoreChangedError
from memgc_core.stores.base import Changes
from tests.stores.sites import Memory, embed, files_in, mem0_payload, ms, records_of

DARK = "Prefers dark mode in every editor"
PAIR = [Memory(0, "alice", DARK), Memory(1, "alice", DARK)]
A, B = (memory.key for memory in PAIR)

all_three = pytest.mark.parametrize("kind", ["qdrant", "chroma", "pgvector"])


def rows(*payloads):
    return [(Memory(n, "", "").key, DARK, payload) for n, payload in enumerate(payloads)]


@contextmanager
def agent(code, *arguments):
    """Another process, which runs `code` and then waits."""
    command = [sys.executable, "-c", f"import sys; {code}; print(flush=True); input()", *arguments]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline()
        yield
        process.communicate(b"\n")


@pytest.mark.parametrize(
    ("kind", "code"),
    [
        ("qdrant", "import qdrant_client as q; client = q.QdrantClient(path=sys.argv[1])"),
        (
            "chroma",
            "import chromadb as c; "
            "client = c.PersistentClient(sys.argv[1], c.Settings(anonymized_telemetry=False))",
        ),
    ],
    ids=["qdrant", "chroma"],
)
def test_a_folder_in_use_can_be_read_but_not_written(new_site, collector, kind, code):
    site = new_site(kind)
    site.put(PAIR)
    with agent(code, site.location):
        files = files_in(site.folder)
        assert collector(site).scan().health.duplicate_count == 1
        with pytest.raises(StoreError, match=r"in use by .* `memgc apply`"):
            collector(site).prune()
        assert files_in(site.folder) == files
    assert len(collector(site).prune().pruned) == 1


@all_three
def test_collections_are_scopes_and_a_new_one_changes_no_id(new_site, collector, kind):
    site = new_site(kind)
    site.upsert("first", rows({"text": DARK}))
    (alone,) = records_of(site.open())
    site.upsert("second", rows({"text": DARK}))
    assert [record.id for record in records_of(site.open())] == [alone.id, f"second/{A}"]
    assert collector(site).prune().pruned == []
    assert records_of(collector(site, StoreConfig(collection="first")).store) == [alone]
    with pytest.raises(StoreError, match=r"named 'third'\. It has: first, second"):
        collector(site, StoreConfig(collection="third")).scan()


@all_three
def test_documents_beside_mem0s_collection_are_left_alone(new_site, collector, kind):
    site = new_site(kind)
    site.upsert("people", rows(mem0_payload(PAIR[0])))
    site.upsert("manuals", rows({"text": DARK}, {"text": DARK}))
    site.upsert("mem0migrations", rows({"user_id": "anonymous"}))
    report = collector(site).scan()
    assert (report.total, [problem.where for problem in report.problems]) == (1, ["manuals"])


@all_three
def test_a_merge_writes_the_applications_own_names_and_formats(new_site, collector, kind):
    site = new_site(kind)
    used = {"text": DARK, "accessCount": 5, "lastAccessed": 1_700_000_000, "a.b": 1}
    other = {"text": DARK, "accessCount": 2, "lastAccessed": 1_700_000_100, "a.b": 1}
    created = {"timestamp": 1_600_000_000.123456}
    site.upsert("notes", rows(used | created, other | created | {"categories": ["ui"]}))
    contents = site.contents()
    gc = MemGC(site.open(), state_dir=site.folder / "state", now=1_700_000_200)
    gc.prune()
    payload, vector = site.contents()["notes", A]
    assert payload == other | created | {"accessCount": 7, "categories": ["ui"]}
    assert vector == contents["notes", A][1]
    gc.undo()
    assert site.contents() == contents


@pytest.mark.parametrize("kind", ["qdrant", "qdrant-http"])
def test_langchains_nested_metadata_sets_the_scope_and_takes_pins(new_site, collector, kind):
    site = new_site(kind)
    users = ("alice", "bob")
    site.upsert("notes", rows(*({"page_content": DARK, "metadata": {"user_id": u}} for u in users)))
    assert collector(site).prune().pruned == []
    collector(site).pin([f"notes/{A}"])
    assert site.contents()["notes", A][0]["metadata"] == {"user_id": "alice", "pinned": True}


@pytest.mark.parametrize("kind", ["qdrant", "qdrant-http"])
def test_integer_ids_and_every_sort_of_vector_are_restored(new_site, collector, kind):
    site = new_site(kind)
    models = site.qdrant.models
    dense = models.VectorParams(size=2, distance="Dot")
    several = models.VectorParams(**dict(dense) | {"multivector_config": {"comparator": "max_sim"}})
    vector = {
        "": [0.1, 0.2],
        "tokens": [[0.3, 0.4], [0.5, 0.6]],
        "bm25": models.SparseVector(indices=[3, 9], values=[0.7, 0.8]),
    }
    payload = {"text": DARK, "account": 2**63 - 1}
    with site.client() as client:
        client.create_collection(
            "notes",
            {"": dense, "tokens": several},
            {"bm25": models.SparseVectorParams()},
        )
        vectors = [vector, vector, {}]
        points = [models.PointStruct(id=n, vector=vectors[n], payload=payload) for n in range(3)]
        client.upsert("notes", points)
    contents = site.contents()
    assert [record.id for record in collector(site).prune().pruned] == ["notes/1", "notes/2"]
    collector(site).undo()
    assert site.contents() == contents


def test_a_server_write_stops_if_the_agent_gets_in_first(new_site):
    site = new_site("qdrant-http")
    site.put(PAIR)
    with site.open().transaction() as transaction:
        transaction.fetch([A, B])
        transaction.prepare(Changes(delete=[B]))
        site.put([Memory(0, "alice", "Prefers light mode")])
        with pytest.raises(StoreChangedError):
            transaction.apply()
    assert len(site.contents()) == 2


def test_undo_says_when_the_collection_has_been_dropped(new_site, collector):
    site = new_site("qdrant")
    site.put(PAIR)
    collector(site).prune()
    with site.client() as client:
        client.delete_collection("mem0")
    (skipped,) = collector(site).undo().skipped
    assert skipped.reason == "its collection mem0 no longer exists"


@pytest.mark.parametrize(
    ("fields", "expires_at"),
    [
        ({"expires_at": "2030-05-01T10:00:00Z"}, ms("2030-05-01T10:00")),
        ({"expiresAt": "2030-05-01"}, ms("2030-05-02")),
        ({"expires_at": 3600}, None),
        ({"expiry": "2020-05-01"}, None),
    ],
)
def test_only_an_unmistakable_expiry_field_ends_a_memory(new_site, fields, expires_at):
    site = new_site("qdrant")
    site.upsert("notes", rows({"text": DARK} | fields))
    assert records_of(site.open())[0].expires_at == expires_at


def test_a_memory_whose_last_use_cannot_be_read_is_not_judged(new_site, collector):
    site = new_site("qdrant")
    old = {"text": DARK, "created_at": "2020-01-01", "access_count": 1}
    site.upsert("notes", rows(old, old | {"last_accessed": "this morning"}))
    report = collector(site).scan()
    assert report.total == 1
    assert "--field last_accessed_at=NAME" in report.problems[0].message


def test_chroma_finds_a_restored_row_and_its_embedder_is_never_built(new_site, collector):
    site = new_site("chroma")
    from chromadb.utils.embedding_functions import register_embedding_function

    built = []

    @register_embedding_function
    class Embedder(site.chromadb.EmbeddingFunction):
        def __init__(self):
            built.append(self)

        def __call__(self, input):
            return list(map(embed, input))

        name = staticmethod(lambda: "counting")
        build_from_config = staticmethod(lambda config: Embedder())

        def get_config(self):
            return {}

    metadatas = [{"flag": True, "ratio": 1.0, "sizes": [3, 1, 2]}] * 2
    with site.client() as client:
        collection = client.create_collection("notes", embedding_function=Embedder())
        collection.add([A, B], list(map(embed, [DARK] * 2)), metadatas, [DARK] * 2, uris=["u", "u"])
    contents = site.contents()
    built.clear()
    assert len(collector(site).prune().pruned) == 1
    collector(site).undo()
    assert built == []
    assert site.contents() == contents
    with site.client() as client:
        found = client.get_collection("notes", Embedder()).query(query_texts=[DARK], n_results=5)
    assert sorted(found["ids"][0]) == [A, B]


def test_chroma_of_an_older_schema_is_not_upgraded(new_site, collector):
    site = new_site("chroma")
    site.put(PAIR)
    database = sqlite3.connect(site.path / "chroma.sqlite3", isolation_level=None)
    database.execute("DROP TABLE embedding_metadata_array")
    database.execute("DELETE FROM migrations WHERE sql LIKE '%embedding_metadata_array%'")
    schema = database.execute("SELECT sql FROM sqlite_master").fetchall()
    assert collector(site).scan().total == 2
    with pytest.raises(StoreError, match="version of chromadb that wrote it"):
        collector(site).prune()
    assert database.execute("SELECT sql FROM sqlite_master").fetchall() == schema
    database.close()


def test_any_table_name_and_added_columns_survive_in_postgres(new_site, collector):
    site = new_site("pgvector")
    name = 'My "notes"; %s {} $1/x'
    site.upsert(name, [(m.key, m.text, mem0_payload(m)) for m in PAIR])
    table = site.tables()[name]
    site.sql(
        f"""ALTER TABLE {table} ADD serial int GENERATED ALWAYS AS IDENTITY,
            ADD owner text GENERATED ALWAYS AS (payload ->> 'user_id') STORED;
            UPDATE {table} SET payload = payload || '{{"exact": 0.12345678901234567890123}}'"""
    )
    assert collector(site, StoreConfig(collection=name)).prune().pruned == []
    site.sql(f"ALTER TABLE {table} ALTER serial RESTART")
    site.sql(f"UPDATE {table} SET serial = DEFAULT WHERE serial = 2")
    whole = f"SELECT t::text FROM {table} t ORDER BY id"
    before = site.sql(whole)
    assert len(collector(site, StoreConfig(collection=name)).prune().pruned) == 1
    collector(site).undo()
    assert site.sql(whole) == before


def test_postgres_holds_fetched_rows_until_the_commit(new_site):
    site = new_site("pgvector")
    site.put(PAIR)
    with site.open().transaction() as transaction:
        transaction.fetch([A])
        assert site.sql("SELECT id::text FROM mem0 FOR UPDATE SKIP LOCKED") == [(B,)]


@pytest.mark.parametrize(
    ("kind", "collection", "owner"),
    [
        ("chroma", "user-memory-17", "Open WebUI"),
        ("chroma", "cm__claude-mem", "claude-mem"),
        ("qdrant-http", "open-webui_memories", "Open WebUI"),
    ],
)
def test_the_vector_half_of_a_store_is_not_written(new_site, collector, kind, collection, owner):
    site = new_site(kind)
    site.upsert(collection, rows({"text": DARK}, {"text": DARK}))
    contents, files = site.contents(), files_in(site.folder)
    with pytest.raises(StoreError, match=f"does not write to .*{owner}"):
        collector(site).prune()
    assert files_in(site.folder) == files
    assert site.contents() == contents


@all_three
def test_a_memory_whose_id_was_reused_comes_back_with_its_vector_and_links(
    new_site, collector, kind
):
    site = new_site(kind)
    site.upsert("mem0", [(m.key, m.text, mem0_payload(m)) for m in PAIR])
    site.upsert("mem0_entities", rows({"data": "editor", "linked_memory_ids": [A, B]}))
    contents = site.contents()
    (gone,) = collector(site).prune().pruned
    site.upsert("mem0", [(gone.id, "Rows", mem0_payload(Memory(0, "bob", "Rows")))])
    (back,) = collector(site).undo().restored
    after = site.contents()
    assert after["mem0", gone.id][0]["data"] == "Rows"
    assert after["mem0", back.id] == contents["mem0", gone.id]
    assert set(after["mem0_entities", A][0]["linked_memory_ids"]) == {A, B, back.id} - {gone.id}
