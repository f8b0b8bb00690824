"""Replacing files so that a crash, a full disk or another writer loses nothing."""

import os
import shutil
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

import msgspec

from memgc_core.errors import StoreChangedError, StoreError
from memgc_core.stores.files import swapping
from memgc_core.stores.files.text import TextFile

LOCK_WAIT_SECONDS = 30


class Rewrite(msgspec.Struct, frozen=True):
    """One file's change. `None` stands for a file that does not exist."""

    path: Path
    before: TextFile | None
    after: TextFile | None
    keeps_time: bool = False
    """For files whose modification time is how their agent judges their age."""


def require_writable(path: Path) -> None:
    """Refuse what a rename would not notice: a read-only file or folder, and hard links."""
    target = path.resolve()
    for place, what in ((target, str(path)), (target.parent, f"its folder, {target.parent},")):
        if place.exists() and not (place.stat().st_mode & 0o222 and os.access(place, os.W_OK)):
            subject = "it" if place == target else what
            raise StoreError(f"Cannot write {path}: {subject} is read-only. Nothing was changed.")
    if target.is_file() and (names := target.stat().st_nlink) > 1:
        raise StoreError(
            f"Cannot write {path}: it has {names} hard links, which replacing it would split. "
            "Nothing was changed. Make the others symbolic links or copies, and try again."
        )


def replace_files(rewrites: Sequence[Rewrite]) -> None:
    """Make the changes in order. Each is atomic, and none starts until all are safely on disk.

    Raises `StoreChangedError`, with nothing written, if a file no longer is as `before` says.
    Lines that were only appended to it are kept, as if they had come just after this write.
    """
    done: list[Rewrite] = []
    current = None
    try:
        for current in rewrites:
            _stage(current)
        swapping.require_no_writers([r.path for r in rewrites if r.before])
        for current in rewrites:
            _require_unchanged(current)
        for current in rewrites:
            _swap(current)
            done.append(current)
    except (OSError, StoreChangedError) as error:
        if done:
            _take_back(done)
        if not isinstance(error, OSError):
            raise
        where = current.path if current else ""
        raise StoreError(f"Cannot write {where}: {error.strerror}. Nothing was changed.") from error
    finally:
        for rewrite in rewrites:
            discard_staged(rewrite.path)
    for folder in {rewrite.path.resolve().parent for rewrite in rewrites}:
        _sync_folder(folder)


def discard_staged(path: Path) -> None:
    """Remove the copy that a killed write left beside this file."""
    with suppress(OSError):
        _staged(path).unlink()


def rescue_lines(path: Path, inode: int, size: int) -> None:
    """After a kill in mid-swap, carry over the lines that reached the old file past this size."""
    old = _staged(path)
    with suppress(FileNotFoundError):
        # Before the swap, this name holds the new file instead.
        if old.stat().st_ino == inode and (late := old.read_bytes()[size:].splitlines(True)):
            present = set(path.read_bytes().splitlines(True))
            with path.open("ab") as file:
                swapping.append(file, b"".join(line for line in late if line not in present))


@contextmanager
def exclusive(path: Path, *, create: bool = False) -> Iterator[None]:
    """Hold an advisory lock on a folder or lock file. Locking a folder leaves nothing in it."""
    if sys.platform == "win32":
        from filelock import FileLock

        with FileLock(path, timeout=LOCK_WAIT_SECONDS) if create else nullcontext():
            yield
        return
    try:
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT if create else os.O_RDONLY, 0o666)
    except OSError as error:
        raise StoreError(f"Cannot lock {path}: {error.strerror}.") from error
    try:
        _wait_for_lock(descriptor, path)
        yield
    finally:
        os.close(descriptor)


def _wait_for_lock(descriptor: int, path: Path) -> None:
    import fcntl

    deadline = time.monotonic() + LOCK_WAIT_SECONDS
    while time.monotonic() < deadline:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            time.sleep(0.02)
            continue
        except OSError:
            pass  # Some network file systems have no locks. The check before the rename remains.
        return
    raise StoreError(f"Another program has held {path} for {LOCK_WAIT_SECONDS} s. Try again later.")


def _staged(path: Path) -> Path:
    target = path.resolve()
    return target.with_name(f".{target.name[:200]}.memgc-new")


def _stage(rewrite: Rewrite) -> None:
    if rewrite.after is None:
        return
    staged, traits = _staged(rewrite.path), rewrite.after.traits
    staged.parent.mkdir(parents=True, exist_ok=True)
    staged.unlink(missing_ok=True)
    with open(staged, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as stream:
        stream.write(rewrite.after.encoded())
        stream.flush()
        status = staged.stat()
        if traits.owner and traits.owner != (status.st_uid, status.st_gid):
            _give_to(staged, traits.owner, required=rewrite.before is not None)
        if rewrite.before is None:
            staged.chmod(traits.mode)
        else:
            with suppress(FileNotFoundError):  # Reported as a change, by the check that follows.
                shutil.copystat(rewrite.path, staged)  # Mode, access lists and other attributes.
        modified = traits.modified_ns if rewrite.keeps_time else None
        os.utime(staged, ns=(time.time_ns(), modified or time.time_ns()))
        os.fsync(stream.fileno())


def _give_to(staged: Path, owner: tuple[int, int], *, required: bool) -> None:
    try:
        os.chown(staged, *owner)
    except PermissionError as error:
        if required:
            reason = "it belongs to another user or group, and would change hands"
            raise PermissionError(error.errno, reason) from error


def _take_back(done: list[Rewrite]) -> None:
    try:
        replace_files([Rewrite(r.path, r.after, r.before, True) for r in reversed(done)])
    except StoreError as error:
        # Never a `StoreChangedError`, which promises that the journal's entry is not needed.
        raise StoreError(
            f"Only part of a write to {done[0].path.parent} was made. Undo it."
        ) from error


def _require_unchanged(rewrite: Rewrite) -> None:
    path = rewrite.path
    if (rewrite.before is None and os.path.lexists(path)) or (rewrite.before and not path.exists()):
        raise swapping.written_first(path)
    if rewrite.before:
        swapping.appended(path, rewrite.before.encoded(), path.read_bytes())


def file_version(path: Path) -> tuple[int, int, int, int] | None:
    """A token that differs once the file was written or replaced."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _swap(rewrite: Rewrite) -> None:
    staged, target = _staged(rewrite.path), rewrite.path.resolve()
    if rewrite.before is None:
        staged.replace(target)
    elif rewrite.after is None:
        swapping.remove(rewrite.path, rewrite.before.encoded())
    else:
        swapping.swap(target, rewrite.before.encoded(), staged)


def _sync_folder(folder: Path) -> None:
    # Windows and some network file systems cannot sync a folder; the rename has happened anyway.
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
