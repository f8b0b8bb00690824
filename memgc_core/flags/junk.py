"""Text that states nothing: what extractors, chats and pipelines leave behind."""

import re

from memgc_core.flags.rule import Rule, lower_in_place
from memgc_core.flags.stock_phrases import FILLER, REFUSAL, RESIDUE, rows_with_stock_phrases
from memgc_core.text.prefilter import Prefilter

_LONGEST = 600
"""In characters. A longer text that starts like junk may well go on to say something."""
_STUB_WORDS = 2
_PLACEHOLDER = re.compile(
    r"[\[(<\"'`*]*(?:none|null|nil|nan|undefined|n/a|unknown|empty|blank|todo|tbd|placeholder"
    r"|test(?:ing)?(?: ?\d+| memory| message)?|asdf|foo|string|true|false|content|memory|facts"
    r"|object object|no (?:content|data|response|changes?))[\])>\"'`*.!]*"
)

_HEADING = re.compile(r"#{1,6} +(.+)|\*\*([^*]+)\*\*:?|(.+):|(.+)\n[=-]{3,}")
_STATES_SOMETHING = re.compile(
    r"\b(?:is|are|was|has|have|uses?|prefers?|likes|loves|hates|lives|works|must|never|always"
    r"|not|no|don't|avoid|allergic|run|keep|only)\b|[:=] ?\S|[.!]$"
)
_INTRODUCTION = re.compile(r"(?:\w+[,!.] )?(?:here|below|the following|based on)\b")

_JSON_START = re.compile(r'[{}\]]|\[\s*(?:[\[\]{"]|$)|"[\w -]+"\s*:.*(?:[]["{},:]|null)$')
_JSON_KEY = re.compile(r"""["'][\w -]+["']\s*:""")
_JSON_STRING = re.compile(r""""(?:[^"\\]|\\.)*(?:"|$)|'[^']*'""")
_JSON_LITERAL = re.compile(r"\b(?:true|false|null|none)\b")
_PIPELINE_KEY = re.compile(
    r"""["'](?:facts|memor(?:y|ies)|event|tool_\w+|arguments|finish_reason|error|status)["']\s*:"""
    r"""|["']role["']\s*:\s*["'](?:user|assistant|system|tool)["']"""
)
_FENCE = re.compile(r"^```\w*|```$")


def junk_reason(text: str) -> str | None:
    """Why this text states nothing, or `None` if it may state something."""
    if not any(map(str.isalnum, text)):
        return "holds no words" if text.strip() else "is empty"
    if len(text) > _LONGEST:
        return None
    lowered = lower_in_place(text.strip()).replace("’", "'")
    line = " ".join(lowered.split())
    if _PLACEHOLDER.fullmatch(line):
        return "is a placeholder"
    if line[0] in '{}[]"`' and _is_json_fragment(_FENCE.sub("", line).strip()):
        return "is a fragment of JSON, not a statement"
    if REFUSAL.fullmatch(line):
        return "is an extractor's refusal, not a fact"
    if RESIDUE.fullmatch(line):
        return "is residue from the agent's pipeline"
    if FILLER.fullmatch(line):
        return "is chat filler"
    return "is a heading with nothing under it" if _is_heading(lowered) else None


class JunkRule(Rule):
    kind = "junk"

    def suspects(self, prefilter: Prefilter) -> list[int]:
        return self.evidence.positions(
            (prefilter.word_counts <= _STUB_WORDS)
            | prefilter.first_word(lambda word: not word[0].isalnum())
            | prefilter.last_word(lambda word: word[-1] in ":=-")
            | rows_with_stock_phrases(prefilter)
        )

    def judge(self, position: int) -> str | None:
        return junk_reason(self.evidence.records[position].content)


def _is_heading(text: str) -> bool:
    heading = _HEADING.fullmatch(text) if text[0] in "#*" or text[-1] in ":=-" else None
    if not heading or not heading.lastindex:
        return False
    title = heading[heading.lastindex]
    if text.endswith(":") and _INTRODUCTION.match(title):
        return len(title.split()) <= 15
    return len(title.split()) <= 5 and len(title) <= 50 and not _STATES_SOMETHING.search(title)


def _is_json_fragment(text: str) -> bool:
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
    envelope = _PIPELINE_KEY.search(text) and not re.search(r"\w \w+ \w", values)
    only_pipeline_keys = len(_PIPELINE_KEY.findall(text)) * 2 >= len(_JSON_KEY.findall(text))
    return bool(envelope and only_pipeline_keys) or not any(map(str.isalnum, values))
