"""Rows that state format 1 saved from PostgreSQL as `to_jsonb` text still go back."""

import msgspec
import pytest

from memgc_core.stores.base import Changes, Removed
from tests.stores.sites import Memory, records_of


def saved_from_pgvector(site):
    query = "SELECT id::text, payload::text, (to_jsonb(t) - 'payload')::text FROM mem0 t"
    ((key, payload, rest),) = site.sql(query)
    site.sql("DELETE FROM mem0")
    return {"key": key, "payload": payload.encode(), "rest": rest}


def saved_from_langgraph(site):
    ((key,),) = site.sql("SELECT prefix || '/' || key FROM store")
    rest = {
        table: [row for (row,) in site.sql(f"SELECT to_jsonb(t)::text FROM {table} t")]
        for table in ("store", "store_vectors")
    }
    site.sql("DELETE FROM store")
    return {"key": key, "payload": b"", "rest": rest}


@pytest.mark.parametrize(
    ("kind", "save"),
    [("pgvector", saved_from_pgvector), ("langgraph-postgres", saved_from_langgraph)],
)
def test_a_row_of_format_1_is_restored_whole(new_site, kind, save):
    site = new_site(kind)
    site.put([Memory(0, "alice", "Keeps bees")])
    contents, (record,) = site.contents(), records_of(site.open())
    saved = b"\1" + msgspec.msgpack.encode({"row": save(site), "created_at": None, "links": []})
    with site.open().transaction() as transaction:
        transaction.prepare(Changes(restore=[Removed(record, saved)]))
        transaction.apply()
    assert site.contents() == contents
