"""Changing the thresholds, with the counts following as the person types."""

import asyncio
from functools import partial
from typing import ClassVar

from msgspec.structs import replace
from textual import on, work
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal
from textual.content import Content
from textual.widgets import Input, Label, Static
from textual.worker import Worker, get_current_worker

from memgc_core import MemgcError, Settings, UsageError
from memgc_core.report import Report
from memgc_tui.jobs import AbandonedError, in_thread
from memgc_tui.keys import bind
from memgc_tui.screens.dialogs import Dialog
from memgc_tui.session import Session
from memgc_tui.views.bars import key_bar
from memgc_tui.views.text import ACCENT, BAD, MUTED, line
from memgc_tui.widgets.bar import Bar

_TYPING_PAUSE_SECONDS = 0.2
# Each field's label, what raising it does, and the step of an arrow key.
_FIELDS = {
    "threshold": ("Expiry threshold", "higher expires more", 0.05),
    "scale": ("Decay scale, days", "higher expires fewer", 5),
    "similarity": ("Similarity", "higher finds fewer duplicates", 0.05),
}


class ThresholdsDialog(Dialog[Settings]):
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("escape", "close"),
        bind("up", "nudge(1)"),
        bind("down", "nudge(-1)"),
    ]

    def __init__(self, session: Session, report: Report) -> None:
        super().__init__()
        self._session, self._report = session, report

    def compose(self) -> ComposeResult:
        decay, dedup = self._session.gc.settings.decay, self._session.gc.settings.dedup
        values = decay.threshold, decay.scale, dedup.similarity_threshold
        rows = [
            Horizontal(
                Label(label),
                Input(f"{value:g}", id=name, compact=True),
                Static(line(effect, MUTED)),
                classes="field",
            )
            for (name, (label, effect, _)), value in zip(_FIELDS.items(), values, strict=True)
        ]
        hints = [("enter", "Apply"), ("up", "More"), ("down", "Less"), ("tab", "Next")]
        keys = Bar(lambda width: key_bar(hints, width, [("esc", "Cancel")]), id="keys")
        counts = Static(_counts(self._report, self._report), id="counts")
        yield self.frame("Thresholds, until you quit", *rows, counts, keys)

    def action_nudge(self, direction: int) -> None:
        if isinstance(field := self.focused, Input) and field.id:
            before = field.value
            try:
                field.value = f"{round(float(before) + direction * _FIELDS[field.id][2], 6):g}"
                self._settings()
            except ValueError:
                field.value = before

    @on(Input.Submitted)
    def _apply(self) -> None:
        try:
            self.close(self._settings())
        except UsageError as error:
            self._say(line(str(error), BAD))

    @on(Input.Changed)
    @work(exclusive=True)
    async def _preview(self) -> None:
        try:
            settings, report = self._settings(), self._report
            if settings != self._session.gc.settings:
                self._say(line("Counting…", MUTED))
                await asyncio.sleep(_TYPING_PAUSE_SECONDS)
                report = await in_thread(partial(self._scan, settings, get_current_worker()))
            self._say(_counts(self._report, report))
        except MemgcError as error:
            self._say(line(str(error), BAD))

    def _scan(self, settings: Settings, worker: Worker[None]) -> Report:
        def stop_if_outdated(stage: str, done: float) -> None:
            if worker.is_cancelled:
                raise AbandonedError

        with self._session.lock:
            gc = self._session.gc.with_settings(settings)
            return gc.review_in_steps(stop_if_outdated, read_only=True)[0].report

    def _settings(self) -> Settings:
        threshold, scale, similarity = map(self._number, _FIELDS)
        settings = self._session.gc.settings
        return replace(
            settings,
            decay=replace(settings.decay, threshold=threshold, scale=scale),
            dedup=replace(settings.dedup, similarity_threshold=similarity),
        )

    def _number(self, name: str) -> float:
        try:
            return float(self.query_one(f"#{name}", Input).value)
        except ValueError:
            raise UsageError(f"{_FIELDS[name][0]} must be a number.") from None

    def _say(self, content: Content) -> None:
        self.query_one("#counts", Static).update(content)


def _counts(before: Report, after: Report) -> Content:
    figures = {
        "Expired": (len(before.expired), len(after.expired)),
        "Duplicate clusters": (len(before.duplicates), len(after.duplicates)),
        "Health": (before.health.score, after.health.score),
    }
    return Content("\n").join(
        Content.assemble(
            f"{name:<20}{_figure(old)}",
            ("" if new == old else f" → {_figure(new)}", f"bold {ACCENT}"),
        )
        for name, (old, new) in figures.items()
    )


def _figure(number: int | None) -> str:
    return "not measured" if number is None else f"{number:,}"
