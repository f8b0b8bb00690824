"""Each group measures some processes and yields the rows of one table."""

import filecmp
import re
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from benchmarks.bench import Bench, memgc, typical
from benchmarks.generate import change_one_memory
from benchmarks.measure import Run
from benchmarks.tui import running

_COUNT = re.compile(r'"(total|duplicateCount|contradictionCount)":\s*(\d+)')


class Row(NamedTuple):
    store: str
    process: str
    run: Run
    found: str = ""
    comparison: str = ""


def peers(bench: Bench) -> Iterator[Row]:
    """A full report beside tools that only look for duplicates."""
    for store, names in (("1k", ["vectorize"]), ("100k", ["topn", "datasketch", "rensa"])):
        yield from _beside_peers(bench, store, names)


def million(bench: Bench) -> Iterator[Row]:
    """A million memories, in one scope and over 5,000 users."""
    for store in ("1m", "1m-users"):
        yield from _beside_peers(bench, store, ["rensa"])
        run = bench.probe("duplicates", store)
        comparison = _ratio(run, bench.peer("rensa", store), "rensa")
        yield Row(store, "Loading and duplicate search alone", run, run.output, comparison)


def interfaces(bench: Bench) -> Iterator[Row]:
    """The same scan as people meet it, and a rescan after a change to one memory."""
    for store in ("100k", "100k-users"):
        yield (piped := _report(bench, store))
        rescans = store == "100k-users"
        rounds = [_on_a_terminal(bench, store, rescans=rescans) for _ in range(bench.repeat)]
        rows = [_report(bench, store, "--jobs", "1")]
        rows += [Row(store, what, typical([r[what] for r in rounds])) for what in rounds[0]]
        if rescans:
            seconds = float(bench.probe("rescan", store).output)
            rows.append(Row(store, "`scan(reuse=True)` again", Run(seconds, 0, "")))
        for row in rows:
            yield row._replace(comparison=_ratio(row.run, piped.run, "the pipe"))


def growth(bench: Bench) -> Iterator[Row]:
    """Ten times the records at each step."""
    yield _report(bench, "10k")
    for smaller, store in (("10k", "100k"), ("100k", "1m")):
        row = _report(bench, store)
        yield row._replace(comparison=_ratio(row.run, bench.report(smaller), smaller))


def commit(bench: Bench) -> Iterator[Row]:
    """Commands that write, and commands that do not scan."""
    yield (report := _report(bench, "100k"))
    _prune_and_undo(bench, bench.small_store(), bench.now("warm-up"))
    rounds = [
        _prune_and_undo(bench, bench.store("100k"), bench.now("100k")) for _ in range(bench.repeat)
    ]
    for command in rounds[0]:
        run = typical([runs[command] for runs in rounds])
        yield Row("100k", f"`memgc {command}`", run, "", _ratio(run, report.run, "report"))
    _, *runs = (bench.once(memgc("--help")) for _ in range(1 + bench.repeat))
    yield Row("", "`memgc --help`", typical(runs))


def library(bench: Bench) -> Iterator[Row]:
    """The same engine, called from Python."""
    for probe, process in (("scan", "`MemGC.scan()`"), ("check", "Open a checker, 500 checks")):
        run = bench.probe(probe, "100k")
        yield Row("100k", process, run, run.output)


def cliffs(bench: Bench) -> Iterator[Row]:
    """Stores and settings that make a simple search quadratic."""
    yield (usual := _report(bench, "100k"))
    rows = [
        _report(bench, store)
        for store in ("copies", "numbers", "crowd", "values", "long", "vectors", "cjk")
    ]
    rows += [_report(bench, store, "--similarity", "0.5") for store in ("100k", "long")]
    for row in rows:
        yield row._replace(comparison=_ratio(row.run, usual.run, "100k"))


GROUPS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    group.__name__: group for group in (peers, interfaces, million, growth, commit, library, cliffs)
}


def _report(bench: Bench, store: str, *options: str) -> Row:
    run = bench.report(store, *options)
    counts = {name: int(count) for name, count in _COUNT.findall(run.output)}
    found = "{duplicateCount:,} duplicates and {contradictionCount:,} contradictions in {total:,}"
    process = " ".join(["memgc report --json", *options])
    return Row(store, f"`{process}`", run, found.format_map(counts))


def _beside_peers(bench: Bench, store: str, names: list[str]) -> Iterator[Row]:
    ours = _report(bench, store)
    runs = {name: bench.peer(name, store) for name in names}
    yield ours._replace(comparison=", ".join(_ratio(ours.run, runs[name], name) for name in names))
    for name, run in runs.items():
        yield Row(store, name, run, run.output)


def _prune_and_undo(bench: Bench, original: Path, now: str) -> dict[str, Run]:
    with tempfile.TemporaryDirectory(dir=bench.folder) as folder:
        copy = shutil.copyfile(original, Path(folder, "store.json"))
        runs = {"prune": bench.once(memgc("prune", copy, "--now", now))}
        if filecmp.cmp(original, copy, shallow=False):
            raise SystemExit(f"Nothing in {original} was safe to prune, so no commit was timed.")
        runs |= {command: bench.once(memgc(command, copy)) for command in ("history", "undo")}
        if not filecmp.cmp(original, copy, shallow=False):
            raise SystemExit(f"Undo did not give back the bytes of {original}.")
    return runs


def _on_a_terminal(bench: Bench, store: str, *, rescans: bool) -> dict[str, Run]:
    runs = {}

    @contextmanager
    def timed(what: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        runs[what] = Run(time.perf_counter() - start, 0, "")

    with tempfile.TemporaryDirectory(dir=bench.folder) as folder, ExitStack() as stack:
        copy = Path(shutil.copy(bench.store(store), folder))
        arguments = [str(copy), "--now", bench.now(store)]
        app = [sys.executable, "-m", "memgc_tui"]
        with running([*app, bench.small_store()], bench.environment) as terminal:
            terminal.wait_for("decided")  # Now its bytecode is compiled.
        with (
            timed("`memgc report` on a terminal"),
            running(memgc("report", *arguments), bench.environment) as terminal,
        ):
            terminal.wait_for_exit()
        with timed("`memgc-tui` to its first finding"):
            terminal = stack.enter_context(running([*app, *arguments], bench.environment))
            terminal.wait_for("decided")
        if rescans:
            terminal.settle()
            change_one_memory(copy)
            runs["A rescan in `memgc-tui`"] = Run(terminal.press("r", "Rescanned") / 1000, 0, "")
    return runs


def _ratio(run: Run, other: Run, name: str) -> str:
    return f"{run.seconds / other.seconds:.2f} × {name}"
