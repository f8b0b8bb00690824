import fcntl
import os
import random
import threading

import pytest

from memgc_core.errors import StoreError
from memgc_core.records import Loading
from memgc_core.stores.registry import open_store
from tests.stores.files.helpers import (
    contents,
    edit,
    find,
    lay_out,
    page_of,
    records_of,
    remove,
    texts_of,
    write,
)

NOTES = """\
---
title: notes
---
# Project notes

Deploys happen on Fridays.

## Backend
- Use pnpm
- Run the tests
  with coverage
  - even on docs changes
- Editors:
  - Vim
  - Helix

```
- not a bullet
```

Never do these:

* Force-push
* Use pnpm

Build it like this:

```sh
make
```

<!-- keep sorted -->
## 2025-03-04
1. Stretch
2. Stretch

@docs/more.md
"""
ROLE = "---\nname: role\ndescription: Role: data\nmetadata:\n  type: user\n---\n\nIs an analyst.\n"
CLAUDE = {
    "MEMORY.md": "# Memory\n\n- [Role](role.md) — job\n- [Tea](tea%20time.md) — drink\n- Inline\n",
    "role.md": ROLE,
    "tea time.md": "Likes tea. See [[role]].\n",
}


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_entries_carry_the_headings_and_labels_above_them(store_of, newline):
    records = records_of(store_of(NOTES.replace("\n", newline), "notes.md"))
    assert [(record.context, record.content) for record in records] == [
        ("", "Deploys happen on Fridays."),
        ("Backend", "Use pnpm"),
        ("Backend", "Run the tests\nwith coverage\n- even on docs changes"),
        ("Backend › Editors", "Vim"),
        ("Backend › Editors", "Helix"),
        ("Backend", "```\n- not a bullet\n```"),
        ("Backend › Never do these", "Force-push"),
        ("Backend › Never do these", "Use pnpm"),
        ("Backend", "Build it like this:\n\n```sh\nmake\n```"),
        ("", "Stretch"),
        ("", "Stretch"),
    ]
    assert [record.created_at for record in records] == [None] * 9 + [1_741_046_400_000] * 2


def test_a_paragraph_that_keeps_a_list_from_a_label_is_no_entry(store_of):
    store = store_of("Never:\n- Force-push\n\nThe rest is fine.\n\n- Rebase\n", "notes.md")
    assert texts_of(store) == ["Force-push", "Rebase"]


def test_pasted_bullets_are_bullets(store_of):
    store = store_of("-\xa0Tea \n\xa0\xa0daily\n-\xa0Jazz\n", "notes.md")
    assert texts_of(store) == ["Tea\ndaily", "Jazz"]


def test_instructions_have_no_times(store_of):
    assert {record.last_active_at for record in records_of(store_of(NOTES, "AGENTS.md"))} == {None}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("- a\n- x\n- b\n", "- a\n- b\n"),
        ("- a\n\n- x\n\n- b\n", "- a\n\n- b\n"),
        ("## H\n\n- x\n- b\n", "## H\n\n- b\n"),
        ("- a\n- x\n\n## H\n", "- a\n\n## H\n"),
        ("- a\r\n- x", "- a"),
        ("x\n\nb.\n", "b.\n"),
        ("Do:\n1. x\n2. b\n", "Do:\n\n2. b\n"),
        ("- Do:\n  1. x\n  2. b\n", "- Do:\n\n  2. b\n"),
        ("A.\n- x\n---\n", "A.\n\n---\n"),
        ("x\n\n---\n- a\n\n---\n", "\n---\n- a\n\n---\n"),
        ("<!-- sorted -->\n- x\n- b\n", "<!-- sorted -->\n- b\n"),
        ("- a\n<!-- observed: 2025-01-01 | status: active -->\n- x\n- b\n", "- a\n- b\n"),
    ],
)
def test_a_removal_takes_the_entry_and_nothing_else(store_of, before, after):
    store = store_of(before, "notes.md")
    remove(store, "x")
    assert store.path.read_bytes() == after.encode()


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_any_removal_keeps_the_rest_and_can_be_undone(store_of, ending):
    def meanings():
        return [(record.context, record.content) for record in records_of(store)]

    rng = random.Random(ending)
    original = NOTES.replace("\n", ending).encode()
    for round_ in range(60):
        store = store_of(original, "notes.md")
        records, before = records_of(store), meanings()
        doomed = rng.sample(records, rng.randint(1, len(records)))
        removed, receipt = remove(store, *doomed)
        kept = [meaning for meaning, r in zip(before, records, strict=True) if r not in doomed]
        assert meanings() == kept
        added = f"{ending}## New{ending}- Since".encode() if round_ % 2 else b""
        store.path.write_bytes(store.path.read_bytes() + added)
        write(store, restore=removed, reverts=receipt)
        if added:
            assert meanings() == [*before, ("New", "Since")]
        else:
            assert store.path.read_bytes() == original


@pytest.mark.parametrize("parent", ["- b\n<!-- why -->\n", "1. b\n"])
def test_a_bullet_takes_its_loosely_nested_child_and_not_the_next_bullet(store_of, parent):
    store = store_of(f"- a\n{parent}  - only on Fridays\n- c\n", "notes.md")
    remove(store, records_of(store)[1])
    assert store.path.read_text() == "- a\n- c\n"


@pytest.mark.parametrize("text", ["- a\n\nApart.\n\n  - b\n", "Never:\n\nApart.\n\n- a\n- b\n"])
def test_a_paragraph_whose_removal_would_regroup_a_list_is_no_entry(store_of, text):
    assert texts_of(store_of(text, "notes.md")) == ["a", "b"]


@pytest.mark.parametrize(
    "text",
    [
        "## Good\n- a\n## Bad\n- b\n## Good\n- x\n",
        "## Good\n- x\n## Bad\n- b\n## Good\n- a\n",
        "Do:\n- a\n\nAvoid:\n- b\n\nDo:\n- x\n- c\n",
        "Editors\n- x\n\n## Next\n",
        "- a\n\n<!-- by the tool -->\n- x\n\n## Next\n",
        "- x\n<!-- by the tool -->\n- a\n\n## Next\n",
        "- a\n\n@docs/more.md\n\n- x\n\n## Next\n",
    ],
)
def test_an_entry_returns_to_its_side_of_a_heading_comment_or_import(store_of, text):
    store = store_of(text, "notes.md")
    removed, _ = remove(store, "x")
    write(store, restore=removed)
    assert store.path.read_text().split() == text.split()


def test_an_entry_comes_back_with_its_heading_if_that_has_gone(store_of):
    store = store_of("## Never\n- Force-push\n- Shout\n\n## Always\n- Test\n", "notes.md")
    removed, receipt = remove(store, "Force-push")
    store.path.write_text("## Always\n- Test")
    write(store, restore=removed, reverts=receipt)
    assert store.path.read_text() == "## Always\n- Test\n\n## Never\n- Force-push"


def test_an_edit_keeps_the_bullet_and_its_markers(store_of):
    store = store_of("* Old <!-- project: atlas -->\r\n* Next\r\n", "notes.md")
    old = find(store, "Old")
    assert old.metadata == {"project": "atlas"}
    prepared = edit(store, "Old", content="New\n- detail")
    assert store.path.read_bytes() == b"* New\r\n  - detail <!-- project: atlas -->\r\n* Next\r\n"
    assert prepared.renamed == {old.id: find(store, "New\n- detail").id}


def test_an_unreadable_entry_is_reported_and_kept(store_of):
    store = store_of(b"- a\n- caf\xe9\n- b\n", "notes.md")
    assert page_of(store).problems[0].where.endswith("notes.md, line 2")
    remove(store, "a", "b")
    assert store.path.read_bytes() == b"- caf\xe9\n"


def test_nesting_past_the_limit_is_refused(store_of):
    with pytest.raises(StoreError, match="nested deeper"):
        records_of(store_of("- " * 500 + "x\n- y\n", "notes.md"))


@pytest.mark.parametrize("written_since", ["", "- Since\n"])
def test_a_topic_goes_and_returns_with_its_index_line(tmp_path, written_since):
    folder = lay_out(tmp_path / "memory", CLAUDE)
    os.utime(folder / "role.md", (1e9, 1e9))
    store = open_store(str(folder))
    assert texts_of(store) == ["Inline", "Is an analyst.", "Likes tea. See [[role]]."]
    role = find(store, "Is an analyst.")
    assert (role.id, role.metadata, role.updated_at) == ("role.md", {"type": "user"}, 10**12)
    removed, receipt = remove(store, role)
    assert contents(folder).keys() == {"MEMORY.md", "tea time.md"}
    assert "role.md" not in (folder / "MEMORY.md").read_text()
    with (folder / "MEMORY.md").open("a") as index:
        index.write(written_since)
    write(store, restore=removed, reverts=receipt)
    expected = CLAUDE | {"MEMORY.md": CLAUDE["MEMORY.md"] + written_since}
    assert contents(folder) == {name: text.encode() for name, text in expected.items()}
    assert find(store, "Is an analyst.") == role


def test_links_to_a_removed_topic_are_reported(tmp_path):
    store = open_store(str(lay_out(tmp_path / "memory", CLAUDE)))
    assert write(store, delete=["role.md"]).notes == ["tea time.md:1 still links to role.md"]


def test_a_topic_whose_name_is_in_use_again_returns_under_another(tmp_path):
    store = open_store(str(lay_out(tmp_path / "memory", CLAUDE)))
    removed, receipt = remove(store, "Is an analyst.")
    (store.path / "role.md").write_text("Is a manager.")
    assert write(store, restore=removed, reverts=receipt).renamed == {"role.md": "role-restored.md"}
    index = CLAUDE["MEMORY.md"].replace("role.md", "role-restored.md")
    expected = CLAUDE | {"MEMORY.md": index, "role.md": "Is a manager.", "role-restored.md": ROLE}
    assert contents(store.path) == {name: text.encode() for name, text in expected.items()}


def test_an_index_opened_alone_offers_no_line_that_would_orphan_a_topic(tmp_path):
    page = page_of(open_store(str(lay_out(tmp_path / "memory", CLAUDE) / "MEMORY.md")))
    assert [record.content for record in page.records] == ["Inline"]
    assert ["open its folder" in problem.message for problem in page.problems] == [True]


def test_nothing_outside_the_store_is_touched(tmp_path):
    lay_out(tmp_path, {"outside.md": ROLE, "memory/MEMORY.md": "- [Out](../outside.md)\n"})
    (tmp_path / "memory/link.md").symlink_to(tmp_path / "outside.md")
    store = open_store(str(tmp_path / "memory"))
    assert "outside the store" in page_of(store).problems[0].message
    remove(store, *records_of(store))
    assert (tmp_path / "outside.md").read_text() == ROLE


def test_an_openclaw_workspace_dates_its_daily_notes(tmp_path):
    names = ["MEMORY.md", "memory/2025-03-04.md", "memory/imports/x.md", "DREAMS.md", "SOUL.md"]
    store = open_store(str(lay_out(tmp_path, dict.fromkeys(names, "# 2025-03-04 log\n- Ran\n"))))
    lasting, daily = records_of(store)
    assert (lasting.created_at, daily.created_at) == (None, 1_741_046_400_000)
    assert (lasting.place.loading, daily.place.loading) == (
        Loading.EVERY_SESSION,
        Loading.ON_DEMAND,
    )


def test_hermes_is_left_no_empty_entry_or_stray_separator(store_of):
    store = store_of(original := "One\n§\nTwo § halves\n\n- and a bullet\n§\nThree", "MEMORY.md")
    ends, _ = remove(store, "One", "Three")
    assert store.path.read_text() == "Two § halves\n\n- and a bullet"
    middle, _ = remove(store, "Two § halves\n\n- and a bullet")
    assert store.path.read_text() == ""
    write(store, restore=middle)
    write(store, restore=ends)
    assert store.path.read_text() == original


@pytest.mark.parametrize("separator", ["\n§\n", " \n§  \n", "\r§\r", "\r\n\t§\r\n", "\n§\n§\n"])
def test_hermes_entries_are_read_however_an_editor_saved_them(store_of, separator):
    store = store_of(separator.join(["One", "Two", "Three"]), "MEMORY.md")
    assert texts_of(store) == ["One", "Two", "Three"]
    remove(store, "Two")
    assert store.path.read_bytes() == f"One{separator}Three".encode()


def test_a_write_waits_for_hermess_lock(store_of):
    store = store_of("One\n§\nTwo", "MEMORY.md")
    writer = threading.Thread(target=remove, args=(store, "One"))
    with store.path.with_name("MEMORY.md.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        writer.start()
        writer.join(0.2)
        assert writer.is_alive()
        store.path.write_text("One\n§\nTwo\n§\nThree")
    writer.join()
    assert store.path.read_text() == "Two\n§\nThree"


def test_a_file_past_the_limit_is_refused_unparsed(store_of):
    with pytest.raises(StoreError, match="larger than the limit of 64 MiB"):
        records_of(store_of(b"- x\n" * (2**24 + 1), "notes.md"))


def test_loose_lists_are_read_as_a_person_reads_them(store_of):
    text = "Never:\n1. Deploy\n  - on Fridays\n* Shout\n\n## Tools\n1. Editors:\n  - Vim\n"
    assert [(r.context, r.content) for r in records_of(store_of(text, "notes.md"))] == [
        ("Never", "Deploy\n- on Fridays"),
        ("Never", "Shout"),
        ("Tools › Editors", "Vim"),
    ]
