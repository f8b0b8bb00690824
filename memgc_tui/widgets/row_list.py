"""A list with a cursor, which costs the same at ten rows and at a million."""

from collections.abc import Callable, Sequence
from typing import ClassVar, Generic, Protocol, TypeVar

from textual import events
from textual.content import Content
from textual.geometry import Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from memgc_tui.desk.cursor import Cursor
from memgc_tui.keys import MOVE_BINDINGS
from memgc_tui.views.text import KEY, MUTED, clipped, with_keys
from memgc_tui.widgets.lines import to_strip

T = TypeVar("T")


class Rows(Protocol):
    heading: str

    @property
    def cursor(self) -> Cursor: ...

    @property
    def when_empty(self) -> Content: ...

    def __len__(self) -> int: ...

    def line(self, position: int, width: int) -> Content: ...


class Listed(Generic[T]):
    """`Rows` over a plain sequence."""

    def __init__(
        self, items: Sequence[T], draw: Callable[[T, int], Content], heading: str, empty: str = ""
    ) -> None:
        self.items, self._draw, self.heading = items, draw, heading
        self.cursor = Cursor(items)
        self.when_empty = with_keys(empty, MUTED)

    def __len__(self) -> int:
        return len(self.items)

    @property
    def current(self) -> T | None:
        return self.items[self.cursor.position] if self.items else None

    def line(self, position: int, width: int) -> Content:
        return self._draw(self.items[position], width)


NO_ROWS: Listed[Content] = Listed([], clipped, "")


class RowList(ScrollView, can_focus=True):
    BINDINGS = MOVE_BINDINGS
    COMPONENT_CLASSES: ClassVar[set[str]] = {"row-list--cursor", "row-list--range"}
    ALLOW_SELECT = False

    class Moved(Message):
        """The person moved the cursor, or clicked."""

        def __init__(self, source: "RowList", *, double_click: bool = False) -> None:
            super().__init__()
            self.source, self.double_click = source, double_click

    def __init__(self, rows: Rows = NO_ROWS, *, id: str, active: bool = True) -> None:
        super().__init__(id=id)
        self.rows = rows
        self.set_class(active, "-active")

    def show(self, rows: Rows | None = None) -> None:
        """Draw these rows, or the same ones again, with the cursor in view."""
        self.rows = self.rows if rows is None else rows
        size = Size(0, len(self.rows) + self._heading_lines)
        if size != self.virtual_size:
            self.virtual_size = size
        position, page = self.rows.cursor.position, self._page_rows
        margin = min(2, (page - 1) // 2)
        top = max(min(int(self.scroll_y), position - margin), position + margin + 1 - page)
        top = max(0, min(top, len(self.rows) - page))
        if self.size.height and top != self.scroll_y:
            self.scroll_to(y=top, animate=False, force=True, immediate=True)
        self.refresh()

    def render_line(self, y: int) -> Strip:
        width, style, rows = self.scrollable_content_region.width, self.visual_style, self.rows
        if not len(rows):
            return to_strip(
                clipped(" " + rows.when_empty, width) if y == 0 else Content(), width, style
            )
        if y < self._heading_lines:
            return to_strip(Content.styled(f"  {rows.heading}", f"italic {MUTED}"), width, style)
        position, cursor = int(self.scroll_y) + y - self._heading_lines, rows.cursor
        if position >= len(rows):
            return Strip.blank(width, style.rich_style)
        mark = "  "
        if self.has_class("-active") and position in cursor.selection:
            is_cursor = position == cursor.position
            mark = "▸ " if is_cursor else "┃ "
            style = self.get_visual_style("row-list--cursor" if is_cursor else "row-list--range")
        return to_strip(Content.assemble((mark, KEY), rows.line(position, width - 3)), width, style)

    def action_step(self, rows: int) -> None:
        self._move_to(self.rows.cursor.position + rows)

    def action_leap(self, pages: int) -> None:
        self.action_step(pages * self._page_rows)

    def action_edge(self, direction: int) -> None:
        self.action_step(direction * len(self.rows))

    def on_resize(self) -> None:
        self.show()

    def on_mouse_down(self, event: events.MouseDown) -> None:
        # On the press, as the panes may have changed size by the time of the release.
        offset, cursor = event.get_content_offset(self), self.rows.cursor
        if offset is not None and offset.y >= self._heading_lines:
            position = int(self.scroll_y) + offset.y - self._heading_lines
            if position < len(self.rows):
                if event.shift and cursor.anchor is None:
                    cursor.anchor = cursor.position
                cursor.move_to(position)
        self.refresh()
        self.post_message(self.Moved(self))

    def on_click(self, event: events.Click) -> None:
        if event.chain == 2:
            self.post_message(self.Moved(self, double_click=True))

    @property
    def _heading_lines(self) -> int:
        return int(bool(self.rows.heading) and self.size.height > 3)

    @property
    def _page_rows(self) -> int:
        return max(self.size.height - self._heading_lines, 1)

    def _move_to(self, position: int) -> None:
        self.rows.cursor.move_to(position)
        self.show()
        self.post_message(self.Moved(self))
