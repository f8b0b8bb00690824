"""What is kept up to date step by step must equal what is worked out afresh."""

import random

import pytest

from memgc_core.report import Cluster, Contradiction, records_in
from memgc_core.review import Effect
from memgc_tui.view_model.model import ViewModel
from tests.memories import bystanders, ids, memory

FERRY = "The ferry to Hailuoto leaves from the north pier"


def tangle():
    """Memories that are expired, copied and contradicted at once, with one in many pairs."""
    numbers = [
        memory(f"n{n}{copy}", f"User's favourite number is {n}.", idle=400 - 10 * n - len(copy))
        for n in range(1, 5)
        for copy in ("", "c")[: 1 + (n % 2 == 0)]
    ]
    ferries = [memory(f"f{n}", FERRY, idle=300 * (n % 2) + 1, count=n) for n in range(4)]
    return [*numbers, *ferries, memory("stale", "The gate sticks", idle=300), *bystanders()]


def decide_something(review, rng):
    finding = rng.choice(list(review.report.findings()))
    record = rng.choice(records_in(finding))
    steps = [
        *[lambda: review.approve([finding])] * 5,
        *[review.undo, lambda: review.clear([finding]), lambda: review.unstage([record])] * 2,
        review.redo,
        review.approve_safe,
        review.discard,
        lambda: review.approve(review.report.expired),
        lambda: review.reject([finding]),
        lambda: review.prune([record]),
        lambda: review.keep([record]),
        lambda: review.pin([record]),
        lambda: review.edit(record, "Something else"),
    ]
    if isinstance(finding, Cluster | Contradiction):
        steps += [lambda: review.approve_keeping(finding, record)] * 2
    if isinstance(finding, Cluster):
        steps.append(lambda: review.toggle_spared(finding, record))
    rng.choice(steps)()


def outlook(model):
    review = model.review
    return (
        {id: (review.effect_on(id), review.obstacle(id)) for id in review.records},
        review.health_after,
        [(pane.decided, [pane.state_at(n) for n in range(len(pane))]) for pane in model.findings],
    )


@pytest.mark.parametrize("seed", range(3))
def test_any_run_of_decisions_ends_where_a_fresh_review_of_them_does(shelf, seed):
    store, rng = shelf(*tangle()), random.Random(seed)
    model = ViewModel(store.gc().review())
    assert len({pair.newer for pair in model.review.report.contradictions}) == 1
    assert len(model.review.report.contradictions) > 1
    for _ in range(40):
        model.stage(lambda: decide_something(model.review, rng) or 1)
        assert outlook(model) == outlook(ViewModel(store.gc().review()))


def test_the_last_copy_of_the_newer_side_does_not_take_both_sides_with_it(shelf):
    store = shelf(
        memory("was", "Imre drinks coffee", idle=400),
        memory("is", "Imre does not drink coffee", idle=300),
        memory("is2", "Imre does not drink coffee", idle=301),
        *bystanders(),
    )
    review = store.gc().review()
    (pair,) = review.report.contradictions
    expiries = {finding.id: finding for finding in review.report.expired}
    for record in records_in(pair):
        review.approve([expiries[record.id]])
    assert review.effect_on(pair.newer) is Effect.BLOCKED
    assert pair.newer not in ids(review.commit().pruned)


def test_preparing_changes_no_decision_and_no_forecast(shelf):
    store = shelf(*tangle())
    plain, prepared = (store.gc().review(read_only=True) for _ in range(2))
    prepared.prepare()
    assert plain.approve_safe() == prepared.approve_safe() > 0
    assert (plain.decisions, plain.plan()) == (prepared.decisions, prepared.plan())


@pytest.mark.parametrize("going", [["a"], ["a", "b"], ["b", "a"], ["b", "a", "c"]])
def test_a_member_is_foreseen_to_take_the_place_of_a_survivor_that_goes(shelf, going):
    copies = [memory(id, FERRY, idle=300 + n) for n, id in enumerate("abc")]
    store = shelf(*copies, *bystanders())
    review = store.gc().review()
    assert review.report.duplicates[0].keep == "a"
    for id in going:
        review.approve(finding for finding in review.report.expired if finding.id == id)
        foreseen = review.health_after
    assert ids(review.commit().pruned) == sorted(going)
    assert store.gc().scan().health == foreseen
