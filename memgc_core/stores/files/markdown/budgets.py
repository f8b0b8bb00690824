"""How much of a file each agent loads, and what becomes of the rest."""

import os
from pathlib import Path
from typing import Literal

import msgspec

from memgc_core.stores.files.markdown import folders
from memgc_core.stores.files.markdown.folders import INDEX
from memgc_core.stores.files.markdown.lines import LineNumbers
from memgc_core.stores.files.markdown.roles import Role

_CODEX_FILES = ("AGENTS.override.md", "AGENTS.md")
_CODEX_BYTES = 32 * 1024


class Budget(msgspec.Struct, frozen=True):
    agent: str
    size: int
    unit: Literal["lines", "bytes", "characters"]
    head: float = 1.0
    tail: float = 0.0
    """The shares of the size that the agent takes from the start and the end of a longer file."""
    used: int = 0
    """How much of it other files have taken first."""
    drops: bool = True
    """If not, the agent loads a longer file whole, and refuses to add to it."""


class Overflow(msgspec.Struct, frozen=True):
    unloaded: range
    """The bytes that the agent does not load."""
    reason: str


def overflow_of(name: str, path: Path, data: bytes, role: Role) -> Overflow | None:
    data = data.rstrip()
    found = [_measure(name, data, budget) for budget in _budgets(path, role)]
    return min(filter(None, found), key=lambda overflow: overflow.unloaded.start, default=None)


def _budgets(path: Path, role: Role) -> list[Budget]:
    if role.is_hermes:
        size = 1_375 if path.name.endswith("USER.md") else 2_200
        return [Budget("Hermes", size, "characters", drops=False)]
    if path.name in (INDEX, "USER.md", "AGENTS.md") and folders.is_openclaw(path.parent):
        head, tail = (0.45, 0.15) if path.name == "AGENTS.md" else (0.75, 0.25)
        size = 4_000 if path.name == "USER.md" else 20_000
        return [Budget("OpenClaw", size, "characters", head, tail)]
    if path.name == INDEX and _is_claude_codes(path.parent):
        return [Budget("Claude Code", 200, "lines"), Budget("Claude Code", 25_000, "bytes")]
    if path.name in _CODEX_FILES and path == _codex_file(path.parent):
        return [] if _is_codex_home(path.parent) else [_codex_budget(path.parent)]
    return []


def _is_claude_codes(folder: Path) -> bool:
    """Whether Claude Code keeps this folder: by its usual place, or else by its topic files."""
    if folders.is_openclaw(folder.parent) or not {".gemini", ".codex"}.isdisjoint(folder.parts):
        return False
    if folder.name == "memory" and folder.parent.name != ".claude":
        return True
    return folders.has_claude_topics(folder)


def _is_codex_home(folder: Path) -> bool:
    home = os.environ.get("CODEX_HOME")
    return folder.name == ".codex" or bool(home and Path(home).resolve() == folder)


def _codex_file(folder: Path) -> Path | None:
    return next(filter(os.path.isfile, (folder / name for name in _CODEX_FILES)), None)


def _codex_budget(folder: Path) -> Budget:
    """Codex joins the files from the repository's root down to the working folder."""
    way_up = [folder, *folder.parents]
    root = next((n for n, at in enumerate(way_up) if os.path.exists(at / ".git")), 0)  # noqa: PTH110
    above = filter(None, map(_codex_file, way_up[1 : root + 1]))
    return Budget("Codex", _CODEX_BYTES, "bytes", used=sum(map(os.path.getsize, above)))


def _measure(name: str, data: bytes, budget: Budget) -> Overflow | None:
    text = data.decode(errors="surrogateescape") if budget.unit == "characters" else ""
    starts = LineNumbers(data).starts
    length = {"lines": len(starts) - 1, "bytes": len(data), "characters": len(text)}[budget.unit]
    excess = budget.used + length - budget.size
    if excess <= 0 or not data:
        return None

    def offset(units: int) -> int:
        if budget.unit == "characters":
            return len(text[:units].encode(errors="surrogateescape"))
        return starts[units] if budget.unit == "lines" else units

    cut = f"cutting {excess:,} {budget.unit[:-1] if excess == 1 else budget.unit} would make room"
    limit = f"{budget.size:,} {budget.unit}"
    if not budget.drops:
        refusal = f"is over {budget.agent}'s default limit of {limit}, so it refuses new memories"
        return Overflow(range(0), f"{name} {refusal}; {cut}")
    start = offset(max(0, int(budget.size * budget.head) - budget.used))
    end = offset(length - int(budget.size * budget.tail))
    first, last = map(LineNumbers(data).at, (start, end - 1))
    lost = f"line {first} is" if first == last else f"lines {first} to {last} are"
    shared = " with the AGENTS.md files above it" if budget.used else ""
    over = f"{name}{shared} is over the {limit} that {budget.agent} loads"
    return Overflow(range(start, end), f"{over}, so {lost} left out; {cut}")
