"""Putting a new file in the place of one that other programs write to without a lock.

A rename alone loses whatever is written to the old file after the last look at it. On Linux,
leases close that window: one shows that nobody has the old file open for writing, and another
holds off whoever opens the new file until any last write to the old one has been carried over.
Elsewhere, the old file is looked at just before and just after the rename.
"""

import ctypes
import os
import signal
import sys
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from memgc_core.errors import StoreChangedError, StoreError

_WRITER_WAIT_SECONDS = 1.0
_AT_FDCWD, _RENAME_EXCHANGE = -100, 2


def require_no_writers(paths: Collection[Path]) -> None:
    """A program that keeps a file open would go on writing to the replaced one, and lose it all."""
    unknown = []
    for path in paths:
        with suppress(FileNotFoundError), path.open("rb") as file:
            is_quiet = _wait_for_writers(file)
            if is_quiet is None:
                unknown.append(path)
            elif not is_quiet:
                raise StoreError(_find_writer([path]) or _is_open("Another program", path))
    if unknown and (message := _find_writer(unknown)):
        raise StoreChangedError(message)


def appended(path: Path, before: bytes, now: bytes) -> bytes:
    """The lines added to a file. Raises `StoreChangedError` if it changed in any other way."""
    tail = now[len(before) :]
    is_new_line = tail[:1] in (b"\r", b"\n") or (before[-1:] in (b"", b"\n") and tail[:1].strip())
    if not now.startswith(before) or (tail and not is_new_line):
        raise written_first(path)
    return tail


def written_first(path: Path) -> StoreChangedError:
    return StoreChangedError(f"Another program wrote {path} first. Nothing was changed.")


def swap(path: Path, before: bytes, staged: Path) -> None:
    """Replace a file that held `before`, keeping any lines that were appended to it since.

    Raises `StoreChangedError` after any other write, and leaves the file as that writer made it.
    """
    if sys.platform == "win32":  # There, a file that anyone has open cannot be replaced.
        if path.read_bytes() != before:
            raise written_first(path)
        staged.replace(path)
        return
    with path.open("rb") as old, staged.open("r+b") as new:
        if _wait_for_writers(old) is False:
            raise written_first(path)
        seen = old.read()
        append(new, appended(path, before, seen))
        _lease(new, exclusive=True)
        if not os.path.samestat(path.stat(), os.fstat(old.fileno())):
            raise written_first(path)
        is_exchanged = _exchange(staged, path)
        _release(old)
        if _wait_for_writers(old) is False and is_exchanged:
            _exchange(staged, path)  # Someone opened it at the last moment, and keeps it open.
            raise written_first(path)
        old.seek(0)
        # The exchange shows what really stood there, even if it was renamed in a moment ago.
        last = staged.read_bytes() if is_exchanged else old.read()
        try:
            append(new, appended(path, seen, last))
        except StoreChangedError:
            new.truncate(0)
            append(new, last)
            raise


def remove(path: Path, before: bytes) -> None:
    """Remove a file if it still holds `before`, and otherwise raise `StoreChangedError`."""
    if path.read_bytes() != before:
        raise written_first(path)
    if sys.platform == "win32":
        path.unlink()
        return
    with path.open("rb") as old:
        path.unlink()
        _wait_for_writers(old)
        if (last := old.read()) != before:
            with path.open("ab") as again:
                append(again, last)
            raise written_first(path)


def append(file: BinaryIO, data: bytes) -> None:
    if data:
        file.seek(0, os.SEEK_END)
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def _wait_for_writers(file: BinaryIO) -> bool | None:
    """Whether all writers closed the file soon; `None` if the system cannot tell.

    From then until the file is released or closed, a new writer waits in `open`.
    """
    deadline = time.monotonic() + _WRITER_WAIT_SECONDS
    while (is_leased := _lease(file)) is False and time.monotonic() < deadline:
        time.sleep(0.0005)
    return is_leased


def _lease(file: BinaryIO, *, exclusive: bool = False) -> bool | None:
    if sys.platform != "linux":
        return None
    import fcntl

    try:
        # The holder is signalled when someone waits, and the default signal would end memgc.
        fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)
        fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_WRLCK if exclusive else fcntl.F_RDLCK)
    except BlockingIOError:
        # Network file systems refuse in the same way with no writer at all.
        return False if _is_local(file) else None
    except OSError:  # It is another user's file, or the file system has no leases.
        return None
    return True


def _is_local(file: BinaryIO) -> bool:
    import psutil

    path = os.path.realpath(file.name)
    mounts = [
        m for m in psutil.disk_partitions(all=True) if Path(path).is_relative_to(m.mountpoint)
    ]
    nearest = max(mounts, key=lambda mount: len(mount.mountpoint), default=None)
    return nearest is None or not nearest.fstype.startswith(("nfs", "cifs", "smb"))


def _release(file: BinaryIO) -> None:
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_UNLCK)


def _exchange(staged: Path, path: Path) -> bool:
    """Swap the two names at once. Where the system cannot, rename and return `False`."""
    if call := getattr(ctypes.CDLL(None), "renameat2", None):
        sys.audit("os.rename", staged, path, -1, -1)  # As Python's own renames do.
        if call(_AT_FDCWD, bytes(staged), _AT_FDCWD, bytes(path), _RENAME_EXCHANGE) == 0:
            return True
    staged.replace(path)
    return False


def _find_writer(paths: Collection[Path]) -> str | None:
    import psutil

    targets = {str(path.resolve()): path for path in paths}
    for process in psutil.process_iter(["name", "open_files"]):
        for file in process.info["open_files"] or ():
            # Only Linux tells readers from writers.
            if file.path in targets and getattr(file, "mode", "w") != "r":
                who = f"{process.info['name']} (process {process.pid})"
                return _is_open(who, targets[file.path])
    return None


def _is_open(who: str, path: Path) -> str:
    return f"{who} has {path} open for writing. Nothing was changed. Stop it, and try again."
