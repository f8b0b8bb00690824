"""Erasing the journal, or just the secrets in it."""

from collections.abc import Callable

from memgc_core.commit.writer import Writer
from memgc_core.records import MemoryRecord, encode


def purge(writer: Writer, wanted: Callable[[MemoryRecord], bool], *, secrets_only: bool) -> int:
    """Returns how many journal entries are gone for good."""
    journal = writer.journal
    if not journal.commits():
        return 0
    # Without recovery, so that a journal can be erased even when its store has gone.
    with journal.database.lock():
        doomed = [
            entry.id
            for commit in journal.commits()
            for entry in journal.entries(commit)
            if wanted(entry.record)
            if not secrets_only or holds_secret(entry.record) or holds_secret(entry.after)
        ]
        journal.erase(doomed)
    return len(doomed)


def holds_secret(record: MemoryRecord | None) -> bool:
    from memgc_core.flags.secrets import secret_spans

    if record is None:
        return False
    fields = encode((record.metadata, record.extra, record.tags, record.context)).decode()
    return bool(secret_spans(record.content) or secret_spans(fields))
