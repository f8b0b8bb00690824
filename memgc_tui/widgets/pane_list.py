"""One of the review's lists, with its title."""

from collections.abc import Callable

from textual.content import Content

from memgc_tui.view_model.model import ViewModel
from memgc_tui.view_model.pane_kinds import PANE_KINDS
from memgc_tui.views.rows import PaneRows, progress_of
from memgc_tui.widgets.row_list import NO_ROWS, RowList


class PaneList(RowList):
    def __init__(self, number: int, on_move: Callable[[], None]) -> None:
        super().__init__(id=PANE_KINDS[number].name, active=False)
        self._number, self._on_move = number, on_move
        self._drawn: object = None

    def announce_move(self) -> None:
        # At once: a message would arrive after this frame, and the detail would trail by one.
        self._on_move()

    def show_pane(self, model: ViewModel | None, *, active: bool) -> None:
        pane = model.panes[self._number] if model and self._number < len(model.panes) else None
        look = pane, None if pane is None else pane.revision, active
        if look != self._drawn:
            self._drawn = look
            self.rows = NO_ROWS if model is None or pane is None else PaneRows(model, pane)
            self.set_class(active, "-active")
            self.set_class(not len(self.rows), "-empty")
            name = f"{self._number + 1} {PANE_KINDS[self._number].title}"
            progress = "" if pane is None else f"  {progress_of(pane)}"
            self.border_title = Content.assemble((name, "bold"), progress)
        elif not active:
            return
        self.show()
