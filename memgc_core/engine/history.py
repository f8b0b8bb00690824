"""The methods of `MemGC` that read, take back and erase commits."""

from collections.abc import Iterable
from typing import Any

from memgc_core.analysis.batches import collector_paused
from memgc_core.commit.plan import Outcome, Purged
from memgc_core.commit.purge import purge
from memgc_core.commit.undo import restore, undo
from memgc_core.display import counted
from memgc_core.engine.opened import FilePath, OpenStore, Time, id_list
from memgc_core.errors import MemgcError
from memgc_core.semantic.cache import clear_cache
from memgc_core.state.journal import Commit, Entry
from memgc_core.stores.databases.mem0_history import History
from memgc_core.times import now_ms, parse_cutoff


class HistoryMethods(OpenStore):
    def history(self) -> list[Commit]:
        """Newest first. A "pending" commit was interrupted, and the next write settles it."""
        commits = self._state.journal.commits()
        if self.settings.scope:
            commits = [commit for commit in commits if self.entries(commit)]
        return commits

    def entries(self, commit: Commit) -> list[Entry]:
        return [e for e in self._state.journal.entries(commit) if self._in_scope(e.record)]

    def undo(self, commit: int | None = None) -> Outcome:
        """Revert the last commit not yet undone, or the one with this number."""
        wanted = self._in_scope if self.settings.scope else None
        with collector_paused():
            return undo(self._committer, commit, now_ms(), wanted)

    def restore(self, ids: Iterable[str], commit: int | None = None) -> Outcome:
        return restore(self._committer, id_list(ids), commit, now_ms(), self._in_scope)

    def purge(self, **options: Any) -> int:
        """`erase`, returning only the number of journal entries that are gone."""
        return self.erase(**options).entries

    def erase(
        self,
        *,
        secrets_only: bool = False,
        before: Time | None = None,
        mem0_history: FilePath | None = None,
    ) -> Purged:
        """Empty the journal for good, keeping pins and rejections, and scrub Mem0's history.

        `before` is a time, or an age such as "90d": only older commits are then erased.
        """
        cutoff = None if before is None else parse_cutoff(before, now_ms())
        history = History(mem0_history)
        purged = purge(self._committer, self._in_scope, history, cutoff, secrets_only=secrets_only)
        if before is None or purged.entries:
            clear_cache()
        return purged

    def _expire_journal(self) -> list[str]:
        """Erase the commits past `journal.keep_days`, by the real clock. Returns what to tell."""
        if (days := self.settings.journal.keep_days) is None:
            return []
        try:
            purged = self.erase(before=f"{days:f}d")
        except MemgcError as error:  # The prune itself is done, and its result must be told.
            return [f"Old commits were not erased. {error}"]
        told = f"Erased {counted(purged.entries, 'journal entry')} older than {days:g} days."
        return [told, *purged.notes] if purged.entries else []
