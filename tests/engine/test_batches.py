"""However a store is split up, and wherever the parts are analysed, the report is the same."""

import gc
import random
import subprocess
import sys

import pytest

from memgc_core import MemGC, Settings
from memgc_core.analysis import batches, text_work, workers
from memgc_core.engine import scanning
from memgc_core.stores.base import Page
from memgc_core.stores.files.json import JsonAdapter
from tests.engine.test_invariants import generated
from tests.memories import NOW, Shelf, memory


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
    monkeypatch.setattr(batches, "BATCH_RECORDS", 60)
    monkeypatch.setattr(scanning, "_MOST_HELD", 60)
    monkeypatch.setattr(workers, "RECORDS_FOR_EACH", 100)
    return report


@pytest.fixture
def sent(monkeypatch):
    """The functions that real workers were sent. The caller leaves all the tasks to them."""
    names, send, result = set(), workers._send, workers.Workers.result

    def noted(call, pipe):
        names.add(call.func.__name__)
        send(call, pipe)

    def waited_for(self, task):
        if not self:  # One batch of several, which is analysed where it is.
            return result(self, task)
        assert task.done.wait(120)
        return task.value

    monkeypatch.setattr(workers, "_send", noted)
    monkeypatch.setattr(workers.Workers, "result", waited_for)
    return names


def test_batches_in_one_process(store, whole):
    assert store.gc(settings=Settings(jobs=1)).scan() == whole


def test_workers_take_batches_of_scopes(store, whole, sent):
    assert store.gc(settings=Settings(jobs=3)).scan() == whole
    assert sent == {"_analyse"}


def test_workers_share_the_texts_of_one_scope(store, whole, sent, monkeypatch):
    monkeypatch.setattr(text_work, "_TEXTS_IN_TASK", 5)
    monkeypatch.setattr(text_work, "_PAIRS_IN_TASK", 3)
    alone, shared = (store.gc(settings=Settings(jobs=n, scope_fields=())).scan() for n in (1, 2))
    assert shared == alone and len(alone.scopes) == 1 and alone.contradictions
    assert sent == {"_index", "_read_each", "_clashes"}


@pytest.mark.parametrize("is_markdown", [False, True])
def test_a_scan_leaves_nothing_for_the_collector(store, tmp_path, is_markdown):
    """It is paused during a scan and in workers, where a cycle would hold each batch's memory."""
    if is_markdown:
        (folder := tmp_path / "memory").mkdir()
        for day in range(1, 6):
            lines = f"## Heartbeat 09:0{day}\n- Checked mail, nothing new.\n- TODO: fix tap {day}"
            (folder / f"2026-01-0{day}.md").write_text(lines)
    opened = MemGC.open(folder, now=NOW) if is_markdown else store.gc()
    with batches.collector_paused():
        opened.scan()
        gc.collect()
        assert any(opened.scan().findings())
        gc.set_debug(gc.DEBUG_SAVEALL)
        gc.collect()
        gc.set_debug(0)
        left, gc.garbage[:] = {type(item).__module__ for item in gc.garbage}, []
    assert [module for module in left if module.startswith("memgc")] == []


def test_a_small_store_starts_no_worker(store, monkeypatch):
    monkeypatch.setattr(workers, "_start", lambda: pytest.fail("a worker was started"))
    assert store.gc(settings=Settings(jobs=4)).scan().total == 300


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


def test_a_review_lists_memories_in_the_stores_order_whatever_their_scopes(shelf):
    users = ["ann", "bo", "ann", "cy", "bo"]
    store = shelf(*(memory(f"m{n}", f"Has {n} cats", user_id=user) for n, user in enumerate(users)))
    assert list(store.gc().review().records) == ["m0", "m1", "m2", "m3", "m4"]
    assert list(store.gc(settings=Settings(scope=("bo",))).review().records) == ["m1", "m4"]


def test_only_a_first_scan_leaves_scikit_learn_to_a_worker(shelf):
    store = shelf(
        *(memory(f"m{n}", f"Shelf {n} holds " + "glazed jars, " * 10) for n in range(500))
    )
    program = (
        "import sys; from memgc_core import MemGC, Settings\n"
        f"opened, reports = MemGC.open(sys.argv[1], Settings(jobs=2), now={NOW}), []\n"
        "for _ in range(2): reports.append(opened.scan()); print('sklearn' in sys.modules)\n"
        "print(reports[0] == reports[1])"
    )
    result = subprocess.run([sys.executable, "-c", program, store.path], capture_output=True)
    assert result.stdout.split() == [b"False", b"True", b"True"]
