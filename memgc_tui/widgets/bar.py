"""A line or two that depend on its width."""

from collections.abc import Callable

from textual import events
from textual.content import Content
from textual.widget import Widget


class Bar(Widget):
    """Of fixed height, so it needs no new layout. A click runs the action under the mouse."""

    ALLOW_SELECT = False

    def __init__(self, draw: Callable[[int], Content], *, id: str) -> None:
        super().__init__(id=id)
        self._draw = draw
        self._drawn = Content()

    def redraw(self) -> None:
        if self.size.width and not self._draw(self.size.width).is_same(self._drawn):
            self.refresh()

    def render(self) -> Content:
        self._drawn = self._draw(self.size.width)
        return self._drawn

    async def on_click(self, event: events.Click) -> None:
        if action := event.style.meta.get("action"):
            await self.run_action(action)
