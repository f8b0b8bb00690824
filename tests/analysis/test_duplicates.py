import pytest

from memgc_core import DecayConfig
from memgc_core.report import Hold
from tests.memories import ago, bystanders, holds, ids, members, memory

TEXT = "The ferry to Hailuoto leaves from the north pier"
LONG = "Rusa keeps the spare greenhouse key under the blue watering can beside the shed door"


@pytest.mark.parametrize(
    ("loser", "winner", "rule"),
    [
        ({"count": 9}, {"pinned": True}, "pinned"),
        ({"count": 1, "confidence": 1}, {"count": 2}, "most accessed"),
        ({"confidence": 0.2, "idle": 1}, {"confidence": 0.9, "idle": 5}, "highest confidence"),
        ({"idle": 5}, {"idle": 1}, "latest"),
    ],
)
def test_the_survivor_rule(shelf, loser, winner, rule):
    (cluster,) = (
        shelf(memory("a", TEXT, **loser), memory("b", TEXT, **winner)).gc().scan().duplicates
    )
    assert (cluster.keep, cluster.survivor_rule) == ("b", rule)


def test_a_full_tie_goes_to_the_lowest_id(shelf):
    store = shelf(memory("b", TEXT + "."), memory("c", TEXT.replace(" ", "  ")), memory("a", TEXT))
    assert ids(store.gc().prune().pruned) == ["b", "c"]


def test_pinned_copies_all_stay(shelf):
    store = shelf(memory("a", TEXT, pinned=True), memory("b", TEXT, pinned=True), memory("c", TEXT))
    assert ids(store.gc().prune(include=["similar"]).pruned) == ["c"]


@pytest.mark.parametrize(
    "field", ["user_id", "agentId", "run_id", "appId", "tenant_id", "project", "namespace"]
)
def test_scopes_are_never_compared(shelf, field):
    store = shelf(
        memory("a", TEXT, **{field: "x"}),
        memory("b", TEXT, metadata={field: "y"}),
        memory("c", TEXT),
        memory("d", "The ferry to Hailuoto does not leave from the north pier", **{field: ["z"]}),
    )
    assert list(store.gc().scan().findings()) == []


def test_a_scope_is_the_same_in_either_case_and_place(shelf):
    store = shelf(memory("a", TEXT, userId="x"), memory("b", TEXT, metadata={"user_id": "x"}))
    assert ids(store.gc().prune().pruned) == ["b"]


def test_a_similar_member_is_held_until_included(shelf):
    store = shelf(memory("a", LONG + " in winter", count=5), memory("b", LONG))
    assert members(store.gc().scan())["b"].hold == Hold.SIMILAR
    assert store.gc().prune(force=True).pruned == []
    assert ids(store.gc().prune(include=["similar"]).pruned) == ["b"]


def test_copies_of_a_similar_memory_are_still_safe(shelf):
    store = shelf(memory("a", LONG, count=5), *(memory(id, LONG + " in winter") for id in "bc"))
    assert ids(store.gc().prune().pruned) == ["c"]


@pytest.mark.parametrize("expiry", [{"expiresAt": ago(-9)}, {"metadata": {"ttl": 60}}])
def test_a_lasting_memory_is_not_given_up_for_one_that_will_expire(shelf, expiry):
    store = shelf(memory("a", TEXT, count=5, **expiry), memory("b", TEXT))
    assert store.gc().prune().pruned == []


def test_the_survivor_takes_over_from_its_members(shelf):
    store = shelf(
        memory("a", TEXT, count=5, age=9, idle=4, tags=["boat"], metadata={"source": "mail"}),
        memory("b", TEXT, count=2, age=20, idle=2, tags=["trip", "boat"],
               metadata={"source": "chat", "thread_id": "t1"}),
    )  # fmt: skip
    store.gc().prune()
    assert store.records() == {
        "a": memory("a", TEXT, count=7, age=20, idle=2, tags=["boat", "trip"],
                    metadata={"source": "mail", "thread_id": "t1"})
    }  # fmt: skip


def test_a_stale_survivor_stays_for_a_live_member_tonight_and_tomorrow(shelf):
    fresh = {"id": "b", "content": TEXT, "createdAt": ago(1), "accessCount": 0}
    store = shelf(memory("a", TEXT, count=3, idle=300), fresh, *bystanders())
    assert store.gc().scan().expired == []
    assert ids(store.gc().prune().pruned) == ["b"]
    assert store.records()["a"]["lastAccessedAt"] == ago(1)


def test_a_cluster_that_has_wholly_expired_goes(shelf):
    store = shelf(memory("a", TEXT, idle=300), memory("b", TEXT, idle=300), *bystanders())
    assert ids(store.gc().prune().pruned) == ["a", "b"]


def test_a_member_of_unknown_usage_outlasts_an_expired_survivor(shelf):
    unknown = {"id": "b", "content": TEXT, "createdAt": ago(300)}
    store = shelf(memory("a", TEXT, idle=300), unknown, *bystanders())
    assert ids(store.gc().prune().pruned) == ["a"]
    assert holds(store.gc().scan()) == {"b": Hold.NO_USAGE}


@pytest.mark.parametrize("survivor_days", [1, 20])
def test_a_merge_does_not_make_up_usage(shelf, survivor_days):
    def written(id, text, days):
        return {"id": id, "content": text, "createdAt": ago(days), "lastAccessedAt": ago(days)}

    store = shelf(
        written("a", TEXT, survivor_days) | {"confidence": 1},
        written("b", TEXT, 9),
        written("old", LONG, 300),
    )
    assert ids(store.gc().prune().pruned) == ["b"]
    assert Hold.NO_USAGE in holds(store.gc().scan())["old"]


def test_the_side_asserted_last_counts_its_copies(shelf):
    store = shelf(
        memory("first", "Imre drinks coffee", age=9, count=5),
        memory("denial", "Imre does not drink coffee", age=6),
        memory("again", "Imre drinks coffee", age=3),
    )
    report = store.gc().scan()
    (pair,) = report.contradictions
    assert (pair.older, ids(pair.newer_side), pair.has_winner) == (
        "denial",
        ["again", "first"],
        True,
    )


def test_copies_on_the_older_side_merge(shelf):
    store = shelf(
        memory("a", "Imre drinks coffee", age=9, count=5),
        memory("b", "Imre drinks coffee", age=6),
        memory("denial", "Imre does not drink coffee", age=3),
    )
    assert ids(store.gc().prune().pruned) == ["b"]


@pytest.mark.parametrize("older", [{"age": 3}, {"createdAt": None}, {"age": 9, "pinned": True}])
def test_no_winner_is_proposed_for_equal_or_unknown_times_or_against_a_pin(shelf, older):
    store = shelf(
        memory("a", "Imre drinks coffee", **older), memory("b", "Imre does not drink coffee", age=3)
    )
    (pair,) = store.gc().scan().contradictions
    assert not pair.has_winner


def test_a_reason_never_quotes_a_secret(shelf):
    store = shelf(
        memory("a", "The wifi password is plum4417tree", age=9),
        memory("b", "The wifi password is not plum4417tree"),
    )
    (pair,) = store.gc().scan().contradictions
    assert "plum" not in pair.reason


def test_a_fact_stated_again_stays_fresh_in_a_store_without_access_times(shelf):
    ages = {"a": 300, "b": 1}
    store = shelf(*({"id": id, "content": TEXT, "createdAt": ago(n)} for id, n in ages.items()))
    assert ids(store.gc().prune().pruned) == ["a"]
    assert store.gc().scan().expired == []


@pytest.mark.parametrize(
    ("survivor", "member"),
    [
        (memory("a", TEXT, idle=300), {"id": "b", "content": TEXT}),
        ({"id": "a", "content": TEXT, "accessCount": 3}, memory("b", TEXT, idle=300)),
        (memory("a", TEXT, idle=20, count=2), memory("b", TEXT, idle=20, tags=["task"])),
        (memory("a", TEXT, idle=20, count=2, tags=["task"]), memory("b", TEXT, idle=20)),
    ],
)
def test_a_fact_with_a_live_copy_is_not_lost_over_two_nights(shelf, survivor, member):
    store = shelf(survivor, member, *bystanders())
    for night in range(2):
        store.gc(decay=DecayConfig(by_tag={"task": 2})).prune()
        store.agent_writes(lambda records, n=night: records["fresh0"].update(content=f"Ply {n}"))
    assert TEXT in [record["content"] for record in store.records().values()]


@pytest.mark.parametrize(
    ("other", "safe"),
    [
        (" Imre  likes\tmilk chocolate. ", True),
        ("Imre likes\nmilk chocolate", True),
        ("Imre likes milk\nchocolate", False),
        ("Imre Likes Milk Chocolate", False),
    ],
)
def test_spacing_and_title_case(shelf, other, safe):
    report = shelf(memory("a", "Imre likes milk chocolate"), memory("b", other)).gc().scan()
    assert members(report)["b"].safe is safe
