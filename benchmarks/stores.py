"""Time scan, prune and undo on every store: `python -m benchmarks.stores`.

Each figure is one whole `memgc` process. The stores are built as the tests build them, so this
needs the `dev` and `store-tests` extras, and MEMGC_TEST_POSTGRES_URL for the PostgreSQL rows.
"""

import argparse
import json
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pytest

from benchmarks.generate import records
from tests.stores.sites import Memory
from tests.stores.table_sites import EVERY_SITE, UniqueTexts

COMMANDS = ("scan", "prune", "undo")
# A custom adapter has no location to give the command, and a stand-in server no real speed.
KINDS = [kind for kind in EVERY_SITE if kind not in ("adapter", "qdrant-http")]
USERS = 10


def measure(kind: str, size: int) -> tuple[int, list[float]]:
    """How many memories the prune removed, and the seconds that each command took."""
    memories = [
        Memory(number, record["metadata"]["user_id"], record["content"])
        for number, record in enumerate(records(size, users=USERS))
    ]
    new_site: Any = EVERY_SITE[kind]
    with TemporaryDirectory() as scratch, new_site(Path(scratch)) as site:
        if isinstance(site, UniqueTexts):
            memories = list({site.spelled(m).strip().lower(): m for m in memories}.values())
        site.put(memories)
        contents = site.contents()
        runs = {command: _run(command, site.location, scratch) for command in COMMANDS}
        if site.contents() != contents:
            raise SystemExit(f"Undo did not give back the {kind} store.")
    return len(json.loads(runs["prune"][1])["pruned"]), [seconds for seconds, _ in runs.values()]


def table(kinds: list[str], sizes: list[int]) -> Iterator[str]:
    yield "| Store | Memories | Pruned | " + " | ".join(f"`{c}`" for c in COMMANDS) + " |"
    yield "|---" + "|---:" * (2 + len(COMMANDS)) + "|"
    for kind in kinds:
        try:
            for size in sizes:
                pruned, seconds = measure(kind, size)
                times = " | ".join(f"{figure:.2f} s" for figure in seconds)
                yield f"| {kind} | {size:,} | {pruned:,} | {times} |"
        except pytest.skip.Exception as reason:
            print(f"Left out {kind}: {reason}", file=sys.stderr)


def _run(command: str, location: str, scratch: str) -> tuple[float, bytes]:
    program = [sys.executable, "-c", "from memgc_core.cli import main; main()"]
    arguments = [command, location, "--json", "--state-dir", str(Path(scratch, "state"))]
    start = time.perf_counter()
    done = subprocess.run([*program, *arguments], stdout=subprocess.PIPE, check=False)
    if done.returncode:
        # Not `check=True`, whose message would show the URL with its password.
        raise SystemExit(f"memgc {command} failed with status {done.returncode}.")
    return time.perf_counter() - start, done.stdout


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.stores", description=__doc__)
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS)
    parser.add_argument("--sizes", nargs="+", type=int, default=[1_000, 10_000])
    for line in table(**vars(parser.parse_args())):
        print(line, flush=True)


if __name__ == "__main__":
    main()
