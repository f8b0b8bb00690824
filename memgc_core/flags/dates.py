"""Find the dates that an English text names, and work out the last day that each can mean."""

import re
from collections.abc import Iterator
from datetime import date, timedelta
from enum import Enum, auto
from typing import NamedTuple

from memgc_core.text.prefilter import Prefilter, Rows


class Outlook(Enum):
    """What the wording of a date says by itself about past and future."""

    AHEAD = auto()  # tomorrow, next week
    AROUND = auto()  # today, this week: either side of the time of writing
    SPAN = auto()  # in two weeks: a time to come, or how long something takes
    NAMED = auto()  # on Friday, 3 March
    DATED = auto()  # 3 March 2026


class Mention(NamedTuple):
    start: int
    end: int
    outlook: Outlook
    last_day: date


def _numbered(names: str, first: int) -> dict[str, int]:
    return {name: number for number, name in enumerate(names.split(), first)}


_WEEKDAYS = _numbered("monday tuesday wednesday thursday friday saturday sunday", 0)
_MONTHS = {
    **_numbered("jan feb mar apr may jun jul aug sep oct nov dec", 1),
    **_numbered("january february march april may june july august september october", 1),
    "sept": 9,
    "november": 11,
    "december": 12,
}
_COUNTS = {
    **_numbered("one two three four five six seven eight nine ten eleven twelve", 1),
    "a": 1,
    "a couple of": 3,
    "a couple": 3,
    "a few": 5,
}
_UNIT_DAYS = {"day": 1, "week": 7, "month": 31, "year": 366}
_PARTS_OF_DAY = ("morning", "afternoon", "evening")
_SEASONS = ("spring", "summer", "autumn", "fall", "winter", "semester")
_MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}
_PERIODS = (*_PARTS_OF_DAY, *_WEEKDAYS, "weekend", "week", *_MONTHS_IN, *_SEASONS)
_WEEKDAY_LEADS = ("on", "by", "due", "until", "for", "is")
_YEARS = [str(year) for year in range(2000, 2100)]

_MONTH = "|".join(_MONTHS)
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_MENTION = re.compile(
    rf"""\b(?:
      (?P<near>(?:the\ )?day\ after\ tomorrow|tomorrow|tonight|today|eod)
    | (?P<which>this\ coming|this|next|(?:the\ )?end\ of(?:\ the|\ this)?)
      \ (?P<period>{"|".join(_PERIODS)})
    | in\ (?:about\ )?(?P<count>\d{{1,3}}|{"|".join(_COUNTS)})\ (?P<unit>{"|".join(_UNIT_DAYS)})s?
    | (?:{"|".join(_WEEKDAY_LEADS)})\ (?P<weekday>{"|".join(_WEEKDAYS)})
      (?!,?\ (?:\d\d?\ )?(?:{_MONTH})\b)
    | (?P<iso>20\d\d[-/]\d\d[-/]\d\d)(?:t[\d:]+z?)?
    | (?P<slashed>\d\d?[/.]\d\d?[/.]20\d\d)
    | q(?P<quarter>[1-4])\ (?P<quarter_year>20\d\d)
    | (?:(?P<day_first>{_DAY})\ (?:of\ )?)?(?P<month>{_MONTH})\b
      (?:\.?\ (?:{_DAY}\ ?[-–]\ ?)?(?P<day>{_DAY})\b)?(?:,?\ (?P<year>20\d\d))?
    )\b""",
    re.VERBOSE | re.ASCII,
)


def mentions(lowered: str, written: date | None) -> Iterator[Mention]:
    """The dates in a lower-case text. Without `written`, only those that give their year."""
    for match in _MENTION.finditer(lowered):
        try:
            if day := _with_year(match):
                yield Mention(*match.span(), Outlook.DATED, day)
            elif written and (resolved := _from_writing(match, written)):
                yield Mention(*match.span(), *resolved)
        except (ValueError, OverflowError):
            continue  # It only looks like a date: 31 February, version 2024-13-01.


def rows_with_dates(prefilter: Prefilter) -> Rows:
    """At least the rows in which `mentions` finds something."""
    units = [unit + ending for unit in _UNIT_DAYS for ending in ("", "s")]
    return (
        prefilter.holding(["tomorrow", "tonight", "today", "eod", *_MONTHS, *_YEARS])
        | prefilter.holding_after(["this", "next", "coming"], _PERIODS, within=1)
        | prefilter.holding_after(["end"], _PERIODS, within=3)
        | prefilter.holding_after(_WEEKDAY_LEADS, _WEEKDAYS, within=1)
        | prefilter.holding_after(["in"], units, within=5)
    )


def _with_year(match: re.Match[str]) -> date | None:
    if match["iso"]:
        return date.fromisoformat(match["iso"].replace("/", "-"))
    if match["slashed"]:
        first, second, year = map(int, re.split("[/.]", match["slashed"]))
        # Day and month may come in either order, so take the later reading.
        low, high = sorted((first, second))
        return date(year, high, low) if high <= 12 else date(year, low, high)
    if match["quarter"]:
        return _month_end(int(match["quarter_year"]), 3 * int(match["quarter"]))
    return _in_year(match, int(match["year"])) if match["year"] else None


def _from_writing(match: re.Match[str], written: date) -> tuple[Outlook, date] | None:
    if near := match["near"]:
        days = 2 if "after" in near else int(near == "tomorrow")
        return Outlook.AHEAD if days else Outlook.AROUND, written + timedelta(days)
    if period := match["period"]:
        following = match["which"] == "next"
        ahead = following or "coming" in match["which"]
        return Outlook.AHEAD if ahead else Outlook.AROUND, _period_end(period, written, following)
    if unit := match["unit"]:
        count = _COUNTS.get(match["count"]) or int(match["count"])
        return Outlook.SPAN, written + timedelta(count * _UNIT_DAYS[unit])
    if weekday := match["weekday"]:
        return Outlook.NAMED, _coming(_WEEKDAYS[weekday], written + timedelta(1))
    dated = match["day"] or match["day_first"]
    if not dated and not match.string.endswith((" in ", " by ", " until "), 0, match.start()):
        return None  # May, April and June are also a verb and names.
    day = _in_year(match, written.year)
    return Outlook.NAMED, day if day >= written else _in_year(match, written.year + 1)


def _period_end(period: str, written: date, following: bool) -> date:
    if period in _PARTS_OF_DAY:
        return written + timedelta(following)
    if period in _SEASONS:
        return written + timedelta(550 if following else 366)  # Whichever the hemisphere.
    if months := _MONTHS_IN.get(period):
        return _month_end(written.year, ((written.month - 1) // months + 1 + following) * months)
    # "Next Friday" is the coming one to some people, and that of next week to others.
    weekday = _WEEKDAYS.get(period, 6)
    if following:
        return written + timedelta(7 - written.weekday() + weekday)
    return _coming(weekday, written)


def _coming(weekday: int, earliest: date) -> date:
    return earliest + timedelta((weekday - earliest.weekday()) % 7)


def _in_year(match: re.Match[str], year: int) -> date:
    month = _MONTHS[match["month"]]
    day = match["day"] or match["day_first"]
    return date(year, month, int(day.rstrip("stndrh"))) if day else _month_end(year, month)


def _month_end(year: int, month: int) -> date:
    return date(year + month // 12, month % 12 + 1, 1) - timedelta(1)
