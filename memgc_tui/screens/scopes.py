"""Every scope with its health, the worst first, from which one is opened for review."""

from typing import ClassVar, NamedTuple

from textual import on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.content import Content

from memgc_core.health import Tally
from memgc_core.report import Report
from memgc_core.scopes import label
from memgc_tui.keys import bind
from memgc_tui.screens.dialogs import Dialog
from memgc_tui.views.bars import key_bar
from memgc_tui.views.text import MUTED, line, tail
from memgc_tui.widgets.bar import Bar
from memgc_tui.widgets.row_list import Listed, RowList

_HEADING = "health  memories  expired  duplicates  clashes  flags  scope"


class _Row(NamedTuple):
    selector: tuple[str, ...]
    name: str
    tally: Tally


class ScopesScreen(Dialog[tuple[str, ...]]):
    """Gives what to add to the `scope` setting: a scope's key, or nothing for all of them."""

    BINDINGS: ClassVar[list[BindingType]] = [bind("enter", "pick"), bind("escape,q,S", "close")]

    def __init__(self, report: Report, opened: str | None) -> None:
        super().__init__()
        keys = [key for key, _ in report.health_by_scope()]
        rows = [_Row((key,), label(key) or "(no scope)", report.scopes[key]) for key in keys]
        self._rows = Listed([_Row((), "All scopes", report.tally), *rows], _draw, _HEADING)
        self._rows.cursor.move_to(1 + (keys.index(opened) if opened in keys else 0))

    def compose(self) -> ComposeResult:
        scopes = RowList(self._rows, id="scopes")
        scopes.border_title = Content.styled(
            f"Scopes ({len(self._rows) - 1:,}), worst first", "bold"
        )
        yield scopes
        yield Bar(lambda width: key_bar([("enter", "Open")], width, [("esc", "Back")]), id="keys")

    def action_pick(self) -> None:
        if row := self._rows.current:
            self.close(row.selector)

    @on(RowList.Moved)
    def _clicked(self, event: RowList.Moved) -> None:
        if event.double_click:
            self.action_pick()


def _draw(row: _Row, width: int) -> Content:
    tally, score = row.tally, row.tally.health().score
    counts = f"{tally.total:10,}{tally.expired:9,}{tally.duplicates:12,}{tally.contradictions:9,}"
    start = Content.assemble(
        line(f"{'-' if score is None else score:>6}", "bold"),
        line(f"{counts}{tally.flags:7,}  ", MUTED),
    )
    return start + tail(line(row.name), max(width - start.cell_length, 1))
