"""A list with a cursor, which costs the same at ten rows and at a million."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import ClassVar, Generic, Protocol, TypeVar

from textual import events
from textual.content import Content
from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip
from textual.style import Style

from memgc_tui.view_model.cursor import Cursor
from memgc_tui.views.text import BLANK, KEY, MUTED, clipped, with_keys
from memgc_tui.widgets.line_view import LineView

T = TypeVar("T")


class Rows(Protocol):
    heading: str

    @property
    def cursor(self) -> Cursor: ...

    @property
    def when_empty(self) -> Content: ...

    @property
    def sections(self) -> Sequence[tuple[int, str, int]]:
        """The runs of rows that have a heading line: first position, heading and length."""

    def __len__(self) -> int: ...

    def section_line(self, heading: str, length: int) -> Content: ...

    def line(self, position: int, width: int) -> Content: ...


class Listed(Generic[T]):
    """`Rows` over a plain sequence."""

    sections = ()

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

    def section_line(self, heading: str, length: int) -> Content:
        return BLANK


NO_ROWS: Listed[Content] = Listed([], clipped, "")


class RowList(LineView):
    COMPONENT_CLASSES: ClassVar[set[str]] = {"row-list--cursor", "row-list--range"}

    class Moved(Message):
        """The person moved the cursor, or clicked."""

        def __init__(self, source: "RowList", *, double_click: bool = False) -> None:
            super().__init__()
            self.source, self.double_click = source, double_click

    def __init__(self, rows: Rows = NO_ROWS, *, id: str, active: bool = True) -> None:
        super().__init__(id=id)
        self.rows = rows
        self._fitted_height = 0
        self.set_class(active, "-active")

    @property
    def line_count(self) -> int:
        return len(self.rows) + len(self._sections) + self._heading_lines

    def show(self, rows: Rows | None = None) -> None:
        """Draw these rows, or the same ones again, with the cursor in view."""
        self.rows = self.rows if rows is None else rows
        self._bring_cursor_into_view()
        self.refresh()

    def render_lines(self, crop: Region) -> list[Strip]:
        # Not on Resize, which arrives after this frame and so would cost another.
        if self.size.height != self._fitted_height:
            self._bring_cursor_into_view()
        return super().render_lines(crop)

    def line_at(self, y: int, width: int) -> tuple[Content, Style]:
        style, rows = self.visual_style, self.rows
        if not len(rows):
            return BLANK if y else clipped(" " + rows.when_empty, width), style
        if y < self._heading_lines:
            return Content.styled(f"  {rows.heading}", f"italic {MUTED}"), style
        (position, section), cursor = self._at(y), rows.cursor
        if section:
            return clipped(rows.section_line(*section[1:]), width), style
        if position >= len(rows):
            return BLANK, style
        mark = "  "
        if self.has_class("-active") and position in cursor.selection:
            is_cursor = position == cursor.position
            mark = "▸ " if is_cursor else "┃ "
            style = self.get_visual_style("row-list--cursor" if is_cursor else "row-list--range")
        return Content.assemble((mark, KEY), rows.line(position, width - 2)), style

    def action_step(self, rows: int) -> None:
        self._move_to(self.rows.cursor.position + rows)

    def action_leap(self, pages: int) -> None:
        self.action_step(pages * self._page_rows)

    def action_edge(self, direction: int) -> None:
        self.action_step(direction * len(self.rows))

    def announce_move(self) -> None:
        self.post_message(self.Moved(self))

    def pressed(self, x: int, y: int, event: events.MouseDown) -> None:
        # On the press, as the panes may have changed size by the time of the release.
        position, cursor = self._at(y)[0], self.rows.cursor
        if y >= self._heading_lines and position < len(self.rows):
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
    def _sections(self) -> Sequence[tuple[int, str, int]]:
        return self.rows.sections if self.size.height > 2 else ()

    def _at(self, y: int) -> tuple[int, tuple[int, str, int] | None]:
        """The position drawn at this height, and its section if the line is that heading.

        Once a list is scrolled, its top line keeps the heading of the rows below in view.
        """
        sections, line = self._sections, self.top + y - self._heading_lines
        passed = bisect_right(range(len(sections)), line, key=lambda n: sections[n][0] + n)
        if not passed:
            return line, None
        section = sections[passed - 1]
        if line == section[0] + passed - 1 or y == self._heading_lines:
            return max(line - passed, section[0]), section
        return line - passed, None

    @property
    def _page_rows(self) -> int:
        return max(self.size.height - self._heading_lines, 1)

    def _bring_cursor_into_view(self) -> None:
        position, page = self.rows.cursor.position, self._page_rows
        position += bisect_right(self._sections, position, key=itemgetter(0))
        margin = min(2, (page - 1) // 2)
        top = max(min(self.top, position - margin), position + margin + 1 - page)
        self.top, self._fitted_height = self.clamped(top), self.size.height

    def _move_to(self, position: int) -> None:
        self.rows.cursor.move_to(position)
        self.show()
        self.announce_move()
