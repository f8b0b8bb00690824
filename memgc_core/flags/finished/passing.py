"""Notes that were true for a moment: progress, the clock, a promise, a mood."""

from collections.abc import Iterator
from typing import NamedTuple

from memgc_core.flags.finished.notes import Note, Notebook, entity_of
from memgc_core.flags.outdated import outdated_flag
from memgc_core.report import Flag
from memgc_core.text.time import When, read_times

_LONGEST = 400
"""In characters. A longer note has more to say than what passed."""
_LONGEST_LINE = 200


class _Kind(NamedTuple):
    pattern: str
    name: str
    days: int
    """How long it is of use."""
    strength: float
    needs_date: bool = True
    suits_a_log: bool = False
    """Whether it is what a daily log is kept for, and so is left alone in one."""
    is_one_line: bool = False
    """Whether it is often one detail of a longer report, which must not go with it."""


_KINDS = (
    _Kind("clock_reading", "a reading of the clock", 1, 0.9, needs_date=False),
    _Kind("working_tree", "the state of a working copy", 1, 0.8, needs_date=False),
    _Kind("under_way", "a note of work under way", 2, 0.8),
    _Kind("stage_of_work", "a note of work under way", 7, 0.7, is_one_line=True),
    _Kind("test_result", "the result of one test run", 2, 0.7, is_one_line=True),
    _Kind("bookkeeping", "a note that the memory itself was updated", 1, 0.8, needs_date=False),
    _Kind("work_receipt", "a note of work that git has on record", 28, 0.7, suits_a_log=True),
    _Kind("promise", "a passing promise", 28, 0.8),
    _Kind("anticipation", "a note of something that was about to happen", 28, 0.75),
)


def find_passing(book: Notebook) -> Iterator[Flag]:
    rows = book.holding("passing_words") | book.opening_with("progress_openers")
    for leads, words in book.lexicon.lists.tables["passing_pairs"]:
        rows |= book.evidence.prefilter.holding_after(leads, words, within=1)
    for note in book.notes(rows):
        if len(note.text) > _LONGEST:
            continue
        age = book.age(note)
        kind = next((kind for kind in _KINDS if _has_passed(kind, note, age, book)), None)
        if not kind or book.is_knowledge(note) or _may_lie_ahead(note, book):
            continue
        # `outdated` keeps the text and gives it a date, which loses less.
        if not outdated_flag(note.record, book.evidence.now, book.lexicon):
            written = "" if age is None else f", written {note.day}"
            yield note.flag(f"is {kind.name}{written}", kind.strength)


def _has_passed(kind: _Kind, note: Note, age: int | None, book: Notebook) -> bool:
    if kind.is_one_line and (len(note.text) > _LONGEST_LINE or "\n" in note.text):
        return False
    if age is None:
        # An agent only ever adds to a graph, so what was true for a moment stays there for good.
        is_old = entity_of(note.record) or book.days_unchanged(note) >= kind.days
        if note.is_instruction or (kind.needs_date and not is_old):
            return False
    if (age is not None and age < kind.days) or (kind.suits_a_log and note.path):
        return False
    return bool(book.find(kind.pattern, note.text)) and not book.find("not_passing", note.text)


def _may_lie_ahead(note: Note, book: Notebook) -> bool:
    """Whether it names a time that recurs or is not over."""
    return any(
        time.when is When.RECURRING or ((day := time.last_day(note.day)) and day >= book.today)
        for time in read_times(note.part.text, book.lexicon)
    )
