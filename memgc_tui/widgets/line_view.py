"""The base of the lists and the detail: a window on many lines, with a scrollbar.

Textual's `ScrollView` lays the whole screen out again whenever its number of lines changes, which
here is at most key presses.
"""

from textual import events
from textual.content import Content
from textual.geometry import Size
from textual.reactive import Reactive
from textual.strip import Strip
from textual.style import Style
from textual.widget import Widget

from memgc_tui.keys import MOVE_BINDINGS
from memgc_tui.views.text import MUTED

_WHEEL_LINES = 3
_THUMB = Content.styled("▐", MUTED)


class LineView(Widget, can_focus=True):
    BINDINGS = MOVE_BINDINGS
    ALLOW_SELECT = False

    # Textual's own asks for a second layout after each resize, which shows two frames later.
    virtual_size = Reactive(Size(0, 0), layout=False, repaint=False)

    def __init__(self, *, id: str) -> None:
        super().__init__(id=id)
        self.top = 0
        self._dragging = False

    @property
    def line_count(self) -> int:
        raise NotImplementedError

    def line_at(self, y: int, width: int) -> tuple[Content, Style]:
        """What is `y` lines below the top edge, and the style behind it."""
        raise NotImplementedError

    def pressed(self, x: int, y: int, event: events.MouseDown) -> None:
        """The mouse went down on a line, or with `y` negative on the border."""

    @property
    def text_width(self) -> int:
        """The last column is the scrollbar's, and the one before it a gap."""
        return max(self.size.width - 2, 1)

    def scroll_to_line(self, top: int) -> None:
        self.top = self.clamped(top)
        self.refresh()

    def clamped(self, top: int) -> int:
        return max(0, min(top, self.line_count - self.size.height))

    def render_line(self, y: int) -> Strip:
        width = self.size.width
        content, style = self.line_at(y, self.text_width)
        strip = Strip(content.render_segments(style))
        if y not in self._thumb:
            return strip.adjust_cell_length(width, style.rich_style)
        strip = strip.adjust_cell_length(width - 1, style.rich_style)
        return strip + Strip(_THUMB.render_segments(style), 1)

    def on_mouse_scroll_down(self) -> None:
        self.scroll_to_line(self.top + _WHEEL_LINES)

    def on_mouse_scroll_up(self) -> None:
        self.scroll_to_line(self.top - _WHEEL_LINES)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        x, y = event.get_content_offset(self) or (-1, -1)
        if self._thumb and x == self.size.width - 1:
            self._dragging = True
            self.capture_mouse()
            self.on_mouse_move(event)
        else:
            self.pressed(x, y, event)

    def on_mouse_move(self, event: events.MouseEvent) -> None:
        if self._dragging:
            share = event.get_content_offset_capture(self).y / max(self.size.height - 1, 1)
            self.scroll_to_line(round(share * (self.line_count - self.size.height)))

    def on_mouse_up(self) -> None:
        if self._dragging:
            self._dragging = False
            self.release_mouse()

    @property
    def _thumb(self) -> range:
        height, lines = self.size.height, self.line_count
        if lines <= height or height < 4:
            return range(0)
        length = max(height * height // lines, 1)
        start = round(self.top / (lines - height) * (height - length))
        return range(start, start + length)
