"""Runs git's plumbing so that it only reads: no configured program, no network, no write."""

import os
import subprocess
import time
from collections.abc import Iterable, Iterator
from datetime import UTC, date, datetime
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

MAX_COMMITS = 10_000
"""How far back history is read."""
MAX_SECONDS = 10
"""For all calls together. After that, each gives nothing."""

# Reading the index starts the file monitor. Git before 2.35 would run "false", so it is left empty.
_OPTIONS = ("--no-pager", "-c", "core.fsmonitor=", "-c", f"core.hooksPath={os.devnull}")
_ENVIRONMENT = {
    "GIT_OPTIONAL_LOCKS": "0",
    # A partial clone fetches what it lacks. Where git is too old to be told not to, an empty
    # list of protocols refuses the fetch, whatever the configuration allows.
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "",
}
_DIFF = ("diff-tree", "--stdin", "-r", "-z", "--raw", "--no-ext-diff", "--no-textconv")


class Change(NamedTuple):
    """What one commit did to one file."""

    commit: str
    path: str
    new_path: str
    old_blob: str


class Output(NamedTuple):
    data: bytes
    is_whole: bool

    @property
    def fields(self) -> list[str]:
        """The fields of `-z` output, without one that was cut short."""
        return os.fsdecode(self.data).split("\0")[:-1]

    def changes(self) -> Iterator[Change]:
        """Those in the output of `Git.diff`."""
        fields, commit = iter(self.fields), ""
        for field in fields:
            if not field.startswith(":"):
                commit = field
                continue
            _, _, old_blob, _, status = field.split()
            path = next(fields, "")
            new_path = next(fields, "") if status.startswith("R") else path
            if new_path:
                yield Change(commit, path, new_path, old_blob)


class Git:
    """A call that fails, as in a damaged repository, gives what it had printed until then."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._deadline = time.monotonic() + MAX_SECONDS

    def run(self, *words: str, stdin: str = "") -> Output:
        # Inside a git hook, GIT_DIR and the like name another repository.
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("GIT_")}
        if (seconds := self._deadline - time.monotonic()) <= 0:
            return Output(b"", False)
        try:
            done = subprocess.run(
                ["git", "-C", str(self.root), *_OPTIONS, *words],
                input=os.fsencode(stdin),
                capture_output=True,
                env=inherited | _ENVIRONMENT,
                timeout=seconds,
            )
        except subprocess.TimeoutExpired as late:
            return Output(late.stdout or b"", False)
        except OSError:
            return Output(b"", False)
        return Output(done.stdout, done.returncode == 0)

    @cached_property
    def commits(self) -> dict[str, int]:
        """The time of each commit that leads to HEAD, the newest first."""
        limit = f"--max-count={MAX_COMMITS}"
        lines = self.run("rev-list", "--timestamp", "--no-merges", limit, "HEAD", "--").data
        rows = (line.split() for line in lines.decode().split("\n")[:-1])
        return {commit: int(seconds) for seconds, commit in rows}

    def day_of(self, commit: str) -> date:
        return datetime.fromtimestamp(min(self.commits[commit], 2**33), UTC).date()

    def diff(self, commits: Iterable[str], *options: str) -> Output:
        return self.run(*_DIFF, *options, stdin="".join(f"{commit}\n" for commit in commits))

    def blobs(self, ids: Iterable[str]) -> dict[str, bytes]:
        """The contents of those that the repository holds."""
        data = self.run("cat-file", "--batch", stdin="".join(f"{id}\n" for id in ids)).data
        found, start = {}, 0
        while (end := data.find(b"\n", start)) >= 0:
            id, *kind_and_size = data[start:end].decode().split()
            start = end + 1
            if len(kind_and_size) == 2:
                end = start + int(kind_and_size[1])
                found[id], start = data[start:end], end + 1
        return found

    def ignored(self, paths: Iterable[str]) -> set[str]:
        stdin = "".join(f"./{path}\0" for path in paths)  # A leading colon would be magic.
        found = self.run("check-ignore", "--no-index", "-z", "--stdin", stdin=stdin).fields
        return {path.removeprefix("./") for path in found}
