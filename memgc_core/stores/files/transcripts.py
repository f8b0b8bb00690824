"""Telling a chat from a store of memories. A chat's turns repeat on purpose."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from memgc_core.stores.mapping.names import plain

Item = Mapping[str, Any] | str

SAMPLE_SIZE = 50
TRANSCRIPT_KEY = re.compile(
    r"messages|turns|chats?|conversations?|history|dialog(ue)?|transcripts?"
    r"|(chat|conversation|message)(history|logs?)"
)
_TURN_FIELDS = {"role", "sender", "speaker"}
_SPEAKER_FIELDS = {*_TURN_FIELDS, "author", "from", "who", "type"}
_SPEAKER_FLAGS = {"isuser", "isbot", "isai", "fromuser"}
_SPEAKER_PREFIX = re.compile(r"(\w{2,9}): ")
_HUMAN_ROLES = {"user", "human", "customer"}
_MODEL_ROLES = {"assistant", "ai", "model", "bot", "chatbot", "gpt"}
_ROLES = {*_HUMAN_ROLES, *_MODEL_ROLES, "agent", "system", "tool", "function", "developer"}
_QUESTION_FIELDS = {"user", "human", "usermessage", "userinput", "prompt"}
_ANSWER_FIELDS = {"assistant", "ai", "bot", "gpt", "response"}
_ANSWER_FIELDS |= {"airesponse", "botresponse", "assistantresponse"}
_MEMORY_FIELDS = {"memory", "memories", "observations", "fact", "facts", "hash"}
_MEMORY_FIELDS |= {"accesscount", "lastaccessedat"}


def refusal(name: str) -> str:
    return (
        f"{name} is a chat transcript, not a store of memories: "
        "removing a repeated turn would break the conversation. If they are memories "
        "after all, name their text: --field content=NAME."
    )


def is_transcript(sample: Sequence[Item]) -> bool:
    """Whether these items are turns of a chat, with nothing that marks them as memories."""
    objects = [_by_plain_name(item) for item in sample if not isinstance(item, str)]
    if any(fields.keys() & _MEMORY_FIELDS for fields in objects):
        return False
    if any(map(_holds_turns, objects)):
        return True
    if objects and all(_values(fields, _TURN_FIELDS) & _ROLES for fields in objects):
        return True
    speakers = {*_prefixes(sample), *(s for f in objects for s in _values(f, _SPEAKER_FIELDS))}
    # In these fields, any two values show that people take turns.
    sides = {side for fields in objects for side in _values(fields, _SPEAKER_FLAGS)}
    sides |= {s for f in objects if "id" not in f for s in _values(f, {"sender", "speaker"})}
    return len(sides) > 1 or bool(speakers & _MODEL_ROLES and speakers & _HUMAN_ROLES)


def may_be_turns(sample: Sequence[Item]) -> bool:
    """Whether a list that is read as memories could be a chat all the same."""
    for fields in (_by_plain_name(item) for item in sample if not isinstance(item, str)):
        is_spoken = fields.keys() & (_TURN_FIELDS | _SPEAKER_FLAGS)
        is_spoken = is_spoken or _values(fields, {"author", "from", "who"}) & _ROLES
        is_spoken = is_spoken or _values(fields, {"type"}) & {"human", "ai"}
        if is_spoken and not fields.keys() & _MEMORY_FIELDS:
            return True
    return not _ROLES.isdisjoint(_prefixes(sample))


def _holds_turns(fields: Mapping[str, Any]) -> bool:
    lists = (key for key, value in fields.items() if isinstance(value, list))
    is_exchange = bool(fields.keys() & _QUESTION_FIELDS and fields.keys() & _ANSWER_FIELDS)
    holds = is_exchange or any(map(TRANSCRIPT_KEY.fullmatch, lists))
    return holds and not fields.keys() & {"content", "text"}


def _prefixes(sample: Iterable[Item]) -> Iterator[str]:
    found = (_SPEAKER_PREFIX.match(item) for item in sample if isinstance(item, str))
    return (prefix[1].lower() for prefix in found if prefix)


def _values(fields: Mapping[str, Any], names: set[str]) -> set[str]:
    values = (fields[name] for name in fields.keys() & names)
    return {str(value).strip().lower() for value in values if value not in (None, "")}


def _by_plain_name(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {plain(key): value for key, value in fields.items()}
