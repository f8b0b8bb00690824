"""What Mem0 keeps in a vector database, whichever database that is."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from datetime import date

import msgspec

from memgc_core.stores.databases.rows import Dump, Patch, Payload, Row, Writer
from memgc_core.times import DAY_MS

DEFAULT_COLLECTION = "mem0"
TELEMETRY_COLLECTION = "mem0migrations"

TEXT = "data"
EXPIRY = "expiration_date"
BOOKKEEPING = ("hash", "text_lemmatized")
OWN_FIELDS = ("user_id", "agent_id", "run_id", "actor_id", "role", "attributed_to")
"""Fields that Mem0 keeps beside the user's metadata and gives a meaning of its own."""

_LINKS = "linked_memory_ids"


def is_memory(payload: Payload) -> bool:
    return TEXT in payload and "hash" in payload and "created_at" in payload


def is_entity(payload: Payload) -> bool:
    return _LINKS in payload


def expires_at(value: object) -> int | None:
    """Mem0 still returns a memory on its expiration date, and hides it from the next UTC day."""
    if not value:
        return None
    days = (date.fromisoformat(str(value)) - date(1970, 1, 1)).days
    return max((days + 1) * DAY_MS, 1)


class Link(msgspec.Struct, frozen=True):
    """An entity's link to a removed memory. Journals hold these for good."""

    position: int
    entity: Dump
    """With no links at all, or a much-linked entity would be saved with thousands each time."""


class Entities:
    """The side collection in which Mem0 lists, for each name or topic, the memories about it."""

    def __init__(self, database: Writer, memories: str) -> None:
        self._database = database
        self._name = f"{memories}_entities"
        self._exists = self._name in database.collections()

    def links_to(self, keys: Collection[str]) -> dict[str, list[Link]]:
        entities = list(self._linking(keys))
        if not entities:
            return {}
        dumps = {d.key: d for d in self._database.dump(self._name, [e.key for e in entities])}
        links = defaultdict(list)
        for entity in entities:
            bare = _with_links(dumps[entity.key], [])
            for position, key in enumerate(entity.payload[_LINKS]):
                if key in keys:
                    links[key].append(Link(position, bare))
        return links

    def unlink(self, keys: Collection[str]) -> None:
        """As in Mem0 itself, an entity goes with its last link."""
        remaining = {
            entity.key: [key for key in entity.payload[_LINKS] if key not in keys]
            for entity in self._linking(keys)
        }
        self._set({entity: links for entity, links in remaining.items() if links})
        if emptied := [entity for entity, links in remaining.items() if not links]:
            self._database.delete(self._name, emptied)

    def relink(self, links: Mapping[str, list[Link]]) -> None:
        places, dumps = defaultdict(list), {}
        for key, of_memory in links.items():
            for link in of_memory:
                places[link.entity.key].append((link.position, key))
                dumps[link.entity.key] = link.entity
        if not dumps or not self._exists:
            return
        live = {row.key: _links(row) for row in self._database.get(self._name, list(dumps))}
        merged = {entity: _inserted(live.get(entity, []), places[entity]) for entity in dumps}
        self._set({entity: merged[entity] for entity in live if merged[entity] != live[entity]})
        if gone := [_with_links(dumps[key], merged[key]) for key in dumps if key not in live]:
            self._database.insert(self._name, gone)

    def _linking(self, keys: Collection[str]) -> Iterator[Row]:
        if not self._exists or not keys:
            return
        # By id and not by scope: an entity's scope can differ from that of a memory it links.
        found = [
            row.key
            for page in self._database.scan(self._name)
            for row in page
            if any(key in keys for key in _links(row))
        ]
        yield from (row for row in self._database.get(self._name, found) if _links(row))

    def _set(self, links: dict[str, list[str]]) -> None:
        if links:
            self._database.patch(self._name, {k: Patch({_LINKS: v}) for k, v in links.items()})


def _links(entity: Row) -> list[str]:
    links = entity.payload.get(_LINKS)
    return links if isinstance(links, list) and all(isinstance(k, str) for k in links) else []


def _inserted(links: list[str], places: list[tuple[int, str]]) -> list[str]:
    present, merged = set(links), list(links)
    for position, key in sorted(places):
        if key not in present:
            merged.insert(position, key)
    return merged


def _with_links(entity: Dump, links: list[str]) -> Dump:
    payload = json.dumps(json.loads(entity.payload) | {_LINKS: links}).encode()
    return Dump(entity.key, payload, entity.rest)
