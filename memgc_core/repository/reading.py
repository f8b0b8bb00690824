"""Reads the repository around a store, as far as its memories refer to it."""

import os
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from posixpath import basename

from memgc_core.repository.facts import Gone, Repository
from memgc_core.repository.git import Git
from memgc_core.repository.paths import Paths
from memgc_core.repository.scripts import gone_scripts
from memgc_core.text.references import references_in


def read_repository(folder: Path, texts: Iterable[str]) -> Repository | None:
    """`None` if no text refers to anything, or there is no repository that git can read."""
    root = next((f for f in (folder, *folder.parents) if os.path.lexists(f / ".git")), None)
    if root is None:
        return None
    wanted = {(found.runner, found.name) for text in texts for found in references_in(text)}
    if not wanted:
        return None
    git = Git(root)
    listing = git.run("ls-tree", "-r", "-z", "--name-only", "--full-tree", "HEAD")
    if not listing.is_whole:
        return None
    files, names = set(listing.fields), {name for runner, name in wanted if not runner}
    paths, deleted = Paths(git, files).named(names)
    present, gone = defaultdict[str, list[str]](list), defaultdict[str, list[Gone]](list)
    for path in paths:
        present[basename(path)].append(path)
    for item in deleted:
        gone[basename(item.name)].append(item)
    scripts = dict(gone_scripts(git, files, wanted))
    within = folder.relative_to(root).as_posix()
    return Repository(root.as_posix(), within, dict(present), dict(gone), scripts)
