from uuid import UUID

import pytest

from memgc_core import MemGC, MemoryRecord, UsageError
from tests.memories import NOW, Listed, ago, bystanders, ids, memory


@pytest.fixture
def store(shelf):
    stale = [memory("gate", "The gate sticks", idle=300), memory("tap", "The tap drips", idle=300)]
    return shelf(*stale, *bystanders(5))


def rewrite_without_metadata(store, id, text):
    store.agent_writes(lambda records: records.update({id: memory(id, text, idle=300)}))


def pin_in_a_review(gc, id):
    review = gc.review()
    review.pin([review.records[id]])
    review.commit()


ways_to_pin = pytest.mark.parametrize("pin", [MemGC.pin, pin_in_a_review])


@ways_to_pin
def test_a_pin_survives_the_owner_rewriting_the_row(store, pin):
    pin(store.gc(), "gate")
    assert store.records()["gate"]["metadata"] == {"pinned": True}
    rewrite_without_metadata(store, "gate", "The gate squeaks")
    assert ids(store.gc().prune().pruned) == ["tap"]
    assert ids(store.gc().unpin("gate").updated) == ["gate"]
    assert ids(store.gc().prune().pruned) == ["gate"]


@ways_to_pin
@pytest.mark.parametrize("rewritten", [False, True])
def test_undo_takes_back_a_pin(store, pin, rewritten):
    pin(store.gc(), "gate")
    if rewritten:
        rewrite_without_metadata(store, "gate", "The gate squeaks")
    assert store.gc().undo().skipped == []
    assert store.gc().remembered() == []


def test_a_pin_that_undo_gives_back_survives_a_rewrite(store):
    store.gc().pin("gate")
    store.gc().unpin("gate")
    store.gc().undo()
    rewrite_without_metadata(store, "gate", "The gate squeaks")
    assert ids(store.gc().prune().pruned) == ["tap"]


def test_reconsidering_a_commit_leaves_other_decisions(store):
    store.gc().prune()
    store.gc().undo()
    review = store.gc().review()
    review.keep([review.records["tap"]])
    review.commit()
    assert store.gc().forget_commit(1) == 2
    assert ids(store.gc().prune().pruned) == ["gate"]
    with pytest.raises(UsageError, match="no commit 7"):
        store.gc().forget_commit(7)


def test_reconsidering_everything_leaves_pins(store):
    store.gc().prune()
    store.gc().undo()
    store.gc().pin("tap")
    assert store.gc().forget_all() == 2
    assert ids(store.gc().prune().pruned) == ["gate"]


def test_a_memory_that_the_agent_wrote_again_is_not_restored_twice(store):
    before = store.records()
    store.gc().prune()
    store.agent_writes(lambda records: records.update(gate=before["gate"]))
    outcome = store.gc().undo()
    assert (ids(outcome.restored), outcome.skipped) == (["tap"], [])
    assert store.records() == before
    assert store.gc().prune().pruned == []


@pytest.mark.parametrize("id", ["gate", "7", 7, UUID(int=7), str(UUID(int=7))])
@pytest.mark.parametrize("take_back", [lambda gc, id: gc.undo(), MemGC.restore])
def test_an_adapter_gets_a_memory_back_under_a_fresh_id_of_the_same_kind(tmp_path, id, take_back):
    stale = MemoryRecord(id, "The gate sticks", ago(300), ago(300), 1)
    adapter = Listed([stale, MemoryRecord("9", "Hens lay daily", ago(1), ago(1), 1)])
    gc = MemGC(adapter, state_dir=tmp_path, now=NOW)
    gc.prune()
    adapter.records.append(MemoryRecord(id, "The well is dry", ago(1), ago(1), 1))
    outcome = take_back(gc, str(id))
    back, _, usurper = adapter.records
    assert (back.content, usurper.content, usurper.id) == (stale.content, "The well is dry", id)
    assert type(back.id) is type(id)
    assert len({str(record.id) for record in adapter.records}) == 3
    assert (outcome.new_ids, ids(outcome.restored)) == ({str(id): str(back.id)}, [str(back.id)])
    assert gc.prune().pruned == []
    assert gc.forget_commit(1) == 1
