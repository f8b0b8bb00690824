"""Real processes that are killed, raced and starved of disk in the middle of a commit."""

import multiprocessing
import os
import resource
import signal
import sqlite3
import sys
from contextlib import suppress

import pytest

from memgc_core import MemgcError, UsageError
from tests.memories import Shelf, bystanders, ids, memory, nonsense

TEXT = "The ferry to Hailuoto leaves from the north pier"
# A forked child has the engine loaded already, which makes a kill at every step affordable.
FORK = multiprocessing.get_context("fork")
pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


def records():
    stale = memory("stale", "The gate sticks", idle=300)
    return [stale, memory("a", TEXT, count=5), memory("b", TEXT, count=2), *bystanders()]


def in_child(work):
    child = FORK.Process(target=work)
    child.start()
    return child


def exit_code(child):
    child.join(60)
    return child.exitcode


def killed_at_step(step, work):
    """Run `work`, with SIGKILL just after its nth call that may write. True if it got that far."""
    writes = {os.fsync, os.replace, os.rename}
    left = step

    def count(frame, event, function):
        nonlocal left
        in_sqlite = isinstance(getattr(function, "__self__", None), sqlite3.Connection)
        if event == "c_return" and (
            function in writes or (in_sqlite and function.__name__ in ("executemany", "__exit__"))
            or (in_sqlite and frame.f_code.co_name == "writing" and function.__name__ == "execute")
        ):  # fmt: skip
            left -= 1
            if not left:
                os.kill(os.getpid(), signal.SIGKILL)

    def child():
        sys.setprofile(count)
        work()

    code = exit_code(in_child(child))
    assert code in (0, -signal.SIGKILL)
    return code != 0


def fresh_store(tmp_path, name):
    (tmp_path / str(name)).mkdir()
    return Shelf(tmp_path / str(name), records())


@pytest.fixture
def old_and_new(tmp_path):
    store = fresh_store(tmp_path, "reference")
    old = store.path.read_bytes()
    store.gc().prune()
    return old, store.path.read_bytes()


def test_a_kill_at_any_step_of_a_prune_leaves_a_store_that_the_journal_knows(tmp_path, old_and_new):
    old, new = old_and_new
    seen = set()
    for step in range(1, 200):
        store = fresh_store(tmp_path, step)
        if not killed_at_step(step, store.gc().prune):
            break
        left = store.path.read_bytes()
        assert left in (old, new)
        seen.add((left, *(commit.status for commit in store.gc().history())))
        if left == old:
            with pytest.raises(UsageError, match="Nothing to undo"):
                store.gc().undo()
            assert ids(store.gc().prune().pruned) == ["b", "stale"]
        assert ids(store.gc().undo().restored) == ["b", "stale"]
        assert store.path.read_bytes() == old
    assert seen == {(old,), (old, "pending"), (new, "pending"), (new, "done")}


def test_a_kill_while_restoring_under_a_fresh_id_restores_exactly_once(tmp_path):
    for step in range(1, 200):
        store = fresh_store(tmp_path, step)
        store.gc().prune()
        store.agent_writes(lambda records: records.update(stale=memory("stale", "Hens lay daily")))
        was_killed = killed_at_step(step, store.gc().undo)
        with suppress(UsageError):
            store.gc().undo()
        assert store.gc().prune().pruned == []
        texts = [record["content"] for record in store.records().values()]
        assert (texts.count("The gate sticks"), texts.count("Hens lay daily")) == (1, 1)
        if not was_killed:
            break


def test_a_kill_at_any_step_of_an_undo_restores_exactly_once(tmp_path, old_and_new):
    old, new = old_and_new
    seen = set()
    for step in range(1, 200):
        store = fresh_store(tmp_path, step)
        store.gc().prune()
        if not killed_at_step(step, store.gc().undo):
            break
        seen.add(store.path.read_bytes())
        if store.path.read_bytes() == new:
            store.gc().undo()
        with pytest.raises(UsageError, match="already undone"):
            store.gc().undo()
        assert store.gc().prune().pruned == []
        assert store.path.read_bytes() == old
    assert seen == {old, new}


def test_prunes_at_once_make_one_commit(tmp_path, old_and_new):
    store, all_scanned = fresh_store(tmp_path, "raced"), FORK.Barrier(3)

    def prune():
        store.gc().prune(progress=lambda stage, done: stage == "Pruning" and all_scanned.wait(30))

    assert [exit_code(child) for child in [in_child(prune) for _ in range(3)]] == [0, 0, 0]
    assert (store.path.read_bytes(), len(store.gc().history())) == (old_and_new[1], 1)


@pytest.mark.parametrize("room", [0, 20_000, 150_000])
def test_a_full_disk_loses_nothing_and_says_so(tmp_path, room):
    padding = [memory(f"p{n}", nonsense(900 + n), note="x" * 2000) for n in range(100)]
    store = Shelf(tmp_path, records() + padding)
    before, (receiver, sender) = store.path.read_bytes(), FORK.Pipe()
    store.gc().scan()

    def prune():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
        try:
            store.gc().prune()
        except MemgcError as error:
            sender.send(str(error))

    exit_code(in_child(prune))
    assert receiver.poll() and str(tmp_path) in receiver.recv()
    assert (store.path.read_bytes(), store.gc().history()) == (before, [])
    assert {path.name for path in tmp_path.iterdir()} == {"memories.json", ".memgc"}
    assert ids(store.gc().prune().pruned) == ["b", "stale"]


def killed_with_a_pending_commit(tmp_path, content):
    for step in range(1, 200):
        store = fresh_store(tmp_path, step)
        assert killed_at_step(step, store.gc().prune)
        if store.gc().history() and store.path.read_bytes() == content:
            return store
    raise AssertionError("no step left such a store")


def test_recovery_removes_nothing_even_if_the_agent_did_part_of_the_work(tmp_path, old_and_new):
    store = killed_with_a_pending_commit(tmp_path, old_and_new[0])
    store.agent_writes(lambda records: records.pop("b"))
    store.gc().pin(["stale"])
    assert store.records()["stale"]["metadata"] == {"pinned": True}


def test_recovery_keeps_a_removed_memory_whose_id_was_reused(tmp_path, old_and_new):
    store = killed_with_a_pending_commit(tmp_path, old_and_new[1])
    store.agent_writes(lambda records: records.update(stale=memory("stale", "Hens lay daily")))
    store.gc().prune()
    (commit,) = store.gc().history()
    assert "The gate sticks" in [entry.record.content for entry in store.gc().entries(commit)]
