"""Flags that edit, flags with a witness, groups of flags, and notices."""

import pytest

from memgc_core import MemGC
from memgc_core.display import sentence
from tests.memories import NOW, bystanders, memory
from tests.tui.driving import reviewing
from tests.tui.stores import PASSWORD, gone, secret

DENTIST = memory("dentist", "Sees the dentist tomorrow", idle=20)
TICKED = "- [x] Order the clay\n- [x] Mend the wheel\n- [x] Sweep the shed\n"


def workspace(folder, text):
    (folder / "MEMORY.md").write_text(text)
    return MemGC.open(folder / "MEMORY.md", now=NOW)


async def test_a_replacement_shows_before_and_after_and_is_committed_as_an_edit(shelf):
    store = shelf(DENTIST, *bystanders())
    (flag,) = store.gc().scan().flags
    async with reviewing(store.gc()) as person:
        assert "- Sees the dentist tomorrow" in person.sees
        assert f"+ {flag.replacement}" in person.sees
        await person.press("y")
        assert "▸ edit" in person.sees
        await person.press("q")
        assert "Not committed: 1 to edit." in person.sees
        await person.press("c", "y")
    assert store.records()["dentist"]["content"] == flag.replacement


def test_a_reason_that_opens_with_a_path_keeps_its_spelling():
    assert sentence("src/a.py left the repository") == "src/a.py left the repository."
    assert sentence("holds a key") == "Holds a key."


async def test_a_memory_with_a_replacement_can_be_removed_instead(shelf):
    store = shelf(DENTIST, *bystanders())
    async with reviewing(store.gc()) as person:
        await person.press("d")
        assert "1/1 decided" in person.sees
        await person.commit()
    assert gone(store, [DENTIST, *bystanders()]) == ["dentist"]


async def test_one_key_clears_a_kind_and_leaves_the_others(shelf):
    junk = [memory("sure", "Sure, happy to help!"), memory("empty", '{"facts": []}')]
    records = [*secret(), *junk, DENTIST, *bystanders()]
    store = shelf(*records)
    async with reviewing(store.gc()) as person:
        await person.press("s", "A")
        assert "Approve 2 “junk” rows?" in person.sees
        await person.press("y")
        assert "2/4 decided" in person.sees
        await person.commit()
    assert gone(store, records) == ["empty", "sure"]


async def test_the_app_opens_on_a_finding_and_not_on_age(shelf):
    old = [memory(f"old{n}", f"Parked in bay {n}", idle=300) for n in range(3)]
    async with reviewing(shelf(*old, *secret(), *bystanders()).gc(), size=(80, 24)) as person:
        assert "[1 Flags 1]" in person.sees


async def test_the_entry_that_closes_a_task_is_shown_with_it(tmp_path):
    text = "## 2027-01-02\n\n- TODO: fix the leaking glaze bucket\n\n"
    text += "## 2027-01-09\n\n- Fixed the leaking glaze bucket\n"
    async with reviewing(workspace(tmp_path, text)) as person:
        assert "shown by · MEMORY.md:7" in person.sees
        assert "│ Fixed the leaking glaze bucket" in person.sees


@pytest.mark.parametrize(
    ("keys", "left"),
    [
        ("y", []),
        ("enter j space y", ["- [x] Mend the wheel"]),
        ("y enter j space", ["- [x] Mend the wheel"]),
        ("y enter j space space", []),
    ],
)
async def test_a_group_of_flags_is_one_decision_with_lines_to_spare(tmp_path, keys, left):
    async with reviewing(
        workspace(tmp_path, f"## Jobs\n\n{TICKED}- [ ] Fire the mugs\n")
    ) as person:
        assert "Flags  0/1 decided" in person.sees
        await person.press(*keys.split())
        assert "Flags  1/1 decided" in person.sees
        await person.commit()
    assert (tmp_path / "MEMORY.md").read_text().splitlines()[2:] == [*left, "- [ ] Fire the mugs"]


async def test_cuts_in_a_topic_leave_the_rest_and_show_no_secret(tmp_path):
    front = "---\nname: shed\ndescription: The shed\n---\n"
    rest = f"- {secret()[0]['content']}\n- [ ] Fire the mugs\n"
    (tmp_path / "memory").mkdir()
    (tmp_path / "memory/MEMORY.md").write_text("- [Shed](shed.md)\n")
    (tmp_path / "memory/shed.md").write_text(front + TICKED + rest)
    async with reviewing(MemGC.open(tmp_path / "memory")) as person:
        for key in ["j", "f", "enter", "escape", "f", "y", "c"]:
            await person.press(key)
            assert PASSWORD not in person.sees, key
        await person.press("y", "escape")
    assert (tmp_path / "memory/shed.md").read_text() == front + rest


async def test_an_overflow_is_a_notice_that_removes_nothing(tmp_path):
    (tmp_path / "memory").mkdir()
    (tmp_path / "memory/2027-01-14.md").write_text("- Bought celadon\n")
    (tmp_path / "MEMORY.md").write_text("- Plays the oboe\n")
    (tmp_path / "USER.md").write_text(f"- Likes {' '.join(f'tune{n}' for n in range(900))}\n")
    async with reviewing(MemGC.open(tmp_path, now=NOW)) as person:
        assert "NOTICE" in person.sees
        await person.press("y")
        assert "▸ noted" in person.sees
        await person.press("c")
        assert "Nothing to commit" in person.sees


async def test_a_store_that_a_commit_would_empty_has_no_score(shelf):
    async with reviewing(shelf(*secret()).gc()) as person:
        await person.press("y", "c")
        assert "→ –  about" in person.sees
        await person.press("y", "escape")
        assert "Health not measured" in person.sees
        await person.press("t")
        assert "Health              not measured" in person.sees
