"""However a store is split up, and wherever the parts are analysed, the report is the same."""

import random
import subprocess
import sys

import pytest

from memgc_core import MemGC, Settings
from memgc_core.analysis import batches
from memgc_core.engine import scanning
from memgc_core.stores.base import Page
from memgc_core.stores.files.json import JsonAdapter
from tests.engine.test_invariants import generated
from tests.memories import NOW, Shelf


@pytest.fixture
def store(tmp_path):
    records = [
        {**record, "id": f"{seed}/{record['id']}", "project": f"p{seed}"}
        for seed in range(12)
        for record in generated(random.Random(seed).choice, 25)
    ]
    return Shelf(tmp_path, records)


@pytest.fixture
def whole(store, monkeypatch):
    """The report from one batch. Afterwards, a small store counts as a large one."""
    report = store.gc().scan()
    assert report.expired and report.duplicates and report.contradictions
    for module in (batches, scanning):
        monkeypatch.setattr(module, "BATCH_RECORDS", 60)
    monkeypatch.setattr(batches, "_PARALLEL_RECORDS", 100)
    return report


@pytest.mark.parametrize("jobs", [1, 2])
def test_local_batches(store, whole, jobs):
    assert store.gc(settings=Settings(jobs=jobs)).scan() == whole


def test_a_paged_store_is_fetched_a_batch_at_a_time(store, whole):
    fetched = []

    class Paged(JsonAdapter):
        paged = True

        def read(self):
            records = [record for page in super().read() for record in page.records]
            return (Page(records[start : start + 25]) for start in range(0, len(records), 25))

        def fetch(self, ids):
            fetched.append(len(ids))
            return super().fetch(ids)

    assert MemGC(Paged(store.path), settings=Settings(jobs=1), now=NOW).scan() == whole
    assert (sum(fetched), max(fetched) <= 60) == (whole.total, True)


def test_a_dask_cluster(store, whole):
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=2, **options) as cluster:
        report = store.gc(settings=Settings(scheduler=cluster.scheduler_address)).scan()
        assert cluster.scheduler.n_tasks > 1
    assert report == whole


@pytest.mark.parametrize("child_dies", [False, True])
def test_a_second_core_in_a_real_process(store, child_dies):
    script = f"""
import os, sys
from memgc_core import MemGC, Settings
from memgc_core.analysis import analyse
analyse._SECOND_CORE_RECORDS = 0
forks = []
os.register_at_fork(before=lambda: forks.append(1))
os.register_at_fork(after_in_child=lambda: {child_dies} and os._exit(9))
forked, alone = (MemGC.open(sys.argv[1], Settings(jobs=n), now={NOW}).scan() for n in (2, 1))
assert forked == alone and forked.contradictions
assert len(forks) == (sys.platform == "linux")
"""
    subprocess.run([sys.executable, "-c", script, store.path], check=True)
