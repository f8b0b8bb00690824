"""Telling a chat transcript from a store of memories."""

import re
from collections.abc import Iterator, Sequence

from msgspec import Raw

from memgc_core.stores.files.json.fields import plain
from memgc_core.stores.files.json.syntax import ARRAY, fields_of, kind_of

TRANSCRIPT_KEY = re.compile(r"messages|turns|chats?|conversations?|(chat|conversation)?history")
_SPEAKER_FIELDS = {"role", "sender", "speaker", "author", "from", "type"}
_MODEL_ROLES = {"assistant", "ai", "model", "bot", "gpt"}
_HUMAN_ROLES = {"user", "human"}
_QUESTION_FIELDS = {*_HUMAN_ROLES, "usermessage", "userinput", "prompt"}
_ANSWER_FIELDS = {*_MODEL_ROLES, "response", "airesponse", "botresponse", "assistantresponse"} - {
    "model"
}
_MEMORY_FIELDS = {
    "memory",
    "memories",
    "observations",
    "fact",
    "facts",
    "hash",
    "accesscount",
    "lastaccessedat",
}


def is_transcript(items: Sequence[Raw]) -> bool:
    """Whether a person and a model take turns, with nothing that marks the turns as memories."""
    speakers: set[str] = set()
    for fields in map(fields_of, items[:50]):
        keys = set(map(plain, fields))
        if keys & _MEMORY_FIELDS:
            return False
        lists = (plain(key) for key, value in fields.items() if kind_of(value) == ARRAY)
        holds_turns = any(map(TRANSCRIPT_KEY.fullmatch, lists))
        is_exchange = bool(keys & _QUESTION_FIELDS and keys & _ANSWER_FIELDS)
        if (holds_turns or is_exchange) and not keys & {"content", "text"}:
            return True
        speakers.update(_speakers(fields))
    return bool(speakers & _MODEL_ROLES and speakers & _HUMAN_ROLES)


def _speakers(fields: dict[str, Raw]) -> Iterator[str]:
    for key, value in fields.items():
        if plain(key) in _SPEAKER_FIELDS and len(value) < 20:
            yield bytes(value).strip(b'"').decode(errors="replace").lower()
