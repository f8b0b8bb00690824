"""Finding the memory stores in a folder and in agents' usual places. Creates nothing."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

import msgspec

from memgc_core.errors import MemgcError
from memgc_core.settings import StoreConfig
from memgc_core.stores.databases import places
from memgc_core.stores.files.markdown import folders, roles
from memgc_core.stores.files.text import read_start
from memgc_core.stores.registry import detect_kind, open_store

_MAX_ENTRIES = 2_000
_MAX_PARSED_BYTES = 2_000_000
_DATA_SUFFIXES = (".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".db", ".sqlite", ".sqlite3")
_DATA_FOLDERS = ("data", "memory", "memories", "storage", "db", ".memory", ".claude", ".gemini")
_DATABASE_MARKS = ("chroma.sqlite3", "meta.json", "memories.lance")
_MEMORY_NAME = re.compile(r"memor|mem0|\bfacts?\b", re.IGNORECASE)
_MEMORY_KEY = re.compile(r'"(memory|memories|access_?count|last_?accessed\w*)"\s*:', re.IGNORECASE)
_DESCRIPTIONS = {
    "json": "JSON memories",
    "csv": "CSV memories",
    "mcp": "MCP memory server's graph",
    "chroma": "Chroma database",
    "qdrant": "Qdrant or Mem0 database",
    "lancedb": "LanceDB database",
    "langgraph": "LangGraph store",
}


class FoundStore(msgspec.Struct, frozen=True):
    """A store that `open_store(location)` will open."""

    location: str
    kind: str
    description: str


def find_stores(folder: Path | None = None) -> list[FoundStore]:
    """The stores in a folder (the current one by default), then those in agents' usual places."""
    found: dict[Path, FoundStore] = {}
    folder = folder or Path()
    for path, description in [*_nearby(folder), *_usual_places(), *places.usual_places(folder)]:
        with suppress(OSError):
            if path.exists() and path.resolve() not in found and (kind := _kind_of(path)):
                label = description or _DESCRIPTIONS.get(kind) or _describe(path, kind)
                found[path.resolve()] = FoundStore(str(path), kind, label)
    return list(found.values())


def _nearby(folder: Path) -> Iterator[tuple[Path, str]]:
    with suppress(OSError):
        yield from _markdown_in(folder)
    for parent in (folder, *(folder / name for name in _DATA_FOLDERS)):
        for path in _children(parent):
            is_database = any(os.path.exists(path / mark) for mark in _DATABASE_MARKS)  # noqa: PTH110
            if is_database or (path.suffix.lower() in _DATA_SUFFIXES):
                yield path, ""


def _markdown_in(folder: Path) -> Iterator[tuple[Path, str]]:
    real = folder.resolve()
    if folders.profile_of(real) or folders.is_memory_folder(real):
        yield folder, ""
        return
    parts = folders.agent_folders(folder)
    if folders.is_openclaw(real):
        yield folder, "OpenClaw workspace"
    else:
        names = (*folders.INSTRUCTIONS, folders.INDEX, ".claude/CLAUDE.md")
        parts = [*(folder / name for name in names if (folder / name).is_file()), *parts]
        if len(parts) > 1 or (folder / ".claude/rules").is_dir():
            yield folder, "This project's instructions and memory, together"
        parts += [folder / "memory", folder / "memories"]
    yield from ((path, "") for path in parts)


def _usual_places() -> Iterator[tuple[Path, str]]:
    home = Path.home()
    claude = Path(os.environ.get("CLAUDE_CONFIG_DIR") or home / ".claude")
    if graph := os.environ.get("MEMORY_FILE_PATH"):
        yield Path(graph), ""
    for project in _children(claude / "projects"):
        yield project / "memory", f"Claude Code memory of {project.name}"
    yield claude / "CLAUDE.md", "Claude Code instructions"
    codex = Path(os.environ.get("CODEX_HOME") or home / ".codex")
    yield codex / "AGENTS.md", "Codex instructions"
    yield codex / "memories", "Codex memories"
    yield home / ".gemini/GEMINI.md", "Gemini CLI instructions"
    for project in _children(home / ".gemini/tmp"):
        yield project / "memory", "Gemini CLI memory"
    yield home / ".openclaw/workspace", "OpenClaw workspace"
    yield folders.hermes_folder(), "Hermes memory"


def _children(folder: Path) -> Iterable[Path]:
    try:
        return sorted(islice(folder.iterdir(), _MAX_ENTRIES))
    except OSError:
        return ()


def _kind_of(path: Path) -> str | None:
    kind = detect_kind(str(path), StoreConfig())
    if kind == "table" and not places.describe_tables(path):
        return None
    if kind == "markdown" and path.is_dir() and not folders.memory_files(path.resolve()):
        return None
    return None if kind in ("json", "csv") and not _holds_memories(path) else kind


def _holds_memories(path: Path) -> bool:
    """Most JSON or CSV in a project is something else, so it takes a telling name or key."""
    if not (_MEMORY_NAME.search(path.name) or _MEMORY_KEY.search(read_start(path, 8_192))):
        return False
    if path.stat().st_size > _MAX_PARSED_BYTES:
        return True
    try:
        count = sum(len(page.records) for page in open_store(str(path)).read())
    except MemgcError:
        return False
    # Any object with a "description" reads as one record.
    return count >= (1 if _MEMORY_NAME.search(path.name) else 2)


def _describe(path: Path, kind: str) -> str:
    if kind != "markdown":
        return (kind == "table" and places.describe_tables(path)) or f"{kind} store"
    if profile := folders.profile_of(path.resolve()):
        return profile.description
    return "Agent instructions" if roles.is_instructions(path) else "Markdown memory"
