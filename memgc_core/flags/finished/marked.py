"""Items that their writer has marked as done, or as no longer true."""

import re
from collections.abc import Iterator

from memgc_core.flags.finished.notes import Note, Notebook, quoted
from memgc_core.report import Flag, Group

TICK = re.compile(r"\[[xX]\]\s")
CHECK_MARK = re.compile("[✅✔✓☑]")
OPEN_BOX = re.compile(r"\[ \]\s")
_ANY_MARK = re.compile(rf"\[x\]|~~|{CHECK_MARK.pattern}")
# A short remark may follow. A longer one is a correction, which is worth keeping.
_STRUCK = re.compile(r"\W*~~[^~]+~~(?P<remark>.{0,60})", re.DOTALL)


def find_marked(book: Notebook) -> Iterator[Flag]:
    rows = book.evidence.prefilter.matching(_ANY_MARK) | book.holding("done_marks", "void_marks")
    for note in book.notes(rows, or_under="void_heading"):
        if OPEN_BOX.search(note.part.text):
            continue
        if found := _void(note, book) or _done(note, book):
            yield note.flag(*found, group=_list_of(note))


def _void(note: Note, book: Notebook) -> tuple[str, float] | None:
    struck = _STRUCK.fullmatch(note.part.text)
    if struck and (not any(map(str.isalpha, struck["remark"])) or book.find("closing", note.text)):
        return "is struck through", 0.9
    if mark := _mark("void_mark", note, book):
        return f"is marked {mark}", 0.85
    if book.is_titled("void_heading", note.headings[-1:]):
        return f"stands under {quoted(note.headings[-1])}", 0.7
    return None


def _done(note: Note, book: Notebook) -> tuple[str, float] | None:
    """A list of what has been achieved is kept on purpose, so its ticks say nothing."""
    if book.is_knowledge(note) or book.is_titled("record_heading", note.headings[-2:]):
        return None
    is_to_do = book.is_titled("open_heading", note.headings[-1:])
    if TICK.match(note.part.text) and (is_to_do or not note.is_instruction):
        return "is ticked off", 0.85 if is_to_do else 0.65
    if is_to_do and CHECK_MARK.search(note.part.text.partition("\n")[0]):
        return f"is ticked off under {quoted(note.headings[-1])}", 0.8
    if mark := _mark("done_mark", note, book):
        return f"is marked {mark}", 0.8 if is_to_do else 0.65
    return None


def _mark(pattern: str, note: Note, book: Notebook) -> str | None:
    """The word that marks it, which must be in capitals or brackets unless it opens the note."""
    mark = book.find(pattern, note.text) if len(note.text) <= 300 else None
    if not mark:
        return None
    word = mark[mark.lastgroup or 0].upper()
    return word if mark.lastgroup != "bare" or word in note.part.text else None


def _list_of(note: Note) -> Group | None:
    if not note.headings:
        return None
    key = "\n".join(("marked", note.home, *note.headings))
    return Group(key, f"Closed items under {quoted(note.headings[-1])}")
