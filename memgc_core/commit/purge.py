"""Erasing the journal, or just the secrets in it, and the copies that Mem0 keeps."""

import os
from collections.abc import Callable

from memgc_core.commit.committer import Committer
from memgc_core.commit.plan import Purged
from memgc_core.decisions import DUPLICATE
from memgc_core.flags.secrets import holds_secret, secret_spans
from memgc_core.flags.suggested import Suggestion
from memgc_core.records import MemoryRecord
from memgc_core.state.journal import Entry
from memgc_core.stores.databases.mem0_history import History, Removed, mem0_id


def purge(
    committer: Committer,
    wanted: Callable[[MemoryRecord], bool],
    *,
    secrets_only: bool,
    mem0_history: str | os.PathLike[str] | None,
) -> Purged:
    state, history = committer.state, History(mem0_history)
    if not state.database.exists():
        return Purged()
    # Without recovery, so that a journal can be erased even when its store has gone.
    with state.database.lock():
        doomed, removed = [], []
        for commit in state.journal.commits():
            for entry in state.journal.entries(commit):
                if wanted(entry.record) and (not secrets_only or _has_secret(entry)):
                    doomed.append(entry.id)
                    is_gone = entry.action == "remove" and not entry.reverted
                    if is_gone and (id := mem0_id(committer.store, entry.saved)):
                        removed.append(Removed(id, entry.record, entry.kind == DUPLICATE))
        # First, because only the journal knows which memories to look for on a second try.
        scrubbed = history.scrub(removed)
        state.decisions.withdraw_edits(lambda text: bool(secret_spans(text)))
        state.suggestions.erase(
            lambda s: wanted(s.about) and (not secrets_only or _tells_secret(s))
        )
        state.journal.erase(doomed)
    remaining = sorted({memory.id for memory in removed} - scrubbed)
    notes = history.notes(len(scrubbed), len(remaining))
    return Purged(len(doomed), sorted(scrubbed), remaining, notes)


def _tells_secret(suggestion: Suggestion) -> bool:
    about = suggestion.about
    texts = (suggestion.replacement or "", about.id, about.scope)
    return any(map(secret_spans, texts)) or holds_secret(about)


def _has_secret(entry: Entry) -> bool:
    """An entry also has the headings above its memory, which no flag is about."""
    records = filter(None, (entry.record, entry.after))
    return any(holds_secret(r) or secret_spans(f"{r.scope}\n{r.context}") for r in records)
