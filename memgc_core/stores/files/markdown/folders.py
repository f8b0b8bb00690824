"""The folders that agents keep, and which of the files in a folder are memory."""

import os
import re
from pathlib import Path

import msgspec
from msgspec.structs import replace

from memgc_core.stores.files.text import read_start

INDEX = "MEMORY.md"
SUFFIXES = (".md", ".markdown", ".mdc")
INSTRUCTIONS = ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "AGENTS.override.md", "GEMINI.md")
DAILY_NOTE = re.compile(r"(\d{4}-\d\d-\d\d)(-.*)?\.md")

_TOPIC_TYPE = re.compile(r"---\s.*?\btype: *(user|feedback|project|reference)\b", re.DOTALL)
_IN_A_PROJECT = (*INSTRUCTIONS, ".claude/CLAUDE.md", ".claude/rules/**/*.md", INDEX)
_IN_A_WORKSPACE = ("USER.md", "memory/*.md", "memories/MEMORY.md", "memories/USER.md")
_NOT_MEMORY = ("README.md", "DREAMS.md", "SOUL.md")


class Profile(msgspec.Struct, frozen=True):
    """A folder of Markdown that one agent keeps. Patterns are those of `fnmatch`, from it."""

    folder: str
    """Its path in a project."""
    agent: str
    description: str
    marks: tuple[str, ...] = ()
    """If given, the folder must hold one of these."""
    only: tuple[str, ...] = ()
    """If given, no other file is read."""
    at_start: str = INDEX
    """The files that the agent loads in every session."""
    has_topics: bool = False
    regenerated: tuple[str, ...] = ()
    """Files that the agent rebuilds from elsewhere, which memgc must never write."""
    scoping_heading: str = ""
    """Matches the headings that each open a scope."""


_CLAUDE = Profile(".claude/memory", "Claude Code", "Claude Code memory", has_topics=True)
_CODEX = Profile(
    ".codex/memories",
    "Codex memories",
    "Codex memories",
    only=(INDEX, "memory_summary.md"),
    at_start="memory_summary.md",
    regenerated=("raw_memories.md", "rollout_summaries/*"),
    scoping_heading=r"Task( Group| \d+):",
)
PROFILES = (
    _CLAUDE,
    replace(_CLAUDE, folder="memory", description="Markdown memory", marks=(INDEX,)),
    _CODEX,
    replace(
        _CODEX,
        folder="memories",
        marks=("memory_summary.md", "raw_memories.md", "rollout_summaries"),
    ),
    Profile("memory-bank", "memory-bank", "Memory bank", at_start="*"),
    Profile(".serena/memories", "Serena", "Serena memories", at_start="", has_topics=True),
    Profile(".cursor/rules", "Cursor", "Cursor rules"),
)


def profile_of(folder: Path) -> Profile | None:
    for profile in PROFILES:
        if not folder.as_posix().endswith(f"/{profile.folder}"):
            continue
        is_marked = any(os.path.exists(folder / mark) for mark in profile.marks)  # noqa: PTH110
        if not profile.marks or (is_marked and not is_openclaw(folder.parent)):
            return profile
    return None


def is_memory_folder(folder: Path) -> bool:
    """Whether all the Markdown in a folder is memory, as in Claude Code's."""
    if folder.name in ("memory", "memories"):
        return True
    names = [path.name for path in folder.iterdir() if not path.name.startswith(".")]
    if INDEX not in names or not {*_NOT_MEMORY, *INSTRUCTIONS}.isdisjoint(names):
        return False
    return all(".md" in name for name in names) or has_claude_topics(folder)


def has_claude_topics(folder: Path) -> bool:
    return any(_TOPIC_TYPE.match(read_start(path, 2_048)) for path in folder.glob("*.md"))


def is_openclaw(folder: Path) -> bool:
    if ".openclaw" in folder.parts or (folder / "SOUL.md").exists():
        return True
    return any(DAILY_NOTE.fullmatch(path.name) for path in folder.glob("memory/*.md"))


def is_hermes_folder(folder: Path) -> bool:
    is_in_home = not {".hermes", "hermes"}.isdisjoint(folder.parts[-4:])
    return (folder.name == "memories" and is_in_home) or folder == hermes_folder()


def hermes_folder() -> Path:
    local = os.environ.get("LOCALAPPDATA")
    default = Path(local, "hermes") if local else Path.home() / ".hermes"
    return Path(os.environ.get("HERMES_HOME") or default).resolve() / "memories"


def memory_files(folder: Path, *, or_any: bool = False) -> list[Path]:
    """The memory files in a folder. In a project, those are only the ones that agents load."""
    if profile_of(folder) or is_memory_folder(folder):
        return _files_under(folder)
    is_workspace = is_openclaw(folder) or is_hermes_folder(folder / "memories")
    patterns = (*_IN_A_PROJECT, *(_IN_A_WORKSPACE if is_workspace else ()))
    found = {path for pattern in patterns for path in folder.glob(pattern) if path.is_file()}
    for inner in agent_folders(folder):
        found.update(_files_under(inner))
    return sorted(found) if found or not or_any else _files_under(folder)


def agent_folders(project: Path) -> list[Path]:
    candidates = (project / profile.folder for profile in PROFILES)
    return [path for path in candidates if os.path.isdir(path) and profile_of(path.absolute())]  # noqa: PTH112


def _files_under(folder: Path) -> list[Path]:
    found = []
    for parent, folders, names in os.walk(folder):
        # OpenClaw's imports are copies of other agents' memory.
        folders[:] = [name for name in folders if not name.startswith(".") and name != "imports"]
        names = [n for n in names if n.endswith(SUFFIXES) and n not in _NOT_MEMORY and n[0] != "."]
        if (profile := profile_of(Path(parent))) and profile.only:
            folders[:], names = [], [name for name in names if name in profile.only]
        found += [Path(parent, name) for name in names]
    return sorted(path for path in found if path.is_file())
