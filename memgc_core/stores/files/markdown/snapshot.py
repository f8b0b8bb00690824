"""A set of Markdown files as records, and the edits that change them."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

import msgspec

from memgc_core.errors import StoreError
from memgc_core.limits import MAX_MEMORY_CHARS, MAX_NESTING
from memgc_core.records import MemoryRecord, Problem
from memgc_core.stores.base import Changes, LoadLimit, Page, Removed
from memgc_core.stores.files.journaled import pack, unpack
from memgc_core.stores.files.markdown import agents
from memgc_core.stores.files.markdown.blocks import leading_link
from memgc_core.stores.files.markdown.notes import HermesNotes, MarkdownNotes, Notes, SavedEntry
from memgc_core.stores.files.markdown.topics import Topic, has_topic_header
from memgc_core.stores.files.store import Draft, Files, Snapshot
from memgc_core.stores.files.text import FileTraits, TextFile
from memgc_core.stores.ids import assign_unique_ids

MAX_MARKDOWN_BYTES = 64 * 1024**2

_LINK = re.compile(rb"\[\[([^\[\]|#\n]+)|(?<![\w.-])([\w.-]+\.md)\b")
_NOT_UTF8 = "it is not valid UTF-8"


class SavedMemory(msgspec.Struct, frozen=True, array_like=True):
    """A removed entry, or a removed topic file with its index lines, as the journal holds it."""

    entries: list[SavedEntry]
    topic: tuple[str, bytes, FileTraits] | None = None


class MarkdownSnapshot(Snapshot):
    """`has_topics` says that a whole file can be one memory, as in Claude Code's folder."""

    writable = frozenset({"content"})

    def __init__(self, files: Files, path_of: Callable[[str], Path], *, has_topics: bool) -> None:
        self._files, self._path_of, self._has_topics = files, path_of, has_topics
        self.page = Page([], [], [])
        self._notes: dict[str, Notes] = {}
        self._topics: dict[str, Topic] = {}
        self._index_lines: dict[str, list[tuple[str, int]]] = defaultdict(list)
        self._located: list[tuple[MemoryRecord, str, int]] = []
        # Indexes go first: they tell which files without front matter are topics.
        for name in sorted(files, key=lambda name: posixpath.basename(name) != agents.INDEX):
            self._read_file(name, files[name])
        assign_unique_ids(self.page.records)
        self._entry_of = {record.id: (name, index) for record, name, index in self._located}
        self._find_overflows()

    def draft(self, changes: Changes) -> Draft:
        draft = Draft(edits=defaultdict(list))
        for record in changes.update:
            if record.content != self.by_id[record.id].content:
                self._rewrite(record, draft)
        removed = self._remove(changes.delete, draft)
        restored = self._restore(changes.restore, draft)
        for name in sorted(removed.keys() | restored.keys()):
            if name in self._notes:
                draft.edits[name] += self._notes[name].splice(removed[name], restored[name])
                continue
            file = TextFile(self._path_of(name), b"")
            notes = (HermesNotes if restored[name][0].is_hermes else MarkdownNotes)(name, file)
            data = b"".join(text for _, _, text in notes.splice((), restored[name]))
            draft.created[name] = TextFile(file.path, data.lstrip(b"\n"))
        return draft

    def _read_file(self, name: str, file: TextFile) -> None:
        if len(file.data) > MAX_MARKDOWN_BYTES:
            limit = f"{MAX_MARKDOWN_BYTES >> 20} MiB"
            raise StoreError(f"{file.path} is larger than the limit of {limit} for Markdown.")
        try:
            if self._is_topic(name, file):
                self._topics[name] = topic = Topic(name, file)
                self._accept(topic.record(), lambda: str(file.path))
                return
            is_hermes = agents.is_hermes(file.path, file.data)
            notes = self._notes[name] = (HermesNotes if is_hermes else MarkdownNotes)(name, file)
        except UnicodeDecodeError:
            self.page.problems.append(Problem(str(file.path), _NOT_UTF8))
        except RecursionError:
            limit = f"the limit of {MAX_NESTING} levels"
            raise StoreError(f"{file.path} is nested deeper than {limit}.") from None
        else:
            for index in range(len(notes.entries)):
                self._read_entry(notes, index)

    def _read_entry(self, notes: Notes, index: int) -> None:
        entry, file = notes.entries[index], notes.file

        def where() -> str:
            return f"{file.path}, line {notes.line_at(entry.start)}"

        try:
            record = notes.record(entry)
        except UnicodeDecodeError:
            self.page.problems.append(Problem(where(), _NOT_UTF8))
            return
        target = self._indexed_file(notes.name, record.content) if entry.is_bullet else None
        if target in self._files and self._may_be_topic(self._files[target]):
            self._index_lines[target].append((notes.name, index))
        elif target and not self._has_topics and _indexes_a_topic(file.path, target):
            # Removing the line alone would leave its topic file where Claude Code never finds it.
            message = "its index lines were not read: open its folder to review the topic files"
            if Problem(str(file.path), message) not in self.page.problems[-1:]:
                self.page.problems.append(Problem(str(file.path), message))
        elif self._accept(record, where):
            self._located.append((record, notes.name, index))

    def _accept(self, record: MemoryRecord, where: Callable[[], str]) -> bool:
        if len(record.content) > MAX_MEMORY_CHARS:
            message = f"it is longer than the limit of {MAX_MEMORY_CHARS:,} characters"
            self.page.problems.append(Problem(where(), message))
            return False
        self.page.records.append(record)
        return True

    def _indexed_file(self, name: str, text: str) -> str:
        folder, base = posixpath.split(name)
        link = leading_link(text) if base == agents.INDEX else None
        return posixpath.normpath(posixpath.join(folder, link)) if link else ""

    def _may_be_topic(self, file: TextFile) -> bool:
        name = file.path.name
        is_special = name in (agents.INDEX, "USER.md", *agents.INSTRUCTIONS)
        return self._has_topics and not is_special and not agents.DAILY_NOTE.fullmatch(name)

    def _is_topic(self, name: str, file: TextFile) -> bool:
        return name in self._index_lines or (
            self._may_be_topic(file) and has_topic_header(file.data)
        )

    def _find_overflows(self) -> None:
        ids = {position: id_ for id_, position in self._entry_of.items()}
        ids |= {line: name for name, lines in self._index_lines.items() for line in lines}
        for name, notes in self._notes.items():
            budgets = agents.budgets(notes.file.path, hermes=isinstance(notes, HermesNotes))
            cutoffs = [(*_cutoff(notes.file.data, budget), budget) for budget in budgets]
            if overflowing := [cutoff for cutoff in cutoffs if cutoff[1] > 0]:
                offset, excess, budget = min(overflowing, key=lambda cutoff: cutoff[0])
                past = (ids.get((name, i)) for i, e in enumerate(notes.entries) if e.end > offset)
                unit = budget.unit.removesuffix("s") if excess == 1 else budget.unit
                limit = f"the first {budget.size:,} {budget.unit}"
                found = [id_ for id_ in dict.fromkeys(past) if id_ in self.by_id]
                self.page.overflows.append(LoadLimit(name, limit, f"{excess:,} {unit}", found))

    def _rewrite(self, record: MemoryRecord, draft: Draft) -> None:
        if record.id in self._topics:
            draft.edits[record.id].append(self._topics[record.id].rewrite(record.content))
            draft.keep_times.add(record.id)
        else:
            name, index = self._entry_of[record.id]
            notes = self._notes[name]
            draft.edits[name].append(notes.rewrite(notes.entries[index], record.content))

    def _remove(self, ids: list[str], draft: Draft) -> dict[str, set[int]]:
        owned = {
            id_: self._index_lines[id_] if id_ in self._topics else [self._entry_of[id_]]
            for id_ in ids
        }
        removed = defaultdict(set)
        for name, index in (line for lines in owned.values() for line in lines):
            removed[name].add(index)
        saved = {name: self._notes[name].save(indexes) for name, indexes in removed.items()}
        for id_, lines in owned.items():
            file = self._topics[id_].file if id_ in self._topics else None
            topic = (id_, file.data, file.traits) if file else None
            draft.saved[id_] = pack(SavedMemory([saved[name][i] for name, i in lines], topic))
        draft.removed = [id_ for id_ in ids if id_ in self._topics]
        draft.notes = list(self._dangling_links(set(ids)))
        return removed

    def _dangling_links(self, gone: set[str]) -> Iterator[str]:
        names = {n: id_ for id_ in gone & self._topics.keys() for n in self._topics[id_].link_names}
        for record in self.page.records if names else ():
            links = _LINK.findall(record.content.encode()) if record.id not in gone else []
            targets = {names.get((wiki or path).decode().strip()) for wiki, path in links}
            source = self._entry_of.get(record.id, (record.id,))[0]
            yield from (f"{source} still links to {t}" for t in sorted(filter(None, targets)))

    def _restore(self, restores: list[Removed], draft: Draft) -> dict[str, list[SavedEntry]]:
        restored = defaultdict(list)
        for removed in restores:
            saved = unpack(removed.saved, SavedMemory)
            if any(e.file in self._files and e.file not in self._notes for e in saved.entries):
                draft.refused[removed.record.id] = "its file holds a single memory now"
                continue
            if saved.topic:
                name, data, traits = saved.topic
                path = self._path_of(name)
                if name in draft.created or path.exists() or path.is_symlink():
                    draft.refused[removed.record.id] = "its file name is in use again"
                    continue
                draft.created[name] = TextFile(path, data, traits)
            for entry in saved.entries:
                restored[entry.file].append(entry)
        return restored


def _indexes_a_topic(index: Path, target: str) -> bool:
    is_beside = "/" not in target and os.path.isfile(index.parent / target)  # noqa: PTH113
    return is_beside and target.endswith(".md")


def _cutoff(data: bytes, budget: agents.Budget) -> tuple[int, int]:
    """The offset at which loading stops, and how many of the budget's units lie past it."""
    data = data.rstrip()
    if budget.unit == "lines":
        lines = data.splitlines(keepends=True)
        return sum(map(len, lines[: budget.size])), len(lines) - budget.size
    if budget.unit == "bytes":
        return budget.size + 1, len(data) - budget.size
    text = data.decode(errors="surrogateescape")
    return len(text[: budget.size].encode(errors="surrogateescape")), len(text) - budget.size
