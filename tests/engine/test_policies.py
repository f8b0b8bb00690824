"""What `prune` takes only when it is told to."""

import pytest
from msgspec.structs import replace

from memgc_core import DecayConfig, MemGC, PruneConfig, Settings, UsageError
from memgc_core.display import estimate_tokens
from memgc_core.flags.scan import FlagSearch
from tests.cli.helpers import PASSWORD, mixed_records
from tests.memories import NOW, bystanders, ids, memory, nonsense

DATED = memory("dated", "User has a dentist appointment tomorrow", age=30)


def reasons(gc):
    return {entry.record.id: entry.reason for entry in gc.entries(gc.history()[0])}


def notes(count, user="ana"):
    """The higher the number, the longer it has been idle. None has expired."""
    return [memory(f"{user}{n}", nonsense(n), idle=1 + n, user_id=user) for n in range(count)]


def test_policies_take_the_older_side_and_edit_a_flag_and_history_names_them(shelf):
    store = shelf(*mixed_records(), DATED)
    before, gc = store.path.read_bytes(), store.gc()
    result = gc.prune(include=["contradictions", "secret", "outdated"], min_confidence=0.5)

    assert ids(result.pruned) == ["leak", "oslo", "stale", "tea-again"]
    assert ids(result.edited) == ["dated"]
    assert PASSWORD not in store.path.read_text()
    why = reasons(gc)
    assert why["oslo"].endswith("Policy: --include contradictions --min-confidence 0.5.")
    assert why["leak"].endswith("Policy: --include secret.")
    assert why["dated"].endswith("Policy: --include outdated.")
    assert "Policy" not in why["stale"] + why["tea-again"]
    assert [(held.kind, held.reasons) for held in result.held_groups] == [
        ("expired", ["protected"])
    ]
    gc.undo()
    assert store.path.read_bytes() == before


@pytest.mark.parametrize("keep", ["pin", "keep"])
def test_a_person_outranks_every_policy(shelf, keep):
    gc = shelf(*mixed_records(), DATED).gc()
    review = gc.review()
    getattr(review, keep)(review.records[id] for id in ("oslo", "leak", "dated"))

    include = ["contradictions", "secret", "outdated"]
    result = gc.prune(include=include, min_confidence=0, max_memories=1)
    assert {"oslo", "leak", "dated"}.isdisjoint(ids(result.pruned + result.edited))
    assert not any(held.options for held in result.held_groups)


def test_a_contradiction_needs_a_winner_and_the_confidence(shelf):
    tied = memory("a", "User lives in Oslo"), memory("b", "User lives in Lima")
    assert not shelf(*tied).gc().prune(include=["contradictions"], min_confidence=0).pruned
    gc = shelf(memory("a", "User lives in Oslo", age=9), tied[1]).gc()
    (pair,) = gc.scan().contradictions
    assert not gc.prune(include=["contradictions"], min_confidence=pair.confidence + 0.01).pruned
    assert ids(gc.prune(include=["contradictions"], min_confidence=pair.confidence).pruned) == ["a"]


def test_no_policy_takes_or_follows_a_suggestion(shelf):
    gc = shelf(*notes(3)).gc()
    gc.suggest("ana0", "It is of no use")
    with pytest.raises(UsageError, match="not 'suggested'"):
        gc.prune(include=["suggested"])
    assert ids(gc.prune(max_memories=2).pruned) == ["ana2"]


def test_no_policy_takes_what_a_model_found(shelf, monkeypatch):
    by_rule = FlagSearch.flags
    monkeypatch.setattr(
        FlagSearch, "flags", lambda search: [replace(f, by_model=True) for f in by_rule(search)]
    )
    result = shelf(*mixed_records()).gc().prune(include=["secret"])
    assert not result.edited
    assert [held.options for held in result.held_groups if held.kind == "flag"] == [None]


def test_contained_is_lifted_by_its_own_name(shelf):
    short = memory("short", "User plays the cello")
    long = memory("long", "User plays the cello and teaches chemistry at a night school")
    gc = shelf(short, long, *bystanders()).gc()
    assert not gc.prune(include=["similar"]).pruned
    assert ids(gc.prune(include=["contained"]).pruned) == ["short"]


@pytest.mark.parametrize("budget", [{}, {"max_memories": 15}])
def test_every_suggested_policy_does_what_it_says(shelf, budget):
    gc = shelf(*mixed_records(), DATED, *bystanders(9)[3:]).gc()
    first = gc.prune(dry_run=True, min_confidence=0.5, **budget)
    offers = [held for held in first.held_groups if held.options]
    assert offers
    for held in offers:
        include = held.options[0].removeprefix("--include ").split(",")
        wider = gc.prune(dry_run=True, include=include, min_confidence=0.5, **budget)
        assert len(wider.pruned) - len(first.pruned) == held.would_remove
        assert len(wider.edited) == held.would_edit


def test_a_budget_holds_each_scope_and_takes_the_condemned_and_then_the_idle(shelf):
    junk = memory("junk", "N/A", user_id="ana")
    copy = memory("copy", nonsense(0), idle=1, user_id="ana")
    gc = shelf(*notes(5), junk, copy, *notes(3, "ben")).gc()
    result = gc.prune(max_memories=3)

    assert ids(result.pruned) == ["ana3", "ana4", "copy", "junk"]
    assert reasons(gc)["ana4"].endswith("Policy: --max-memories 3.")
    assert not result.over_budget
    assert not gc.prune(max_memories=3).pruned


def test_a_budget_in_tokens_comes_from_the_settings(shelf):
    room = 2 * estimate_tokens(nonsense(0))
    gc = shelf(*notes(4)).gc(settings=Settings(prune=PruneConfig(max_tokens=room)))
    assert ids(gc.prune(dry_run=True, max_tokens=room - 1).pruned) == ["ana1", "ana2", "ana3"]
    assert ids(gc.prune().pruned) == ["ana2", "ana3"]


def test_a_budget_takes_a_survivor_with_its_copies_and_ranks_it_by_the_freshest(shelf):
    old = [memory(f"old{n}", "The lab printer is on floor two", idle=30) for n in range(2)]
    mixed = [
        memory(f"x{n}", "The kiln is in the annex", idle=idle, count=idle)
        for n, idle in enumerate((40, 0))
    ]
    store = shelf(*old, *mixed, *bystanders(1))
    store.gc().prune(max_memories=2)
    assert sorted(store.records()) == ["fresh0", "x0"]


def test_a_budget_never_takes_what_must_stay_and_says_so(shelf):
    staying = [
        memory("lasting", "User is allergic to latex"),
        memory("tenured", nonsense(11), count=30),
        memory("pinned", nonsense(12), pinned=True),
        memory("important", nonsense(13), metadata={"importance": "high"}),
        memory("never", nonsense(14), tags=["legal"]),
    ]
    gc = shelf(*staying, *bystanders(2)).gc(decay=DecayConfig(by_tag={"legal": "never"}))
    result = gc.prune(max_memories=1)
    assert ids(result.pruned) == ["fresh0", "fresh1"]
    assert [over.memories for over in result.over_budget] == [len(staying)]


@pytest.mark.parametrize(
    ("name", "gone"), [("AGENTS.md", 0), (".cursor/rules/a.mdc", 0), ("MEMORY.md", 2)]
)
def test_a_budget_takes_notes_and_never_instructions(tmp_path, name, gone):
    (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"- {nonsense(n)}\n" for n in range(3)))
    result = MemGC.open(tmp_path, now=NOW).prune(max_memories=1)
    assert sorted(record.content for record in result.pruned) == list(map(nonsense, range(gone)))


def test_a_budget_holds_in_a_store_that_is_read_in_batches(shelf, monkeypatch):
    for limit in ("analysis.batches.BATCH_RECORDS", "engine.scanning._MOST_HELD"):
        monkeypatch.setattr(f"memgc_core.{limit}", 4)
    gc = shelf(*notes(4), *notes(4, "ben"), *notes(2, "cy")).gc()
    monkeypatch.setattr(type(gc.store), "paged", True)
    assert ids(gc.prune(max_memories=3).pruned) == ["ana3", "ben3"]
