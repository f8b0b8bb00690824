"""Whatever a store holds is shown as text, and its secrets are not shown at all."""

import pytest
from rich.cells import cell_len

from memgc_core import MemGC
from tests.memories import NOW, bystanders, memory, write
from tests.tui.driving import reviewing
from tests.tui.stores import PASSWORD, secret

MARKUP = "[/] [@click=app.quit]x[/] $a"
HOSTILE = f"{MARKUP} \x1b]0;t\x07\u202e"
TOUR = "enter escape 2 3 1 5 i escape 4 p a c y h tab r escape escape K u escape escape r"


async def test_markup_and_escapes_stay_text_on_every_screen(tmp_path):
    labels = {"tags": [HOSTILE], "metadata": {"user_id": HOSTILE, HOSTILE: HOSTILE}}
    texts = {"a": "parked", "b": "tea", "c": "tea", "d": "likes jazz", "e": "does not like jazz"}
    records = [
        memory(HOSTILE + id, f"{HOSTILE} {text}", idle=300 if id == "a" else 1, **labels)
        for id, text in texts.items()
    ]
    path = tmp_path / "[b]\x1b[2J.json"
    write(path, [*records, memory(HOSTILE, "Odd", accessCount=HOSTILE)])
    async with reviewing(MemGC.open(path, now=NOW), size=(200, 40)) as person:
        assert "[b]\\x1b[2J.json" in person.sees
        for key in ["exclamation_mark", "escape", *TOUR.split()]:
            await person.press(key)
            assert not set(person.sees) & set("\x1b\x07\u202e"), key
            assert MARKUP in person.sees or "Odd" in person.sees, key
        await person.filter("[/]")
        await person.press("5", "Y")
        assert "matching “[/]”" in person.sees


async def test_a_secret_is_masked_everywhere_until_revealed(shelf):
    store = shelf(*secret(), *bystanders())
    async with reviewing(store.gc()) as person:
        await person.press("x")
        assert PASSWORD in person.sees
        for key in [*"21i", "enter", "escape", *"ycy", "escape", "h", "tab", "r"]:
            await person.press(key)
            assert PASSWORD not in person.sees, key
        assert "Restore this memory?" in person.sees


@pytest.mark.parametrize(("answer", "in_journal"), [("y", False), ("enter", True)])
async def test_redacting_offers_to_purge_the_journal(shelf, tmp_path, answer, in_journal):
    store = shelf(*secret(), *bystanders())
    async with reviewing(store.gc()) as person:
        await person.press("R", "c", "y")
        assert "the journal keeps it" in person.sees
        await person.press(answer)
    assert store.records()["db"]["content"].endswith("app:[redacted]@db.example.com/shop")
    state = b"".join(path.read_bytes() for path in (tmp_path / ".memgc").iterdir())
    assert (PASSWORD.encode() in state) is in_journal


@pytest.mark.parametrize("size", [(80, 24), (200, 60), (30, 8)])
async def test_wide_characters_keep_every_line_to_the_terminals_width(shelf, size):
    texts = ["用户喜欢在周末去山里徒步旅行" * 9, "Loves 🍣 and 🎸 " * 12, "Tab\tand\nline"]
    records = [memory(f"{n}-{copy}", text) for n, text in enumerate(texts) for copy in "ab"]
    async with reviewing(shelf(*records).gc(), size=size) as person:
        for key in ["j", "j", "enter", "5", "y", "c"]:
            assert {cell_len(line) for line in person.lines} == {size[0]}
            await person.press(key)


async def test_two_long_memories_are_shown_where_they_differ(shelf):
    text = " ".join(f"word{number}" for number in range(5000))
    other = text.replace("word3000", "word3000 purple")
    async with reviewing(shelf(memory("a", text), memory("b", other)).gc()) as person:
        assert "purple" in person.sees


async def test_a_long_memory_is_cut_short_and_can_be_read_to_its_end(shelf):
    text = " ".join(f"word{number}" for number in range(5000))
    async with reviewing(shelf(memory("long", text)).gc(), size=(80, 24)) as person:
        assert f"enter shows all {len(text):,} characters" in person.sees
        await person.press("enter", "G")
        assert "word4999" in person.sees
