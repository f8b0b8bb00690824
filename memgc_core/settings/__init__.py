"""What a user can set, and where it is read from."""

from memgc_core.settings.model import (
    DecayConfig,
    DedupConfig,
    JournalConfig,
    PruneConfig,
    SemanticConfig,
    Settings,
    StoreConfig,
)

__all__ = [
    "DecayConfig",
    "DedupConfig",
    "JournalConfig",
    "PruneConfig",
    "SemanticConfig",
    "Settings",
    "StoreConfig",
]
