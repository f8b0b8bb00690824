"""The scripts that a repository's manifests once defined, and that none defines now."""

import json
import re
from collections.abc import Callable, Collection, Iterator
from posixpath import basename
from typing import NamedTuple

from memgc_core.repository.facts import Gone
from memgc_core.repository.git import Git

_MAX_VERSIONS = 500
"""How many earlier versions of a runner's manifests are read."""
_RULE = re.compile(r"^@?(\w[\w./ -]*)[^:=\n]*:(?!:?=)(.*(?:\n[ \t].*)*)", re.MULTILINE)


def _package_scripts(text: str) -> dict[str, str]:
    try:
        scripts = json.loads(text)["scripts"].items()
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return {}
    return {name: str(command) for name, command in scripts}


def _targets(text: str) -> dict[str, str]:
    return {name: rule[2].strip() for rule in _RULE.finditer(text) for name in rule[1].split()}


class _Runner(NamedTuple):
    manifests: tuple[str, ...]
    """How their file names end."""
    scripts_in: Callable[[str], dict[str, str]]
    """The command of each script, by name."""
    still_named: str
    """Finds a name that may be defined in a way that `scripts_in` cannot read."""


_RUNNERS = {
    "npm": _Runner(("package.json",), _package_scripts, r'"{}"\s*:'),
    "make": _Runner(("Makefile", "makefile", ".mk"), _targets, r"(?m)^%|^\S.*=.*(?<!\S){}(?!\S)"),
    "just": _Runner(("justfile", "Justfile", ".just"), _targets, r"(?m)^alias +{} "),
}


def gone_scripts(
    git: Git, files: Collection[str], wanted: Collection[tuple[str, str]]
) -> Iterator[tuple[tuple[str, str], Gone]]:
    for runner_name, runner in _RUNNERS.items():
        if names := {name for its_runner, name in wanted if its_runner == runner_name}:
            for gone in _dropped(git, files, runner, names):
                yield (runner_name, gone.name), gone


def _dropped(git: Git, files: Collection[str], runner: _Runner, names: set[str]) -> Iterator[Gone]:
    manifests = [git.root / path for path in files if basename(path).endswith(runner.manifests)]
    try:
        texts = [path.read_text("utf-8-sig") for path in manifests if path.is_file()]
    except (OSError, ValueError):
        return
    current = [script for text in texts for script in runner.scripts_in(text).items()]
    names = names - {name for name, _ in current}
    patterns = {name: re.compile(runner.still_named.format(re.escape(name))) for name in names}
    names = {name for name in names if not any(map(patterns[name].search, texts))}
    if not names or len(texts) < len(manifests):
        return
    endings = (f"*{ending}" for ending in runner.manifests)
    output = git.diff(git.commits, "--no-renames", "--diff-filter=DM", "--", *endings)
    changes = list(output.changes())
    blobs = git.blobs({change.old_blob for change in changes[:_MAX_VERSIONS]})
    for change in changes[:_MAX_VERSIONS]:
        old = runner.scripts_in(blobs.get(change.old_blob, b"").decode("utf-8-sig", "replace"))
        for name in names & old.keys():
            names.remove(name)
            heirs = {new for new, command in current if command == old[name] and new not in old}
            successor = heirs.pop() if len(heirs) == 1 and old[name] else None
            yield Gone(name, git.day_of(change.commit), successor)
