"""Text that states nothing: what extractors, chats and pipelines leave behind."""

import re

from memgc_core.flags.rule import Rule
from memgc_core.flags.sieve import Sieve


def _terms(text: str) -> frozenset[str]:
    return frozenset(text.split())


_LONGEST = 600
"""In characters. A longer text that starts like junk may well go on to say something."""
_STUB_WORDS = 2
_PLACEHOLDERS = _terms(
    """none null nil nan undefined n/a na unknown empty blank todo tbd placeholder test testing
    asdf foo bar string true false content memory memories fact facts text summary output"""
) | {"object object", "no content", "no data", "no response", "test memory", "test message"}

_HEADING = re.compile(r"#{1,6} +(.+)|\*\*([^*]+)\*\*:?|(.+):|(.+)\n[=-]{3,}")
_STATES_SOMETHING = re.compile(
    r"\b(?:is|are|was|has|have|uses?|prefers|likes|loves|hates|lives|works|must|never|always"
    r"|not|no|don't|avoid|allergic)\b|[:=] ?\S|\.$"
)
_INTRODUCTION = re.compile(
    r"(?:(?:sure|okay|certainly)[,!.] )?(?:here|below|the following|based on)\b"
)

_JSON_START = re.compile(
    r'[{}\]]|\[\s*(?:[\[\]{"]|$)|"[\w -]+"\s*:\s*(?:["\[{\d]|true|false|null|$)'
)
_JSON_KEY = re.compile(r"""["'][\w -]+["']\s*:""")
_JSON_STRING = re.compile(r""""(?:[^"\\]|\\.)*(?:"|$)|'[^']*'""")
_JSON_LITERAL = re.compile(r"\b(?:true|false|null|none)\b")
_FENCE = re.compile(r"^```\w*|```$")

# Each pattern is matched from the start of the text, and only if the text has one of its cues.
_SAVING = r"(?:sav|stor|remember|extract|record|memori[sz]|retain|add|not|keep|updat)(?:e|ed|ing)?"
_MATTER = r"(?:facts?|information|info|memory|memories|details|preferences|content|updates?|data)"
_APT = (
    r"(?:(?:new|relevant|useful|important|personal|specific|significant|notable|durable|lasting"
    r"|additional|meaningful|long-term|salient|user|factual|memorable|extractable|further|or),? )"
)
_IN_CHAT = (
    r"(?: (?:about the user|here|yet|so far|at this time|to (?:long-term )?memory|(?:in|from) "
    r"(?:th\w+|your) (?:\w+ )?(?:conversation|message|text|input|exchange|chat|session|turn)s?))*"
)
_FOUND = r"(?:found|extracted|provided|shared|identified|detected|available|needed|mentioned)"
_WORTH = rf"(?:worth|to|to be|that (?:needs to|should) be) {_SAVING}"
_REFUSAL_CUES = _terms(
    """nothing anything fact facts information info memory memories details preferences content
    update updates data ai assist request sorry apologize"""
)
_REFUSAL = re.compile(
    r"(?:(?:(?:i'm |i am )?sorry|i apologize|unfortunately|based on [\w ]{1,40}),? (?:but )?)?"
    rf"(?:(?:(?:there (?:is|are|was|were)|there's|i found|i have|i see) )?(?:no {_APT}*{_MATTER}"
    rf"|nothing(?: {_APT}*(?:new|relevant|useful|notable|important|significant|of note))?)"
    rf"(?: (?:(?:was|were|is|are|could be) )?{_FOUND}| {_WORTH}| to report)*{_IN_CHAT}"
    rf"|(?:i |(?:th\w+ )(?:\w+ )?(?:conversation|message|text|input|exchange|chat) )?"
    r"(?:could ?n[o']t|can ?n?[o']t|(?:did|do|does) ?n[o']t|(?:was |am )?unable to) "
    rf"(?:find|extract|identify|contain|detect|see|have) (?:(?:any |enough )?{_APT}*{_MATTER}"
    rf"(?: or {_MATTER})?|anything(?: new| relevant| useful| notable| important)?)"
    rf"(?:{_IN_CHAT} {_WORTH})?{_IN_CHAT}"
    rf"|(?:th\w+ )(?:conversation|message|text|input) contains (?:no {_APT}*{_MATTER}|nothing)"
    rf"(?: {_WORTH})?"
    rf"|(?:the )?user (?:did|has) ?n[o']t (?:share|provide|mention)\w* any {_APT}*{_MATTER}"
    rf"{_IN_CHAT}"
    r"|i(?: can ?n?[o']t|'m unable to| am unable to) (?:help|assist|comply) with (?:that|this|your)"
    r"(?: request)?|as an ai(?: language model| assistant| model)?,? i\b.*)"
    r"[.!]*"
)

_RESIDUE_CUES = _terms(
    """heartbeat reply traceback error exception assistant tool function think thinking endoftext
    im system lorem truncated conversation successfully current noop cron user"""
) - {"user"}
_RESIDUE = re.compile(
    r"(?:\W*(?:heartbeat[_ ]ok|no_reply|noop|truncated|(?:start|end) of conversation)\W*"
    r"|(?:heartbeat|cron job)(?: check)?:? (?:ok|completed?|passed|ran|received)\b[^a-z]*"
    r"(?:successfully|at [\dtz:. -]+)?\W*"
    r"|traceback \(most recent call last\).*"
    r"|error(?: code)?: (?:\d{3}\b|rate limit|request|failed|timeout|connection|invalid)[^.;]*\.?"
    r"|</?(?:think|thinking|tool_\w+|function_\w+|system-reminder)>.*"
    r"|<\|(?:im_\w+|endoftext)\|>.*|\[(?:tool|function)[ _](?:call|result|use|output)\b.*"
    r"|(?:system: )?you are an? (?:helpful|friendly|ai)(?: \w+)? assistant\b.*"
    r"|lorem ipsum\b.*"
    r"|memory (?:saved|stored|updated|added) successfully\W*"
    r"|(?:the )?current (?:date and time|date|time)(?: is|:) [\w ,:/+-]{0,25}\d[\w ,:/+-]{0,15}\.?)",
    re.DOTALL,
)

_FILLER_OPENERS = _terms(
    """ok okay k sure thanks thank thx hi hello hey yes yeah yep no nope great cool nice good got
    sounds alright all understood noted certainly absolutely of lol haha hmm bye goodbye see you
    let is how hope happy glad perfect awesome will have sorry please feel that anything i user
    assistant the"""
)
_PLEASANTRY = (
    r"(?:ok(?:ay)?|k|sure(?: thing)?|(?:thanks|thank you|thx)(?: (?:so|very) much| a lot| again)?"
    r"(?: for (?:sharing(?: that)?|(?:your|the) help|letting me know|asking|the update))?"
    r"|(?:hi|hello|hey)(?: there)?|yes|yeah|yep|no(?: problem| worries)?|nope|cool|nice|perfect"
    r"|great(?: question)?|awesome|good (?:morning|afternoon|evening|night|to know)|got it"
    r"|sounds (?:good|great)(?: to me)?|alright|all right|understood|noted|certainly|absolutely"
    r"|of course|lol|haha|hmm|bye|goodbye|see you(?: later| soon| tomorrow)?|you're welcome|will do"
    r"|(?:please |feel free to )?let me know if (?:you (?:need|have)|there's|there is|i can)"
    r"(?: (?:any|anything|else|more|other|further|help|questions|with|i|can|assistance))+"
    r"|(?:is there )?anything else(?: i can (?:help|assist)(?: you)? with)?(?: today)?"
    r"|how (?:can|may) i (?:help|assist)(?: you)?(?: today)?|how are you(?: doing)?(?: today)?"
    r"|(?:i )?hope (?:this|that) helps|(?:i'm |i'd be |i am )?(?:happy|glad) to help(?: with that)?"
    r"|i can help(?: you)? with that|glad i could help|have a (?:good|great|nice) day|sorry"
    r"|i(?:'ll| will) (?:remember that|keep that in mind)|i see|i understand|that makes sense"
    r"|that(?:'s| is| sounds) (?:great|good|interesting))"
)
_SMALL_TALK = (
    r"(?:(?:said|says|replied) \W?(?:hi|hello|hey|thanks|thank you|ok|okay|goodbye|bye|yes"
    r"|good morning)\W?|(?:greeted|thanked|acknowledged)(?: the)?(?: assistant| user| message)?"
    r"|asked how (?:it|the assistant) (?:is|was)(?: doing)?|offered (?:to )?help"
    r"|(?:started|ended|initiated) (?:a|the) (?:new )?(?:conversation|chat))"
)
_FILLER = re.compile(
    rf"(?:(?:user|assistant): )?(?:{_PLEASANTRY}\b\W*)++"
    rf"|(?:the )?(?:user|assistant) {_SMALL_TALK}(?: and {_SMALL_TALK})?\W*"
)
# Openers that most real memories share count only beside one of these.
_COMMON_OPENERS = _terms("i the user assistant that")
_FILLER_CUES = (_FILLER_OPENERS - _terms("i the user that of is have all will no you")) | _terms(
    """help helps remember mind understand sense interesting greeted thanked acknowledged started
    ended initiated welcome course no do day right else"""
)


def junk_reason(text: str) -> str | None:
    """Why this text states nothing, or `None` if it may state something."""
    if not any(map(str.isalnum, text)):
        return "holds no words" if text.strip() else "is empty"
    if len(text) > _LONGEST:
        return None
    lowered = text.strip().lower().replace("’", "'")
    line = " ".join(lowered.split())
    if line.strip("[]()<>{}\"'`*.!-_ ") in _PLACEHOLDERS and len(line.split()) <= _STUB_WORDS:
        return "is a placeholder"
    if line[0] in '{}[]"`' and _is_json_fragment(_FENCE.sub("", line).strip()):
        return "is a fragment of JSON or code, with no statement"
    if _REFUSAL.fullmatch(line):
        return "is an extractor's refusal, not a fact"
    if _RESIDUE.fullmatch(line):
        return "is residue from the agent's pipeline"
    if _FILLER.fullmatch(line):
        return "is chat filler"
    return "is a heading with nothing under it" if _is_heading(lowered) else None


class JunkRule(Rule):
    kind = "junk"

    def suspects(self, sieve: Sieve) -> list[int]:
        return self.evidence.positions(
            (sieve.word_counts <= _STUB_WORDS)
            | sieve.first_word(lambda word: not word[0].isalnum())
            | sieve.last_word(lambda word: word[-1] in ":=-")
            | sieve.holding(_REFUSAL_CUES | _RESIDUE_CUES)
            | (sieve.opening_with(_FILLER_OPENERS) & sieve.holding(_FILLER_CUES))
        )

    def judge(self, position: int) -> str | None:
        return junk_reason(self.evidence.records[position].content)


def _is_heading(text: str) -> bool:
    heading = _HEADING.fullmatch(text)
    if not heading or not heading.lastindex:
        return False
    title = heading[heading.lastindex]
    if text.endswith(":") and _INTRODUCTION.match(title):
        return len(title.split()) <= 15
    return len(title.split()) <= 5 and len(title) <= 50 and not _STATES_SOMETHING.search(title)


def _is_json_fragment(text: str) -> bool:
    """Whether it is JSON and nothing else, and is broken off or empty of values."""
    if not text:
        return True
    if not _JSON_START.match(text):
        return False
    outside = _JSON_STRING.sub("", text)
    if re.search(r"[^\W\d]{2}", _JSON_LITERAL.sub("", outside)):
        return False  # A sentence that quotes some JSON.
    whole = text[0] in "{[" and all(outside.count(a) == outside.count(b) for a, b in ("{}", "[]"))
    values = _JSON_LITERAL.sub("", _JSON_KEY.sub("", text))
    return not whole or not any(map(str.isalnum, values))
