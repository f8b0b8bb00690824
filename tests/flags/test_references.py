import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from memgc_core import MemGC

DAY = "2026-03-04"
NOTE = f"(removed {DAY})"


def git(root, *words):
    stamp = f"{DAY}T12:00:00Z"
    env = os.environ | {"GIT_COMMITTER_DATE": stamp, "GIT_CONFIG_GLOBAL": os.devnull}
    who = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    call = ["git", "-C", root, *who, *words]
    return subprocess.run(call, env=env, check=True, capture_output=True, text=True).stdout.strip()


def commit(root, files=(), *, remove=(), move=()):
    for old, new in dict(move).items():
        os.renames(root / old, root / new)
    for name in remove:
        git(root, "rm", "-rq", name)
    for name, text in dict(files).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    git(root, "add", "-A")
    git(root, "commit", "-qm", "Change")


def source(name):
    return "".join(f"{name} line {n}\n" for n in range(20))


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    root = tmp_path_factory.mktemp("history")
    git(root, "init", "-q")
    names = (
        "src/tides.py src/oars.py src/keep.py lib/a.py lib/b.py docs/guide.md docs/café.md "
        "serve.py tools/serve.py out/app.js one/index.ts two/index.ts attic/x.txt"
    )
    scripts = {"dev": "vite", "ship": "node ship.js", "lint": "eslint ."}
    commit(
        root,
        {name: source(name) for name in names.split()}
        | {
            "package.json": json.dumps({"scripts": scripts}),
            "Makefile": "all:\n\tcc\nsure:\n\tls\n",
        },
    )
    commit(
        root,
        {
            "src/tables.py": source("src/tides.py") + "edited\n",
            "package.json": json.dumps({"scripts": {"watch": "vite", "lint": "eslint src"}}),
            "Makefile": "all:\n\tcc\n",
            ".gitignore": "out/\n",
        },
        remove=["src/oars.py", "serve.py", "out", "one", "two", "attic", "docs/café.md"],
        move={"src/tides.py": "src/tables.py", "lib": "core/lib2", "docs/guide.md": "help/use.md"},
    )
    commit(root, move={"src/tables.py": "app/tables.py"})
    return root


@pytest.fixture
def root(original, tmp_path):
    return Path(shutil.copytree(original, tmp_path / "ferry"))


def dead_in(path):
    return [flag for flag in MemGC.open(path).scan().flags if flag.kind == "dead-reference"]


def flags_of(root, text):
    path = root / "memories.json"
    path.write_text(json.dumps([{"id": "m", "content": text}]))
    return dead_in(path)


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def approve_all(path):
    gc = MemGC.open(path)
    review = gc.review()
    review.approve(flag for flag in review.report.flags if flag.kind == "dead-reference")
    review.commit()
    assert dead_in(path) == []
    return gc


MENDED = {
    "Tide data is in `src/tides.py:40`.": "Tide data is in `app/tables.py:40`.",
    "Tide data is in tides.py.": "Tide data is in app/tables.py.",
    "Helpers live in lib/ and ./lib/a.py": "Helpers live in core/lib2/ and ./core/lib2/a.py",
    "Read [this](docs/guide.md#top) first": "Read [this](help/use.md#top) first",
    "Open /home/ada/ferry/src/tides.py": "Open /home/ada/ferry/app/tables.py",
    "Start with `pnpm dev`": "Start with `pnpm watch`",
    "`src/oars.py` holds the rowing model": None,
    "See [the menu](docs/caf%C3%A9.md)": None,
    "`npm run ship` deploys it": None,
    "Use knots, as `src/oars.py` expects.": f"Use knots, as `src/oars.py` {NOTE} expects.",
    "src/oars.py is slow. Cache its results.": f"src/oars.py {NOTE} is slow. Cache its results.",
    "`src/oars.py` calls `src/keep.py`": f"`src/oars.py` {NOTE} calls `src/keep.py`",
    "Demos use python serve.py on Fridays": f"Demos use python serve.py {NOTE} on Fridays",
    "Ship once `make sure -j2` is quiet": f"Ship once `make sure -j2` {NOTE} is quiet",
    "Odile keeps her sketches in attic/.": f"Odile keeps her sketches in attic/ {NOTE}.",
}
QUIET = [
    "The entry point is src/keep.py, or keep.py for short",
    "The plan is to add src/sails.py",
    "Choose read/write and/or Node.js",
    "See https://example.com/src/oars.py",
    "The other project has vendor/src/oars.py and /opt/src/oars.py",
    "The server is serve.py",
    "cd tools && python serve.py",
    "The bundle is out/app.js",
    "Each package has an index.ts",
    "Always make sure that `npm run lint` and `make all` pass",
    "We removed src/oars.py in March",
    "src/tides.py was renamed",
    "src/tides.py -> app/tables.py",
    "The old `src/oars.py` had the formula",
    "Deleted files:\n- attic/x.txt\n- src/oars.py",
    "Read docs/guide.md if it exists",
    "Write your findings to attic/x.txt",
]


@pytest.mark.parametrize(("text", "replacement"), MENDED.items())
def test_a_dead_reference_is_respelled_noted_or_goes(root, text, replacement):
    assert [flag.replacement for flag in flags_of(root, text)] == [replacement]


@pytest.mark.parametrize("text", QUIET)
def test_what_history_does_not_show_dead_is_left_alone(root, text):
    assert flags_of(root, text) == []


def test_a_file_that_is_back_on_disk_is_not_dead(root):
    (root / "src/oars.py").write_text("again")
    assert flags_of(root, "See src/oars.py") == []


def test_each_dead_line_of_a_topic_is_mended_and_undone(root):
    folder = root / ".claude/memory"
    folder.mkdir(parents=True)
    (folder / "MEMORY.md").write_text("- [Boats](boats.md) - how boats are modelled\n")
    head = "---\nname: boats\ndescription: how boats are modelled\ntype: project\n---\n"
    old = (
        "Read [the guide](../../docs/guide.md) first.\n\n"
        "- `src/keep.py` saves state\n"
        "- `src/oars.py` rows\n"
        "- `attic/x.txt` lists hulls\n"
        "  - Hulls are measured in feet\n\n"
        "```sh\nnpm run ship\n```\n"
    )
    (folder / "boats.md").write_text(head + old)
    assert [flag.lines for flag in dead_in(folder)] == [(6, 6), (9, 9), (10, 10), (14, 14)]
    gc = approve_all(folder)
    assert (folder / "boats.md").read_text() == head + (
        "Read [the guide](../../help/use.md) first.\n\n"
        "- `src/keep.py` saves state\n"
        f"- `attic/x.txt` {NOTE} lists hulls\n"
        "  - Hulls are measured in feet\n\n"
        f"```sh\nnpm run ship  # ship was removed {DAY}\n```\n"
    )
    gc.undo()
    assert (folder / "boats.md").read_text() == head + old


def test_a_dead_index_line_goes_and_an_unlisted_topic_is_listed(tmp_path):
    folder = tmp_path / "memory"
    folder.mkdir()
    index = "- [Oars](oars.md) - rowing\n- [Sails](sails.md) - rigging\n"
    (folder / "MEMORY.md").write_text(index)
    for name in ("oars", "tides"):
        header = f"---\nname: {name}\ndescription: about {name}\ntype: project\n---\n"
        (folder / f"{name}.md").write_text(f"{header}Mind the {name}.\n")
    before = files_in(folder)
    gc = approve_all(folder)
    listed = "- [Oars](oars.md) - rowing\n- [tides](tides.md) — about tides\n"
    assert {p: p.read_bytes() for p in before} == before | {folder / "MEMORY.md": listed.encode()}
    gc.undo()
    assert {path: path.read_bytes() for path in before} == before


def test_a_dangling_relation_goes_and_an_observation_is_mended(root):
    entity = {"type": "entity", "name": "Ferry", "entityType": "app"}
    lines = [
        entity | {"observations": ["Tides are read in src/tides.py"]},
        {"type": "relation", "from": "Ferry", "to": "Pier", "relationType": "uses"},
    ]
    path, before = root / "memory.jsonl", "\n".join(map(json.dumps, lines))
    path.write_text(before)
    gc = approve_all(path)
    assert json.loads(path.read_text()) == entity | {
        "observations": ["Tides are read in app/tables.py"]
    }
    gc.undo()
    assert path.read_text() == before


def drop_object(root, name):
    id = git(root, "rev-parse", name)
    (root / ".git/objects" / id[:2] / id[2:]).unlink()


def test_a_missing_blob_loses_only_the_renames_that_need_it(root):
    drop_object(root, "HEAD~2:src/tides.py")
    assert flags_of(root, "See lib/a.py")[0].replacement == "See core/lib2/a.py"
    assert flags_of(root, "See src/tides.py")[0].reason.startswith('"src/tides.py" left')


@pytest.mark.parametrize("fault", ["no git", "empty", "damaged", "no tree", "shallow"])
def test_the_scan_goes_on_without_history(root, fault, monkeypatch, capfd):
    assert flags_of(root, "See src/oars.py")
    if fault == "no git":
        monkeypatch.setenv("PATH", str(root / "nowhere"))
    elif fault == "empty":
        shutil.rmtree(root / ".git")
        git(root, "init", "-q")
    elif fault == "damaged":
        (root / ".git/HEAD").write_bytes(b"\xff\0")
    elif fault == "no tree":
        drop_object(root, "HEAD:src")
    else:
        (root / ".git/shallow").write_text(git(root, "rev-parse", "HEAD") + "\n")
    assert flags_of(root, "See src/oars.py") == []
    assert capfd.readouterr() == ("", "")


def test_the_variables_of_a_git_hook_do_not_redirect_it(root, monkeypatch):
    monkeypatch.setenv("GIT_DIR", str(root / "elsewhere"))
    assert flags_of(root, "See src/oars.py")


def test_no_configured_program_runs_and_nothing_is_written(root, tmp_path):
    program, trace = tmp_path / "program", tmp_path / "ran"
    program.write_text(f"#!/bin/sh\ntouch '{trace}'\nexit 1\n")
    program.chmod(0o755)
    (root / ".gitattributes").write_text("* diff=own filter=own\n")
    drop_object(root, "HEAD~2:src/tides.py")
    drop_object(root, "HEAD~2:package.json")
    programs = (
        "core.fsmonitor core.pager pager.diff-tree diff.external diff.own.textconv "
        "diff.own.command filter.own.clean gpg.program remote.origin.uploadpack"
    )
    settings = dict.fromkeys(programs.split(), str(program)) | {
        "log.showSignature": "true",
        "remote.origin.url": str(tmp_path),
        "remote.origin.promisor": "true",
        "protocol.allow": "always",
    }
    for name, value in settings.items():
        git(root, "config", name, value)
    before = files_in(root / ".git")
    assert flags_of(root, f"See src/tides.py and out/app.js, then `npm run ship` or `{program}`")
    assert not trace.exists()
    assert files_in(root / ".git") == before
    git(root, "ls-files")  # Plain git does run it, so the test can fail.
    assert trace.exists()
