"""`MemGC`, which joins a store, its state and the analysis, and the types in its signatures."""

from memgc_core.analysis.batches import collector_paused
from memgc_core.analysis.inputs import Progress
from memgc_core.engine.keeping import KeptMemory
from memgc_core.engine.memgc import MemGC, SecondOpinion
from memgc_core.health import Health
from memgc_core.state.journal import Commit, Entry

__all__ = [
    "Commit",
    "Entry",
    "Health",
    "KeptMemory",
    "MemGC",
    "Progress",
    "SecondOpinion",
    "collector_paused",
]
