"""The files and folders that a repository's history deleted, and where renames took them."""

import os
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from posixpath import basename

from memgc_core.repository.facts import Gone
from memgc_core.repository.git import Git

_FOLDER_SAMPLE = 20
"""How many of a folder's files are followed to learn where it went."""


class Paths:
    def __init__(self, git: Git, files: set[str]) -> None:
        self._git, self._files = git, files
        self._listed = files | {folder for path in files for folder in _folders_above(path)}
        self._deleted_by: dict[str, str] = {}
        """The last commit that deleted each file, or a file in each folder."""
        self._last_files: defaultdict[str, list[str]] = defaultdict(list)
        """The files of each folder that this commit deleted."""
        self._renames: dict[str, dict[str, str]] = {}
        """By commit, where it moved each file."""
        for change in git.diff(git.commits, "--no-renames", "--diff-filter=D").changes():
            self._deleted_by.setdefault(change.path, change.commit)
            for folder in _folders_above(change.path):
                if self._deleted_by.setdefault(folder, change.commit) == change.commit:
                    self._last_files[folder].append(change.path)

    def named(self, names: Collection[str]) -> tuple[list[str], list[Gone]]:
        """The present and the gone paths that have one of these last segments.

        A deleted path counts as present if it is on disk, or is ignored and so may be made anew.
        """
        known = sorted(p for p in self._listed.union(self._deleted_by) if basename(p) in names)
        absent = {p + "/" * (p in self._last_files): p for p in known if self._is_absent(p)}
        ignored = self._git.ignored(absent) if absent else set()
        missing = [path for key, path in absent.items() if key not in ignored]
        if missing:
            self._read_renames({self._deleted_by[path] for path in missing})
        gone = {path: self._gone(path) for path in missing}
        return [path for path in known if path not in gone], list(gone.values())

    def _is_absent(self, path: str) -> bool:
        # A folder that is now listed as a file is a submodule or a link, and may hold anything.
        is_listed = path in self._listed or not self._files.isdisjoint(_folders_above(path))
        return not is_listed and not os.path.lexists(self._git.root / path)

    def _gone(self, path: str) -> Gone:
        follow = self._follow_folder if path in self._last_files else self._follow_file
        return Gone(path, self._git.day_of(self._deleted_by[path]), follow(path))

    def _follow_file(self, path: str) -> str | None:
        seen = set()
        while path not in self._files:
            if path in seen or path not in self._deleted_by:
                return None
            seen.add(path)
            if (commit := self._deleted_by[path]) not in self._renames:
                self._read_renames([commit])
            path = self._renames[commit].get(path, "")
        return path

    def _follow_folder(self, folder: str) -> str | None:
        """The folder in which most of its files now have the same place."""
        files = self._last_files[folder]
        sample = files[:: 1 + len(files) // _FOLDER_SAMPLE]
        votes = Counter(
            now.removesuffix(within)
            for path in sample
            if (now := self._follow_file(path)) and now.endswith(within := path[len(folder) :])
        )
        return next((new for new, count in votes.items() if 2 * count > len(sample)), None)

    def _read_renames(self, commits: Collection[str]) -> None:
        """In one call of git. If that fails, each commit is left to be asked about alone."""
        options = "-l1000", "--diff-filter=R"
        output = self._git.diff(commits, "-M", *options)
        if not output.is_whole:
            if len(commits) > 1:
                return
            # Where a blob is missing git finds none at all, unless it need only compare hashes.
            output = self._git.diff(commits, "-M100%", *options)
        self._renames |= {commit: {} for commit in commits}
        for change in output.changes():
            self._renames[change.commit][change.path] = change.new_path


def _folders_above(path: str) -> Iterator[str]:
    while path := path.rpartition("/")[0]:
        yield path
