"""The folders that agents keep: what is read, compared and loaded, and what has drifted."""

import pytest

from memgc_core import MemGC
from memgc_core.errors import StoreError
from memgc_core.records import Loading
from memgc_core.stores.discovery import find_stores
from memgc_core.stores.files import writing
from memgc_core.stores.registry import open_store
from tests.stores.files.helpers import contents, find, lay_out, page_of, records_of, remove, write

NOTE = "- Use pnpm\n"
ALWAYS = f"---\ndescription: style\nalwaysApply: true\n---\n{NOTE}"
FOLDERS = {
    "memory-bank/progress.md": NOTE,
    ".claude/memory/MEMORY.md": NOTE,
    ".serena/memories/style.md": NOTE,
    ".cursor/rules/style.mdc": ALWAYS,
    ".codex/memories/MEMORY.md": NOTE,
}


def topic(name, kind="user"):
    return f"---\nname: {name}\ndescription: about {name}\ntype: {kind}\n---\nA fact on {name}.\n"


def store_with(folder, files):
    return open_store(str(lay_out(folder, files)))


def engine(store):
    return MemGC(store, state_dir=store.path.parent / "state")


def scopes_of(store):
    scopes = {}
    for record in records_of(store):
        scopes.setdefault(record.scope, set()).add(record.place.path)
    return scopes


@pytest.mark.parametrize("name", FOLDERS)
def test_an_agents_folder_is_found_and_opens_with_no_flag(tmp_path, name):
    folder = (lay_out(tmp_path, FOLDERS) / name).parent
    assert str(folder) in [found.location for found in find_stores(tmp_path)]
    assert [record.content for record in records_of(open_store(str(folder)))] == ["Use pnpm"]


def test_a_project_takes_in_what_its_agents_load_with_a_scope_for_each(tmp_path):
    claude = {"CLAUDE.md", "CLAUDE.local.md", ".claude/rules/git.md", "MEMORY.md"}
    files = dict.fromkeys([*claude, "AGENTS.md", "README.md", "docs/guide.md"], NOTE) | FOLDERS
    files[".claude/rules/api.md"] = f"---\npaths: api/**\n---\n{NOTE}"
    files[".cursor/rules/git.mdc"] = ALWAYS
    files[".cursor/rules/css.mdc"] = ALWAYS.replace("true", "false")
    store = store_with(tmp_path, files)
    alone = ["AGENTS.md", ".claude/rules/api.md", ".cursor/rules/css.mdc"]
    assert scopes_of(store) == {name: {name} for name in alone} | {
        "Claude Code": {*claude, ".claude/memory/MEMORY.md"},
        "Cursor": {".cursor/rules/style.mdc", ".cursor/rules/git.mdc"},
        "memory-bank": {"memory-bank/progress.md"},
        "Serena": {".serena/memories/style.md"},
        "Codex memories": {".codex/memories/MEMORY.md"},
    }
    loading = {record.place.path: record.place.loading for record in records_of(store)}
    assert [loading[name] for name in ("CLAUDE.md", "MEMORY.md", alone[1])] == list(Loading)
    assert str(tmp_path) in [found.location for found in find_stores(tmp_path)]


def test_openclaw_loads_its_memory_with_agents_md(tmp_path):
    names = {"AGENTS.md", "MEMORY.md", "memory/2025-03-04.md"}
    store = store_with(tmp_path, dict.fromkeys([*names, "CLAUDE.md"], NOTE))
    assert scopes_of(store) == {"OpenClaw": names, "CLAUDE.md": {"CLAUDE.md"}}


def test_sharing_a_scope_changes_nothing_that_a_stored_decision_holds(tmp_path):
    files = {"CLAUDE.md": "## Tools\n1. Use pnpm\n", "MEMORY.md": "- [A](a.md)\n"}
    rule = find(store_with(tmp_path / "project", files), "Use pnpm")
    lay_out(tmp_path / "memory", {"a.md": topic("a")})
    (fact,) = records_of(open_store(str(tmp_path / "memory")))
    # As state format 1 holds them.
    assert (rule.id, rule.identity, rule.fingerprint) == (
        "45a8789dc9",
        "1d98da2b6cb988b742e54276",
        "0e275d6b3ac6650fe9281f55",
    )
    assert fact.identity == "d065ac9e53b86c3b9174b64b"


def test_codexs_tasks_are_not_compared_and_its_regenerated_files_never_written(tmp_path):
    tasks = "# Task Group: a\n## Task 1: x\n- Outcome: success\n## Task 2: y\n- Outcome: success\n"
    files = {"MEMORY.md": tasks, "raw_memories.md": NOTE, "rollout_summaries/a.md": NOTE}
    store = store_with(tmp_path / "memories", files)
    assert list(scopes_of(store).values()) == [{"MEMORY.md"}] * 2
    for name in ("raw_memories.md", "rollout_summaries/a.md"):
        with pytest.raises(StoreError, match="Codex regenerates"):
            remove(open_store(str(store.path / name)), "Use pnpm")
    assert contents(store.path) == {name: text.encode() for name, text in files.items()}


def test_a_long_listed_file_is_read_entry_by_entry_and_keeps_its_pin(tmp_path):
    lines = [f"- Fact {n}\n" for n in range(13)]
    store = store_with(tmp_path / "memory", {"MEMORY.md": "- [A](a.md)\n", "a.md": lines[0]})
    engine(store).pin(["a.md"])
    (store.path / "a.md").write_text("".join(lines))
    assert len(records_of(store)) == 13
    assert engine(store).review().is_pinned(find(store, "Fact 5"))
    removed, _ = remove(store, "Fact 5")
    assert [record.id for record in records_of(store)] == ["a.md"]
    write(store, restore=removed)
    assert (store.path / "a.md").read_text() == "".join(lines)


@pytest.mark.parametrize("writes", range(1, 4))
def test_a_killed_prune_and_an_append_lose_no_index_line(tmp_path, monkeypatch, writes):
    files = {f"{name}.md": topic(name) for name in "abc"}
    files["MEMORY.md"] = "".join(f"- [{name}]({name}.md)\n" for name in "abc")
    store = store_with(tmp_path / "memory", files)
    review = engine(store).review()
    review.prune(records_of(store)[:2])
    swap, done = writing._swap, []

    def die_after_some(*args):
        done.append(swap(*args))
        if len(done) == writes:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(writing, "_swap", die_after_some)
        review.commit()
    with (store.path / "MEMORY.md").open("a") as index:
        index.write("- Since\n")
    assert engine(store).undo().skipped == []
    files["MEMORY.md"] += "- Since\n"
    assert contents(store.path) == {name: text.encode() for name, text in files.items()}


@pytest.mark.parametrize("since", ["", "- Since\n"])
def test_a_drifted_index_is_mended_by_a_commit_that_undoes(tmp_path, since):
    index = "## Me\n- [A](a.md)\n- [Old](old.md) — gone\n- [Site](https://a.example/x.md)\n"
    index += "## Work\n- [B](b.md)\n"
    files = {"a.md": topic("a"), "b.md": topic("b", "project"), "c d.md": topic("c")}
    store = store_with(tmp_path / "memory", files | {"MEMORY.md": index})
    dead, unlisted = page_of(store).repairs
    assert (dead.reason, dead.replacement) == ("links to old.md, which does not exist", None)
    assert (unlisted.id, unlisted.replacement) == ("c d.md", "- [c](c%20d.md) — about c")
    live = store.fetch([dead.id, unlisted.id])
    review = engine(store).review()
    review.prune([live[dead.id]])
    review.edit(live[unlisted.id], unlisted.replacement)
    review.commit()
    mended = index.replace("- [Old](old.md) — gone", unlisted.replacement)
    assert (store.path / "MEMORY.md").read_text() == mended
    assert page_of(store).repairs == []
    (store.path / "MEMORY.md").write_text(mended + since)
    assert engine(store).undo().skipped == []
    files["MEMORY.md"] = index + since
    assert contents(store.path) == {name: text.encode() for name, text in files.items()}


def bullets(count):
    """Lines of 100 bytes."""
    return "".join(f"- Fact {n:<92}\n".replace(" \n", ".\n") for n in range(1, count + 1))


@pytest.mark.parametrize(
    ("files", "location", "line", "words"),
    [
        (
            {"memory/MEMORY.md": NOTE * 203},
            "memory",
            201,
            "201 to 203 are left out; cutting 3 lines",
        ),
        ({"MEMORY.md": bullets(300), "SOUL.md": ""}, "", 151, "lines 151 to 250 are left out"),
        ({"AGENTS.md": bullets(300), "SOUL.md": ""}, "", 91, "lines 91 to 270 are left out"),
        ({"USER.md": "\n§\n".join(c * 700 for c in "éö")}, "USER.md", 3, "refuses new memories"),
        (
            {".git/HEAD": "", "AGENTS.md": bullets(300), "api/AGENTS.md": bullets(30)},
            "api",
            28,
            "above it is over the 32,768 bytes that Codex loads",
        ),
    ],
    ids=["claude", "openclaw", "openclaw-agents", "hermes", "codex"],
)
def test_a_long_file_overflows_once_as_its_agent_treats_it(tmp_path, files, location, line, words):
    page = page_of(open_store(str(lay_out(tmp_path, files) / location)))
    (overflow,) = page.overflows
    assert words in overflow.reason
    assert [r.place.lines[0] for r in page.records if r.id == overflow.id] == [line]


@pytest.mark.parametrize(
    "name",
    ["MEMORY.md", ".openclaw/w/memory/MEMORY.md", ".codex/memories/MEMORY.md", ".codex/AGENTS.md"],
)
def test_a_limit_applies_only_to_its_agents_own_files(tmp_path, name):
    lay_out(tmp_path, {name: bullets(400 if "AGENTS" in name else 199) + NOTE * 5})
    assert page_of(open_store(str(tmp_path / name))).overflows == []


def test_approving_an_overflow_removes_nothing(tmp_path):
    store = store_with(tmp_path / "memory", {"MEMORY.md": "\n" * 200 + "- Ines keeps bees\n"})
    review = engine(store).review()
    (flag,) = review.report.flags
    review.approve([flag])
    assert (flag.kind, review.plan().removals) == ("overflow", [])
