import pytest

from memgc_core import MemGC, Settings, UsageError
from memgc_core.report import Hold
from memgc_core.review import Effect
from tests.memories import bystanders, holds, ids, members, memory, write

TEXT = "The ferry to Hailuoto leaves from the north pier"


@pytest.fixture
def store(shelf):
    return shelf(
        memory("stale", "The gate sticks", idle=300),
        memory("a", TEXT, count=5),
        memory("b", TEXT),
        memory("c", TEXT),
        memory("was", "Imre drinks coffee", age=9, count=2),
        memory("was2", "Imre drinks coffee", age=8),
        memory("is", "Imre does not drink coffee", age=2),
        *bystanders(),
    )


def ferry(review):
    return next(cluster for cluster in review.report.duplicates if cluster.survivor.content == TEXT)


def test_undecided_means_kept_and_nothing_is_created(store):
    before = store.path.read_bytes()
    assert store.gc().review().commit().commit is None
    assert store.path.read_bytes() == before
    assert list(store.path.parent.iterdir()) == [store.path]


def test_approving_everything_leaves_one_of_each_and_foresees_the_health(store):
    review = store.gc().review()
    review.approve(review.report.findings())
    foreseen = review.health_after
    assert ids(review.commit().pruned) == ["b", "c", "stale", "was", "was2"]
    assert store.gc().scan().health == foreseen


def test_choosing_a_survivor_and_sparing_a_member(store):
    review = store.gc().review()
    review.choose(ferry(review), review.records["b"])
    review.toggle_spared(ferry(review), review.records["c"])
    assert review.prune_count == 0
    review.approve([ferry(review)])
    assert ids(review.commit().pruned) == ["a"]
    assert store.records()["b"]["accessCount"] == 6
    assert not {"b", "c"} & members(store.gc().scan()).keys()


def test_keeping_the_older_side(store):
    review = store.gc().review()
    review.approve_keeping(review.report.contradictions[0], review.records["was"])
    assert ids(review.commit().pruned) == ["is"]


def test_a_pair_with_no_winner_is_not_approved_blindly(shelf):
    store = shelf(memory("a", "Imre drinks coffee"), memory("b", "Imre does not drink coffee"))
    review = store.gc().review()
    assert review.approve(review.report.contradictions) == 0


def test_a_survivor_that_others_rely_on_cannot_be_pruned(store):
    review = store.gc().review()
    review.approve([ferry(review)])
    review.prune([review.records["a"]])
    assert review.effect_on("a") is Effect.BLOCKED
    assert ids(review.commit().pruned) == ["b", "c"]


def test_two_expiries_do_not_take_both_sides_of_a_pair(shelf):
    store = shelf(
        memory("was", "Imre drinks coffee", idle=400),
        memory("is", "Imre does not drink coffee", idle=300),
        *bystanders(),
    )
    review = store.gc().review()
    review.approve(review.report.expired)
    assert ids(blocked.record for blocked in review.plan().blocked) == ["is"]
    assert ids(review.commit().pruned) == ["was"]


def test_undo_and_redo_move_by_whole_steps_and_are_saved(store):
    review = store.gc().review()
    review.approve_safe()
    staged = review.prune_count
    review.undo()
    assert review.prune_count == store.gc().review().prune_count == 0
    assert review.health_after == review.report.health
    review.redo()
    assert review.prune_count == store.gc().review().prune_count == staged > 1


def test_prune_honours_a_rejection_before_its_commit(store):
    review = store.gc().review()
    review.reject([*review.report.expired, ferry(review)])
    assert ids(store.gc().prune(include=["similar", "expired"], force=True).pruned) == ["was2"]


def test_prune_honours_a_rejection_made_while_it_scans(store):
    def reject_meanwhile(stage, done):
        if stage == "Pruning":
            review = store.gc().review()
            review.reject(review.report.expired)

    result = store.gc().prune(progress=reject_meanwhile)
    assert ids(skipped.record for skipped in result.skipped) == ["stale"]
    assert "stale" in store.records()


def test_a_rejection_stops_counting_and_lasts_until_the_text_changes(store):
    review = store.gc().review()
    review.reject(review.report.findings())
    foreseen = review.health_after
    review.commit()
    report = store.gc().scan()
    assert (list(report.findings()), report.health) == ([], foreseen)
    store.agent_writes(lambda records: records["stale"].update(content="The gate squeaks"))
    assert holds(store.gc().scan()) == {"stale": Hold.NONE}


def test_a_memory_kept_under_one_finding_is_held_under_another(store):
    review = store.gc().review()
    review.reject(review.report.expired)
    review.commit()
    store.agent_writes(
        lambda records: records.update(new=memory("new", "The gate sticks", count=3))
    )
    assert members(store.gc().scan())["stale"].hold == Hold.KEPT


def test_a_new_copy_of_a_rejected_cluster_is_proposed_alone(store):
    review = store.gc().review()
    review.reject([ferry(review)])
    review.commit()
    store.agent_writes(lambda records: records.update(d=memory("d", TEXT)))
    assert [member.id for member in ferry(store.gc().review()).members] == ["d"]


def test_a_rejection_can_be_listed_and_taken_back(store):
    review = store.gc().review()
    review.reject(review.report.expired)
    review.commit()
    assert [(mark.record.id, mark.kind) for mark in store.gc().remembered()] == [
        ("stale", "expired")
    ]
    store.gc().prune()
    assert store.gc().forget(["stale"]) == 1
    assert ids(store.gc().prune().pruned) == ["stale"]


def test_saved_decisions_apply_later_only_to_what_is_unchanged(store):
    review = store.gc().review()
    review.approve([*review.report.expired, ferry(review)])

    def agent(records):
        records["stale"]["accessCount"] += 1
        records["b"]["metadata"] = {"client": "Oy Lautta"}
        records["d"] = memory("d", TEXT, count=50)

    store.agent_writes(agent)
    later = store.gc().review()
    assert (later.resumed, later.lapsed, later.answer_to(ferry(later))) == (1, 1, "approve")
    assert ids(later.commit().pruned) == ["c"]
    assert store.gc().review().lapsed == 0


def test_a_commit_in_one_scope_leaves_other_scopes_decisions_staged(shelf):
    store = shelf(*(memory(f"{u}{n}", TEXT, user_id=u) for u in "xy" for n in (1, 2)))
    store.gc().review().approve_safe()
    assert ids(store.gc(settings=Settings(scope=("user_id=x",))).review().commit().pruned) == ["x2"]
    assert ids(store.gc().review().commit().pruned) == ["y2"]


def test_pins_and_edits_are_written_and_undone(store):
    before = store.path.read_bytes()
    review = store.gc().review()
    review.pin([review.records["stale"]])
    review.edit(review.records["is"], "Imre drinks tea")
    review.commit()
    assert store.records()["stale"]["metadata"] == {"pinned": True}
    assert store.records()["is"]["content"] == "Imre drinks tea"
    store.gc().undo()
    assert store.path.read_bytes() == before


def test_a_read_only_review_saves_and_commits_nothing(store):
    review = store.gc().review(read_only=True)
    review.approve_safe()
    with pytest.raises(UsageError, match="read-only"):
        review.commit()
    assert list(store.path.parent.iterdir()) == [store.path]


def test_text_that_a_person_removed_is_flagged_when_it_returns(store):
    review = store.gc().review()
    review.prune([review.records["fresh0"], review.records["b"]])
    texts = [record.content for record in review.commit().pruned]
    again = {f"again{n}": {"id": f"again{n}", "content": text} for n, text in enumerate(texts)}
    store.agent_writes(lambda records: records.update(again))
    flags = store.gc().scan().flags
    assert [(flag.record.content, flag.kind) for flag in flags] == [(texts[1], "relearned")]


def test_a_memory_that_a_person_corrected_is_kept(store):
    review = store.gc().review()
    review.edit(review.records["stale"], "The garden gate sticks")
    review.commit()
    assert holds(store.gc().scan()) == {"stale": Hold.KEPT}


def test_a_state_pin_follows_an_edit_and_outranks_an_open_review(tmp_path):
    path = tmp_path / "MEMORY.md"
    path.write_text("- Hens lay dialy\n- The gate sticks\n")
    gc = MemGC.open(path)
    review = gc.review()
    hens, gate = review.records.values()
    review.pin([hens])
    review.edit(hens, "Hens lay daily")
    review.prune([gate])
    gc.pin([gate.id])
    assert review.commit().pruned == []
    marks = [(mark.record.content, mark.kind) for mark in gc.remembered()]
    assert marks == [("Hens lay daily", "pinned"), ("The gate sticks", "pinned")]


def test_a_restore_outranks_an_approval_staged_before_it(store):
    review = store.gc().review()
    review.approve(review.report.expired)
    store.gc().prune()
    store.gc().restore(["stale"])
    assert store.gc().review().commit().pruned == review.commit().pruned == []


def test_approving_copies_with_no_ids_does_not_shield_later_ones(shelf):
    store = shelf(TEXT, TEXT)
    review = store.gc().review()
    review.approve_safe()
    review.commit()
    write(store.path, [TEXT] * 4)
    assert len(store.gc().prune().pruned) == 3


def test_the_same_text_with_no_id_is_another_memory_for_another_user(shelf):
    store = shelf(*({"memory": TEXT, "user_id": user} for user in "xxyy"))
    review = store.gc().review()
    review.reject(c for c in review.report.duplicates if c.survivor.extra["user_id"] == "x")
    assert [record.extra["user_id"] for record in store.gc().prune().pruned] == ["y"]
