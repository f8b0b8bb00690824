"""Records as columns. A record's position here is its *index*; its text has a corpus *row*."""

from bisect import bisect_left
from collections.abc import Collection, Iterable
from functools import cached_property
from itertools import chain
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray

from memgc_core.analysis.inputs import Inputs
from memgc_core.decisions import Decided
from memgc_core.records import PIN, MemoryRecord
from memgc_core.scopes import Scoping
from memgc_core.text.corpus import Corpus
from memgc_core.times import DAY_MS

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

# Times with no zone are read as UTC, so one up to a day ahead is no sign of a wrong clock.
_CLOCK_SLACK_MS = DAY_MS


class Table:
    """Unknown values are NaN."""

    def __init__(self, records: Iterable[MemoryRecord], inputs: Inputs) -> None:
        # Sorted, so that nothing after this can depend on the store's order.
        self.records = sorted(records, key=attrgetter("id"))
        self._ids = list(map(attrgetter("id"), self.records))
        self.now = inputs.now
        self.decided = Decided(inputs.decisions, self.records)
        self.scoping = Scoping(inputs.settings.scope_fields)
        numbers, self.scope_keys = self.scoping.number(self.records)
        self.scopes = np.array(numbers, np.int32)

        self.created = self._column("created_at")
        self.updated = self._column("updated_at")
        self.accessed = self._column("last_accessed_at")
        self.accesses = self._column("access_count")
        self.expires = self._column("expires_at")
        if not np.isnan(self.expires).all():
            self.expires = self._column("ends_at")
        written = np.fmax(self.created, self.updated)
        self.active = np.fmax(written, self.accessed)

        # A time in the future keeps its memory fresh, but says nothing about order or activity.
        horizon = inputs.now + _CLOCK_SLACK_MS
        self.asserted = np.where(written <= horizon, written, np.nan)

        # A `touch` only ever lengthens a life, so it is left out of whatever could release a hold.
        self.own_accesses, self.own_accessed = self._untouched_usage(inputs)
        self.own_active = np.fmax(written, self.own_accessed)
        self.latest_activity = np.zeros(len(self.scope_keys))
        believable = self.own_active <= horizon
        np.maximum.at(self.latest_activity, self.scopes[believable], self.own_active[believable])

        self.pinned = self.mask(self.decided.pinned)
        for index, record in enumerate(self.records):
            if (record.tags or PIN in record.metadata or PIN in record.extra) and record.pinned:
                self.pinned[index] = True
        self.kept = self.mask(self.decided.kept.keys())

        texts = list(map(attrgetter("content"), self.records))
        self.rows, firsts = _number_texts(texts, self.scopes)
        self.corpus = Corpus([texts[index] for index in firsts.tolist()], self.scopes[firsts])

    def __len__(self) -> int:
        return len(self.records)

    def index_of(self, id: str) -> int:
        return bisect_left(self._ids, id)

    @cached_property
    def has_telling_fields(self) -> bool:
        """Whether any record has a field besides its scope. Many have none, which saves time."""
        fields = chain(*(map(attrgetter(place), self.records) for place in ("metadata", "extra")))
        return not all(map(self.scoping.is_field, set().union(*fields)))

    def mask(self, ids: Collection[str]) -> Mask:
        if not ids:
            return np.zeros(len(self), bool)
        return np.fromiter(map(ids.__contains__, self._ids), bool, len(self))

    def count(self, ids: Iterable[str]) -> NDArray[np.intp]:
        """For each record, how often its id is among these."""
        return np.bincount(np.fromiter(map(self.index_of, ids), np.intp), minlength=len(self))

    def count_by_scope(self, which: Mask) -> NDArray[np.intp]:
        """For each record, how many of `which` are in its scope."""
        return np.bincount(self.scopes[which], minlength=len(self.scope_keys))[self.scopes]

    def _column(self, attribute: str) -> Floats:
        values = list(map(attrgetter(attribute), self.records))
        if values.count(None) == len(values):
            return np.broadcast_to(np.nan, len(values))
        return np.array(values, np.float64)

    def _untouched_usage(self, inputs: Inputs) -> tuple[Floats, Floats]:
        touched = np.flatnonzero(self.mask(inputs.untouched.keys()))
        if not len(touched):
            return self.accesses, self.accessed
        usage = np.array([self.accesses, self.accessed])
        own = [inputs.untouched[self.records[index].id] for index in touched.tolist()]
        usage[:, touched] = np.array(own, np.float64).T
        return usage[0], usage[1]


def _number_texts(
    texts: list[str], scopes: NDArray[np.int32]
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Number the distinct (scope, text) pairs as they first occur, and say where that is."""
    # Only texts whose hashes repeat go through a dict, which is slow at a million entries.
    hashes = np.fromiter(map(hash, texts), np.int64, len(texts)) + scopes
    ordered = np.sort(hashes)
    suspects = np.flatnonzero(np.isin(hashes, ordered[1:][ordered[1:] == ordered[:-1]]))
    seen: dict[tuple[int, str], int] = {}
    first_copy = np.arange(len(texts))
    pairs = zip(suspects.tolist(), scopes[suspects].tolist(), strict=True)
    first_copy[suspects] = [seen.setdefault((scope, texts[i]), i) for i, scope in pairs]
    is_first = first_copy == np.arange(len(texts))
    return (np.cumsum(is_first) - 1)[first_copy], np.flatnonzero(is_first)
