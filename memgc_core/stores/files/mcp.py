"""The knowledge graph of the MCP reference memory server."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from memgc_core.errors import StoreError
from memgc_core.records import MemoryRecord, Place, encode
from memgc_core.settings import StoreConfig
from memgc_core.stores.base import Changes, Repair
from memgc_core.stores.files import journaled
from memgc_core.stores.files.json.document import JsonDocument
from memgc_core.stores.files.json.groups import LARGE_VALUE
from memgc_core.stores.files.json.rebuilding import SavedItem
from memgc_core.stores.files.json.syntax import locate_lines, preview, scalars_in, split_lines
from memgc_core.stores.files.store import Draft, Files, FileStore
from memgc_core.stores.files.text import LINES_SUFFIXES, TextFile, read_start
from memgc_core.stores.ids import assign_unique_ids

_GRAPH_LINE = re.compile(r'\s*\{[^\n\[{]*"type"\s*:\s*"(entity|relation)"')
_GRAPH_FIELD = re.compile(r'"(entityType|relationType)"')


class McpStore(FileStore):
    """Each observation is a memory in its entity's scope.

    The server rereads its file on every call, so it sees a change at once.
    """

    @classmethod
    def detect(cls, location: str, config: StoreConfig) -> bool:
        # The server's older file name, memory.json, holds the same lines, so only content tells.
        start = read_start(Path(location))
        return bool(_GRAPH_LINE.match(start) and _GRAPH_FIELD.search(start))

    def parse(self, files: Files) -> "Graph":
        return Graph(self.file_name, files[self.file_name], self.config)


class Graph(JsonDocument):
    """A relation to a missing entity is a record too, so that a commit can remove it.

    An entity goes with its last observation, unless a relation would be left without it.
    """

    def __init__(self, name: str, file: TextFile, config: StoreConfig) -> None:
        super().__init__(name, file, config, entities=True)
        self._raw_lines = split_lines(file.data)
        decoded = map(preview, self._raw_lines)
        self._lines: list[dict[str, Any]] = [x if isinstance(x, dict) else {} for x in decoded]
        dangling = dict(self._find_dangling())
        records = [self._as_record(index) for index in dangling]
        assign_unique_ids(records)
        self._dangling = {record.id: index for record, index in zip(records, dangling, strict=True)}
        repairs = [
            Repair(id_, f"This relation names {dangling[index]}, which is not an entity.")
            for id_, index in self._dangling.items()
        ]
        if records:
            self.page = replace(self.page, records=self.page.records + records, repairs=repairs)

    def draft(self, changes: Changes) -> Draft:
        if any(record.id in self._dangling for record in changes.update):
            raise StoreError(f"A relation in {self._file.path} can be removed, but not edited.")
        relations = {self._dangling[id_]: id_ for id_ in changes.delete if id_ in self._dangling}
        changes = replace(changes, delete=[i for i in changes.delete if i not in self._dangling])
        entities = {} if changes.restore else self._emptied(changes.delete, relations)
        draft = self._draft(changes, leaving_whole=entities.values())
        if relations or entities:
            lines = locate_lines(self._file.data, self._raw_lines, self._file.newline)
            draft.edits[self._name] += lines.splice({*relations, *entities}, {})
            for index, id_ in relations.items():
                text, place = bytes(self._raw_lines[index]), journaled.Place(index, index, "")
                item = SavedItem((), None, True, text, place, lines.layout, in_lines=True)
                draft.saved[id_] = journaled.pack(item)
        return draft

    def _find_dangling(self) -> Iterator[tuple[int, str]]:
        """The line of each relation with a missing end, and that end."""
        known = {str(line[key]) for line in self._lines for key in ("name", "id") if key in line}
        # A broken line may be the very entity.
        broken = (raw for raw, line in zip(self._raw_lines, self._lines, strict=True) if not line)
        known.update(scalar for raw in broken for scalar in scalars_in(raw))
        for index, line in enumerate(self._lines):
            if missing := [end for end in _ends(line) if end not in known]:
                yield index, f'"{missing[0]}"'

    def _as_record(self, index: int) -> MemoryRecord:
        line = self._lines[index]
        start, end = _ends(line)
        text = f"{start} {line.get('relationType', 'relates to')} {end}"
        others = {k: v for k, v in line.items() if k not in ("type", "from", "to", "relationType")}
        place = Place(index, passage=f"relation {index}")
        return MemoryRecord("", text, extra=others, scope=f"{start} -> {end}", place=place)

    def _emptied(self, deleted: list[str], relations: Collection[int]) -> dict[int, int]:
        """The group of each entity that goes with these observations, by its line."""
        losses = Counter(self._position(id_)[0] for id_ in deleted)
        copies = Counter(str(line.get("name")) for line in self._lines if "observations" in line)
        staying = (line for index, line in enumerate(self._lines) if index not in relations)
        related = {end for line in staying for end in _ends(line)}
        # Nothing would tell an empty file named .json from a broken one.
        room = len(self._lines) - len(relations) - (self._file.path.suffix not in LINES_SUFFIXES)
        emptied: dict[int, int] = {}
        for number in sorted(losses, reverse=True):
            group = self.groups[number]
            entity = self._lines[group.spot.outer_index]
            name = str(entity.get("name"))
            is_needed = copies[name] == 1 and (name in related or str(entity.get("id")) in related)
            is_empty = losses[number] == len(group.items) and len(group.spot.path) == 2
            if is_empty and _is_plain(entity) and not is_needed and len(emptied) < room:
                copies[name] -= 1
                emptied[group.spot.outer_index] = number
        return emptied


def _ends(line: dict[str, Any]) -> tuple[str, ...]:
    is_relation = "from" in line and "to" in line and "observations" not in line
    return (str(line["from"]), str(line["to"])) if is_relation else ()


def _is_plain(entity: dict[str, Any]) -> bool:
    """Whether all but its observations is short and flat, so that undo can make it again."""
    others = (value for key, value in entity.items() if key != "observations")
    # In the file, escapes can make a value three times as long.
    return "observations" in entity and all(
        not isinstance(v, list | dict) and len(encode(v)) * 3 <= LARGE_VALUE for v in others
    )
