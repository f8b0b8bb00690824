"""The edits that make a commit's changes in a set of Markdown files."""

import posixpath
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from itertools import chain, count
from pathlib import Path

import msgspec
from msgspec.structs import replace

from memgc_core.errors import StoreError
from memgc_core.records import MemoryRecord
from memgc_core.stores.base import Changes, Removed
from memgc_core.stores.files.journaled import pack, unpack
from memgc_core.stores.files.markdown import index
from memgc_core.stores.files.markdown.contents import Contents, Position
from memgc_core.stores.files.markdown.folders import INDEX
from memgc_core.stores.files.markdown.markdown_notes import MarkdownNotes
from memgc_core.stores.files.markdown.notes import HermesNotes, Notes, SavedEntry
from memgc_core.stores.files.markdown.roles import Role
from memgc_core.stores.files.store import Draft, Snapshot
from memgc_core.stores.files.text import Edit, FileTraits, TextFile, apply_edits

_REGROUPS = "removing it would change how the entries round it read"
_MAX_ROUNDS = 8
"""How often to look for the removals that regroup a file, before leaving the file as it is."""


class SavedMemory(msgspec.Struct, frozen=True, array_like=True):
    """A removed entry, or a removed topic file with its index lines, as the journal holds it."""

    entries: list[SavedEntry]
    topic: tuple[str, bytes, FileTraits] | None = None


class MarkdownSnapshot(Snapshot):
    writable = frozenset({"content"})

    def __init__(self, contents: Contents, path_of: Callable[[str], Path]) -> None:
        self._contents, self._path_of, self.page = contents, path_of, contents.page
        if contents.roles and all(role.is_regenerated for role in contents.roles.values()):
            self.write_refusal = _regenerated(path_of(min(contents.roles)))

    def draft(self, changes: Changes) -> Draft:
        drafter = _Drafter(self._contents, self._path_of)
        drafter.remove(changes.delete)
        for record in changes.update:
            drafter.update(self.by_id[record.id], record)
        for removed in changes.restore:
            drafter.restore(removed)
        return drafter.finish()


def _regenerated(path: Path) -> str:
    return (
        f"Codex regenerates {path} from its database, so memgc will not write it. "
        "Nothing was changed."
    )


class _Drafter:
    """Collects the changes to each file, and turns them into edits at the end."""

    def __init__(self, contents: Contents, path_of: Callable[[str], Path]) -> None:
        self._contents, self._path_of, self._draft = contents, path_of, Draft()
        self._rewrites: dict[str, list[Edit]] = defaultdict(list)
        self._removed: dict[str, set[int]] = defaultdict(set)
        self._restored: dict[str, list[SavedEntry]] = defaultdict(list)
        self._owned: dict[str, list[Position]] = {}
        """The entries that go with each removed memory."""

    def remove(self, ids: list[str]) -> None:
        contents = self._contents
        for id_ in ids:
            is_topic = id_ in contents.topics
            self._require_own(id_ if is_topic else contents.entry_of[id_][0])
            lines = contents.index_lines.get(id_, []) if is_topic else [contents.entry_of[id_]]
            self._owned[id_] = lines
        suspects = self._count_removed()
        for round_ in count(1):
            blamed = {n: contents.notes[n].would_regroup(self._removed[n]) for n in suspects}
            if not any(blamed.values()):
                return
            suspects = set()
            for id_, lines in list(self._owned.items()):
                if any(
                    n in (bad := blamed.get(f, ())) or (bad and round_ > _MAX_ROUNDS)
                    for f, n in lines
                ):
                    self._draft.refused[id_] = _REGROUPS
                    suspects.update(name for name, _ in self._owned.pop(id_))
            suspects &= self._count_removed()

    def update(self, live: MemoryRecord, new: MemoryRecord) -> None:
        contents = self._contents
        name = live.id if live.id in contents.topics else contents.entry_of[live.id][0]
        self._require_own(name)
        if name in contents.topics and live.place and new.place:
            self._relist(name, live.place.index_line, new.place.index_line)
        if new.content == live.content:
            return
        if name in contents.topics:
            self._rewrites[name].append(contents.topics[name].rewrite(new.content))
            self._draft.keep_times.add(name)
        else:
            notes = contents.notes[name]
            entry = notes.entries[contents.entry_of[live.id][1]]
            self._rewrites[name].append(notes.rewrite(entry, new.content))

    def restore(self, removed: Removed) -> None:
        saved = unpack(removed.saved, SavedMemory)
        entries, files = saved.entries, self._contents.files
        if any(e.file not in files and self._path_of(e.file).exists() for e in entries):
            self._draft.refused[removed.record.id] = "its file is not one that this store reads"
            return
        if saved.topic:
            old_name, data, traits = saved.topic
            name = self._create(old_name, data, traits)
            if name != old_name:
                self._draft.renamed[removed.record.id] = name
                self._draft.notes.append(f"{old_name} is in use again, so it is back as {name}")
                entries = [replace(e, text=index.relinked(e.text, e.file, name)) for e in entries]
            # A write that was cut short leaves the line, since topic files go first.
            listing = {file for file, _ in self._contents.index_lines.get(name, ())}
            entries = [entry for entry in entries if entry.file not in listing]
        for entry in entries:
            self._restored[entry.file].append(entry)

    def finish(self) -> Draft:
        contents, draft = self._contents, self._draft
        saved = {name: contents.notes[name].save(gone) for name, gone in self._removed.items()}
        for id_, lines in self._owned.items():
            file = contents.topics[id_].file if id_ in contents.topics else None
            topic = (id_, file.data, file.traits) if file else None
            draft.saved[id_] = pack(SavedMemory([saved[name][n] for name, n in lines], topic))
        draft.removed = [id_ for id_ in self._owned if id_ in contents.topics]
        for name in sorted({*self._rewrites, *self._removed, *self._restored}):
            edits, removed, restored = (
                self._rewrites[name],
                self._removed[name],
                self._restored[name],
            )
            if removed or restored:
                edits = self._notes_of(name).splice(edits, removed, restored)
            if name in contents.files:
                draft.edits[name] = edits
            else:
                data, _ = apply_edits(b"", edits)
                draft.created[name] = TextFile(self._path_of(name), data.lstrip(b"\n"))
        draft.notes += self._broken_links()
        return draft

    def _require_own(self, name: str) -> None:
        if self._contents.roles[name].is_regenerated:
            raise StoreError(_regenerated(self._contents.files[name].path))

    def _count_removed(self) -> set[str]:
        self._removed.clear()
        for name, number in chain.from_iterable(self._owned.values()):
            self._removed[name].add(number)
        return set(self._removed)

    def _notes_of(self, name: str) -> Notes:
        """Entries also return to a file that has gone, or is short enough now to be a topic."""
        if notes := self._contents.notes.get(name):
            return notes
        file = self._contents.files.get(name) or TextFile(self._path_of(name), b"")
        role = Role(is_hermes=self._restored[name][0].is_hermes)
        return (HermesNotes if role.is_hermes else MarkdownNotes)(name, file, role)

    def _create(self, name: str, data: bytes, traits: FileTraits) -> str:
        """Bring a topic file back, under its own name if that is free. Returns the name."""
        live = self._contents.files.get(name)
        if live and live.data == data:
            return name
        stem, suffix = posixpath.splitext(name)
        others = (f"{stem}-restored{f'-{n}' if n > 1 else ''}{suffix}" for n in count(1))
        name = next(filter(self._is_free, chain([name], others)))
        self._draft.created[name] = TextFile(self._path_of(name), data, traits)
        return name

    def _is_free(self, name: str) -> bool:
        return name not in self._draft.created and self._contents.is_missing(name)

    def _relist(self, name: str, old: str | None, new: str | None) -> None:
        """Add a topic's line to the index, after the last topic of its type, or take it out."""
        contents = self._contents
        notes = contents.notes.get(posixpath.join(posixpath.dirname(name), INDEX))
        if old and new == "":
            for file, number in contents.index_lines[name]:
                self._removed[file].add(number)
        elif new and not old and isinstance(notes, MarkdownNotes):
            last = self._last_index_lines
            after = last.get((notes.name, contents.topics[name].kind), last.get((notes.name, None)))
            self._restored[notes.name].append(notes.new_bullet(new, after))

    @cached_property
    def _last_index_lines(self) -> dict[tuple[str, str | None], int]:
        """In each index, the last line that stays: for each type of topic, and for any (`None`)."""
        topics, last = self._contents.topics, {}
        listed = (
            (*line, name) for name, lines in self._contents.index_lines.items() for line in lines
        )
        for file, number, name in sorted(listed):
            if number not in self._removed.get(file, ()):
                for kind in (None, topics[name].kind if name in topics else None):
                    last[file, kind] = number
        return last

    def _broken_links(self) -> list[str]:
        contents, draft = self._contents, self._draft
        topics = {
            alias: name for name in draft.removed for alias in contents.topics[name].link_names
        }
        anchors = {
            name: headings
            for name, removed in self._removed.items()
            if isinstance(notes := contents.notes.get(name), MarkdownNotes)
            if (headings := notes.emptied_headings(removed))
        }
        staying = contents.files.keys() - set(draft.removed) if topics or anchors else set()
        after = {
            name: apply_edits(contents.files[name].data, draft.edits.get(name, ()))[0]
            for name in sorted(staying)
        }
        return list(index.broken_links(after, topics, anchors))
