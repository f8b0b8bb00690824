"""Pieces that several views share."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from memgc_core.cli.options import Options
from memgc_core.cli.output import Output, Part, Span
from memgc_core.display import location, shown
from memgc_core.records import MemoryRecord, Problem
from memgc_core.secrets import secret_spans
from memgc_core.secrets.addresses import without_password

if TYPE_CHECKING:
    from memgc_core.commit.plan import Skipped

LISTED = 10
"""How many items of a list that is not the command's result are shown."""

_WIDEST_PADDED_ID = 24


def store_name(options: Options) -> str:
    return shown(options.shown_location)


def store_in_words(options: Options) -> str:
    """For the end of a sentence, where "." would read as "..", its parent."""
    return "this folder" if options.location == "." else store_name(options)


def settings_file(options: Options) -> str | None:
    return shown(str(options.loaded.file)) if options.loaded.file else None


def show_context(out: Output, options: Options) -> None:
    """What narrowed or tuned this result, since a file or a variable can do so unseen."""
    if scope := options.loaded.settings.scope:
        out.line(Span(f"Scope: {shown(', '.join(scope))}", "dim"))
    if file := settings_file(options):
        out.line(Span(f"Settings: {file}", "dim"))


def id_width(records: Iterable[MemoryRecord]) -> int:
    return min(max((len(record.id) for record in records), default=0), _WIDEST_PADDED_ID)


def show_record(
    out: Output, record: MemoryRecord, width: int, *label: Part, span: tuple[int, int] | None = None
) -> None:
    """An id is never cut short, because other commands take it. `span` narrows the text."""
    name = Span(shown(record.id).ljust(width), "cyan")
    where = Span(f"  {shown(place)}" if (place := location(record, span)) else "", "magenta")
    # A text with a secret is masked whole, since part of a secret would pass for text.
    text = record.content[slice(*span)] if span and not secret_spans(record.content) else None
    out.memory("  ", *label, name, where, "  ", text=text or record.content)


def show_records(
    out: Output, rows: Sequence[tuple[str, MemoryRecord]], limit: int | None = LISTED
) -> None:
    """Each row is a word for what happened, and the memory that it happened to."""
    listed = rows[:limit]
    width = id_width(record for _, record in listed)
    label_width = max((len(label) + 2 for label, _ in listed if label), default=0)
    for label, record in listed:
        show_record(out, record, width, Span(label.ljust(label_width), "dim"))
    show_rest(out, len(rows) - len(listed))


def show_rest(out: Output, count: int) -> None:
    if count > 0:
        out.line(Span(f"  … and {count:,} more", "dim"))


def show_left_undone(out: Output, skipped: Sequence["Skipped"], notes: Sequence[str]) -> None:
    if skipped:
        out.line()
        out.line(Span(f"Skipped {len(skipped):,}:", "bold yellow"))
        for item in skipped[:LISTED]:
            out.prose(f"{shown(item.record.id)}: {shown(item.reason)}", indent=2)
        show_rest(out, len(skipped) - LISTED)
    if notes:
        out.line()
        for note in notes[:LISTED]:
            out.prose(f"Note: {shown(note)}", "yellow")
        show_rest(out, len(notes) - LISTED)


def show_problems(problems: Sequence[Problem]) -> None:
    out = Output.messages()
    for problem in problems[:LISTED]:
        out.line(Span("Warning: ", "yellow"), f"{shown(problem.where)}: {shown(problem.message)}")
    if len(problems) > LISTED:
        rest = f"{len(problems) - LISTED:,} more were left untouched; `report --json` lists them."
        out.line(Span("Warning: ", "yellow"), rest)


def show_failure(heading: str, message: str) -> None:
    """On one line, because it may hold a path or a command."""
    Output.messages().line(Span(f"{heading}: ", "bold red"), shown(without_password(message)))
