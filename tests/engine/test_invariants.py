"""The contract's promises, on generated stores."""

import json
import random

import pytest

from memgc_core.report import records_in
from tests.memories import Shelf, ids, memory, nonsense

LONG = "Rusa keeps the spare greenhouse key under the blue watering can beside the shed door"
TEXTS = [
    "Imre drinks coffee",
    "Imre drinks coffee.",
    "Imre does not drink coffee",
    "Tove lives in Bergen",
    "Tove lives in Malmö",
    "Tove lives in Århus",
    LONG,
    LONG + " in winter",
    LONG + " in winter too",
    "Ansa watered the orchids today",
    "倉庫は駅の隣です",
]


def generated(seed):
    rng = random.Random(seed)
    records = []
    for n in range(rng.randint(8, 40)):
        text = rng.choice(TEXTS) if rng.random() < 0.6 else nonsense(rng.randrange(25))
        idle = rng.choice([0, 2, 20, 45, 70, 200, 500]) + rng.random()
        record = memory(f"m{n}", text, idle=idle, age=idle + rng.randrange(50))
        record["accessCount"] = rng.choice([0, 0, 1, 1, 2, 5, 25])
        record["metadata"] = {"user_id": rng.choice("xxy")}
        if rng.random() < 0.1:
            record["metadata"]["client"] = rng.choice("pq")
        if rng.random() < 0.2:
            record["tags"] = [rng.choice(["home", "work", "pinned"])]
        if rng.random() < 0.1:
            del record["lastAccessedAt"], record["accessCount"]
        records.append(record)
    return records


@pytest.mark.parametrize("seed", range(25))
def test_untouched_records_keep_their_bytes_and_undo_gives_the_file_back(tmp_path, seed):
    rng, records = random.Random(seed), generated(seed)
    written = {r["id"]: json.dumps(r, indent=rng.choice([None, 1, 4])) for r in records}
    store = Shelf(tmp_path, [])
    store.path.write_text("[" + " ,\n".join(written.values()) + "]")
    before = store.path.read_bytes()
    result = store.gc().prune(include=["similar", "expired"], force=True)
    touched = {*ids(result.pruned), *(cluster.keep for cluster in result.report.duplicates)}
    after = store.path.read_text()
    places = [after.index(text) for id, text in written.items() if id not in touched]
    assert places == sorted(places)
    assert ids(store.gc().undo().restored) == ids(result.pruned)
    assert store.path.read_bytes() == before


@pytest.mark.parametrize("seed", range(25))
def test_neither_order_nor_other_scopes_matter(tmp_path, seed):
    records = generated(seed)
    whole = Shelf(tmp_path, records).gc().scan()
    random.Random(seed).shuffle(records)
    assert Shelf(tmp_path, records).gc().scan() == whole
    own = [record for record in records if record["metadata"]["user_id"] == "x"]
    alone = list(Shelf(tmp_path, own).gc().scan().findings())
    assert alone == [f for f in whole.findings() if records_in(f)[0].metadata["user_id"] == "x"]


@pytest.mark.parametrize("seed", range(25))
def test_prune_takes_exactly_what_the_report_calls_safe(tmp_path, seed):
    store = Shelf(tmp_path, generated(seed))
    report = store.gc().scan()
    members = [member for cluster in report.duplicates for member in cluster.members]
    safe = sorted({proposal.id for proposal in (*report.expired, *members) if proposal.safe})
    assert ids(store.gc().prune(dry_run=True).pruned) == ids(store.gc().prune().pruned) == safe
    clustered = [record.id for cluster in report.duplicates for record in records_in(cluster)]
    assert len(clustered) == len(set(clustered))


@pytest.mark.parametrize("seed", range(60))
def test_no_set_of_decisions_loses_a_last_copy_or_both_sides(tmp_path, seed):
    rng, store = random.Random(seed), Shelf(tmp_path, generated(seed))
    review = store.gc().review(read_only=True)
    report = review.report
    findings, contests = list(report.findings()), report.duplicates + report.contradictions
    for _ in range(3 * len(findings)):
        roll = rng.random()
        if roll < 0.7:
            review.approve([rng.choice(findings)])
        elif roll < 0.75:
            review.reject([rng.choice(findings)])
        elif roll < 0.9 and contests:
            contest = rng.choice(contests)
            review.choose(contest, rng.choice(records_in(contest)))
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
