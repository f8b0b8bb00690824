"""The scrolling view of the row under the cursor."""

from textual import events
from textual.geometry import Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from memgc_tui.desk.desk import Desk
from memgc_tui.keys import MOVE_BINDINGS
from memgc_tui.views.detail import Page, Typesetter, title_of
from memgc_tui.views.text import BLANK
from memgc_tui.widgets.lines import to_strip


class DetailView(ScrollView, can_focus=True):
    BINDINGS = MOVE_BINDINGS
    ALLOW_SELECT = False
    FOCUS_ON_CLICK = False

    class Pointed(Message):
        """The person pointed at another memory."""

    def __init__(self) -> None:
        super().__init__(id="detail")
        self.page = Page()
        self._desk: Desk | None = None
        self._subject: tuple[object, int] = (None, 0)

    def show(self, desk: Desk | None) -> None:
        self._desk, self.page = desk, Page()
        item = desk.pane.current if desk else None
        if desk and item is not None and self.size.width:
            opened = self.screen.focused is self
            width = self.scrollable_content_region.width - 1
            self.page = Typesetter(desk, width, self.size.height, opened=opened).page(item)
        self.border_title = title_of(desk) if desk else ""
        # A new virtual size costs a layout of the screen, so pages that fit all share one.
        height = len(self.page.lines) if len(self.page.lines) > self.size.height else 0
        if height != self.virtual_size.height:
            self.virtual_size = Size(0, height)
        subject = item, desk.pointer if desk else 0
        if item is not self._subject[0]:
            self._scroll(0)
        elif subject[1] != self._subject[1] and (card := self.page.cards.get(subject[1])):
            top = min(max(int(self.scroll_y), card.bottom - self.size.height), card.y)
            self._scroll(top if subject[1] else 0)
        self._subject = subject
        self.refresh()

    def render_line(self, y: int) -> Strip:
        y += int(self.scroll_y)
        content = self.page.lines[y] if y < len(self.page.lines) else BLANK
        return to_strip(content, self.scrollable_content_region.width, self.visual_style)

    def action_step(self, direction: int) -> None:
        """Scroll through the pointed memory, and then move on to the next."""
        if not self._desk or not (card := self.page.cards.get(self._desk.pointer)):
            return
        top, pointer = int(self.scroll_y), self._desk.pointer
        if card.y >= top if direction < 0 else card.bottom <= top + self.size.height:
            self._point_at(pointer + direction)
        if self._desk.pointer == pointer:
            self._scroll(top + direction)

    def action_leap(self, pages: int) -> None:
        self._scroll(int(self.scroll_y) + pages * max(self.size.height - 1, 1))

    def action_edge(self, direction: int) -> None:
        self._scroll(direction * len(self.page.lines))

    def on_resize(self) -> None:
        self.show(self._desk)

    def on_click(self, event: events.Click) -> None:
        if offset := event.get_content_offset(self):
            for pointer, card in self.page.cards.items():
                if card.contains(offset.x, offset.y + int(self.scroll_y)):
                    self._point_at(pointer)
                    return

    def _point_at(self, pointer: int) -> None:
        if self._desk and pointer != (before := self._desk.pointer):
            self._desk.point_at(pointer)
            if self._desk.pointer != before:
                self.post_message(self.Pointed())

    def _scroll(self, y: int) -> None:
        if y != self.scroll_y:
            self.scroll_to(y=y, animate=False, force=True, immediate=True)
