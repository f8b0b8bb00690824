"""Tables that their owner's real library wrote, and searches again after memgc has changed them."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from msgspec.structs import replace

from memgc_core import StoreError
from memgc_core.stores.base import Changes
from memgc_core.stores.discovery import find_stores
from tests.stores.sites import Memory, embed, records_of
from tests.stores.table_sites import OWNED_SITES, put_back, remove

BEES = "Keeps bees with Rosa Marsh"
PAIR = [Memory(0, "alice", BEES), Memory(1, "alice", BEES)]


def round_trip(site, collector):
    contents = site.contents()
    assert len(collector(site).prune().pruned) == 1
    yield
    collector(site).undo()
    assert site.contents() == contents


@pytest.mark.parametrize("kind", OWNED_SITES)
def test_the_owners_search_loses_a_pruned_memory_and_finds_it_after_undo(new_site, collector, kind):
    site = new_site(kind)
    site.put([*PAIR, Memory(2, "bob", "Plays the cello")])
    assert len(collector(site).prune().pruned) == 1
    assert len(site.search("alice", BEES)) == 1
    collector(site).undo()
    assert len(site.search("alice", BEES)) == 2


@pytest.mark.parametrize("kind", ["agno-sqlite", "agno-postgres"])
def test_agno_reads_a_merge_and_an_edit_and_its_teams_stay_apart(new_site, collector, kind):
    site = new_site(kind)
    site.put(PAIR[:1], topics=["hobby"])
    site.put(PAIR[1:], topics=["garden"])
    for _ in round_trip(site, collector):
        assert site.call("topics") == [["garden", "hobby"]]
    store = site.open()
    record = records_of(store)[0]
    with store.transaction() as transaction:
        transaction.fetch([record.id])
        transaction.prepare(Changes(update=[replace(record, content='Sells "raw" honey')]))
        transaction.apply()
    assert site.search("alice", "honey") == ['Sells "raw" honey']
    site.put([Memory(2, "alice", BEES)], team_id="choir")
    assert len({record.scope for record in records_of(site.open())}) == 2


def mem0_links(site):
    if site.location.startswith("postgresql"):
        payloads = [payload for (payload,) in site.sql("SELECT payload FROM memories_entities")]
    else:
        with closing(sqlite3.connect(site.folder / "vector_store_entities.db")) as entities:
            payloads = [json.loads(p) for (p,) in entities.execute("SELECT payload FROM vectors")]
    return {key for payload in payloads for key in payload["linkedMemoryIds"]}


@pytest.mark.parametrize("kind", ["mem0-node", "mem0-node-pgvector"])
def test_mem0s_node_entities_are_no_memories_and_follow_their_links(new_site, collector, kind):
    site = new_site(kind)
    texts = (BEES, f"{BEES}.")
    keys = {site.call("remember", user="alice", text=t, vector=embed(t)) for t in texts}
    assert mem0_links(site) == keys
    assert sorted(record.content for record in records_of(site.open())) == list(texts)
    for _ in round_trip(site, collector):
        (survivor,) = records_of(site.open())
        assert mem0_links(site) == {survivor.id.partition("/")[2]}


def test_hermes_has_its_links_and_banks_as_it_would_leave_them(new_site, collector):
    site = new_site("hermes-holographic")
    site.put([*PAIR, Memory(2, "alice", "Plays the cello")])
    assert {record.access_count for record in records_of(site.open())} == {None}
    bank = "SELECT vector, fact_count FROM memory_banks"
    before, links = site.sql(bank), site.sql("SELECT * FROM fact_entities")
    assert len(links) == 2
    collector(site).prune()
    assert len(site.sql("SELECT * FROM fact_entities")) == 1
    ours = site.sql(bank)
    site.call("rebuild_bank", category="alice")
    assert ours == site.sql(bank) != before
    collector(site).undo()
    assert (site.sql(bank), site.sql("SELECT * FROM fact_entities")) == (before, links)


def test_the_memory_services_searches_count_as_use_and_its_edges_come_back(new_site):
    site = new_site("mcp-memory-service")
    site.put(PAIR)
    site.search("alice", BEES)
    store = site.open()
    first, second = records_of(store)
    assert (first.access_count, first.scope) == (1, "memories/alice")
    hashes = [record.id.partition("/")[2] for record in (first, second)]
    site.sql("INSERT INTO memory_graph VALUES (?, ?, 1, '[]', NULL, 0, 'related')", [hashes])
    assert next(store.read()).named == {first.id, second.id}
    contents = site.contents()
    saved = remove(store, first)
    assert site.sql("SELECT * FROM memory_graph") == []
    assert put_back(store, first, saved).notes == []
    assert site.contents() == contents


def test_undo_after_the_memory_service_erased_the_row_says_what_is_missing(new_site, collector):
    site = new_site("mcp-memory-service")
    site.put(PAIR)
    collector(site).prune()
    assert site.call("purge") == 1
    assert "erased the vector" in collector(site).undo().notes[0]
    assert len(records_of(site.open())) == 2


def test_undo_leaves_a_text_that_the_memory_service_stored_again(new_site, collector):
    site = new_site("mcp-memory-service")
    site.put(PAIR)
    (gone,) = collector(site).prune().pruned
    site.put([memory for memory in PAIR if site.spelled(memory) == gone.content])
    assert [s.reason for s in collector(site).undo().skipped] == ["it is in the store again"]
    assert len(site.search("alice", BEES)) == 2


def test_a_synced_memory_service_is_not_written(new_site, collector, monkeypatch):
    site = new_site("mcp-memory-service")
    site.put(PAIR)
    with monkeypatch.context() as hybrid, pytest.raises(StoreError, match="syncs this store"):
        hybrid.setenv("MCP_MEMORY_STORAGE_BACKEND", "hybrid")
        collector(site).prune()
    site.sql("DROP TABLE sync_events; CREATE TABLE sync_events AS SELECT 1")
    with pytest.raises(StoreError, match="syncs this store"):
        collector(site).prune()


def test_crewai_filters_by_merged_categories_and_waits_for_a_commit(new_site, collector):
    site = new_site("crewai")
    site.put(PAIR[:1], categories=["hobby"], metadata={"by": "crew"})
    site.put(PAIR[1:], categories=["garden"], metadata={"by": "crew"})
    for _ in round_trip(site, collector):
        for category in ("hobby", "garden"):
            query = {"user": "alice", "text": BEES, "vector": embed(BEES)}
            assert site.call("search", categories=[category], **query) == [BEES]
    with site.open().transaction():
        assert site.call("is_locked")
    assert not site.call("is_locked")


def test_private_crewai_memories_of_two_sources_both_stay(new_site, collector):
    site = new_site("crewai")
    for memory, source in zip(PAIR, ("dana", "omar"), strict=True):
        site.put([memory], source=source, private=True)
    assert collector(site).prune().pruned == []


def test_usual_places_are_listed_and_other_databases_are_not(new_site, tmp_path, monkeypatch):
    home, project = tmp_path / "home", tmp_path / "wren"
    monkeypatch.setenv("HOME", str(home))
    for variable in ("XDG_DATA_HOME", "HERMES_HOME", "CREWAI_STORAGE_DIR"):
        monkeypatch.delenv(variable, raising=False)
    places = {
        "agno-sqlite": (project / "agno.db", "Agno memory"),
        "sqlite": (project / "data/app.db", "SQLite table of memories"),
        "mem0-node": (home / ".mem0/vector_store.db", "Mem0 memory"),
        "hermes-holographic": (home / ".hermes/memory_store.db", "Hermes memory"),
        "mcp-memory-service": (
            home / ".local/share/mcp-memory/sqlite_vec.db",
            "mcp-memory-service memory",
        ),
        "openclaw-lancedb": (home / ".openclaw/memory/lancedb", "OpenClaw's LanceDB memory"),
        "crewai": (home / ".local/share/wren/memory", "CrewAI memory"),
    }
    for kind, (path, _) in places.items():
        site = new_site(kind)
        site.put(PAIR)
        path.parent.mkdir(parents=True, exist_ok=True)
        site.path.rename(path)
    with closing(sqlite3.connect(project / "shop.db")) as shop:
        shop.execute("CREATE TABLE products (id, description)")
    found = [s for s in find_stores(project) if s.location.startswith(str(tmp_path))]
    assert [(Path(s.location), s.description) for s in found] == list(places.values())
