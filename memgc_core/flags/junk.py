"""Text that states nothing: what extractors, chats and pipelines leave behind."""

import re

from memgc_core.flags.rule import Rule
from memgc_core.text.lexicon import Lexicon
from memgc_core.text.prefilter import Prefilter, Rows
from memgc_core.text.tokens import in_place

_LONGEST = 600
"""In characters. A longer text that starts like junk may well go on to say something."""
_STUB_WORDS = 2

_HEADING = re.compile(r"#{1,6} +(.+)|\*\*([^*]+)\*\*:?|(.+):|(.+)\n[=-]{3,}")

_JSON_START = re.compile(r'[{}\]]|\[\s*(?:[\[\]{"]|$)|"[\w -]+"\s*:.*(?:[]["{},:]|null)$')
_JSON_KEY = re.compile(r"""["'][\w -]+["']\s*:""")
_JSON_STRING = re.compile(r""""(?:[^"\\]|\\.)*(?:"|$)|'[^']*'""")
_JSON_LITERAL = re.compile(r"\b(?:true|false|null|none)\b")
_FENCE = re.compile(r"^```\w*|```$")


def junk_reason(text: str, lexicon: Lexicon) -> str | None:
    """Why this text states nothing, or `None` if it may state something."""
    if not any(map(str.isalnum, text)):
        return "holds no words" if text.strip() else "is empty"
    if len(text) > _LONGEST:
        return None
    lowered = in_place(text.strip())
    line = " ".join(lowered.split())
    if lexicon.pattern("placeholder").fullmatch(line):
        return "is a placeholder"
    if line[0] in '{}[]"`' and _is_json_fragment(_FENCE.sub("", line).strip(), lexicon):
        return "is a fragment of JSON, not a statement"
    if lexicon.pattern("refusal").fullmatch(line):
        return "is an extractor's refusal, not a fact"
    if lexicon.pattern("residue").fullmatch(line):
        return "is residue from the agent's pipeline"
    if lexicon.pattern("chat_filler").fullmatch(line):
        return "is chat filler"
    return "is a heading with nothing under it" if _is_heading(lowered, lexicon) else None


class JunkRule(Rule):
    kind = "junk"

    def suspects(self, prefilter: Prefilter) -> list[int]:
        return self.evidence.positions(
            (prefilter.word_counts <= _STUB_WORDS)
            | prefilter.first_word(lambda word: not word[0].isalnum())
            | prefilter.last_word(lambda word: word[-1] in ":=-")
            | _rows_with_stock_phrases(prefilter, self.evidence.lexicon)
        )

    def judge(self, position: int) -> str | None:
        return junk_reason(self.evidence.records[position].content, self.evidence.lexicon)


def _rows_with_stock_phrases(prefilter: Prefilter, lexicon: Lexicon) -> Rows:
    """At least the rows that match, but for those that open with punctuation or have two words."""
    words = lexicon.words
    return (
        prefilter.holding(words("junk_sign"))
        | (prefilter.holding(words("junk_matter")) & prefilter.holding(words("junk_lack")))
        | prefilter.holding_after(words("junk_refusing"), words("junk_refused"), within=2)
        | prefilter.holding_after(words("junk_lead"), words("junk_led"), within=1)
        | prefilter.made_of(re.findall("[a-z]+", lexicon.pattern("chat_filler").pattern))
    )


def _is_heading(text: str, lexicon: Lexicon) -> bool:
    heading = _HEADING.fullmatch(text) if text[0] in "#*" or text[-1] in ":=-" else None
    if not heading or not heading.lastindex:
        return False
    title = heading[heading.lastindex]
    if text.endswith(":") and lexicon.pattern("introduction").match(title):
        return len(title.split()) <= 15
    return (
        len(title.split()) <= 5
        and len(title) <= 50
        and not lexicon.pattern("states_something").search(title)
    )


def _is_json_fragment(text: str, lexicon: Lexicon) -> bool:
    """Whether it is JSON alone, and is broken off, empty of values or a pipeline's own message."""
    if not text:
        return True
    if not _JSON_START.match(text):
        return False
    outside = _JSON_STRING.sub("", text)
    if re.search(r"[^\W\d]{2}", _JSON_LITERAL.sub("", outside)):
        return False  # A sentence that quotes some JSON.
    whole = text[0] in "{[" and all(outside.count(a) == outside.count(b) for a, b in ("{}", "[]"))
    if not whole:
        return True
    values = _JSON_KEY.sub("", text).replace("null", "")
    # Some stores keep real memories as JSON, so an envelope is junk only with no sentence in it.
    envelope = lexicon.pattern("pipeline_key").search(text) and not re.search(r"\w \w+ \w", values)
    only_pipeline_keys = len(lexicon.pattern("pipeline_key").findall(text)) * 2 >= len(
        _JSON_KEY.findall(text)
    )
    return bool(envelope and only_pipeline_keys) or not any(map(str.isalnum, values))
