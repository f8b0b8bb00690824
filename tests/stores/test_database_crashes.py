"""A real SIGKILL in the middle of a write."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.stores.sites import Memory, files_in, mem0_payload, records_of

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")

TEXTS = ["Keeps bees", "Plays the cello", "Speaks Welsh", "Owns a kayak"]
MEMORIES = [Memory(n, "alice", text) for n, text in enumerate(TEXTS * 2)]
SURVIVORS = [memory.key for memory in MEMORIES[:4]]


def kill_during(command, method, site):
    script = Path(__file__).with_name("killed_write.py")
    arguments = [site.location, site.folder.parent / "state", command, method]
    assert subprocess.run([sys.executable, script, *arguments]).returncode == -signal.SIGKILL


@pytest.fixture(params=["qdrant", "chroma"])
def site(request, new_site):
    """Mem0's layout in a database without transactions."""
    site = new_site(request.param)
    site.upsert("mem0", [(m.key, m.text, mem0_payload(m)) for m in MEMORIES])
    links = {"all": [m.key for m in MEMORIES]} | {m.key: [m.key] for m in MEMORIES[4:]}
    entities = [
        (Memory(100 + n, "", "").key, name, {"data": name, "linked_memory_ids": keys})
        for n, (name, keys) in enumerate(links.items())
    ]
    site.upsert("mem0_entities", entities)
    return site


def entity_links(site):
    rows = site.contents().items()
    return [row[0]["linked_memory_ids"] for (name, _), row in rows if name == "mem0_entities"]


def test_a_killed_prune_is_finished_by_the_next_and_can_be_undone(site, collector):
    contents = site.contents()
    kill_during("prune", "delete", site)
    assert len(records_of(site.open())) == 6
    collector(site).prune()
    assert sorted(record.id for record in records_of(site.open())) == SURVIVORS
    assert entity_links(site) == [SURVIVORS]
    assert [len(collector(site).undo().restored) for _ in range(2)] == [2, 2]
    assert site.contents() == contents


def test_a_killed_undo_is_finished(site, collector):
    contents, records = site.contents(), sorted(records_of(site.open()), key=repr)
    collector(site).prune()
    kill_during("undo", "insert", site)
    assert len(records_of(site.open())) == 6
    assert collector(site).prune().pruned == []
    assert site.contents() == contents
    assert sorted(records_of(site.open()), key=repr) == records


@pytest.mark.parametrize("kind", ["langgraph-sqlite", "pgvector"])
def test_a_killed_transaction_leaves_the_old_store(new_site, collector, kind):
    site = new_site(kind)
    site.put(MEMORIES)
    contents = site.contents()
    kill_during("prune", "delete", site)
    assert site.contents() == contents
    assert len(collector(site).prune().pruned) == 4
    assert [commit.status for commit in collector(site).history()] == ["done"]


def test_a_database_that_its_writer_left_half_written_is_read_as_it_was(new_site):
    site = new_site("langgraph-sqlite")
    site.put([Memory(n, "alice", f"Fact {n}") for n in range(500)])
    code = (
        "import os, sqlite3, sys; db = sqlite3.connect(sys.argv[1]); "
        "db.execute('PRAGMA cache_size = 1'); db.execute('DELETE FROM store WHERE key > 0'); "
        "os.kill(os.getpid(), 9)"
    )
    subprocess.run([sys.executable, "-c", code, site.location])
    files = files_in(site.folder)
    assert f"{site.location}-journal" in files
    assert len(records_of(site.open())) == 500
    assert files_in(site.folder) == files
