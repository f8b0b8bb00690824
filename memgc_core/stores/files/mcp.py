"""The knowledge graph of the MCP reference memory server."""

import re
from pathlib import Path

from memgc_core.settings import StoreConfig
from memgc_core.stores.files.json.document import JsonDocument
from memgc_core.stores.files.store import Files, FileStore
from memgc_core.stores.files.text import read_start

_GRAPH_LINE = re.compile(r'\s*\{[^\n\[{]*"type"\s*:\s*"(entity|relation)"')
_GRAPH_FIELD = re.compile(r'"(entityType|relationType)"')


class McpStore(FileStore):
    """Each observation is a memory in its entity's scope. Entities and relations always stay.

    The server rereads its file on every call, so it sees a change at once.
    """

    @classmethod
    def detect(cls, location: str, config: StoreConfig) -> bool:
        # The server's older file name, memory.json, holds the same lines, so only content tells.
        start = read_start(Path(location))
        return bool(_GRAPH_LINE.match(start) and _GRAPH_FIELD.search(start))

    def parse(self, files: Files) -> JsonDocument:
        return JsonDocument(self.file_name, files[self.file_name], self.config, entities=True)
