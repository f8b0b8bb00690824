"""A rescan analyses only the scopes that a change concerns, and reports what a full scan does."""

import random

import pytest
from msgspec.structs import replace

from memgc_core import DecayConfig, MemGC, MemgcError
from memgc_core.engine import opened, rescanning, scanning
from tests.engine.test_invariants import TEXTS, generated
from tests.memories import NOW, Shelf, memory

MINUTE = 60_000
USERS = "abcd"


@pytest.fixture
def analysed(monkeypatch):
    """How many scopes each scan analysed. A small store counts as a large one."""
    counts, analyse = [], scanning.analyse_scopes

    def counted(scopes, *rest):
        counts.append(len(scopes))
        return analyse(scopes, *rest)

    monkeypatch.setattr(scanning, "analyse_scopes", counted)
    monkeypatch.setattr(rescanning, "_FEWEST_RECORDS", 0)
    return counts


@pytest.fixture
def clock(monkeypatch):
    time = [NOW]
    monkeypatch.setattr(opened, "now_ms", lambda: time[0])
    return time


@pytest.fixture
def store(tmp_path):
    return shelf(tmp_path, random.Random(0))


def shelf(folder, rng):
    records = generated(rng.choice, 60)
    for record in records:
        record["metadata"]["user_id"] = rng.choice(USERS)
    return Shelf(folder, records)


def change(store, gc, rng):
    """One thing that an agent or a person may do."""
    id, review = rng.choice(list(store.records())), gc.review()
    record, finding = review.records[id], rng.choice(list(review.report.findings()))
    written = {"content": rng.choice(TEXTS), "metadata": {"user_id": rng.choice(USERS + "e")}}
    new = memory(f"new{rng.random()}", **written)
    rng.choice(
        [
            lambda: store.agent_writes(lambda records: records.pop(id)),
            lambda: store.agent_writes(lambda records: records[id].update(written)),
            lambda: store.agent_writes(lambda records: records.update({new["id"]: new})),
            lambda: gc.touch([id]),
            lambda: gc.pin([id]),
            lambda: gc.suggest(id, "No longer true"),
            lambda: review.reject([finding]),
            lambda: review.reject([finding]) and review.commit(),
            lambda: review.approve([finding]) and review.commit(),
            lambda: review.prune([record]) and review.commit(),
            review.discard,
            gc.forget_all,
            gc.undo,
        ]
    )()


@pytest.mark.parametrize("seed", range(4))
def test_a_rescan_is_a_full_scan_at_its_own_time(seed, tmp_path, analysed, clock):
    rng = random.Random(seed)
    store, partial = shelf(tmp_path, rng), 0
    gc = store.gc(now=None)
    for _ in range(15):
        report = gc.scan(reuse=True)
        partial += analysed[-1] < len(report.scopes)
        assert report == store.gc(now=report.now).scan()
        assert 0 <= clock[0] - report.now <= 60 * MINUTE
        clock[0] += rng.choice([0, 1, 25]) * MINUTE
        try:
            change(store, gc, rng)
        except MemgcError:  # Such as an undo with no commit.
            continue
    assert partial >= 5


def test_a_commit_concerns_only_its_own_scope(store, analysed):
    gc = store.gc()
    review = gc.review(reuse=True)
    review.prune([next(r for r in review.records.values() if not r.pinned)])
    review.commit()
    assert gc.review(reuse=True).report == gc.scan()
    assert analysed == [4, 1, 4]


def test_a_removed_text_that_is_back_before_the_rescan_is_flagged(tmp_path, analysed):
    store = Shelf(tmp_path, [memory(u, "Ruut keeps bees", user_id=u) for u in USERS])
    gc, before = store.gc(), store.path.read_bytes()
    review = gc.review(reuse=True)
    review.prune([review.records["a"]])
    review.commit()
    store.path.write_bytes(before)
    assert [(flag.id, flag.kind) for flag in gc.scan(reuse=True).flags] == [("a", "relearned")]


@pytest.mark.parametrize(("minutes", "scopes"), [(0, 0), (60, 0), (61, 4), (-1, 4)])
def test_the_clock_stands_for_an_hour(minutes, scopes, store, analysed, clock):
    gc = store.gc(now=None)
    gc.scan(reuse=True)
    clock[0] += minutes * MINUTE
    assert gc.scan(reuse=True).now == (clock[0] if scopes else NOW)
    assert analysed == [4, scopes]


def test_other_settings_concern_every_scope(store, analysed):
    gc = store.gc()
    first = gc.scan(reuse=True)
    gc.settings = replace(gc.settings, decay=DecayConfig(scale=300))
    assert first != gc.scan(reuse=True) == gc.scan()


def test_a_record_that_an_adapter_changes_in_place_is_seen(store, analysed):
    class Held:
        records = store.gc().store.load_all()

        def load_all(self):
            return self.records

        delete_many = update = save_all = load_all

    gc = MemGC(Held(), now=NOW, state_dir=store.path.parent / "state")
    id = gc.scan(reuse=True).expired[0].id
    doomed = next(record for record in Held.records if record.id == id)
    doomed.last_accessed_at = NOW
    assert doomed.id not in {finding.id for finding in gc.scan(reuse=True).expired}
    assert analysed == [4, 1]
