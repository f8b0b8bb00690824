"""State that a release wrote must open whole in every later one. Never regenerate a fixture."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from memgc_core import MemGC
from memgc_core.state.schema import FORMAT_VERSION
from tests.memories import NOW, ids, read


@pytest.fixture
def folder(tmp_path):
    shutil.copytree(Path(__file__).with_name("format_1"), tmp_path, dirs_exist_ok=True)
    (tmp_path / ".memgc").mkdir()
    with closing(sqlite3.connect(tmp_path / ".memgc" / "state.sqlite3")) as connection:
        connection.executescript((tmp_path / "state.sql").read_text("utf-8"))
    return tmp_path


@pytest.mark.parametrize("written_since", [False, True])
def test_a_json_stores_commit_rejection_and_staged_decision(folder, written_since):
    path = folder / "memories.json"
    if written_since:
        path.write_text(path.read_text().replace("Hens", "Ducks"))
    gc = MemGC.open(path, now=NOW)
    assert [(mark.record.id, mark.kind) for mark in gc.remembered()] == [("dear", "expired")]
    assert ids(removal.record for removal in gc.review().plan().removals) == ["y"]
    assert ids(gc.undo().restored) == ["b", "stale"]
    assert list(read(path)) == ["stale", "dear", "a", "b", "x", "y"]
    assert read(path)["a"]["accessCount"] == 5


def test_a_markdown_stores_commit_pin_and_recall(folder):
    gc = MemGC.open(folder / "MEMORY.md", now=NOW)
    ((record, kind),) = ((mark.record, mark.kind) for mark in gc.remembered())
    assert (record.content, kind, record.access_count) == ("The vault has two locks", "pinned", 1)
    gc.undo()
    assert (folder / "MEMORY.md").read_text().count("Bins go out on Mondays") == 2


def state_of(folder):
    return (folder / ".memgc" / "state.sqlite3").read_bytes()


def test_reading_leaves_an_old_format_as_it_is(folder):
    before = state_of(folder)
    gc = MemGC.open(folder / "memories.json", now=NOW)
    assert gc.scan().problems == []
    assert len(gc.history()) == 1
    assert state_of(folder) == before


def test_the_first_write_migrates_and_keeps_the_recalls(folder):
    gc = MemGC.open(folder / "MEMORY.md", now=NOW)
    (kept,) = gc.remembered()
    gc.touch(kept.record.id)
    assert gc.remembered()[0].record.access_count == 2
    with closing(sqlite3.connect(folder / ".memgc" / "state.sqlite3")) as connection:
        assert connection.execute("PRAGMA user_version").fetchone() == (FORMAT_VERSION,)
    assert b"pruned_scopes" not in state_of(folder)


def test_a_suggestion_can_be_the_first_write(folder):
    gc = MemGC.open(folder / "memories.json", now=NOW)
    gc.suggest("x", "No longer so")
    assert [flag.id for flag in gc.scan().flags if flag.kind == "suggested"] == ["x"]
    assert ids(gc.undo().restored) == ["b", "stale"]
