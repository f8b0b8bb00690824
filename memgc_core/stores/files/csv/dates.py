"""Times as spreadsheets write them when they save a file again."""

import re
from contextlib import suppress
from datetime import datetime

from memgc_core.stores.mapping.formats import parses

_DAYS = (
    *("%m/%d/%Y", "%d/%m/%Y", "%m/%d/%y", "%d/%m/%y", "%d.%m.%Y", "%d.%m.%y", "%Y/%m/%d"),
    *("%d-%m-%Y", "%m-%d-%Y", "%d-%b-%Y", "%d-%b-%y", "%d %b %Y", "%d %B %Y"),
    *("%b %d, %Y", "%B %d, %Y", "%Y-%m-%d"),
)
_CELL = re.compile(r"(.*?)(?:,? (\d\d?):(\d\d)(?::(\d\d))? ?([AP]M)?)?", re.IGNORECASE)
# A count of days, as 46011, would read as a time in 1970, and 1.79874E+12 has lost its hours.
_SPOILT = re.compile(r"[1-9]\d{0,6}([.,]\d+)?|\d[.,]?\d*[eE]\+?\d+")


class UnclearDatesError(ValueError):
    def __init__(self, index: int, message: str) -> None:
        super().__init__(message)
        self.index = index


def in_iso(cells: list[str]) -> list[str]:
    """The column with local dates in ISO 8601, or the same list if it has none.

    Raises `UnclearDatesError` for a column that could be read wrongly.
    """
    odd = {c: i for i, c in enumerate(cells) if _SPOILT.fullmatch(c) or not parses("created_at", c)}
    for cell in filter(_SPOILT.fullmatch, odd):
        raise UnclearDatesError(
            odd[cell], f'"{cell}" is a time that a spreadsheet saved as a number'
        )
    parts = {cell: match for cell in odd if (match := _CELL.fullmatch(cell.strip()))}
    days = {match[1] for match in parts.values()}
    readings = [{day: read for day in days if (read := _read(day, form))} for form in _DAYS]
    best = max(readings, key=len)
    if not best:
        return cells
    for cell, match in parts.items():
        rivals = (r for r in readings if len(r) == len(best))
        if len({reading.get(match[1]) for reading in rivals}) > 1:
            raise UnclearDatesError(odd[cell], f'"{cell}" could have the day or the month first')
    times = {cell: best[m[1]] + _clock(m) for cell, m in parts.items() if m[1] in best}
    return [times.get(cell, cell) for cell in cells]


def _read(day: str, form: str) -> str | None:
    with suppress(ValueError):
        return datetime.strptime(day, form).date().isoformat()
    return None


def _clock(match: re.Match[str]) -> str:
    _, hour, minute, second, half = match.groups()
    if hour is None:
        return ""
    hours = int(hour) % 12 + (12 if half.upper() == "PM" else 0) if half else int(hour)
    return f"T{hours:02}:{minute}:{second or '00'}"
