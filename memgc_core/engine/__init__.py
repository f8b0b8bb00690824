"""The library's front door: it joins a store, its state and the analysis."""

from memgc_core.engine.memgc import MemGC

__all__ = ["MemGC"]
