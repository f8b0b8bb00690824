"""What a removal does to the rest of a file, and how it is previewed and taken back."""

import random
import subprocess

import pytest
from msgspec.structs import replace

from memgc_core.stores.base import Changes, Removed
from memgc_core.stores.registry import open_store
from tests.stores.files.helpers import contents, find, lay_out, records_of, remove, write

PIECES = [
    *["- item {}", "* item {}", "1. item {}", "  - item {}", "Sentence {}.", "Short {}"] * 2,
    *["# Top {}", "## Part {}", "## Again", "### Detail {}", "**Bold {}**", "Label {}:"],
    *["- Group {}:", "- **Bold {}**", "```\ncode {}\n```", "| a |\n|---|\n| {} |", "> quote {}"],
    *["---", "<!-- note {} -->", "    indented {}", "Setext {}\n===", "@file{}.md"],
]


def random_layout(rng):
    pieces = (rng.choice(PIECES).format(n) + rng.choice(["\n", "\n\n"]) for n in range(9))
    return "Lead.\n\n" * rng.randrange(2) + "".join(pieces)[: rng.choice([None, -1])]


def meanings(records):
    return [(record.place.headings, record.content) for record in records]


def check_layout(store_of, seed):
    rng = random.Random(seed)
    store = store_of(original := random_layout(rng), "notes.md")
    before = records_of(store)
    doomed = [record for record in before if rng.random() < 0.5]
    prepared = write(store, delete=[record.id for record in doomed])
    gone = [record for record in doomed if record.id not in prepared.refused]
    kept = meanings(record for record in before if record not in gone)
    assert [m for m in meanings(records_of(store)) if m in meanings(before)] == kept, original
    # With no receipt, as when the agent has written since.
    write(store, restore=[Removed(record, prepared.saved[record.id]) for record in gone])
    assert sorted(store.path.read_text().split()) == sorted(original.split()), original
    return len(doomed), len(gone), meanings(records_of(store)) == meanings(before)


def test_no_removal_regroups_the_rest_in_random_layouts(store_of):
    results = [check_layout(store_of, seed) for seed in range(150)]
    asked, removed, _ = map(sum, zip(*results, strict=True))
    assert 0.9 * asked < removed < asked


def test_a_removal_that_would_regroup_is_refused_alone(store_of):
    store = store_of("A note.\n\n- x\n\n```\nmake\n```\n\n- y\n- z\n", "notes.md")
    x, y = find(store, "x"), find(store, "y")
    assert write(store, delete=[x.id, y.id]).refused.keys() == {x.id}
    assert store.path.read_text() == "A note.\n\n- x\n\n```\nmake\n```\n\n- z\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("# T\n\n## A\n\n- x\n\n## B\n\n- b\n", "# T\n\n## B\n\n- b\n"),
        ("## A\n- x\n\n## B\n- b\n", "## B\n- b\n"),
        ("## A\n- a\n## B\n### C\n- x\n## D\n- d\n", "## A\n- a\n## D\n- d\n"),
        ("## A\n- x\n### Empty\n## B\n- b\n", "## A\n### Empty\n## B\n- b\n"),
        ("# Title\n\n- x\n", "# Title\n"),
        ("# Day\n\n- a\n\n# Day\n\n## Notes\n\n- x\n", "# Day\n\n- a\n"),
        ("- a\n- Editors:\n  - x\n- b\n", "- a\n- b\n"),
        ("## A\n\n- a\n\n**Never do these:**\n- x\n\n## B\n", "## A\n\n- a\n\n## B\n"),
        ("**Never push to main**\n- x\n", "**Never push to main**\n"),
        ("We use Go. Linters:\n- x\n", "We use Go. Linters:\n"),
        ("# T\n\n---\n\n## A\n- x\n\n---\n\n## B\n- b\n", "# T\n\n---\n\n## B\n- b\n"),
        ("# T\n## A\n<!-- keep sorted -->\n- x\n", "# T\n## A\n<!-- keep sorted -->\n"),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_an_emptied_heading_goes_and_returns_to_its_place(store_of, before, after, newline):
    before, after, since = (t.replace("\n", newline).encode() for t in (before, after, "# Z\nZ.\n"))
    store = store_of(before, "notes.md")
    removed, receipt = remove(store, "x")
    assert store.path.read_bytes() == after
    store.path.write_bytes(after + since)
    write(store, restore=removed, reverts=receipt)
    assert store.path.read_bytes() == before + since


def test_a_heading_returns_once_and_takes_nothing_new_under_it(store_of):
    store = store_of("## A\n- a\n\n## B\n- x\n- y\n", "notes.md")
    (x, y), _ = remove(store, "x", "y")
    store.path.write_text(store.path.read_text() + "- new\n")
    write(store, restore=[y])
    write(store, restore=[x])
    assert store.path.read_text() == "## A\n- a\n- new\n\n## B\n- x\n- y\n"


def test_a_preview_names_the_links_that_would_break_and_creates_nothing(tmp_path):
    files = {
        "MEMORY.md": "- [Figs](figs.md)\n- See [the tools](#old-tools)\n\n## Old tools\n- x\n",
        "figs.md": "Likes figs.\n",
        "diet.md": "---\nname: diet\n---\nNo nuts, but [[figs]].\n",
        "USER.md": "One\n§\nTwo",
    }
    store = open_store(str(lay_out(tmp_path / "memory", files)))
    preview = store.preview(Changes(delete=["figs.md", find(store, "x").id]))
    assert preview.notes == [
        "MEMORY.md:1 still links to the heading 'Old tools'",
        "diet.md:4 still links to figs.md",
    ]
    assert preview.diff.endswith("--- a/figs.md\n+++ /dev/null\n@@ -1,1 +0,0 @@\n-Likes figs.\n")
    assert contents(store.path) == {name: text.encode() for name, text in files.items()}


@pytest.mark.parametrize("seed", range(20))
def test_a_previews_diff_is_the_write(store_of, seed):
    rng = random.Random(seed)
    if seed % 4:
        store = store_of("".join(random_layout(rng) for _ in range(3)), "notes.md")
    else:
        lines = ",\n"[: 1 + seed % 3].join(f'{{"id": "{n}", "content": "t"}}' for n in range(30))
        store = store_of(f"[{lines}]", "m.json")
    edited, *doomed = rng.sample(records_of(store), 3)
    changes = {"update": [replace(edited, content="New")], "delete": [r.id for r in doomed]}
    diff, original = store.preview(Changes(**changes)).diff, store.path.read_bytes()
    write(store, **changes)
    written = store.path.read_bytes()
    store.path.write_bytes(original)
    subprocess.run(["git", "apply"], input=diff.encode(), cwd=store.path.parent, check=True)
    assert store.path.read_bytes() == written
