"""A parsed JSON or JSON Lines file, and the edits that change its records."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate
from operator import attrgetter

import msgspec
from msgspec import Raw

from memgc_core.errors import StoreError
from memgc_core.limits import MAX_NESTING
from memgc_core.records import MemoryRecord, Problem, digest
from memgc_core.settings import StoreConfig
from memgc_core.stores.base import Changes, Page, Removed
from memgc_core.stores.files.container import Container
from memgc_core.stores.files.journaled import find_places, pack, remember_places, unpack
from memgc_core.stores.files.json.outline import Group, Outline, is_id
from memgc_core.stores.files.json.reading import Reader
from memgc_core.stores.files.json.rebuilding import Rebuilder, SavedItem
from memgc_core.stores.files.json.syntax import (
    OBJECT,
    STRING,
    kind_of,
    mask_flaws,
    split_lines,
    split_object,
)
from memgc_core.stores.files.json.updating import Writer
from memgc_core.stores.files.store import Draft, Snapshot
from memgc_core.stores.files.text import LINES_SUFFIXES, Edit, TextFile, line_number
from memgc_core.stores.ids import assign_unique_ids
from memgc_core.stores.mapping import Mapper, Result
from memgc_core.stores.mapping.names import IN_METADATA, Names

_FIRST_LINE = re.compile(rb"\s*([^\r\n]*)")
_ESCAPED_LETTER = re.compile(rb"\\u(?!00[01])")
_NOT_JSON = {b"/": "a comment", b"```": "a Markdown code fence", b"'": "a single quote"}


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
        names = mapper.names
        outline, flaws = _outline(file, names, config.collection, entities)
        self._groups, self.refusal = outline.groups, outline.refusal
        self._is_lines = outline.is_lines
        self._firsts = [0, *accumulate(len(group.items) for group in self._groups)]
        reader = Reader(mapper, decode_vectors=decode_vectors)
        self._results = reader.read([item for group in self._groups for item in group.items])
        self._mark_flaws(flaws)
        for group, first in zip(self._groups, self._firsts, strict=False):
            if group.scope or group.keys:
                self._apply_group(group, first)
        records, problems = self._sort_results()
        assign_unique_ids(records)
        self.page = Page(records, outline.problems + problems)
        if len(problems) > 1 and not records:
            self.refusal = self.refusal or _explain_no_records(problems, names)
        sample = file.data[:1_000_000]
        escapes = sample.isascii() and _ESCAPED_LETTER.search(sample) is not None
        is_empty = not self._results and not entities
        self._writer = Writer(self._shown, reader, is_empty=is_empty, escapes=escapes)
        self.writable = self._writer.writable

    def draft(self, changes: Changes) -> Draft:
        draft = Draft()
        edits = draft.edits[self._name] = [self._update(record) for record in changes.update]
        removed = defaultdict(dict)  # type: ignore[var-annotated]
        for id_ in changes.delete:
            number, index = self._position(id_)
            removed[number][index] = id_
        for number, ids in removed.items():
            draft.saved.update(self._save(number, ids))
        restored, rebuilder = self._sort_restores(changes.restore, draft.refused)
        rebuilt = rebuilder.insertions() if rebuilder else {}
        for number in removed.keys() | restored.keys():
            saved = restored.get(number, [])
            count = len(self._groups[number].items) if saved else 0
            prints = [self._fingerprint(self._firsts[number] + index) for index in range(count)]
            inserted = find_places(((item.place, item.text) for item in saved), prints)
            layout = saved[0].layout if saved else None
            container = self._container(number)
            for twin in [other for other in rebuilt if other.start == container.start]:
                inserted.setdefault(len(container.starts), []).extend(rebuilt.pop(twin))
            edits += container.splice(removed[number], inserted, layout)
        for container, members in rebuilt.items():
            edits += container.splice((), {len(container.starts): members})
        edits += rebuilder.new_document() if rebuilder else []
        return draft

    def draft_contents(self, records: Sequence[MemoryRecord]) -> Draft:
        """Edits that leave exactly these records, in this order, beside the unreadable items."""
        contents: list[list[bytes]] = [[] for _ in self._groups]
        by_scope = {group.scope: number for number, group in enumerate(self._groups)}
        for record in records:
            if record.id in self.by_id:
                number, index = self._position(record.id)
                start, _, value = self._update(record)
                key = self._file.data[self._container(number).starts[index] : start]
            else:
                number = by_scope.get(record.scope, 0 if len(self._groups) == 1 else -1)
                if number < 0:
                    raise StoreError(f"{self._shown} has no list for the scope {record.scope!r}.")
                is_map = self._groups[number].keys is not None
                key = msgspec.json.encode(record.lasting_id or record.id) + b": " if is_map else b""
                value = self._writer.render(record)
            contents[number].append(key + value)
        edits: list[Edit] = []
        for number, items in enumerate(contents):
            results = self._results[self._firsts[number] : self._firsts[number + 1]]
            readable = {i for i, result in enumerate(results) if not isinstance(result, str)}
            edits += self._container(number).splice(readable, {0: items} if items else {})
        return Draft({self._name: edits})

    def _mark_flaws(self, flaws: dict[int, str]) -> None:
        offsets = sorted(flaws)
        for group, first in zip(self._groups, self._firsts, strict=False) if flaws else ():
            container = self._checked(group)
            inside = slice(
                *(bisect_right(offsets, at - 1) for at in (container.start, container.end))
            )
            for offset in offsets[inside]:
                self._results[first + bisect_right(container.starts, offset) - 1] = flaws[offset]

    def _apply_group(self, group: Group, first: int) -> None:
        """Give records what their place in the file says about them."""
        has_objects = bool(group.keys) and any(kind_of(item) == OBJECT for item in group.items)
        for index, record in enumerate(self._results[first : first + len(group.items)]):
            if isinstance(record, str):
                continue
            record.scope = group.scope
            if group.keys is None:
                continue
            key = group.keys[index]
            if has_objects and kind_of(group.items[index]) == STRING:
                self._results[first + index] = "it is not an object like the others"
            if record.id != key and not is_id(key):
                record.context = key
            record.id = record.id or key

    def _sort_results(self) -> tuple[list[MemoryRecord], list[Problem]]:
        if str not in set(map(type, self._results)):
            return self._results, []  # type: ignore[return-value]
        records, problems = [], []
        line, counted = 1, 0
        for ordinal, result in enumerate(self._results):
            if not isinstance(result, str):
                records.append(result)
                continue
            number = bisect_right(self._firsts, ordinal) - 1
            group, index = self._groups[number], ordinal - self._firsts[number]
            if group.is_lines:
                start = group.locate().starts[index]
                line, counted = line + self._file.data.count(b"\n", counted, start), start
                place = f"line {line}"
            else:
                label = f'"{group.keys[index]}"' if group.keys else index + 1
                place = f"{'.'.join(group.path)} record {label}".lstrip()
            where = f"{self._shown}, {place}{_id_hint(group.items[index])}"
            problems.append(Problem(where, result))
        return records, problems

    @cached_property
    def _ordinals(self) -> dict[str, int]:
        if not self.page.problems:
            ids = map(attrgetter("id"), self._results)
            return dict(zip(ids, range(len(self._results)), strict=True))
        return {r.id: n for n, r in enumerate(self._results) if not isinstance(r, str)}

    def _position(self, id_: str) -> tuple[int, int]:
        ordinal = self._ordinals[id_]
        number = bisect_right(self._firsts, ordinal) - 1
        return number, ordinal - self._firsts[number]

    def _container(self, number: int) -> Container:
        return self._checked(self._groups[number])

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
            self._groups[number],
            self._container(number),
            self._firsts[number],
        )
        saved = {}
        for index, place in remember_places(ids, lambda i: self._fingerprint(first + i)).items():
            key = group.keys[index] if group.keys else None
            text = self._file.data[container.starts[index] : container.ends[index]]
            way_back = container.layout, group.route, self._is_lines
            item = SavedItem(group.path, key, group.is_lines, text, place, *way_back)
            saved[ids[index]] = pack(item)
        return saved

    def _sort_restores(
        self, restores: list[Removed], refused: dict[str, str]
    ) -> tuple[dict[int, list[SavedItem]], Rebuilder | None]:
        """The items that go back to each group, and those whose group has gone."""
        if not restores:
            return {}, None
        rebuilder = None
        numbers = {(g.path, g.keys is None, g.is_lines): n for n, g in enumerate(self._groups)}
        used_ids = {(r.scope, r.lasting_id) for r in self.page.records}
        used_keys = {(g.path, key) for g in self._groups for key in g.keys or ()}
        restored = defaultdict(list)
        for removed in restores:
            record, item = removed.record, unpack(removed.saved, SavedItem)
            number = numbers.get((item.path, item.key is None, item.is_line))
            # An id that was already repeated when the record left is no sign of reuse.
            is_reused = record.stored_id is None and (record.scope, record.id) in used_ids
            if is_reused or (item.path, item.key) in used_keys:
                refused[record.id] = "its id is in use again"
                continue
            if number is not None:
                restored[number].append(item)
            elif reason := (rebuilder := rebuilder or Rebuilder(self._file)).add(item):
                refused[record.id] = reason
                continue
            used_ids.add((record.scope, record.id))
            if item.key is not None:
                used_keys.add((item.path, item.key))
        return restored, rebuilder


def _outline(
    file: TextFile, names: Names, collection: str | None, entities: bool
) -> tuple[Outline, dict[int, str]]:
    try:
        try:
            return _outline_of(file, file.data, names, collection, entities), {}
        except msgspec.DecodeError:
            masked, flaws = mask_flaws(file.data)
            if not flaws:
                raise
            return _outline_of(file, masked, names, collection, entities), flaws
    except msgspec.DecodeError as error:
        raise StoreError(_explain_syntax(file, str(error))) from error
    except UnicodeDecodeError as error:
        raise StoreError(f"{file.path} is not valid UTF-8. Save it as UTF-8.") from error
    except RecursionError:
        limit = f"the limit of {MAX_NESTING} levels"
        raise StoreError(f"{file.path} is nested deeper than {limit}.") from None


def _outline_of(
    file: TextFile, data: bytes, names: Names, collection: str | None, entities: bool
) -> Outline:
    outline = Outline(str(file.path), data, names)
    root = None if entities else _single_document(file, data)
    if root is not None and not collection and kind_of(root) == OBJECT:
        is_one_line = data.count(b"\n", 0, len(data.rstrip())) == 0
        expected = file.path.suffix.lower() in LINES_SUFFIXES
        if is_one_line and outline.is_line(split_object(root), expected=expected):
            root = None
    if root is None:
        outline.add_lines(split_lines(data), file.newline, owners=entities)
    else:
        outline.add_document(root, data.index(kind_of(root)), collection)
    return outline


def _single_document(file: TextFile, data: bytes) -> Raw | None:
    """The file's one value, or `None` if it is a file of lines."""
    has_lines_suffix = file.path.suffix.lower() in LINES_SUFFIXES
    try:
        root = msgspec.json.decode(data, type=Raw)
    except msgspec.DecodeError:
        first = _FIRST_LINE.match(data)[1].rstrip()  # type: ignore[index]
        last = data[-1_000_000:].rstrip().rpartition(b"\n")[2]
        # One bad first line does not make a document, unless it opens one.
        is_whole = not first.startswith(b"[") and not first.endswith((b"[", b"{", b","))
        if not first or _is_line(first) or (is_whole and (has_lines_suffix or _is_line(last))):
            return None
        raise
    return None if has_lines_suffix and kind_of(root) == STRING else root


def _is_line(line: bytes) -> bool:
    try:
        return kind_of(msgspec.json.decode(line, type=Raw)) in (OBJECT, STRING)
    except msgspec.DecodeError:
        return False


def _explain_syntax(file: TextFile, message: str) -> str:
    if "truncated" in message:
        return (
            f"{file.path} ends in the middle of its JSON. Was it cut off, or is it being written?"
        )
    found = re.search(r": (.*) \(byte (\d+)\)", message)
    if found is None:
        return f"{file.path} is not valid JSON: {message}."
    offset = int(found[2])
    causes = (cause for mark, cause in _NOT_JSON.items() if file.data.startswith(mark, offset))
    line = line_number(file.data, offset)
    return f"{file.path} is not valid JSON: {next(causes, found[1])} on line {line}."


def _explain_no_records(problems: list[Problem], names: Names) -> str:
    """One field in a form of its own is the usual reason why not a single record can be read."""
    first = problems[0]
    field = first.message.partition('":')[0].rpartition(".")[2].lstrip('"')
    optional = (*IN_METADATA, "id", "metadata")
    options = [f"--field {name}=" for name in optional if names.find(name, [field])]
    hint = f" To read the rest without that field, use {options[0]}" if options else ""
    return f"No record can be read. {first.where}: {first.message}.{hint}"


def _id_hint(item: Raw) -> str:
    found = re.search(rb'"id"\s*:\s*("[\w.:-]{1,64}"|\d{1,30})', item)
    return f" (id {found[1].decode()})" if found else ""
