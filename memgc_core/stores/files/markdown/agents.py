"""Which files each agent keeps, and how much of them it loads."""

import os
import re
from pathlib import Path
from typing import Literal

import msgspec

from memgc_core.records import Loading
from memgc_core.stores.files.text import read_start

INDEX = "MEMORY.md"
SUFFIXES = (".md", ".markdown", ".mdc")
INSTRUCTIONS = ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "AGENTS.override.md", "GEMINI.md")
HERMES_SEPARATOR = re.compile(r"\r?\n§\r?\n".encode())
DAILY_NOTE = re.compile(r"(\d{4}-\d\d-\d\d)(-.*)?\.md")

_TOPIC_TYPE = re.compile(r"---\s.*?\btype: *(user|feedback|project|reference)\b", re.DOTALL)
_MEMORY_FOLDERS = ("memory", "memories")
_IN_A_PROJECT = (*INSTRUCTIONS, ".claude/CLAUDE.md", ".claude/rules/**/*.md", INDEX)
_IN_A_WORKSPACE = ("USER.md", "memory/*.md", "memories/MEMORY.md", "memories/USER.md")
_NOT_MEMORY = ("README.md", "DREAMS.md", "SOUL.md")


class Budget(msgspec.Struct, frozen=True):
    """How much of a file an agent loads."""

    agent: str
    size: int
    unit: Literal["lines", "bytes", "characters"]


def is_instructions(path: Path) -> bool:
    """Rules that people wrote. An old rule is not a stale one, so these get no times."""
    return path.name in INSTRUCTIONS or "rules" in path.parts[-4:-1]


def loading(path: Path) -> Loading:
    if is_instructions(path):
        return Loading.INSTRUCTIONS
    return Loading.EVERY_SESSION if path.name in (INDEX, "USER.md") else Loading.ON_DEMAND


def is_hermes(path: Path, data: bytes) -> bool:
    if HERMES_SEPARATOR.search(data):
        return True
    # A file of one entry has no separator, so only its surroundings can tell.
    if not path.name.endswith((INDEX, "USER.md")):
        return False
    folder = path.resolve().parent
    return lock_file(path).exists() or folder == hermes_folder() or _is_in_hermes_home(folder)


def lock_file(path: Path) -> Path:
    return path.with_name(f"{path.name}.lock")


def hermes_folder() -> Path:
    local = os.environ.get("LOCALAPPDATA")
    default = Path(local, "hermes") if local else Path.home() / ".hermes"
    return Path(os.environ.get("HERMES_HOME") or default).resolve() / "memories"


def budgets(path: Path, *, hermes: bool) -> list[Budget]:
    if hermes:
        return [Budget("Hermes", 1_375 if path.name.endswith("USER.md") else 2_200, "characters")]
    if path.name in (INDEX, "USER.md", "AGENTS.md") and is_openclaw(path.resolve().parent):
        return [Budget("OpenClaw", 4_000 if path.name == "USER.md" else 20_000, "characters")]
    if path.name == INDEX and not {".gemini", ".codex"} & set(path.resolve().parts):
        return [Budget("Claude Code", 200, "lines"), Budget("Claude Code", 25_000, "bytes")]
    if path.name.startswith("AGENTS."):
        return [Budget("Codex", 32 * 1024, "bytes")]
    return []


def is_memory_folder(folder: Path) -> bool:
    """Whether all the Markdown in a folder is memory, as in Claude Code's."""
    if folder.name in _MEMORY_FOLDERS:
        return True
    names = [path.name for path in folder.iterdir() if not path.name.startswith(".")]
    if INDEX not in names or not {*_NOT_MEMORY, *INSTRUCTIONS}.isdisjoint(names):
        return False
    notes = [name for name in names if ".md" in name]
    return notes == names or any(_TOPIC_TYPE.match(read_start(folder / n, 2_048)) for n in notes)


def memory_files(folder: Path, *, or_any: bool = False) -> list[Path]:
    """The memory files in a folder. In a project, those are only the ones that agents load."""
    found = []
    if not is_memory_folder(folder):
        is_workspace = is_openclaw(folder) or _is_in_hermes_home(folder / "memories")
        patterns = (*_IN_A_PROJECT, *(_IN_A_WORKSPACE if is_workspace else ()))
        found = [path for pattern in patterns for path in folder.glob(pattern)]
        if found or not or_any:
            return sorted(path for path in found if path.is_file())
    for parent, folders, names in os.walk(folder):
        # OpenClaw's imports are copies of other agents' memory.
        folders[:] = [name for name in folders if not name.startswith(".") and name != "imports"]
        names = [n for n in names if n.endswith(SUFFIXES) and n not in _NOT_MEMORY and n[0] != "."]
        found += [Path(parent, name) for name in names]
    return sorted(path for path in found if path.is_file())


def _is_in_hermes_home(folder: Path) -> bool:
    return folder.name == "memories" and not {".hermes", "hermes"}.isdisjoint(folder.parts[-4:])


def is_openclaw(folder: Path) -> bool:
    if ".openclaw" in folder.parts or (folder / "SOUL.md").exists():
        return True
    return any(DAILY_NOTE.fullmatch(path.name) for path in folder.glob("memory/*.md"))
