"""Finds expired memories, and holds each one whose age is not proof that it can go."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from memgc_core.analysis.duplicates import Duplicates, kept_reason
from memgc_core.analysis.inputs import Inputs
from memgc_core.analysis.keep_marks import keep_mark
from memgc_core.analysis.table import Floats, Mask, Table
from memgc_core.analysis.text_work import TextWork
from memgc_core.decay import has_own_scale, scale_of, survival
from memgc_core.decisions import EXPIRED
from memgc_core.records import ACCESS_SLACK_MS, MemoryRecord
from memgc_core.report import Expiry, Hold
from memgc_core.text.lasting import names_a_day_after, why_lasting
from memgc_core.text.lexicon import load_lexicon
from memgc_core.times import DAY_MS, to_datetime

Holds = NDArray[np.int64]
"""The bits of a `Hold` for each record."""

_MASS_EXPIRY_MIN_SCOPE = 10
_WHY_HELD = {
    Hold.KEPT: "a person chose to keep a copy of it",
    Hold.PROTECTED: "a copy of it is protected",
    Hold.LASTING: "a copy of it is lasting",
    Hold.NO_USAGE: "the store has no record of its use, so it may be read every day",
    Hold.IDLE_SCOPE: "its scope has been idle too, so age says little",
    Hold.MASS_EXPIRY: "more than half of its scope would go with it",
}


class Expiries:
    def __init__(self, table: Table, inputs: Inputs, work: TextWork) -> None:
        self._table, self._now, self._config = table, inputs.now, inputs.settings.decay
        self._lexicon = load_lexicon(inputs.settings.word_lists)
        self._scales: float | Floats = self._config.scale
        if self._config.by_tag or self._config.by_type:
            self._scales = np.array([scale_of(r, self._config) for r in table.records])
        self._ended = (table.expires <= inputs.now) & ~table.pinned
        self._words: dict[Hold, dict[int, str]] = {Hold.PROTECTED: {}, Hold.LASTING: {}}
        """Why each record has these holds, by its index."""
        self.survival = self._survival(inputs.now, table.active, table.accesses)
        """NaN for a memory with no time at all."""
        self.rejected: list[str] = []
        aged = np.flatnonzero(self.survival < self._config.threshold).tolist()
        self._read_lasting = work.ahead(why_lasting, (table.records[i].content for i in aged))

    def findings(self, duplicates: Duplicates, disputed: Mask, named: Mask) -> list[Expiry]:
        table = self._table
        expired = self._expired(self.survival, duplicates)
        untouched = self._survival(self._now, table.own_active, table.own_accesses)
        aged = self._expired(untouched, duplicates)
        holds = self._holds_of_scope(table.own_active, table.own_accesses)
        self._hold_by_record(holds, np.flatnonzero(aged), disputed, named)
        _share_with_survivors(holds, duplicates)
        mass = self._mass_expiry(holds, aged, duplicates.safe)

        # Recalls come in only now, so that they can add a hold but never release one.
        tenured = table.accesses >= self._config.tenured_accesses
        for index in np.flatnonzero(tenured & expired).tolist():
            self._words[Hold.PROTECTED][index] = "it has been used often"
        holds[tenured] |= Hold.PROTECTED.value
        holds |= self._holds_of_scope(table.active, table.accesses)
        _share_with_survivors(holds, duplicates)
        holds[mass] |= Hold.MASS_EXPIRY.value
        return self._proposals(np.flatnonzero(expired), holds)

    def staying_test(self, duplicates: Duplicates, protected: Mask) -> Callable[[int], bool]:
        """Tells by index whether a memory is pinned, kept, protected, lasting or an instruction."""
        table, is_member = self._table, duplicates.survivor_of >= 0
        merged = np.nan_to_num(table.accesses)
        np.add.at(merged, duplicates.survivor_of[is_member], merged[is_member])
        protected = protected | (merged >= self._config.tenured_accesses) | np.isinf(self._scales)
        known = protected | table.pinned | table.kept

        def stays(index: int) -> bool:
            record = table.records[index]
            is_instruction = record.place and record.place.is_instruction
            if known[index] or is_instruction or self._wish_to_stay(record):
                return True
            return bool(self._why_lasting(record, has_ended=self._ended[index]))

        return stays

    def _proposals(self, indexes: NDArray[np.intp], holds: Holds) -> list[Expiry]:
        table, findings = self._table, []
        protected, lasting = self._words[Hold.PROTECTED], self._words[Hold.LASTING]
        idle_days = np.nan_to_num((self._now - table.active[indexes]) / DAY_MS).astype(int)
        columns = indexes, self.survival[indexes].round(4), holds[indexes], idle_days
        for index, chance, bits, idle in zip(*(c.tolist() for c in columns), strict=True):
            record = table.records[index]
            kept_by = table.decided.kept.get(record.id)
            if kept_by and table.decided.rejects(EXPIRED, record.id):
                self.rejected.append(record.id)
                continue
            hold, why_held = _explain(bits, kept_by, protected.get(index), lasting.get(index))
            findings.append(Expiry(record, hold, self._cause(record, idle), why_held, chance))
        return findings

    def _cause(self, record: MemoryRecord, idle_days: int) -> str:
        if (end := record.ends_at) is not None and end <= self._now:
            return f"The store set it to expire on {to_datetime(end):%Y-%m-%d}."
        return f"No activity for {idle_days} days."

    def _survival(self, moment: float | Floats, active: Floats, accesses: Floats) -> Floats:
        idle_days = np.maximum(moment - active, 0) / DAY_MS
        with np.errstate(over="ignore", under="ignore"):
            chances = survival(idle_days, np.nan_to_num(accesses), self._scales, self._config)
        chances[self._table.pinned & ~np.isnan(chances)] = 1
        chances[self._ended] = 0
        return np.asarray(chances)

    def _expired(self, chances: Floats, duplicates: Duplicates) -> Mask:
        """A survivor lives as long as any of its members does."""
        expired = (chances < self._config.threshold) | self._ended
        expired[duplicates.survivor_of[(duplicates.survivor_of >= 0) & ~expired]] = False
        return expired

    def _holds_of_scope(self, active: Floats, accesses: Floats) -> Holds:
        """No usage and idle scope."""
        table, holds = self._table, np.zeros(len(self._table), np.int64)
        read_later = table.own_accessed > table.asserted + ACCESS_SLACK_MS
        was_read = (table.own_accesses > 0) | (np.isnan(table.own_accesses) & read_later)
        has_usage = ~np.isnan(table.own_accessed) | (table.own_accesses == 0)
        no_usage = ~has_usage | (table.count_by_scope(was_read) == 0)
        holds[no_usage & ~self._ended] |= Hold.NO_USAGE.value

        latest = np.minimum(table.latest_activity[table.scopes], self._now)
        idle = self._survival(latest, active, accesses) >= self._config.threshold
        # A date set by the store is doubted only where the clock is: long after the last activity.
        deserted = (latest > 0) & (self._now - latest > self._config.scale * DAY_MS)
        idle = np.where(self._ended, deserted & (table.expires > latest), idle)
        holds[idle] |= Hold.IDLE_SCOPE.value
        return holds

    def _hold_by_record(
        self, holds: Holds, indexes: NDArray[np.intp], disputed: Mask, named: Mask
    ) -> None:
        """Kept, protected and lasting."""
        table = self._table
        holds[table.kept] |= Hold.KEPT.value
        holds[table.own_accesses >= self._config.tenured_accesses] |= Hold.PROTECTED.value
        columns = indexes, disputed[indexes], named[indexes], self._ended[indexes]
        for index, is_disputed, is_named, has_ended in zip(
            *(column.tolist() for column in columns), strict=True
        ):
            record = table.records[index]
            if is_disputed:
                self._words[Hold.PROTECTED][index] = "it is one side of a contradiction"
            elif is_named:
                self._words[Hold.PROTECTED][index] = "another record or an edge points at it"
            elif why := self._wish_to_stay(record):
                self._words[Hold.PROTECTED][index] = why
            if why := self._why_lasting(record, has_ended=has_ended):
                self._words[Hold.LASTING][index] = why
        for hold, words in self._words.items():
            holds[list(words)] |= hold.value

    def _why_lasting(self, record: MemoryRecord, *, has_ended: bool) -> str | None:
        """A date or a decay that the owner chose outranks what the text seems to say."""
        is_chosen = has_ended or has_own_scale(record, self._config)
        if is_chosen:
            return None
        if why := self._read_lasting(record.content):
            return why
        is_ahead = names_a_day_after(record.content, to_datetime(self._now).date(), self._lexicon)
        return "it names a day that is still ahead" if is_ahead else None

    def _wish_to_stay(self, record: MemoryRecord) -> str | None:
        if (record.expires_at or 0) > self._now:
            return "its own expiry date is still ahead"
        if self._table.has_telling_fields or record.tags:
            name = keep_mark(record, self._now)
            return name and f"its own {name!r} says that it should stay"
        return None

    def _mass_expiry(self, holds: Holds, aged: Mask, copies: Mask) -> Mask:
        """The memories that would go with most of their scope, under the options that take them."""
        table, mass = self._table, np.zeros(len(holds), bool)
        no_usage, lasting = Hold.NO_USAGE.value, Hold.LASTING.value
        for lifted in (0, no_usage, lasting, no_usage | lasting):
            going = aged & (holds & ~lifted == 0)
            # Counted without copies too, or one text stored 100 times would hide the loss.
            for counted in (np.ones_like(copies), ~copies):
                size = table.count_by_scope(counted)
                is_most = 2 * table.count_by_scope(going & counted) > size
                mass |= going & (holds == lifted) & is_most & (size >= _MASS_EXPIRY_MIN_SCOPE)
        return mass


def _share_with_survivors(holds: Holds, duplicates: Duplicates) -> None:
    """A member that goes as a duplicate leaves the survivor to stand for it."""
    np.bitwise_or.at(holds, duplicates.survivor_of[duplicates.safe], holds[duplicates.safe])


@lru_cache(maxsize=1024)
def _explain(
    bits: int, kept_by: str | None, protected: str | None, lasting: str | None
) -> tuple[Hold, str]:
    own = {Hold.KEPT: kept_by and kept_reason(kept_by), Hold.PROTECTED: protected}
    own[Hold.LASTING] = lasting
    return Hold(bits), "; ".join(own.get(hold) or _WHY_HELD[hold] for hold in Hold(bits))
