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
BOOKKEEPING = ("hash", "text_lemmatized", "textLemmatized")
OWN_FIELDS = ("user_id", "agent_id", "run_id", "actor_id", "role", "attributed_to")
"""Fields that Mem0 keeps beside the user's metadata and gives a meaning of its own."""

ENTITIES_SUFFIX = "_entities"

# Here and in `createdAt`, the Node package writes in camel case.
_LINKS = ("linked_memory_ids", "linkedMemoryIds")


def is_memory(payload: Payload) -> bool:
    has_time = "created_at" in payload or "createdAt" in payload
    return has_time and TEXT in payload and "hash" in payload


def is_entity(payload: Payload) -> bool:
    return _LINKS[0] in payload or _LINKS[1] in payload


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
    collection: str = ""
    """The entity's collection, unless that is named after the memory's own."""


class Entities:
    """The side collections in which Mem0 lists, for each name or topic, the memories about it."""

    def __init__(self, database: Writer, memories: str) -> None:
        self._database = database
        self._usual = memories + ENTITIES_SUFFIX
        # Mem0 adds the suffix to the name that it was given, and either name may be an alias.
        aliases = database.aliases()
        names = [memories, *(alias for alias in aliases if aliases[alias] == memories)]
        sides = {aliases.get(name + ENTITIES_SUFFIX, name + ENTITIES_SUFFIX) for name in names}
        self._collections = sorted(sides.intersection(database.collections()))

    def links_to(self, keys: Collection[str]) -> dict[str, list[Link]]:
        links = defaultdict(list)
        for collection, entities in self._linking(keys):
            dumps = {d.key: d for d in self._database.dump(collection, [e.key for e in entities])}
            name = "" if collection == self._usual else collection
            for entity in entities:
                bare = _with_links(dumps[entity.key], [])
                for position, key in enumerate(_links(entity)):
                    if key in keys:
                        links[key].append(Link(position, bare, name))
        return links

    def unlink(self, keys: Collection[str]) -> None:
        """As in Mem0 itself, an entity goes with its last link."""
        for collection, entities in self._linking(keys):
            left = [(entity, [k for k in _links(entity) if k not in keys]) for entity in entities]
            self._set(collection, [(entity, links) for entity, links in left if links])
            if emptied := [entity.key for entity, links in left if not links]:
                self._database.delete(collection, emptied)

    def relink(self, links: Mapping[str, list[Link]]) -> None:
        for collection in self._collections:
            places, dumps = defaultdict(list), {}
            for key, of_memory in links.items():
                for link in of_memory:
                    if (link.collection or self._usual) == collection:
                        places[link.entity.key].append((link.position, key))
                        dumps[link.entity.key] = link.entity
            live = self._database.get(collection, list(dumps)) if dumps else []
            self._set(collection, [(e, _inserted(_links(e), places.pop(e.key))) for e in live])
            if gone := [_with_links(dumps[key], _inserted([], places[key])) for key in places]:
                self._database.insert(collection, gone)

    def _linking(self, keys: Collection[str]) -> Iterator[tuple[str, list[Row]]]:
        for collection in self._collections if keys else ():
            # By id and not by scope: an entity's scope can differ from that of a memory it links.
            found = [
                row.key
                for page in self._database.scan(collection)
                for row in page
                if any(key in keys for key in _links(row))
            ]
            if entities := [row for row in self._database.get(collection, found) if _links(row)]:
                yield collection, entities

    def _set(self, collection: str, links: list[tuple[Row, list[str]]]) -> None:
        patches = {
            entity.key: Patch({_links_field(entity.payload): keys})
            for entity, keys in links
            if keys != _links(entity)
        }
        if patches:
            self._database.patch(collection, patches)


def _links_field(payload: Payload) -> str:
    return _LINKS[0] if _LINKS[0] in payload else _LINKS[1]


def _links(entity: Row) -> list[str]:
    links = entity.payload.get(_links_field(entity.payload))
    return links if isinstance(links, list) and all(isinstance(k, str) for k in links) else []


def _inserted(links: list[str], places: list[tuple[int, str]]) -> list[str]:
    present, merged = set(links), list(links)
    for position, key in sorted(places):
        if key not in present:
            merged.insert(position, key)
    return merged


def _with_links(entity: Dump, links: list[str]) -> Dump:
    payload = json.loads(entity.payload)
    payload[_links_field(payload)] = links
    text = json.dumps(payload, ensure_ascii=False, separators=(",", ":"))
    return msgspec.structs.replace(entity, payload=text.encode("utf-8", "backslashreplace"))
