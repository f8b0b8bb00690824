"""What a person kept stays kept, by whichever path or file name it is reached."""

import json
import os
import sqlite3
from contextlib import closing

import pytest

from memgc_core import MemGC, Settings
from tests.memories import NOW, bystanders, ids, memory, write

TWICE = "- The hens are fed at dawn\n- The hens are fed at dawn.\n"
RECORDS = [memory("stale", "The gate sticks", idle=300), *bystanders()]


@pytest.fixture(params=["beside the store", "in a state folder"])
def opened(request, tmp_path_factory):
    state_dir = None if request.param == "beside the store" else tmp_path_factory.mktemp("state")
    return lambda path: MemGC.open(path, Settings(state_dir=state_dir and str(state_dir)), now=NOW)


@pytest.fixture
def project(tmp_path):
    for name in (".git", ".claude/rules", "memory", "data", "archive"):
        (tmp_path / name).mkdir(parents=True)
    (tmp_path / "SOUL.md").write_text("Be brief.\n")
    (tmp_path / "MEMORY.md").write_text("- Bins go out on Mondays\n")
    return tmp_path


def reject(gc):
    review = gc.review()
    assert review.reject([*review.report.expired, *review.report.duplicates]) == 1
    return review


def reject_and_commit(gc):
    reject(gc).commit()


def restore(gc):
    assert gc.prune().pruned
    gc.undo()


def pin(gc):
    gc.pin(ids(gc.prune(dry_run=True).pruned))


def as_format_1(folder):
    """The released version stored no stamps, and no hash of the text alone."""
    for path in folder.rglob("state.sqlite3"):
        with closing(sqlite3.connect(path)) as db, db:
            for id, blob in db.execute("SELECT id, verdict FROM settled").fetchall():
                old = {k: v for k, v in json.loads(blob).items() if k != "at"}
                old["keep"] = [reference[:3] for reference in old["keep"]]
                db.execute("UPDATE settled SET verdict = ? WHERE id = ?", (json.dumps(old), id))


ways_to_keep = pytest.mark.parametrize("keep", [reject, reject_and_commit, restore, pin])


@ways_to_keep
@pytest.mark.parametrize("new", ["data/renamed.json", "archive/m.json", "m.json"])
def test_a_json_file_that_is_renamed_or_moved(project, opened, keep, new):
    write(project / "data/m.json", RECORDS)
    keep(opened(project / "data/m.json"))
    (project / "data/m.json").rename(project / new)
    assert opened(project / new).prune().pruned == []
    assert ids(kept.record for kept in opened(project / new).remembered()) == ["stale"]


def test_a_file_whose_old_name_is_in_use_again(project, opened):
    write(project / "m.json", RECORDS)
    reject_and_commit(opened(project / "m.json"))
    (project / "m.json").rename(project / "2026.json")
    write(project / "m.json", [memory("stale", "A new start")])
    assert opened(project / "2026.json").prune().pruned == []


def test_another_store_with_the_same_memory_is_decided_apart(project, opened):
    for name in ("one.json", "two.json"):
        write(project / name, RECORDS)
    reject_and_commit(opened(project / "one.json"))
    assert opened(project / "two.json").forget_all() == 0
    assert ids(opened(project / "two.json").prune().pruned) == ["stale"]
    assert opened(project / "one.json").prune().pruned == []


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_a_link_to_the_file(project, opened, link):
    write(project / "data/m.json", RECORDS)
    link(project / "data/m.json", project / "other.json")
    reject_and_commit(opened(project / "other.json"))
    assert opened(project / "data/m.json").prune().pruned == []


def test_a_project_that_is_renamed(tmp_path, opened):
    (tmp_path / "old").mkdir()
    write(tmp_path / "old/m.json", RECORDS)
    reject_and_commit(opened(tmp_path / "old/m.json"))
    (tmp_path / "old").rename(tmp_path / "new")
    assert opened(tmp_path / "new/m.json").prune().pruned == []


@ways_to_keep
@pytest.mark.parametrize("name", [".claude/CLAUDE.md", "memory/x.md"])
@pytest.mark.parametrize("through_file", [False, True])
def test_a_markdown_file_and_its_project(project, opened, keep, name, through_file):
    (project / name).write_text(TWICE)
    first, second = (project / name, project) if through_file else (project, project / name)
    assert len(opened(second).prune(dry_run=True).pruned) == 1
    keep(opened(first))
    assert len(opened(second).remembered()) == len(opened(first).remembered()) > 0
    if keep is not pin:  # The pinned copy is the survivor now, and the other one may go.
        assert opened(second).prune().pruned == []
        assert opened(second).forget_all() > 0
        assert opened(first).remembered() == []


@pytest.mark.parametrize("released", [False, True])
@pytest.mark.parametrize(
    ("old", "new", "pruned"),
    [
        ("CLAUDE.md", "AGENTS.md", "AGENTS.md"),
        ("CLAUDE.md", ".claude/CLAUDE.md", "."),
        (".claude/rules/a.md", ".claude/rules/a.md", "."),
        ("MEMORY.md", "memory/x.md", "memory/x.md"),
    ],
)
def test_a_markdown_file_that_is_renamed_or_moved(project, released, old, new, pruned):
    (project / old).write_text(TWICE)
    reject_and_commit(MemGC.open(project / old))
    if released:
        as_format_1(project)
    (project / old).rename(project / new)
    assert MemGC.open(project / pruned).prune().pruned == []


@pytest.mark.parametrize("released", [False, True])
def test_a_topic_file_that_is_renamed(project, released):
    (project / "memory/hens.md").write_text("---\ntype: project\n---\nThe hens are fed at dawn\n")
    MemGC.open(project / "memory").pin(["hens.md"])
    if released:
        as_format_1(project)
    (project / "memory/hens.md").rename(project / "memory/birds.md")
    (kept,) = MemGC.open(project / "memory").remembered()
    assert (kept.record.id, kept.kind) == ("birds.md", "pinned")


def test_another_repository_inside_the_folder_sees_no_decision_of_its_sibling(tmp_path):
    for name in ("one", "two"):
        (tmp_path / name / ".git").mkdir(parents=True)
        (tmp_path / name / "CLAUDE.md").write_text(TWICE)
    reject_and_commit(MemGC.open(tmp_path / "one"))
    assert len(MemGC.open(tmp_path / "two").prune().pruned) == 1


def test_a_kept_memory_whose_id_comes_to_be_repeated(shelf):
    records = [record | {"user_id": "dana"} for record in RECORDS]
    store = shelf(*records)
    reject_and_commit(store.gc())
    write(store.path, [*records, memory("stale", "Hens lay daily", user_id="dana")])
    assert store.gc().prune().pruned == []


def test_a_topic_file_and_the_entries_that_it_has_when_opened_alone(project):
    topic = project / "memory/hens.md"
    topic.write_text(f"---\ntype: project\n---\n{TWICE}")
    reject_and_commit(MemGC.open(topic))
    assert ids(kept.record for kept in MemGC.open(topic.parent).remembered()) == ["hens.md"]
    assert MemGC.open(topic.parent).forget_all() == 1
    MemGC.open(topic.parent).pin("hens.md")
    assert MemGC.open(topic).prune().pruned == []
