"""What extractors, chats and pipelines say when they have nothing to say.

Each pattern must match the whole of a text, in lower case and with single spaces.
"""

import re

from memgc_core.text.prefilter import Prefilter, Rows

_APOLOGY = (
    r"(?:(?:(?:i'm |i am )?sorry|i apologize|unfortunately|based on [\w ]{1,40}),? (?:but )?)"
)
_MATTER_TERMS = (
    "facts|fact|information|info|memory|memories|details|preferences|content|updates|data"
)
_APT = (
    "(?:new|relevant|useful|important|personal|specific|significant|notable|durable|lasting|user"
    "|additional|meaningful|long-term|salient|factual|[a-z]+able|further|of note|or)"
)
_MATTER = rf"(?:{_APT},? )*(?:{_MATTER_TERMS})(?: or (?:{_MATTER_TERMS}))?"
_NO_MATTER = (
    r"(?:(?:there (?:is|are|was|were)|there's|found|have|has|see|contains|contained|shared) )?"
    rf"(?:no {_MATTER}|nothing(?: {_APT})*)"
    r"|(?:(?:could|did|do|does|has|was) ?n[o']t(?: able to)?|can(?:'?t| ?not)"
    r"|(?:was |am )?unable to) "
    r"(?:find|extract|identify|contain|detect|see|have|shared?|provided?|mention(?:ed)?) "
    rf"(?:(?:any |enough )?{_MATTER}|anything(?: {_APT})*)"
)
_CHAT = r"(?:th\w+|your) (?:\w+ )?(?:conversation|message|text|input|exchange|chat|session|turn)s?"
_ABOUT_SAVING = (
    r"(?:(?:was|were|is|are|could be) )?"
    r"(?:found|extracted|provided|shared|identified|detected|available|needed|mentioned)"
    r"|(?:worth|to|to be|that (?:needs to|should) be) "
    r"(?:sav|stor|remember|extract|record|memori[sz]|retain|add|not|keep|updat|report)(?:ed?|ing)?"
    r"(?: (?:any )?(?:facts|memories))?"
    rf"|about the user|here|yet|so far|at this time|to (?:long-term )?memory|"
    rf"(?:in|from|for) {_CHAT}"
)
# "I have nothing to keep" and "User has no preferences" are facts, so a person as the subject
# needs a word that shows the talk to be about extraction.
_ABOUT_A_PERSON = (
    r"(?:i|(?:the )?user) (?:\S+ ){0,2}(?:have|has|see) "
    r"(?!.*(?:to (?:save|store|extract|remember)|worth|facts|conversation|enough info))"
)
_A_RULE = r"no (?:(?:personal|user) )?(?:data|preferences)\W*$|no personal \w+\W*$"
REFUSAL = re.compile(
    rf"\W*{_APOLOGY}?(?:(?!{_ABOUT_A_PERSON}|{_A_RULE})"
    rf"(?:(?:i|(?:the )?user|{_CHAT}) )?(?:{_NO_MATTER})"
    rf"(?: (?:{_ABOUT_SAVING}))*(?:, sorry|\. please (?:provide|share|give) [^.]*)?"
    r"|i(?: can(?:'?t| ?not)|'m unable to| am unable to) (?:help|assist|comply) with "
    r"(?:that|this|your)(?: request)?"
    r"|as an ai(?: language model| assistant| model)?,? i (?:can|do|am un|have no).*)"
    r"\W*"
)

RESIDUE = re.compile(
    r"\W*(?:heartbeat[_ ]ok|no_reply|noop|truncated|(?:start|end) of conversation)\W*"
    r"|(?:heartbeat|cron job)(?: check)?:? (?:ok|completed?|passed|ran|received)"
    r"(?: successfully)?(?: at [\dtz:. -]+)?\W*"
    r"|traceback \(most recent call last\).*"
    r"|error(?: code)?: (?:[45]\d\d\b|rate limit|request|failed|timeout|connection|invalid)"
    r"(?!.*\b(?:means|fix(?:ed)?|when|if|because|use)\b)[^.;]*\.?"
    r"|</?(?:think|thinking|tool_\w+|function_\w+|system-reminder)>.*"
    r"|<\|\w+\|>.*|\[/?inst\].*|</?s>"
    r"|\[(?:tool|function)[ _](?:call|result|use|output)\b.*"
    r"|(?:system: )?you are an? (?:helpful|friendly|ai)(?: \w+)? assistant\b.*"
    r"|lorem ipsum\b.*|\{\{? ?\w+ ?\}\}?"
    r"|memory (?:saved|stored|updated|added)(?: successfully)?\W*"
    r"|(?:the )?current (?:date and time|date|time)(?: is|:) [\w ,:/+-]{0,25}\d[\w ,:/+-]{0,15}\.?"
)

# Filler is written in whole words, because its prefilter is the set of words in this pattern.
_PLEASANTRY = (
    r"(?:ok|okay|k|sure(?: thing)?|(?:thanks|thank you|thx)(?: (?:so|very) much| a lot| again)?"
    r"(?: for (?:sharing(?: that)?|(?:your|the) help|letting me know|asking|the update))?"
    r"|(?:hi|hello|hey)(?: there)?|yes|yeah|yep|no(?: problem| worries)?|nope|cool|nice|perfect"
    r"|great(?: question)?|awesome|good (?:morning|afternoon|evening|night|to know)|got it"
    r"|sounds (?:good|great)(?: to me)?|alright|all right|understood|noted|certainly|absolutely"
    r"|of course|lol|haha|hmm|bye|goodbye|see you(?: later| soon| tomorrow)?|you're welcome|will do"
    r"|(?:please |feel free to )?let me know if (?:you (?:need|have)|there's|there is|i can)"
    r"(?: (?:anything|any|else|more|other|further|help|questions|with|i|can|you|assistance))+"
    r"|(?:is there )?anything else(?: i can (?:help|assist)(?: you)? with)?(?: today)?"
    r"|how (?:can|may) i (?:help|assist)(?: you)?(?: today)?|how are you(?: doing)?(?: today)?"
    r"|(?:i )?hope (?:this|that) helps|(?:i'm |i'd be |i am )?(?:happy|glad) to help(?: with that)?"
    r"|i can help(?: you)? with that|glad i could help|have a (?:good|great|nice) day|sorry"
    r"|i(?:'ll| will) (?:remember that|keep that in mind)|i see|i understand|that makes sense"
    r"|that(?:'s| is| was| sounds)(?: very| really)? (?:great|good|interesting|helpful)"
    r"|one moment|let me check|go ahead)"
)
_SMALL_TALK = (
    r"(?:(?:said|says|replied) \W?(?:hi|hello|hey|thanks|thank you|okay|ok|goodbye|bye|yes"
    r"|good morning)\W?|(?:greeted|thanked|acknowledged)(?: the)?(?: assistant| user| message)?"
    r"|asked how (?:it|the assistant) (?:is|was)(?: doing)?|offered (?:to )?help"
    r"|(?:started|ended|initiated) (?:a|the) (?:new )?(?:conversation|chat))"
)
FILLER = re.compile(
    rf"(?:(?:user|assistant): )?(?:{_PLEASANTRY}\b\W*){{1,8}}"
    rf"|(?:the )?(?:user|assistant) {_SMALL_TALK}(?: and {_SMALL_TALK})?\W*"
)


def rows_with_stock_phrases(prefilter: Prefilter) -> Rows:
    """At least the rows that match, but for those that open with punctuation or have two words."""
    lacks = ["no", "any", "enough", "find", "extract", "identify", "contain", "detect", "see"]
    lacks += ["have", "share", "shared", "provide", "provided", "mention", "mentioned"]
    rare = ["nothing", "anything", "ai", "assist", "comply", "heartbeat", "cron", "traceback"]
    rare += ["error", "assistant", "lorem", "noop", "truncated", "reply"]
    return (
        prefilter.holding(rare)
        | (prefilter.holding(_MATTER_TERMS.split("|")) & prefilter.holding(lacks))
        | prefilter.holding_after(["t", "not", "cannot", "cant", "unable"], ["help"], within=2)
        | prefilter.holding_after(
            ["current", "of", "memory"],
            ["date", "time", "conversation", "saved", "stored", "updated", "added"],
            within=1,
        )
        | prefilter.made_of(re.findall("[a-z]+", FILLER.pattern))
    )
