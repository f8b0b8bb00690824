"""Products that keep each memory twice, in a table and in a vector database.

Their prompts draw on both, so a memory that is removed from one half stays in use.
"""

from collections.abc import Iterable
from pathlib import Path

OPEN_WEBUI = (
    "Open WebUI keeps each memory both in its own database and in a vector database, and memgc "
    "cannot change the two together. Remove memories in Open WebUI's settings"
)
CLAUDE_MEM = (
    "claude-mem keeps each observation both in claude-mem.db and in Chroma, and memgc cannot "
    "change the two together. Remove observations with claude-mem"
)

_PREFIXES = {"user-memory-": OPEN_WEBUI, "open-webui_": OPEN_WEBUI, "cm__": CLAUDE_MEM}


def half_of_a_store(collections: Iterable[str], folder: Path | None = None) -> str:
    """Why these vector collections must not be changed alone, or "" if they may."""
    if folder and folder.name == "vector_db" and folder.with_name("webui.db").exists():
        return OPEN_WEBUI
    found = (_PREFIXES[p] for name in collections for p in _PREFIXES if name.startswith(p))
    return next(found, "")
