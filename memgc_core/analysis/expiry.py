"""Finds expired memories, and holds each one whose age is not to be trusted."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from memgc_core.analysis.duplicates import Duplicates, kept_reason
from memgc_core.analysis.inputs import Inputs
from memgc_core.analysis.table import Floats, Mask, Table
from memgc_core.decay import scale_of, survival
from memgc_core.decisions import EXPIRED
from memgc_core.records import ACCESS_SLACK_MS, MemoryRecord
from memgc_core.report import Expiry, Hold
from memgc_core.times import DAY_MS, to_datetime

_MASS_EXPIRY_MIN_SCOPE = 10

_WHY_HELD = {
    Hold.PROTECTED: "it is tenured or one side of a contradiction",
    Hold.NO_USAGE: "the store has no record of its use, so it may be read every day",
    Hold.IDLE_SCOPE: "its scope has been idle too, so age says little",
    Hold.MASS_EXPIRY: "more than half of its scope would go with it",
}


class Expiries:
    def __init__(self, table: Table, inputs: Inputs) -> None:
        self._table, self._now, self._config = table, inputs.now, inputs.settings.decay
        self._scales: float | Floats = self._config.scale
        if self._config.by_tag or self._config.by_type:
            self._scales = np.array([scale_of(r, self._config) for r in table.records])
        self._ended = (table.expires <= inputs.now) & ~table.pinned
        self.survival = self._survival_at(inputs.now)
        """NaN for a memory with no time at all."""
        self.rejected = 0

    def findings(self, duplicates: Duplicates, disputed: Mask) -> list[Expiry]:
        table = self._table
        expired = (self.survival < self._config.threshold) | self._ended
        members = duplicates.survivor_of >= 0
        expired[duplicates.survivor_of[members & ~expired]] = False
        holds = self._own_holds(disputed)
        # A member that goes as a duplicate leaves the survivor to stand for it.
        np.bitwise_or.at(holds, duplicates.survivor_of[duplicates.safe], holds[duplicates.safe])
        self._hold_mass_expiry(holds, expired, duplicates.safe)

        indexes = np.flatnonzero(expired)
        idle_days = np.nan_to_num((self._now - table.active[indexes]) / DAY_MS).astype(int)
        columns = indexes, self.survival[indexes].round(4), holds[indexes], idle_days
        findings = []
        for index, chance, bits, idle in zip(*(c.tolist() for c in columns), strict=True):
            record = table.records[index]
            kept_by = table.decided.kept.get(record.id)
            if kept_by and table.decided.rejects(EXPIRED, record.id):
                self.rejected += 1
                continue
            hold, why_held = _explain(bits, kept_by)
            findings.append(Expiry(record, chance, hold, self._why(record, idle) + why_held))
        return findings

    def _why(self, record: MemoryRecord, idle_days: int) -> str:
        if (end := record.ends_at) is not None and end <= self._now:
            return f"The store set it to expire on {to_datetime(end):%Y-%m-%d}."
        return f"No activity for {idle_days} days."

    def _survival_at(self, moment: float | Floats) -> Floats:
        table = self._table
        idle_days = np.maximum(moment - table.active, 0) / DAY_MS
        with np.errstate(over="ignore", under="ignore"):
            chances = survival(idle_days, np.nan_to_num(table.accesses), self._scales, self._config)
        chances[table.pinned & ~np.isnan(chances)] = 1
        chances[self._ended] = 0
        return np.asarray(chances)

    def _own_holds(self, disputed: Mask) -> NDArray[np.int64]:
        table = self._table
        uncounted = np.isnan(table.own_accesses)
        read_later = table.own_accessed > table.asserted + ACCESS_SLACK_MS
        was_accessed = (table.own_accesses > 0) | (uncounted & read_later)
        has_usage = ~np.isnan(table.own_accessed) | (table.own_accesses == 0)
        no_usage = ~has_usage | (table.count_by_scope(was_accessed) == 0)
        latest = np.minimum(table.latest_activity[table.scopes], self._now)
        idle = self._survival_at(latest) >= self._config.threshold
        # A date set by the store is doubted only where the clock is: long after the last activity.
        deserted = (latest > 0) & (self._now - latest > self._config.scale * DAY_MS)
        idle = np.where(self._ended, deserted & (table.expires > latest), idle)
        reasons = {
            Hold.KEPT: table.kept,
            Hold.PROTECTED: disputed | (table.accesses >= self._config.tenured_accesses),
            Hold.NO_USAGE: no_usage & ~self._ended,
            Hold.IDLE_SCOPE: idle,
        }
        holds = np.zeros(len(table), np.int64)
        for hold, applies in reasons.items():
            holds[applies] |= hold.value
        return holds

    def _hold_mass_expiry(self, holds: NDArray[np.int64], expired: Mask, copies: Mask) -> None:
        """Counts what would go: by default, and then with `--include expired`."""
        safe = expired & (holds == 0)
        no_usage = expired & (holds == Hold.NO_USAGE.value)
        for which, going in ((safe, safe), (no_usage, safe | no_usage)):
            # Counted without copies too, or one text stored 100 times would hide the loss.
            for counted in (np.ones_like(copies), ~copies):
                size = self._table.count_by_scope(counted)
                most = 2 * self._table.count_by_scope(going & counted) > size
                holds[which & most & (size >= _MASS_EXPIRY_MIN_SCOPE)] |= Hold.MASS_EXPIRY.value


@cache
def _explain(bits: int, kept_by: str | None) -> tuple[Hold, str]:
    hold = Hold(bits)
    words = [_WHY_HELD.get(reason) or kept_reason(kept_by or "") for reason in hold]
    return hold, f" Held: {'; '.join(words)}." if words else ""
