"""The main screen. It shows the model, and turns keys into moves and commands."""

from collections.abc import Callable
from contextlib import ExitStack

from textual import events, on
from textual.app import ComposeResult
from textual.containers import Container, Vertical
from textual.content import Content
from textual.screen import Screen
from textual.timer import Timer
from textual.widgets import Input

from memgc_core import MemgcError, MemoryRecord, UsageError
from memgc_core.display import counted
from memgc_core.scopes import label
from memgc_tui.keys import REVIEW_BINDINGS
from memgc_tui.screens.dialogs import Ask, tell_failure
from memgc_tui.screens.editing import EditDialog, edit_outside, editor_command
from memgc_tui.session import Session
from memgc_tui.view_model import commands
from memgc_tui.view_model.commands import Command, Question
from memgc_tui.view_model.model import ViewModel
from memgc_tui.view_model.pane_kinds import PANE_KINDS
from memgc_tui.views import bars
from memgc_tui.views.gauge import gauge
from memgc_tui.views.text import (
    ACCENT,
    BLANK,
    MUTED,
    WARN,
    has_secret,
    line,
    paragraphs,
    tail,
    with_keys,
)
from memgc_tui.widgets.bar import Bar
from memgc_tui.widgets.detail_view import DetailView
from memgc_tui.widgets.filter_input import FilterInput
from memgc_tui.widgets.pane_list import PaneList
from memgc_tui.widgets.row_list import RowList

_FILTER_DELAY_SECONDS = 0.08


class ReviewScreen(Screen[None]):
    BINDINGS = REVIEW_BINDINGS
    AUTO_FOCUS = ""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._remark: Content | None = None
        self._title = BLANK
        self._filter_timer: Timer | None = None
        self._lists = [PaneList(n, self._redraw_row) for n in range(len(PANE_KINDS))]
        self._detail = DetailView(self._redraw_row)
        self._body = Container(Vertical(*self._lists, id="panes"), self._detail, id="body")
        self._filter = FilterInput()
        self._gauge = Bar(self._draw_gauge, id="gauge")
        self._banner = Bar(self._draw_banner, id="banner")
        self._tabs = Bar(lambda w: bars.tabs(self.model, w) if self.model else BLANK, id="tabs")
        self._status = Bar(self._draw_status, id="status")
        self._keys = Bar(self._draw_keys, id="keys")

    @property
    def model(self) -> ViewModel | None:
        return self._session.model

    def compose(self) -> ComposeResult:
        yield from (self._gauge, self._banner, self._tabs)
        yield from (self._body, self._filter, self._status, self._keys)

    def on_mount(self) -> None:
        self.redraw()

    def on_screen_suspend(self) -> None:
        if self.model and self.model.revealed:
            self.model.revealed = None
            self._redraw_row()

    # Drawing

    def redraw(self, remark: str | None = None, style: str = ACCENT) -> None:
        """After anything that may have changed more than the cursor."""
        model = self.model
        active = model.panes.index(model.pane) if model else 0
        for number, widget in enumerate(self._lists):
            widget.show_pane(model, active=number == active)
        if self.focused not in (self._filter, self._detail) or not (model and model.pane.current):
            self.set_focus(self._filter if self._filter.display else self._lists[active])
        self._body.set_class(self.focused is self._detail, "-opened")
        self._body.set_class(bool(model and model.pane is model.files), "-by-file")
        if (title := Content.assemble(("memgc  ", "bold"), self._store_label())) != self._title:
            self._gauge.border_title = self._title = title
        for bar in (self._gauge, self._tabs):
            bar.redraw()
        self.redraw_banner()
        self._redraw_row(line(remark, style) if remark else None)

    def redraw_banner(self) -> None:
        problems = self.model and self.model.review.report.problems
        self._banner.display = bool(self._session.stale or self._session.asking or problems)
        self._banner.redraw()

    def _redraw_row(self, remark: Content | None = None) -> None:
        model, self._remark = self.model, remark
        if model and not (model.pointed and model.pointed.id == model.revealed):
            model.revealed = None
        self._detail.show(model)
        self._status.redraw()
        self._keys.redraw()

    def _hold_frame_for(self, widget: PaneList) -> None:
        """Draw nothing until it has asked for its layout, or a second frame has to follow."""
        batch = ExitStack()
        batch.callback(lambda: self.app.screen.check_idle())
        batch.enter_context(self.app.batch_update())
        widget.call_later(self.call_later, batch.close)

    def _store_label(self) -> Content:
        name = tail(line(self._session.name), 48)
        if opened := self._session.opened_scope:
            name = tail(line(f"{self._session.name} · {label(opened) or 'no scope'}"), 48)
        total = counted(self.model.review.report.total, "memory") if self.model else ""
        return Content.assemble(name, f" · {total}" if total else "")

    def _draw_gauge(self, width: int) -> Content:
        if not self.model:
            return with_keys("Health shows here after a scan.", MUTED)
        framed = self.has_class("-wide", "-tall")
        corner = BLANK if framed else self._store_label().stylize(MUTED)
        corner = corner and tail(corner, width * 4 // 5 - 33)
        review = self.model.review
        return gauge(review.report.health, review.health_after, width, corner)

    def _draw_banner(self, width: int) -> Content:
        if self._session.stale or not self.model:
            return with_keys(
                "The store has changed on disk. `r` rescans, and keeps your decisions."
            )
        if asking := self._session.asking:
            return line(f"{asking}. ") + with_keys("`esc` cancels.")
        problems = counted(len(self.model.review.report.problems), "odd record")
        return with_keys(f"{problems} left out of the scan, and untouched. `!` says why.")

    def _draw_status(self, width: int) -> Content:
        if not self.model:
            return self._remark or BLANK
        return bars.status(self.model, self._remark, width, read_only=self._session.read_only)

    def _draw_keys(self, width: int) -> Content:
        if self._filter.display:
            return bars.key_bar([("enter", "Keep the filter"), ("esc", "Clear it")], width)
        opened, read_only = self.focused is self._detail, self._session.read_only
        return bars.review_keys(self.model, width, opened=opened, read_only=read_only)

    # Moving

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        # While the filter is being typed, arrows and backspace belong to it.
        return action in ("back", "open") or self.focused is not self._filter

    @on(RowList.Moved)
    def _list_clicked(self, event: RowList.Moved) -> None:
        number = [widget is event.source for widget in self._lists].index(True)
        if event.double_click:
            self.action_open()
        elif self.model and self.model.pane is self.model.panes[number]:
            self._redraw_row()
        elif self.focused is event.source:
            self.action_pane(number)

    def on_descendant_blur(self, event: events.DescendantBlur) -> None:
        if event.widget is self._filter and self._filter.display and self.focused is not None:
            self._close_filter()
        elif event.widget is self._detail and self._body.has_class("-opened"):
            self.redraw()

    def action_pane(self, number: int) -> None:
        if (model := self.model) and number < len(model.panes):
            model.turn_to(model.panes[number])
            self.set_focus(self._lists[number])
            self.redraw()
            self._hold_frame_for(self._lists[number])

    def action_files(self) -> None:
        if (model := self.model) and model.files is None:
            self.redraw("Only a Markdown store has a view by file.", WARN)
        elif model:
            model.toggle_files()
            self.action_pane(model.panes.index(model.pane))

    def action_turn(self, step: int) -> None:
        if model := self.model:
            self.action_pane((model.panes.index(model.pane) + step) % len(model.panes))

    def action_undecided(self, step: int) -> None:
        if model := self.model:
            position = model.pane.next_undecided(step)
            if position is not None:
                model.pane.cursor.move_to(position)
            self.redraw("No undecided row that way." if position is None else None)

    def action_point(self, step: int) -> None:
        if model := self.model:
            model.point_at(model.pointer + step)
            self._redraw_row()

    def action_select(self) -> None:
        if self.model:
            cursor = self.model.pane.cursor
            cursor.anchor = cursor.position if cursor.anchor is None else None
            self.redraw()

    def action_sort(self) -> None:
        if self.model:
            pane = self.model.pane
            orders = list(pane.kind.orders)
            pane.sort(orders[(orders.index(pane.order) + 1) % len(orders)])
            self.redraw()

    def action_open(self) -> None:
        if self._filter.display:
            self._close_filter()
        elif self.focused is self._detail:
            self.action_back()
        elif self.model and self.model.pane.current is not None:
            self.set_focus(self._detail)
            self.redraw()

    def action_back(self) -> None:
        if not (model := self.model):
            return
        if self.focused is self._detail:
            self.set_focus(None)
        elif model.pane.cursor.anchor is not None:
            model.pane.cursor.anchor = None
        elif self._session.asking and not (self._filter.display or model.query.text):
            self._session.asking = ""
            self.redraw("Stopped the models. r asks again, from where they stopped.")
            return
        else:
            self._filter.value = ""
            self._close_filter()
        self.redraw()

    def action_filter(self) -> None:
        if self.model:
            self._filter.display, self._status.display = True, False
            self.set_focus(self._filter)
            self._filter.select_all()
            self._keys.redraw()

    @on(Input.Changed)
    def _filter_changed(self) -> None:
        if self._filter_timer:
            self._filter_timer.stop()
        if self._filter.display:
            self._filter_timer = self.set_timer(_FILTER_DELAY_SECONDS, self._apply_filter)

    def _apply_filter(self) -> None:
        if self.model and self._filter.value.strip() != self.model.query.text:
            self.model.narrow(self._filter.value)
            self.redraw()

    def _close_filter(self) -> None:
        self._filter.display, self._status.display = False, True
        self.set_focus(None)
        # A paste just before may still be on its way to the input.
        self._filter.call_later(self._apply_filter)
        if self.model:
            self.model.narrow(self._filter.value)
            self.model.turn_to_matches()
        self.redraw()

    # Deciding

    def action_decide(self, name: str) -> None:
        self.carry_out(getattr(commands, name))

    def carry_out(self, command: Command) -> None:
        if not (model := self.model):
            return
        try:
            if command is not commands.skip:
                self._session.require_writable()
            result = command(model)
        except UsageError as error:
            self.redraw(str(error), WARN)
        except MemgcError as error:
            tell_failure(self.app, "The decision could not be saved", error)
        else:
            if isinstance(result, Question):
                question = Ask(result.title, paragraphs(result.text), {"y": result.verb})
                self.app.push_screen(question, lambda yes: self._if(yes, result.then))
            else:
                self.redraw(result)

    def action_reveal(self) -> None:
        if (model := self.model) and (record := model.pointed):
            if not has_secret(model.review.text_of(record)):
                self.redraw("This memory's text holds no secret.", WARN)
                return
            model.revealed = None if model.revealed else record.id
            self.redraw("Revealed until you move on." if model.revealed else None)

    async def action_edit(self) -> None:
        if editable := self._editable():
            await self.app.push_screen(EditDialog(editable[1]), self._staging(editable[0]))

    async def action_edit_outside(self) -> None:
        if not editor_command():
            await self.action_edit()
        elif editable := self._editable():
            try:
                self._staging(editable[0])(edit_outside(self.app, editable[1]))
            except UsageError as error:
                self.redraw(str(error), WARN)

    def _editable(self) -> tuple[MemoryRecord, str] | None:
        if not (model := self.model) or not (record := model.pointed):
            return None
        text = model.review.text_of(record)
        try:
            self._session.require_writable()
            if not model.review.can_edit:
                raise UsageError("Text in this store cannot be edited: its vector would go stale.")
            if model.revealed != record.id and has_secret(text):
                raise UsageError("An editor would show its secret: x reveals it first, R redacts.")
        except UsageError as error:
            self.redraw(str(error), WARN)
            return None
        return record, text

    def _staging(self, record: MemoryRecord) -> Callable[[str | None], None]:
        return lambda text: self._if(text is not None, commands.edit(record, text or ""))

    def _if(self, wanted: object, command: Command) -> None:
        if wanted:
            self.carry_out(command)
