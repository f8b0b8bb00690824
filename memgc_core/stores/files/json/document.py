"""A parsed JSON or JSON Lines file, and the edits that change its records."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import accumulate
from operator import attrgetter

import msgspec
from msgspec import Raw

from memgc_core.errors import StoreError
from memgc_core.records import MemoryRecord, Problem, digest
from memgc_core.settings import StoreConfig
from memgc_core.stores.base import Changes, Page
from memgc_core.stores.files import companions
from memgc_core.stores.files.container import Container
from memgc_core.stores.files.journaled import find_places, pack, remember_places
from memgc_core.stores.files.json.groups import Group, add_places
from memgc_core.stores.files.json.leftovers import Leftovers, is_link
from memgc_core.stores.files.json.opening import outline_of
from memgc_core.stores.files.json.reading import Reader
from memgc_core.stores.files.json.rebuilding import SavedItem
from memgc_core.stores.files.json.restoring import Restoring
from memgc_core.stores.files.json.syntax import (
    fields_of,
)
from memgc_core.stores.files.json.updating import RecordEditor
from memgc_core.stores.files.store import Draft, Snapshot, explain_no_records
from memgc_core.stores.files.text import Edit, TextFile
from memgc_core.stores.ids import ReusedIds, assign_unique_ids
from memgc_core.stores.mapping import Mapper, Result

_ESCAPED_LETTER = re.compile(rb"\\u(?!00[01])")


class JsonDocument(Snapshot):
    """Items are numbered through all groups, in the order of the file."""

    def __init__(
        self,
        name: str,
        file: TextFile,
        config: StoreConfig,
        *,
        entities: bool = False,
        decode_vectors: bool = False,
    ) -> None:
        self._name, self._file, self._shown = name, file, str(file.path)
        mapper = Mapper(config.fields)
        self._names = names = mapper.names
        outline, flaws = outline_of(file, names, config.collection, entities)
        self.groups, self.refusal = outline.groups, outline.refusal
        self._is_lines = outline.is_lines
        self._firsts = [0, *accumulate(len(group.items) for group in self.groups)]
        reader = Reader(mapper, decode_vectors=decode_vectors)
        self._results = reader.read([item for group in self.groups for item in group.items])
        self._mark_flaws(flaws)
        for group, first in zip(self.groups, self._firsts, strict=False):
            group.describe_keys(self._results, first)
        records, problems = self._sort_results(outline.leftovers)
        assign_unique_ids(records)
        add_places(self.groups, self._results)
        named = outline.leftovers.named_among(records)
        unread = outline.leftovers.problems(self._shown)
        self.page = Page(records, outline.problems + unread + problems, named=named)
        if len(problems) > 1 and not records:
            self.refusal = self.refusal or explain_no_records(problems, names)
        sample = file.data[:1_000_000]
        escapes = sample.isascii() and _ESCAPED_LETTER.search(sample) is not None
        is_empty = not self._results and not entities
        self._writer = RecordEditor(self._shown, reader, is_empty=is_empty, escapes=escapes)
        index = outline.leftovers.index_of(records) or companions.index_beside(file.path)
        self.write_refusal = companions.refusal(self._shown, index)
        self.writable = frozenset() if self.write_refusal else self._writer.writable

    def draft(self, changes: Changes) -> Draft:
        return self._draft(changes)

    def _draft(self, changes: Changes, leaving_whole: Collection[int] = ()) -> Draft:
        """The groups in `leaving_whole` have their items saved, but the caller removes them."""
        if self.write_refusal and changes.delete:
            raise StoreError(self.write_refusal)
        draft = Draft()
        edits = draft.edits[self._name] = [self._update(record) for record in changes.update]
        removed: dict[int, dict[int, str]] = defaultdict(dict)
        for id_ in changes.delete:
            number, index = self._position(id_)
            removed[number][index] = id_
        for number, ids in removed.items():
            draft.saved.update(self._save(number, ids))
        restored: dict[int, list[SavedItem]] = {}
        rebuilt: dict[Container, list[bytes]] = {}
        if changes.restore:
            reused = ReusedIds(self.page.records, (item.record for item in changes.restore))
            restoring = Restoring(self._file, self.groups, reused, self._writer)
            for item in changes.restore:
                restoring.add(item, draft)
            restored = restoring.by_group
            if restoring.needs_rebuilding:
                rebuilt = restoring.rebuilder.insertions()
                edits += restoring.rebuilder.new_document()
        for number in (removed.keys() | restored.keys()) - set(leaving_whole):
            edits += self._splice(number, removed[number], restored.get(number, []), rebuilt)
        for container, members in rebuilt.items():
            edits += container.splice((), {len(container.starts): members})
        return draft

    def _splice(
        self,
        number: int,
        removed: Collection[int],
        restored: list[SavedItem],
        rebuilt: dict[Container, list[bytes]],
    ) -> list[Edit]:
        """One group's edits. Takes over the rebuilt members that belong in the same container."""
        count = len(self.groups[number].items) if restored else 0
        prints = [self._fingerprint(self._firsts[number] + index) for index in range(count)]
        inserted = find_places(((item.place, item.text) for item in restored), prints)
        container = self._container(number)
        for twin in [other for other in rebuilt if other.start == container.start]:
            inserted.setdefault(len(container.starts), []).extend(rebuilt.pop(twin))
        return container.splice(removed, inserted, restored[0].layout if restored else None)

    def draft_contents(self, records: Sequence[MemoryRecord]) -> Draft:
        """Edits that leave exactly these records, in this order, beside the unreadable items."""
        if self.write_refusal:
            raise StoreError(self.write_refusal)
        contents: list[list[bytes]] = [[] for _ in self.groups]
        by_scope = {group.spot.scope_name: number for number, group in enumerate(self.groups)}
        for record in records:
            if record.id in self.by_id:
                number, index = self._position(record.id)
                start, _, value = self._update(record)
                key = self._file.data[self._container(number).starts[index] : start]
            else:
                number = by_scope.get(record.scope, 0 if len(self.groups) == 1 else -1)
                if number < 0:
                    raise StoreError(f"{self._shown} has no list for the scope {record.scope!r}.")
                is_map = self.groups[number].keys is not None
                key = msgspec.json.encode(record.lasting_id or record.id) + b": " if is_map else b""
                value = self._writer.render(self.groups[number].without_owner(record))
            contents[number].append(key + value)
        edits: list[Edit] = []
        for number, items in enumerate(contents):
            results = self._results[self._firsts[number] : self._firsts[number + 1]]
            readable = {i for i, result in enumerate(results) if not isinstance(result, str)}
            edits += self._container(number).splice(readable, {0: items} if items else {})
        return Draft({self._name: edits})

    def _mark_flaws(self, flaws: dict[int, str]) -> None:
        offsets = sorted(flaws)
        for group, first in zip(self.groups, self._firsts, strict=False) if flaws else ():
            container = self._checked(group)
            inside = slice(
                *(bisect_right(offsets, at - 1) for at in (container.start, container.end))
            )
            for offset in offsets[inside]:
                self._results[first + bisect_right(container.starts, offset) - 1] = flaws[offset]

    def _sort_results(self, leftovers: Leftovers) -> tuple[list[MemoryRecord], list[Problem]]:
        if str not in set(map(type, self._results)):
            return self._results, []  # type: ignore[return-value]
        records, problems = [], []
        line, counted = 1, 0
        for ordinal, result in enumerate(self._results):
            if not isinstance(result, str):
                records.append(result)
                continue
            number = bisect_right(self._firsts, ordinal) - 1
            group, index = self.groups[number], ordinal - self._firsts[number]
            leftovers.add_pointer(item := group.items[index])
            if is_link(fields := fields_of(item)) and not self._names.find("content", fields):
                continue
            if group.is_lines:
                start = group.locate().starts[index]
                line, counted = line + self._file.data.count(b"\n", counted, start), start
                place = f"line {line}"
            else:
                label = f'"{group.keys[index]}"' if group.keys else index + 1
                place = f"{'.'.join(group.spot.path)} record {label}".lstrip()
            where = f"{self._shown}, {place}{_id_hint(item)}"
            problems.append(Problem(where, result))
        return records, problems

    @cached_property
    def _ordinals(self) -> dict[str, int]:
        if str not in set(map(type, self._results)):
            ids = map(attrgetter("id"), self._results)
            return dict(zip(ids, range(len(self._results)), strict=True))
        return {r.id: n for n, r in enumerate(self._results) if not isinstance(r, str)}

    def _position(self, id_: str) -> tuple[int, int]:
        ordinal = self._ordinals[id_]
        number = bisect_right(self._firsts, ordinal) - 1
        return number, ordinal - self._firsts[number]

    def _container(self, number: int) -> Container:
        return self._checked(self.groups[number])

    def _checked(self, group: Group) -> Container:
        container = group.locate()
        if len(container.starts) != len(group.items):
            seen: set[str] = set()
            key = next(k for k in container.keys if k in seen or seen.add(k))  # type: ignore[func-returns-value]
            raise StoreError(f'{self._shown} has the key "{key}" twice. Remove or rename one.')
        return container

    def _update(self, record: MemoryRecord) -> Edit:
        number, index = self._position(record.id)
        container = self._container(number)
        start, end = container.value_starts[index], container.ends[index]
        item = self._file.data[start:end]
        return start, end, self._writer.update(item, self.by_id[record.id], record)

    def _fingerprint(self, ordinal: int) -> str:
        result: Result = self._results[ordinal]
        return (
            "?" if isinstance(result, str) else digest(result.lasting_id or result.content, size=5)
        )

    def _save(self, number: int, ids: dict[int, str]) -> dict[str, bytes]:
        group, container, first = (
            self.groups[number],
            self._container(number),
            self._firsts[number],
        )
        saved = {}
        for index, place in remember_places(ids, lambda i: self._fingerprint(first + i)).items():
            key = group.keys[index] if group.keys else None
            text = self._file.data[container.starts[index] : container.ends[index]]
            way_back = container.layout, group.spot.route, self._is_lines
            item = SavedItem(group.spot.path, key, group.is_lines, text, place, *way_back)
            saved[ids[index]] = pack(item)
        return saved


def _id_hint(item: Raw) -> str:
    found = re.search(rb'"id"\s*:\s*("[\w.:-]{1,64}"|\d{1,30})', item)
    return f" (id {found[1].decode()})" if found else ""
