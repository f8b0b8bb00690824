"""LangGraph's store, which LangMem also uses, in SQLite or PostgreSQL."""

from memgc_core.stores.databases.langgraph.store import LangGraphStore

__all__ = ["LangGraphStore"]
