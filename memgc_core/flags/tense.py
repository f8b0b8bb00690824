"""Whether an English text speaks of a time as still to come, or of a state that will soon pass.

Functions take the text and its `lower_in_place`, since capitals tell names from plain words.
"""

import re
from datetime import date

from memgc_core.flags.dates import Mention, Outlook
from memgc_core.text.prefilter import Prefilter, Rows


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{words})\b", re.ASCII)


_CLAUSE_BREAK = re.compile(r"[.!?](?= [A-Z])|[;\n]| (?:but|because|although|so) |, and ")
_QUOTED = re.compile(r"""["“][^"”]*["”]|`[^`]*`|(?<!\w)'[^']+'(?!\w)""")
_LASTING = _any_of(
    "every|each|daily|weekly|monthly|yearly|annually|always|usually|often|never|typically"
    r"|whenever|recurring|birthdays?|bday|turn(?:s|ing)? \d+|anniversary|born|means"
    "|(?:mon|tues|wednes|thurs|fri|satur|sun|week)days"
)
_TENSE = _any_of(
    r"(?P<present>am|is|are|has|have|will|won't|must|plans?|needs?|wants?|\w+'(?:m|re|ll))"
    "|was|were|had|did|didn't|been|went|got|saw|met|took|made|ran|ate|came|gave|bought|sold|left"
    "|won|lost|began|wrote|sent|spent|paid|told|said|found|felt|flew|drove|built|broke|fell|woke"
    "|slept|became|haven't|hasn't"
    # A participle after "is" or "will be" is no past tense, nor is one that sets a time.
    "|(?<!is )(?<!am )(?<!'m )(?<!are )(?<!be )(?<!ting )(?<!get )"
    "(?!(?:re)?scheduled|booked|planned|expected|postponed|extended)[a-z]{2,}[a-df-z]ed"
)
_INTENT = _any_of(
    r"will|\w+'ll|won't|plans?(?= to| on)|intends?|upcoming|remind|scheduled|appointment|deadline"
    r"|is due(?! to)|(?:am|is|are|\w+'m|\w+'re|s?he's)(?: \w+)? (?!\w*thing)\w{2,}ing"
)
_DUTY = _any_of(
    "plans|planned|booked|rescheduled|postponed|expected|hopes? to|needs? to|ha(?:s|ve) to|must"
    "|due(?! to)|expires?|valid|ends|closes|submit|finish"
)
_EVENT = _any_of(
    "meeting|interview|exam|flight|demo|presentation|surgery|party|wedding|concert|call|trip"
    "|conference|offsite|workshop|dinner|visit|recital"
    "|reservation|launch|release|starts|begins|leaves|flies|sees|meets|moves"
    r"|is (?:in|at|away|off|out|busy|sick)(?= \D)|^\w{2,}ing"
)

# What stands right before a date says what it is a date of.
_LEADS_TO_DAY = re.compile(
    r"(?:\b(?:on|in|for|to|is|of|due|deadline|appointment|expires|ends)|:)(?: the| \w+day,?)? $"
)
_LEADS_TO_LIMIT = re.compile(r"\b(?:by|until|till|through|before)(?: the| \w+day,?)? $")
_LEADS_TO_START = re.compile(r"\b(?:since|from|as of|effective|starting|after)(?: on| in)? $")
_LEADS_TO_FIGURE = re.compile(r"\b(?:no|a|better|brighter|the|than|(?<!end )of) $")
_COUNTS_FROM_ELSEWHERE = re.compile(r" (?:of|after|or less|from(?! now))\b")

NOW = _any_of("currently|presently|temporarily|at the moment|right now|in the middle of")
# Written in whole words, because its prefilter is the set of its words that are not common.
PASSING = re.compile(
    r"(?:^|\b(?:am|is|are|m|re|currently|presently|temporarily|now|of|still|busy) )"
    "(?:debugging|troubleshooting|fixing|investigating|refactoring|migrating|deploying|reviewing"
    "|rebasing|testing|drafting|implementing|waiting (?:for|on)|blocked|stuck|failing|broken|down"
    "|offline|unavailable|sick|packing|visiting|hungry|out of (?:office|town)|in a meeting"
    r"|on (?:vacation|holiday|a (?:\w+ )?trip|a call|the train|branch)|at the airport"
    r"|has (?:a|the) (?:cold|flu|fever|headache)|working on (?:\S+ ){0,4}"
    r"(?:bug|fix|fixing|issue|ticket|pr|pull request|branch|feature|task|migration|refactor))\b",
    re.ASCII,
)
_COMMON = "a am are at currently for has in is m now of on out re still the working"


def looks_ahead(mention: Mention, text: str, lowered: str, written: date | None) -> bool:
    before, after = _clause_around(mention.start, mention.end, text, lowered)
    if mention.outlook in (Outlook.NAMED, Outlook.DATED):
        ahead = _is_due_date(mention, before, lowered, written)
    else:
        ahead = _is_plan(mention, before, after) and not _is_name(mention, text)
    return bool(
        ahead
        and (mention.outlook is Outlook.AHEAD or not _is_past(before, after))
        and not (_LASTING.search(before) or _LASTING.search(after))
        and not any(q.start() < mention.start < q.end() for q in _QUOTED.finditer(text))
    )


def passing_state(text: str, lowered: str) -> str | None:
    """The words that tie a short-lived state to the time of writing: "currently"."""
    for now in NOW.finditer(lowered):
        before, after = _clause_around(*now.span(), text, lowered)
        clause = before + now[0] + after
        if PASSING.search(clause) and not _LASTING.search(clause) and not _is_past(before, ""):
            return now[0]
    return None


def rows_with_passing_states(prefilter: Prefilter) -> Rows:
    """At least the rows in which `passing_state` finds something."""
    says_now = prefilter.holding(["currently", "presently", "temporarily"])
    says_now |= prefilter.holding_after(["the", "right"], ["moment", "middle", "now"], within=1)
    return says_now & prefilter.holding(
        set(re.findall("[a-z]+", PASSING.pattern)) - set(_COMMON.split())
    )


def _is_plan(mention: Mention, before: str, after: str) -> bool:
    if _LEADS_TO_FIGURE.search(before):
        return False
    if mention.outlook is Outlook.AHEAD:
        return True
    clause = f"{before}_{after}"
    if _INTENT.search(clause) or _EVENT.search(clause):
        return not (mention.outlook is Outlook.SPAN and _COUNTS_FROM_ELSEWHERE.match(after))
    # "Sessions expire in 30 days" is a standing rule, where "expires today" is not.
    return mention.outlook is Outlook.AROUND and bool(_DUTY.search(clause) or "has a " in before)


def _is_due_date(mention: Mention, before: str, lowered: str, written: date | None) -> bool:
    """Whether it is the day of something expected, and not the day on which a note was taken."""
    if lowered.endswith("day", 0, mention.end):
        before += lowered[mention.start : mention.end].split()[0] + " "  # "on Friday"
    if _LEADS_TO_START.search(before):
        return False
    limit = _LEADS_TO_LIMIT.search(before)
    if not limit and not _LEADS_TO_DAY.search(before):
        return False
    if _INTENT.search(before) or _DUTY.search(before):
        return True
    was_to_come = written is not None and mention.last_day > written
    return was_to_come and bool(limit or _EVENT.search(before))


def _is_past(before: str, after: str) -> bool:
    """The tense of the verb nearest before a time, or else of the first after it."""
    verbs = list(_TENSE.finditer(before))
    verb = verbs[-1] if verbs else _TENSE.search(after)
    return verb is not None and not verb["present"]


def _is_name(mention: Mention, text: str) -> bool:
    """Edge of Tomorrow, USA Today, Tomorrow Never Dies."""
    if not text[mention.start : mention.end].istitle():
        return False
    mid_sentence = re.search(r"\w $", text[: mention.start])
    return bool(mid_sentence or re.match(r" [A-Z][a-z]+ [A-Z]|, and T", text[mention.end :]))


def _clause_around(start: int, end: int, text: str, lowered: str) -> tuple[str, str]:
    opens = max((gap.end() for gap in _CLAUSE_BREAK.finditer(text, 0, start + 1)), default=0)
    closes = _CLAUSE_BREAK.search(text, end)
    return lowered[opens:start].lstrip(), lowered[end : closes.start() if closes else None]
