"""What `remove` would take, and what it took."""

from typing import TYPE_CHECKING

from memgc_core.cli.options import Options
from memgc_core.cli.output import Output, Span
from memgc_core.cli.views.commits import command_to_undo, show_secret_warning
from memgc_core.cli.views.common import (
    LISTED,
    show_context,
    show_left_undone,
    show_records,
    store_in_words,
)
from memgc_core.cli.views.journal import show_purged
from memgc_core.display import counted
from memgc_core.secrets import holds_secret

if TYPE_CHECKING:
    from memgc_core.engine.removing import RemoveResult


def show_preview(out: Output, options: Options, result: "RemoveResult") -> None:
    _show_selected(out, options, result, "Would remove", None)
    if result.purged:
        entries = counted(result.purged.entries, "earlier entry")
        out.prose(f"The purge also erases {entries} of the journal. It cannot be undone.", "yellow")


def show_removed(out: Output, options: Options, result: "RemoveResult") -> None:
    _show_selected(out, options, result, "Removed", LISTED)
    show_left_undone(out, result.skipped, result.notes)
    if result.purged:
        show_purged(out, result.purged)
    elif any(map(holds_secret, result.removed)):
        show_secret_warning(out, options)
    if undo := command_to_undo(options, result.commit):
        out.line()
        out.step(f"This is commit {result.commit}. To undo it", undo)


def _show_selected(
    out: Output, options: Options, result: "RemoveResult", verb: str, limit: int | None
) -> None:
    scopes = f" in {result.scopes:,} scopes" if result.scopes > 1 else ""
    size = counted(len(result.removed), "memory") + scopes
    out.line(Span(f"{verb} {size}", "bold"), f" from {store_in_words(options)}.")
    show_context(out, options)
    show_records(out, [("", record) for record in result.removed], limit)
    if result.spared:
        out.prose(f"Left {len(result.spared):,} pinned or kept, which --force takes too:", "yellow")
        show_records(out, [("", item.record) for item in result.spared])
