"""The order in which a pane first shows its rows."""

from memgc_core.records import MemoryRecord, Place
from memgc_core.report import Flag
from memgc_tui.view_model.ranking import ranked


def flag(kind, path, line, strength):
    record = MemoryRecord(f"{path}:{line}", "Text", place=Place(line, path, (line, line)))
    return Flag(record, kind, "A reason", strength=strength)


def test_strong_kinds_lead_and_a_file_is_read_in_order():
    flags = [
        flag("dead-reference", "a.md", 1, 0.5),
        flag("finished", "a.md", 2, 0.8),
        flag("finished", "b.md", 3, 0.6),
        flag("finished", "b.md", 9, 0.95),
        flag("overflow", "c.md", 1, 0.9),
    ]
    assert [row.id for row in ranked(flags)[0]] == [
        "b.md:3",
        "b.md:9",
        "a.md:2",
        "a.md:1",
        "c.md:1",
    ]
