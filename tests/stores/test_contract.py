"""What every store promises, checked on a real one of each kind."""

import pickle

import pytest

from memgc_core.stores.base import Changes
from memgc_core.stores.databases.rows import PAGE_ROWS
from tests.stores.sites import Memory, files_in, records_of
from tests.stores.table_sites import EVERY_SITE

DARK = "Prefers dark mode in every editor"
CAFE = "The user likes the café 東京 'quoted' 100%"
MEMORIES = [
    Memory(0, "alice", DARK),
    Memory(1, "alice", "Is allergic to peanuts"),
    Memory(2, "alice", DARK),
    Memory(3, "alice", CAFE),
    Memory(4, "alice", CAFE),
    Memory(5, "bob", "Is allergic to peanuts"),
    Memory(6, "bob", "Plays the cello on Sundays"),
]
ALL = sorted(memory.text for memory in MEMORIES)
PRUNED = sorted([DARK, CAFE, *["Is allergic to peanuts"] * 2, "Plays the cello on Sundays"])
LATER = Memory(7, "bob", "Keeps bees on the roof")

every_store = pytest.mark.parametrize("site", EVERY_SITE, indirect=True)
with_ids = pytest.mark.parametrize(
    "site", [k for k in EVERY_SITE if EVERY_SITE[k].has_ids], indirect=True
)


@pytest.fixture
def site(request, new_site):
    site = new_site(request.param)
    site.put(MEMORIES)
    return site


def said(record):
    """Stores that take no text twice hold their copies with other spacing."""
    return " ".join(record.content.split())


def texts(site):
    return sorted(said(record) for record in records_of(site.open()))


def approve_duplicates(gc):
    review = gc.review()
    review.approve(c for c in review.report.duplicates if not c.members[0].hold)
    return review


@every_store
def test_reading_changes_and_creates_nothing(site, collector, tmp_path):
    contents, files = site.contents(), files_in(tmp_path)
    gc = collector(site)
    report = gc.scan()
    assert len(gc.prune(dry_run=True).pruned) == 2
    assert report.total == 7
    assert files_in(tmp_path) == files
    assert site.contents() == contents


@every_store
def test_every_way_of_reading_gives_the_same_records(site):
    store = site.open()
    records = {record.id: record for record in records_of(store)}
    assert sorted(said(record) for record in records.values()) == ALL
    assert {record.id: record for record in records_of(site.open())} == records
    wanted = [*records, "missing", "missing/too", "7"]
    assert store.fetch(wanted) == records
    with store.transaction() as transaction:
        assert transaction.fetch(wanted) == records
    if store.paged:  # Worker processes fetch its batches.
        assert pickle.loads(pickle.dumps(store)).fetch(wanted) == records


@every_store
def test_a_transaction_that_is_not_applied_writes_nothing(site):
    contents, store = site.contents(), site.open()
    first = records_of(store)[0].id
    with store.transaction() as transaction:
        transaction.fetch([first])
        assert first in transaction.prepare(Changes(delete=[first])).saved
    assert site.contents() == contents


@every_store
def test_prune_then_undo_gives_back_the_same_store(site, collector):
    contents, records = site.contents(), sorted(records_of(site.open()), key=repr)
    assert sorted(said(r) for r in collector(site).prune().pruned) == [DARK, CAFE]
    assert texts(site) == PRUNED
    assert len(collector(site).undo().restored) == 2
    assert site.contents() == contents
    assert sorted(records_of(site.open()), key=repr) == records
    assert collector(site).prune().pruned == []


@every_store
def test_one_memory_can_be_restored_alone(site, collector):
    dark = next(r for r in collector(site).prune().pruned if said(r) == DARK)
    collector(site).restore([dark.id])
    assert texts(site) == sorted([*PRUNED, DARK])
    collector(site).undo()
    assert texts(site) == ALL


@every_store
def test_undo_keeps_what_was_written_since(site, collector):
    collector(site).prune()
    site.put([LATER])
    collector(site).undo()
    assert texts(site) == sorted([*ALL, LATER.text])


@every_store
def test_a_memory_added_between_scan_and_commit_survives(site, collector):
    review = approve_duplicates(collector(site))
    site.put([LATER])
    assert len(review.commit().pruned) == 2
    assert texts(site) == sorted([*PRUNED, LATER.text])


@with_ids
@pytest.mark.parametrize("number", [0, 2], ids=["survivor", "member"])
def test_a_change_between_scan_and_commit_stops_that_removal(site, collector, number):
    review = approve_duplicates(collector(site))
    site.put([Memory(number, "alice", "Prefers light mode now")])
    outcome = review.commit()
    assert [said(skipped.record) for skipped in outcome.skipped] == [DARK]
    assert texts(site) == sorted([*PRUNED, "Prefers light mode now"])


@with_ids
def test_undo_never_overwrites_a_reused_id(site, collector):
    collector(site).prune()
    site.put([Memory(2, "alice", LATER.text)])
    outcome = collector(site).undo()
    assert len(outcome.new_ids) + len(outcome.skipped) == 1
    assert outcome.new_ids or not site.open().paged
    assert texts(site) == sorted([*PRUNED, CAFE, LATER.text, *[DARK] * len(outcome.new_ids)])


@every_store
def test_a_pin_protects_a_memory_and_can_be_lifted(site, collector):
    contents = site.contents()
    darks = [record.id for record in records_of(site.open()) if said(record) == DARK]
    collector(site).pin(darks)
    assert [said(r) for r in collector(site).prune(dry_run=True).pruned] == [CAFE]
    collector(site).unpin([r.id for r in records_of(site.open()) if said(r) == DARK])
    assert len(collector(site).prune(dry_run=True).pruned) == 2
    if site.open().paged:
        assert site.contents() == contents


@pytest.mark.parametrize("site", sorted(EVERY_SITE.keys() - {"adapter"}), indirect=True)
def test_the_version_changes_with_the_store_and_not_before(site):
    store = site.open()
    version = store.version()
    records_of(store)
    assert store.version() == version
    site.put([LATER])
    assert store.version() != version
    assert len(records_of(store)) == 8


@pytest.mark.parametrize("kind", EVERY_SITE)
def test_every_page_is_read(new_site, kind):
    site = new_site(kind)
    memories = [Memory(n, f"user{n % 3}", f"Fact number {n}") for n in range(PAGE_ROWS + 50)]
    site.put(memories)
    store = site.open()
    records = records_of(store)
    assert sorted(said(r) for r in records) == sorted(memory.text for memory in memories)
    assert len(store.fetch([record.id for record in records])) == len(memories)


@every_store
def test_a_purged_memory_leaves_no_trace_in_the_state(site, collector, tmp_path):
    collector(site).prune()
    assert len(collector(site).remove(match="dark mode", purge=True).removed) == 1

    assert b"dark mode" not in (tmp_path / "state/state.sqlite3").read_bytes()
    collector(site).undo()
    assert texts(site) == [text for text in ALL if text != DARK]
