"""A rejection beats any approval that did not see it."""

import pytest

from tests.memories import bystanders, ids, memory

TEXT = "The ferry leaves from the north pier"


@pytest.fixture
def store(shelf):
    copies = (memory(id, TEXT, count=count) for id, count in (("a", 5), ("b", 1), ("c", 1)))
    return shelf(memory("stale", "The gate sticks", idle=300), *copies, *bystanders())


def reject_all(review):
    review.reject([*review.report.expired, *review.report.duplicates])


def approve_all(review):
    review.approve([*review.report.expired, *review.report.duplicates])


@pytest.mark.parametrize("approve", [approve_all, lambda review: review.approve_safe()])
@pytest.mark.parametrize("rejection_is_first", [False, True])
@pytest.mark.parametrize("rejection_is_committed", [False, True])
@pytest.mark.parametrize("ending", ["commit", "apply later", "discard", "undo"])
def test_a_rejection_in_another_window_holds(
    store, approve, rejection_is_first, rejection_is_committed, ending
):
    before = store.records()
    careful, hasty = store.gc().review(), store.gc().review()
    if not rejection_is_first:
        approve(hasty)
    reject_all(careful)
    if rejection_is_committed:
        careful.commit()
    if rejection_is_first:
        approve(hasty)
    if ending != "apply later":
        getattr(hasty, ending)()
    store.gc().review().commit()
    store.gc().prune()
    assert store.records() == before
    assert ids(kept.record for kept in store.gc().remembered()) == ["a", "b", "c", "stale"]


@pytest.mark.parametrize("spared_first", [False, True])
def test_a_member_spared_in_another_window_stays(store, spared_first):
    careful, hasty = store.gc().review(), store.gc().review()
    steps = [
        lambda: careful.toggle_spared(careful.report.duplicates[0], careful.records["c"]),
        lambda: hasty.approve(hasty.report.duplicates),
    ]
    for step in steps if spared_first else reversed(steps):
        step()
    careful.approve(careful.report.duplicates)
    assert ids(hasty.commit().pruned) == ["b"]
    assert "c" not in ids(store.gc().prune().pruned)


def test_two_windows_that_choose_different_survivors_keep_both(store):
    one, two = store.gc().review(), store.gc().review()
    one.approve_keeping(one.report.duplicates[0], one.records["b"])
    two.approve_keeping(two.report.duplicates[0], two.records["c"])
    two.commit()
    one.commit()
    assert {"b", "c"} <= store.records().keys()


def test_the_same_approval_in_two_windows_goes_through(shelf):
    store = shelf(TEXT, TEXT)
    one, two = store.gc().review(), store.gc().review()
    approve_all(one)
    approve_all(two)
    assert len(one.commit().pruned) == 1


def test_a_window_can_still_take_back_its_own_rejection(store):
    careful, hasty = store.gc().review(), store.gc().review()
    careful.reject(careful.report.expired)
    hasty.approve(hasty.report.expired)
    careful.undo()
    assert ids(hasty.commit().pruned) == ["stale"]


@pytest.mark.parametrize("applied_later", [False, True])
def test_an_approval_that_saw_the_rejection_overrules_it(store, applied_later):
    first = store.gc().review()
    first.keep([first.records["stale"]])
    first.commit()
    second = store.gc().review()
    second.approve(second.report.expired)
    assert ids((store.gc().review() if applied_later else second).commit().pruned) == ["stale"]


def test_a_bulk_approval_does_not_replace_a_rejection_that_has_partly_lapsed(store):
    first = store.gc().review()
    first.reject(first.report.duplicates)
    store.agent_writes(lambda records: records["c"].update(content="Hens lay daily"))
    second = store.gc().review()
    second.approve_safe(second.report.duplicates)
    assert second.commit().pruned == []
