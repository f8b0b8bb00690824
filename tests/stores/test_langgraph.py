"""Stores that the real LangGraph wrote, and reads again after memgc has changed them."""

import sqlite3
import uuid
from contextlib import closing

import pytest
from msgspec.structs import replace

from memgc_core import MemGC, StoreConfig, StoreError
from memgc_core.stores.base import Changes
from memgc_core.times import now_ms
from tests.stores.sites import Memory, files_in, records_of

ALICE = ("memories", "alice")
DARK = "Prefers dark mode in every editor"
A, B, C = (str(uuid.UUID(int=n, version=4)) for n in (1, 2, 3))

both = pytest.mark.parametrize("kind", ["langgraph-sqlite", "langgraph-postgres"])


def put(site, items, namespace=ALICE, **options):
    with site.library() as store:
        for key, value in items.items():
            store.put(namespace, key, value, **options)


def similar_to(site, text):
    with site.library() as store:
        found = store.search(ALICE, query=text, refresh_ttl=False)
    return {item.key for item in found if (item.score or 0) > 0.99}


@both
def test_semantic_search_loses_a_pruned_item_and_finds_it_after_undo(new_site, kind, collector):
    site = new_site(kind)
    put(site, {B: {"content": DARK}, A: {"content": DARK}, C: {"content": "Keeps bees"}})
    assert [record.id for record in collector(site).prune().pruned] == [f"memories.alice/{B}"]
    assert similar_to(site, DARK) == {A}
    assert sorted(site.sql("SELECT key FROM store_vectors")) == [(A,), (C,)]
    collector(site).undo()
    assert similar_to(site, DARK) == {A, B}


@both
def test_nothing_is_writable_where_a_vector_could_go_stale(new_site, kind):
    site = new_site(kind)
    put(site, {A: {"content": DARK}})
    store = site.open()
    (record,) = records_of(store)
    assert store.writable == frozenset()
    with store.transaction() as transaction, pytest.raises(StoreError, match="content"):
        transaction.fetch([record.id])
        transaction.prepare(Changes(update=[replace(record, content="Other")]))


@both
def test_a_merge_keeps_langmems_shape_its_times_and_its_ttl(new_site, kind, collector):
    site = new_site(kind, indexed=False)
    plain = {"kind": "Memory", "content": {"content": DARK}}
    fuller = {"kind": "Memory", "content": {"content": DARK, "context": "setup"}, "tags": ["ui"]}
    put(site, {B: fuller}, ttl=60)
    put(site, {A: plain}, ttl=600)
    columns = f"SELECT created_at, updated_at, expires_at FROM store WHERE key = '{A}'"
    contents, times = site.contents(), site.sql(columns)
    collector(site).prune(include=["similar"])
    assert site.sql(columns) == times
    with site.library() as store:
        assert [(i.key, i.value) for i in store.search(ALICE, refresh_ttl=False)] == [(A, fuller)]
    collector(site).undo()
    assert site.contents() == contents


@both
def test_a_ttl_is_honoured_and_never_extended(new_site, kind):
    site = new_site(kind)
    put(site, {A: {"content": DARK}}, ttl=60)
    put(site, {B: {"content": "Keeps bees"}})
    contents, hour_later = site.contents(), now_ms() + 3_600_000
    assert MemGC(site.open(), now=hour_later - 60_000).prune(dry_run=True).pruned == []
    (gone,) = MemGC(site.open(), now=hour_later + 1000).prune(dry_run=True).pruned
    assert (gone.content, gone.last_accessed_at) == (DARK, None)
    assert site.contents() == contents


@both
def test_a_read_that_restarted_the_ttl_counts_as_use(new_site, kind):
    site = new_site(kind)
    put(site, {A: {"content": DARK}}, ttl=60)
    site.sql("UPDATE store SET created_at = '2024-01-01 00:00:00', updated_at = '2024-01-01'")
    (record,) = records_of(site.open())
    assert record.last_accessed_at == record.expires_at - 3_600_000


@pytest.mark.parametrize(
    ("keys", "removed"),
    [((A, B), 1), (("m1", "m2"), 1), (("home", "work"), 0), (("17", "18"), 0), ((A, "home"), 0)],
)
def test_an_item_that_code_finds_by_its_key_is_held(new_site, collector, keys, removed):
    site = new_site("langgraph-sqlite")
    put(site, {key: {"content": "The address is 5 Harbour Street"} for key in keys})
    assert collector(site).scan().health.duplicate_count == 1
    assert len(collector(site).prune().pruned) == removed


@both
def test_any_characters_in_namespaces_and_keys_stay_apart(new_site, kind, collector):
    site = new_site(kind)
    places = [("a/b", "c"), ("a", "b/c"), ("a%2Fb", "c"), ("o'; DROP TABLE store; --", "%s $1")]
    for namespace, key in places:
        put(site, {key: {"content": DARK}}, (namespace,), ttl=1)
    contents, records = site.contents(), records_of(site.open())
    assert sorted(record.scope for record in records) == sorted(place[0] for place in places)
    gc = MemGC(site.open(), state_dir=site.folder / "state", now=now_ms() + 600_000)
    assert len(gc.prune().pruned) == 4
    gc.undo()
    assert site.contents() == contents


def test_collection_chooses_a_namespace_and_those_under_it(new_site, collector):
    site = new_site("langgraph-sqlite")
    site.put([Memory(0, "al", DARK), Memory(1, "alice", DARK)])
    assert collector(site, StoreConfig(collection="memories")).scan().total == 2
    assert collector(site, StoreConfig(collection="memories.al")).scan().total == 1
    with pytest.raises(StoreError, match="nothing in or under the namespace 'memo'"):
        collector(site, StoreConfig(collection="memo")).scan()


def test_a_custom_schemas_fields_are_its_text_unless_one_is_named(new_site, collector):
    site = new_site("langgraph-sqlite")
    put(site, {A: {"kind": "Episode", "content": {"lesson": DARK, "result": "good"}}})
    assert [r.content for r in records_of(site.open())] == [f"lesson: {DARK}\nresult: good"]
    for name in ("lesson", "content.lesson"):
        (record,) = records_of(collector(site, StoreConfig(fields={"content": name})).store)
        assert (record.content, record.extra["result"]) == (DARK, "good")


def test_items_that_are_not_memories_are_reported_and_left(new_site, collector):
    site = new_site("langgraph-sqlite")
    put(site, {A: {"content": DARK}, "settings": {"theme": "dark"}, "file": {"content": ["x"]}})
    report = collector(site).scan()
    assert (report.total, len(report.problems)) == (1, 2)


@pytest.mark.parametrize("agent_is_running", [False, True])
def test_reading_a_database_in_wal_mode_leaves_no_file(new_site, agent_is_running):
    site = new_site("langgraph-sqlite")
    site.put([Memory(0, "alice", DARK)])
    with closing(sqlite3.connect(site.path, isolation_level=None)) as agent:
        agent.execute("PRAGMA journal_mode = WAL")
        agent.execute("""UPDATE store SET value = '{"content": "Newer"}'""")
        if not agent_is_running:
            agent.close()
        names, data = files_in(site.folder).keys(), site.path.read_bytes()
        assert [record.content for record in records_of(site.open())] == ["Newer"]
        assert (files_in(site.folder).keys(), site.path.read_bytes()) == (names, data)


def test_the_agent_can_write_between_two_pages(new_site):
    site = new_site("langgraph-sqlite")
    site.put([Memory(0, "alice", DARK)])
    pages = site.open().read()
    next(pages)
    site.put([Memory(1, "bob", DARK)])
    assert [record.scope for page in pages for record in page.records] == ["memories.bob"]
