"""Erases all that memgc's state knows of some memories, so that nothing can bring them back."""

from collections.abc import Callable, Iterator

from msgspec.structs import replace

from memgc_core.commit.committer import Committer
from memgc_core.commit.plan import Purged
from memgc_core.commit.purge import scrub_history
from memgc_core.decisions import DUPLICATE, Reference
from memgc_core.flags.relearned import text_key
from memgc_core.records import MemoryRecord, digest
from memgc_core.scopes import Scoping
from memgc_core.state.journal import Entry, Journal
from memgc_core.stores.databases.mem0_history import History
from memgc_core.stores.files.store import FileStore


class Traces:
    """The journal's entries about the memories that are `selected`, and about their copies.

    `gone` are those that this removal takes from the store. Those that are `staying` in it keep
    their decisions and their history.
    """

    def __init__(
        self,
        committer: Committer,
        scoping: Scoping,
        selected: Callable[[MemoryRecord], bool],
        gone: list[MemoryRecord],
        staying: set[str],
        *,
        is_whole_scope: bool,
    ) -> None:
        self._committer, self._scoping, self._selected = committer, scoping, selected
        self._staying, self._is_whole_scope = staying, is_whole_scope
        self._journals = committer.state.every_journal()
        own = committer.state.journal.light_entries()
        direct = [entry for entry in own if self._is_selected(entry)]
        self.records = gone + [r for e in direct for r in (e.record, e.after) if r]
        self._ids = {record.id for record in self.records}
        self._keys = {self._key_of(record) for record in self.records}
        self._texts = {record.content for record in self.records}
        self._entries = [(j, list(self._about_them(j, own))) for j in self._journals]
        self.records += (entry.record for _, found in self._entries for entry in found)

    @property
    def entry_count(self) -> int:
        return sum(len(entries) for _, entries in self._entries)

    def erase(self, history: History) -> Purged:
        """Call it inside `exclusive`. The journal goes last, since a second try starts from it."""
        state, store = self._committer.state, self._committer.store
        own = [pair for pair in self._entries if pair[0].database.store == state.database.store]
        whole = (e for journal, found in own for e in journal.with_ids([e.id for e in found]))
        _, purged = scrub_history(store, history, whole)
        names = {n for r in self.records for n in (r.id, r.identity, r.fingerprint)} - self._staying
        # An id can spell out its scope, and outlive a memory that the agent itself has deleted.
        scopes = {r.scope for r in self.records if r.scope} if self._is_whole_scope else set()
        prefixes = tuple(f"{scope}/" for scope in scopes)
        texts = {digest(text) for text in self._texts}

        def is_theirs(name: str) -> bool:
            return name in names or (name.startswith(prefixes) and name not in self._staying)

        def means_them(reference: Reference, is_own: bool) -> bool:
            if reference.id in self._staying and is_own:
                return False
            return (
                is_theirs(reference.id if is_own else reference.digest) or reference.text in texts
            )

        state.decisions.erase(means_them)
        state.recalls.erase(is_theirs)
        state.suggestions.erase(
            lambda s: is_theirs(s.about.id) or (self._is_whole_scope and self._selected(s.about))
        )
        for journal, entries in self._entries:
            # A file's receipt can quote the neighbours of what its commit removed.
            journal.disown(self._ids, drop_receipts=isinstance(store, FileStore))
            journal.erase([entry.id for entry in entries])
        return replace(purged, entries=self.entry_count)

    def _is_selected(self, entry: Entry) -> bool:
        is_gone = entry.action == "remove" and not entry.reverted
        if entry.record.id in self._staying and not is_gone:
            return False
        return any(self._selected(record) for record in (entry.record, entry.after) if record)

    def _about_them(self, journal: Journal, own: list[Entry]) -> Iterator[Entry]:
        """By another path or collection, an id means another memory, so only the text can tell."""
        is_own = journal is self._journals[0]
        for entry in own if is_own else journal.light_entries():
            record = entry.record
            if is_own:
                was_merged = entry.kind == DUPLICATE and entry.keeper_id in self._ids
                is_earlier = record.id in self._ids and (entry.after or entry.reverted)
                is_earlier = is_earlier and record.id not in self._staying
                is_about = was_merged or is_earlier or self._is_selected(entry)
            else:
                is_about = self._is_whole_scope and self._selected(record)
            if is_about or any(map(self._is_copy, filter(None, (record, entry.after)))):
                yield entry

    def _is_copy(self, record: MemoryRecord) -> bool:
        """A Markdown memory is its text: its scope depends on the path that was opened."""
        is_markdown = bool(record.place and record.place.path)
        return (is_markdown and record.content in self._texts) or self._key_of(record) in self._keys

    def _key_of(self, record: MemoryRecord) -> str:
        return text_key(self._scoping.key_of(record), record.content)
