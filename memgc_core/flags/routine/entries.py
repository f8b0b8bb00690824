"""Reads a text as an entry of a log."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from memgc_core.flags.parts import Part
from memgc_core.text.lexicon import Lexicon
from memgc_core.text.memo import cached_method
from memgc_core.text.time import When, read_times
from memgc_core.text.tokens import Kind, in_place
from memgc_core.times import to_datetime

_SLOT = "#"
"""Stands in a template for a run of numbers, times and hashes."""
_OPENING_WORDS = 2
_SHORT_WORDS = 15
_MARKS = "*_`\"'()[]<>,;!~≈|"
CLOCK = re.compile(r"\d:\d\d")
_LABEL = re.compile(r"[a-z/]+(?: [a-z/]+){0,2}(?=\**:)")
_FRACTION = re.compile(r"(?<![\d/])(\d{1,9})/(\d{1,9})(?![\d/])")


@dataclass(frozen=True, slots=True, eq=False)
class Template:
    """What a text's words say, once its numbers and times are masked."""

    text: str
    slots: tuple[slice, ...]
    """The words that each slot stands for."""
    naming_slots: tuple[int, ...]
    """The slots whose number tells things apart: "server 2"."""
    opening: str
    label: str
    """The name of the field that it fills in, as in "Outcome: sent"; or ""."""
    stems: frozenset[str]
    identifiers: frozenset[str]
    """Words such as "web-1" and "api.py"."""
    is_short: bool
    chore: str
    """The stem of the first word that names upkeep, such as "check" or "lint"; or ""."""
    opens_with_chore: bool
    is_of_machine: bool
    """Whether it names what only a machine logs, such as a heartbeat."""
    is_done: bool
    """Whether it reports that something ran, or is in order."""
    is_all_clear: bool
    """Whether it says outright that a check passed, or found nothing."""
    may_be_trouble: bool


class Moment(NamedTuple):
    """When an entry was written, as far as is known. Later ones sort last."""

    day: str
    written: int
    clock: str


@dataclass(slots=True, eq=False)
class Entry:
    part: Part
    template: Template
    values: tuple[str, ...]
    """What stands in the template's slots."""
    moment: Moment

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.values[slot] for slot in self.template.naming_slots)

    @property
    def has_clock(self) -> bool:
        return any(map(CLOCK.search, self.values))


class Reader:
    """Work on a word, a template or a time is done once."""

    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon, self._pattern = lexicon, lexicon.pattern
        self._masked = cached_method(self._mask)
        self._template = cached_method(self._read_template)
        self._times = cached_method(self._read_times)
        self._time = cached_method(self._read_time)

    def entry(self, part: Part) -> Entry | None:
        """`None` for what must never go as routine: a lasting line, or a report of trouble."""
        text = part.text
        words = text.split()
        template = self._template(tuple(map(self._masked, words)))
        if template is None or (template.may_be_trouble and self.is_trouble(text)):
            return None
        values = tuple([" ".join(words[slot]) for slot in template.slots])
        return Entry(part, template, values, self._moment(part, values))

    def masked(self, text: str) -> str:
        """The words of a text that are no number or time."""
        return " ".join(word for word in map(self._masked, text.split()) if word[:1].isalpha())

    def is_trouble(self, text: str) -> bool:
        lowered = in_place(text)
        trouble = self._pattern("routine_trouble")
        if trouble.search(lowered) and trouble.search(self._pattern("no_trouble").sub("", lowered)):
            return True
        falls_short = any(int(part) < int(whole) for part, whole in _FRACTION.findall(lowered))
        return falls_short and bool(self._pattern("counts_good").search(lowered))

    def _moment(self, part: Part, values: tuple[str, ...]) -> Moment:
        """By the entry's own words, then its headings, then its record."""
        written, day, clock = part.record.asserted_at or 0, "", ""
        for its_day, its_clock in map(self._times, (*values, *reversed(part.headings))):
            day, clock = day or its_day, clock or its_clock
        if written and not day[:1].isdigit():
            day = to_datetime(written).date().isoformat()
        return Moment(day, written, clock)

    def _read_times(self, text: str) -> tuple[str, str]:
        """The first day and the first clock time in a text."""
        day = clock = ""
        for date, time, seconds, half in self._pattern("stamp").findall(text.lower()):
            day = day or (date and self._time(date))
            clock = clock or (time and self._time(time + half) + seconds)
        return day, clock

    def _read_time(self, stamp: str) -> str:
        wanted = When.CLOCK, When.DATED, When.NAMED
        return next((t.value for t in read_times(stamp, self._lexicon) if t.when in wanted), "")

    def _mask(self, word: str) -> str:
        bare = in_place(word).strip(_MARKS)
        return _SLOT if self._pattern("slot").fullmatch(bare.strip(_MARKS + ".:")) else bare

    def _read_template(self, masked: tuple[str, ...]) -> Template | None:
        text = re.sub(r"#(?: #)+", _SLOT, " ".join(masked))
        if self._pattern("not_routine").search(text):
            return None
        words = [word.strip(_MARKS + ".:") for word in masked if word[:1].isalnum()]
        tokens = [token for word in words for token in self._lexicon.split(word) if token.stem]
        slots, naming = tuple(_slots(masked)), self._lexicon.lists.classes["numbered_thing"]
        chore = self._pattern("any_chore").search(text)
        return Template(
            text,
            slots,
            tuple(n for n, at in enumerate(slots) if at.start and masked[at.start - 1] in naming),
            opening=" ".join(words[:_OPENING_WORDS]),
            label=label[0] if (label := _LABEL.match(text)) else "",
            stems=frozenset(token.stem for token in tokens),
            identifiers=frozenset(token.text for token in tokens if token.kind is Kind.CODE),
            is_short=len(words) <= _SHORT_WORDS,
            chore=self._lexicon.word(chore[0]).stem if chore else "",
            opens_with_chore=bool(chore and text.count(" ", 0, chore.start()) < _SHORT_WORDS),
            is_of_machine=bool(self._pattern("machine_chore").search(text)),
            is_done=bool(self._pattern("done_or_in_order").search(text)),
            is_all_clear=bool(self._pattern("all_clear").search(text)),
            may_be_trouble=bool(self._pattern("may_be_trouble").search(text)),
        )


def _slots(masked: tuple[str, ...]) -> Iterator[slice]:
    start = 0
    for word, run in groupby(masked):
        end = start + len(list(run))
        if word == _SLOT:
            yield slice(start, end)
        start = end
