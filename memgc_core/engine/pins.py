"""The methods of `MemGC` that list, make and take back pins and rejections."""

from collections.abc import Iterable

from memgc_core.commit.plan import Outcome
from memgc_core.engine import keeping
from memgc_core.engine.opened import OpenStore
from memgc_core.records import MemoryRecord


class KeepingMethods(OpenStore):
    def pin(self, ids: Iterable[str]) -> Outcome:
        return keeping.pin(self._committer, *self._found_among_all(ids))

    def unpin(self, ids: Iterable[str]) -> Outcome:
        return keeping.unpin(self._committer, *self._found_among_all(ids))

    def remembered(self, records: Iterable[MemoryRecord] | None = None) -> list[keeping.KeptMemory]:
        """The pinned and kept memories among `records`, or in the whole store."""
        records = self._read().records() if records is None else records
        return keeping.remembered(self._state, list(records))

    def forget(self, ids: Iterable[str]) -> int:
        """Take back the rejections of these memories, so that they can be proposed again."""
        return keeping.forget(self._state, *self._found_among_all(ids))

    def forget_commit(self, commit: int) -> int:
        """Let prune take again what was restored from this commit. Returns how many there are."""
        named = self._state.journal.numbered(commit, self.store.name)
        return keeping.forget_restores(self._state, named, list(self._read().records()))

    def forget_all(self) -> int:
        """Take back every rejection and restore, but no pin. Returns how many were kept."""
        records = list(self._read().records())
        return keeping.forget(self._state, records, records)

    def restored_from(self, records: Iterable[MemoryRecord]) -> dict[int, list[MemoryRecord]]:
        """Those of these records that are kept because they were restored, by commit number.

        The number is 0 for a commit that was made by another path or file name.
        """
        commits = [commit for commit in self._state.journal.commits() if commit.restored]
        return keeping.restored_from(self._state, commits, list(records))
