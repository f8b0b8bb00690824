"""What is known about each product's table of memories. Other tables go by the usual names."""

from collections.abc import Callable, Mapping
from typing import Any

import msgspec

from memgc_core.stores.databases import halves
from memgc_core.stores.databases.mem0 import ENTITIES_SUFFIX
from memgc_core.stores.databases.tables.schema import Table
from memgc_core.stores.mapping import Profile


class Child(msgspec.Struct, frozen=True):
    """Rows of another table that are removed and restored with their memory."""

    table: str
    columns: tuple[str, ...]
    """Those that hold the memory's key."""
    is_edge: bool = False
    """Whether a row joins two memories, so that it speaks for keeping them."""


class TableProfile(msgspec.Struct, frozen=True, kw_only=True):
    owner: str = ""
    marks: frozenset[str] = frozenset()
    """Columns that together tell this table from all others, whatever it is called."""
    mapping: Profile = Profile()
    key: tuple[str, ...] = ()
    """The owner's id for a memory, if that is not the primary key."""
    document: str = ""
    """A JSON column that holds all of a memory's fields."""
    take_times: Callable[[dict[str, Any]], dict[str, int | None]] | None = None
    """Takes the columns of times out of a document's row, and names them as `Row` does."""
    children: tuple[Child, ...] = ()
    tombstone: str = ""
    """A column that is set to the time in Unix seconds, in place of deleting the row."""
    writable: frozenset[str] | None = None
    """The attributes that may be updated, if fewer than have a column."""
    refusal: str = ""
    """Why memgc never writes to it."""
    sync_tables: tuple[str, ...] = ()
    """Tables that have rows once the store is kept in step with another machine."""
    sync_variable: tuple[str, str] | None = None
    """An environment variable, and its value that switches on a sync which leaves no such trace."""


def _marks(names: str) -> frozenset[str]:
    return frozenset(names.split())


AGNO = TableProfile(
    owner="Agno",
    marks=_marks("memory_id memory user_id agent_id team_id topics"),
    mapping=Profile(scope=("team_id",), json_fields=("memory", "topics")),
)
MEM0_TABLE = "vectors"
MEM0 = TableProfile(
    owner="Mem0", marks=_marks("id vector payload"), key=("id",), document="payload"
)
LANGGRAPH_TABLE, LANGGRAPH_VECTORS = "store", "store_vectors"
LANGGRAPH = TableProfile(
    owner="LangGraph",
    marks=_marks("prefix key value created_at updated_at"),
    key=("prefix", "key"),
    document="value",
    children=(Child(LANGGRAPH_VECTORS, ("prefix", "key")),),
)
MCP_MEMORY_SERVICE = TableProfile(
    owner="mcp-memory-service",
    marks=_marks("content_hash content memory_type created_at_iso deleted_at"),
    mapping=Profile(scope=("store",), ignored=("id", "created_at_iso", "updated_at_iso")),
    key=("content_hash",),
    children=(
        Child("memory_graph", ("source_hash",), is_edge=True),
        Child("memory_graph", ("target_hash",), is_edge=True),
    ),
    # Its vectors are in an extension's table, which many builds of Python cannot open.
    tombstone="deleted_at",
    # It keeps each time in two places, and hashes the text.
    writable=frozenset({"tags"}),
    sync_tables=("sync_events", "sync_cursor", "push_cursor"),
    sync_variable=("MCP_MEMORY_STORAGE_BACKEND", "hybrid"),
)
HERMES = TableProfile(
    owner="Hermes",
    marks=_marks("fact_id content trust_score retrieval_count helpful_count"),
    # Nothing in Hermes raises `retrieval_count`, so its 0 does not mean unused.
    mapping=Profile(fields={"confidence": "trust_score"}, ignored=("retrieval_count",)),
    children=(Child("fact_entities", ("fact_id",)),),
)
OBSERVATIONS = TableProfile(
    marks=_marks("title narrative facts"),
    mapping=Profile(
        text=("title", "subtitle", "narrative", "facts", "text"), json_fields=("facts",)
    ),
)
CLAUDE_MEM = TableProfile(
    owner="claude-mem",
    marks=OBSERVATIONS.marks | {"project", "created_at_epoch"},
    mapping=msgspec.structs.replace(
        OBSERVATIONS.mapping, fields={"created_at": "created_at_epoch"}, ignored=("created_at",)
    ),
    refusal=halves.CLAUDE_MEM,
)
OPEN_WEBUI = TableProfile(
    owner="Open WebUI",
    marks=_marks("id user_id content created_at updated_at"),
    refusal=halves.OPEN_WEBUI,
)
CREWAI = TableProfile(
    owner="CrewAI",
    marks=_marks("id content scope categories_str metadata_str"),
    # A private memory is recalled only for its own source.
    mapping=Profile(
        fields={"tags": "categories_str", "metadata": "metadata_str"}, scope=("scope", "source")
    ),
)
OPENCLAW = TableProfile(
    owner="OpenClaw",
    marks=_marks("id text vector importance category createdAt"),
    mapping=Profile(scope=("scope",)),
)

_BY_COLUMNS = (AGNO, MCP_MEMORY_SERVICE, HERMES, CLAUDE_MEM, OBSERVATIONS, CREWAI, OPENCLAW)
# Open WebUI's columns are everyone's, so it is known by its other tables.
_OPEN_WEBUI_TABLES = _marks("memory auth chat chatidtag")


def profile_of(table: Table, tables: Mapping[str, Table]) -> TableProfile:
    """`tables` is all that are in its database."""
    columns = table.columns.keys()
    if table.name == "memory" and len(_OPEN_WEBUI_TABLES & tables.keys()) >= 3:
        return OPEN_WEBUI
    if LANGGRAPH.marks <= columns:
        return TableProfile(refusal="this is LangGraph's table, which opens with --kind langgraph")
    if is_mem0(table):
        return MEM0
    return next((p for p in _BY_COLUMNS if p.marks <= columns), TableProfile())


def is_mem0(table: Table) -> bool:
    """Many tables have these columns. Mem0's have one name in SQLite, and set types elsewhere."""
    if not MEM0.marks <= table.columns.keys():
        return False
    types = table.columns["id"].type, table.columns["payload"].type
    return types == ("uuid", "jsonb") or table.name.removesuffix(ENTITIES_SUFFIX) == MEM0_TABLE
