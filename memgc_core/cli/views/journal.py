"""Past commits, and what taking one back or erasing them did."""

from datetime import datetime
from typing import TYPE_CHECKING

from memgc_core.cli.options import Options
from memgc_core.cli.output import Output, Span
from memgc_core.cli.views.common import (
    id_width,
    show_context,
    show_left_undone,
    show_record,
    show_records,
    store_in_words,
    store_name,
)
from memgc_core.commit.plan import Outcome, Purged
from memgc_core.display import counted, shown

if TYPE_CHECKING:
    from memgc_core.state.journal import Commit, Entry


def command_to_reconsider(options: Options, commit: int) -> str:
    """Commit 0 stands for those that were made by another path, which only --all reaches."""
    which = ("--commit", str(commit)) if commit else ("--all",)
    return options.command("memgc reconsider", *which, scans=False)


def show_history(out: Output, options: Options, commits: list["Commit"]) -> None:
    out.line(Span(store_name(options), "bold"), f": {counted(len(commits), 'commit')}")
    show_context(out, options)
    out.line()
    if not commits:
        out.step("See what could go", options.command("memgc scan"))
        return
    out.line(Span(f"Commit  {'When':18}{'By':8}Removed  Updated  Health     Status", "dim"))
    for commit in commits:
        health = f"{commit.health_before} → {commit.health_after}"
        row = (
            f"{commit.number or '':6}  {_when(commit):18}{commit.kind:8}{commit.removed:7,}  "
            f"{commit.updated:7,}  {'' if commit.health_after is None else health:11}"
        )
        out.line(Span(row + _status(commit), "dim" if commit.status == "undone" else ""))
    out.line()
    if any(commit.status == "pending" for commit in commits):
        out.prose("A commit is running or was interrupted. The next write settles it.", "yellow")
    if last := next((str(c.number) for c in commits if c.status == "done"), None):
        history = options.command("memgc history", last, scans=False)
        out.step(f"List the memories in commit {last}", history)
        out.step("Undo it", options.command("memgc undo", last, scans=False))
    else:
        out.line("Nothing to undo.")


def show_entries(out: Output, options: Options, commit: "Commit", entries: list["Entry"]) -> None:
    about = f": {commit.kind} on {_when(commit)}, {_status(commit)}"
    out.line(Span(f"Commit {commit.number}", "bold"), about)
    show_context(out, options)
    out.line()
    width = id_width(entry.record for entry in entries)
    label_width = max((len(_what_happened(entry)) + 2 for entry in entries), default=0)
    for entry in entries:
        show_record(out, entry.record, width, Span(_what_happened(entry).ljust(label_width), "dim"))
        out.prose(shown(entry.reason), "dim", indent=label_width + 2)
    left = [entry for entry in entries if not entry.reverted]
    if left and commit.status == "done":
        out.line()
        number = str(commit.number)
        if any(entry.action == "remove" for entry in left):
            restore = options.command("memgc restore", "ID", "--commit", number, scans=False)
            out.step("Put one back, by its id", restore)
        out.step("Undo the whole commit", options.command("memgc undo", number, scans=False))


def show_undone(out: Output, options: Options, outcome: Outcome) -> None:
    _show_taken_back(out, options, f"Undid commit {outcome.commit}", outcome)


def show_restored(out: Output, options: Options, outcome: Outcome) -> None:
    _show_taken_back(out, options, store_name(options), outcome)


def show_purge_warning(
    out: Output, options: Options, commits: list["Commit"], *, secrets_only: bool
) -> None:
    what = "every secret in " if secrets_only else ""
    out.prose(
        f"This erases {what}{counted(len(commits), 'commit')}, up to {_when(commits[0])}, from the"
        f" journal of {store_in_words(options)}. What is erased can never be restored.",
        "yellow",
    )
    show_context(out, options)


def show_purged(out: Output, purged: Purged) -> None:
    if not purged.entries:
        out.line("Nothing was erased.")
        return
    ending = " from the journal." if purged.remaining else " from the journal for good."
    out.line(Span(f"Erased {counted(purged.entries, 'entry')}", "bold"), ending)
    for note in purged.notes:
        out.prose(note, "yellow")
    for id in purged.remaining:
        out.line("  ", Span(id, "cyan"))


def _show_taken_back(out: Output, options: Options, lead: str, outcome: Outcome) -> None:
    done = f"{counted(len(outcome.restored), 'memory')} restored"
    if outcome.updated:
        done += f", {counted(len(outcome.updated), 'change')} reverted"
    out.line(Span(lead, "bold"), f": {done}.")
    show_context(out, options)
    rows = [("restored", record) for record in outcome.restored]
    show_records(out, rows + [("reverted", record) for record in outcome.updated])
    if outcome.new_ids:
        out.line()
    for old, new in outcome.new_ids.items():
        out.line(
            f"Another memory has the id {shown(old)} now, so this one is back as {shown(new)}."
        )
    show_left_undone(out, outcome.skipped, outcome.notes)
    if outcome.restored:
        out.line()
        purpose = "No prune will take a restored memory. To let it take them again"
        if outcome.commit is not None:
            out.step(purpose, command_to_reconsider(options, outcome.commit))
        elif len(outcome.restored) == 1:
            out.step(purpose, options.command_on("memgc reconsider", outcome.restored[0].id))
        else:
            out.step(purpose, options.command("memgc reconsider", "ID...", scans=False))


def _when(commit: "Commit") -> str:
    return f"{datetime.fromtimestamp(commit.at / 1000):%Y-%m-%d %H:%M}"


def _status(commit: "Commit") -> str:
    is_partly_back = commit.status == "done" and commit.restored
    return f"{commit.restored:,} restored" if is_partly_back else commit.status


def _what_happened(entry: "Entry") -> str:
    if entry.action == "remove":
        return "restored" if entry.reverted else f"removed: {entry.kind}"
    return "reverted" if entry.reverted else f"updated: {entry.kind}"
