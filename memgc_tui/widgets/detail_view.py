"""The scrolling view of the row under the cursor."""

from collections.abc import Callable

from textual import events
from textual.content import Content
from textual.style import Style

from memgc_tui.view_model.model import ViewModel
from memgc_tui.views.detail import Page, Typesetter, title_of
from memgc_tui.views.text import BLANK
from memgc_tui.widgets.line_view import LineView


class DetailView(LineView):
    FOCUS_ON_CLICK = False

    def __init__(self, on_point: Callable[[], None]) -> None:
        super().__init__(id="detail")
        self._on_point = on_point
        self._page = Page()
        self._model: ViewModel | None = None
        self._item: object = None
        self._pointer = 0

    @property
    def line_count(self) -> int:
        return len(self._page.lines)

    def show(self, model: ViewModel | None) -> None:
        self._model, self._page = model, Page()
        item, pointer = (model.pane.current, model.pointer) if model else (None, 0)
        height, top = self.size.height, self.top
        if model and item is not None and height:
            opened = self.screen.focused is self
            self._page = Typesetter(model, self.text_width, height, opened=opened).page(item)
        self.border_title = title_of(model) if model else ""
        if item is not self._item:
            top = 0
        elif pointer != self._pointer and (card := self._page.cards.get(pointer)):
            top = min(max(top, card.bottom - height), card.y) if pointer else 0
        self._item, self._pointer = item, pointer
        self.scroll_to_line(top)

    def line_at(self, y: int, width: int) -> tuple[Content, Style]:
        y += self.top
        return self._page.lines[y] if y < self.line_count else BLANK, self.visual_style

    def pressed(self, x: int, y: int, event: events.MouseDown) -> None:
        cards = self._page.cards.items() if y >= 0 else ()
        for pointer in [number for number, card in cards if card.contains(x, y + self.top)]:
            self._point_at(pointer)

    def action_step(self, direction: int) -> None:
        """Scroll through the pointed memory, and then move on to the next."""
        if not (card := self._page.cards.get(self._pointer)):
            return
        seen = card.y >= self.top if direction < 0 else card.bottom <= self.top + self.size.height
        if not (seen and self._point_at(self._pointer + direction)):
            self.scroll_to_line(self.top + direction)

    def action_leap(self, pages: int) -> None:
        self.scroll_to_line(self.top + pages * max(self.size.height - 1, 1))

    def action_edge(self, direction: int) -> None:
        self.scroll_to_line(direction * self.line_count)

    def on_resize(self) -> None:
        self.show(self._model)

    def _point_at(self, pointer: int) -> bool:
        """Whether the pointer moved."""
        if self._model:
            self._model.point_at(pointer)
            if self._model.pointer != self._pointer:
                self._on_point()
                return True
        return False
