"""Memories as the `finished` rules read them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from functools import cache, cached_property
from textwrap import shorten
from typing import Any

from memgc_core.flags.parts import Part, parts_of, whole
from memgc_core.flags.rule import Evidence, flag_to_remove
from memgc_core.records import Loading, MemoryRecord
from memgc_core.report import Flag
from memgc_core.secrets import mask
from memgc_core.text.memo import cached_method
from memgc_core.text.prefilter import Rows
from memgc_core.text.time import When, read_times
from memgc_core.text.tokens import in_place
from memgc_core.times import to_datetime

_HAS_SECTIONS = re.compile(r"^#{1,6} ", re.MULTILINE)
_HAS_BOXES = re.compile(r"^\s*[-*+] \[[ xX]\]", re.MULTILINE)
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|_")
_ORNAMENT = re.compile(r"^(?:\[[ x]\]|\d{1,2}[.)] |[^\w\"'`])+")
_DAY_IN_NAME = re.compile(r"(\d{4})[-_](\d\d)[-_](\d\d)")
_STAMP = re.compile(r"\[?\d{4}-\d\d-\d\d(?:[ t]\d\d:[\d:]+z?)?\]?\W+")
_LABEL = 30
"""The most characters in a date that opens a text."""


@dataclass(slots=True, eq=False)
class Note:
    """A memory, or one item of a memory that is a document."""

    part: Part
    scope: int
    text: str
    """As patterns read it: see `plain`."""
    headings: tuple[str, ...]
    """As written. For an observation in a graph, the type and the name of its entity."""
    day: date | None
    """When it was written, as far as anything shows."""

    @property
    def record(self) -> MemoryRecord:
        return self.part.record

    @property
    def path(self) -> str:
        return self.record.place.path if self.record.place else ""

    @property
    def home(self) -> str:
        """Names the file, entity or document that it is in."""
        return self.path or (self.record.scope if entity_of(self.record) else self.record.id)

    @property
    def is_instruction(self) -> bool:
        place = self.record.place
        return place is not None and place.loading is Loading.INSTRUCTIONS

    @property
    def order(self) -> tuple[date, int, str, int, int, str]:
        """Sorts by time, then as the notes are read."""
        record = self.record
        position = record.place.position if record.place else 0
        when = self.day or date.min, record.asserted_at or 0
        return *when, self.path, position, self.part.start, record.id

    @property
    def whereabouts(self) -> str:
        """Such as " (notes.md:12)" or " (2026-03-05)", or nothing."""
        lines = self.record.lines_of(self.part.start, self.part.end)
        where = f"{self.path}:{lines[0]}" if lines else self.day
        return f" ({where})" if where else ""

    def flag(self, reason: str, strength: float, **details: Any) -> Flag:
        return flag_to_remove(self.part, "finished", reason, strength=strength, **details)


def plain(text: str) -> str:
    """In lower case, without emphasis or the box, number, emoji or time stamp that opens it."""
    text = in_place(text).replace("**", "").replace("__", "")
    if stamp := _STAMP.match(text):
        text = text[stamp.end() :]
    return _ORNAMENT.sub("", text)


def quoted(text: str) -> str:
    """The start of a user's text, fit to stand in a reason."""
    words = mask(text).replace("**", "")
    start = shorten(words, 80, placeholder="…").strip("#: ")
    return f'"{start}"'


def entity_of(record: MemoryRecord) -> tuple[str, ...]:
    """The type and name of the graph entity that it is an observation of, if it is one."""
    kind = record.extra.get("entityType")
    return (kind, record.scope) if isinstance(kind, str) else ()


class Notebook:
    """Reads notes on demand, each only once."""

    def __init__(self, evidence: Evidence) -> None:
        self.evidence, self.lexicon = evidence, evidence.lexicon
        self.today = to_datetime(evidence.now).date()
        self._notes_at = cached_method(self._read)
        self._day_in = cached_method(self._first_day)
        self.title = cache(lambda heading: plain(_WORD_BREAK.sub(" ", heading)).rstrip(": "))
        """A heading, or an entity's name such as NextSteps, as patterns read it."""
        self.is_titled = cached_method(self._is_titled)
        """Whether any of these headings has the pattern."""

    def holding(self, *lists: str) -> Rows:
        """Rows with a word of these lists of the language."""
        tables = self.lexicon.lists.tables
        return self.evidence.prefilter.holding(word for name in lists for word in tables[name])

    def opening_with(self, name: str) -> Rows:
        """Rows whose first word is in this list, or is no word, such as an emoji or a date."""
        firsts = {phrase.split()[0] for phrase in self.lexicon.lists.tables[name]}
        opens = self.evidence.prefilter.first_word(
            lambda word: word.strip("*:").lower() in firsts or not word[0].isalpha()
        )
        return opens & self.holding(name)

    def notes(
        self, rows: Rows, or_under: str | None = None, *, or_routine: bool = False
    ) -> list[Note]:
        """The notes in these rows, and those under a heading that has this pattern.

        Those of a routine series matter only as witnesses, and are left out unless `or_routine`.
        """
        positions = set(self.evidence.positions(rows))
        if or_under:
            for headings, members in self._sections.items():
                if self.is_titled(or_under, headings):
                    positions.update(members)
            positions.update(self._documents)
        wanted = positions if or_routine else self.evidence.outside_routine(positions)
        return [note for position in sorted(wanted) for note in self._notes_at(position)]

    def find(self, pattern: str, text: str) -> re.Match[str] | None:
        return self.lexicon.pattern(pattern).search(text)

    def age(self, note: Note) -> int | None:
        return (self.today - note.day).days if note.day else None

    def days_unchanged(self, note: Note) -> int:
        """For how long its file has been as it is; 0 if that is unknown."""
        saved_at = note.record.place.saved_at if note.record.place else None
        return (self.today - to_datetime(saved_at).date()).days if saved_at else 0

    def day_of_log(self, path: str) -> date | None:
        """The day in a file's name, which makes the file one page of a log."""
        return self._day_in(_DAY_IN_NAME.sub(r" \1-\2-\3 ", path))

    def is_knowledge(self, note: Note) -> bool:
        """Whether it is a lesson, a decision or a rule, which outlives the work that led to it."""
        return bool(self.find("knowledge", note.text)) or self.is_titled(
            "knowledge_heading", note.headings[-2:]
        )

    def _is_titled(self, pattern: str, headings: Iterable[str]) -> bool:
        return any(self.find(pattern, self.title(heading)) for heading in headings)

    @cached_property
    def _sections(self) -> dict[tuple[str, ...], list[int]]:
        sections: dict[tuple[str, ...], list[int]] = {}
        for position, record in enumerate(self.evidence.records):
            if record.place:
                sections.setdefault(record.place.headings or entity_of(record), []).append(position)
        return sections

    @cached_property
    def _documents(self) -> list[int]:
        """The records that may have headings of their own."""
        return self.evidence.positions(self.evidence.prefilter.matching(re.compile(r"(?m)^#+$")))

    @cached_property
    def _file_days(self) -> dict[str, date]:
        """The latest day that each file gives in a line such as "Last updated: …"."""
        days: dict[str, date] = {}
        for position in self.evidence.positions(self.holding("stamp_words")):
            record = self.evidence.records[position]
            if record.place and record.place.path:
                for line in self.lexicon.pattern("file_stamp").finditer(in_place(record.content)):
                    if day := self._day_in(line[0]):
                        days[record.place.path] = max(day, days.get(record.place.path, day))
        return days

    def _read(self, position: int) -> list[Note]:
        record = self.evidence.records[position]
        scope = int(self.evidence.corpus.scopes[self.evidence.rows[position]])
        return [
            Note(part, scope, plain(part.text), part.headings or entity_of(record), self._day(part))
            for part in (parts_of(record) if _is_document(record) else [whole(record)])
            if not part.text.startswith(("```", "~~~"))
        ]

    def _day(self, part: Part) -> date | None:
        record = part.record
        if record.place and (stamp := _STAMP.match(part.text.replace("**", ""))):
            return self._day_in(stamp[0])
        # An observation has no time of its own, unless it opens with one: "3 May 2026: …".
        labels = [part.text[:_LABEL].rpartition(":")[0]] if entity_of(record) else part.headings
        if day := next(filter(None, map(self._day_in, reversed(labels))), None):
            return day
        if written := record.asserted_at:
            return to_datetime(written).date()
        path = record.place.path if record.place else ""
        return (self._file_days.get(path) or self.day_of_log(path)) if path else None

    def _first_day(self, text: str) -> date | None:
        dated = (time for time in read_times(text, self.lexicon) if time.when is When.DATED)
        return next((time.last_day(None) for time in dated), None)


def _is_document(record: MemoryRecord) -> bool:
    """Whether its items stand alone. Those nested in a bullet, or listed in a report, do not."""
    if "\n" not in record.content:
        return False
    if record.place and record.place.path:
        return record.place.index_line is not None or bool(_HAS_SECTIONS.search(record.content))
    return bool(_HAS_SECTIONS.search(record.content) or _HAS_BOXES.search(record.content))
