"""The one reader of times: which words of a text name a time, and which days they mean."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date, timedelta
from enum import Enum, auto
from functools import lru_cache
from typing import Any

from memgc_core.text.lexicon import Lexicon
from memgc_core.text.tokens import in_place

_LEAP_YEAR = 2000


class When(Enum):
    """What the wording of a time says by itself."""

    DATED = auto()  # 3 March 2026, Q1 2026, in 2019
    NAMED = auto()  # on Friday, 3 March: the year or the week is left unsaid
    AHEAD = auto()  # tomorrow, next week
    AROUND = auto()  # today, this week: either side of the time of writing
    BEHIND = auto()  # yesterday, last week, two days ago, recently
    SPAN = auto()  # in two weeks: a time to come, or how long something takes
    NOW = auto()  # currently, at the moment
    CLOCK = auto()  # 3 pm, 15:30
    RECURRING = auto()  # every day, on Mondays


_RELATIVE = frozenset({When.AHEAD, When.AROUND, When.BEHIND, When.SPAN, When.NOW})


@dataclass(frozen=True, slots=True)
class Mention:
    start: int
    end: int
    when: When
    value: str
    """Equal for two spellings of one time: "2026-03-05", "--03-05", "15:00", "next week"."""
    parts: Mapping[str, str] = field(repr=False)
    """The groups of the language's `time` pattern that matched."""
    tables: Mapping[str, Any] = field(repr=False)

    @property
    def is_relative(self) -> bool:
        """Whether the same words mean another time when they are written on another day."""
        return self.when in _RELATIVE or "weekday" in self.parts

    def last_day(self, written: date | None) -> date | None:
        """The last day that it can mean. Without `written`, only a dated time has one.

        A named day is taken to be the next of that name. A vague time has no last day.
        """
        try:
            if self.when is When.DATED:
                return _dated(self.parts, self.tables)
            return _from_writing(self, written) if written else None
        except (ValueError, OverflowError):
            return None


@lru_cache(1 << 14)
def read_times(text: str, lexicon: Lexicon) -> tuple[Mention, ...]:
    """The times that a text names, in order."""
    return tuple(_mentions(in_place(text), lexicon))


def _mentions(lowered: str, lexicon: Lexicon) -> Iterator[Mention]:
    tables = lexicon.lists.tables
    for match in lexicon.pattern("time").finditer(lowered):
        # A pattern may name a group only once, so `day`, `day_2` and so on are one part.
        parts = {name.rstrip("_23"): found for name, found in match.groupdict().items() if found}
        try:
            when, value = _meaning(parts, tables)
        except ValueError:
            continue  # It only looks like a date: 31 February, version 2024-13-01.
        yield Mention(*match.span(), when, value or match[0], parts, tables)


def _meaning(parts: Mapping[str, str], tables: Mapping[str, Any]) -> tuple[When, str | None]:
    if "hour" in parts:
        hour = int(parts["hour"])
        if "morning" in parts or "afternoon" in parts:
            hour = hour % 12 + 12 * ("afternoon" in parts)
        return When.CLOCK, f"{hour:02}:{parts.get('minute', '00')}"
    if parts.keys() & {"year", "iso", "slashed"}:
        day = _dated(parts, tables).isoformat()
        if "iso" in parts or "day" in parts:
            return When.DATED, day + parts.get("stamp", "")
        return When.DATED, day[:7] if "month" in parts else None
    if "month" in parts:
        day = _in_year(parts, tables, _LEAP_YEAR).isoformat()
        return When.NAMED, "-" + (day[4:] if "day" in parts else day[4:7])
    if "near" in parts or "period" in parts:
        step = tables["near_days"][parts["near"]] if "near" in parts else _step(parts, tables)
        return When.AHEAD if step > 0 else When.BEHIND if step < 0 else When.AROUND, None
    if "count" in parts:
        return When.BEHIND if "ago" in parts else When.SPAN, None
    if "weekday" in parts:
        return When.NAMED, None
    return When[next(iter(parts)).upper()], None


def _step(parts: Mapping[str, str], tables: Mapping[str, Any]) -> int:
    return int(tables["steps"].get(parts.get("which"), 0))


def _dated(parts: Mapping[str, str], tables: Mapping[str, Any]) -> date:
    if "iso" in parts:
        return date.fromisoformat(parts["iso"].replace("/", "-"))
    if "slashed" in parts:
        first, second, year = map(int, re.split("[/.]", parts["slashed"]))
        # Day and month may come in either order, so take the later reading.
        low, high = sorted((first, second))
        return date(year, high, low) if high <= 12 else date(year, low, high)
    if "month" in parts:
        return _in_year(parts, tables, int(parts["year"]))
    return _month_end(int(parts["year"]), 3 * int(parts.get("quarter", 4)))


def _from_writing(mention: Mention, written: date) -> date | None:
    parts, tables = mention.parts, mention.tables
    if "near" in parts:
        return written + timedelta(tables["near_days"][parts["near"]])
    if "period" in parts:
        return _period_end(parts["period"], _step(parts, tables), written, tables)
    if "count" in parts:
        count = tables["counts"].get(parts["count"]) or int(parts["count"])
        days = count * tables["unit_days"][parts["unit"]]
        return written + timedelta(-days if "ago" in parts else days)
    if "weekday" in parts:
        return _coming(tables["weekdays"][parts["weekday"]], written + timedelta(1))
    if "month" in parts:
        day = _in_year(parts, tables, written.year)
        return day if day >= written else _in_year(parts, tables, written.year + 1)
    return written if mention.when is When.NOW else None


def _period_end(period: str, step: int, written: date, tables: Mapping[str, Any]) -> date:
    if period in tables["parts_of_day"]:
        return written + timedelta(step)
    if period in tables["seasons"]:  # Late enough for either hemisphere.
        return written + timedelta({-1: 0, 0: 366, 1: 550}[step])
    if months := tables["months_in"].get(period):
        return _month_end(written.year, ((written.month - 1) // months + 1 + step) * months)
    weekday = tables["weekdays"].get(period, 6)
    if step > 0:  # "Next Friday" is the coming one to some, and that of next week to others.
        return written + timedelta(7 - written.weekday() + weekday)
    return _coming(weekday, written) + timedelta(7 * step)


def _coming(weekday: int, earliest: date) -> date:
    return earliest + timedelta((weekday - earliest.weekday()) % 7)


def _in_year(parts: Mapping[str, str], tables: Mapping[str, Any], year: int) -> date:
    month = tables["months"][parts["month"]]
    return date(year, month, int(parts["day"])) if "day" in parts else _month_end(year, month)


def _month_end(year: int, month: int) -> date:
    return date(year + month // 12, month % 12 + 1, 1) - timedelta(1)
