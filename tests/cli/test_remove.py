"""`memgc remove`, and how long the journal keeps what was removed."""

import json
import sqlite3
from contextlib import closing

import pytest

from memgc_core import MemGC
from tests.cli.helpers import AT_NOW, files_in, memgc, result_of
from tests.memories import DAY, NOW, bystanders, memory


@pytest.fixture
def users(shelf):
    return shelf(
        memory("zelda-1", "Collects (antique) barometers", user_id="zelda", count=4),
        memory("zelda-2", "Collects (antique) barometers.", user_id="zelda"),
        memory("zelda-3", "Looked up ferries to Gotland", user_id="zelda", idle=300),
        memory("zelda-4", "Asked about sourdough", user_id="zelda", age=40),
        memory("omar-1", "Looked up trams in Porto", user_id="omar", idle=300),
        *bystanders(user_id="omar"),
    )


def state_bytes(folder):
    return b"".join(path.read_bytes() for path in folder.rglob(".memgc/*"))


@pytest.mark.parametrize(
    ("selectors", "removed"),
    [
        (["omar-1", "zelda-4"], ["omar-1", "zelda-4"]),
        (["--scope", "user_id=zelda"], ["zelda-1", "zelda-2", "zelda-3", "zelda-4"]),
        (["--before", "30d"], ["omar-1", "zelda-3", "zelda-4"]),
        (["--before", "2026-06-01", "--scope", "omar"], ["omar-1"]),
        (["--match", "(ANTIQUE"], ["zelda-1", "zelda-2"]),
        (["--match", "ferries|trams"], []),
        (["--match", "ferries|trams", "--regex"], ["omar-1", "zelda-3"]),
    ],
)
def test_it_removes_what_is_selected_and_can_be_undone(users, tmp_path, selectors, removed):
    before = files_in(tmp_path)
    assert sorted(result_of("remove", users.path, *selectors, "-n")["removed"]) == removed
    assert files_in(tmp_path) == before
    assert sorted(result_of("remove", users.path, *selectors, "--yes")["removed"]) == removed
    assert users.records().keys().isdisjoint(removed)
    if removed:
        memgc("undo", users.path)
    assert users.path.read_bytes() == before[users.path]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--yes"], "Say what to remove"),
        (["--yes", "--match", " "], "cannot be empty"),
        (["--yes", "--match", "(", "--regex"], "not a regular expression"),
        (["--yes", "--before", "2025"], "before takes"),
        (["--yes", "omar-1", "nobody"], "'nobody'"),
        (["--yes", "--purge", "--scope", "zeldaa"], "No scope"),
        (["--yes", "omar-1", "--purge", "--mem0-history", "nowhere.db"], "not a history"),
        (["omar-1"], "Add --yes"),
    ],
)
def test_wrong_usage_changes_nothing(users, tmp_path, words, cause):
    before = files_in(tmp_path)
    assert cause in memgc("remove", users.path, *words, status=2).stderr
    assert files_in(tmp_path) == before


def test_a_scope_in_the_settings_selects_nothing(users, monkeypatch):
    monkeypatch.setenv("MEMGC_SCOPE", "zelda")
    memgc("remove", users.path, "--yes", status=2)


def test_it_takes_only_what_the_preview_showed(users):
    def change(records):
        records["zelda-4"]["content"] = "Bakes on Sundays"
        records["new"] = memory("new", "Owns a kayak", user_id="zelda")

    gc = users.gc()
    assert gc.remove(scope=["zelda"], confirm=lambda _: False).commit is None
    result = gc.remove(scope=["zelda"], confirm=lambda _: not users.agent_writes(change))
    assert [item.record.id for item in result.skipped] == ["zelda-4"]
    assert {"zelda-4", "new"} <= users.records().keys()


def test_a_pin_stays_unless_forced(users):
    memgc("pin", users.path, "zelda-4")
    assert "is pinned" in memgc("remove", users.path, "zelda-4", "-y", status=2).stderr
    result = result_of("remove", users.path, "--scope", "zelda", "-y")
    assert result["spared"] == [{"id": "zelda-4", "reason": "it is pinned"}]
    assert result_of("remove", users.path, "zelda-4", "-y", "--force")["removed"] == ["zelda-4"]


def test_a_copy_that_stays_is_not_relearned_and_one_that_returns_is(users):
    gc = users.gc()
    gc.remove(["zelda-2", "zelda-4"])
    back = memory("back", "Asked about sourdough", user_id="zelda")
    users.agent_writes(lambda records: records.update(back=back))
    assert [flag.id for flag in gc.scan().flags if flag.kind == "relearned"] == ["back"]


def test_a_purged_user_leaves_no_trace_and_others_lose_nothing(users, tmp_path):
    gc = users.gc()
    gc.prune()
    gc.touch(["zelda-1"])
    gc.suggest("zelda-4", "She gave up sourdough", "Bakes rye")
    gc.pin(["zelda-1", "fresh0"])
    gc.review().edit(gc.review().records["zelda-4"], "Feeds a levain")

    assert result_of("remove", users.path, "--scope", "zelda", "--purge", "-y")["commit"] is None
    for trace in (b"zelda", b"barometers", b"Gotland", b"sourdough", b"levain", b"rye"):
        assert trace not in state_bytes(tmp_path) + users.path.read_bytes()
    assert [kept.record.id for kept in gc.remembered()] == ["fresh0"]
    assert [record.id for record in gc.undo(1).restored] == ["omar-1"]


def test_a_user_is_purged_when_only_the_journal_has_them(users, tmp_path):
    memgc("remove", users.path, "--scope", "zelda", "-y")
    assert b"zelda" in state_bytes(tmp_path)
    assert result_of("remove", users.path, "--scope", "zelda", "--purge", "-y")["purged"] == 4
    assert b"zelda" not in state_bytes(tmp_path)


def test_purging_one_memory_erases_its_merged_copies_and_its_name(users, tmp_path):
    gc = users.gc()
    gc.prune()
    gc.remove(["zelda-1"], purge=True)
    assert b"barometers" not in state_bytes(tmp_path)
    assert b"zelda-1" not in state_bytes(tmp_path)
    assert sorted(record.id for record in gc.undo().restored) == ["omar-1", "zelda-3"]


@pytest.mark.parametrize("pruned_by", [".", ".claude/CLAUDE.md"])
def test_a_markdown_memory_is_purged_whichever_path_pruned_it(tmp_path, pruned_by):
    (path := tmp_path / ".claude/CLAUDE.md").parent.mkdir()
    path.write_text("- Use the quokka linter\n- Use the quokka linter\n- Keep commits small\n")
    assert MemGC.open(pruned_by).prune().pruned
    MemGC.open(path).remove(match="quokka", purge=True)
    assert b"quokka" not in state_bytes(tmp_path) + path.read_bytes()


def test_an_observation_is_purged_from_what_was_saved_of_its_entity(tmp_path):
    entity = {"type": "entity", "name": "Kim", "entityType": "person"}
    entity["observations"] = ["Keeps quokkas", "Likes rain", "Likes rain", "Hums"]
    (path := tmp_path / "memory.jsonl").write_text(json.dumps(entity) + "\n")
    gc = MemGC.open(path)
    gc.remove(match="Hums")
    gc.remove(match="quokkas", purge=True)
    assert b"quokka" not in state_bytes(tmp_path)
    gc.undo()
    assert json.loads(path.read_text())["observations"] == ["Likes rain", "Likes rain", "Hums"]


@pytest.fixture
def old_and_new_commit(users, tmp_path):
    for id in ("zelda-4", "fresh0"):
        users.gc().remove([id])
    with closing(sqlite3.connect(tmp_path / ".memgc/state.sqlite3")) as db, db:
        db.execute("UPDATE commits SET at = at - ? WHERE number = 1", (100 * DAY,))


def numbers(store):
    return [commit.number for commit in store.gc().history()]


@pytest.mark.usefixtures("old_and_new_commit")
def test_purge_before_erases_only_older_commits(users, tmp_path):
    assert result_of("purge", users.path, "--before", "200d")["purged"] == 0
    assert result_of("purge", users.path, "--before", "90d", "--yes")["purged"] == 1
    assert numbers(users) == [2]
    assert b"sourdough" not in state_bytes(tmp_path)


@pytest.mark.usefixtures("old_and_new_commit")
def test_retention_is_off_by_default_and_goes_by_the_real_clock(users, monkeypatch):
    memgc("prune", users.path, *AT_NOW)
    monkeypatch.setenv("MEMGC_JOURNAL_KEEP_DAYS", "90")
    memgc("prune", users.path, "--dry-run")
    assert numbers(users) == [3, 2, 1]
    assert "older than 90 days" in memgc("prune", users.path, "--now", NOW + 999 * DAY).stdout
    assert numbers(users) == [3, 2]
