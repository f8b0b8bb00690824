"""Telling a chat transcript from a store of memories."""

import re
from collections.abc import Iterator, Sequence

from msgspec import Raw

from memgc_core.stores.files.json.syntax import ARRAY, fields_of, kind_of
from memgc_core.stores.mapping.names import plain

TRANSCRIPT_KEY = re.compile(
    r"messages|turns|chats?|conversations?|history|dialog(ue)?|transcripts?"
    r"|(chat|conversation|message)(history|logs?)"
)
_TURN_FIELDS = {"role", "sender", "speaker"}
_SPEAKER_FIELDS = {*_TURN_FIELDS, "author", "from", "type"}
_SPEAKER_FLAGS = {"isuser", "isbot", "isai", "fromuser"}
_BY_NAME = "@"
"""Marks a speaker from a field in which any two values show that they take turns."""
_SPEAKER_PREFIX = re.compile(rb'"(\w{2,9}): ')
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
    """Whether two sides take turns, with nothing that marks the turns as memories."""
    speakers: set[str] = set()
    for item in items[:50]:
        if prefix := _SPEAKER_PREFIX.match(item):
            speakers.add(prefix[1].decode().lower())
        fields = fields_of(item)
        keys = set(map(plain, fields))
        if keys & _MEMORY_FIELDS:
            return False
        lists = (plain(key) for key, value in fields.items() if kind_of(value) == ARRAY)
        holds_turns = any(map(TRANSCRIPT_KEY.fullmatch, lists))
        is_exchange = bool(keys & _QUESTION_FIELDS and keys & _ANSWER_FIELDS)
        if (holds_turns or is_exchange) and not keys & {"content", "text"}:
            return True
        speakers.update(_speakers(fields))
    named = sum(speaker.startswith(_BY_NAME) for speaker in speakers)
    return named > 1 or bool(speakers & _MODEL_ROLES and speakers & _HUMAN_ROLES)


def is_turn(item: Raw) -> bool:
    """Whether an item could be from a chat. It takes a transcript beside it to be sure."""
    keys = set(map(plain, fields_of(item)))
    return bool(keys & _TURN_FIELDS) and not keys & _MEMORY_FIELDS


def _speakers(fields: dict[str, Raw]) -> Iterator[str]:
    has_id = "id" in fields
    for key, value in fields.items():
        if len(value) >= 20:
            continue
        name = bytes(value).strip(b'"').decode(errors="replace").lower()
        if plain(key) in _SPEAKER_FIELDS:
            yield name
        if plain(key) in _SPEAKER_FLAGS or (plain(key) in ("sender", "speaker") and not has_id):
            yield _BY_NAME + name
