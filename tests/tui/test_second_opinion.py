"""The models' findings arrive in a review that is already open."""

import asyncio
from contextlib import asynccontextmanager
from threading import Event

import pytest

from memgc_core import UsageError
from memgc_tui.app import ReviewApp
from tests.memories import bystanders, memory
from tests.semantic.lookup import FEAR, Lookup
from tests.tui.driving import Person, come_to_rest, reviewing

TEA = ("User likes green tea", "Sencha is a favourite")


class Slow(Lookup):
    def __init__(self, *groups):
        super().__init__(*groups)
        self.may_answer = Event()

    def encode(self, texts):
        assert self.may_answer.wait(60)
        return super().encode(texts)


class Early(Person):
    """Does not wait for the models."""

    async def press(self, *keys):
        await self.pilot.press(*keys)

    async def waits_for(self, text):
        async with asyncio.timeout(60):
            while text not in self.sees:
                await self.pilot.pause(0.02)


@asynccontextmanager
async def before_the_models(store, slow):
    async with ReviewApp(store.gc(models=slow.models)).run_test(size=(120, 36)) as pilot:
        await Early(pilot).waits_for("esc cancels")
        yield Early(pilot)


@pytest.fixture
def store(shelf):
    copies = {"tea": TEA[0], "vim": "User prefers vim", "yoga": "User likes yoga"}
    records = [memory(f"{id}{n}", text) for id, text in copies.items() for n in (1, 2)]
    reworded = [memory("fear1", FEAR[0]), memory("fear2", FEAR[1]), memory("sencha", TEA[1])]
    return shelf(*records, *reworded, *bystanders())


async def test_place_decisions_and_undo_survive_their_arrival(store):
    slow, before = Slow(FEAR, TEA), store.records().keys()
    async with before_the_models(store, slow) as person:
        await person.press("y", "y")
        slow.may_answer.set()
        await person.waits_for("The models found 2 more duplicates.")
        assert "found by a model" in person.sees
        assert person.app.session.model.pane.current.keep == "yoga1"
        await person.press("u")
        assert person.app.session.model.pane.current.keep == "vim1"
        await Person(person.pilot).commit()
    assert before - store.records().keys() == {"tea2"}


async def test_the_row_under_the_cursor_does_not_grow_unseen(store):
    slow = Slow(TEA)
    async with before_the_models(store, slow) as person:
        slow.may_answer.set()
        await person.waits_for("show when you move on")
        await person.press("y")
        await person.waits_for("The models found 1 more duplicate.")
        assert person.app.session.model.review.summary == "1 to prune"


async def test_they_can_be_cancelled_and_asked_again(store):
    slow = Slow(FEAR)
    async with before_the_models(store, slow) as person:
        await person.press("escape")
        slow.may_answer.set()
        await come_to_rest(person.pilot)
        assert "Stopped the models" in person.sees
        assert "found by a model" not in person.sees
        await person.press("r")
        await person.waits_for("found by a model")


async def test_a_failure_leaves_the_rules_findings(store):
    class Failing(Lookup):
        def encode(self, texts):
            raise UsageError("No model is at hand.")

    async with reviewing(store.gc(models=Failing().models)) as person:
        assert "No model is at hand." in person.sees
        await person.press("escape", "a")
        assert person.app.session.model.review.summary == "3 to prune"
