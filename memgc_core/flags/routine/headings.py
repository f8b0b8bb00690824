"""What the headings above an entry say of it."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection
from functools import cache

from memgc_core.flags.parts import Part
from memgc_core.flags.routine.entries import CLOCK, Reader
from memgc_core.flags.routine.series import MIN_RUNS, Section
from memgc_core.records import MemoryRecord
from memgc_core.text.lexicon import Lexicon
from memgc_core.text.memo import cached_method
from memgc_core.text.tokens import in_place

_ASIDE = re.compile(r"\([^()]*\)")
_CHORE_SHARE = 0.2
"""A heading that recurs day after day is a log's if this share of its entries name a chore,
or if it bears the time of day as often."""


class Headings:
    """Each heading is read once."""

    def __init__(self, lexicon: Lexicon, reader: Reader) -> None:
        self._pattern, self._reader = lexicon.pattern, reader
        self._masked = cache(lambda heading: reader.masked(_ASIDE.sub(" ", heading)))
        self._named_log = cached_method(self._read_log)
        self.is_barred = cached_method(self._is_barred)

    def recurring(self, placed: list[MemoryRecord], with_chore: list[MemoryRecord]) -> set[str]:
        """The headings, without their numbers, of forms that are filled in on several days."""
        days = defaultdict[str, list[int]](list)
        for record in placed:
            if record.asserted_at:
                days[self._nearest(record)].append(record.asserted_at)
        logged = {r.id: r for r in (*with_chore, *filter(self._is_clocked, placed))}.values()
        chores = Counter(self._nearest(r) for r in logged if r.place and r.asserted_at)
        return {
            heading
            for heading, own in days.items()
            if heading and len(set(own)) >= MIN_RUNS and chores[heading] >= _CHORE_SHARE * len(own)
        }

    def section(self, part: Part, recurring: Collection[str]) -> Section | None:
        """The run of a log that the part stands in, if any."""
        place, headings = part.record.place, part.headings
        path = place.path if place else ""
        if named := self._named_log(headings):
            return Section(named[0], path, headings[: named[1]])
        if headings and self._masked(headings[-1]) in recurring:
            return Section(self._masked(headings[-1]), path, headings)
        return None

    def _nearest(self, record: MemoryRecord) -> str:
        headings = record.place.headings if record.place else ()
        return self._masked(headings[-1]) if headings else ""

    def _is_clocked(self, record: MemoryRecord) -> bool:
        return bool(record.place and CLOCK.search(record.place.headings[-1]))

    def _is_barred(self, headings: tuple[str, ...]) -> bool:
        """Under a changelog, a schedule or a report of trouble, nothing is routine."""
        ledger = self._pattern("ledger_heading")
        return any(ledger.search(in_place(h)) or self._reader.is_trouble(h) for h in headings)

    def _read_log(self, headings: tuple[str, ...]) -> tuple[str, int] | None:
        """The log that a heading names, and the depth of the heading that opens each run."""
        lowered = list(map(in_place, headings))
        for depth, heading in enumerate(lowered, 1):
            if self._pattern("log_heading").search(heading):
                stamped = (n for n, h in enumerate(lowered, 1) if self._pattern("stamp").search(h))
                heartbeat = self._pattern("heartbeat").search(heading)
                return heartbeat[0] if heartbeat else self._masked(heading), max([depth, *stamped])
        return None
