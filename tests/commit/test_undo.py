import json
import sqlite3
import stat
import sys
from contextlib import closing

import pytest

from memgc_core import JsonAdapter, MemGC, Settings, StateError, StoreConfig, StoreError, UsageError
from memgc_core.report import Hold
from tests.memories import NOW, bystanders, holds, ids, members, memory, write

TEXT = "The ferry to Hailuoto leaves from the north pier"
SECRET = "gh" + "p_" + "Zq8xLm2Vt7Rk4Nw9Bc3Hy6Jd1Fs5Pa0UeG2i"


@pytest.fixture
def store(shelf):
    return shelf(
        memory("stale", "The gate sticks", idle=300),
        memory("a", TEXT, count=5, tags=["boat"], metadata={}),
        memory("b", TEXT, count=2, tags=["trip"], metadata={"source": "chat"}),
        *bystanders(),
    )


def state_file(store):
    return store.path.parent / ".memgc" / "state.sqlite3"


def before_commit(change):
    return lambda stage, done: change() if stage == "Pruning" else None


def test_reading_creates_nothing(store):
    gc = store.gc()
    assert gc.scan().total == 6
    assert len(gc.prune(dry_run=True).pruned) == 2
    assert (gc.history(), gc.remembered(), gc.purge()) == ([], [], 0)
    with pytest.raises(UsageError, match="Nothing to undo"):
        gc.undo()
    assert list(store.path.parent.iterdir()) == [store.path]


def test_the_state_is_private_and_ignores_itself(store):
    store.gc().prune()
    assert stat.S_IMODE(state_file(store).stat().st_mode) == 0o600
    assert state_file(store).with_name(".gitignore").read_text() == "*\n"


def test_an_empty_plan_makes_no_commit(store):
    store.gc().prune()
    assert store.gc().prune().commit is None
    (commit,) = store.gc().history()
    assert (commit.number, commit.removed, commit.updated, commit.status) == (1, 2, 1, "done")
    assert commit.health_before < commit.health_after == store.gc().scan().health.score


def test_what_the_agent_writes_between_scan_and_commit_survives(store):
    def agent(records):
        records["new"] = memory("new", "Hens lay daily")
        records["stale"]["lastAccessedAt"] = NOW
        records["fresh0"]["note"] = "edited"

    result = store.gc().prune(progress=before_commit(lambda: store.agent_writes(agent)))
    assert (ids(result.pruned), ids(s.record for s in result.skipped)) == (["b"], ["stale"])
    assert {"new", "stale"} <= store.records().keys()
    assert store.records()["fresh0"]["note"] == "edited"


@pytest.mark.parametrize("agent", [lambda r: r.pop("a"), lambda r: r["a"].update(content="Other")])
def test_a_duplicate_stays_if_its_survivor_has_gone_or_changed(store, agent):
    result = store.gc().prune(progress=before_commit(lambda: store.agent_writes(agent)))
    assert ids(result.pruned) == ["stale"]


def test_restored_memories_are_proposed_again_as_held(store):
    store.gc().prune()
    assert ids(store.gc().undo().restored) == ["b", "stale"]
    report = store.gc().scan()
    assert (holds(report), members(report)["b"].hold) == ({"stale": Hold.KEPT}, Hold.KEPT)
    assert store.gc().prune(include=["similar", "expired"], force=True).pruned == []
    assert store.gc().history()[0].status == "undone"


def test_undo_keeps_what_was_written_since(store):
    store.gc().prune()

    def agent(records):
        records["a"]["accessCount"] += 10
        records["a"]["tags"].append("later")
        records["a"]["metadata"]["seen"] = "yes"
        records["stale"] = memory("stale", "A new memory under an old id")

    store.agent_writes(agent)
    outcome = store.gc().undo()
    assert (ids(outcome.restored), outcome.skipped) == (["b", "stale-restored"], [])
    a = store.records()["a"]
    assert (a["accessCount"], a["tags"], a["metadata"]) == (15, ["boat", "later"], {"seen": "yes"})
    assert store.records()["stale"]["content"] == "A new memory under an old id"


def test_undo_walks_back_through_commits(store):
    versions = []
    for id in ("fresh0", "fresh1", "fresh2"):
        versions.append(store.path.read_bytes())
        review = store.gc().review()
        review.prune([review.records[id]])
        review.commit()
    for number in (3, 2, 1):
        assert store.gc().undo().commit == number
        assert store.path.read_bytes() == versions.pop()
    with pytest.raises(UsageError, match="already undone"):
        store.gc().undo()


def test_restoring_one_memory_leaves_the_rest_to_undo(store):
    before = store.records()
    store.gc().prune()
    assert ids(store.gc().restore(["stale"]).restored) == ["stale"]
    with pytest.raises(UsageError, match="no removed memory"):
        store.gc().restore(["stale"])
    assert ids(store.gc().undo().restored) == ["b"]
    assert store.records() == before


def test_undo_and_purge_can_be_narrowed_to_a_scope(shelf):
    store = shelf(*(memory(f"{u}{n}", TEXT, user_id=u) for u in "xyz" for n in (1, 2)))
    store.gc().prune()
    assert ids(store.gc(settings=Settings(scope=("x",))).undo().restored) == ["x2"]
    assert store.gc(settings=Settings(scope=("y",))).purge() == 2
    assert ids(store.gc().undo().restored) == ["z2"]


@pytest.mark.parametrize("shared_folder", [False, True])
def test_state_is_kept_per_store(tmp_path, shared_folder):
    paths = [tmp_path / "one.json", tmp_path / "two.json"]
    if shared_folder:
        paths = [tmp_path / name / "memories.json" for name in ("one", "two")]
    for path in paths:
        path.parent.mkdir(exist_ok=True)
        write(path, [memory("a", TEXT), memory("b", TEXT)])
    state_dir = tmp_path / "state" if shared_folder else None
    first, second = (MemGC(JsonAdapter(path), state_dir=state_dir, now=NOW) for path in paths)
    first.prune()
    assert (len(first.history()), second.history()) == (1, [])


def test_purge_erases_the_text_and_keeps_rejections(store):
    review = store.gc().review()
    review.reject(review.report.expired)
    review.approve(review.report.duplicates)
    review.commit()
    assert b"Hailuoto" in state_file(store).read_bytes()
    store.gc().purge()
    assert b"Hailuoto" not in state_file(store).read_bytes()
    assert (store.gc().history(), store.gc().scan().expired) == ([], [])


@pytest.mark.parametrize("redact", [False, True])
def test_purging_secrets_leaves_the_rest_undoable(store, redact):
    store.agent_writes(lambda r: r.update(key=memory("key", f"The deploy token is {SECRET}")))
    review = store.gc().review()
    review.approve(review.report.expired)
    if redact:
        review.edit(review.records["key"], "The deploy token is in the vault")
    else:
        review.approve(review.report.flags)
    assert review.commit().journal_holds_secrets
    assert store.gc().purge(secrets_only=True) == 1
    for path in (store.path, *state_file(store).parent.iterdir()):
        assert SECRET.encode() not in path.read_bytes()
    assert ids(store.gc().undo().restored) == ["stale"]


def set_version(path):
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA user_version = 99")


@pytest.mark.parametrize(
    "damage", [lambda p: p.write_bytes(b""), lambda p: p.write_bytes(b"x" * 5000), set_version]
)
def test_unreadable_state_stops_a_prune_but_not_a_scan(store, damage):
    review = store.gc().review()
    review.reject(review.report.expired)
    damage(state_file(store))
    before = store.path.read_bytes()
    with pytest.raises(StateError, match=r"state\.sqlite3"):
        store.gc().prune()
    assert store.path.read_bytes() == before
    assert "state.sqlite3" in store.gc().scan().problems[0].message


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_file_name_that_is_not_unicode(store):
    path = store.path.rename(store.path.with_name("m\udce9moire.json"))
    gc = MemGC(JsonAdapter(path), now=NOW)
    with pytest.raises(StoreError, match="Rename the file"):
        gc.prune()
    assert (gc.scan().total, gc.history()) == (6, [])


def test_a_purge_finds_secrets_in_fields_and_staged_edits(store):
    store.agent_writes(lambda r: r["stale"].update(metadata={"log": [f"first\n{SECRET}"]}))
    store.gc().prune()
    review = store.gc().review()
    review.edit(review.records["fresh0"], f"Use {SECRET}")
    store.gc().purge(secrets_only=True)
    assert SECRET.encode() not in state_file(store).read_bytes()


def test_collections_of_one_file_are_pruned_and_undone_apart(tmp_path):
    path, copies = tmp_path / "both.json", [memory(id, TEXT) for id in "abcd"]
    write(path, {"one": copies[:2], "two": copies[2:], "version": 3})
    before = path.read_bytes()
    one, two = (
        MemGC.open(path, Settings(store=StoreConfig(collection=name)), now=NOW)
        for name in ("one", "two")
    )
    assert ids(one.prune().pruned + two.prune().pruned) == ["b", "d"]
    one.undo()
    assert [len(json.loads(path.read_bytes())[name]) for name in ("one", "two")] == [2, 1]
    two.undo()
    assert json.loads(path.read_bytes()) == json.loads(before)


@pytest.mark.parametrize("committed", [False, True])
@pytest.mark.parametrize("name", ["CLAUDE.md", "MEMORY.md"])
def test_a_rejection_in_a_markdown_file_holds_for_its_folder(tmp_path, name, committed):
    (tmp_path / name).write_text("- Hens lay daily\n- Hens lay daily.\n")
    assert len(MemGC.open(tmp_path).prune(dry_run=True).pruned) == 1
    review = MemGC.open(tmp_path / name).review()
    review.reject(review.report.duplicates)
    if committed:
        review.commit()
    assert MemGC.open(tmp_path).prune().pruned == []
