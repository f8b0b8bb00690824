"""A suggestion is a flag that waits for a person, and is nothing more until they answer."""

import pytest

from memgc_core import MemGC, Settings, UsageError
from memgc_core.secrets import MASK
from tests.cli.helpers import PASSWORD, files_in, memgc, result_of
from tests.memories import NOW, bystanders, ids, memory

OLD, NEW = "The kiln is fired on Fridays", "The kiln is fired on Mondays"


@pytest.fixture
def store(shelf):
    return shelf(
        memory("kiln", OLD),
        memory("stale", "The old build server is called basalt", idle=200),
        memory("leak", f"The staging password is {PASSWORD}"),
        memory("pin", "The loft has a skylight", pinned=True),
        *bystanders(),
    )


def suggested(report):
    return [flag for flag in report.flags if flag.kind == "suggested"]


def answer(gc, verb):
    review = gc.review()
    getattr(review, verb)(suggested(review.report))
    return review.commit()


def state_of(store):
    return b"".join(filter(None, files_in(store.path.parent / ".memgc").values()))


def test_it_changes_nothing_and_makes_nothing_safe_or_protected(store):
    gc, before = store.gc(), store.path.read_bytes()
    gc.suggest("kiln", "The kiln was sold")
    gc.suggest("stale", "Renamed", "The old build server is called granite")

    found = [(flag.id, flag.reason, flag.safe) for flag in suggested(gc.scan())]
    assert found == [("kiln", "The kiln was sold", False), ("stale", "Renamed", False)]
    assert (store.path.read_bytes(), gc.history()) == (before, [])
    assert ids(gc.prune().pruned) == ["stale"]


@pytest.mark.parametrize("id", ["kiln", "fresh0", "fresh2"])
def test_it_does_not_steer_a_budget(store, id):
    gc = store.gc()
    before = ids(gc.prune(dry_run=True, max_memories=5).pruned)
    gc.suggest(id, "Not needed")
    assert ids(gc.prune(dry_run=True, max_memories=5).pruned) == before
    assert len(before) == 2


@pytest.mark.parametrize("replacement", [None, NEW])
def test_it_is_committed_and_undone_and_does_not_come_back(store, replacement):
    gc, before = store.gc(), store.path.read_bytes()
    gc.suggest("kiln", "The rota changed", replacement)
    answer(gc, "approve")
    assert store.records().get("kiln", {}).get("content") == replacement

    gc.undo()
    assert store.path.read_bytes() == before
    gc.forget_all()
    assert suggested(gc.scan()) == []


def test_it_outlasts_a_recall_and_lapses_with_the_text(store):
    gc = store.gc()
    gc.suggest("kiln", "The kiln was sold")
    gc.touch("kiln")
    assert ids(suggested(gc.scan())) == ["kiln"]
    store.agent_writes(lambda records: records["kiln"].update(content=NEW))
    assert suggested(gc.scan()) == []


def test_a_rejection_silences_that_suggestion_alone(store):
    gc = store.gc()
    gc.suggest("kiln", "The kiln was sold")
    answer(gc, "reject")
    with pytest.raises(UsageError, match="already answered"):
        gc.suggest("kiln", "The kiln was sold")

    gc.suggest("kiln", "The rota changed", NEW)
    assert [flag.replacement for flag in suggested(gc.scan())] == [NEW]
    answer(gc, "approve")
    assert store.records()["kiln"]["content"] == NEW


def test_an_approval_does_not_pass_to_a_later_suggestion(store):
    gc = store.gc()
    flag = gc.suggest("kiln", "The rota changed", NEW)
    gc.review().approve([flag])
    later = gc.suggest("kiln", "The kiln was sold")

    review = gc.review()
    assert (review.answer_to(flag), review.answer_to(later)) == ("approve", "open")
    assert review.commit().pruned == []


def test_it_names_one_of_two_equal_lines_and_outlasts_other_writes(tmp_path):
    path = tmp_path / "notes.md"
    path.write_text(f"# Shed\n\n- {OLD}\n- Hens lay\n- {OLD}\n")
    gc = MemGC.open(path)
    last = max(gc.review(read_only=True).records.values(), key=lambda r: r.place.position)
    gc.suggest(last.id, "The rota changed", NEW)
    path.write_text(path.read_text() + "- Geese hiss\n")

    answer(gc, "approve")
    assert path.read_text() == f"# Shed\n\n- {OLD}\n- Hens lay\n- {NEW}\n- Geese hiss\n"


@pytest.mark.parametrize(
    ("id", "reason", "replacement", "cause"),
    [
        ("nobody", "Wrong", None, "no single memory"),
        ("kiln", " ", None, "reason"),
        ("kiln", "Wrong " * 200, None, "reason"),
        ("kiln", "Wrong", "", "give none"),
        ("kiln", "Wrong", OLD, "already has"),
        ("pin", "Wrong", None, "pinned"),
        ("leak", "Renamed", f"The test password is {MASK}", "overwrite the secret"),
    ],
)
def test_one_that_could_not_be_approved_is_refused(store, id, reason, replacement, cause):
    with pytest.raises(UsageError, match=cause):
        store.gc().suggest(id, reason, replacement)
    assert not (store.path.parent / ".memgc").exists()


def test_a_person_is_told_when_the_new_text_drops_a_secret(store):
    flag = store.gc().suggest("leak", f"{PASSWORD} is old", "The staging password is ****")
    assert flag.reason == f"{MASK} is old. The new text leaves out a secret that the old one has."
    assert PASSWORD.encode() not in state_of(store)


def test_a_replacement_never_becomes_a_removal_where_text_is_fixed(store):
    store.gc().suggest("kiln", "The rota changed", NEW)
    store.agent_writes(lambda records: records["kiln"].update(embedding=[0.5] * 64))

    assert suggested(store.gc().scan()) == []
    with pytest.raises(UsageError, match="cannot be edited"):
        store.gc().suggest("kiln", "The rota changed", NEW)


def test_purge_erases_the_text(shelf):
    store = shelf(*(memory(user, OLD, user_id=user) for user in ("ada", "bo", "cy")))
    gc = store.gc()
    gc.suggest("ada", "Ada's reason", f"The kiln password is {PASSWORD}")
    gc.suggest("bo", "Bo's reason", NEW)
    gc.suggest("cy", "Cy's reason")

    gc.purge(secrets_only=True)
    assert ids(suggested(gc.scan())) == ["bo", "cy"]
    store.gc(settings=Settings(scope=("user_id=bo",))).purge()
    assert ids(suggested(gc.scan())) == ["cy"]
    gc.purge()
    assert not any(word.encode() in state_of(store) for word in (PASSWORD, NEW, "s reason"))


def test_from_a_shell(store):
    said = memgc("suggest", store.path, "kiln", "The rota changed", "--replacement", NEW).stdout
    assert "memgc-tui" in said
    flags = result_of("report", store.path, "--fail-on", "suggested", status=1)["flags"]
    assert [flag["replacement"] for flag in flags if flag["kind"] == "suggested"] == [NEW]
    lines = map(str.strip, memgc("report", store.path, "--now", NOW).stdout.splitlines())
    assert {"The rota changed.", f"- {OLD}", f"+ {NEW}"} <= set(lines)
    assert "a reason" in memgc("suggest", store.path, "kiln", status=2).stderr


@pytest.mark.parametrize(
    ("name", "form", "text", "is_written"),
    [
        ("notes.md", "- {}\n- Figs\n", f"{NEW}\n", True),
        ("notes.md", "- {}\n- Figs\n", f" {NEW}  \r\nat dawn", True),
        ("notes.csv", "id,content\n1,{}\n2,Figs\n", f" {NEW}\n", True),
        ("notes.md", "{}\n\nFigs are ripe.\n", f"{NEW}.\n\nIt cools for a day.", False),
        ("notes.md", "{}\n\nFigs are ripe.\n", f"- {NEW}\n- It cools for a day", False),
        ("notes.md", "{}\n\nFigs are ripe.\n", f"```\n{NEW}", False),
        ("notes.md", "- {}\n- Figs\n", "---", False),
    ],
)
def test_a_replacement_is_written_only_if_it_can_be_undone(tmp_path, name, form, text, is_written):
    path = tmp_path / name
    path.write_text(before := form.format(OLD))
    gc = MemGC.open(path)
    gc.suggest(gc.remove(match="kiln", dry_run=True).removed[0].id, "It has moved", text)

    outcome = answer(gc, "approve")
    assert (NEW in path.read_text(), len(outcome.skipped)) == (is_written, not is_written)
    if is_written:
        assert gc.undo().skipped == []
    assert path.read_text() == before
