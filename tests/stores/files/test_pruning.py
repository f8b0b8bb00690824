"""What a default prune makes of the records that the file stores give it."""

import json

import pytest

from memgc_core import MemGC
from memgc_core.stores.registry import open_store
from tests.stores.files.helpers import contents, lay_out

RULE = "Use pnpm for installs"
TOPIC = f"---\nname: %s\ndescription: Tooling\ntype: project\n---\n{RULE}\n"


@pytest.mark.parametrize(
    ("files", "count"),
    [
        ({"AGENTS.md": f"## Web\n- {RULE}\n- {RULE}.\n"}, 1),
        ({"AGENTS.md": f"## Web\n- {RULE}\n## Api\n- {RULE}\n"}, 0),
        ({"AGENTS.md": f"Always:\n- {RULE}\n\nNever:\n- {RULE}\n"}, 0),
        ({"AGENTS.md": f"- {RULE}\n- {RULE}\n  - except in CI\n"}, 0),
        ({"AGENTS.md": f"1. {RULE}\n2. Clean up\n3. {RULE}\n"}, 0),
        ({"AGENTS.md": f"- {RULE}\n", "CLAUDE.md": f"- {RULE}\n"}, 0),
        ({"MEMORY.md": f"- {RULE}\n", "memory/2025-03-04.md": f"- {RULE}\n"}, 0),
        ({"MEMORY.md": f"{RULE}\n§\nLikes tea\n§\n{RULE}.", "MEMORY.md.lock": ""}, 1),
        ({"MEMORY.md": "- [A](a.md)\n- [B](b.md)\n", "a.md": TOPIC % "a", "b.md": TOPIC % "b"}, 1),
        ({"m.json": json.dumps([RULE] * 3)}, 2),
        ({"m.json": json.dumps([{"text": RULE, "hits": n} for n in (1, 2, 3)], indent=1)}, 2),
        ({"m.json": json.dumps({"dana": [RULE], "eli": [RULE]})}, 0),
        ({"m.json": json.dumps([{"key": key, "value": RULE} for key in "xy"])}, 0),
        ({"m.json": json.dumps([{"text": RULE, "date": f"2025-03-0{n}"} for n in (1, 2)])}, 0),
    ],
)
def test_only_true_repeats_go_and_undo_gives_the_same_bytes(tmp_path, files, count):
    folder = lay_out(tmp_path / "store", files)
    before = contents(folder)
    location = folder / "m.json" if "m.json" in files else folder
    gc = MemGC(open_store(str(location)), now="2025-03-05", state_dir=tmp_path / "state")
    assert len(gc.prune().pruned) == count
    if count:
        assert contents(folder) != before
        assert gc.undo().skipped == []
    assert contents(folder) == before
