"""memgc's library as a process to time: `python -m benchmarks.probes scan store.json NOW`."""

import gc
import random
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.generate import change_one_memory
from memgc_core import JsonAdapter, MemGC, Settings


def scan(path: str, now: int) -> str:
    return f"{MemGC(JsonAdapter(path), now=now).scan().health.duplicate_count:,} duplicates"


def rescan(path: str, now: int) -> str:
    """Scans of a copy, as the MCP server makes them, each after a change to one memory."""
    seconds = []
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(shutil.copy(path, folder))
        store = MemGC(JsonAdapter(copy), now=now)
        store.scan(reuse=True)
        for _ in range(5):
            change_one_memory(copy)
            start = time.perf_counter()
            store.scan(reuse=True)
            seconds.append(time.perf_counter() - start)
    return f"{statistics.median(seconds):.3f}"


def duplicates(path: str, now: int) -> str:
    """The work that the peers do, and no more: from texts to neighbours, without judging them."""
    gc.disable()  # As in a scan, and as for the peers.
    records = JsonAdapter(path).load_all()
    start = time.perf_counter()
    # Imported on the clock, as the peers' libraries are.
    from memgc_core.analysis.inputs import Inputs
    from memgc_core.analysis.similarity import SimilarityIndex
    from memgc_core.analysis.table import Table
    from memgc_core.text.lexicon import load_lexicon

    settings = Settings()
    table = Table(records, Inputs(settings, now))
    terms = table.corpus.words.expand(load_lexicon().terms)
    index = SimilarityIndex(terms, table.corpus.scopes, settings.dedup.similarity_threshold)
    found = f"{len(table) - len(table.corpus):,} copies, {len(index.matched()):,} texts matched"
    return f"{found}; {time.perf_counter() - start:.2f} s after loading"


def check(path: str, now: int) -> str:
    """Checks of stored texts, half of them with a word added, against an index that is open."""
    store = JsonAdapter(path)
    sample = random.Random(0).choices(store.load_all(), k=500)
    checker = MemGC(store, now=now).checker()
    milliseconds = []
    for number, record in enumerate(sample):
        text = record.content.replace(" ", " truly ", number % 2)
        start = time.perf_counter()
        checker.check(text)
        milliseconds.append(1_000 * (time.perf_counter() - start))
    first, *rest = milliseconds
    median, slow = statistics.median(rest), statistics.quantiles(rest, n=20)[-1]
    return f"median {median:.1f} ms, 95% within {slow:.1f} ms; the first {first:,.0f} ms"


if __name__ == "__main__":
    probe = {"scan": scan, "rescan": rescan, "duplicates": duplicates, "check": check}[sys.argv[1]]
    print(probe(sys.argv[2], int(sys.argv[3])))
