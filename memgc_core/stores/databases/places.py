"""Where products keep their databases, and whether a file found there holds memories."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from platformdirs import user_data_path

from memgc_core.errors import StoreError
from memgc_core.settings import StoreConfig
from memgc_core.stores.databases.mem0 import ENTITIES_SUFFIX
from memgc_core.stores.databases.sql import SqlStore
from memgc_core.stores.databases.tables.store import Tables, is_named_for_memories
from memgc_core.stores.files.markdown.folders import hermes_folder


def usual_places(project: Path) -> Iterator[tuple[Path, str]]:
    """Each with a description, or "" where `describe_tables` has one."""
    home, data = Path.home(), user_data_path()
    yield Path("/tmp/qdrant"), "Mem0's default database"
    yield home / ".mem0/vector_store.db", ""
    yield hermes_folder().with_name("memory_store.db"), ""
    # On Linux the service does not heed XDG_DATA_HOME.
    base = home / ".local/share" if sys.platform == "linux" else data
    service = _from("MCP_MEMORY_BASE_DIR", base / "mcp-memory")
    yield _from("MCP_MEMORY_SQLITE_PATH", service / "sqlite_vec.db"), ""
    yield home / ".claude-mem/claude-mem.db", ""
    yield _from("DATA_DIR", project) / "webui.db", ""
    yield home / ".openclaw/memory/lancedb", "OpenClaw's LanceDB memory"
    crews = data / "CrewAI" if os.name == "nt" else data
    yield _from("CREWAI_STORAGE_DIR", crews / project.resolve().name) / "memory", "CrewAI memory"


def describe_tables(file: Path) -> str | None:
    """`None` for the many SQLite files that are about something else."""
    with suppress(StoreError), SqlStore(str(file), StoreConfig()).opened() as database:
        assert isinstance(database, Tables)
        for name in database.chosen:
            owner = database.tables[name].profile.owner
            if owner and not file.stem.endswith(ENTITIES_SUFFIX):
                return f"{owner} memory"
            if not owner and any(map(is_named_for_memories, (name, file.stem))):
                return "SQLite table of memories"
    return None


def _from(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default)
