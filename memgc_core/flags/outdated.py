"""Plans, deadlines and passing states whose time is over."""

import re
from datetime import date

from memgc_core.flags.dates import Mention, Outlook, mentions, rows_with_dates
from memgc_core.flags.rule import Evidence, Rule, written_at
from memgc_core.flags.secrets import mask
from memgc_core.flags.sieve import Sieve
from memgc_core.times import to_datetime

GRACE_DAYS = 3
"""The writer's time zone is unknown, and an agent may still ask how yesterday went."""
PASSING_DAYS = 28
"""How long a note of what someone is doing right now is believed."""
_LONGEST = 1_000
"""In characters. One stale sentence does not make a whole document outdated."""


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{words})\b", re.ASCII)


_CLAUSE_BREAK = re.compile(r"[.!?](?= [A-Z])|[;\n]|,? (?:but|because|although|so) |, and ")
_QUOTED = re.compile(r"""["“][^"”]*["”]|`[^`]*`|(?<!\w)'[^']+'(?!\w)""")
_LASTING = _any_of(
    "every|each|daily|weekly|monthly|yearly|annually|always|usually|often|never|typically"
    "|whenever|recurring|birthdays?|bday|anniversary|born|means|\\w+(?:mon|s|r|i)days"
    "|mondays|sundays|fridays|saturdays|(?:tue|wedne|thur)sdays"
)
_PLAN = _any_of(
    r"will|\w+'ll|won't|going to|plans|plan (?:to|on)|planning|intends?|upcoming|needs? to"
    r"|ha(?:s|ve) to|must|remind|scheduled|booked for|planned for|expected|hop(?:es?|ing) to"
    r"|due(?! to)|deadline|expires?|appointment"
)
_EVENT = _any_of(
    "meeting|interview|exam|flight|demo|presentation|surgery|party|wedding|concert|call|trip"
    "|conference|reservation|launch|release|review|freeze|sale|offer|valid|starts?|begins?|ends"
    "|leaves?|arrives?|flies|sees|meets|moves|closes|opens|ships|launches|returns|submit|finish"
)
_UNDER_WAY = _any_of(r"(?:am|is|are|\w+'m|\w+'re|s?he's)(?: \w+)? (?!\w*thing)\w{2,}ing|^\w{2,}ing")
_PAST = _any_of(
    "was|were|had|did|didn't|been|went|got|saw|met|took|made|ran|ate|came|gave|bought|sold|left|won"
    "|lost|began|wrote|sent|spent|paid|told|said|found|felt|flew|drove|built|broke|fell|woke|slept"
    "|became|held|ago|last (?:week|month|year|night)|yesterday|haven't|hasn't"
    r"|(?<!is )(?<!am )(?<!'m )(?<!are )(?<!be )(?<!ting )(?<!get )"
    r"(?!scheduled|booked|planned|expected|excited)[a-z]{2,}[a-df-z]ed"
)
_TOLD_AS_PAST = _any_of("was|were|had|met|missed|passed|did")
# Words before a date that make it a start, a figure of speech or a step in a story.
_NOT_A_DUE_DATE = re.compile(
    r"\b(?:since|from|as of|effective|starting|after|no|a|better|brighter|the|than|version)"
    r"(?: on| in)? $"
)
_DEADLINE_LEAD = re.compile(r"\b(?:by|until|till|through|before)(?: the)? $")

_NOW_TERMS = ("currently", "presently", "moment", "now", "middle", "temporarily")
_NOW = _any_of("currently|presently|at the moment|right now|in the middle of|temporarily")
_PASSING = _any_of(
    "debugging|troubleshooting|fixing|investigating|refactoring|migrating|deploying|reviewing"
    "|rebasing|testing|drafting|implementing|waiting (?:for|on)|blocked|stuck|failing|broken"
    "|(?:is|are) down|offline|sick|(?:a|the) (?:cold|flu|fever|headache)|packing|visiting"
    "|on (?:vacation|holiday|a (?:\\w+ )?trip|a call|the train|branch)|out of (?:office|town)"
    "|at the airport|in a meeting|hungry|working on (?:\\S+ ){0,4}"
    "(?:bug|fix|issue|ticket|pr|pull request|branch|feature|task|migration|refactor|tests?)"
)


def outdated_reason(text: str, written: date | None, today: date) -> str | None:
    """Why this text's time is over, or `None`."""
    if len(text) > _LONGEST:
        return None
    lowered = text.replace("İ", "I").replace("’", "'").lower()
    found = list(mentions(lowered, written))
    if any((today - mention.last_day).days < GRACE_DAYS for mention in found):
        return None  # Part of it is still to come.
    for mention in sorted(found, key=lambda mention: mention.last_day, reverse=True):
        if _looks_ahead(mention, text, lowered):
            phrase = text[mention.start : mention.end]
            if phrase in mask(text):
                return _date_reason(phrase, mention.last_day, today)
    if written and (today - written).days >= PASSING_DAYS:
        for now in _NOW.finditer(lowered):
            clause = _clause(text, lowered, *now.span())
            if _PASSING.search(clause) and not (_LASTING.search(clause) or _was(clause)):
                return f'"{now[0]}" meant {written}, {(today - written).days} days ago'
    return None


class OutdatedRule(Rule):
    kind = "outdated"

    def __init__(self, evidence: Evidence) -> None:
        super().__init__(evidence)
        self._today = to_datetime(evidence.now).date()

    def suspects(self, sieve: Sieve) -> list[int]:
        return self.evidence.positions(rows_with_dates(sieve) | sieve.holding(_NOW_TERMS))

    def judge(self, position: int) -> str | None:
        record = self.evidence.records[position]
        written = written_at(record)
        if written is not None and written > self.evidence.now:
            return None  # One of the two clocks is wrong.
        day = to_datetime(written).date() if written else None
        return outdated_reason(record.content, day, self._today)


def _looks_ahead(mention: Mention, text: str, lowered: str) -> bool:
    """Whether the text speaks of this date as still to come."""
    before = lowered[max(mention.start - 20, 0) : mention.start]
    clause = _clause(text, lowered, mention.start, mention.end)
    planned = bool(_PLAN.search(clause))
    if mention.outlook is Outlook.AHEAD:
        expected = True
    elif _was(clause) if planned else _PAST.search(clause):
        return False
    elif mention.outlook is Outlook.AROUND:
        expected = planned or bool(_EVENT.search(clause) or _UNDER_WAY.search(clause))
    elif mention.outlook is Outlook.SPAN:
        expected = planned or bool(_UNDER_WAY.search(clause))
    else:
        expected = planned or bool(_EVENT.search(clause) or _DEADLINE_LEAD.search(before))
    if not expected or _LASTING.search(clause) or _is_title(mention, text):
        return False
    by_the_day = mention.outlook is Outlook.NAMED and before.endswith("the ")
    return by_the_day or not _NOT_A_DUE_DATE.search(before)


def _was(clause: str) -> bool:
    return bool(_TOLD_AS_PAST.search(clause))


def _clause(text: str, lowered: str, start: int, end: int) -> str:
    opens = max((gap.end() for gap in _CLAUSE_BREAK.finditer(text, 0, start)), default=0)
    closes = _CLAUSE_BREAK.search(text, end)
    return lowered[opens : closes.start() if closes else None].strip()


def _is_title(mention: Mention, text: str) -> bool:
    """Whether the words are quoted or are part of a name: Edge of Tomorrow, USA Today."""
    if any(q.start() < mention.start and mention.end < q.end() for q in _QUOTED.finditer(text)):
        return True
    if mention.outlook is Outlook.NAMED or not text[mention.start : mention.end].istitle():
        return False
    mid_sentence = re.search(r"\w $", text[: mention.start])
    return bool(mid_sentence or re.match(r" [A-Z][a-z]+ [A-Z]|, and T", text[mention.end :]))


def _date_reason(phrase: str, day: date, today: date) -> str:
    ago = f"{(today - day).days} days ago"
    return f"{day} was {ago}" if phrase == str(day) else f'"{phrase}" meant {day}, {ago}'
