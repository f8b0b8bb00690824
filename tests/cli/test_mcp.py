"""`memgc mcp`, as a real process that the SDK's own client talks to."""

import json
import os
import subprocess
import sys
from contextlib import asynccontextmanager

import pytest
from mcp import Client, StdioServerParameters

from memgc_core import JsonAdapter, MemGC
from memgc_core.mcp_server.server import Server
from memgc_core.secrets import MASK
from tests.cli.helpers import AT_NOW, MEMGC, PASSWORD, memgc, process, result_of
from tests.memories import NOW, bystanders, ids, memory

KEY = "ghp_" + "k3Vq9ZxT7bWm2LcR8dYf5NhJ4sPa6GuE1oXi"


class Agent:
    """Keeps all that the server has said."""

    def __init__(self, client):
        self.client, self.heard = client, ""

    async def _call(self, tool, arguments):
        result = await self.client.call_tool(tool, arguments)
        self.heard += result.model_dump_json()
        return result

    async def __call__(self, tool, **arguments):
        result = await self._call(tool, arguments)
        assert not result.is_error, result.content
        return result.structured_content

    async def error(self, tool, **arguments):
        result = await self._call(tool, arguments)
        assert result.is_error
        return result.content[0].text


@asynccontextmanager
async def agent_on(store, *options, **client_options):
    words = ["mcp", str(store), *AT_NOW, *options]
    server = StdioServerParameters(command=MEMGC, args=words, env=dict(os.environ))
    async with Client(server, **client_options) as client:
        yield Agent(client)


@pytest.mark.parametrize("options", [{}, {"mode": "legacy"}])
async def test_an_agent_tidies_up_and_a_person_has_the_last_word(store, options):
    async with agent_on(store.path, **options) as agent:
        tools = {tool.name: tool for tool in (await agent.client.list_tools()).tools}
        assert list(tools) == ["scan", "findings", "check", "touch", "prune", "suggest"]
        assert all(tool.description and tool.output_schema for tool in tools.values())
        assert [n for n, t in tools.items() if t.annotations.read_only_hint] == list(tools)[:3]
        assert [n for n, t in tools.items() if t.annotations.destructive_hint] == ["prune"]

        counts = (await agent("scan"))["findings"]
        assert counts["expired"] == {"safe": 1, "held": 1}
        first = await agent("findings", limit=3)
        rest = await agent("findings", offset=first["next_offset"])
        kinds = [found["kind"] for found in first["findings"] + rest["findings"]]
        assert kinds == ["secret", "contradiction", "duplicate", "expired", "expired"]
        assert (first["total"], rest["next_offset"]) == (5, None)
        assert first["findings"][1]["other"]["text"] == "User lives in Lima"

        assert "dry_run" in await agent.error("prune", dryRun=True)
        assert (await agent("prune", dry_run=True))["removed"] == 2
        assert not (store.path.parent / ".memgc").exists()
        assert (await agent("prune"))["ids"] == ["stale", "tea-again"]

        assert (await agent("check", text="User plays the oboe"))["verdict"] == "new"
        store.agent_writes(lambda found: found.update(oboe=memory("oboe", "User plays the oboe")))
        assert (await agent("check", text="User plays the oboe"))["safe_to_skip"]
        assert (await agent("scan"))["memories"] == len(store.records())
        assert await agent("touch", ids=["oboe", "x"]) == {"touched": ["oboe"], "missing": ["x"]}

        await agent("suggest", id="oslo", reason="The user has moved")
        await agent("suggest", id="oboe", reason="As JSON", replacement="null")
        waiting = (await agent("findings", kind="suggested"))["findings"]
        assert [found["replacement"] for found in waiting] == ["null", None]
        assert (await agent("prune"))["removed"] == 0

    review = store.gc().review()
    review.approve(flag for flag in review.report.flags if flag.id == "oslo")
    assert ids(review.commit().pruned) == ["oslo"]


async def test_prune_takes_only_what_is_safe_whatever_the_settings_say(store, tmp_path):
    policy = '[prune]\ninclude = ["contradictions", "secret"]\nmin_confidence = 0\nmax_memories = 3'
    (tmp_path / "policy.toml").write_text(policy)
    config = "--config", str(tmp_path / "policy.toml")
    assert {"oslo", "leak"} < set(result_of("prune", store.path, "--dry-run", *config)["pruned"])

    async with agent_on(store.path, *config) as agent:
        assert (await agent("prune"))["ids"] == ["stale", "tea-again"]


async def test_no_secret_is_shown_and_a_masked_id_can_be_passed_back(shelf):
    store = shelf(
        memory(f"note/{KEY}", f"The deploy token is {KEY}", user_id=KEY),
        memory("old", f"The staging password is {PASSWORD}", age=9, user_id=KEY),
        memory("new", "The staging password is Qu1nce-y72", user_id=KEY),
        memory("bare", f"Ivo types {PASSWORD} at the gate", password=PASSWORD, user_id=KEY),
        memory("other", "Hens lay", user_id="bo"),
    )
    async with agent_on(store.path) as agent:
        leaks = [found["memory"] for found in (await agent("findings"))["findings"]]
        token = next(leak for leak in leaks if "token" in leak["text"])
        assert (await agent("touch", ids=[token["id"]]))["touched"] == [token["id"]]
        check = await agent("check", text=f"The deploy token is {KEY}", scope=token["scope"])
        assert (check["verdict"], list(check["flags"])) == ("duplicate", ["secret"])
        assert "2 scopes" in await agent.error("check", text="Hens lay")

        edit = {"id": token["id"], "reason": "It leaks"}
        assert "overwrite" in await agent.error("suggest", **edit, replacement=f"Token: {MASK}")
        await agent("suggest", **edit, replacement="The deploy token is [redacted]")
        store.gc().suggest("old", "Shorter", f"Use {PASSWORD} on staging")
        assert (await agent("findings", kind="suggested"))["total"] == 2

    assert not any(secret in agent.heard for secret in (KEY, PASSWORD, "Qu1nce"))


async def test_a_server_on_one_scope_of_files_gives_places_and_no_other_scope(tmp_path, shelf):
    (tmp_path / "notes.md").write_text("# Shed\n\n- Hens lay eggs\n- Hens lay eggs\n")
    async with Client(Server(MemGC.open(tmp_path / "notes.md"))) as client:
        (found,) = (await Agent(client)("findings"))["findings"]
    assert (found["memory"]["path"], found["memory"]["lines"]) == ("notes.md", [4, 4])

    store = shelf(
        *(memory(f"{u}{n}", "Likes tea", user_id=u) for u in ("ada", "bo") for n in (1, 2))
    )
    async with agent_on(store.path, "--scope", "user_id=ada") as agent:
        assert (await agent("check", text="Likes tea"))["matches"][0]["memory"]["id"] == "ada1"
        await agent.error("check", text="Likes tea", scope={"user_id": "bo"})
        await agent.error("suggest", id="bo1", reason="Wrong")
        assert (await agent("touch", ids=["bo1"]))["touched"] == []
        assert (await agent("prune"))["ids"] == ["ada2"]
        store.agent_writes(lambda records: records.pop("ada1"))
        assert "bo" not in await agent.error("scan")


async def test_a_store_that_has_not_changed_is_not_read_again(shelf):
    class Counting(JsonAdapter):
        reads = 0

        def read(self):
            self.reads += 1
            return super().read()

    store = shelf(*bystanders())
    adapter = Counting(store.path)
    async with Client(Server(MemGC(adapter, now=NOW))) as client:
        agent = Agent(client)
        for _ in range(3):
            await agent("scan"), await agent("findings"), await agent("check", text="Hens lay")
    assert adapter.reads == 2


def test_stdout_has_only_the_protocol(store):
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}}
    hello["clientInfo"] = {"name": "test", "version": "1"}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "prune"}},
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([MEMGC, "mcp", store.path, *AT_NOW], **pipes) as server:
        for message in messages:
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
            if "id" in message:
                assert json.loads(server.stdout.readline())["id"] == message["id"]
        assert server.communicate()[0] == ""
    assert server.returncode == 0


def test_a_store_that_cannot_be_opened_stops_it_at_the_start():
    result = process("mcp", "nowhere.json", stdin=subprocess.DEVNULL)
    assert (result.returncode, result.stdout, b"nowhere.json" in result.stderr) == (3, b"", True)


def test_without_the_extra_it_says_how_to_install_it_and_help_still_works(store):
    program = "import sys; sys.modules['mcp'] = None; from memgc_core.cli import main; main()"

    def run(*words):
        return subprocess.run([sys.executable, "-c", program, *words], capture_output=True)

    assert run("mcp", "--help").returncode == 0
    result = run("mcp", store.path)
    assert (result.returncode, result.stdout) == (2, b"")
    assert b'install "mcp<3,>=2.4"' in result.stderr
    assert "mcp" in memgc("--help").stdout
