"""What a store would lose, besides the text, if a member were merged into its survivor."""

from collections.abc import Collection
from typing import Any

from memgc_core.decay import scale_of, survival_of
from memgc_core.fields import Role, role_of
from memgc_core.records import MemoryRecord
from memgc_core.settings import DecayConfig

# Midnight falls on a quarter hour in every time zone, so one quarter hour is one day everywhere.
_SAME_MOMENT_MS = 15 * 60_000


def disagreement(records: list[MemoryRecord]) -> str | None:
    """What differs between these records, if it may be part of the fact."""
    first = records[0]
    if any(record.context != first.context for record in records):
        return "the memories stand under different headings"
    if first.place and any(r.place != first.place or first.place.is_step for r in records):
        return "the memories stand in different places"
    if all(_same_fields(record, first) for record in records):
        return None
    values: dict[str, Any] = {}
    in_force = _lifecycle(first)
    for record in records:
        names = [n for n, v in _fields(record, Role.MEANING) if values.setdefault(n, v) != v]
        own = _lifecycle(record)
        names += [name for name in own | in_force if own.get(name) != in_force.get(name)]
        if names:
            return f"the memories disagree on the field '{min(names)}'"
    return None


def same_moment(a: MemoryRecord, b: MemoryRecord) -> bool:
    """Whether both are known to have been written on one day."""
    first, second = a.asserted_at, b.asserted_at
    if first is None or second is None or first // _SAME_MOMENT_MS != second // _SAME_MOMENT_MS:
        return False
    return _same_fields(a, b) or dict(_fields(a, Role.TIME)) == dict(_fields(b, Role.TIME))


def outlives(member: MemoryRecord, survivor: MemoryRecord, decay: DecayConfig, now: int) -> bool:
    """Whether a later prune could take the survivor, and the fact with it, but not this member."""
    if survivor.expires_at is not None and (member.expires_at or 1e99) > survivor.expires_at:
        return True
    if scale_of(member, decay) != scale_of(survivor, decay):
        return True
    if member.last_active_at is None:
        if survivor.last_active_at is not None:
            return True
    elif survivor.has_usage and not member.has_usage:
        chances = (survival_of(record, decay, now) for record in (member, survivor))
        if all(chance is not None and chance < decay.threshold for chance in chances):
            return True
    if _same_fields(member, survivor):
        return False
    expiry = _fields(survivor, Role.EXPIRY)
    return bool(expiry) and expiry != _fields(member, Role.EXPIRY)


def cannot_merge(member: MemoryRecord, survivor: MemoryRecord, writable: Collection[str]) -> bool:
    """Whether the member has tags or fields that the store cannot give to the survivor."""
    if member.tags and "tags" not in writable and not set(member.tags) <= set(survivor.tags):
        return True
    return any(
        name not in getattr(survivor, place) and role_of(name, value) is Role.MEANING
        for place in ("metadata", "extra")
        if place not in writable
        for name, value in getattr(member, place).items()
        if value is not None
    )


def _same_fields(a: MemoryRecord, b: MemoryRecord) -> bool:
    return a.metadata == b.metadata and a.extra == b.extra


def _fields(record: MemoryRecord, role: Role) -> list[tuple[str, Any]]:
    return [
        (name, value)
        for fields in (record.extra, record.metadata)
        for name, value in fields.items()
        if value is not None and role_of(name, value, top_level=fields is record.extra) is role
    ]


def _lifecycle(record: MemoryRecord) -> dict[str, Any]:
    return dict(_fields(record, Role.LIFECYCLE))
