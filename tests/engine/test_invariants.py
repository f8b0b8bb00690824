"""The contract's promises, on generated stores."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memgc_core.report import records_in
from memgc_core.review.policy import INCLUDES
from tests.memories import DAY, NOW, Shelf, ids, memory, nonsense

LONG = "The spare greenhouse key is under the blue watering can beside the shed door"
CLASHING = ["Imre drinks coffee", "Imre drinks coffee.", "Imre does not drink coffee"]
CLASHING += [f"Tove lives in {town}" for town in ("Bergen", "Malmö", "Århus")]
UNRELATED = [
    "Ansa watered the orchids",
    "Ruut has asthma",
    "倉庫は駅の隣です",
    *map(nonsense, range(12)),
]
TEXTS = [*CLASHING, LONG, LONG + " in winter", LONG + " in winter too", *UNRELATED]
FIELDS = [{}, {}, {}, {"client": "p"}, {"client": "q"}, {"importance": 0.9}, {"parent": "m0"}]

quick = settings(max_examples=40)
options = st.fixed_dictionaries(
    {"include": st.lists(st.sampled_from(list(INCLUDES)), unique=True), "force": st.booleans()}
)


def generated(pick, size, texts=TEXTS):
    """`pick` chooses one of a list."""
    records = []
    for number in range(size):
        idle = pick([0, 2, 20, 45, 70, 200, 500]) + pick([0.1, 0.2])
        record = memory(
            f"m{number}",
            pick(texts),
            idle=idle,
            age=idle + pick([0, 0, 30]),
            count=pick([0, 0, 1, 2, 19, 25]),
            metadata={"user_id": pick("xxy")} | pick(FIELDS),
            tags=pick([[], [], [], [], ["home"], ["pinned"]]),
        )
        if pick(range(10)) == 9:
            del record["lastAccessedAt"], record["accessCount"]
        records.append(record)
    return records


@st.composite
def stores(draw, texts=TEXTS):
    return generated(lambda some: draw(st.sampled_from(some)), draw(st.integers(2, 30)), texts)


@pytest.fixture
def shelved(tmp_path_factory):
    return lambda records: Shelf(tmp_path_factory.mktemp("store"), records)


def would_go(store, now=NOW, **options):
    return set(ids(store.gc(now=now).prune(dry_run=True, **options).pruned))


@quick
@given(stores(), st.randoms())
def test_untouched_records_keep_their_bytes_and_undo_gives_the_file_back(shelved, records, random):
    written = {r["id"]: json.dumps(r, indent=random.choice([None, 1, 4])) for r in records}
    store = shelved([])
    store.path.write_text("[" + " ,\n".join(written.values()) + "]")
    before = store.path.read_bytes()
    result = store.gc().prune(include=list(INCLUDES), force=True)
    touched = {*ids(result.pruned), *(cluster.keep for cluster in result.report.duplicates)}
    after = store.path.read_text()
    places = [after.index(text) for id, text in written.items() if id not in touched]
    assert places == sorted(places)
    if result.pruned:
        assert ids(store.gc().undo().restored) == ids(result.pruned)
    assert store.path.read_bytes() == before


@quick
@given(stores(), st.data())
def test_neither_order_nor_other_scopes_matter(shelved, records, data):
    whole = shelved(records).gc().scan()
    assert shelved(data.draw(st.permutations(records))).gc().scan() == whole
    own = [record for record in records if record["metadata"]["user_id"] == "x"]
    alone = list(shelved(own).gc().scan().findings())
    assert alone == [f for f in whole.findings() if records_in(f)[0].metadata["user_id"] == "x"]


@quick
@given(stores())
def test_prune_takes_exactly_what_the_report_calls_safe(shelved, records):
    store = shelved(records)
    report = store.gc().scan()
    members = [member for cluster in report.duplicates for member in cluster.members]
    safe = {proposal.id for proposal in (*report.expired, *members) if proposal.safe}
    assert would_go(store) == set(ids(store.gc().prune().pruned)) == safe
    clustered = [record.id for cluster in report.duplicates for record in records_in(cluster)]
    assert len(clustered) == len(set(clustered))


@quick
@given(stores(), options)
def test_a_suggested_command_removes_the_number_that_it_says(shelved, records, options):
    store = shelved(records)
    result = store.gc().prune(dry_run=True, **options)
    for held in (held for held in result.held_groups if held.options):
        words = " ".join(held.options).split()
        include = words[1].split(",") if words[0] == "--include" else []
        wider = would_go(store, include=include, force="--force" in words)
        assert len(wider - set(ids(result.pruned))) == held.would_remove


@quick
@given(stores(), st.lists(st.sampled_from(list(INCLUDES)), unique=True))
def test_age_takes_from_an_idle_scope_only_what_had_expired_by_then(shelved, records, include):
    store, stale = shelved(records), set()
    for user in "xy":
        own = [record for record in records if record["metadata"]["user_id"] == user]
        if own:
            latest = max(record.get("lastAccessedAt", record["createdAt"]) for record in own)
            stale |= set(ids(shelved(own).gc(now=latest).scan().expired))
            clusters = shelved(own).gc(now=latest).scan().duplicates
            stale |= {c.keep for c in clusters if c.survivor.last_active_at < latest - 52 * DAY}
    for night in (0, 1, 30, 3000):
        removals = store.gc(now=NOW + night * DAY).prune(include=include).plan.removals
        assert {r.record.id for r in removals if r.kind == "expired"} <= stale


@quick
@given(stores(UNRELATED), options, st.data())
def test_a_recall_makes_nothing_removable_sooner(shelved, records, options, data):
    records = list({record["content"]: record for record in records}.values())
    untouched, touched = shelved(records), shelved(records)
    recalls = st.tuples(st.sampled_from(records), st.sampled_from([-90, -1, 0]))
    for record, day in data.draw(st.lists(recalls, min_size=1, max_size=4)):
        touched.gc(now=NOW + day * DAY).touch(record["id"])
    assert [list(record) for record in touched.records().values()] == list(map(list, records))
    for now in (NOW, NOW + 60 * DAY):
        assert would_go(touched, now, **options) <= would_go(untouched, now, **options)


@quick
@given(stores(), st.randoms())
def test_no_set_of_decisions_loses_a_last_copy_or_both_sides(shelved, records, random):
    store = shelved(records)
    review = store.gc().review(read_only=True)
    report = review.report
    findings, contests = list(report.findings()), report.duplicates + report.contradictions
    for _ in range(3 * len(findings)):
        roll = random.randrange(20)
        if roll < 14:
            review.approve([random.choice(findings)])
        elif roll < 15:
            review.reject([random.choice(findings)])
        elif roll < 18 and contests:
            contest = random.choice(contests)
            review.choose(contest, random.choice(records_in(contest)))
        else:
            review.undo()
    gone = {removal.record.id for removal in review.plan().removals}
    decisions = review.decisions.values()
    own_reason = {r.id for d in decisions if d.kind != "duplicate" for r in d.remove}
    flagged = {flag.id for flag in report.flags}

    assert not any(review.records[id].pinned for id in gone)
    assert gone.isdisjoint(record.id for decision in decisions for record in decision.keep)
    for cluster in report.duplicates:
        everyone = set(ids(records_in(cluster)))
        assert not everyone <= gone or everyone <= own_reason
    for pair in report.contradictions:
        assert not set(ids(records_in(pair))) <= gone or pair.newer in flagged
