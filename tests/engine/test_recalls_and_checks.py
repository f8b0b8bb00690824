"""A recall only lengthens a life, and a check skips only what a prune would merge."""

import pytest

from memgc_core import MemGC
from memgc_core.report import Hold
from tests.memories import DAY, NOW, ago, bystanders, holds, ids, memory

TEXT = "The ferry leaves from the north pier"


def test_a_touched_instruction_never_expires(tmp_path):
    path = tmp_path / "AGENTS.md"
    path.write_text("- The linter is strict\n- The docs are short\n")
    gc = MemGC.open(path, now=NOW)
    gc.touch(gc.check("The linter is strict").matches[0].id)
    assert MemGC.open(path, now=NOW + 900 * DAY).scan().expired == []


@pytest.mark.parametrize(
    "usage", [{}, {"accessCount": 0}, {"accessCount": 0, "lastAccessedAt": 9e11}]
)
def test_a_touch_is_not_taken_for_the_stores_own_usage(shelf, usage):
    texts = {"a": "Likes jazz", "b": "The gate sticks", "c": "The lift is slow"}
    old = [{"id": id, "content": texts[id], "createdAt": ago(300), **usage} for id in texts]
    store = shelf(*old, {"id": "new", "content": "Hens lay", "createdAt": ago(1), **usage})
    assert store.gc().touch("a") == ["a"]
    assert holds(store.gc().scan()) == {"b": Hold.NO_USAGE, "c": Hold.NO_USAGE}
    assert list(store.records()["a"]) == list(old[0])


def test_a_touch_does_not_wake_an_idle_scope(shelf):
    store = shelf(memory("a", "Likes jazz", idle=90), memory("b", "The gate sticks", idle=90))
    store.gc().touch("a")
    assert store.records()["a"]["lastAccessedAt"] == NOW
    assert holds(store.gc().scan()) == {"b": Hold.IDLE_SCOPE}
    store.agent_writes(lambda records: records["a"].update(lastAccessedAt=NOW + 1, accessCount=3))
    assert holds(store.gc().scan()) == {"b": Hold.NONE}


def test_a_merge_does_not_turn_a_touch_into_the_stores_own_usage(shelf):
    store = shelf(
        memory("a", TEXT, count=0, pinned=True),
        memory("b", TEXT, count=0),
        memory("old", "The gate sticks", count=0, idle=300),
    )
    store.gc().touch("b")
    assert ids(store.gc().prune().pruned) == ["b"]
    assert holds(store.gc().scan()) == {"old": Hold.NO_USAGE}


@pytest.mark.parametrize(
    ("stored", "verdict", "safe"),
    [
        (memory("m", TEXT), "duplicate", True),
        (memory("m", TEXT, idle=300, pinned=True), "duplicate", True),
        (memory("m", TEXT, idle=300), "duplicate", False),
        (memory("m", TEXT, expiresAt=ago(-1)), "duplicate", False),
        (memory("m", TEXT, owner="bruno"), "duplicate", False),
        (memory("m", TEXT, idle=3, expiresAt=ago(1)), "new", False),
        (memory("m", TEXT, deleted=True), "new", False),
        (memory("m", TEXT, metadata={"status": "archived"}), "new", False),
    ],
)
def test_a_text_is_skipped_only_for_a_live_copy_with_no_more_to_it(shelf, stored, verdict, safe):
    check = shelf(stored, *bystanders()).gc().check(TEXT)
    assert (check.verdict, check.safe_to_skip) == (verdict, safe)


def test_a_live_copy_is_found_behind_an_expired_one(shelf):
    check = shelf(memory("a", TEXT, idle=300), memory("b", TEXT)).gc().check(TEXT)
    assert (ids(check.matches), check.safe_to_skip) == (["b"], True)


@pytest.mark.parametrize(("minutes", "safe"), [(5, True), (60, False)])
def test_an_event_is_skipped_only_just_after_its_copy(shelf, minutes, safe):
    store = shelf(memory("m", "Lent Ruut 20 euros", idle=minutes / 1440))
    assert store.gc().check("Lent Ruut 20 euros").safe_to_skip is safe


@pytest.mark.parametrize(("later", "safe"), [("Hens lay", True), ("The ferry was sold", False)])
def test_a_line_is_not_skipped_if_its_file_has_since_returned_to_the_topic(tmp_path, later, safe):
    (tmp_path / "notes.md").write_text(f"- {TEXT}\n- {later}\n")
    assert MemGC.open(tmp_path / "notes.md").check(TEXT).safe_to_skip is safe
