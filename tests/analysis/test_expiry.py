import math

import pytest

from memgc_core import DecayConfig
from memgc_core.report import Hold
from tests.memories import DAY, NOW, ago, bystanders, holds, ids, memory, nonsense


def stale(number, **fields):
    return memory(f"old{number}", nonsense(100 + number), idle=200, **fields)


def test_survival_follows_the_weibull_curve_with_reinforcement(shelf):
    store = shelf(memory("m", "The kiln is rented", idle=70, count=3), *bystanders())
    (finding,) = store.gc().scan().expired
    assert finding.survival == pytest.approx(math.exp(-((70 / (30 * 1.3)) ** 1.5)), abs=1e-4)
    assert finding.safe


def test_accesses_keep_a_memory_of_the_same_age_alive(shelf):
    store = shelf(memory("m", "The kiln is rented", idle=70, count=9), *bystanders())
    assert store.gc().scan().expired == []


def test_an_update_counts_as_activity(shelf):
    assert shelf(stale(1, updatedAt=ago(2)), *bystanders()).gc().scan().expired == []


@pytest.mark.parametrize(
    "pin", [{"pinned": True}, {"metadata": {"pinned": True}}, {"tags": ["Pinned"]}]
)
def test_a_pinned_memory_is_fresh(shelf, pin):
    report = shelf(stale(1, **pin), *bystanders()).gc().scan()
    assert report.expired == []
    assert report.health.retrieval_utility > 99


def test_tenured_memories_and_sides_of_a_contradiction_are_protected(shelf):
    store = shelf(
        memory("tenured", "The vault has two locks", idle=900, count=20),
        memory("side", "Imre likes coffee", idle=200),
        memory("other", "Imre does not like coffee"),
        *bystanders(),
    )
    assert holds(store.gc().scan()) == {"tenured": Hold.PROTECTED, "side": Hold.PROTECTED}
    assert store.gc().prune(include=["expired", "similar"], force=True).pruned == []


@pytest.mark.parametrize("usage", [{}, {"accessCount": 4}, {"accessCount": 4, "lastAccessedAt": 0}])
def test_unknown_usage_is_held_until_included(shelf, usage):
    store = shelf(
        {"id": "m", "content": "Sailed to Oulu", "createdAt": ago(400), **usage}, *bystanders()
    )
    assert holds(store.gc().scan()) == {"m": Hold.NO_USAGE}
    assert store.gc().prune(force=True).pruned == []
    assert ids(store.gc().prune(include=["expired"]).pruned) == ["m"]


def test_counts_that_nothing_ever_raised_are_not_usage(shelf):
    store = shelf(stale(1, count=0), memory("new", "Bins go out", count=0))
    assert holds(store.gc().scan()) == {"old1": Hold.NO_USAGE}


def test_a_memory_with_no_time_does_not_decay_or_count_as_measured(shelf):
    report = shelf({"id": "m", "content": "Born in Oulu", "createdAt": 0}).gc().scan()
    assert report.expired == []
    assert (report.health.freshness, report.health.retrieval_utility) == (None, None)
    assert report.health.score == 100


def test_an_idle_scope_is_held_until_forced(shelf):
    store = shelf(memory("a", "The gate sticks", idle=100), memory("b", "Hens lay daily", idle=90))
    assert holds(store.gc().scan()) == {"a": Hold.IDLE_SCOPE, "b": Hold.IDLE_SCOPE}
    assert ids(store.gc().prune(force=True).pruned) == ["a", "b"]


def test_another_scopes_activity_does_not_age_this_one(shelf):
    store = shelf(stale(1, userId="away"), *bystanders(userId="here"))
    assert holds(store.gc().scan()) == {"old1": Hold.IDLE_SCOPE}


def test_a_time_in_the_future_is_fresh_and_is_not_activity(shelf):
    store = shelf(stale(1), memory("future", "Hens lay daily", idle=-3000))
    assert holds(store.gc().scan()) == {"old1": Hold.IDLE_SCOPE}


@pytest.mark.parametrize(
    ("old", "fresh", "hold"), [(6, 4, Hold.MASS_EXPIRY), (5, 5, Hold.NONE), (6, 3, Hold.NONE)]
)
def test_more_than_half_of_ten_or_more_is_a_mass_expiry(shelf, old, fresh, hold):
    store = shelf(*map(stale, range(old)), *bystanders(fresh))
    assert set(holds(store.gc().scan()).values()) == {hold}


def test_copies_of_one_text_do_not_hide_a_mass_expiry(shelf):
    copies = [memory(f"copy{n}", "Hens lay daily") for n in range(30)]
    report = shelf(*map(stale, range(10)), *copies).gc().scan()
    assert set(holds(report).values()) == {Hold.MASS_EXPIRY}


def test_including_expired_does_not_lift_a_mass_expiry(shelf):
    old = [{"id": f"o{n}", "content": nonsense(50 + n), "createdAt": ago(400)} for n in range(8)]
    store = shelf(*old, *bystanders())
    result = store.gc().prune(include=["expired"])
    assert result.pruned == []
    assert result.held_groups[0].reasons == ["no usage", "mass expiry"]
    assert len(store.gc().prune(include=["expired"], force=True).pruned) == 8


def test_the_stores_own_expiry_date_needs_no_usage(shelf):
    store = shelf(
        {"id": "past", "content": "The door code is on the fridge", "expiresAt": ago(1)},
        {"id": "ahead", "content": "Hens lay daily", "expiresAt": ago(-1)},
    )
    assert ids(store.gc().prune().pruned) == ["past"]


def test_decay_can_be_set_by_tag_or_type_and_the_slowest_wins(shelf):
    decay = DecayConfig(by_tag={"task": 2, "allergy": "never"}, by_type={"errand": 2})
    store = shelf(
        memory("task", "Ring the plumber", idle=10, tags=["task"]),
        memory("errand", "Fetch the parcel", idle=10, metadata={"type": "errand"}),
        memory("both", "Avoid walnuts", idle=900, tags=["task", "allergy"]),
        *bystanders(),
    )
    assert ids(store.gc(decay=decay).prune().pruned) == ["errand", "task"]


def test_health_is_the_mean_of_its_four_parts(shelf):
    store = shelf(
        memory("a", "Imre drinks coffee", idle=0, age=3),
        memory("b", "Imre does not drink coffee", idle=0),
        memory("c", "Hens lay daily", idle=0),
        memory("d", "Hens lay daily", idle=0),
        memory("e", "The gate sticks", idle=900),
    )
    health = store.gc().scan().health
    parts = health.freshness, health.uniqueness, health.consistency, health.retrieval_utility
    assert (parts, health.score) == ((80, 80, 60, 80), 75)
    assert (health.expired_count, health.duplicate_count, health.contradiction_count) == (1, 1, 1)


def test_a_wrong_clock_does_not_run_out_the_stores_own_expiry_dates(shelf):
    store = shelf(memory("m", "Hens lay daily", expiresAt=ago(-90)))
    assert holds(store.gc(now=NOW + 7000 * DAY).scan()) == {"m": Hold.IDLE_SCOPE}


@pytest.mark.parametrize("fields", [{"expiresAt": ago(30)}, {"metadata": {"expiry": ago(0.5)}}])
def test_a_date_that_the_store_does_not_act_on_ends_nothing(shelf, fields):
    assert shelf(memory("m", "The passport is in the safe", **fields)).gc().scan().expired == []
