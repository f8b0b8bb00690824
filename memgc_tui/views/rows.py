"""The rows of the five panes."""

from textual.content import Content

from memgc_core.display import age, counted
from memgc_core.records import MemoryRecord
from memgc_core.report import Cluster, Contradiction, Expiry, Flag
from memgc_core.review import Effect, Review
from memgc_tui.view_model.cursor import Cursor
from memgc_tui.view_model.model import ViewModel
from memgc_tui.view_model.panes import FindingsPane, Item, Pane
from memgc_tui.view_model.states import State
from memgc_tui.views.text import (
    BAD,
    MUTED,
    STATE_STYLES,
    WARN,
    excerpt,
    excerpts_apart,
    padded,
    with_keys,
)

_STATE_WIDTH = 8
_HEADINGS = {
    "expired": "      idle  memory",
    "duplicates": "      size  survivor",
    "contradictions": "conf  older / newer",
    "flags": "kind       memory",
    "memories": "  age  uses  memory",
}
_NOTHING_FOUND = {
    "expired": "Nothing has expired. `t` changes the threshold.",
    "duplicates": "No duplicates. `t` changes how alike they must be.",
    "contradictions": "No contradictions.",
    "flags": "No secrets, junk or outdated notes.",
    "memories": "The store is empty. `r` reads it again.",
}


class PaneRows:
    """A pane, in the form that a `RowList` draws."""

    def __init__(self, model: ViewModel, pane: Pane) -> None:
        self._model, self._pane = model, pane
        self.heading = " " * _STATE_WIDTH + _HEADINGS[pane.kind.name]

    def __len__(self) -> int:
        return len(self._pane)

    @property
    def cursor(self) -> Cursor:
        return self._pane.cursor

    @property
    def when_empty(self) -> Content:
        if self._pane.items:
            return with_keys("Nothing here matches. `esc` clears the filter.", MUTED)
        return with_keys(_NOTHING_FOUND[self._pane.kind.name], MUTED)

    def line(self, position: int, width: int) -> Content:
        item, state = self._pane[position], self._pane.state_at(position)
        word: str = state
        if state is State.OPEN and isinstance(item, MemoryRecord):
            word = "pinned" if self._model.review.is_pinned(item) else ""
        elif state is State.PRUNE and isinstance(item, Cluster):
            word = "MERGE"  # The text beside it is the survivor's, which stays.
        start = Content.assemble(
            (word.ljust(_STATE_WIDTH), STATE_STYLES[state]), *self._figures(item, position)
        )
        style = MUTED if state is State.PRUNE else ""
        return start + _summary(item, self._model.review, width - start.cell_length, style)

    def _figures(self, item: Item, position: int) -> list[tuple[str, str]]:
        now = self._model.review.report.now
        match item:
            case Expiry():
                return [
                    self._safety(position),
                    (f"{_since(item.record.last_active_at, now):>6}  ", MUTED),
                ]
            case Cluster():
                return [self._safety(position), (f"{len(item.members) + 1:>6}  ", MUTED)]
            case Contradiction():
                return [(f"{item.confidence:.2f}  ", MUTED)]
            case Flag():
                return [(f"{item.kind:<11}", BAD if item.kind == "secret" else WARN)]
            case _:
                uses = "–" if item.access_count is None else item.access_count
                return [(f"{_since(item.created_at, now):>5}{uses:>6}  ", MUTED)]

    def _safety(self, position: int) -> tuple[str, str]:
        return ("held", WARN) if self._pane.holds_at(position) else ("safe", MUTED)


def progress_of(pane: Pane) -> str:
    """For a pane's title: "3/24 decided"."""
    shown = f"{len(pane):,} shown · " if len(pane) < len(pane.items) else ""
    if isinstance(pane, FindingsPane) and pane.items:
        return f"{shown}{pane.decided:,}/{len(pane.items):,} decided"
    return shown + counted(len(pane.items), "memory") if pane.items else "none"


def _summary(item: Item, review: Review, width: int, style: str) -> Content:
    match item:
        case Contradiction():
            half = (width - 3) // 2
            texts = review.text_of(item.older_side[0]), review.text_of(item.newer_side[0])
            older, newer = (
                text.stylize(f"strike {MUTED}") if review.effect_on(id) is Effect.PRUNE else text
                for id, text in zip(
                    (item.older, item.newer), excerpts_apart(*texts, half), strict=True
                )
            )
            return Content.assemble(padded(older, half), (" / ", MUTED), newer)
        case Cluster():
            decision = review.decision_on(item)
            record = (decision and decision.chosen) or item.survivor
        case MemoryRecord():
            record = item
        case _:
            record = item.record
    return excerpt(review.text_of(record), width, style)


def _since(moment: int | None, now: int) -> str:
    return "–" if moment is None else age(now - moment)
