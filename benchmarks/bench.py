"""The stores to measure on, and the commands to measure."""

import os
import re
import subprocess
import sys
import sysconfig
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from benchmarks.generate import NOW
from benchmarks.measure import Run, measure

# The size of each store, and the generator's options for it.
STORES = {
    "1k": (1_000, ""),
    "10k": (10_000, ""),
    "100k": (100_000, ""),
    "100k-users": (100_000, "--users 500"),
    "1m": (1_000_000, ""),
    "1m-users": (1_000_000, "--users 5000"),
    "copies": (50_000, "--shape copies"),
    "numbers": (50_000, "--shape numbers"),
    "crowd": (50_000, "--shape crowd"),
    "values": (5_000, "--shape values"),
    "long": (10_000, "--sentences 40"),
    "vectors": (20_000, "--dimensions 1536"),
    "cjk": (100_000, "--shape cjk"),
}


class Bench:
    """Keeps its files in `folder`. Stores in `given` stand in for generated ones."""

    def __init__(self, folder: Path, given: dict[str, Path], repeat: int, shrink: int) -> None:
        self.folder = folder
        self.repeat = repeat
        self._given = given
        self._shrink = shrink
        self._started = int(time.time() * 1_000)
        self._warm: set[str] = set()
        self._timed: dict[tuple[str, ...], Run] = {}
        # Installed programs run from compiled bytecode, whatever this shell is set to do.
        # The shell's memgc settings go too, but not the variables that name test services.
        self.environment = {
            name: value
            for name, value in os.environ.items()
            if not re.match(r"PYTHONDONTWRITEBYTECODE$|MEMGC_(?!TEST_)", name)
        } | {"PYTHONPYCACHEPREFIX": str(folder / "bytecode")}

    def store(self, name: str) -> Path:
        if name in self._given:
            return self._given[name]
        size, options = STORES[name]
        return self._generate(name, max(size // self._shrink, 100), options)

    def now(self, name: str) -> str:
        """The clock for a store: a generated one is dated from a fixed day."""
        return str(self._started if name in self._given else NOW)

    def small_store(self) -> Path:
        return self._generate("warm-up", 500, "")

    def report(self, name: str, *options: str) -> Run:
        arguments = ["--json", "--now", self.now(name), *options]
        return self._time("report", name, lambda path: memgc("report", path, *arguments))

    def peer(self, peer: str, name: str) -> Run:
        return self._time(peer, name, lambda path: module("peers", peer, path))

    def probe(self, probe: str, name: str) -> Run:
        return self._time(probe, name, lambda path: module("probes", probe, path, self.now(name)))

    def once(self, command: list[str]) -> Run:
        print("$", *command, file=sys.stderr)
        return measure(command, self.environment)

    def _time(self, kind: str, name: str, command_for: Callable[[Path], list[str]]) -> Run:
        if kind not in self._warm:
            self._warm.add(kind)
            measure(command_for(self.small_store()), self.environment)
        command = command_for(self.store(name))
        if (key := tuple(command)) not in self._timed:
            self._timed[key] = typical([self.once(command) for _ in range(self.repeat)])
        return self._timed[key]

    def _generate(self, name: str, size: int, options: str) -> Path:
        path = self.folder / f"{name}-{size}.json"
        if not path.exists():
            # In a process of its own, because a child's peak memory starts from its parent's.
            unfinished = path.with_suffix(".part")
            subprocess.run(module("generate", size, unfinished, *options.split()), check=True)
            unfinished.rename(path)
        return path


def typical(runs: Sequence[Run]) -> Run:
    """The run of median time, with the highest peak memory of any."""
    return sorted(runs)[len(runs) // 2]._replace(peak_bytes=max(run.peak_bytes for run in runs))


def memgc(*arguments: object) -> list[str]:
    return [str(Path(sysconfig.get_path("scripts"), "memgc")), *map(str, arguments)]


def module(name: str, *arguments: object) -> list[str]:
    return [sys.executable, "-m", f"benchmarks.{name}", *map(str, arguments)]
