"""Whether a text speaks of a time as still to come, or of a state that will soon pass."""

import re
from datetime import date

from memgc_core.text.claims import Claim, Tense, read_claims
from memgc_core.text.lexicon import Lexicon
from memgc_core.text.time import Mention, When
from memgc_core.text.tokens import classes_of, in_place

_QUOTED = re.compile(r"""["“][^"”]*["”]|`[^`]*`|(?<!\w)'[^']+'(?!\w)""")
_CLAUSE_CLASSES = ("stop", "break")


class Outlook:
    """One time of a text, with the words of its clause before and after it."""

    def __init__(self, mention: Mention, text: str, lexicon: Lexicon) -> None:
        self._mention, self._text, self._lexicon = mention, text, lexicon
        cuts = [(m.start(), m.end()) for m in re.finditer("\n", text)]
        cuts += [
            (start, end)
            for token, start, end in lexicon.spans(text)
            if not token.classes.isdisjoint(_CLAUSE_CLASSES)
        ]
        opens = max((end for _, end in cuts if end <= mention.start), default=0)
        closes = min((start for start, _ in cuts if start >= mention.end), default=len(text))
        self._clause = text[opens:closes]
        self._before = in_place(text[opens : mention.start]).lstrip()
        self._after = in_place(text[mention.end : closes])

    def looks_ahead(self, written: date | None) -> bool:
        """Whether something was expected at that time."""
        mention = self._mention
        if mention.when in (When.NAMED, When.DATED):
            ahead = self._is_due_date(written)
        else:
            ahead = self._is_plan() and not self._is_name() and not self._is_label()
        return (
            ahead
            and (mention.when is When.AHEAD or not self._is_past())
            and not self._says("recurs", self._before, self._after)
            and not any(q.start() < mention.start < q.end() for q in _QUOTED.finditer(self._text))
        )

    def is_passing_state(self) -> bool:
        """Whether a word such as "currently" ties a short-lived state to the time of writing."""
        clause = in_place(self._clause).strip()
        is_passing = self._says("passing_state", clause) and not self._says("recurs", clause)
        return self._mention.when is When.NOW and is_passing and not self._is_past()

    def dates_the_statement(self) -> bool:
        """Whether it says when the text was true, as in "As of 2 March 2026, …"."""
        before = in_place(self._text[: self._mention.start])
        return self._mention.when is When.DATED and self._says("leads_to_stamp", before)

    def _is_label(self) -> bool:
        """Whether it names a view, an option or a heading: "the Today tab", "--today"."""
        if self._mention.when is not When.AROUND:
            return False
        before = in_place(self._text[: self._mention.start])
        after = in_place(self._text[self._mention.end :])
        return self._says("leads_to_label", before) or self._says("follows_a_label", after)

    def _says(self, pattern: str, *texts: str) -> bool:
        return any(map(self._lexicon.pattern(pattern).search, texts))

    def _is_plan(self) -> bool:
        when, clause = self._mention.when, f"{self._before}_{self._after}"
        if when not in (When.AHEAD, When.AROUND, When.SPAN):
            return False
        if self._says("leads_to_figure_of_speech", self._before):
            return False
        if when is When.AHEAD:
            return True
        if self._says("intends", clause) or self._says("occasion", clause):
            elsewhere = self._lexicon.pattern("counts_from_elsewhere").match(self._after)
            return not (when is When.SPAN and elsewhere)
        # "Sessions expire in 30 days" is a standing rule, where "expires today" is not.
        is_due = self._says("is_bound_to", clause) or self._says("has_one", self._before)
        return when is When.AROUND and is_due

    def _is_due_date(self, written: date | None) -> bool:
        """Whether it is the day of something expected, and not the day on which it was noted."""
        before = self._before
        is_limit = self._says("leads_to_limit", before)
        if self._says("leads_to_start", before):
            return False
        if not is_limit and not self._says("leads_to_day", before):
            return False
        last_day = self._mention.last_day(written)
        # The day of writing itself mostly dates the statement.
        is_intended = self._says("intends", before) and (is_limit or last_day != written)
        if is_intended or self._says("is_bound_to", before):
            return True
        was_to_come = bool(written and last_day and last_day > written)
        return was_to_come and (is_limit or self._says("occasion", before))

    def _is_past(self) -> bool:
        """Whether the claim that holds the time is in the past tense, and sets no later time."""
        is_to_come = "future" in classes_of(self._lexicon.tokens(self._before))
        if is_to_come or self._says("sets_a_time", self._before):
            return False
        claims = read_claims(self._clause, self._lexicon)
        holding = [claim for claim in claims if self._is_in(claim)] or claims
        return bool(holding) and holding[0].tense in (Tense.PAST, Tense.PERFECT)

    def _is_in(self, claim: Claim) -> bool:
        return any(token.text == self._mention.value for token in claim.tokens + claim.condition)

    def _is_name(self) -> bool:
        """Edge of Tomorrow, USA Today, Tomorrow Never Dies."""
        text, mention = self._text, self._mention
        if not text[mention.start : mention.end].istitle():
            return False
        mid_sentence = re.search(r"\w $", text[: mention.start])
        return bool(mid_sentence or re.match(r" [A-Z][a-z]+ [A-Z]|, \w+ T", text[mention.end :]))
