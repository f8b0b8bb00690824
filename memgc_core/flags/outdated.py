"""Plans, deadlines and passing states whose time is over."""

from collections.abc import Iterator, Sequence
from datetime import date
from functools import partial
from typing import NamedTuple

from memgc_core.flags.absolute import with_absolute_dates
from memgc_core.flags.outlook import Outlook
from memgc_core.flags.rule import Evidence
from memgc_core.records import MemoryRecord
from memgc_core.report import Flag
from memgc_core.secrets import mask
from memgc_core.text.lexicon import Lexicon
from memgc_core.text.time import Mention, When, read_times
from memgc_core.times import to_datetime

GRACE_DAYS = 7
"""How long a plan outlives its day: for a while, the agent can use it to ask how things went."""
DEADLINE_GRACE_DAYS = 2
"""A date given in full is over as soon as it is over in every time zone."""
PASSING_DAYS = 28
"""How long a note of what someone is doing right now is believed."""
_LONGEST = 1_000
"""In characters. One stale sentence does not make a whole document outdated."""


_Written = tuple[str, int | None]
"""A text, and when it was written."""


class _Outdated(NamedTuple):
    reason: str
    replacement: str | None


def find_outdated(evidence: Evidence) -> Iterator[Flag]:
    with_times = evidence.positions(evidence.prefilter.with_times(evidence.lexicon))
    records = [evidence.records[position] for position in evidence.outside_routine(with_times)]
    read = evidence.ahead(partial(_read, evidence.now), map(_written, records))
    return (_flag(record, found) for record in records if (found := read(_written(record))))


def outdated_flag(record: MemoryRecord, now: int, lexicon: Lexicon) -> Flag | None:
    found = _read(now, _written(record), lexicon)
    return _flag(record, found) if found else None


def _written(record: MemoryRecord) -> _Written:
    return record.content, record.updated_at or record.created_at


def _flag(record: MemoryRecord, found: _Outdated) -> Flag:
    if found.replacement is None:
        return Flag(record, "outdated", found.reason, strength=0.8)
    return Flag(record, "outdated", found.reason, found.replacement)


def _read(now: int, writing: _Written, lexicon: Lexicon) -> _Outdated | None:
    """It offers a replacement, unless the date that is over was given in full."""
    text, moment = writing
    if len(text) > _LONGEST or (moment or 0) > now:  # One of the two clocks is wrong.
        return None
    written, today = to_datetime(moment).date() if moment else None, to_datetime(now).date()
    mentions = read_times(text, lexicon)
    over = _times_over(text, mentions, written, today, lexicon)
    dates = (mention for mention in mentions if mention.when is When.DATED)
    if not over or any(Outlook(given, text, lexicon).dates_the_statement() for given in dates):
        return None
    day, mention = max(over, key=lambda found: found[0])
    phrase = mention.value if mention.when is When.NOW else _words(mention, text)
    ago = f"{(today - day).days} days ago"
    reason = f"{day} was {ago}" if phrase == str(day) else f'"{phrase}" meant {day}, {ago}'
    if not written or mention.when is When.DATED:
        return _Outdated(reason, None)
    relative = (mention for _, mention in over if mention.when not in (When.DATED, When.NOW))
    return _Outdated(reason, with_absolute_dates(text, relative, written, lexicon))


def _times_over(
    text: str, mentions: Sequence[Mention], written: date | None, today: date, lexicon: Lexicon
) -> list[tuple[date, Mention]]:
    """What the text expected and is now over, each with its day. Nothing, if any time is not."""
    days = [
        (day, mention)
        for mention in mentions
        if mention.when not in (When.NOW, When.BEHIND) and (day := mention.last_day(written))
    ]
    if not all(_is_over(mention, day, today) for day, mention in days):
        return []
    expected = [
        (day, mention)
        for day, mention in days
        if Outlook(mention, text, lexicon).looks_ahead(written)
        and _words(mention, text) in mask(text)
    ]
    if expected or not written or (today - written).days < PASSING_DAYS:
        return expected
    nows = (mention for mention in mentions if mention.when is When.NOW)
    return [(written, now) for now in nows if Outlook(now, text, lexicon).is_passing_state()]


def _words(mention: Mention, text: str) -> str:
    return text[mention.start : mention.end]


def _is_over(mention: Mention, last_day: date, today: date) -> bool:
    grace = DEADLINE_GRACE_DAYS if mention.when is When.DATED else GRACE_DAYS
    return (today - last_day).days >= grace
