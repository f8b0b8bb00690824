"""Quitting and resuming, live stores, history, and stores of other kinds."""

import sqlite3
import threading

import pytest

from memgc_core import MemGC, MemoryRecord, StoreError
from memgc_core.engine import collector_paused
from memgc_tui.app import ReviewApp
from memgc_tui.demo import Demo
from tests.memories import NOW, ago, bystanders, memory
from tests.tui.driving import Person, come_to_rest, reviewing
from tests.tui.stores import everything, gone


@pytest.mark.parametrize("key", ["q", "ctrl+c", "ctrl+q"])
async def test_quitting_never_commits_and_the_next_start_resumes(shelf, key):
    store = shelf(*everything())
    async with reviewing(store.gc()) as person:
        await person.press("4", "y", "n", key)
        assert "Not committed: 1 to prune, 1 kept." in person.sees
        await person.press(key)
        assert person.app.return_code == 0
    assert gone(store, everything()) == []
    async with reviewing(store.gc()) as person:
        assert "not committed: 1 to prune, 1 kept." in person.sees
        await person.press("enter")
        await person.commit()
    assert gone(store, everything()) == ["old1"]
    assert "old2" not in {record.id for record in store.gc().prune().pruned}


async def test_saved_decisions_can_be_discarded_at_the_start(shelf):
    store = shelf(*everything())
    store.gc().review().approve_safe()
    async with reviewing(store.gc()) as person:
        await person.press("d")
    assert not store.gc().review().decisions


async def test_read_only_writes_nothing(shelf, tmp_path):
    store = shelf(*everything())
    before = store.path.read_bytes()
    async with reviewing(store.gc(), read_only=True) as person:
        for key in "yanpicD":
            await person.press(key)
            assert "Read-only: start without" in person.sees
        await person.press("h", "escape", "K", "escape", "r", "q")
    assert [path.name for path in tmp_path.iterdir()] == ["memories.json"]
    assert store.path.read_bytes() == before


async def test_a_change_on_disk_is_announced_and_a_rescan_keeps_what_applies(shelf, monkeypatch):
    monkeypatch.setattr(ReviewApp, "WATCH_SECONDS", 0.1)
    store = shelf(*everything())
    async with reviewing(store.gc()) as person:
        await person.press("4", "y", "y")
        await person.pilot.pause(0.2)
        assert "changed on disk" not in person.sees
        store.agent_writes(lambda records: records["old2"].update(content="Build is green"))
        await person.pilot.pause(0.2)
        await come_to_rest(person.pilot)
        assert "changed on disk" in person.sees
        await person.press("r")
        assert "changed on disk" not in person.sees
        assert "keeping 1 decision" in person.sees
        await person.commit()
    assert gone(store, everything()) == ["old1"]


async def test_a_commit_says_what_it_skipped(shelf):
    store = shelf(*everything())
    async with reviewing(store.gc()) as person:
        await person.press("4", "y", "y")
        store.agent_writes(lambda records: records["old1"].update(accessCount=2))
        await person.commit()
        assert "it has changed since the scan" in person.sees
    assert gone(store, everything()) == ["old2"]


async def test_a_failed_commit_keeps_the_decisions(shelf):
    store = shelf(*everything())
    whole = store.path.read_bytes()
    async with reviewing(store.gc()) as person:
        await person.press("4", "y")
        store.path.write_bytes(whole[:100])
        await person.commit()
        assert "Your decisions are still staged." in person.sees
        store.path.write_bytes(whole)
        await person.press("escape")
        await person.commit()
    assert gone(store, everything()) == ["old1"]


async def test_history_restores_one_memory_and_undoes_a_commit(shelf):
    store = shelf(*everything())
    async with reviewing(store.gc()) as person:
        await person.press("4", "y", "y", "y", "c", "y", "h", "tab", "j", "r", "y")
        assert gone(store, everything()) == ["old1", "old3"]
        await person.press("u", "y")
        assert "undone" in person.sees
        await person.press("escape")
        assert "0/4 decided" in person.sees
    assert gone(store, everything()) == []


async def test_history_purges_the_journal(shelf):
    store = shelf(*everything())
    store.gc().prune()
    async with reviewing(store.gc()) as person:
        await person.press("h", "P", "enter")
        assert store.gc().history()
        await person.press("P", "y")
        assert "No commits yet" in person.sees
    assert not store.gc().history()


async def test_a_pin_and_a_rejection_can_be_taken_back(shelf):
    store = shelf(*everything())
    async with reviewing(store.gc()) as person:
        await person.press("4", "n", "p", "c", "y")
        assert "Expired  0/2 decided" in person.sees
        await person.press("K", "u", "y", "u", "y", "escape")
        assert "Expired  0/4 decided" in person.sees
    assert store.gc().remembered() == []


async def test_the_counts_follow_the_thresholds(shelf):
    store = shelf(*everything(), memory("fading", "Lent a stove", idle=50))
    async with reviewing(store.gc()) as person:
        await person.press("t", "x")
        assert "Expiry threshold must be a number." in person.sees
        await person.press("backspace", "0", "up", "up", "up", "up")
        assert "4 → 5" in person.sees
        await person.press("enter")
        assert "Expired  0/5 decided" in person.sees


async def test_an_odd_record_is_announced(shelf):
    store = shelf(*bystanders(), memory("odd", "Walks to work", accessCount="many"))
    async with reviewing(store.gc()) as person:
        assert "1 odd record left out" in person.sees
        await person.press("exclamation_mark")
        assert "accessCount" in person.sees


async def test_no_key_fails_on_an_empty_store(shelf):
    async with reviewing(shelf().gc()) as person:
        assert "The store is empty" in person.sees
        await person.press(*"ynsaAXYNvuUmdpiexRjkgGofODc6", "space", "enter", "delete", "right")
        await person.press("right_square_bracket", "less_than_sign", "pagedown")
        await person.press(*"1ynv2y3m4R", "tab", "escape")
        assert person.app.is_running


async def test_a_store_that_cannot_be_scanned_ends_the_app_with_its_error(shelf):
    store = shelf(*everything())
    store.path.write_text('[{"id": "cut')
    async with reviewing(store.gc()) as person:
        assert isinstance(person.app.return_value, StoreError)


async def test_a_markdown_store_without_times_is_reviewed_too(tmp_path):
    path = tmp_path / "CLAUDE.md"
    path.write_text("# Rules\n\n- Use pnpm\n- Write tests first\n- Use pnpm\n")
    async with reviewing(MemGC.open(path)) as person:
        assert "Freshness n/a" in person.sees
        await person.press("y", "c", "y")
    assert path.read_text() == "# Rules\n\n- Use pnpm\n- Write tests first\n"


class Table:
    """The four methods, on a connection that only the main thread may use."""

    def __init__(self, records):
        self.db = sqlite3.connect(":memory:")
        self.db.execute("CREATE TABLE m (id PRIMARY KEY, text, created, accessed, count)")
        self.save_all(records)

    def load_all(self):
        return [MemoryRecord(*row) for row in self.db.execute("SELECT * FROM m")]

    def delete_many(self, ids):
        self.db.executemany("DELETE FROM m WHERE id = ?", [(id,) for id in ids])

    def update(self, r):
        row = r.id, r.content, r.created_at, r.last_accessed_at, r.access_count
        self.db.execute("INSERT OR REPLACE INTO m VALUES (?, ?, ?, ?, ?)", row)

    def save_all(self, records):
        self.db.execute("DELETE FROM m")
        for record in records:
            self.update(record)


async def test_a_four_method_adapter_gets_review_commit_and_undo(tmp_path):
    records = [
        MemoryRecord("old", "Parked on level three", ago(300), ago(300), 1),
        MemoryRecord("tea", "Drinks green tea", ago(1), ago(1), 5),
        MemoryRecord("tea2", "Drinks green tea", ago(1), ago(1), 2),
    ]
    table = Table(records)
    gc = MemGC(table, now=NOW, state_dir=tmp_path)
    async with reviewing(gc) as person:
        await person.press("a", "c", "y")
        assert [(r.id, r.access_count) for r in table.load_all()] == [("tea", 7)]
        await person.press("h", "u", "y")
    assert sorted(table.load_all(), key=lambda record: record.id) == records
    assert gc.store.adapter is table


async def test_a_scan_can_be_cancelled_and_started_again(tmp_path):
    go_on = threading.Event()

    class Slow(Table):
        def load_all(self):
            go_on.wait()
            return [MemoryRecord("one", "Plays the oboe")]

    async with ReviewApp(MemGC(Slow([]), state_dir=tmp_path)).run_test() as pilot:
        person = Person(pilot)
        await pilot.pause(0.1)
        assert "Scanning" in person.sees
        await person.press("escape")
        go_on.set()
        await person.press("y")
        assert "Health shows here after a scan" in person.sees
        await person.press("r")
        assert "Plays the oboe" in person.sees


async def test_the_picker_offers_what_it_finds_and_survives_a_bad_store(
    shelf, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    store = shelf(*everything())
    whole = store.path.read_bytes()
    async with reviewing(lambda location: MemGC.open(location, now=NOW)) as person:
        assert "memories.json" in person.sees
        assert "Try the demo" in person.sees
        store.path.write_bytes(whole[:100])
        await person.press("enter")
        assert "could not be scanned" in person.sees
        store.path.write_bytes(whole)
        await person.press("escape", "escape")
        assert person.app.return_code == 0
    async with reviewing(lambda location: MemGC.open(location, now=NOW)) as person:
        await person.press("enter", "4", "y", "c", "y")
    assert gone(store, everything()) == ["old1"]


@pytest.mark.parametrize("today", [None, "2031-06-01"])
def test_the_demo_assistant_has_every_kind_of_finding_on_any_day(tmp_path, today):
    gc = Demo.MEMORIES.open(tmp_path, now=today)
    report = gc.scan()
    members = [member for cluster in report.duplicates for member in cluster.members]

    assert {finding.safe for finding in report.expired} == {True, False}
    assert {member.safe for member in members} == {True, False}
    assert {pair.has_winner for pair in report.contradictions} == {True, False}
    assert {flag.kind for flag in report.flags} >= {"secret", "junk", "outdated", "relearned"}
    assert not report.problems
    assert [commit.removed for commit in gc.history()] == [3, 2, 4]
    assert len(gc.undo().restored) == 3


async def test_a_replaced_review_is_freed_without_the_collector(shelf):
    store = shelf(*everything())
    async with reviewing(store.gc()) as person:
        with collector_paused():
            for keys in (["4", "y", "r"], ["2", "y", "r"], ["4", "n", "u", "r"], ["r"]):
                await person.press(*keys)
            assert len(person.app.session.collector.reviews) == 1
