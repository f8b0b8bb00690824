"""Finds the state files of a project, since a store's decisions may be filed under another path.

State is kept beside the path that was opened. A project's folder and a file within it therefore
have two state files, and a file that is moved leaves its state file behind.
"""

import os
import stat
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

STATE_FOLDER = ".memgc"
STATE_FILE = "state.sqlite3"
MAX_FOLDERS = 2_000
"""How many of a project's folders are searched, shallowest first."""

_ROOT_MARKS = (STATE_FOLDER, ".git", ".claude", "CLAUDE.md", "AGENTS.md", "memgc.toml")
_NOT_SEARCHED = frozenset({STATE_FOLDER, ".git", "node_modules", "__pycache__", "site-packages"})


def project_root(folder: Path) -> Path:
    """The nearest git repository around a folder, or else the outermost folder that looks like one.

    The user's home and folders that everyone shares hold many projects, so neither counts.
    """
    root = folder
    for parent in (folder, *folder.parents):
        if _holds_many_projects(parent):
            break
        if any(os.path.lexists(parent / mark) for mark in _ROOT_MARKS):
            root = parent
        if os.path.lexists(parent / ".git"):
            break
    return root


def folders_with_state(folder: Path, also: set[Path]) -> list[Path]:
    """The folders with a readable state file: in this folder's project, above it, or in `also`."""
    above = [parent for parent in folder.parents if not _is_shared(parent)]
    root = project_root(folder)
    within = () if _holds_many_projects(root) else _search(root)
    found = {folder, *above, *within, *also}
    return sorted(path for path in found if os.access(path / STATE_FOLDER / STATE_FILE, os.R_OK))


def _search(root: Path) -> Iterator[Path]:
    waiting = deque([str(root)])
    for _ in range(MAX_FOLDERS):
        if not waiting:
            return
        folder = waiting.popleft()
        with suppress(OSError), os.scandir(folder) as entries:
            inner = {e.name: e.path for e in entries if e.is_dir(follow_symlinks=False)}
            if STATE_FOLDER in inner:
                yield Path(folder)
            waiting.extend(inner[name] for name in sorted(inner.keys() - _NOT_SEARCHED))


def _holds_many_projects(folder: Path) -> bool:
    home = os.path.realpath(os.path.expanduser("~"))  # noqa: PTH111  (Path.home may raise)
    return Path(home).is_relative_to(folder) or _is_shared(folder)


def _is_shared(folder: Path) -> bool:
    """Whether it is a folder such as /tmp."""
    try:
        return bool(folder.stat().st_mode & stat.S_ISVTX)
    except OSError:
        return True
