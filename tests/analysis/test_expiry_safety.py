"""Age alone takes only passing memories."""

import pytest

from memgc_core import DecayConfig
from memgc_core.report import Hold
from tests.memories import ago, bystanders, holds, ids, memory

PASSING = "The hall projector flickers"


def hold_of(shelf, text=PASSING, **fields):
    return holds(shelf(memory("m", text, idle=200, **fields), *bystanders()).gc().scan())["m"]


@pytest.mark.parametrize(
    "fields",
    [
        {"keep_forever": True},
        {"isPinned": 1},
        {"metadata": {"legal_hold": "true"}},
        {"metadata": {"retention": {"policy": "permanent"}}},
        {"can_expire": False},
        {"metadata": {"decay": "never"}},
        {"importance": 0.9},
        {"importance": 9},
        {"metadata": {"priority": "High"}},
        {"priority": "P0"},
        {"expiresAt": ago(-400)},
        {"valid_until": "2031-01-01"},
        {"tags": ["important"]},
        {"tags": ["do-not-delete"]},
        {"tags": ["priority:high"]},
        {"do_not_delete": 1},
        {"pinned_by": "ada"},
        {"ephemeral": False},
        {"retention_days": 3650},
        {"type": "core_memory"},
        {"remind_at": "2031-01-01"},
        {"last_seen": ago(1)},
    ],
)
def test_a_record_whose_own_fields_say_that_it_should_stay_is_protected(shelf, fields):
    assert hold_of(shelf, **fields) == Hold.PROTECTED


@pytest.mark.parametrize(
    "fields",
    [
        {"permanent": False},
        {"importance": 0.2},
        {"priority": "low"},
        {"active": True},
        {"expired": False},
        {"metadata": {"source": "chat", "page": 1}},
    ],
)
def test_other_fields_do_not_protect(shelf, fields):
    assert hold_of(shelf, **fields) == Hold.NONE


def test_a_record_that_another_names_is_protected_within_its_scope(shelf):
    old = [memory(id, f"Note about the {id}", idle=200) for id in ("kiln", "oven")]
    here, away = memory("x", "Hens lay", parent="kiln"), memory("y", "Hens", userId="z", see="oven")
    report = shelf(*old, here, away, *bystanders()).gc().scan()
    assert holds(report) == {"kiln": Hold.PROTECTED, "oven": Hold.NONE}


@pytest.mark.parametrize(
    ("id", "pointer"),
    [
        ("n-41", {"content": "Hens lay, as [[n-41]] says"}),
        ("n-41", {"refs": "n-40,n-41"}),
        ("n-41", {"related_ids": '["n-41"]'}),
        ("n-41", {"related": {"n-41": 0.9}}),
        ("n-41", {"tags": ["ref:n-41"]}),
        ("41", {"previous": 41}),
    ],
)
def test_a_pointer_protects_however_it_is_written(shelf, id, pointer):
    store = shelf(memory(id, PASSING, idle=200), memory("x", "Hens lay") | pointer, *bystanders())
    assert holds(store.gc().scan()) == {id: Hold.PROTECTED}


@pytest.mark.parametrize(("year", "hold"), [(2031, Hold.LASTING), (2021, Hold.NONE)])
def test_a_note_waits_for_the_day_that_it_names(shelf, year, hold):
    assert hold_of(shelf, f"The kiln is delivered on 4 May {year}") == hold


def test_a_lasting_memory_is_held_until_included(shelf):
    store = shelf(memory("m", "Carries an adrenaline pen", idle=200), *bystanders())
    result = store.gc().prune(include=["expired"], force=True)
    assert (result.pruned, result.held_groups[0].reasons) == ([], ["lasting"])
    assert ids(store.gc().prune(include=["lasting"]).pruned) == ["m"]


@pytest.mark.parametrize("own", [{"tags": ["trip"]}, {"type": "visit"}, {"expiresAt": ago(2)}])
def test_a_decay_or_a_date_that_the_owner_chose_lifts_lasting(shelf, own):
    store = shelf(memory("m", "Lives in Tartu", idle=200, **own), *bystanders())
    decay = DecayConfig(by_tag={"trip": 30}, by_type={"visit": 30})
    assert ids(store.gc(decay=decay).prune().pruned) == ["m"]


def test_no_command_is_suggested_that_would_take_most_of_a_scope(shelf):
    vital = ["Has asthma", "Lives in Tartu", "Is a nurse"]
    old = [memory(text, text, idle=200) for text in vital]
    (few,) = shelf(*old, *bystanders(4)).gc().prune().held_groups
    (most,) = shelf(*old, *bystanders(2)).gc().prune().held_groups
    assert (few.options, few.would_remove) == (["--include lasting"], 3)
    assert (most.options, most.would_remove) == (None, 0)
