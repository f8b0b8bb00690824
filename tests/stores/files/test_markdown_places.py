import pytest

from memgc_core.stores.registry import open_store
from tests.stores.files.helpers import find, lay_out, records_of

NOTES = """\
---
title: notes
---
# Notes

## Backend
<!-- importance: 3 -->
- Run the tests
  with coverage

Editors:
- Vim
"""
TOPIC = "---\nname: {}\ndescription: diet\n---\n\nAvoids gluten.\nLikes figs.\n"


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_an_entry_knows_its_file_lines_and_headings(store_of, newline):
    tests, vim = records_of(store_of(NOTES.replace("\n", newline), "notes.md"))
    assert (tests.place.path, tests.place.lines, vim.place.lines) == ("notes.md", (7, 9), (12, 12))
    assert vim.place.headings == ("Notes", "Backend", "Editors:")
    assert tests.place.position < vim.place.position
    assert tests.lines_of(tests.content.index("coverage"), len(tests.content)) == (9, 9)
    assert tests.extra == {}


def test_a_hermes_entry_knows_its_lines(store_of):
    records = records_of(store_of("One\n§\n\nTwo\nhalves\n§\nThree\n", "MEMORY.md"))
    assert [record.lines_of(0, 99) for record in records] == [(1, 1), (4, 5), (7, 7)]


def test_a_topic_is_about_its_name_and_maps_its_text_to_lines(tmp_path):
    files = {f"{name}.md": TOPIC.format(name) for name in ("ines", "omar")}
    ines, omar = records_of(open_store(str(lay_out(tmp_path / "memory", files))))
    assert (ines.extra, omar.extra["name"]) == ({"name": "ines", "description": "diet"}, "omar")
    assert (ines.place.lines, ines.lines_of(0, 15), ines.lines_of(15, 20)) == (
        (1, 7),
        (6, 6),
        (7, 7),
    )


@pytest.mark.parametrize(
    ("text", "are_steps"),
    [
        ("1. Stir\n2. Wait\n", True),
        ("## Release steps\n### Linux\n- Stir\n- Wait\n", True),
        ("## Workflow\n- Stir\n- Wait\n", True),
        ("User: ready?\n\nAssistant: yes\n", True),
        ("- **Ines:** ok\n- **Omar:** now?\n- **Ines:** ok\n- **Omar:** go\n", True),
        ("- Editor: vim\n- Shell: zsh\n- Editor: vim\n- Shell: zsh\n", False),
        ("".join(f"- **2026-02-1{n // 2}**: Note {n}\n" for n in range(4)), False),
        ("## Tastes\n- Figs\n- Figs\n", False),
    ],
)
def test_steps_and_turns_are_marked(store_of, text, are_steps):
    assert {r.place.is_step for r in records_of(store_of(text, "notes.md"))} == {are_steps}


def test_a_passage_is_one_run_under_one_heading(store_of):
    store = store_of("## A\n- a\n- b\n\n---\n- c\n## B\n- d\n## A\n- e\n", "notes.md")
    a, b, *others = (record.place.passage for record in records_of(store))
    assert a == b
    assert len({a, *others}) == 4


def test_a_record_is_unchanged_when_its_lines_shift(store_of):
    before = find(store_of("- Figs\n", "notes.md"), "Figs")
    after = find(store_of("- Dates\n- Figs\n", "notes.md"), "Figs")
    assert before.place.lines != after.place.lines
    assert (before, before.fingerprint) == (after, after.fingerprint)
