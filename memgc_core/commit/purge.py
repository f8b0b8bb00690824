"""Erasing the journal, or just the secrets in it."""

from collections.abc import Callable, Iterator
from itertools import repeat

from msgspec.structs import asdict

from memgc_core.commit.committer import Committer
from memgc_core.records import MemoryRecord


def purge(
    committer: Committer, wanted: Callable[[MemoryRecord], bool], *, secrets_only: bool
) -> int:
    """Returns how many journal entries are gone for good."""
    journal = committer.state.journal
    if not committer.state.database.exists():
        return 0
    # Without recovery, so that a journal can be erased even when its store has gone.
    with committer.state.database.lock():
        doomed = [
            entry.id
            for commit in journal.commits()
            for entry in journal.entries(commit)
            if wanted(entry.record)
            if not secrets_only or holds_secret(entry.record) or holds_secret(entry.after)
        ]
        committer.state.decisions.withdraw_edits(_is_secret)
        journal.erase(doomed)
    return len(doomed)


def holds_secret(record: MemoryRecord | None) -> bool:
    return record is not None and any(map(_is_secret, _texts(asdict(record))))


def _texts(value: object, label: str = "") -> Iterator[str]:
    """Each string in a value, also beside its key, which may be all that marks it as a secret."""
    if isinstance(value, str):
        yield from (value, f"{label}: {value}")
    elif isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else zip(repeat(label), value):
            yield from _texts(inner, key)


def _is_secret(text: str) -> bool:
    from memgc_core.flags.secrets import secret_spans

    return bool(secret_spans(text))
