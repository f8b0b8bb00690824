"""Any table of memories in SQLite or PostgreSQL."""

from memgc_core.stores.databases.sql.store import SqlStore

__all__ = ["SqlStore"]
