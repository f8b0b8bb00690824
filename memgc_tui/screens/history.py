"""Past commits and the health trend. Undoes a commit, restores one memory, or purges."""

from typing import ClassVar

from textual import events, on, work
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.content import Content
from textual.widgets import Static

from memgc_core import MemgcError
from memgc_core.display import age, counted
from memgc_core.engine import Commit, Entry
from memgc_core.report import reading_order
from memgc_core.review import EDITED, Outcome, Purged
from memgc_core.times import to_datetime
from memgc_tui.jobs import in_thread
from memgc_tui.keys import bind
from memgc_tui.screens.dialogs import Ask, leftovers
from memgc_tui.screens.page import StorePage
from memgc_tui.session import Session
from memgc_tui.views.gauge import bar, colour_of
from memgc_tui.views.text import ACCENT, BAD, BLANK, GOOD, MUTED, WARN, excerpt, line, located
from memgc_tui.widgets.bar import Bar
from memgc_tui.widgets.row_list import Listed, RowList

_LEVELS = "▁▂▃▄▅▆▇█"
_COMMIT_HEADING = "   #  when (UTC)         ago  by      pruned  health"
_NO_COMMITS = "No commits yet. Decide with `y` and `n`, then commit with `c`."


class HistoryScreen(StorePage):
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("u", "undo"),
        bind("r", "restore"),
        bind("P", "purge"),
        bind("tab,shift+tab,enter", "switch"),
        bind("h", "close"),
    ]
    AUTO_FOCUS = "#commits"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._commits: Listed[Commit] = Listed([], self._draw_commit, "")
        self._entries: Listed[Entry] = Listed([], _draw_entry, "")
        self._listed: Commit | None = None

    def compose(self) -> ComposeResult:
        trend = Bar(lambda width: _trend(list(self._commits.items), width), id="trend")
        trend.border_title = Content.assemble(("History  ", "bold"), line(self.session.name))
        commits, entries = RowList(id="commits"), RowList(id="entries", active=False)
        commits.border_title = "Commits"
        yield from (trend, commits, entries, Static(id="entry"))
        hints = [("u", "Undo commit"), ("tab", "Switch list"), ("r", "Restore one"), ("P", "Purge")]
        yield from self.footer(hints)

    def on_mount(self) -> None:
        self._load()

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        for widget in self.query(RowList):
            widget.set_class(widget is event.widget, "-active").refresh()
        self._show_entry()

    def action_switch(self) -> None:
        other = "#entries" if self.focused is self.query_one("#commits") else "#commits"
        self.set_focus(self.query_one(other))

    def action_undo(self) -> None:
        if not (commit := self._commits.current):
            return
        if commit.status == "undone":
            self.remark("That commit is already undone.", WARN)
            return
        back = counted(commit.removed - commit.restored, "memory")
        text = f"Puts back {back} and reverts {counted(commit.updated, 'change')}."
        text += " What was written since stays."
        title, gc = f"Undo commit {commit.number}?", self.session.gc
        self.write("Undo", title, line(text), lambda: gc.undo(commit.number), self._written)

    def action_restore(self) -> None:
        commit, entry, gc = self._listed, self._entries.current, self.session.gc
        if not commit or not entry or self.focused is not self.query_one("#entries"):
            self.remark("Pick a memory first: tab goes to the commit's list.", WARN)
        elif entry.reverted or not (entry.action == "remove" or entry.kind == EDITED):
            self.remark("Only a memory that is still pruned or edited can be restored.", WARN)
        else:
            ids, text = [entry.record.id], excerpt(entry.record.content, 300)
            title = "Restore this memory?"
            self.write(
                "Restore", title, text, lambda: gc.restore(ids, commit.number), self._written
            )

    def action_purge(self) -> None:
        def purged(result: Purged) -> None:
            self.remark(f"Erased {counted(result.entries, 'journal entry')}.")
            self._load()
            if lines := [line(note) for note in (*result.notes, *result.remaining)]:
                self.app.push_screen(
                    Ask("Done, with notes", Content("\n").join(lines), {}, "Close")
                )

        if self._commits.items:
            text = line("No commit can be undone afterwards. Pins and rejections stay.")
            self.write("Purge", "Erase the journal for good?", text, self.session.gc.erase, purged)

    @on(RowList.Moved)
    def _moved(self) -> None:
        if self._commits.current is not self._listed:
            self._load_entries()
        self._show_entry()

    def _written(self, outcome: Outcome) -> None:
        restored = counted(len(outcome.restored), "memory")
        self.remark(f"Restored {restored}, and reverted {counted(len(outcome.updated), 'change')}.")
        self._load()
        if lines := leftovers(outcome):
            self.app.push_screen(Ask("Done, with notes", Content("\n").join(lines), {}, "Close"))

    @work(exclusive=True, group="commits")
    async def _load(self) -> None:
        try:
            commits = await in_thread(self.session.gc.history)
        except MemgcError as error:
            self.remark(str(error), BAD)
            return
        position = self._commits.cursor.position
        self._commits = Listed(commits, self._draw_commit, _COMMIT_HEADING, _NO_COMMITS)
        self._commits.cursor.move_to(position)
        self.query_one("#commits", RowList).show(self._commits)
        self.query_one("#trend").refresh()
        self._load_entries()

    @work(exclusive=True, group="entries")
    async def _load_entries(self) -> None:
        commit, gc = self._commits.current, self.session.gc
        try:
            entries = await in_thread(lambda: gc.entries(commit) if commit else [])
        except MemgcError as error:
            self.remark(str(error), BAD)
            return
        entries.sort(key=lambda entry: (entry.action != "remove", reading_order(entry.record)))
        same = commit and self._listed and commit.id == self._listed.id
        position = self._entries.cursor.position if same else 0
        self._listed, self._entries = commit, Listed(entries, _draw_entry, "")
        self._entries.cursor.move_to(position)
        widget = self.query_one("#entries", RowList)
        widget.border_title = f"In commit {commit.number}" if commit else ""
        widget.show(self._entries)
        self._show_entry()

    def _show_entry(self) -> None:
        text = BLANK
        if (entry := self._entries.current) and self.focused is self.query_one("#entries"):
            why = line(f"{entry.record.id} · {entry.reason}", MUTED)
            text = Content.assemble(why, "\n", excerpt(entry.record.content, 400))
        self.query_one("#entry", Static).update(text, layout=False)

    def _draw_commit(self, commit: Commit, width: int) -> Content:
        before, after = commit.health_before, commit.health_after
        health = BLANK
        if before is not None and after is not None:
            health = Content(f"{before} → {after}".ljust(10))
            health += bar(before, after, 20) + " " if width > 90 else BLANK
        note = f"{commit.restored:,} restored" if commit.restored else ""
        note = {"undone": "undone", "pending": "interrupted"}.get(commit.status, note)
        ago = age(self.session.gc.now() - commit.at)
        return Content.assemble(
            (f"{commit.number or '':>4}  ", "bold"),
            f"{to_datetime(commit.at):%Y-%m-%d %H:%M} ",
            (f"{ago:>5}  {commit.kind:<7}", MUTED),
            f"{commit.removed:>7,}  ",
            health,
            (note, WARN),
        )


def _draw_entry(entry: Entry, width: int) -> Content:
    word, style = ("pruned", BAD) if entry.action == "remove" else ("changed", ACCENT)
    if entry.reverted:
        word, style = "restored", GOOD
    start = Content.assemble((f"{word:<9}", style), line(f"{entry.kind:<15}", MUTED))
    return start + located(entry.record, width - start.cell_length)


def _trend(commits: list[Commit], width: int) -> Content:
    """The score before and after each commit, oldest first."""
    scores = [
        s for c in reversed(commits) for s in (c.health_before, c.health_after) if s is not None
    ]
    if not scores:
        return Content.styled("The health trend appears after the first commit.", MUTED)
    scores = scores[-max((width - 30) // 2, 2) :]
    low, high = min(scores) - 1, max(scores)
    cells = (
        (_LEVELS[round((score - low) / (high - low) * 7)] * 2, colour_of(score)) for score in scores
    )
    return Content.assemble(("Health trend  ", MUTED), f"{scores[0]} ", *cells, f" {scores[-1]}")
