"""A block pasted twice is one decision, and approving it leaves one intact copy."""

import json

import pytest

from memgc_core import MemGC
from memgc_core.report import grouped
from tests.memories import NOW

RELEASE = "## Release\n\n1. Tag the commit\n2. Build the wheel\n3. Sign the wheel\n"
OFFICE = "## Office\n\n- The door code is on the fridge\n- Lunch comes at noon\n"


def approve_the_block(path):
    review = MemGC.open(path, now=NOW).review()
    (block,) = (row for row in grouped(review.report.duplicates) if row[0].group)
    review.approve(block)
    review.commit()
    return block[0].group.title


@pytest.mark.parametrize("times", [2, 3])
def test_a_file_appended_to_itself(tmp_path, times):
    path, once = tmp_path / "notes.md", f"{RELEASE}\n{OFFICE}"
    path.write_text("\n".join([once] * times))
    assert approve_the_block(path) == "5 entries at notes.md:14 repeat those at notes.md:3"
    assert path.read_text() == once


def test_a_third_copy_of_one_step_does_not_take_it_from_the_block(tmp_path):
    path, before = tmp_path / "notes.md", f"## Daily\n\n- Build the wheel\n\n{RELEASE}"
    path.write_text(f"{before}\n{RELEASE}")
    approve_the_block(path)
    assert path.read_text() == before


def test_the_copy_that_has_grown_is_the_one_to_stay(tmp_path):
    path, grown = tmp_path / "notes.md", RELEASE.replace("3. Sign", "3. Smoke it\n4. Sign")
    path.write_text(f"{RELEASE}\n{OFFICE}\n{grown}")
    approve_the_block(path)
    assert path.read_text().strip() == f"{OFFICE}\n{grown}".strip()


def test_the_file_that_the_agent_loads_keeps_the_block(tmp_path):
    (tmp_path / "memory").mkdir()
    (tmp_path / "MEMORY.md").write_text(RELEASE)
    (tmp_path / "memory/2027-01-02.md").write_text(f"{RELEASE}4. Announce it\n")
    approve_the_block(tmp_path)
    assert (tmp_path / "MEMORY.md").read_text() == RELEASE


def test_an_mcp_entity_written_twice(tmp_path):
    seen = ["Ships on Mondays", "Has two docks", "Was painted in May"]
    line = json.dumps({"type": "entity", "name": "Depot", "entityType": "x", "observations": seen})
    path = tmp_path / "memory.jsonl"
    path.write_text(f"{line}\n{line}\n")
    assert approve_the_block(path) == "3 entries of Depot were written twice"
    assert path.read_text() == f"{line}\n"


def test_two_shared_lines_in_longer_lists_are_no_block(tmp_path):
    path = tmp_path / "notes.md"
    path.write_text(f"{OFFICE}- Hens lay\n\n{OFFICE.replace('Office', 'Home')}- Bees swarm\n")
    assert [c.group for c in MemGC.open(path).scan().duplicates] == [None, None]


@pytest.mark.parametrize("boxes", [" x", "x "])
def test_a_ticked_item_outlives_its_unticked_twin(tmp_path, boxes):
    path, task = tmp_path / "notes.md", "Move the nightly export of the ledger to the new bucket"
    path.write_text("".join(f"- [{box}] {task}\n" for box in boxes))
    MemGC.open(path).prune(include=["similar", "repeats"])
    assert "[x]" in path.read_text()


def test_a_field_that_each_section_has_is_no_duplicate(tmp_path):
    path = tmp_path / "log.md"
    path.write_text(
        "".join(f"## {name}\n\n- **Outcome**: success\n\n" for name in ("Roof", "Gate"))
    )
    assert MemGC.open(path).scan().duplicates == []
