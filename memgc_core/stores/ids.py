"""Unambiguous ids for records whose own are missing or repeated."""

import re
import uuid
from collections import Counter
from collections.abc import Iterable

from memgc_core.records import MemoryRecord, digest

_UUID = re.compile(r"[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}", re.IGNORECASE)


def assign_unique_ids(records: list[MemoryRecord]) -> None:
    """Give a new id to each freshly read record whose id is "" or repeated.

    The id comes from the text and not the position, so it outlives changes to other records.
    """
    ids = [record.id for record in records]
    taken = set(ids)
    if len(taken) == len(ids) and "" not in taken:
        return
    uses = Counter(ids)
    ambiguous = [record for record in records if not record.id or uses[record.id] > 1]
    copies: Counter[str] = Counter()
    # Copies of one text are numbered by their other fields, so that file order does not matter.
    texts = Counter((record.id, record.content) for record in ambiguous)
    ambiguous.sort(key=lambda r: repr(r.filed) if texts[r.id, r.content] > 1 else "")
    for record in ambiguous:
        scope = record.filed_scope
        name = digest(scope, record.context, record.content, *record.owners, size=5)
        stem = f"{record.id}~{name}" if record.id else name
        while True:
            copies[stem] += 1
            unique = stem if copies[stem] == 1 else f"{stem}.{copies[stem]}"
            if unique not in taken:
                break
        record.stored_id, record.id = record.id, unique


def is_known_by_order(record: MemoryRecord) -> bool:
    """Whether only its position in a file says when it was written: it has no id and no time."""
    return record.stored_id == "" and record.asserted_at is None


class ReusedIds:
    """Tells when a removed record's id is in use again, and makes another in the same style."""

    def __init__(self, live: Iterable[MemoryRecord], returning: Iterable[MemoryRecord]) -> None:
        self._holders = {(record.scope, record.lasting_id): record for record in live}
        self._taken = {id for _, id in self._holders} | {r.lasting_id for r in returning}
        self._highest = max((int(id) for id in self._taken if _is_number(id)), default=0)

    def add(self, restored: MemoryRecord) -> None:
        self._holders.setdefault((restored.scope, restored.lasting_id), restored)

    def is_reused(self, removed: MemoryRecord) -> bool:
        # An id that was repeated when the record left, or that may name its owner, is not its own.
        is_own = removed.stored_id is None and removed.extra.get("uid") is None
        return is_own and (removed.scope, removed.id) in self._holders

    def is_back(self, removed: MemoryRecord) -> bool:
        """Whether the very record is there again, as when an agent saves a copy that it held."""
        holder = self._holders.get((removed.scope, removed.id))
        return holder is not None and holder.fingerprint == removed.fingerprint

    def fresh(self, old: str) -> str:
        new, attempt = old, 0
        while new == old or new in self._taken:
            attempt += 1
            if _is_number(old):
                self._highest += 1
                new = str(self._highest)
            elif _UUID.fullmatch(old):
                made = uuid.UUID(digest(old, str(attempt), size=16), version=4)
                new = str(made) if "-" in old else made.hex
            else:
                new = f"{old}-restored{attempt if attempt > 1 else ''}"
        self._taken.add(new)
        return new


def _is_number(id: str) -> bool:
    return id.isascii() and id.isdecimal() and len(id) < 20
