"""How far a settings file reaches that memgc found by itself, as it may have come with a clone."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

# Every other setting can change what a write removes, even one that looks cautious: a slower decay
# can bring a scope under the bar for a mass expiry, and another state folder has no pins.
_HARMLESS = ("scope", "jobs")
_POLICIES = ("prune.", "journal.")
_REPOSITORY_MARKS = (".git", ".hg", ".jj", ".svn")
_DATA_SUFFIXES = (".sqlite", ".sqlite3", ".db", ".json", ".jsonl")
_STORE_DEPTH = 3


def overreach(file: Path, keys: Iterable[str], store: str) -> str | None:
    """Why a found file that sets these keys must not govern a write to this store, if it must not.

    A file in a repository reaches the stores in that repository. Any other file's policies reach
    its own folder. One in the user's home folder, or above it, is the user's own.
    """
    folder, home = _real(file.parent), _real("~")
    if home.is_relative_to(folder):
        return None
    root = repository_of(folder)
    root = None if root and home.is_relative_to(root) else root
    limited = [key for key in keys if key not in _HARMLESS and (root or key.startswith(_POLICIES))]
    if not limited or _is_within(store, root or folder):
        return None
    return (
        f"{file} sets {', '.join(sorted(limited))}, but this store is not within {root or folder}."
        " Name the file with --config to trust it, or name an empty file to go without."
    )


def repository_of(folder: Path) -> Path | None:
    marks = (path / mark for path in (folder, *folder.parents) for mark in _REPOSITORY_MARKS)
    return next((mark.parent for mark in marks if os.path.lexists(mark)), None)


def _is_within(store: str, root: Path) -> bool:
    if not store or "://" in store or "\0" in store or not os.path.exists(path := _real(store)):  # noqa: PTH110
        return False
    return all(_real(part).is_relative_to(root) for part in (path, *_linked_data(path)))


def _linked_data(folder: Path) -> Iterator[Path]:
    """The links by which a database that is a folder could lead elsewhere."""
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if name[0] != "." and name != "node_modules"]
        names = folders + [name for name in files if name.endswith(_DATA_SUFFIXES)]
        yield from filter(os.path.islink, (Path(parent, name) for name in names))
        if len(Path(parent).parts) - len(folder.parts) >= _STORE_DEPTH:
            folders.clear()


def _real(path: str | Path) -> Path:
    return Path(os.path.realpath(os.path.expanduser(path)))  # noqa: PTH111
