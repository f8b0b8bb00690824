"""The preview of a commit: everything that it will do, whatever the filter hides."""

from collections import Counter
from collections.abc import Iterable
from typing import ClassVar, NamedTuple

from textual.binding import BindingType
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Static

from memgc_core.commit.plan import Plan
from memgc_core.decisions import DUPLICATE, EXPIRED, MANUAL
from memgc_core.display import counted
from memgc_tui.keys import bind
from memgc_tui.screens.dialogs import Ask
from memgc_tui.view_model.states import State
from memgc_tui.views.text import BLANK, GOOD, MUTED, STATE_STYLES, excerpt, line, with_keys
from memgc_tui.widgets.row_list import Listed, RowList


class _Change(NamedTuple):
    state: State
    why: str
    text: str


class CommitDialog(Ask):
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("j,down", "scroll(1)"),
        bind("k,up", "scroll(-1)"),
        bind("pagedown", "scroll(10)"),
        bind("pageup", "scroll(-10)"),
    ]

    def __init__(self, plan: Plan, store: str, *, filtered: bool) -> None:
        super().__init__(f"Commit to {store}?", BLANK, {"y": "Commit"})
        self._plan, self._filtered = plan, filtered

    def body(self) -> Iterable[Widget]:
        yield Static(_summary(self._plan))
        changes = RowList(Listed(_changes(self._plan), _draw, ""), id="changes")
        changes.can_focus = False
        changes.styles.max_height = len(changes.rows) + 2
        yield changes
        hidden = "This includes decisions that the filter hides. " * self._filtered
        safety = "Memories changed since the scan are skipped. `h` or memgc undo takes it all back."
        yield Static(with_keys(hidden + safety, MUTED))

    def action_scroll(self, rows: int) -> None:
        self.query_one(RowList).action_step(rows)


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
        Content.assemble((f"{verb:<8}", STATE_STYLES[state]), f"{n:>7,}  ", line(note, MUTED))
        for state, verb, n, note in rows
        if n
    ]
    tokens = plan.tokens_saved
    saving = (
        f"about {counted(abs(tokens), 'token')} of context {'saved' if tokens >= 0 else 'added'}"
    )
    health = f"{plan.health_before} → {plan.health_after}"
    lines.append(Content.assemble(("Health", "bold"), (f"{health:>9}  ", GOOD), saving))
    return Content("\n").join(lines)


def _changes(plan: Plan) -> list[_Change]:
    # What a person judged comes before what a rule did, as it is likelier to be a slip.
    removals = sorted(plan.removals, key=lambda r: (r.kind in (DUPLICATE, EXPIRED), r.kind))
    return [
        *(_Change(State.BLOCKED, "stays", skipped.record.content) for skipped in plan.blocked),
        *(_Change(State.EDIT, "new text", edit.text) for edit in plan.edits),
        *(_Change(State.PRUNE, _why(r.kind), r.record.content) for r in removals),
        *(_Change(State.PIN, "", record.content) for record in plan.pins),
        *(_Change(State.KEEP, "", record.content) for record in plan.kept),
    ]


def _draw(change: _Change, width: int) -> Content:
    state = (f"{change.state:<8}", STATE_STYLES[change.state])
    return Content.assemble(state, (f"{change.why:<14}", MUTED), excerpt(change.text, width - 22))


def _why(kind: str) -> str:
    return "by hand" if kind == MANUAL else kind
