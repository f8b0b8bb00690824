"""LanceDB tables that no profile describes."""

from datetime import datetime

import pytest

from memgc_core import StoreConfig, StoreError
from memgc_core.errors import StoreChangedError
from memgc_core.stores.base import Changes
from memgc_core.stores.registry import open_store
from tests.stores.sites import Memory, records_of

DARK = "Prefers dark mode in every editor"


@pytest.fixture
def site(new_site):
    return new_site("openclaw-lancedb")


def create(site, rows, name="memories"):
    site.lancedb.connect(site.path).create_table(name, rows)


@pytest.mark.parametrize("ids", [(1, 2), ("a') OR ('1' = '1", "b\\'); --\\")])
def test_any_id_and_column_type_is_merged_and_restored(site, collector, ids):
    shared = {"text": DARK, "vector": [0.1, 0.2], "more": {"a": [1]}, "raw": b"\xff"}
    rows = [
        shared | {"id": id, "tags": [f"t{n}"], "hits": 2, "created_at": datetime(2099, 1, 2 - n, 9)}
        for n, id in enumerate(ids)
    ]
    create(site, [*rows, rows[0] | {"id": ids[0] * 3, "text": "Keeps bees"}])
    contents = site.contents()
    assert len(collector(site).prune().pruned) == 1
    (survivor,) = [row for row in site.contents() if row["text"] == DARK]
    assert (survivor["hits"], sorted(survivor["tags"]), len(site.contents())) == (
        4,
        ["t0", "t1"],
        2,
    )
    collector(site).undo()
    assert site.contents() == contents


def test_rows_that_share_an_id_are_reported_and_left(site, collector):
    create(site, [{"id": id, "text": DARK} for id in ("a", "a", None, "b")])
    report = collector(site).scan()
    assert report.total == 1
    assert "3 skipped. In each, its id is missing or repeated" in report.problems[0].message


def test_a_table_without_a_known_id_asks_for_one(site, collector):
    create(site, [{"ref": ref, "text": DARK} for ref in "ab"])
    with pytest.raises(StoreError, match="--field id=NAME: ref"):
        collector(site).scan()
    assert len(collector(site, StoreConfig(fields={"id": "ref"})).prune().pruned) == 1


def test_a_tables_own_folder_opens_that_table(site):
    create(site, [{"id": "a", "text": DARK}])
    create(site, [{"id": "a", "text": "Keeps bees"}], "hobbies")
    (record,) = records_of(open_store(str(site.path / "hobbies.lance")))
    assert (record.id, record.content) == ("hobbies/a", "Keeps bees")


def test_a_column_added_since_the_prune_is_left_empty_or_else_named(site, collector):
    site.put([Memory(n, user, DARK) for n, user in enumerate(["alice", "alice", "bob", "bob"])])
    first, _ = collector(site).prune().pruned
    site.table().add_columns({"note": "CAST(NULL AS string)"})
    collector(site).restore([first.id])
    site.table().add_columns({"floor": "1"})
    assert "the column floor" in collector(site).undo().skipped[0].reason
    assert len(site.contents()) == 3


def test_a_write_stops_if_the_agent_gets_in_first(site):
    site.put([Memory(n, "alice", DARK) for n in range(2)])
    ids = [record.id for record in records_of(site.open())]
    with site.open().transaction() as transaction:
        transaction.fetch(ids)
        transaction.prepare(Changes(delete=ids[1:]))
        site.put([Memory(0, "alice", "Prefers light mode")])
        with pytest.raises(StoreChangedError):
            transaction.apply()
    assert len(site.contents()) == 2
