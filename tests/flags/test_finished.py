import json
import random
from datetime import UTC, datetime

import pytest

from memgc_core import MemGC
from memgc_core.flags.finished import find_finished
from tests.flags.helpers import NOW, evidence, memory


def finished(*records):
    return list(find_finished(evidence(list(records))))


def open_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    location = folder / next(iter(files)) if len(files) == 1 else folder
    now = datetime.fromtimestamp(NOW / 1000, UTC)
    return MemGC.open(location, now=now)


def in_files(folder, files):
    """The `finished` flags of these files, by the text that they are about."""
    flags = open_files(folder, files).scan().flags
    return {
        flag.record.content[slice(*flag.span or (None,))].strip(): flag
        for flag in flags
        if flag.kind == "finished"
    }


SETTLED = [
    ("TODO: rotate the backup drive", "Rotated the backup drive"),
    ("Need to add pagination to the orders page", "Implemented pagination on the orders page"),
    (
        "The thumbnail worker crashes on PNG uploads",
        "Fixed the thumbnail worker crash on PNG uploads",
    ),
    ("Blocked on #318", "Resolved #318 with a new certificate"),
    ("Ines plans to sell her kayak", "Ines sold her kayak to a neighbour"),
    ("Omar is planning to repaint the garage", "Omar abandoned the garage repaint"),
]


@pytest.mark.parametrize(("matter", "outcome"), SETTLED)
def test_a_later_entry_closes_a_matter_and_is_named(matter, outcome):
    (flag,) = finished(memory(matter, 5, "a"), memory(outcome, 3, "b"))
    assert (flag.id, flag.witness.id, flag.removes) == ("a", "b", True)
    assert f'"{outcome}" (2026-06-27)' in flag.reason


@pytest.mark.parametrize(("matter", "outcome"), SETTLED)
def test_only_a_later_entry_of_the_same_scope_closes_it(matter, outcome):
    assert not finished(memory(matter, 3, "a"), memory(outcome, 5, "b"))
    assert not finished(memory(matter, None, "a"), memory(outcome, None, "b"))
    assert not finished(memory(matter, 5, "a"), memory(outcome, 3, "b", scope="other"))


@pytest.mark.parametrize(
    ("matter", "later"),
    [
        ("TODO: rotate the backup drive", "Has not rotated the backup drive yet"),
        ("The thumbnail worker crashes", "The thumbnail worker will be fixed by Ola"),
        ("TODO: verify the invoice export", "Implemented the invoice export"),
        ("Login bug #12 is blocking the release", "Fixed login bug #13 for the release"),
        ("Ines plans to sell her kayak", "Omar sold his kayak"),
        ("Ines plans to sell her kayak", "Ines repaired her kayak"),
        ("Lesson: the cache fails on empty keys", "Fixed the cache on empty keys"),
        ("TODO: add a dark theme", "Added billing, exports, dark icons, a theme file and alerts"),
        ("TODO: complete the Welsh translation", "Completed an initial Welsh translation"),
        ("TODO: set up the search index", "Added a colour field to the search index"),
    ],
)
def test_a_matter_stays_open_without_a_report_of_its_end(matter, later):
    assert not finished(memory(matter, 5, "a"), memory(later, 3, "b"))


def test_the_order_of_records_changes_nothing():
    records = [
        memory(text, 5 - 2 * side, f"{i}{side}")
        for i, pair in enumerate(SETTLED)
        for side, text in enumerate(pair)
    ]
    expected = {flag.id: flag.reason for flag in finished(*records)}
    random.Random(1).shuffle(records)
    assert {flag.id: flag.reason for flag in finished(*records)} == expected
    assert len(expected) == len(SETTLED)


def test_a_ticked_item_outlives_its_unticked_twin(tmp_path):
    text = "## To do\n\n- [ ] Descale the kettle\n- [ ] Oil the gate\n- [x] Descale the kettle\n"
    flags = in_files(tmp_path, {"MEMORY.md": text})
    assert list(flags) == ["[ ] Descale the kettle"]
    assert "(MEMORY.md:5)" in flags["[ ] Descale the kettle"].reason


@pytest.mark.parametrize(
    "item",
    [
        "[x] Renew the domain",
        "✅ Book the venue",
        "~~Use the old mirror~~",
        "~~Export times out~~ fixed in 2.1",
        "DONE: move the wiki",
        "Order name badges (done)",
        "Swap the router — DONE",
        "SUPERSEDED: deploy with rsync",
        "Bill by the hour (superseded by the retainer)",
    ],
)
def test_an_item_that_is_marked_as_closed(tmp_path, item):
    text = f"# Notes\n\n## Tasks\n\n- {item}\n- [ ] Water the ferns\n"
    assert list(in_files(tmp_path, {"MEMORY.md": text})) == [item]


@pytest.mark.parametrize(
    ("heading", "item"),
    [
        ("Milestones", "[x] First paying customer"),
        ("Release checklist", "[x] Tag the commit"),
        ("Style", "✅ Short functions"),
        ("Tasks", "[x] Decided to keep one database"),
        ("Tasks", "[x] Move house\n  - [ ] Forward the post"),
        ("Servers", "The port is ~~8080~~ 9090"),
        ("Food", "Likes steak well-done"),
    ],
)
def test_a_mark_that_closes_nothing(tmp_path, heading, item):
    assert not in_files(tmp_path, {"MEMORY.md": f"# Notes\n\n## {heading}\n\n- {item}\n"})


def test_only_the_ticked_lines_of_a_longer_memory_go():
    (flag,) = finished(memory("Packing\n- [ ] tent\n- [x] stove\n- [ ] maps"))
    assert flag.replacement == "Packing\n- [ ] tent\n- [ ] maps"


@pytest.mark.parametrize("heading", ["Next steps", "🎯 Action items", "Pending"])
def test_a_newer_plan_overtakes_an_older_one_as_one_decision(tmp_path, heading):
    old = f"## {heading}\n\n- Price the flyers\n- Ring the printer\n- Never print on Fridays\n"
    new = "# Log\n\n## Next steps\n\n- Hang the posters\n"
    files = {"MEMORY.md": "- Shop\n", "memory/2026-06-25.md": old, "memory/2026-06-27.md": new}
    flags = in_files(tmp_path, files)
    assert set(flags) == {"Price the flyers", "Ring the printer"}
    first, second = flags.values()
    assert first.group == second.group is not None
    assert 'newer "Next steps" (memory/2026-06-27.md:5)' in first.reason


def test_one_subjects_plan_does_not_overtake_anothers(tmp_path):
    plan = "# Plan\n\n## Next steps ({})\n\n- {}\n"
    files = {
        "MEMORY.md": "- Shop\n",
        "boat.md": plan.format("2026-06-24", "Sand the hull"),
        "garden.md": plan.format("2026-06-27", "Sow the beans"),
    }
    assert not in_files(tmp_path, files)


@pytest.mark.parametrize(
    ("top", "is_over"),
    [
        ("## Current status (2026-05-01)", True),
        ("Last updated: 1 May 2026\n\n## Status", True),
        ("## 2026-05-01\n\n### Current focus", True),
        ("## Current status (2026-06-25)", False),
        ("## Current status", False),
        ("## Status codes (2026-05-01)", False),
    ],
)
def test_time_overtakes_a_status_but_not_the_facts_in_it(tmp_path, top, is_over):
    text = f"# Kiln\n\n{top}\n\n- Glaze tests are still running\n- The kiln is a Rohde\n"
    flags = in_files(tmp_path, {"MEMORY.md": text})
    assert list(flags) == ["Glaze tests are still running"] * is_over


@pytest.mark.parametrize(
    ("name", "kind", "text", "is_over"),
    [
        ("CurrentStatus", "note", "Short of glaze, still", True),
        ("SpringTasks", "note", "Reline the kiln", True),
        ("Spring", "action_plan", "Reline the kiln", True),
        ("Thermostat", "bug", "The relay is still failing", True),
        ("Thermostat", "bug", "The relay is a Finder 40", False),
        ("Kiln", "tool", "Needs a new shelf", False),
        ("Kiln", "tool", "Controller firmware is ready for review", True),
        ("Kiln", "tool", "Next step: wire the probe", True),
        ("Current_Priorities", "note", "Reline the kiln", True),
        ("Kiln status", "note", "June 29, 2026: the first firing is done", False),
        ("Kiln status", "note", "June 2, 2026: the first firing is done", True),
        ("Health issues", "note", "Has a back problem", False),
        ("Known issues", "note", "The probe fails above 1300 degrees", False),
    ],
)
def test_a_graph_keeps_no_state_of_work(tmp_path, name, kind, text, is_over):
    entity = {"type": "entity", "name": name, "entityType": kind, "observations": [text]}
    assert list(in_files(tmp_path, {"memory.jsonl": json.dumps(entity)})) == [text] * is_over


@pytest.mark.parametrize(
    ("section", "is_over"),
    [
        ("## Files changed\n\n- kiln/probe.py", True),
        ("## Recent commits\n\n- 4be19d0 Wire the probe", True),
        ("## Learning portal\n\n### Action required\n\n- Renew the domain", True),
        ("## Key learning\n\n### Next steps\n\n- Dry the pots slowly", False),
        ("## Lease progress\n\n- Meeting the owner went well", False),
        ("## Plan for tonight\n\n- Load the kiln", True),
        ("## Glaze order status\n\n- Two tubs still to come", True),
        ("## Morning\n\n- **Kiln status**: stable", True),
        ("## Test results\n\n- 14/15 green", True),
        ("## Test results\n\n- Ferritin 41", False),
        ("## Morning\n\n- Rewired the probe\n  - Relay swap in progress", False),
    ],
)
def test_the_working_sections_of_an_old_daily_note(tmp_path, section, is_over):
    for day, is_old in (("2026-06-20", True), ("2026-06-29", False)):
        files = {"MEMORY.md": "- Shop\n", f"memory/{day}.md": f"{section}\n"}
        assert len(in_files(tmp_path / day, files)) == (is_over and is_old)


def test_a_newer_report_overtakes_an_older_one():
    old = memory("Kiln rebuild progress update:\n- Floor laid\n- Arch half done", 4, "a")
    new = memory("Kiln status (June):\n- Arch done\n- Door to hang", 3, "b")
    (flag,) = finished(old, new)
    assert (flag.id, flag.witness.id) == ("a", "b")


def test_a_later_session_of_the_same_day_overtakes_a_plan(tmp_path):
    session = "## Session {}\n\n### Next steps\n\n- {}\n\n"
    log = session.format(1, "Wedge the clay") + session.format(2, "Trim the bowls")
    flags = in_files(tmp_path, {"MEMORY.md": "- Shop\n", "memory/2026-06-27.md": log})
    assert list(flags) == ["Wedge the clay"]


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("The current date is 2026-05-01", "clock"),
        ("Today is Friday, 1 May 2026", "clock"),
        ("Current time: 14:05 UTC", "clock"),
        ("The branch is 3 commits ahead of main", "working copy"),
        ("Changes are ready to commit", "working copy"),
        ("Has uncommitted edits in the parser", "working copy"),
        ("Step 2 of 6 done, the index comes after", "under way"),
        ("Investigating the slow checkout", "under way"),
        ("Sent the patch, waiting for review", "under way"),
        ("Renamed the flag and pushed 4be19d0", "git"),
        ("The importer is ready for review", "under way"),
        ("Schema migration in progress", "under way"),
        ("Estimated time: 3-4 days", "under way"),
        ("All 48 parser tests pass", "test run"),
        ("Memory bank updated with the new layout", "memory itself"),
        ("Changes are committed and pushed", "git"),
        ("Merged PR #77", "git"),
        ("Committed the lock file as a81c3f2", "git"),
        ("Ines will send Omar the photos", "promise"),
        ("I'll let her know about the seats", "promise"),
        ("Promised to share the slides", "promise"),
        ("Is looking forward to the picnic", "about to happen"),
        ("Is nervous about the upcoming audit", "about to happen"),
        ("Omar is keen to try the new bakery", "about to happen"),
    ],
)
def test_what_passes_is_flagged_once_it_has_passed(text, kind):
    (flag,) = finished(memory(text, 60))
    assert kind in flag.reason
    assert not finished(memory(text, 0))


@pytest.mark.parametrize(
    "text",
    [
        "Today is 1 May, the day on which Ines opened her shop",
        "Today is May 1 " + "May " * 80 + "repeated",
        "The current time zone is Lisbon",
        "Never leave a branch 5 commits behind",
        "Fixing bikes is something that he loves",
        "Will send the report every Monday",
        "Is looking forward to the eclipse on 12 August 2026",
        "Is looking forward to retirement",
        "All tests must pass before a merge",
        "Is ready to start a family",
        "Pushed 4be19d0 after we decided to drop Python 3.9",
    ],
)
def test_what_lasts_is_left_alone(text):
    assert not finished(memory(text, 60))


def test_a_reason_masks_a_secret_in_the_entry_that_it_names():
    fix = 'Fixed the mailer login error, password is "tr0ub4dor&3x"'
    (flag,) = finished(memory("Mailer login error", 5, "a"), memory(fix, 3, "b"))
    assert "tr0ub4dor" not in flag.reason


def test_a_topic_file_loses_only_its_finished_lines_and_undo_brings_them_back(tmp_path):
    top = "---\nname: Boat\ndescription: the boat\ntype: project\n---\n\nIt is a Folkboat.\n\n"
    tasks = "## Tasks\n\n- [x] Sand the hull\n- [ ] Oil the tiller\n- [x] Oil the tiller\n"
    text = f"{top}## Next steps (2026-01-02)\n\n- Buy rope\n- Ring the yard\n\n{tasks}"
    gc = open_files(tmp_path, {"MEMORY.md": "- [Boat](boat.md) - the boat\n", "boat.md": text})
    review = gc.review()
    review.approve(flag for flag in review.report.flags if flag.kind == "finished")
    review.commit()
    assert (tmp_path / "boat.md").read_text() == f"{top}## Tasks\n\n- [x] Oil the tiller\n"
    gc.undo()
    assert (tmp_path / "boat.md").read_text() == text
