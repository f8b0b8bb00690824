"""The Weibull survival curve, for one memory or, given arrays, for all of them at once."""

import math
from typing import Any, Literal, TypeVar

import msgspec

from memgc_core.records import MemoryRecord
from memgc_core.settings.model import DecayConfig, Scale
from memgc_core.times import DAY_MS

Number = TypeVar("Number", bound=Any)
Generation = Literal["young", "mature", "tenured"]

_TYPE_FIELDS = ("type", "memory_type", "memoryType", "category")
# Longer than this is as good as never, and a date so far off cannot be printed.
_FOREVER_DAYS = 365_000


def survival(idle_days: Number, accesses: Any, scale: Any, config: DecayConfig) -> Number:
    stretched = idle_days / (scale * (1 + config.access_bonus * accesses))
    result: Number = math.e ** -(stretched**config.shape)
    return result


def scale_of(record: MemoryRecord, config: DecayConfig) -> float:
    """The record's scale in days. Where several settings name it, the slowest decay wins."""
    scales = _scales_set_for(record, config)
    return max((math.inf if s == "never" else float(s) for s in scales), default=config.scale)


def has_own_scale(record: MemoryRecord, config: DecayConfig) -> bool:
    """Whether the user has set a decay for one of its tags, or for its type."""
    return bool(_scales_set_for(record, config))


def _scales_set_for(record: MemoryRecord, config: DecayConfig) -> list[Scale]:
    if not config.by_tag and not config.by_type:
        return []
    types = (fields.get(f) for fields in (record.metadata, record.extra) for f in _TYPE_FIELDS)
    scales = [config.by_tag[tag] for tag in record.tags if tag in config.by_tag]
    return scales + [config.by_type[t] for t in types if isinstance(t, str) and t in config.by_type]


def survival_of(record: MemoryRecord, config: DecayConfig, at: float) -> float | None:
    """The record's survival at a time, were it not used again; `None` if it has no time at all."""
    if (end := record.ends_at) is not None and end <= at:
        return 0.0
    if (active := record.last_active_at) is None:
        return None
    idle_days = max(at - active, 0) / DAY_MS
    try:
        return survival(idle_days, record.access_count or 0, scale_of(record, config), config)
    except OverflowError:
        return 0.0


class Lifeline(msgspec.Struct, frozen=True):
    """Where one memory stands on its curve."""

    generation: Generation
    survival: float | None
    idle_days: float | None
    expires_at: int | None
    """When it expires, or expired, if it is not used again; `None` for never."""


def lifeline(
    record: MemoryRecord, config: DecayConfig, now: int, *, pinned: bool = False
) -> Lifeline:
    active, scale = record.last_active_at, scale_of(record, config)
    generation: Generation = "mature"
    if (record.access_count or 0) >= config.tenured_accesses:
        generation = "tenured"
    elif record.created_at is not None and now - record.created_at < config.scale * DAY_MS:
        generation = "young"
    idle_days = None if active is None else max(now - active, 0) / DAY_MS
    if pinned or record.pinned:
        return Lifeline(generation, None if active is None else 1.0, idle_days, None)
    ends = [record.ends_at] if record.ends_at is not None else []
    days = _days_to_threshold(record.access_count or 0, scale, config)
    if active is not None and days < _FOREVER_DAYS:
        ends.append(active + round(days * DAY_MS))
    return Lifeline(
        generation, survival_of(record, config, now), idle_days, min(ends, default=None)
    )


def _days_to_threshold(accesses: int, scale: float, config: DecayConfig) -> float:
    try:
        stretched = math.pow(-math.log(config.threshold), 1 / config.shape)
    except (ValueError, OverflowError):
        return math.inf
    return scale * (1 + config.access_bonus * accesses) * stretched
