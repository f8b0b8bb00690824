"""The rules for junk in the order in which they are tried, each with its reason and strength."""

from collections.abc import Callable
from typing import NamedTuple

from memgc_core.flags.junk import residue, talk
from memgc_core.flags.junk.wording import Wording, read_wording
from memgc_core.text.lexicon import Lexicon

_LONGEST = 600
"""In characters. A longer text that starts like junk may well go on to say something."""


class Junk(NamedTuple):
    reason: str
    strength: float
    needs_isolation: bool = False
    """Whether a heading or neighbouring lines could give such a text its meaning."""
    group: str = ""
    """The title under which all such texts of one file are decided at once."""
    addressees: frozenset[str] = frozenset()
    """For small talk, whom it was said to."""


SESSION_HEADER = Junk("is a session's header", 0.95, group="Session headers")
WRAPPED = Junk("is wrapped in a channel's or pipeline's fields", 0.9)
_EMPTY = Junk("is empty", 0.99)
_WORDLESS = Junk("holds no words", 0.95)
_ENVELOPE = Junk("is a channel's envelope with no message", 0.97, group="Channel envelopes")
_STAGED = Junk("is a pipeline's staged candidate", 0.95, group="Staged candidates")
_REFUSAL = Junk("is an extractor's refusal, not a fact", 0.95)

_BY_LAYOUT: list[tuple[Callable[[str, Lexicon], bool], Junk]] = [
    (residue.matches("dummy_text"), Junk("is a placeholder", 0.9, True)),
    (residue.matches("unfilled"), Junk("is a template that was never filled in", 0.9)),
    (residue.matches("session_header"), SESSION_HEADER),
    (residue.matches("trace"), Junk("is residue from the agent's pipeline", 0.95)),
    (residue.matches("declining"), _REFUSAL),
    (residue.is_json_fragment, Junk("is a fragment of JSON, not a statement", 0.9, True)),
    (residue.is_heading, Junk("is a heading with nothing under it", 0.8, True)),
]
_WordingRules = list[tuple[Callable[[Wording], bool], Junk]]
_SPOKEN: _WordingRules = [
    (talk.is_refusal, _REFUSAL),
    (talk.is_chat, Junk("is chat filler", 0.9, True)),
]
_SMALL_TALK: _WordingRules = [
    (talk.is_courtesy, Junk("is small talk: thanks, praise or good wishes", 0.9)),
    (talk.is_question, Junk("records a question, and no answer", 0.85)),
    (talk.is_reaction, Junk("is small talk: a reaction to the other speaker", 0.85)),
    (talk.is_exchange, Junk("is small talk: an exchange of courtesies", 0.7)),
    (talk.is_pleasantry, Junk("is small talk between the speakers", 0.8)),
]
_VACUOUS: _WordingRules = [
    (talk.is_about_the_talk, Junk("says that there was talk, and not what was said", 0.85)),
    (talk.is_empty_remark, Junk("is a remark about nothing in particular", 0.7, True)),
    (talk.is_platitude, Junk("is a platitude", 0.7, True)),
    (talk.is_fragment, Junk("does not say what it is about", 0.7, True)),
    (talk.is_bare_date, Junk("is a date and nothing else", 0.8, True)),
]


def junk_reason(text: str, lexicon: Lexicon) -> str | None:
    """Why this text, read by itself, states nothing; or `None` if it may state something."""
    junk = judge(text, lexicon, frozenset())
    return junk.reason if junk else None


def judge(text: str, lexicon: Lexicon, partners: frozenset[str]) -> Junk | None:
    """`partners` are the names, in lower case, of those known to be a party to the talk."""
    if not any(map(str.isalnum, text)):
        return _WORDLESS if text.strip() else _EMPTY
    message = residue.unwrapped(text, lexicon)
    if not any(map(str.isalnum, message)):
        return _ENVELOPE
    if residue.is_staged_candidate(message, lexicon):
        return _STAGED
    if len(message) > _LONGEST:
        return None
    line = residue.plain_line(message)
    by_layout = next((junk for fits, junk in _BY_LAYOUT if fits(line, lexicon)), None)
    junk = by_layout or _by_wording(read_wording(message, lexicon, partners))
    # A pipeline tore a wrapped text from its place, so its new neighbours do not explain it.
    return junk._replace(needs_isolation=False) if junk and message != text.strip() else junk


def _by_wording(text: Wording) -> Junk | None:
    def first(rules: _WordingRules) -> Junk | None:
        return next((junk for applies, junk in rules if applies(text)), None)

    if (junk := first(_SPOKEN)) or talk.may_be_knowledge(text):
        return junk
    if junk := first(_SMALL_TALK):
        return junk._replace(addressees=text.names)
    return first(_VACUOUS)
