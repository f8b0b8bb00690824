"""memgc's headless engine: finds what is stale in an agent's memory, and removes it safely."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from memgc_core.engine import MemGC
    from memgc_core.errors import MemgcError, StateError, StoreError, UsageError
    from memgc_core.records import MemoryRecord
    from memgc_core.semantic import Models
    from memgc_core.settings import (
        DecayConfig,
        DedupConfig,
        JournalConfig,
        PruneConfig,
        SemanticConfig,
        Settings,
        StoreConfig,
    )
    from memgc_core.stores.adapter import MemoryAdapter
    from memgc_core.stores.files.json import JsonAdapter

__all__ = [
    "DecayConfig",
    "DedupConfig",
    "JournalConfig",
    "JsonAdapter",
    "MemGC",
    "MemgcError",
    "MemoryAdapter",
    "MemoryRecord",
    "Models",
    "PruneConfig",
    "SemanticConfig",
    "Settings",
    "StateError",
    "StoreConfig",
    "StoreError",
    "UsageError",
]

# Loaded on first use, so that `memgc --help` does not pay for the engine.
_MODULES = (
    "errors",
    "records",
    "settings",
    "semantic",
    "stores.adapter",
    "engine",
    "stores.files.json",
)


def __getattr__(name: str) -> Any:
    if name in __all__:
        modules = (import_module(f"{__name__}.{module}") for module in _MODULES)
        return next(getattr(module, name) for module in modules if hasattr(module, name))
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
