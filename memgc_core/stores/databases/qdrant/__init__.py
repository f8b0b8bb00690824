"""Qdrant, with or without Mem0: a local folder or a server."""

from memgc_core.stores.databases.qdrant.store import QdrantStore

__all__ = ["QdrantStore"]
