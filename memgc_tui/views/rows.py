"""The rows of the panes."""

from textual.content import Content

from memgc_core import MemoryRecord
from memgc_core.display import age, counted, location
from memgc_core.report import Cluster, Contradiction, Expiry, records_in
from memgc_core.review import Effect, Review, kind_of
from memgc_tui.view_model.cursor import Cursor
from memgc_tui.view_model.items import GroupRow, Item, Target
from memgc_tui.view_model.model import ViewModel
from memgc_tui.view_model.panes import FilesPane, FindingsPane, Pane
from memgc_tui.view_model.states import State
from memgc_tui.views.text import (
    ACCENT,
    BAD,
    MUTED,
    PLACE,
    STATE_STYLES,
    WARN,
    excerpt,
    excerpts_apart,
    line,
    padded,
    part_of,
    place_column,
    with_keys,
)

_NOTHING_FOUND = {
    "flags": "No secrets, junk, finished work or dead references.",
    "duplicates": "No duplicates. `t` changes how alike they must be.",
    "contradictions": "No contradictions.",
    "expired": "Nothing has expired. `t` changes the threshold.",
    "memories": "The store is empty. `r` reads it again.",
    "files": "",
}
_COLUMNS = {"contradictions": "conf  older / newer", "memories": "  age  uses  memory"}
_MEANINGS = {
    "secret": "keys and passwords",
    "injection": "orders that work against you",
    "suggested": "asked for by an agent",
    "dead-reference": "names what is gone",
    "junk": "says nothing worth keeping",
    "routine": "one line, over and over",
    "finished": "done, or overtaken",
    "outdated": "true only on its day",
    "restated": "said elsewhere",
    "relearned": "removed, and back again",
    "overflow": "more than the agent loads",
    "pasted": "whole blocks, twice",
    "same": "the same words",
    "found by a model": "read with care",
    "contained": "another says it all",
    "similar": "in other words",
    "safe": "long unused",
    "lasting": "unused, but costly to lose",
    "no usage": "old, and its use is not known",
}


class PaneRows:
    """A pane, in the form that a `RowList` draws."""

    def __init__(self, model: ViewModel, pane: Pane) -> None:
        self._review, self._pane = model.review, pane
        self._in_files = model.files is not None
        self._place_widths = model.place_widths
        columns = "" if any(self._place_widths) else _COLUMNS.get(pane.kind.name, "")
        self.heading = columns and f"      {columns}"

    def __len__(self) -> int:
        return len(self._pane)

    @property
    def cursor(self) -> Cursor:
        return self._pane.cursor

    @property
    def sections(self) -> list[tuple[int, str, int]]:
        return self._pane.sections

    @property
    def when_empty(self) -> Content:
        if self._pane.items:
            return with_keys("Nothing here matches. `esc` clears the filter.", MUTED)
        return with_keys(_NOTHING_FOUND[self._pane.kind.name], MUTED)

    def section_line(self, heading: str, length: int) -> Content:
        if isinstance(self._pane, FilesPane):
            return line(heading, f"bold {PLACE}")
        colour = BAD if heading in ("secret", "injection") else ACCENT
        meaning = f" · {_MEANINGS[heading]}" if heading in _MEANINGS else ""
        return Content.assemble((heading, f"bold {colour}"), (f" {length:,}{meaning}", MUTED))

    def line(self, position: int, width: int) -> Content:
        item, state = self._pane[position], self._pane.state_at(position)
        word: str = state
        if state is State.OPEN and isinstance(item, MemoryRecord):
            word = "pin" if self._review.is_pinned(item) else ""
        elif state is State.PRUNE and isinstance(item, Cluster) and not self._in_files:
            # The text beside it is the survivor's, which stays.
            word = "MERGE" if self._review.decision_on(item) else "done"
        start = Content.styled(f"{word:<5} ", STATE_STYLES[state])
        style = MUTED if state is State.PRUNE else ""
        if isinstance(self._pane, FilesPane):
            target = self._pane.target_at(position)
            return start + self._in_context(target, width - start.cell_length, state)
        start += self._figures(item)
        return start + self._summary(item, position, width - start.cell_length, style)

    def _figures(self, item: Item) -> Content:
        """Markdown has no usage and few times, so there the room goes to the file's name."""
        now = self._review.report.now
        match item:
            case _ if self._in_files:
                return Content()
            case Expiry():
                return Content.styled(f"{_since(item.record.last_active_at, now):>5}  ", MUTED)
            case Cluster():
                safety = ("safe", MUTED) if item.safe else ("held", WARN)
                return Content.assemble(safety, (f"{f'×{len(item.members) + 1}':>4}  ", MUTED))
            case Contradiction():
                return Content.styled(f"{item.confidence:.2f}  ", MUTED)
            case MemoryRecord():
                uses = "–" if item.access_count is None else item.access_count
                written = _since(item.created_at or item.asserted_at, now)
                return Content.styled(f"{written:>5}{uses:>6}  ", MUTED)
            case _:
                return Content()

    def _summary(self, item: Item, position: int, width: int, style: str) -> Content:
        review = self._review
        if isinstance(item, Cluster):
            decision = review.decision_on(item)
            record = survivor = (decision and decision.chosen) or item.survivor
            if self._in_files:
                record = next(r for r in records_in(item) if r.id != survivor.id)
            target = Target(record)
        else:
            target = self._pane.target_at(position)
        where = place_column(target, width, self._place_widths)
        width -= where.cell_length
        if isinstance(item, Contradiction):
            return where + _both_sides(item, review, width)
        if isinstance(item, GroupRow):
            size = Content.styled(f" ×{len(item.targets):,}", f"bold {WARN}")
            return where + excerpt(item.title, width - size.cell_length, style) + size
        return where + excerpt(self._text(target), width, style)

    def _in_context(self, target: Target, width: int, state: State) -> Content:
        """The heading above names the file, so the row gives only the line."""
        number = location(target.record, target.span).rpartition(":")[2]
        kind = f"{kind_of(target.finding)} " if target.finding else ""
        start = Content.assemble((f"{number:>4} ", PLACE), (kind, WARN))
        style = f"strike {MUTED}" if state is State.PRUNE else "" if kind else MUTED
        return start + excerpt(self._text(target), width - start.cell_length, style)

    def _text(self, target: Target) -> str:
        record, span, _ = target
        return part_of(record.content, span) if span else self._review.text_of(record)


def progress_of(pane: Pane) -> str:
    """For a pane's title: "3/24 decided"."""
    shown = f"{len(pane):,} shown · " if len(pane) < len(pane.items) else ""
    if not pane.items:
        return "none"
    if isinstance(pane, FindingsPane):
        return f"{shown}{pane.decided:,}/{len(pane.items):,} decided"
    if isinstance(pane, FilesPane):
        return shown + counted(pane.file_count, "file")
    return shown + counted(len(pane.items), "memory")


def _both_sides(pair: Contradiction, review: Review, width: int) -> Content:
    sides = pair.older_side[0], pair.newer_side[0]
    half = (width - 3) // 2
    texts = excerpts_apart(review.text_of(sides[0]), review.text_of(sides[1]), half)
    older, newer = (
        text.stylize(f"strike {MUTED}") if review.effect_on(side.id) is Effect.PRUNE else text
        for side, text in zip(sides, texts, strict=True)
    )
    return Content.assemble(padded(older, half), (" / ", MUTED), newer)


def _since(moment: int | None, now: int) -> str:
    return "–" if moment is None else age(now - moment)
