"""What else in a database hangs on a table of memories, and whether memgc can keep it in step."""

import os
import re

from memgc_core.errors import StoreError
from memgc_core.stores.databases.sql.connection import Connection, Event, Reference
from memgc_core.stores.databases.tables.memory_table import MemoryTable
from memgc_core.stores.databases.tables.profiles import Child
from memgc_core.stores.databases.tables.schema import Table, key_text
from memgc_core.stores.mapping.names import plain

_POINTER = re.compile(r"(parent|supersededby|supersedes|replacedby|replaces|mergedinto)(id)?")


def children(connection: Connection, memories: MemoryTable) -> list[tuple[Table, Child]]:
    found = ((connection.tables.get(child.table), child) for child in memories.profile.children)
    return [(table, child) for table, child in found if table]


def refusal(connection: Connection, memories: MemoryTable) -> str:
    """Why no row can be removed such that undo could put everything back; "" if one can."""
    profile = memories.profile
    if _is_synced(connection, memories):
        return f"{profile.owner} syncs this store with another, which would not hear of the change"
    if connection.vector_indexes and not profile.owner:
        return f"it cannot keep the vector index {connection.vector_indexes[0]} in step"
    both: tuple[Event, ...] = ("DELETE", "INSERT")
    own: tuple[Event, ...] = ("UPDATE",) if profile.tombstone else both
    writes = [(memories.table, event) for event in own]
    writes += [(table, event) for table, _ in children(connection, memories) for event in both]
    effects = (connection.side_effect(table, event) for table, event in writes)
    return profile.refusal or next(filter(None, effects), "")


def depended_on(connection: Connection, memories: MemoryTable) -> dict[str, str]:
    """The keys of rows that cannot go without harm to a row elsewhere, each with that table."""
    known = {child.table for child in memories.profile.children}
    references = [*connection.references(memories.table), *_by_name(connection, memories)]
    return {
        key_text(key): reference.table
        for reference in references
        if reference.table not in known and _is_sound(reference, memories.table)
        for key in connection.referenced(memories.table, memories.key, reference)
    }


def named(connection: Connection, memories: MemoryTable) -> set[str]:
    """The keys of rows that anything points at: also an edge, or another memory."""
    table, key = memories.table, memories.key
    references = [
        Reference(child.table, child.columns, key)
        for _, child in children(connection, memories)
        if child.is_edge
    ]
    references += [
        Reference(table.name, (column,), key[-1:])
        for column in table.columns
        if _POINTER.fullmatch(plain(column))
    ]
    found = (key_text(k) for r in references for k in connection.referenced(table, key, r))
    return {*found, *depended_on(connection, memories)}


def expect(count: int, wanted: int, table: Table) -> None:
    """A trigger or a policy can make a statement skip rows in silence."""
    if count != wanted:
        raise StoreError(
            f"A write to {table.name} reached {count:,} rows and not {wanted:,}, "
            "so nothing was changed."
        )


def _by_name(connection: Connection, memories: MemoryTable) -> list[Reference]:
    """Columns such as `embeddings.memory_id`, which many schemas do not declare as foreign keys."""
    if memories.profile.owner or not memories.id_column:
        return []
    return [
        Reference(name, (column,), (memories.id_column,))
        for name, table in connection.tables.items()
        for column in table.columns
        if name != memories.table.name and plain(column) == memories.pointer
    ]


def _is_sound(reference: Reference, table: Table) -> bool:
    """SQLite accepts a foreign key to columns that do not exist."""
    columns = {name.lower() for name in (*table.columns, *table.key)}
    is_known = all(target.lower() in columns for target in reference.targets)
    return is_known and len(reference.targets) == len(reference.columns)


def _is_synced(connection: Connection, memories: MemoryTable) -> bool:
    profile = memories.profile
    if (variable := profile.sync_variable) and os.environ.get(variable[0]) == variable[1]:
        return True
    logs = filter(None, map(connection.tables.get, profile.sync_tables))
    return any(connection.run(f"SELECT 1 FROM {table.sql} LIMIT 1") for table in logs)
