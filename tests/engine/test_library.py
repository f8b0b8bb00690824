from datetime import date

import numpy
import pytest

from memgc_core import (
    DecayConfig,
    DedupConfig,
    MemGC,
    MemoryAdapter,
    MemoryRecord,
    Settings,
    StoreError,
    UsageError,
)
from tests.memories import DAY, NOW, Listed, ago, bystanders, ids, memory

TEXT = "The ferry to Hailuoto leaves from the north pier"


class ListAdapter(Listed, MemoryAdapter):
    def __init__(self, *records):
        super().__init__(list(records))


def record(id, text, idle=1, count=1, **fields):
    return MemoryRecord(id, text, ago(idle), ago(idle), count, **fields)


def test_four_methods_give_scan_prune_and_undo(tmp_path):
    before = [record("old", "The gate sticks", 300), record("a", TEXT, count=3), record("b", TEXT)]
    adapter = ListAdapter(*before)
    assert ids(MemGC(adapter, state_dir=tmp_path, now=NOW).prune().pruned) == ["b", "old"]
    assert adapter.records == [record("a", TEXT, count=4)]
    MemGC(adapter, state_dir=tmp_path).undo()
    assert adapter.records == before


def test_an_adapter_is_never_given_an_ambiguous_id(tmp_path):
    odd = MemoryRecord("b", None)
    before = [
        record("a", TEXT, count=3),
        record("a", "The gate sticks", 300),
        record("b", TEXT),
        odd,
    ]
    adapter = ListAdapter(*before)
    gc = MemGC(adapter, state_dir=tmp_path, now=NOW)
    assert "record 4" in gc.prune().report.problems[0].where
    assert adapter.records == [record("a", TEXT, count=4), odd]
    gc.undo()
    assert adapter.records == before


def test_an_adapters_times_in_seconds_stay_in_seconds(tmp_path):
    first, second = ago(9) // 1000, ago(1) // 1000
    adapter = ListAdapter(
        MemoryRecord("a", TEXT, first, first, 3), MemoryRecord("b", TEXT, second, second, 1)
    )
    MemGC(adapter, state_dir=tmp_path, now=NOW).prune()
    assert adapter.records == [MemoryRecord("a", TEXT, first, second, 4)]


def test_a_change_in_place_after_the_scan_is_noticed(tmp_path):
    adapter = ListAdapter(record("a", TEXT, count=3), record("b", TEXT))
    review = MemGC(adapter, state_dir=tmp_path, now=NOW).review()
    review.approve_safe()
    adapter.records[1].metadata["client"] = "Oy Lautta"
    assert review.commit().pruned == []


def test_a_write_that_fails_halfway_is_not_merged_twice(tmp_path):
    class Flaky(ListAdapter):
        broken = True

        def delete_many(self, ids):
            if self.broken:
                raise ConnectionError("the server went away")
            super().delete_many(ids)

    adapter = Flaky(record("a", TEXT, count=3), record("b", TEXT))
    gc = MemGC(adapter, state_dir=tmp_path, now=NOW)
    with pytest.raises(StoreError, match="the server went away"):
        gc.prune()
    adapter.broken = False
    gc.prune()
    assert adapter.records == [record("a", TEXT, count=4)]
    gc.undo()
    assert adapter.records == [record("a", TEXT, count=3), record("b", TEXT)]


def test_two_adapters_of_one_class_do_not_share_a_journal(tmp_path):
    class FileAdapter(ListAdapter):
        def __init__(self, path):
            super().__init__(record("a", TEXT), record("b", TEXT))
            self.path = path

    MemGC(FileAdapter(tmp_path / "one"), now=NOW).prune()
    assert len(MemGC(FileAdapter(tmp_path / "one")).history()) == 1
    assert MemGC(FileAdapter(tmp_path / "two")).history() == []


@pytest.mark.parametrize(
    "make",
    [
        lambda: DecayConfig(threshold=1.5),
        lambda: DecayConfig(scale=0),
        lambda: DecayConfig(shape=float("nan")),
        lambda: DecayConfig(by_tag={"task": -1}),
        lambda: DedupConfig(similarity_threshold=0),
        lambda: MemGC(ListAdapter(), now="next week"),
        lambda: MemGC(ListAdapter()).prune(include=["everything"]),
        lambda: MemGC(object()),
    ],
)
def test_wrong_usage_is_refused(make):
    with pytest.raises(UsageError):
        make()


def test_an_empty_store_has_no_score(shelf):
    gc = shelf().gc()
    assert (gc.scan().health.score, gc.prune().pruned, gc.check(TEXT).verdict) == (None, [], "new")


def test_a_scope_that_matches_nothing_is_an_error_and_not_a_clean_report(shelf):
    store = shelf(memory("a", TEXT, user_id="tove"))
    with pytest.raises(UsageError, match="user_id=tove"):
        store.gc(settings=Settings(scope=("tova",))).scan()


def test_explain_names_the_day_on_which_a_scan_starts_to_propose_it(shelf):
    store = shelf(memory("m", TEXT, idle=10, count=4))
    line = store.gc().explain("m").lifeline
    assert line.generation == "young"
    assert store.gc(now=line.expires_at - 1000).scan().expired == []
    assert ids(store.gc(now=line.expires_at + 1000).scan().expired) == ["m"]


def test_pin_and_unpin(shelf):
    store = shelf(memory("old", TEXT, idle=300), *bystanders())
    store.gc().pin(["old"])
    assert store.gc().prune().pruned == []
    assert "pinned" in store.gc().explain("old").reasons[0]
    store.gc().unpin(["old"])
    assert ids(store.gc().prune().pruned) == ["old"]


def test_touch_writes_usage_where_the_store_has_it(shelf):
    store = shelf(memory("old", TEXT, idle=300), *bystanders())
    assert store.gc().touch(["old", "unknown"]) == ["old"]
    assert store.records()["old"] == memory("old", TEXT, age=300, idle=0, count=2)
    assert store.gc().history() == []


def test_touch_gives_usage_to_a_store_without_it_and_a_survivor_inherits_it(shelf):
    store = shelf(*({"id": id, "memory": TEXT, "created_at": ago(300)} for id in "ab"))
    before = store.path.read_bytes()
    for id, days in (("a", 200), ("a", 200), ("b", 1)):
        store.gc(now=ago(days)).touch([id])
    assert store.path.read_bytes() == before
    assert ids(store.gc().prune().pruned) == ["b"]
    survivor = store.gc().explain("a").record
    assert (survivor.access_count, survivor.last_accessed_at) == (2, NOW - DAY)


@pytest.mark.parametrize(
    ("text", "verdict", "of", "safe_to_skip"),
    [
        ("Imre drinks coffee", "duplicate", ["coffee"], True),
        ("Imre drinks coffee.", "duplicate", ["coffee"], True),
        ("Ansa watered the orchids today", "duplicate", ["orchids"], False),
        ("Imre doesn't drink coffee", "contradiction", ["coffee"], False),
        ("Tove lives in Malmö", "contradiction", ["home"], False),
        (TEXT, "new", [], False),
    ],
)
def test_check_judges_a_new_text_within_its_scope(shelf, text, verdict, of, safe_to_skip):
    store = shelf(
        memory("coffee", "Imre drinks coffee", user_id="x"),
        memory("home", "Tove lives in Bergen", user_id="x"),
        memory("orchids", "Ansa watered the orchids today", user_id="x"),
        memory("ferry", TEXT, user_id="y"),
    )
    checker = store.gc().checker()
    check = checker.check(text, user_id="x")
    assert (check.verdict, ids(check.matches), check.safe_to_skip) == (verdict, of, safe_to_skip)
    assert checker.check(text, user_id="stranger").verdict == "new"
    with pytest.raises(UsageError, match="2 scopes"):
        checker.check(text)


def test_undo_never_puts_one_anonymous_adapters_records_into_another():
    MemGC(ListAdapter(record("a", TEXT), record("b", TEXT)), now=NOW).prune()
    other = ListAdapter(record("z", "Hens lay daily"))
    with pytest.raises(StoreError, match="another ListAdapter"):
        MemGC(other).undo()
    assert ids(other.records) == ["z"]


def test_undo_gives_an_adapter_its_own_types_back(tmp_path):
    def fields():
        return {"embedding": numpy.array([0.1, 0.2], "float32"), "span": (date(2026, 1, 2), 10**30)}

    adapter = ListAdapter(record("a", TEXT, extra=fields()), record("b", TEXT, extra=fields()))
    gc = MemGC(adapter, state_dir=tmp_path, now=NOW)
    assert ids(gc.prune().pruned) == ids(gc.undo().restored) == ["b"]
    assert [repr(record.extra) for record in adapter.records] == [repr(fields())] * 2


def test_a_record_that_could_not_be_restored_is_not_removed(tmp_path):
    adapter = ListAdapter(record("a", TEXT), record("b", TEXT, metadata={"source": object()}))
    with pytest.raises(StoreError, match="could not be restored"):
        MemGC(adapter, state_dir=tmp_path, now=NOW).prune()
    assert ids(adapter.records) == ["a", "b"]
