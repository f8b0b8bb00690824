"""Erasing the journal or a part of it, and the copies that Mem0 keeps."""

from collections.abc import Callable, Iterable

from memgc_core.commit.committer import Committer
from memgc_core.commit.plan import Purged
from memgc_core.decisions import DUPLICATE
from memgc_core.flags.suggested import Suggestion
from memgc_core.records import MemoryRecord
from memgc_core.secrets import holds_secret, secret_spans
from memgc_core.state.journal import Entry
from memgc_core.stores.base import Store
from memgc_core.stores.databases.mem0_history import History, Removed, mem0_id


def purge(
    committer: Committer,
    wanted: Callable[[MemoryRecord], bool],
    history: History,
    before: int | None,
    *,
    secrets_only: bool,
) -> Purged:
    state = committer.state
    if not state.database.exists():
        return Purged()
    # Without recovery, so that a journal can be erased even when its store has gone.
    with state.database.lock():
        commits = state.journal.commits()
        if before is not None:
            commits = [c for c in commits if c.at < before and c.status != "pending"]
            if not commits:
                return Purged()
        entries = (e for c in commits for e in state.journal.entries(c) if wanted(e.record))
        doomed = filter(_has_secret, entries) if secrets_only else entries
        ids, purged = scrub_history(committer.store, history, doomed)
        if before is None:
            state.decisions.withdraw_edits(lambda text: bool(secret_spans(text)))
            state.suggestions.erase(
                lambda s: wanted(s.about) and (not secrets_only or _tells_secret(s))
            )
        state.journal.erase(ids)
    return purged


def scrub_history(
    store: Store, history: History, doomed: Iterable[Entry]
) -> tuple[list[int], Purged]:
    """Scrub Mem0's history of these entries' memories, and return the ids of the entries.

    It comes before they are erased, since only they tell what to look for on a second try.
    """
    ids, removed = [], []
    for entry in doomed:
        ids.append(entry.id)
        is_gone = entry.action == "remove" and not entry.reverted
        if is_gone and (id := mem0_id(store, entry.saved)):
            removed.append(Removed(id, entry.record, entry.kind == DUPLICATE))
    scrubbed = history.scrub(removed)
    remaining = sorted({memory.id for memory in removed} - scrubbed)
    notes = history.notes(len(scrubbed), len(remaining))
    return ids, Purged(len(ids), sorted(scrubbed), remaining, notes)


def _tells_secret(suggestion: Suggestion) -> bool:
    about = suggestion.about
    texts = (suggestion.replacement or "", about.id, about.scope)
    return any(map(secret_spans, texts)) or holds_secret(about)


def _has_secret(entry: Entry) -> bool:
    """An entry also has the headings above its memory, which no flag is about."""
    records = filter(None, (entry.record, entry.after))
    return any(holds_secret(r) or secret_spans(f"{r.scope}\n{r.context}") for r in records)
