"""What each file is to its agent: who loads it, when, and together with which others."""

import posixpath
import re
from collections import defaultdict
from fnmatch import fnmatchcase
from functools import cache, partial
from pathlib import Path

import msgspec

from memgc_core.records import Loading
from memgc_core.stores.files.markdown import folders
from memgc_core.stores.files.markdown.folders import DAILY_NOTE, INDEX, INSTRUCTIONS, Profile
from memgc_core.stores.files.markdown.lines import FRONT_MATTER
from memgc_core.stores.files.text import TextFile

HERMES_SEPARATOR = re.compile(r"(?:\r\n?|\n|\A)[ \t]*§[ \t]*(?=[\r\n]|\Z)".encode())

# The first of these that a project has is taken to load the project's memory too.
_READERS = {
    "Claude Code": ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md", ".claude/rules/*"),
    "Codex": ("AGENTS.md",),
    "Gemini CLI": ("GEMINI.md",),
}
_FOR_SOME_PATHS = re.compile(rb"(?:\r|^)paths:", re.MULTILINE)
_ALWAYS_APPLIES = re.compile(rb"alwaysApply:[ \t]*true", re.IGNORECASE)


class Role(msgspec.Struct):
    is_instructions: bool = False
    is_hermes: bool = False
    scope: str = ""
    loading: Loading = Loading.ON_DEMAND
    may_be_topic: bool = False
    """Whether the whole file can be one memory, as in Claude Code's folder."""
    is_regenerated: bool = False
    profile: Profile | None = None

    @property
    def stands_alone(self) -> bool:
        """Whether the file's name is part of its records' identities."""
        return self.is_instructions or self.is_hermes


def is_instructions(path: Path) -> bool:
    """Rules that people wrote. An old rule is not a stale one, so these get no times."""
    return path.name in INSTRUCTIONS or "rules" in path.parts[-4:-1]


def is_hermes(path: Path, data: bytes) -> bool:
    if "§".encode() in data and HERMES_SEPARATOR.search(data):
        return True
    # A file of one entry has no separator, so only its surroundings can tell.
    if not path.name.endswith((INDEX, "USER.md")):
        return False
    return lock_file(path).exists() or folders.is_hermes_folder(path.resolve().parent)


def lock_file(path: Path) -> Path:
    return path.with_name(f"{path.name}.lock")


def assign_roles(files: dict[str, TextFile], folder: Path, *, is_folder: bool) -> dict[str, Role]:
    """Files that one agent loads together get one scope."""
    surroundings_of = cache(partial(_surroundings, folder))
    has_topics = is_folder and folders.is_memory_folder(folder)
    roles: dict[str, Role] = {}
    groups: dict[str, list[str]] = defaultdict(list)
    for name, file in files.items():
        parent, base = posixpath.split(name)
        profile, way_in, reader = surroundings_of(parent)
        inner = posixpath.join(way_in, base)
        role = Role(is_instructions(file.path), is_hermes(file.path, file.data), profile=profile)
        holds_topics = is_folder and profile and profile.has_topics and reader == profile.agent
        role.may_be_topic = bool(has_topics or holds_topics) and not _is_never_a_topic(
            base, profile
        )
        role.is_regenerated = bool(profile and _matches(inner, profile.regenerated))
        role.loading = _loading(role, inner, file.data)
        roles[name] = role
        groups[_group(name, role, reader)].append(name)
    _join_memory_to_its_agent(groups, folder)
    for group, names in groups.items():
        is_named = len(groups) > 1 or any(roles[name].stands_alone for name in names)
        for name in names:
            if len(names) == 1 and roles[name].stands_alone:
                roles[name].scope = name
            elif is_named:
                roles[name].scope = group
    return roles


def _surroundings(store: Path, subfolder: str) -> tuple[Profile | None, str, str]:
    """The profile that covers a folder, the way from the profile's folder to it, and its reader."""
    folder = store / subfolder
    for home in (folder, *folder.parents[:2]):
        if profile := folders.profile_of(home):
            is_own = store.is_relative_to(home) or home == store / profile.folder
            # Another project's folder, below this one, is loaded apart from it.
            reader = profile.agent if is_own else home.relative_to(store).as_posix()
            return profile, "/".join(folder.relative_to(home).parts), reader
    return None, "", ""


def _is_never_a_topic(name: str, profile: Profile | None) -> bool:
    special = (INDEX, "USER.md", *INSTRUCTIONS, *(profile.only if profile else ()))
    return name in special or DAILY_NOTE.fullmatch(name) is not None


def _loading(role: Role, name: str, data: bytes) -> Loading:
    if role.is_instructions:
        header = match[0] if (match := FRONT_MATTER.match(data)) else b""
        if role.profile and role.profile.agent == "Cursor":
            return Loading.INSTRUCTIONS if _ALWAYS_APPLIES.search(header) else Loading.ON_DEMAND
        return Loading.ON_DEMAND if _FOR_SOME_PATHS.search(header) else Loading.INSTRUCTIONS
    at_start = (role.profile.at_start,) if role.profile else (INDEX, "USER.md")
    return (
        Loading.EVERY_SESSION if role.is_hermes or _matches(name, at_start) else Loading.ON_DEMAND
    )


def _group(name: str, role: Role, reader: str) -> str:
    """Names the files that load together with this one; "" for memory of no known agent."""
    if role.is_hermes:
        parent, base = posixpath.split(name)
        return f"Hermes {parent}".strip() if base in (INDEX, "USER.md") else name
    if not role.is_instructions:
        return reader
    if role.loading is Loading.ON_DEMAND:
        return name
    return reader or next((agent for agent, own in _READERS.items() if _matches(name, own)), name)


def _join_memory_to_its_agent(groups: dict[str, list[str]], folder: Path) -> None:
    if "" not in groups:
        return
    if folders.is_openclaw(folder):
        if "Codex" in groups:  # OpenClaw reads AGENTS.md too, and no other instructions.
            groups["OpenClaw"] = groups.pop("Codex") + groups.pop("")
    elif agent := next(filter(groups.__contains__, _READERS), None):
        groups[agent] += groups.pop("")


def _matches(name: str, patterns: tuple[str, ...]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)
