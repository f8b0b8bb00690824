"""Keys are pressed, and the store is read afterwards."""

import sys

import pytest
from textual.events import MouseScrollDown

from tests.memories import bystanders, memory, nonsense
from tests.tui.driving import reviewing
from tests.tui.stores import cluster, everything, expired, gone, pair, tied_pair


@pytest.mark.parametrize(
    ("keys", "removed"),
    [
        ("4 y n s", ["old1"]),
        ("4 s y y y y", ["old2", "old3", "tenured"]),
        ("4 y y u", ["old1"]),
        ("4 y y u u U", ["old1"]),
        ("4 y y k delete", ["old1"]),
        ("a", ["meat2", "old1", "old2", "old3", "tea2", "tea3"]),
        ("4 n Y y", ["old2", "old3", "tenured"]),
        ("4 y N y a", ["meat2", "old1", "tea2", "tea3"]),
        ("4 v j y y", ["old1", "old2"]),
        ("4 o y", ["tenured"]),
        ("4 y g right_square_bracket right_square_bracket left_square_bracket y", ["old1", "old2"]),
        ("4 A y", ["old1", "old2", "old3"]),
        ("4 X y y", ["tenured"]),
        ("a 4 y", ["meat2", "old1", "old2", "old3", "tea2", "tea3", "tenured"]),
        ("1 d", ["db"]),
        ("2 y", ["tea2", "tea3"]),
        ("2 right m y", ["tea", "tea2"]),
        ("2 enter j space y", ["tea2"]),
        ("3 y", ["meat", "meat2"]),
        ("3 m y", ["no-meat"]),
        ("3 less_than_sign", ["no-meat"]),
        ("3 m greater_than_sign", ["meat", "meat2"]),
        ("5 G y", ["fresh2"]),
    ],
)
async def test_keys_decide_what_a_commit_removes(shelf, keys, removed):
    store = shelf(*everything())
    async with reviewing(store.gc()) as person:
        await person.press(*keys.split())
        assert gone(store, everything()) == []
        await person.commit()
        assert "Commit 1: pruned" in person.sees
    assert gone(store, everything()) == removed


async def test_a_bulk_approval_counts_the_held_and_enter_cancels_it(shelf):
    store = shelf(*everything())
    async with reviewing(store.gc()) as person:
        await person.press("4", "Y")
        assert "Approve 4 undecided rows?" in person.sees
        assert "Safe: 3. Held for a person to read: 1." in person.sees
        await person.press("enter", "c")
        assert "Nothing to commit" in person.sees


async def test_the_whole_store_cannot_be_pruned_by_one_key(shelf):
    async with reviewing(shelf(*everything()).gc()) as person:
        await person.press("5", "Y")
        assert "That would be the whole store" in person.sees


@pytest.mark.parametrize(
    ("query", "removed"),
    [
        ("tag:work", ["old2"]),
        ("LADDER", ["old3"]),
        ('-"level three" is:safe', ["old2", "old3"]),
        ("is:held", ["tenured"]),
        ("fresh1", ["fresh1"]),
        ("scope:ann", ["anns"]),
        ("scope:user_id=anna kind:expired", ["annas"]),
    ],
)
async def test_a_bulk_decision_reaches_only_what_the_filter_shows(shelf, query, removed):
    records = [*expired(), *bystanders()]
    if "scope" in query:
        records += [memory(f"{n}s", "Sold a bike", idle=300, user_id=n) for n in ("ann", "anna")]
    store = shelf(*records)
    async with reviewing(store.gc()) as person:
        await person.filter(query)
        await person.press("Y", "y", "c")
        assert "includes decisions that the filter hides" in person.sees
        await person.press("y")
    assert gone(store, records) == removed


async def test_a_pair_without_a_winner_needs_a_choice(shelf):
    store = shelf(*tied_pair())
    async with reviewing(store.gc()) as person:
        await person.press("y")
        assert "No winner is proposed" in person.sees
        left = person.app.session.model.pointed.id
        await person.press("less_than_sign")
        await person.commit()
    assert list(store.records()) == [left]


async def test_the_copies_that_go_with_a_losing_side_are_shown(shelf):
    async with reviewing(shelf(*pair()).gc()) as person:
        await person.press("3")
        assert "With 1 copy, to go too" in person.sees


async def test_a_blocked_approval_shows_in_the_list_the_detail_and_the_preview(shelf):
    store = shelf(*cluster())
    async with reviewing(store.gc()) as person:
        await person.press("p", "y")
        assert "▸ BLOCKED" in person.sees
        assert "Approved, but it stays: another decision keeps it." in person.sees
        await person.press("c")
        assert "BLOCKED stays" in person.sees
        await person.press("y")
    assert gone(store, cluster()) == ["tea3"]
    assert store.records()["tea2"]["metadata"]["pinned"] is True


async def test_approving_what_is_safe_leaves_a_held_member_undecided(shelf):
    records = [*cluster(), memory("tea4", "Drinks green tea", metadata={"room": "a"})]
    records += [memory(f"tea{n}", "Drinks green tea today", age=n) for n in (5, 6)]
    store = shelf(*records)
    held = {m.id for c in store.gc().scan().duplicates for m in c.members if not m.safe}
    async with reviewing(store.gc()) as person:
        await person.press("a")
        await person.commit()
    assert held
    assert "tea2" in gone(store, records)
    assert held <= store.records().keys()


async def test_the_gauge_moves_and_the_preview_counts_tokens(shelf):
    store = shelf(*everything())
    async with reviewing(store.gc()) as person:
        assert "after commit" not in person.sees
        await person.press("a")
        shown = person.sees
        await person.press("c")
        assert "tokens of context saved" in person.sees
        await person.press("y")
    assert f" {store.gc().scan().health.score} after commit" in shown


async def test_an_edit_in_place_is_staged_and_then_committed(shelf):
    store = shelf(*bystanders(), memory("home", "Lives in Oslo"))
    async with reviewing(store.gc()) as person:
        await person.press("G", "i")
        await person.type(", Norway")
        await person.press("ctrl+s")
        assert "Was: Lives in Oslo" in person.sees
        assert store.records()["home"]["content"] == "Lives in Oslo"
        await person.commit()
    assert store.records()["home"]["content"] == "Lives in Oslo, Norway"


@pytest.mark.parametrize(
    ("script", "text", "remark"),
    [
        ("p.write_text(p.read_text().replace('Oslo', 'Lima'))", "Lives in Lima", "is staged"),
        ("p.write_text('Half done'); sys.exit(1)", "Lives in Oslo", "status 1"),
        ("p.write_text('')", "Lives in Oslo", "A memory must have"),
        ("p.unlink()", "Lives in Oslo", "No such file"),
    ],
)
async def test_an_edit_in_the_persons_editor(shelf, tmp_path, monkeypatch, script, text, remark):
    editor = tmp_path / "my editor.py"
    editor.write_text(f"import pathlib, sys\np = pathlib.Path(sys.argv[1])\n{script}")
    monkeypatch.setenv("VISUAL", f"{sys.executable} '{editor}'")
    store = shelf(memory("home", "Lives in Oslo"))
    async with reviewing(store.gc()) as person:
        await person.press("e")
        assert remark in person.sees
        await person.press("c")
        if "Commit to" in person.sees:
            await person.press("y")
    assert store.records()["home"]["content"] == text


async def test_the_mouse_picks_a_pane_a_member_and_a_key(shelf):
    store = shelf(*everything())
    async with reviewing(store.gc()) as person:
        for text in ("Drinks green tea", "tea3", "Spare", "Approve", "Commit", "y  Commit"):
            await person.click(text)
    assert gone(store, everything()) == ["tea2"]


async def test_the_wheel_and_the_scrollbar_move_through_a_long_list(shelf):
    store = shelf(*bystanders(100))
    async with reviewing(store.gc(), size=(80, 24)) as person:
        await person.press("5")
        memories = person.app.screen.focused
        await person.pilot._post_mouse_events([MouseScrollDown], memories, offset=(5, 3))
        assert nonsense(3) in person.lines[5]
        await person.pilot.click(memories, offset=(78, memories.size.height))
        await person.click(nonsense(99))
        await person.press("y", "c", "y")
    assert gone(store, bystanders(100)) == ["fresh99"]


async def test_tabs_replace_the_panes_in_a_small_terminal(shelf):
    async with reviewing(shelf(*everything()).gc(), size=(80, 24)) as person:
        assert "Drinks green tea" not in person.sees
        await person.click("2 Duplicates")
        assert "Drinks green tea" in person.sees
        assert person.lines[-1].rstrip().endswith("q Quit")


async def test_the_palette_runs_a_command(shelf):
    async with reviewing(shelf(*everything()).gc()) as person:
        await person.press("ctrl+p")
        await person.type("everything safe")
        await person.press("enter")
        assert person.app.session.model.review.prune_count == 6


@pytest.mark.parametrize("size", [(80, 24), (120, 36)])
async def test_the_cursor_is_in_view_after_coming_back_to_a_pane(shelf, size):
    async with reviewing(shelf(*everything(), *bystanders(100)[50:]).gc(), size=size) as person:
        await person.press("5", "G")
        before = person.sees
        await person.press("1", "5")
        assert any("▸" in line and nonsense(99) in line for line in person.lines)
        assert person.sees == before


async def test_a_row_that_other_decisions_have_emptied_does_not_wait(shelf):
    async with reviewing(shelf(*cluster()).gc()) as person:
        await person.press("5", "j", "y", "y", "2")
        assert "Duplicates  1/1 decided" in person.sees
        assert "goes by another decision" in person.sees
        await person.press("u")
        assert "Duplicates  0/1 decided" in person.sees
