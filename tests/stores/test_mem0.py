"""Stores that the real Mem0 wrote, and reads again after memgc has changed them."""

import json
import os
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import pytest

from memgc_core import MemGC
from tests.cli.helpers import memgc, result_of
from tests.stores.sites import DIMENSIONS, embed, ms, records_of

LISBON = "Lives in Lisbon"
WORK = "Works at Northwind in Lisbon"
TRIP = "Is travelling to Oslo from Lisbon"

pytestmark = pytest.mark.filterwarnings("ignore:Payload indexes have no effect")

backends = pytest.mark.parametrize("site", ["qdrant", "pgvector", "chroma"], indirect=True)


@pytest.fixture
def site(request, new_site):
    return new_site(request.param)


@pytest.fixture(scope="module")
def mem0_main(tmp_path_factory):
    environment = {
        "MEM0_TELEMETRY": "False",
        "MEM0_DIR": str(tmp_path_factory.mktemp("mem0")),
        "ANONYMIZED_TELEMETRY": "False",
    }
    with mock.patch.dict(os.environ, environment):
        yield pytest.importorskip("mem0.memory.main")


def names_in(text):
    return [("PROPER", word) for word in text.split()[1:] if word.istitle()]


@pytest.fixture
def library(mem0_main, site, request, monkeypatch):
    """Opens Mem0 on the site, with stand-ins for its three models."""
    embedder = SimpleNamespace(
        embed=lambda text, *_, **__: embed(text),
        embed_batch=lambda texts, *_, **__: list(map(embed, texts)),
    )
    monkeypatch.setattr(mem0_main.EmbedderFactory, "create", lambda *_: embedder)
    monkeypatch.setattr(mem0_main.LlmFactory, "create", lambda *_: SimpleNamespace())
    monkeypatch.setattr(mem0_main, "extract_entities", names_in)
    monkeypatch.setattr(mem0_main, "extract_entities_batch", lambda ts: list(map(names_in, ts)))
    monkeypatch.setattr(mem0_main, "lemmatize_for_bm25", str.lower)
    provider = request.node.callspec.params["site"]
    config = {
        "qdrant": {"path": site.location, "on_disk": True, "embedding_model_dims": DIMENSIONS},
        "pgvector": {"connection_string": site.location, "embedding_model_dims": DIMENSIONS},
        "chroma": {"path": site.location},
    }[provider]

    @contextmanager
    def opened(history=":memory:"):
        vector_store = {"provider": provider, "config": config}
        memory = mem0_main.Memory.from_config(
            {"vector_store": vector_store, "history_db_path": str(history)}
        )
        try:
            yield memory
        finally:
            for store in filter(None, (memory.vector_store, memory._entity_store)):
                (getattr(store, "client", None) or store.connection_pool).close()
            memory.close()

    return opened


def remember(memory, text, user="alice", **options):
    """Mem0's default way of writing, which is the one that links entities."""
    memory.llm.generate_response = lambda **_: json.dumps({"memory": [{"text": text}]})
    return memory.add(text, user_id=user, **options)["results"][0]["id"]


def search(memory, text, user="alice"):
    found = memory.search(text, filters={"user_id": user}, threshold=0)["results"]
    return {result["id"]: result["memory"] for result in found}


def entity_links(site):
    payloads = (payload for payload, _ in site.contents().values())
    return {
        (p["user_id"], p["data"]): p["linked_memory_ids"]
        for p in payloads
        if "linked_memory_ids" in p
    }


@backends
def test_mem0_reads_a_pruned_store_and_finds_the_memories_again_after_undo(
    site, library, collector
):
    with library() as memory:
        trip = remember(memory, TRIP, expiration_date="2020-01-01")
        first = remember(memory, LISBON, metadata={"source": "chat"})
        second = remember(memory, f"{LISBON}.")
        work, bobs = remember(memory, WORK), remember(memory, LISBON, "bob")
    contents = site.contents()
    assert entity_links(site)["alice", "Oslo"] == [trip]
    survivor, copy = second, first

    assert {record.id for record in collector(site).prune().pruned} == {trip, copy}
    linked = {key for links in entity_links(site).values() for key in links}
    assert linked == {survivor, work, bobs}
    assert ("alice", "Oslo") not in entity_links(site)
    with library() as memory:
        assert search(memory, LISBON).keys() == {survivor, work}
        assert memory.get(survivor)["metadata"] == {"source": "chat"}
        assert search(memory, LISBON, "bob") == {bobs: LISBON}

    collector(site).undo()
    assert site.contents().keys() == contents.keys()
    for key, (payload, vector) in site.contents().items():
        assert payload == contents[key][0]
        # Under cosine distance Qdrant scales each vector that it is given, rounding it again.
        is_scaled = isinstance(vector, list)
        assert vector == (
            pytest.approx(contents[key][1], rel=1e-6) if is_scaled else contents[key][1]
        )
    with library() as memory:
        assert search(memory, LISBON).keys() == {first, second, work}


@backends
def test_a_pin_is_metadata_to_mem0_and_moves_no_time(site, library, collector):
    with library() as memory:
        key = remember(memory, LISBON)
        before = memory.get(key)
    collector(site).pin([key])
    with library() as memory:
        assert memory.get(key) == before | {"metadata": {"pinned": True}}
        assert search(memory, LISBON) == {key: LISBON}
    assert "content" not in site.open().writable


@pytest.mark.parametrize("site", ["qdrant"], indirect=True)
def test_a_memory_expires_exactly_when_mem0_hides_it(site, library):
    today = datetime.now(UTC).date()
    days = {LISBON: today, TRIP: today - timedelta(days=1)}
    with library() as memory:
        ids = {text: remember(memory, text, expiration_date=day) for text, day in days.items()}
        assert search(memory, LISBON).keys() == {ids[LISBON]}
    midnight = ms(f"{today + timedelta(days=1)}")

    def pruned_at(now):
        return {r.content for r in MemGC(site.open(), now=now).prune(dry_run=True).pruned}

    assert pruned_at(midnight - 1) == {TRIP}
    assert pruned_at(midnight) == {TRIP, LISBON}


@pytest.mark.parametrize("site", ["qdrant"], indirect=True)
def test_what_callers_put_in_metadata_is_not_mistaken_for_mem0s_own(site, library, collector):
    with library() as memory:
        odd = {"created_at": "last tuesday", "expiry": "2020-01-01", "expires_at": "2020-01-01"}
        memory.add("Has a passport", user_id="alice", infer=False, metadata=odd)
    (record,) = records_of(site.open())
    assert (record.created_at, record.expires_at) == (None, None)
    assert record.extra["created_at"] == "last tuesday"
    assert collector(site).prune().pruned == []


@pytest.mark.parametrize("site", ["qdrant"], indirect=True)
@pytest.mark.parametrize("place", ["default", "named", "unknown"])
def test_purge_scrubs_mem0s_history_or_says_what_remains(site, library, tmp_path_factory, place):
    folder = os.environ["MEM0_DIR"] if place == "default" else tmp_path_factory.mktemp("history")
    history = Path(folder, "history.db")
    with library(history) as memory:
        leak = remember(memory, "The router password is Kettle77")
        memory.update(leak, "The router password is Teapot88")
        lisbon = remember(memory, LISBON)
        remember(memory, "Says that the safe's password is Teapot88")
    with MemGC.open(site.location) as gc:
        review = gc.review()
        review.approve(review.report.flags)
        review.prune([review.records[lisbon]])
        assert len(review.commit().pruned) == 3
        gc.restore(lisbon)
    assert b"Kettle77" in history.read_bytes()
    assert (
        "not a history"
        in memgc("purge", site.location, "-y", "--mem0-history", __file__, status=2).stderr
    )

    if place == "unknown":
        output = memgc("purge", site.location, "--yes").stdout
        assert "still has the text of 2" in output
        assert leak in output
        assert "for good" not in output
        return
    named = ["--mem0-history", history] if place == "named" else []
    result = result_of("purge", site.location, "--yes", *named)["mem0History"]
    assert (len(result["scrubbed"]), result["remaining"]) == (2, [])
    assert b"Kettle77" not in history.read_bytes()
    assert b"Teapot88" not in history.read_bytes()
    with library(history) as memory:
        assert memory.history(leak) == []
        assert [row["new_memory"] for row in memory.history(lisbon)] == [LISBON]


@pytest.mark.parametrize("site", ["qdrant"], indirect=True)
def test_a_user_is_erased_from_the_store_the_state_and_mem0s_history(site, library, tmp_path):
    history = Path(os.environ["MEM0_DIR"], "history.db")
    with library(history) as memory:
        for user, text in (("zelda", LISBON), ("zelda", LISBON), ("zelda", WORK), ("omar", "Hums")):
            memory.add(text, user_id=user, infer=False)
    state = ("--state-dir", tmp_path / "state")
    assert len(json.loads(memgc("prune", site.location, "--json", *state).stdout)["pruned"]) == 1

    result = result_of("remove", site.location, "--scope", "user_id=zelda", "--purge", "-y", *state)
    assert (len(result["removed"]), len(result["mem0History"]["scrubbed"])) == (2, 3)
    left = history.read_bytes() + (tmp_path / "state/state.sqlite3").read_bytes()
    assert not any(trace in left for trace in (b"zelda", b"Lisbon", b"Northwind"))
    assert [record.content for record in records_of(site.open())] == ["Hums"]
