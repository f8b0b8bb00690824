"""What is known of a repository. Paths are relative to its root, with no final slash."""

from datetime import date

import msgspec


class Gone(msgspec.Struct, frozen=True):
    """A file, folder or script that the repository once had."""

    name: str
    """Its whole path, or a script's name."""
    day: date
    successor: str | None = None
    """What it is called today, if it was renamed and is still there."""


class Repository(msgspec.Struct, frozen=True):
    """Only the paths and scripts that some memory may mean are listed."""

    root: str
    """Its absolute path."""
    folder: str
    """The store's folder within it."""
    present: dict[str, list[str]]
    """The files and folders that it has, by their last segment."""
    gone: dict[str, list[Gone]]
    """Those that it no longer has, by their last segment."""
    gone_scripts: dict[tuple[str, str], Gone]
    """By runner and name: ("npm", "build")."""
