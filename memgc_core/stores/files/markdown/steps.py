"""Telling the steps of a procedure and the turns of a chat, which can repeat on purpose."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

ORDERED_HEADING = re.compile(
    r"\b(steps|procedure|process|routine|runbook|checklist|how to|in (this )?order)\b",
    re.IGNORECASE,
)
"""Each bullet directly under such a heading is a passage, and passages go into fingerprints."""
PROCEDURE_HEADING = re.compile(
    ORDERED_HEADING.pattern + r"|\b(step|workflow|playbook|recipe|sequence|protocol|walkthrough"
    r"|install(ation|ing)|how (do|we|i)|transcript|conversation|chat log|dialogue)s?\b",
    re.IGNORECASE,
)
FOLLOWS_ON = re.compile(
    rb"[*_]*(then\b|next,|finally\b|afterwards\b|after that\b|(user|assistant|human|q|a)[*_]*:)",
    re.IGNORECASE,
)
_SPEAKER = re.compile(
    rb"[*_]*(?:\[?\d\d?:[\d:]+\]? )?[*_]*([^\s:*\[\]`]{1,24}(?: [^\s:*]{1,24})?)[*_]*:[*_]* "
)
_DATE = re.compile(rb"\(?\d{1,4}[-/.]\d\d?[-/.]\d{1,4}\)?")


def chat_turns(texts: Sequence[bytes]) -> Iterator[int]:
    """Texts are a chat if two speakers each come again, and one of them says different things."""
    speakers = defaultdict(list)
    for index, text in enumerate(texts):
        if (turn := _SPEAKER.match(text)) and not _DATE.fullmatch(turn[1]):
            speakers[turn[1]].append(index)
    regulars = [turns for turns in speakers.values() if len(turns) > 1]
    said = {texts[index].strip() for turns in regulars for index in turns}
    if len(said) > len(regulars) > 1:
        for turns in speakers.values():
            yield from turns
