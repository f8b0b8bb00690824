"""Styled text to terminal cells, and a widget for a line or two that depend on its width."""

from collections.abc import Callable

from textual import events
from textual.content import Content
from textual.strip import Strip
from textual.style import Style
from textual.widget import Widget


def to_strip(content: Content, width: int, base: Style) -> Strip:
    return Strip(content.render_segments(base)).adjust_cell_length(width, base.rich_style)


class Bar(Widget):
    """Drawn afresh on `refresh`, with no new layout. A click runs the action under the mouse."""

    ALLOW_SELECT = False

    def __init__(self, draw: Callable[[int], Content], *, id: str) -> None:
        super().__init__(id=id)
        self._draw = draw

    def render(self) -> Content:
        return self._draw(self.size.width)

    async def on_click(self, event: events.Click) -> None:
        if action := event.style.meta.get("action"):
            await self.run_action(action)
