"""The app: it opens a store, scans it, and runs whatever reads or writes it as a whole."""

import os
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from functools import partial
from typing import Any, ClassVar

from textual import events, work
from textual.app import App, SystemCommand
from textual.binding import BindingType
from textual.content import Content
from textual.markup import escape
from textual.screen import Screen
from textual.worker import WorkerFailed

from memgc_core import MemGC, MemgcError, Settings, UsageError
from memgc_core.display import counted
from memgc_core.report import Report
from memgc_core.review import Outcome, Preview, Purged
from memgc_tui import themes
from memgc_tui.demo import Demo
from memgc_tui.jobs import in_thread, usable_from_jobs
from memgc_tui.keys import KEYS, bind
from memgc_tui.screens.commit import CommitDialog
from memgc_tui.screens.dialogs import Ask, Busy, QuitQuestion, leftovers, tell_failure
from memgc_tui.screens.help import HelpDialog
from memgc_tui.screens.history import HistoryScreen
from memgc_tui.screens.kept import KeptScreen
from memgc_tui.screens.review import ReviewScreen
from memgc_tui.screens.scopes import ScopesScreen
from memgc_tui.screens.thresholds import ThresholdsDialog
from memgc_tui.second_opinion import add_second_opinion
from memgc_tui.session import Scan, Session
from memgc_tui.view_model import commands
from memgc_tui.views.text import MUTED, WARN, line, paragraphs
from memgc_tui.widgets.filter_input import FilterInput

_PROBLEMS_SHOWN = 100

Opener = Callable[[str | Demo], MemGC]
"""Opens the store at a location, or a demo."""


class ReviewApp(App[MemgcError]):
    """Exits with the error if the store that it was given cannot be scanned."""

    TITLE = "memgc"
    CSS_PATH = "app.tcss"
    BINDINGS: ClassVar[list[BindingType]] = [bind("ctrl+c,ctrl+q", "quit")]
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (100, "-wide")]  # noqa: RUF012
    VERTICAL_BREAKPOINTS = [(0, "-short"), (32, "-tall")]  # noqa: RUF012
    WATCH_SECONDS = 2.0

    def __init__(
        self, source: MemGC | Opener, *, read_only: bool = False, demo: bool = False
    ) -> None:
        super().__init__()
        gc = source if isinstance(source, MemGC) else None
        self.session = Session(gc, read_only=read_only)
        self._source, self._only_demos = source, demo
        self._review_screen = ReviewScreen(self.session)
        self._cleanup = ExitStack()
        self._watching = False
        self.register_theme(themes.DARK)
        self.register_theme(themes.LIGHT)
        wanted = os.environ.get("TEXTUAL_THEME", "")
        self.theme = wanted if wanted in self.available_themes else themes.DARK.name

    def run_to_end(self) -> None:
        with self.session.collector:
            if error := self.run() or self._exception:
                raise error.error if isinstance(error, WorkerFailed) else error

    def _print_error_renderables(self) -> None:
        """Textual's own report of a crash prints local variables, and so memories and secrets."""

    def get_default_screen(self) -> Screen[None]:
        return self._review_screen

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        yield SystemCommand("Theme", "Change the colours", self.action_change_theme)
        if screen is self._review_screen:
            for key in filter(lambda key: key.action, KEYS):
                run = partial(screen.run_action, key.action)
                yield SystemCommand(key.help, f"Key: {escape(key.shown)}", run)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "command_palette" or self.screen is self._review_screen

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key) and not event.is_forwarded:
            box = self.focused
            if isinstance(box, FilterInput) and box.type_now(event):
                return
        await super().on_event(event)

    def on_mount(self) -> None:
        self.set_interval(self.WATCH_SECONDS, self._watch_store)
        if self.session.is_open:
            store = self.session.gc.store
            self._cleanup.enter_context(usable_from_jobs(store, self.call_from_thread))
        self.call_later(self.action_scan)

    def on_unmount(self) -> None:
        self._cleanup.close()

    def action_press(self, key: str) -> None:
        self.simulate_key(key)

    # Scanning

    def action_scan(self) -> None:
        if self.session.is_open:
            self._scan(lambda: self.session.gc)
        elif self._only_demos:
            self._open(Demo.PROJECT)
        else:
            self.action_other_store()

    def action_other_store(self) -> None:
        if isinstance(self._source, MemGC):
            self._review_screen.redraw("To pick among stores, start memgc-tui with none.", WARN)
            return
        # Discovery imports every kind of store, which a named store should not wait for.
        from memgc_tui.screens.picker import Picker

        self.push_screen(Picker(only_demos=self._only_demos), self._open)

    def _open(self, store: str | Demo | None) -> None:
        if store is not None and not isinstance(source := self._source, MemGC):

            def open_store() -> MemGC:
                gc = source(store)
                if isinstance(store, Demo):
                    self.session.demo_stores.add(gc.store)
                return gc

            hint = "A scratch copy: try anything. O opens the other demo, ? lists the keys."
            self._scan(open_store, hint if isinstance(store, Demo) else None)
        elif not self.session.is_open:
            self.exit()

    def _scan(self, gc: Callable[[], MemGC], remark: str | None = None) -> None:
        self._review_screen.redraw(remark)
        busy = Busy(
            "Scanning",
            lambda progress: self.session.scan(gc(), progress),
            self.session.lock,
            partial(self._show_scan, remark),
            self._scan_failed,
            cancellable=True,
        )
        self.push_screen(busy)

    def _show_scan(self, remark: str | None, scan: Scan) -> None:
        review, is_first = scan.model.review, not self.session.has_scanned(scan.gc)
        self.session.adopt(scan)
        lapsed = f"No longer applying, as their memories changed: {review.lapsed:,}."
        lapsed = lapsed if review.lapsed else ""
        if not is_first and remark is None:
            remark = f"Rescanned, keeping {counted(review.resumed, 'decision')}. {lapsed}"
        elif not (scan.second_opinion or any(pane.items for pane in scan.model.findings)):
            remark = remark or "Nothing is proposed: this store is in good order."
        self._review_screen.redraw(remark or lapsed)
        if ask := scan.second_opinion:
            self.run_worker(add_second_opinion(ask, self.session, self._review_screen))
        if is_first and review.resumed and not self.session.read_only:
            text = line(f"Saved earlier, and not committed: {review.summary}. {lapsed}")
            question = Ask(
                "Resume where you left off?", text, {"y": "Resume", "d": "Discard"}, "Resume"
            )
            self.push_screen(question, self._resume_answered)

    def _resume_answered(self, answer: str | None) -> None:
        if answer == "d":
            self._review_screen.carry_out(commands.discard)

    def _scan_failed(self, error: MemgcError) -> None:
        if not self.session.is_open:
            self.action_other_store()
        elif not self.session.has_scanned(self.session.gc):
            self.exit(error)
            return
        tell_failure(self, "The store could not be scanned", error)

    @work
    async def _watch_store(self) -> None:
        session, model = self.session, self.session.model
        if self._watching or model is None or session.stale:
            return
        self._watching = True
        changed = await in_thread(session.has_changed)
        self._watching = False
        if changed and session.model is model and not isinstance(self.screen, Busy):
            session.stale = True
            self._review_screen.redraw()

    # Committing

    def action_commit(self) -> None:
        if not (model := self.session.model):
            return
        try:
            self.session.require_writable()
            if (plan := model.review.plan()).is_empty:
                raise UsageError(
                    "Nothing to commit: y approves a row, a approves all that is safe."
                )
        except UsageError as error:
            self._review_screen.redraw(str(error), WARN)
            return

        def failed(error: MemgcError) -> None:
            tell_failure(self, "The commit failed", error, "Your decisions are still staged.")

        def answered(yes: str | None) -> None:
            if yes:
                job, lock = model.review.commit, self.session.lock
                self.push_screen(Busy("Committing", lambda _: job(), lock, self._committed, failed))

        def preview() -> Preview | None:
            with self.session.lock:
                return model.review.preview()

        dialog = CommitDialog(
            plan,
            preview,
            self.session.name,
            filtered=bool(model.query.text),
            diff_first=model.files is not None,
        )
        self.push_screen(dialog, answered)

    def _committed(self, outcome: Outcome) -> None:
        self.session.spend()
        remark = "Your decisions are remembered. The store needed no change."
        if outcome.commit is not None:
            changes = f"pruned {len(outcome.pruned):,}, updated {len(outcome.updated):,}"
            remark = f"Commit {outcome.commit}: {changes}. h can undo it."

        def finish(_: object = None) -> None:
            if outcome.journal_holds_secrets:
                self._offer_purge(remark)
            else:
                self._scan(lambda: self.session.gc, remark)

        self._review_screen.redraw(remark)
        if lines := leftovers(outcome):
            text = Content("\n").join(lines)
            self.push_screen(Ask("Committed, with notes", text, {}, "Close"), finish)
        else:
            finish()

    def _offer_purge(self, remark: str) -> None:
        session = self.session

        def purged(result: Purged) -> None:
            done = " ".join(["Committed, and the journal holds no secret now.", *result.notes])
            self._scan(lambda: session.gc, done)

        def failed(error: MemgcError) -> None:
            tell_failure(self, "The purge failed", error, "The journal still holds the secret.")

        def answered(yes: str | None) -> None:
            if yes:
                purge = partial(session.gc.erase, secrets_only=True)
                self.push_screen(Busy("Purging", lambda _: purge(), session.lock, purged, failed))
            else:
                self._scan(lambda: session.gc, remark)

        text = paragraphs(
            "The secret has left the store, but the journal keeps it for undo.\n\n"
            "Purging erases every journal entry that holds a secret. Those memories cannot be "
            "restored afterwards; all others can. Change the secret too, if it was real."
        )
        title = "Purge secrets from the journal?"
        self.push_screen(Ask(title, text, {"y": "Purge"}, "Not now"), answered)

    # Other screens

    def action_history(self) -> None:
        if self.session.is_open:
            self.push_screen(HistoryScreen(self.session), self._page_closed)

    def action_kept(self) -> None:
        session = self.session
        if model := session.model:
            busy = Busy(
                "Reading pins and rejections",
                lambda _: session.gc.remembered(model.review.records.values()),
                session.lock,
                lambda kept: self.push_screen(KeptScreen(session, kept), self._page_closed),
                partial(tell_failure, self, "The decisions could not be read"),
            )
            self.push_screen(busy)

    def action_scopes(self) -> None:
        session, opened = self.session, self.session.opened_scope

        def chosen(selector: tuple[str, ...] | None) -> None:
            if selector is not None:
                self._scan(lambda: session.in_scope(selector), "S lists the scopes again.")

        def show(report: Report) -> None:
            self.push_screen(ScopesScreen(report, opened), chosen)

        if session.model and opened is None:
            show(session.model.review.report)
        elif opened:
            failed = partial(tell_failure, self, "The store could not be scanned")
            scan = session.in_scope(()).scan
            self.push_screen(Busy("Scanning", scan, session.lock, show, failed, cancellable=True))

    def _page_closed(self, _: None) -> None:
        if self.session.model is None:
            self.action_scan()

    def action_thresholds(self) -> None:
        def chosen(settings: Settings | None) -> None:
            if settings and settings != self.session.gc.settings:
                self._scan(lambda: self.session.gc.with_settings(settings))

        if model := self.session.model:
            self.push_screen(ThresholdsDialog(self.session, model.review.report), chosen)

    def action_problems(self) -> None:
        problems = self.session.model.review.report.problems if self.session.model else []
        lines = [
            Content.assemble(line(f"{problem.where}: ", MUTED), line(problem.message))
            for problem in problems[:_PROBLEMS_SHOWN]
        ]
        if len(problems) > len(lines):
            lines.append(line(f"and {len(problems) - len(lines):,} more"))
        text = Content("\n").join(lines) or line("None: every record was read.")
        self.push_screen(Ask("Left out of the scan", text, {}, "Close"))

    def action_help(self) -> None:
        self.push_screen(HelpDialog())

    async def action_quit(self) -> None:
        screen, model = self.screen, self.session.model
        if isinstance(screen, Busy) and not screen.cancellable:
            return  # A write is under way.
        staged = model.review.summary if model and not self.session.read_only else ""
        if not staged or isinstance(screen, QuitQuestion | Busy):
            self.exit()
            return
        effect = "These decisions are saved, and will be offered next time."
        if self.session.demo:
            effect = "The demo is a scratch copy, so these decisions go with it."
        text = paragraphs(f"Not committed: {staged}.\n{effect}")
        answers = {"y": "Quit", **({"c": "Commit first"} if screen is self._review_screen else {})}
        question = QuitQuestion("Quit without committing?", text, answers, "Stay")
        self.push_screen(question, self._quit_answered)

    def _quit_answered(self, answer: str | None) -> None:
        if answer == "y":
            self.exit()
        elif answer == "c":
            self.action_commit()
