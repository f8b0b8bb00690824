"""Times as stores and people write them, to and from Unix milliseconds."""

import math
import re
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from memgc_core.errors import UsageError

DAY_MS = 86_400_000

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)
# 1e11 is the year 5138 in seconds and 1973 in milliseconds, so the units cannot be confused.
_UNITS = ((1e11, 1000.0), (1e14, 1.0), (1e17, 1e-3), (1e20, 1e-6))
_AGE_UNITS = {"h": DAY_MS / 24, "d": DAY_MS, "w": 7 * DAY_MS}


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def parse_time(value: object) -> int | None:
    """Read ISO 8601 (UTC if it has no zone) or a Unix time in s, ms, µs or ns.

    Returns `None` for the placeholders that mean unknown. Raises `ValueError` for anything else.
    """
    if value is None or value == "":
        return None
    if isinstance(value, str):
        value = _from_text(value.strip())
    if isinstance(value, datetime):
        moment = value if value.tzinfo else value.replace(tzinfo=UTC)
        return max((moment - _EPOCH) // _MILLISECOND, 0) or None
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise ValueError(f"a {type(value).__name__} is not a time")
    return round(value * milliseconds_per_unit(value)) if value > 0 or value != value else None


def parse_cutoff(value: object, now: int) -> int:
    """Read a time, or an age such as "90d", as `--before` takes them. Raises `UsageError`."""
    if age := re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([hdw])", str(value).strip()):
        return now - round(float(age[1]) * _AGE_UNITS[age[2]])
    with suppress(ValueError):
        # "90" and "2025" are Unix times in 1970, which nobody means.
        if (moment := parse_time(value)) and moment > 365 * DAY_MS:
            return moment
    raise UsageError(f"before takes a time (2026-01-31) or an age (90d), not {value!r}.")


def milliseconds_per_unit(unix_time: float) -> float:
    """The unit of a Unix time, told from its size."""
    for below, factor in _UNITS:
        if unix_time < below:
            return factor
    raise ValueError("NaN is not a time" if unix_time != unix_time else "too large to be a time")


def to_datetime(ms: float) -> datetime:
    return _EPOCH + timedelta(milliseconds=ms)


def _from_text(text: str) -> datetime | float:
    try:
        return datetime.fromisoformat(text) if not text.isdigit() or len(text) == 8 else float(text)
    except ValueError:
        try:
            number = float(text)
        except ValueError:
            number = math.nan
    if math.isnan(number):
        raise ValueError("not an ISO 8601 or Unix time")
    return number
