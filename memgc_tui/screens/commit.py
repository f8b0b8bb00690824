"""The preview of a commit: everything that it will do, whatever the filter hides."""

import textwrap
from collections import Counter
from collections.abc import Callable, Iterable
from typing import ClassVar, NamedTuple

from rich.cells import chop_cells
from textual import work
from textual.binding import BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Static

from memgc_core import MemgcError, MemoryRecord
from memgc_core.display import counted, visible
from memgc_core.report import reading_order
from memgc_core.review import DUPLICATE, EXPIRED, MANUAL, Plan, Preview
from memgc_tui.jobs import in_thread
from memgc_tui.keys import bind
from memgc_tui.screens.dialogs import Ask
from memgc_tui.view_model.states import State
from memgc_tui.views.text import (
    BAD,
    BLANK,
    GOOD,
    MUTED,
    PLACE,
    STATE_STYLES,
    WARN,
    line,
    located,
    with_keys,
)
from memgc_tui.widgets.row_list import Listed, RowList

_WARNINGS_ABOVE = 3
_LONGEST_DIFF_LINE = 4000
_DIFF_STYLES = {"-": BAD, "+": GOOD, "@": PLACE}


class _Change(NamedTuple):
    state: State
    why: str
    record: MemoryRecord
    text: str


class _Line(NamedTuple):
    text: str
    style: str


class CommitDialog(Ask):
    """It opens at once, and the diff and its warnings follow. A `y` typed ahead waits for them."""

    BINDINGS: ClassVar[list[BindingType]] = [
        bind("j,down", "scroll(1)"),
        bind("k,up", "scroll(-1)"),
        bind("pagedown,space", "scroll(10)"),
        bind("pageup", "scroll(-10)"),
        bind("tab", "switch"),
    ]

    def __init__(
        self,
        plan: Plan,
        preview: Callable[[], Preview | None],
        store: str,
        *,
        filtered: bool,
        diff_first: bool,
    ) -> None:
        super().__init__(f"Commit to {store}?", BLANK, {"y": "Commit"})
        self._plan, self._preview = plan, preview
        self._filtered, self._shows_diff = filtered, diff_first
        self._changes = Listed(_changes(plan), _draw_change, "")
        self._diff: Listed[_Line] | None = None
        self._is_checked = self._is_accepted = False
        self._list = RowList(self._changes, id="changes")
        self._list.can_focus = False
        self._warnings = Static(line("Checking what it would do to the store…", MUTED))

    def body(self) -> Iterable[Widget]:
        yield Static(_summary(self._plan))
        yield VerticalScroll(self._warnings, id="warnings", can_focus=False)
        yield self._list
        hidden = "This includes decisions that the filter hides. " if self._filtered else ""
        safety = "Memories changed since the scan are skipped. `h` can undo the commit."
        yield Static(with_keys(hidden + safety, MUTED))

    @work
    async def on_mount(self) -> None:
        width = min(self.app.size.width, 120) - 12
        try:
            warnings, lines = await in_thread(lambda: self._check(width))
        except MemgcError as error:
            # The commit reads the store again, and reports it if it still cannot.
            self._warnings.update(line(f"No diff could be made: {error}", WARN))
            warnings, lines = [], []
        else:
            self._warnings.update(_headline(warnings))
            self._warnings.display = bool(warnings)
        self._diff = Listed(lines, _draw_line, "") if lines else None
        self._is_checked = True
        self._show()
        if self._is_accepted and not warnings:
            self.close("y")

    def close(self, result: str | None = None) -> None:
        if result and not self._is_checked:
            self._is_accepted = True
            self._warnings.update(line("It commits once it is checked. esc cancels.", MUTED))
        else:
            super().close(result)

    def action_scroll(self, rows: int) -> None:
        self._list.action_step(rows)

    def action_switch(self) -> None:
        self._shows_diff = not self._shows_diff
        self._show()

    def _show(self) -> None:
        diff = self._diff if self._shows_diff else None
        self._list.border_title = "Diff" if diff else "Changes"
        other = "the list" if diff else "the diff"
        self._list.border_subtitle = f"j k scroll · tab shows {other}" if self._diff else ""
        self._list.show(diff or self._changes)

    def _check(self, width: int) -> tuple[list[str], list[_Line]]:
        """The warnings, and the lines of the diff. Warnings that do not fit above come first."""
        if (preview := self._preview()) is None:
            return [], []
        records = {change.record.id: change.record for change in self._changes.items}
        warnings = [line(note).plain for note in preview.notes] + [
            f"Stays, as {line(why).plain}: {located(records[id], 80).plain}"
            for id, why in preview.refused.items()
            if id in records
        ]
        lines = [_Line(f"! {warning}", WARN) for warning in warnings[_WARNINGS_ABOVE:]]
        for text in visible(preview.diff, multiline=True).expandtabs(4).splitlines():
            is_name = text.startswith(("--- a/", "+++ b/", "--- /dev/null", "+++ /dev/null"))
            lines.append(_Line(text, "bold" if is_name else _DIFF_STYLES.get(text[:1], MUTED)))
        return warnings, [piece for whole in lines for piece in _folded(whole, width)]


def _headline(warnings: list[str]) -> Content:
    lines = [f"! {warning}" for warning in warnings[:_WARNINGS_ABOVE]]
    if more := len(warnings) - len(lines):
        lines.append(f"! {counted(more, 'more warning')} at the top of the diff.")
    return Content.styled("\n".join(lines), WARN)


def _folded(whole: _Line, width: int) -> list[_Line]:
    text, style = whole
    if text[:1] == " " or len(text) <= (width if text.isascii() else width // 2):
        return [_Line(text[: width + 3], style)]  # Of an unchanged line, the start is enough.
    text = text if len(text) <= _LONGEST_DIFF_LINE else text[:_LONGEST_DIFF_LINE] + "…"
    room = max(width - 1, 8)
    rows = textwrap.wrap(text[1:], room, drop_whitespace=False, break_on_hyphens=False)
    return [_Line(text[0] + piece, style) for row in rows for piece in chop_cells(row, room)]


def _summary(plan: Plan) -> Content:
    kinds = Counter(_why(removal.kind) for removal in plan.removals)
    causes = ", ".join(f"{number:,} {kind}" for kind, number in kinds.most_common())
    rows = [
        (State.PRUNE, "Prune", len(plan.removals), causes),
        (State.BLOCKED, "Blocked", len(plan.blocked), "approved, but another decision keeps them"),
        (State.EDIT, "Edit", len(plan.edits), ""),
        (State.PIN, "Pin", len(plan.pins), ""),
        (State.KEEP, "Keep", len(plan.kept), "not proposed again until their text changes"),
    ]
    lines = [
        Content.assemble((f"{verb:<8}", STATE_STYLES[state]), f"{n:>9,}  ", line(note, MUTED))
        for state, verb, n, note in rows
        if n
    ]
    tokens, scores = plan.tokens_saved, (plan.health_before, plan.health_after)
    saving = f"{counted(abs(tokens), 'token')} of context {'saved' if tokens >= 0 else 'added'}"
    health = " → ".join("–" if score is None else str(score) for score in scores)
    lines.append(
        Content.assemble(("Health  ", "bold"), (f"{health:>9}", GOOD), f"  about {saving}")
    )
    return Content("\n").join(lines)


def _changes(plan: Plan) -> list[_Change]:
    # What a person judged comes before what a rule did, as it is likelier to be a slip.
    removals = sorted(plan.removals, key=lambda r: reading_order(r.record))
    removals.sort(key=lambda r: (r.kind in (DUPLICATE, EXPIRED), r.kind))
    return [
        *(_Change(State.BLOCKED, "stays", s.record, s.record.content) for s in plan.blocked),
        *(_Change(State.EDIT, "new text", edit.record, edit.text) for edit in plan.edits),
        *(_Change(State.PRUNE, _why(r.kind), r.record, r.record.content) for r in removals),
        *(_Change(State.PIN, "", record, record.content) for record in plan.pins),
        *(_Change(State.KEEP, "", record, record.content) for record in plan.kept),
    ]


def _draw_change(change: _Change, width: int) -> Content:
    start = Content.assemble(
        (f"{change.state:<8}", STATE_STYLES[change.state]), (f"{change.why:<15}", MUTED)
    )
    return start + located(change.record, width - start.cell_length, change.text)


def _draw_line(diff_line: _Line, width: int) -> Content:
    return Content.styled(*diff_line)


def _why(kind: str) -> str:
    return "by hand" if kind == MANUAL else kind
