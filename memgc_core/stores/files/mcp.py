"""The knowledge graph of the MCP reference memory server."""

import json
import re
from collections import Counter
from pathlib import Path
from typing import Any

from memgc_core.settings import StoreConfig
from memgc_core.stores.base import Changes
from memgc_core.stores.files.json.document import JsonDocument
from memgc_core.stores.files.json.groups import LARGE_VALUE
from memgc_core.stores.files.json.syntax import preview, split_lines
from memgc_core.stores.files.store import Files, FileStore
from memgc_core.stores.files.text import LINES_SUFFIXES, Edit, read_start

_GRAPH_LINE = re.compile(r'\s*\{[^\n\[{]*"type"\s*:\s*"(entity|relation)"')
_GRAPH_FIELD = re.compile(r'"(entityType|relationType)"')


class Graph(JsonDocument):
    """An entity goes with its last observation, unless a relation would be left without it."""

    def _remove_owners(self, removed: dict[int, dict[int, str]], changes: Changes) -> list[Edit]:
        emptied = [n for n, ids in removed.items() if len(ids) == len(self.groups[n].items)]
        if not emptied or changes.restore:
            return []
        lines = [preview(line) for line in split_lines(self._file.data)]
        graph = [line if isinstance(line, dict) else {} for line in lines]
        copies = Counter(str(line.get("name")) for line in graph if "observations" in line)
        related = {str(line[end]) for line in graph for end in ("from", "to") if end in line}
        gone: set[int] = set()
        for number in sorted(emptied, reverse=True):
            owner_at = self.groups[number].spot.owner_at
            assert owner_at is not None
            container, index = owner_at[0](), owner_at[1]
            if container.start or not _is_bare(graph[index]):
                continue
            name = str(graph[index].get("name"))
            # Nothing would tell an empty file named .json from a broken one.
            is_last = len(gone) + 1 == len(graph) and self._file.path.suffix not in LINES_SUFFIXES
            if (copies[name] > 1 or name not in related) and not is_last:
                copies[name] -= 1
                gone.add(index)
                file_lines = container
                del removed[number]
        return file_lines.splice(gone, {}) if gone else []


def _is_bare(entity: dict[str, Any]) -> bool:
    """Whether all but its observations is short and plain, so that undo can make it again."""
    others = (value for key, value in entity.items() if key != "observations")
    return all(not isinstance(v, list | dict) and len(json.dumps(v)) < LARGE_VALUE for v in others)


class McpStore(FileStore):
    """Each observation is a memory in its entity's scope.

    The server rereads its file on every call, so it sees a change at once.
    """

    @classmethod
    def detect(cls, location: str, config: StoreConfig) -> bool:
        # The server's older file name, memory.json, holds the same lines, so only content tells.
        start = read_start(Path(location))
        return bool(_GRAPH_LINE.match(start) and _GRAPH_FIELD.search(start))

    def parse(self, files: Files) -> Graph:
        return Graph(self.file_name, files[self.file_name], self.config, entities=True)
