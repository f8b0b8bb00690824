"""Sections such as "Next steps" and "Current status" that a newer one, or time, has overtaken."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from memgc_core.flags.finished.notes import Note, Notebook, entity_of, quoted
from memgc_core.records import MemoryRecord
from memgc_core.report import Flag, Group

STALE_DAYS = 7
"""How long a dated snapshot is believed when no newer one exists."""
UNCHANGED_DAYS = 14
"""The same for an undated one, which an agent rewrites in place as long as it is in use."""
RECENT_DAYS = 2
"""Today's and yesterday's are still in use, even beside a newer one."""


class _Section(NamedTuple):
    scope: int
    series: str
    """Equal for sections that replace each other."""
    home: str
    headings: tuple[str, ...]
    """Down to the one that makes it a snapshot."""


def find_snapshots(book: Notebook) -> Iterator[Flag]:
    sections: defaultdict[tuple[_Section, object], list[Note]] = defaultdict(list)
    for note in book.notes(
        book.holding("snapshot_labels"), or_under="snapshot_or_work", or_routine=True
    ):
        if section := _section_of(note, book):
            sections[section, note.day].append(note)
    newest: dict[tuple[int, str], tuple[_Section, Note]] = {}
    for (section, _), notes in sorted(sections.items(), key=lambda item: item[1][0].order):
        newest[section[:2]] = section, min(notes, key=lambda note: note.order)
    for (section, day), notes in sections.items():
        if found := _overtaken(section, notes[0], *newest[section[:2]], book):
            reason, strength, witness = found
            title = quoted(section.headings[-1])
            if day and str(day) not in title:
                title += f" of {day}"
            key = "\n".join(("snapshot", section.home, str(day), *section.headings))
            going = [note for note in notes if not book.is_knowledge(note)]
            group = Group(key, title) if len(going) > 1 else None
            for note in going:
                yield note.flag(f"{title} {reason}", strength, witness=witness, group=group)


def _section_of(note: Note, book: Notebook) -> _Section | None:
    if note.is_instruction and not note.day and book.days_unchanged(note) < UNCHANGED_DAYS:
        return None
    home, headings = note.home, note.headings
    if entity_of(note.record):
        headings = headings[-1:]
        if _tracks_work(note, book):
            return _Section(note.scope, "work", home, headings)
    if not note.path and (report := book.find("report_title", note.text)):
        return _Section(note.scope, "report", home, (report[0].capitalize(),))
    is_in_log = bool(book.day_of_log(note.path))
    if label := book.find("label_in_log" if is_in_log else "snapshot_label", note.text):
        headings += (label[0].rstrip(" :").capitalize(),)
    # A file's title is too wide to judge all that is in the file by.
    for depth in range(len(headings), max(len(headings) - 2, len(headings) > 1), -1):
        if named := book.find("snapshot_heading", book.title(headings[depth - 1])):
            # A status also lists standing facts, such as versions and addresses.
            if named["status"] and not book.find("state_of_work", f"{note.text} {named[0]}"):
                return None
            # The pages of a log follow each other, but other files each have their own subject.
            subject = "" if is_in_log else note.path
            kind = named["status"] or named["receipt"] or "plan"
            return _Section(note.scope, f"{kind} {subject}", home, headings[:depth])
    return None


def _tracks_work(note: Note, book: Notebook) -> bool:
    """Whether it is an observation of a task list, or tells how a task, bug or session stands."""
    entity = entity_of(note.record)
    return book.is_titled("plan_entity", entity) or (
        book.is_titled("work_entity", entity) and bool(book.find("state_of_work", note.text))
    )


def _overtaken(
    section: _Section, note: Note, newest: _Section, witness: Note, book: Notebook
) -> tuple[str, float, MemoryRecord | None] | None:
    age = book.age(note)
    if age is None:
        if (unchanged := book.days_unchanged(note)) >= UNCHANGED_DAYS:
            return f"is in a file that has not changed for {unchanged} days", 0.55, None
        if book.is_titled("historical_heading", note.headings):
            return "is in a section that calls itself out of date", 0.75, None
        if entity_of(note.record):
            # An agent rewrites a file's status, but only ever adds to a graph.
            return "is a snapshot with no date, so nothing shows that it still holds", 0.5, None
        return None
    # Within one day of a log, only a section of the same name is a newer one.
    is_rewritten = section != newest and section.headings[-1] == newest.headings[-1]
    is_rewritten = is_rewritten and bool(book.day_of_log(note.path))
    if age >= RECENT_DAYS and (note.day != witness.day or is_rewritten):
        newer = f"{quoted(newest.headings[-1])}{witness.whereabouts}"
        return f"is overtaken by the newer {newer}", 0.75, witness.record
    return (f"is {age} days old", 0.6, None) if age >= STALE_DAYS else None
