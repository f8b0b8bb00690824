"""The overview of scopes."""

from tests.memories import bystanders, memory
from tests.tui.driving import reviewing


def with_a_copy(name, count, **scope):
    records = [
        memory("tea", "User likes green tea", count=3),
        memory("copy", "User likes green tea"),
    ]
    return [r | scope | {"id": f"{name}-{r['id']}"} for r in records + bystanders(count)]


async def test_the_worst_scope_opens_alone_and_the_others_stay_within_reach(shelf):
    wider = with_a_copy("bot", 4, user_id="zoe", agent_id="[b]bot")
    store = shelf(*wider, *with_a_copy("zoe", 1, user_id="zoe"))
    async with reviewing(store.gc()) as person:
        await person.press("S", "enter")
        assert "user_id=zoe · 3 memories" in person.sees
        await person.press("a")
        await person.commit()
        assert "zoe-copy" not in store.records()
        assert "bot-copy" in store.records()

        await person.press("S")
        rows = [line for line in person.lines if "user_id=zoe" in line]
        assert ["agent_id=[b]bot" in row for row in rows] == [True, False]
        await person.press("g", "enter")
        assert "8 memories" in person.sees
