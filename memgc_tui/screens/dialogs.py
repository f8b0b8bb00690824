"""The small dialogs: a question, a notice, and the progress of a job."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from typing import Any, ClassVar, Generic, TypeVar

from textual.app import App, ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Button, Static

from memgc_core import MemgcError
from memgc_core.display import counted
from memgc_core.engine import Progress
from memgc_core.review import Outcome
from memgc_tui.jobs import AbandonedError, in_thread
from memgc_tui.keys import bind
from memgc_tui.views.bars import key_bar
from memgc_tui.views.text import ACCENT, FAINT, MUTED, WARN, excerpt, line, paragraphs, spread
from memgc_tui.widgets.bar import Bar

T = TypeVar("T")

_SKIPS_SHOWN = 50


class Dialog(ModalScreen[T]):
    def frame(self, title: str, *children: Widget) -> Vertical:
        frame = Vertical(*children, classes="dialog")
        frame.border_title = line(title)
        return frame

    def close(self, result: T | None = None) -> None:
        # A key and a click, or two keys, can both arrive before the dialog is gone.
        if self.is_active:
            self.dismiss(result)

    def action_close(self) -> None:
        self.close()


class Ask(Dialog[str]):
    """Gives the key of the answer, or `None`. The harmless way out has the focus."""

    BINDINGS: ClassVar[list[BindingType]] = [
        *(bind(key, f"answer('{key}')") for key in "ycd"),
        bind("escape,n", "close"),
        bind("left", "app.focus_previous"),
        bind("right", "app.focus_next"),
    ]
    AUTO_FOCUS = "#way-out"

    def __init__(
        self, title: str, text: Content, answers: dict[str, str], way_out: str = "Cancel"
    ) -> None:
        super().__init__()
        self._title, self._text, self._answers, self._way_out = title, text, answers, way_out

    def compose(self) -> ComposeResult:
        buttons = [
            Button(f"{k}  {label}", name=k, compact=True) for k, label in self._answers.items()
        ]
        buttons.append(Button(f"esc  {self._way_out}", id="way-out", compact=True))
        yield self.frame(self._title, *self.body(), Horizontal(*buttons, classes="buttons"))

    def body(self) -> Iterable[Widget]:
        yield VerticalScroll(Static(self._text), classes="text", can_focus=False)

    def action_answer(self, key: str) -> None:
        if key in self._answers:
            self.close(key)

    def on_button_pressed(self, event: Button.Pressed) -> None:
        self.close(event.button.name)


class QuitQuestion(Ask):
    BINDINGS: ClassVar[list[BindingType]] = [bind("q", "answer('y')")]


def tell_failure(app: App[Any], title: str, error: MemgcError, comfort: str = "") -> None:
    text = paragraphs(f"{error}\n\n{comfort}".strip())
    app.push_screen(Ask(title, text, {}, "Close").add_class("-failure"))


def leftovers(outcome: Outcome) -> list[Content]:
    """What a write skipped, and its side effects."""
    renamed = [
        f"{old} is back as {new}: its id was in use." for old, new in outcome.new_ids.items()
    ]
    lines = [line(note) for note in (renamed + outcome.notes)[:_SKIPS_SHOWN]]
    if outcome.skipped:
        lines.append(line(f"Skipped {counted(len(outcome.skipped), 'memory')}:", WARN))
    for skipped in outcome.skipped[:_SKIPS_SHOWN]:
        text = excerpt(skipped.record.content, 60)
        lines.append(Content.assemble("  ", text, "\n    ", line(skipped.reason, MUTED)))
    if (hidden := len(outcome.skipped) - _SKIPS_SHOWN) > 0:
        lines.append(line(f"  and {hidden:,} more", MUTED))
    return lines


class Busy(Dialog[None], Generic[T]):
    """Runs a job behind a progress bar, then calls `done` or `failed`; neither if cancelled."""

    BINDINGS: ClassVar[list[BindingType]] = [bind("escape", "cancel"), bind("q", "app.quit")]

    def __init__(
        self,
        title: str,
        job: Callable[[Progress], T],
        lock: AbstractContextManager[object],
        done: Callable[[T], object],
        failed: Callable[[MemgcError], object],
        *,
        cancellable: bool = False,
    ) -> None:
        super().__init__()
        self.cancellable = cancellable
        self._title, self._job, self._store_lock = title, job, lock
        self._done, self._failed = done, failed
        self._stage, self._share, self._abandoned = "", 0.0, False
        self._ticks = 0

    def compose(self) -> ComposeResult:
        yield self.frame(self._title, Bar(self._draw, id="progress"))

    def on_mount(self) -> None:
        self.set_interval(0.1, self._tick)
        # Once painted: a scan starts by importing numeric libraries, which starves other threads.
        self.call_after_refresh(self.run_worker, self._wait())

    def on_unmount(self) -> None:
        self._abandoned = True

    def action_cancel(self) -> None:
        if self.cancellable:
            self._abandoned = True
            self.close()

    async def _wait(self) -> None:
        try:
            result = await in_thread(self._work)
        except AbandonedError:
            return
        except MemgcError as error:
            self._finish(self._failed, error)
        else:
            self._finish(self._done, result)

    def _finish(self, callback: Callable[[Any], object], result: object) -> None:
        def finish() -> None:
            if not self._abandoned:
                self.close()
                callback(result)

        # In one step on the app's own queue, so that no key falls between the two.
        self.app.call_later(finish)

    def _work(self) -> T:
        with self._store_lock:
            return self._job(self._report)

    def _report(self, stage: str, share: float) -> None:
        if self._abandoned and self.cancellable:
            raise AbandonedError
        self._stage, self._share = stage, share

    def _tick(self) -> None:
        self._ticks += 1
        self.query_one(Bar).refresh()

    def _draw(self, width: int) -> Content:
        start, length = 0, round(self._share * width)
        if not length:
            start, length = self._ticks * 2 % max(width - 8, 1), 8
        bar = Content.assemble(
            ("─" * start, FAINT), ("━" * length, ACCENT), ("─" * (width - start - length), FAINT)
        )
        hint = key_bar([("esc", "Cancel")] if self.cancellable else [], width)
        return Content.assemble(
            bar, "\n", spread(line(f"{self._stage or 'Working'}…"), hint, width)
        )
