"""Plans, deadlines and passing states whose time is over."""

from datetime import date

from memgc_core.flags.dates import Mention, Outlook, mentions, rows_with_dates
from memgc_core.flags.rule import Evidence, Rule, lower_in_place
from memgc_core.flags.secrets import mask
from memgc_core.flags.tense import looks_ahead, passing_state, rows_with_passing_states
from memgc_core.text.prefilter import Prefilter
from memgc_core.times import to_datetime

GRACE_DAYS = 7
"""How long a plan outlives its day: for a while, the agent can use it to ask how things went."""
DEADLINE_GRACE_DAYS = 2
"""A date given in full is over as soon as it is over in every time zone."""
PASSING_DAYS = 28
"""How long a note of what someone is doing right now is believed."""
_LONGEST = 1_000
"""In characters. One stale sentence does not make a whole document outdated."""


def outdated_reason(text: str, written: date | None, today: date) -> str | None:
    """Why this text's time is over, or `None`."""
    if len(text) > _LONGEST:
        return None
    lowered = lower_in_place(text).replace("’", "'")
    found = list(mentions(lowered, written))
    if not all(_is_over(mention, today) for mention in found):
        return None
    for mention in sorted(found, key=lambda mention: mention.last_day, reverse=True):
        phrase = text[mention.start : mention.end]
        if looks_ahead(mention, text, lowered, written) and phrase in mask(text):
            day = mention.last_day
            ago = f"{(today - day).days} days ago"
            return f"{day} was {ago}" if phrase == str(day) else f'"{phrase}" meant {day}, {ago}'
    old = written and (today - written).days >= PASSING_DAYS
    if written and old and (now := passing_state(text, lowered)):
        return f'"{now}" meant {written}, {(today - written).days} days ago'
    return None


class OutdatedRule(Rule):
    kind = "outdated"

    def __init__(self, evidence: Evidence) -> None:
        super().__init__(evidence)
        self._today = to_datetime(evidence.now).date()

    def suspects(self, prefilter: Prefilter) -> list[int]:
        return self.evidence.positions(
            rows_with_dates(prefilter) | rows_with_passing_states(prefilter)
        )

    def judge(self, position: int) -> str | None:
        record = self.evidence.records[position]
        written = record.updated_at or record.created_at
        if written is not None and written > self.evidence.now:
            return None  # One of the two clocks is wrong.
        day = to_datetime(written).date() if written else None
        return outdated_reason(record.content, day, self._today)


def _is_over(mention: Mention, today: date) -> bool:
    grace = DEADLINE_GRACE_DAYS if mention.outlook is Outlook.DATED else GRACE_DAYS
    return (today - mention.last_day).days >= grace
