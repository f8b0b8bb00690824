"""Qdrant's ids, aliases and server limits."""

import time
import uuid

import pytest

from memgc_core import StoreConfig, StoreError
from tests.stores.sites import Memory, mem0_payload, records_of
from tests.stores.table_sites import call

DARK = "Prefers dark mode in every editor"
PAIR = [Memory(0, "alice", DARK), Memory(1, "alice", DARK)]


def test_an_older_client_finds_ids_without_hyphens_after_a_merge_and_an_undo(new_site, collector):
    site = new_site("qdrant")
    ids = [uuid.UUID(memory.key).hex for memory in PAIR]
    points = [{"id": id, "vector": [1, 2], "payload": {"text": DARK, "hits": 1}} for id in ids]
    before = call("old_qdrant", location=site.location, ids=ids, points=points)
    assert [point["id"] for point in before] == ids
    collector(site).prune()
    (survivor,) = call("old_qdrant", location=site.location, ids=ids)
    assert survivor["payload"]["hits"] == 2
    collector(site).undo()
    assert call("old_qdrant", location=site.location, ids=ids) == before


@pytest.mark.parametrize("kind", ["qdrant", "qdrant-http"])
@pytest.mark.parametrize("entities", ["mem0_entities", "names_v2"])
def test_entities_are_found_through_aliases(new_site, collector, kind, entities):
    site = new_site(kind)
    site.upsert("v2", [(m.key, m.text, mem0_payload(m)) for m in PAIR])
    entity = {"data": "editor", "linked_memory_ids": [m.key for m in PAIR]}
    site.upsert(entities, [(1, "editor", entity)])
    aliases = [("mem0", "v2"), ("mem0_entities", entities)]
    with site.client() as client:
        client.update_collection_aliases(
            [
                site.qdrant.models.CreateAliasOperation(
                    create_alias={"alias_name": alias, "collection_name": name}
                )
                for alias, name in aliases
                if alias != name
            ]
        )
    contents = site.contents()
    collector(site, StoreConfig(collection="mem0")).prune()
    (survivor,) = records_of(site.open())
    assert site.contents()[entities, 1][0]["linked_memory_ids"] == [survivor.id.removeprefix("v2/")]
    collector(site).undo()
    assert site.contents() == contents


def test_requests_stay_within_strict_modes_caps(new_site, collector):
    site = new_site("qdrant-http")
    site.put([Memory(n, "alice", DARK) for n in range(12)])
    site.limits.strict_mode = site.qdrant.models.StrictModeConfigOutput(
        enabled=True, max_query_limit=5, upsert_max_batchsize=3
    )
    contents = site.contents()
    assert len(collector(site).prune().pruned) == 11
    collector(site).undo()
    assert site.contents() == contents


def test_a_busy_server_is_waited_for_as_long_as_it_says_but_not_for_ever(
    new_site, collector, monkeypatch
):
    site = new_site("qdrant-http")
    site.put(PAIR)
    contents, seen, pauses = site.contents(), set(), []
    monkeypatch.setattr(time, "sleep", pauses.append)
    site.limits.is_busy = lambda *request: request not in seen and not seen.add(request)
    assert len(collector(site).prune().pruned) == 1
    collector(site).undo()
    assert site.contents() == contents
    assert pauses == [7] * len(seen)
    site.limits.is_busy = lambda *request: True
    with pytest.raises(StoreError, match="Rate limiting exceeded"):
        collector(site).scan()
