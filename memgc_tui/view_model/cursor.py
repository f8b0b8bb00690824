"""A place in a list, and a range that ends there."""

from collections.abc import Sized


class Cursor:
    def __init__(self, rows: Sized) -> None:
        self.rows = rows
        self.position = 0
        self.anchor: int | None = None
        """Where a range selection began."""
        self.pointer: int | None = None
        """Which of the row's memories the person has pointed at."""

    def move_to(self, position: int) -> None:
        position = max(0, min(position, len(self.rows) - 1))
        if position != self.position:
            self.position, self.pointer = position, None

    @property
    def selection(self) -> range:
        """The selected positions: without a range, just the cursor's."""
        if not len(self.rows):
            return range(0)
        anchor = self.position if self.anchor is None else self.anchor
        return range(min(anchor, self.position), max(anchor, self.position) + 1)
