"""Recording that the agent recalled a memory."""

from contextlib import suppress

from msgspec.structs import replace

from memgc_core.commit.committer import Committer
from memgc_core.errors import StoreError
from memgc_core.records import MemoryRecord
from memgc_core.stores.base import Changes
from memgc_core.stores.retry import retrying


def touch(committer: Committer, records: list[MemoryRecord], now: int) -> None:
    """Count a recall on each record that has both usage fields, and in the state for the rest.

    It is not a commit: a recall is the agent's own activity, which `undo` should not take back.
    """
    if not records:
        return
    is_writable = {"access_count", "last_accessed_at"} <= committer.store.writable
    ids = [record.id for record in records if is_writable and _has_usage_fields(record)]
    written: set[str] = set()
    if ids:
        # The agent may hold its store locked. The state can count the recall all the same.
        with suppress(StoreError), committer.exclusive():
            written = retrying(lambda: _write(committer, ids, now))
    if rest := [record for record in records if record.id not in written]:
        with committer.state.database.lock():
            committer.state.recalls.add(rest, now)


def _write(committer: Committer, ids: list[str], now: int) -> set[str]:
    with committer.store.transaction() as transaction:
        live = list(filter(_has_usage_fields, transaction.fetch(ids).values()))
        transaction.prepare(Changes([_recalled(record, now) for record in live]))
        # Noted first, so that a crash cannot leave a recall that passes for the store's own.
        committer.state.recalls.add_written(live, now)
        transaction.apply()
    return {record.id for record in live}


def _has_usage_fields(record: MemoryRecord) -> bool:
    return record.access_count is not None and record.last_accessed_at is not None


def _recalled(record: MemoryRecord, now: int) -> MemoryRecord:
    count, last = (record.access_count or 0) + 1, max(record.last_accessed_at or 0, now)
    return replace(record, access_count=count, last_accessed_at=last)
