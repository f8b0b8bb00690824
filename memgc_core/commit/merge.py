"""Folding duplicates into their survivor, and replaying or taking back such a change."""

from collections.abc import Collection, Sequence
from typing import Any

from msgspec.structs import replace

from memgc_core.fields import Role, is_plain_tag, role_of
from memgc_core.records import ACCESS_SLACK_MS, OCCASION_MS, PIN, MemoryRecord

_INHERITED = (Role.MEANING, Role.PROVENANCE)
_USAGE = ("access_count", "created_at", "updated_at", "last_accessed_at")
_PLAIN_ATTRIBUTES = (
    "place",
    "content",
    "created_at",
    "updated_at",
    "last_accessed_at",
    "confidence",
)


def merged(
    survivor: MemoryRecord, members: Sequence[MemoryRecord], writable: Collection[str]
) -> MemoryRecord:
    """The survivor with what its members knew, as far as the store has fields for it."""
    changes = merged_usage([survivor, *members], writable)
    if any(member.tags for member in members):
        plain = (tag for member in members for tag in member.tags if is_plain_tag(tag))
        new_tags = dict.fromkeys(tag for tag in plain if tag not in survivor.tags)
        changes["tags"] = [*survivor.tags, *new_tags]
    for place in ("metadata", "extra"):
        own = getattr(survivor, place)
        missing = {
            name: value
            for member in reversed(members)
            if (fields := getattr(member, place)) != own
            for name, value in fields.items()
            if own.get(name) is None and value is not None and role_of(name, value) in _INHERITED
        }
        if missing:
            changes[place] = own | missing
    return replace(survivor, **{name: changes[name] for name in changes if name in writable})


def merged_usage(
    records: Sequence[MemoryRecord], writable: Collection[str] = _USAGE
) -> dict[str, Any]:
    """The count and times of one record that stands for all of these, the first among them.

    It takes the earliest creation only if another of its times still shows the last statement.
    """
    survivor, changes = records[0], dict[str, Any]()
    counts = [r.access_count for r in records if r.access_count is not None]
    if counts:
        changes["access_count"] = sum(counts)
    has_access_time = any(record.last_accessed_at for record in records)
    # With no counts, an access time long after creation is the only sign that a store records
    # reads, so a merge must not make one up. Nor may it start a timeless survivor decaying.
    only_stamped = has_access_time and not counts and not any(map(_was_read, records))
    if only_stamped or survivor.last_active_at is None:
        return changes
    stated = max(record.asserted_at or 0 for record in records)
    if survivor.updated_at and "updated_at" in writable:
        changes["updated_at"] = stated
    if has_access_time and "last_accessed_at" in writable:
        # A copy written yesterday shows that the fact is in use, though nothing has read it yet.
        changes["last_accessed_at"] = max(record.last_active_at or 0 for record in records)
    if created := [record.created_at for record in records if record.created_at]:
        if (replace(survivor, **changes, created_at=None).last_active_at or 0) >= stated:
            changes["created_at"] = min(created)
        elif stated > (survivor.created_at or 0) + OCCASION_MS:
            changes["created_at"] = stated
    return changes


def with_pin(record: MemoryRecord) -> MemoryRecord:
    return record if record.pinned else replace(record, metadata=record.metadata | {PIN: True})


def without_pin(record: MemoryRecord) -> MemoryRecord:
    return replace(
        record,
        metadata={name: value for name, value in record.metadata.items() if name != PIN},
        extra={name: value for name, value in record.extra.items() if name != PIN},
        tags=[tag for tag in record.tags if tag.lower() != PIN],
    )


def replayed(live: MemoryRecord, old: MemoryRecord, new: MemoryRecord) -> MemoryRecord:
    """Make the change from `old` to `new` on `live`, keeping what others have written since."""
    changes: dict[str, Any] = {
        name: getattr(new, name)
        for name in _PLAIN_ATTRIBUTES
        if getattr(live, name) == getattr(old, name)
    }
    if live.access_count == old.access_count:
        changes["access_count"] = new.access_count
    elif live.access_count is not None:
        step = (new.access_count or 0) - (old.access_count or 0)
        changes["access_count"] = max(live.access_count + step, 0)
    tags = [tag for tag in live.tags if tag in new.tags or tag not in old.tags]
    tags += [tag for tag in new.tags if tag not in old.tags and tag not in tags]
    changes["tags"] = new.tags if live.tags == old.tags else tags
    for place in ("metadata", "extra"):
        changes[place] = _replayed_fields(*(getattr(record, place) for record in (live, old, new)))
    return replace(live, **changes)


def _replayed_fields(
    live: dict[str, Any], old: dict[str, Any], new: dict[str, Any]
) -> dict[str, Any]:
    result = dict(live)
    for name in old | new:
        if old.get(name, ...) != new.get(name, ...) and live.get(name, ...) == old.get(name, ...):
            if name in new:
                result[name] = new[name]
            else:
                del result[name]
    return result


def _was_read(record: MemoryRecord) -> bool:
    written = record.asserted_at
    return written is not None and (record.last_accessed_at or 0) > written + ACCESS_SLACK_MS
