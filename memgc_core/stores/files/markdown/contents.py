"""A set of Markdown files, read as records."""

import os
import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

from memgc_core.errors import StoreError
from memgc_core.limits import MAX_MEMORY_CHARS, MAX_NESTING
from memgc_core.records import MemoryRecord, Problem
from memgc_core.stores.base import LoadLimit, Page, Repair
from memgc_core.stores.files.markdown import budgets, index
from memgc_core.stores.files.markdown.folders import INDEX, is_memory_folder
from memgc_core.stores.files.markdown.markdown_notes import MarkdownNotes
from memgc_core.stores.files.markdown.notes import HermesNotes, Notes
from memgc_core.stores.files.markdown.roles import assign_roles
from memgc_core.stores.files.markdown.topics import Topic, has_topic_header, is_short
from memgc_core.stores.files.store import Files
from memgc_core.stores.ids import assign_unique_ids

MAX_MARKDOWN_BYTES = 64 * 1024**2

Position = tuple[str, int]
"""A file's name, and the index of an entry in it."""

_NOT_UTF8 = "it is not valid UTF-8"


class Contents:
    """The records in a store's files, and the entry or topic file behind each."""

    def __init__(self, files: Files, folder: Path, *, is_folder: bool) -> None:
        self.files, self._folder = files, folder
        self._has_topics = is_folder and is_memory_folder(folder)
        self.roles = assign_roles(files, folder, is_folder=is_folder)
        self.page = Page([], [], [])
        self.notes: dict[str, Notes] = {}
        self.topics: dict[str, Topic] = {}
        self.index_lines: dict[str, list[Position]] = defaultdict(list)
        """The lines that list each file, be it there or not."""
        self._located: list[tuple[MemoryRecord, Position]] = []
        self._dead_links: list[tuple[MemoryRecord, str]] = []
        self._overflows: dict[str, str] = {}
        # Indexes go first: they tell which files without front matter are topics.
        for name in sorted(files, key=lambda name: posixpath.basename(name) != INDEX):
            self._read_file(name)
        assign_unique_ids(self.page.records)
        self.entry_of = {record.id: position for record, position in self._located}
        self.page.overflows.extend(self._load_limits())
        self.page.repairs.extend(self._index_repairs())

    def is_missing(self, name: str) -> bool:
        return not os.path.lexists(self._folder / name)

    def _read_file(self, name: str) -> None:
        file, role = self.files[name], self.roles[name]
        if len(file.data) > MAX_MARKDOWN_BYTES:
            limit = f"{MAX_MARKDOWN_BYTES >> 20} MiB"
            raise StoreError(f"{file.path} is larger than the limit of {limit} for Markdown.")
        is_listed = name in self.index_lines
        try:
            if role.may_be_topic and has_topic_header(file.data):
                self._read_topic(name, ())
            elif is_listed and is_short(file.data):
                parts = MarkdownNotes(name, file, role)
                self._read_topic(name, tuple(_identity(parts.record(e)) for e in parts.entries))
            elif role.is_hermes:
                self._read_notes(HermesNotes(name, file, role))
            else:
                self._read_notes(MarkdownNotes(name, file, role, (name,) if is_listed else ()))
        except UnicodeDecodeError:
            self.page.problems.append(Problem(str(file.path), _NOT_UTF8))
        except RecursionError:
            limit = f"the limit of {MAX_NESTING} levels"
            raise StoreError(f"{file.path} is nested deeper than {limit}.") from None

    def _read_topic(self, name: str, kin: tuple[str, ...]) -> None:
        topic, line = Topic(name, self.files[name]), ""
        for index_name, number in self.index_lines.get(name, [])[:1]:
            notes = self.notes[index_name]
            line = notes.source(notes.entries[number]).decode()
        if self._accept(
            topic.record(self.roles[name].scope, line, kin), lambda: str(topic.file.path)
        ):
            self.topics[name] = topic

    def _read_notes(self, notes: Notes) -> None:
        name = notes.name
        self.notes[name] = notes
        if overflow := budgets.overflow_of(name, self._folder / name, notes.file.data, notes.role):
            notes.unloaded, self._overflows[name] = overflow.unloaded, overflow.reason
        for number in range(len(notes.entries)):
            self._read_entry(notes, number)

    def _read_entry(self, notes: Notes, number: int) -> None:
        entry, file = notes.entries[number], notes.file

        def where() -> str:
            return f"{file.path}, line {notes.lines.at(entry.start)}"

        try:
            record = notes.record(entry)
        except UnicodeDecodeError:
            self.page.problems.append(Problem(where(), _NOT_UTF8))
            return
        target = index.listed_file(notes.name, record.content) if entry.is_bullet else ""
        is_note = target.endswith(".md") and not target.startswith("../")
        if target in self.roles and self.roles[target].may_be_topic:
            self.index_lines[target].append((notes.name, number))
        elif is_note and "/" not in target and self._is_unread(target):
            # Removing the line alone would leave its topic file where Claude Code never finds it.
            message = "its index lines were not read: open its folder to review the topic files"
            if Problem(str(file.path), message) not in self.page.problems[-1:]:
                self.page.problems.append(Problem(str(file.path), message))
        elif self._accept(record, where):
            self._located.append((record, (notes.name, number)))
            if is_note and self.is_missing(target):
                self._dead_links.append((record, target))
                self.index_lines[target].append((notes.name, number))

    def _is_unread(self, name: str) -> bool:
        is_there = os.path.isfile(self._folder / name)  # noqa: PTH113  (False for any bad name)
        return is_there and not self._has_topics

    def _accept(self, record: MemoryRecord, where: Callable[[], str]) -> bool:
        if len(record.content) > MAX_MEMORY_CHARS:
            message = f"it is longer than the limit of {MAX_MEMORY_CHARS:,} characters"
            self.page.problems.append(Problem(where(), message))
            return False
        self.page.records.append(record)
        return True

    def _load_limits(self) -> Iterator[LoadLimit]:
        if not self._overflows:
            return
        ids = {position: id_ for id_, position in self.entry_of.items()}
        ids |= {line: name for name in self.topics for line in self.index_lines.get(name, ())}
        for name, reason in self._overflows.items():
            notes = self.notes[name]
            entries = [(e, ids[name, n]) for n, e in enumerate(notes.entries) if (name, n) in ids]
            unloaded = [id_ for entry, id_ in entries if notes.is_unloaded(entry)]
            # An index of long files has no record of its own, so any record of the store will do.
            others = [id_ for _, id_ in entries[-1:]] or [r.id for r in self.page.records[:1]]
            yield from (LoadLimit(name, id_, reason) for id_ in (unloaded or others)[:1])

    def _index_repairs(self) -> Iterator[Repair]:
        for record, target in self._dead_links:
            yield Repair(record.id, f"links to {target}, which does not exist")
        indexes = {index_name for lines in self.index_lines.values() for index_name, _ in lines}
        mentioned: set[str] | None = None
        for name, topic in self.topics.items():
            own_index = posixpath.join(posixpath.dirname(name), INDEX)
            is_indexed = own_index in indexes or (own_index in self.notes and topic.is_claudes)
            if self.index_lines.get(name) or not is_indexed or self.roles[own_index].is_hermes:
                continue
            if mentioned is None:
                files = (notes.file.data for notes in self.notes.values())
                mentioned = {path for data in files for _, path, _ in index.links_in(data)}
            if mentioned.isdisjoint(topic.link_names):
                reason = f"is not listed in {own_index}, so the agent does not know of it"
                yield Repair(name, reason, topic.index_line())


def _identity(record: MemoryRecord) -> str:
    record.stored_id = ""
    return record.identity
