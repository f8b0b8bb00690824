"""Plans, deadlines and passing states whose time is over."""

from datetime import date

from memgc_core.flags.outlook import Outlook
from memgc_core.flags.rule import Evidence, Rule
from memgc_core.flags.secrets import mask
from memgc_core.text.lexicon import Lexicon
from memgc_core.text.prefilter import Prefilter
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


def outdated_reason(text: str, written: date | None, today: date, lexicon: Lexicon) -> str | None:
    """Why this text's time is over, or `None`."""
    if len(text) > _LONGEST:
        return None
    mentions = read_times(text, lexicon)
    days = [
        (day, mention)
        for mention in mentions
        if mention.when not in (When.NOW, When.BEHIND) and (day := mention.last_day(written))
    ]
    if not all(_is_over(mention, day, today) for day, mention in days):
        return None
    for day, mention in sorted(days, key=lambda found: found[0], reverse=True):
        phrase = text[mention.start : mention.end]
        if Outlook(mention, text, lexicon).looks_ahead(written) and phrase in mask(text):
            ago = f"{(today - day).days} days ago"
            return f"{day} was {ago}" if phrase == str(day) else f'"{phrase}" meant {day}, {ago}'
    if written and (age := (today - written).days) >= PASSING_DAYS:
        for mention in mentions:
            if mention.when is When.NOW and Outlook(mention, text, lexicon).is_passing_state():
                return f'"{mention.value}" meant {written}, {age} days ago'
    return None


class OutdatedRule(Rule):
    kind = "outdated"

    def __init__(self, evidence: Evidence) -> None:
        super().__init__(evidence)
        self._today = to_datetime(evidence.now).date()

    def suspects(self, prefilter: Prefilter) -> list[int]:
        return self.evidence.positions(prefilter.with_times(self.evidence.lexicon))

    def judge(self, position: int) -> str | None:
        record = self.evidence.records[position]
        written = record.updated_at or record.created_at
        if written is not None and written > self.evidence.now:
            return None  # One of the two clocks is wrong.
        day = to_datetime(written).date() if written else None
        return outdated_reason(record.content, day, self._today, self.evidence.lexicon)


def _is_over(mention: Mention, last_day: date, today: date) -> bool:
    grace = DEADLINE_GRACE_DAYS if mention.when is When.DATED else GRACE_DAYS
    return (today - last_day).days >= grace
