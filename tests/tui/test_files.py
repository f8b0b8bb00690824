"""Markdown stores: places, groups, the view by file, and the diff before a commit."""

import os

import pytest

from memgc_core import MemGC
from memgc_tui.demo import Demo
from tests.memories import NOW, ago
from tests.tui.driving import reviewing
from tests.tui.stores import PASSWORD, RELEASE, notes


async def test_a_pasted_section_is_one_row_and_one_decision(tmp_path):
    async with reviewing(notes(tmp_path)) as person:
        await person.press("2")
        assert "Duplicates  0/2 decided" in person.sees
        assert "Remove 3 entries" in person.sees
        assert "MEMORY.md:5" in person.sees
        assert "MEMORY.md:16" in person.sees
        await person.press("y")
        await person.commit()
    assert (tmp_path / "MEMORY.md").read_text().count(RELEASE) == 1
    assert (tmp_path / "MEMORY.md").read_text().count("## Releasing") == 1


@pytest.mark.parametrize(
    ("keys", "copies"),
    [
        ("enter j space y", [1, 2, 1]),
        ("y g enter j space", [1, 2, 1]),
        ("right space space y", [1, 1, 1]),
        ("n g y", [1, 1, 1]),
        ("y u j y", [2, 2, 2]),
    ],
)
async def test_a_line_can_be_spared_from_a_group(tmp_path, keys, copies):
    async with reviewing(notes(tmp_path)) as person:
        await person.press("2", *keys.split())
        await person.commit()
    text = (tmp_path / "MEMORY.md").read_text()
    assert [text.count(line) for line in RELEASE.splitlines()] == copies


async def test_the_view_by_file_shows_a_proposal_among_its_neighbours(tmp_path):
    async with reviewing(notes(tmp_path)) as person:
        await person.press("1", "f")
        at = next(n for n, line in enumerate(person.lines) if "▸" in line)
        assert "12 secret" in person.lines[at]
        assert "11 The kiln" in person.lines[at - 1]
        assert "MEMORY.md › Workshop" in person.lines[at - 2]
        await person.press("f")
        assert "Flag 1 of 1" in person.sees


@pytest.mark.parametrize("keys", ["y y y y y y y y y", "Y y", "g v G y y"])
async def test_deciding_in_the_view_by_file_never_reaches_the_context(tmp_path, keys):
    async with reviewing(notes(tmp_path)) as person:
        await person.press("1", "f", *keys.split())
        await person.press("c", "y", "escape")
    text = (tmp_path / "MEMORY.md").read_text()
    assert text.count(RELEASE) == 1
    assert "The kiln" in text
    assert PASSWORD not in text


@pytest.mark.parametrize(("query", "goes"), [("file:user.md", False), ("file:memory.md", True)])
async def test_a_file_filter_reaches_only_what_would_change_in_that_file(tmp_path, query, goes):
    gc = notes(tmp_path)
    (tmp_path / "USER.md").write_text("- Has two greyhounds\n")
    (tmp_path / "AGENTS.md").write_text("- The kiln is in the north shed\n")
    async with reviewing(gc) as person:
        await person.filter(query)
        shown = person.app.session.model.findings[1]
        assert bool(len(shown)) is goes
        await person.filter("file:agents.md")
        assert not len(shown)


async def test_the_preview_shows_a_masked_diff_and_then_the_list(tmp_path):
    async with reviewing(notes(tmp_path), size=(80, 24)) as person:
        await person.press("1", "y", "c")
        assert "-- Staging is at postgres://app:••••••••@" in person.sees
        assert PASSWORD not in person.sees
        await person.press("tab")
        assert "MEMORY.md:12" in person.sees
        await person.press("y", "escape", "h")
        assert "MEMORY.md:12" in person.sees


def topics(folder):
    folder = folder / "memory"
    folder.mkdir()
    bodies = {"kiln": "The kiln is electric. See [the glazes](glazes.md).", "glazes": "Celadon"}
    for name, body in bodies.items():
        front = f"---\nname: {name}\ndescription: All about {name} for the zephyr-{name} job\n---\n"
        (folder / f"{name}.md").write_text(f"{front}{body}\n")
        os.utime(folder / f"{name}.md", (ago(3) / 1000,) * 2)
    (folder / "MEMORY.md").write_text("- [Kiln](kiln.md)\n- [Glazes](glazes.md)\n")
    return MemGC.open(folder, now=NOW)


async def test_a_topic_is_found_by_its_description_and_has_an_age(tmp_path):
    async with reviewing(topics(tmp_path)) as person:
        await person.filter("zephyr-glazes")
        assert "1 shown" in person.sees
        assert "3d old" in person.sees
        assert "expires in" in person.sees


async def test_a_link_that_would_break_stops_a_yes_typed_ahead(tmp_path):
    async with reviewing(topics(tmp_path)) as person:
        await person.filter("zephyr-glazes")
        await person.press("y")
        with person.app.session.lock:  # The check has to wait for it.
            for key in "cy":
                person.app.simulate_key(key)
                await person.pilot.pause(0.05)
        await person.press("j")
        assert any("!" in line and "kiln.md" in line for line in person.lines)
        assert (tmp_path / "memory/glazes.md").exists()
        await person.press("y")
    assert not (tmp_path / "memory/glazes.md").exists()


async def test_the_demo_opens_on_the_project_and_offers_the_assistant(tmp_path):
    async with reviewing(lambda demo: demo.open(tmp_path), demo=True) as person:
        assert "demo project" in person.sees
        await person.press("O", "j", "enter")
        assert "demo assistant" in person.sees
        await person.press("a", "q")
        assert "The demo is a scratch copy" in person.sees


@pytest.mark.parametrize("has_git", [True, False])
def test_the_demo_project_has_real_commits_with_or_without_git(tmp_path, monkeypatch, has_git):
    if not has_git:
        monkeypatch.setenv("PATH", str(tmp_path))
    gc = Demo.PROJECT.open(tmp_path)
    report = gc.scan()
    kinds = {flag.kind for flag in report.flags}

    assert (tmp_path / "tidewatch/.git").exists() is has_git
    assert any(cluster.group for cluster in report.duplicates)
    assert {"secret", "injection", "junk", "routine", "finished", "outdated"} <= kinds
    assert any("gauges/reader.py" in (f.replacement or "") for f in report.flags) is has_git
    assert any(cluster.safe for cluster in report.duplicates)
    assert report.contradictions
    assert not report.problems
    assert [commit.removed for commit in gc.history()] == [1, 1]
    assert len(gc.undo().restored) == 1
