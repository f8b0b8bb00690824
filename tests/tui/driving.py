"""Drives the app as a person would: press keys, wait for it to come to rest, read the screen."""

import asyncio
from contextlib import asynccontextmanager

from textual.events import Paste

from memgc_tui.app import ReviewApp
from memgc_tui.screens.dialogs import Busy


async def come_to_rest(pilot):
    """Until no job or worker is running, twice in a row: one often starts the next."""
    app, quiet = pilot.app, 0
    async with asyncio.timeout(120):
        while quiet < 2 and app.is_running and app.return_code is None:
            await pilot.pause(0.001)
            is_busy = any(isinstance(screen, Busy) for screen in app.screen_stack)
            quiet = 0 if is_busy or any(not w.is_finished for w in app.workers) else quiet + 1


class Person:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    async def press(self, *keys):
        for key in keys:
            # Pilot's own press waits for an idle processor, which triples the suite's time.
            self.app.simulate_key(key)
            await come_to_rest(self.pilot)

    async def type(self, text):
        self.app.post_message(Paste(text))
        await come_to_rest(self.pilot)

    async def filter(self, text):
        await self.press("slash")
        await self.type(text)
        await self.press("enter")

    async def commit(self):
        await self.press("c", "y")

    async def click(self, text):
        y, line = next((y, line) for y, line in enumerate(self.lines) if text in line)
        await self.pilot.click(offset=(line.index(text), y))
        await come_to_rest(self.pilot)

    @property
    def lines(self):
        return [strip.text for strip in self.app.screen._compositor.render_strips()]

    @property
    def sees(self):
        return "\n".join(self.lines)


@asynccontextmanager
async def reviewing(source, size=(120, 36), **options):
    async with ReviewApp(source, **options).run_test(size=size) as pilot:
        await come_to_rest(pilot)
        yield Person(pilot)
