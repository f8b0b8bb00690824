import os
import subprocess
import sys

import pytest

from memgc_core.errors import StoreError, UsageError
from memgc_core.settings import StoreConfig
from memgc_core.stores.discovery import find_stores
from memgc_core.stores.registry import open_store
from tests.stores.files.helpers import contents, lay_out

PLUGINS = {
    "plugins-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: plugins\nVersion: 1\n",
    "plugins-1.dist-info/entry_points.txt": (
        "[memgc.stores]\nbroken = no_such_module:Store\nshelf = shelf:Shelf\n"
    ),
    "shelf.py": """
from memgc_core.records import MemoryRecord

class Shelf:
    def __init__(self, location):
        if "@" in location:
            raise RuntimeError(f"cannot open {location}")
        self.location = location
    def load_all(self): return [MemoryRecord("a", self.location)]
    def delete_many(self, ids): ...
    def update(self, record): ...
    def save_all(self, records): ...
""",
    "CLAUDE.md": "- Use pnpm\n",
    "m.json": '["Likes tea"]',
}


def run(folder, expression):
    script = f"""
import sys
from memgc_core.settings import StoreConfig
from memgc_core.stores.registry import open_store
def texts(location, kind=None):
    return [r.content for p in open_store(location, StoreConfig(kind)).read() for r in p.records]
print({expression})
"""
    options = {"cwd": folder, "env": os.environ | {"PYTHONPATH": str(folder)}, "text": True}
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, **options)
    return (result.stdout + result.stderr).strip()


@pytest.mark.parametrize(
    ("call", "ending"),
    [
        ("texts('top', 'shelf')", "['top']"),
        ("texts('CLAUDE.md')", "['Use pnpm']"),
        ("texts('x', 'broken')", "No module named 'no_such_module'"),
        ("texts('shelf://dana:hunter2@top', 'shelf')", "cannot open shelf://dana:***@top"),
    ],
)
def test_third_party_stores_load_beside_a_broken_one(tmp_path, call, ending):
    assert run(lay_out(tmp_path, PLUGINS), call).endswith(ending)


def test_a_json_file_loads_no_other_store_and_no_heavy_library(tmp_path):
    heavy = {"numpy", "markdown_it", "yaml", "psutil", "shelf", "memgc_core.stores.files.markdown"}
    output = run(lay_out(tmp_path, PLUGINS), f"texts('m.json'), sys.modules.keys() & {heavy}")
    assert output == "['Likes tea'] set()"


@pytest.mark.parametrize("kind", [None, "json", "markdown", "mcp"])
def test_a_mistyped_path_is_named_and_not_created(tmp_path, kind):
    with pytest.raises(StoreError, match=r"memorys\.json does not exist"):
        open_store(str(tmp_path / "memorys.json"), StoreConfig(kind))
    assert list(tmp_path.iterdir()) == []


def test_an_unknown_kind_lists_those_installed():
    with pytest.raises(
        UsageError, match=r"no store kind 'jsno'.*json, lancedb, langgraph, markdown"
    ):
        open_store("x", StoreConfig("jsno"))


@pytest.mark.parametrize("kind", [None, "json"])
def test_an_error_never_shows_a_password(kind):
    with pytest.raises(StoreError, match=r"nothing://dana:\*\*\*@top"):
        open_store("nothing://dana:hunter2@top", StoreConfig(kind))


def test_discovery_offers_stores_and_nothing_else(tmp_path, monkeypatch):
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "HERMES_HOME", "MEMORY_FILE_PATH"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    stores = {
        "project/CLAUDE.md": "- Use pnpm",
        "project/export.json": '{"results": [{"memory": "Likes tea"}, {"memory": "Runs"}]}',
        "project/memories.json": '["Likes tea"]',
        "project/data/graph.jsonl": '{"type":"entity","entityType":"x","observations":[]}',
        "home/.claude/projects/-atlas/memory/MEMORY.md": "- Likes tea",
        "home/.hermes/memories/USER.md": "Likes tea",
    }
    others = {
        "project/package.json": '{"name": "app", "keywords": ["memory"], "memory": "512MB"}',
        "project/posts.json": '[{"id": 1, "content": "Hello"}]',
        "project/chat_memory.json": '{"history": [{"role": "user", "content": "hi"}]}',
        "project/README.md": "- Hello",
        "project/memory/cache.py": "",
        "home/.claude/projects/-empty/memory/.keep": "",
    }
    before = contents(lay_out(tmp_path, stores | others))
    found = [s for s in find_stores(tmp_path / "project") if s.location.startswith(str(tmp_path))]
    assert [(os.path.relpath(s.location, tmp_path), s.kind) for s in found] == [
        ("project/CLAUDE.md", "markdown"),
        ("project/export.json", "json"),
        ("project/memories.json", "json"),
        ("project/data/graph.jsonl", "mcp"),
        ("home/.claude/projects/-atlas/memory", "markdown"),
        ("home/.hermes/memories", "markdown"),
    ]
    assert contents(tmp_path) == before
