"""The pins and rejections that memgc remembers, and taking one back."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.content import Content

from memgc_core.engine import KeptMemory
from memgc_core.review import CHOSEN, MANUAL, PINNED, RESTORED
from memgc_tui.keys import bind
from memgc_tui.screens.page import StorePage
from memgc_tui.session import Session
from memgc_tui.views.text import ACCENT, GOOD, MUTED, excerpt, line, located
from memgc_tui.widgets.row_list import Listed, RowList

_HEADING = "        why                      memory"
_EMPTY = "Nothing is pinned or kept. In the review, `p` pins and `n` rejects."
_WHY = {
    PINNED: "",
    MANUAL: "by hand",
    CHOSEN: "you chose it",
    RESTORED: "restored",
}


class KeptScreen(StorePage):
    BINDINGS: ClassVar[list[BindingType]] = [bind("u,delete", "take_back"), bind("K", "close")]

    def __init__(self, session: Session, memories: list[KeptMemory]) -> None:
        super().__init__(session)
        self._kept = Listed(memories, _draw, _HEADING, _EMPTY)

    def compose(self) -> ComposeResult:
        memories = RowList(self._kept, id="kept")
        memories.border_title = Content.styled("Pins and rejections", "bold")
        yield memories
        yield from self.footer([("u", "Take back")])

    def action_take_back(self) -> None:
        if not (kept := self._kept.current):
            return
        gc, ids = self.session.gc, [kept.record.id]

        def job() -> list[KeptMemory]:
            (gc.unpin if kept.kind == PINNED else gc.forget)(ids)
            return gc.remembered()

        text = excerpt(kept.record.content, 300).append_text("\nIt may be proposed again.", MUTED)
        title = "Take back this pin?" if kept.kind == PINNED else "Take back this rejection?"
        self.write("Take back", title, text, job, self._taken_back)

    def _taken_back(self, memories: list[KeptMemory]) -> None:
        position = self._kept.cursor.position
        self._kept = Listed(memories, _draw, _HEADING, _EMPTY)
        self._kept.cursor.move_to(position)
        self.query_one(RowList).show(self._kept)
        self.remark("Taken back.")


def _draw(kept: KeptMemory, width: int) -> Content:
    word = ("pinned  ", ACCENT) if kept.kind == PINNED else ("kept    ", GOOD)
    why = _WHY.get(kept.kind, f"rejected: {kept.kind}")
    start = Content.assemble(word, line(f"{why:<25}", MUTED))
    return start + located(kept.record, width - start.cell_length)
