import json
import os
import subprocess

import pytest

from memgc_core.stores.files.mcp import McpStore
from memgc_core.stores.registry import open_store
from tests.stores.files.helpers import edit, page_of, records_of, remove, texts_of, write

ENTITIES = [
    {"name": "dana", "entityType": "person", "observations": ["Tea", "Tea", "Line\u2028break"]},
    {"name": "eli", "entityType": "person", "observations": ["Tea"]},
]
RELATIONS = [{"from": "dana", "to": "eli", "relationType": "knows"}]
GRAPH = "\n".join(
    json.dumps({"type": kind} | line, ensure_ascii=False)
    for kind, lines in (("entity", ENTITIES), ("relation", RELATIONS))
    for line in lines
)


@pytest.fixture
def call(tmp_path):
    """Call a tool of the real server, which keeps its graph in memory.jsonl."""
    executable = os.environ.get("MEMGC_TEST_MCP_SERVER")
    if not executable:
        pytest.skip("set MEMGC_TEST_MCP_SERVER to the mcp-server-memory executable")
    environment = os.environ | {"MEMORY_FILE_PATH": str(tmp_path / "memory.jsonl")}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}

    def request(method, **params):
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        server.stdin.write(json.dumps(message).encode() + b"\n")
        server.stdin.flush()
        return json.loads(server.stdout.readline())["result"]

    def call_tool(name, **arguments):
        return request("tools/call", name=name, arguments=arguments)["structuredContent"]

    with subprocess.Popen([executable], env=environment, **pipes) as server:
        client = {"name": "test", "version": "1"}
        request("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        yield call_tool
        server.terminate()


def test_the_running_server_sees_a_prune_and_its_undo(call, tmp_path):
    def observations():
        return [entity["observations"] for entity in call("read_graph")["entities"]]

    call("create_entities", entities=ENTITIES)
    call("create_relations", relations=RELATIONS)
    store = open_store(str(tmp_path / "memory.jsonl"))
    records = records_of(store)
    removed, receipt = remove(store, records[1], records[3])
    assert observations() == [["Tea", "Line\u2028break"], []]
    assert call("read_graph")["relations"] == RELATIONS
    call("add_observations", observations=[{"entityName": "dana", "contents": ["New"]}])
    write(store, restore=removed, reverts=receipt)
    edit(store, "New", content='Says "hi"\ntwice')
    assert observations() == [["Tea", "Tea", "Line\u2028break", 'Says "hi"\ntwice'], ["Tea"]]
    assert len(call("search_nodes", query="tea")["entities"]) == 2
    removed, _ = remove(store, records_of(store)[-1])
    call("delete_entities", entityNames=["eli"])
    write(store, restore=removed)
    assert call("read_graph")["entities"][-1] == ENTITIES[1]


@pytest.mark.parametrize("name", ["memory.jsonl", "memory.json"])
def test_observations_are_scoped_by_entity(store_of, name):
    store = store_of(GRAPH, name)
    assert isinstance(store, McpStore)
    assert [record.scope for record in records_of(store)] == ["dana", "dana", "dana", "eli"]
    assert store.writable == {"content"}


def test_one_of_two_equal_observations_goes_and_no_other_byte(store_of):
    store = store_of(GRAPH)
    remove(store, "Tea")
    assert store.path.read_bytes().decode() == GRAPH.replace('"Tea", "Tea"', '"Tea"')


def test_an_entity_that_the_agent_deleted_returns_with_the_restored_alone(store_of):
    store = store_of(GRAPH)
    removed, receipt = remove(store, "Tea")
    store.path.write_text(GRAPH.split("\n")[1])
    assert write(store, restore=removed, reverts=receipt).refused == {}
    assert [json.loads(line) for line in store.path.read_text().split("\n")] == [
        {"type": "entity"} | ENTITIES[1],
        {"type": "entity"} | ENTITIES[0] | {"observations": ["Tea"]},
    ]


def line(name, *observations, **others):
    entity = {"type": "entity", "name": name, "entityType": "place", **others}
    return json.dumps(entity | {"observations": observations})


@pytest.mark.parametrize("is_exact", [True, False])
def test_an_emptied_entity_goes_and_undo_brings_it_back(store_of, is_exact):
    store = store_of(original := f"{GRAPH}\n{line('quay', 'Floods', version=2)}")
    removed, receipt = remove(store, "Floods")
    assert store.path.read_text() == GRAPH
    write(store, restore=removed, reverts=receipt if is_exact else None)
    lines = [list(map(json.loads, t.split("\n"))) for t in (store.path.read_text(), original)]
    assert lines[0] == lines[1]


@pytest.mark.parametrize("copy", [0, 1])
def test_an_entity_pasted_twice_is_cleared_to_one_intact_copy(store_of, copy):
    quay = line("quay", "Floods", "Has a crane")
    relation = json.dumps({"type": "relation", "from": "quay", "to": "quay", "relationType": "is"})
    store = store_of(f"{quay}\n{quay}\n{relation}")
    records = records_of(store)
    assert len({record.place.passage for record in records}) == 2
    remove(store, *records[2 * copy :][:2])
    assert store.path.read_text() == f"{quay}\n{relation}"
    remove(store, *records_of(store))
    assert store.path.read_text() == f"{line('quay')}\n{relation}"


DANGLING = json.dumps({"type": "relation", "from": "quay", "to": "mill", "relationType": "faces"})


@pytest.mark.parametrize("is_exact", [True, False])
def test_a_relation_to_a_missing_entity_can_be_removed_and_restored(store_of, is_exact):
    store = store_of(original := f"{GRAPH}\n{line('quay', 'Floods')}\n{DANGLING}")
    page = page_of(store)
    (repair,) = page.repairs
    assert (page.records[-1].id, page.records[-1].content) == (repair.id, "quay faces mill")
    assert '"mill"' in repair.reason
    removed, receipt = remove(store, "quay faces mill", "Floods")
    assert store.path.read_text() == GRAPH
    write(store, restore=removed, reverts=receipt if is_exact else None)
    assert page_of(store).repairs == [repair]
    assert sorted(texts_of(store)) == sorted(texts_of(store_of(original)))


@pytest.mark.parametrize("mill", [line("mill"), line("mill")[:-9]], ids=["whole", "broken"])
def test_a_relation_whose_entity_is_there_is_no_record(store_of, mill):
    page = page_of(store_of(f"{line('quay')}\n{DANGLING}\n{mill}"))
    assert (page.records, page.repairs) == ([], [])


def test_a_broken_line_is_reported(store_of):
    page = page_of(store_of(GRAPH + '\n{"type": "ent'))
    assert (len(page.records), len(page.problems)) == (4, 1)
