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
        ({"AGENTS.md": f"1. {RULE}\n1. Clean up\n1. {RULE}\n"}, 0),
        ({"AGENTS.md": f"## Release steps\n- {RULE}\n- Clean up\n- {RULE}\n"}, 0),
        ({"AGENTS.md": f"The API is in Go.\n- {RULE}\n\nThe site is not.\n- {RULE}\n"}, 0),
        ({"AGENTS.md": f"<web>\n\n- {RULE}\n\n</web>\n<api>\n\n- {RULE}\n\n</api>\n"}, 0),
        ({"AGENTS.md": f"- **Web**\n- {RULE}\n- **Api**\n- {RULE}\n"}, 0),
        ({"AGENTS.md": f"### Good\n{RULE}\n### Bad\nUse npm\n### Good\n{RULE}\n"}, 0),
        ({"AGENTS.md": f"- {RULE}\n\n---\n\n- {RULE}\n"}, 0),
        ({"AGENTS.md": f"Which tool?\n\n{RULE}\n\nAnd in CI?\n\n{RULE}\n"}, 0),
        ({"AGENTS.md": f"```\nmake a\n```\n{RULE}\n\nOr\n```\nmake b\n```\n{RULE}\n"}, 0),
        ({"AGENTS.md": "- Pull\n- Then run the tests\n- Merge\n- Then run the tests\n"}, 0),
        ({"MEMORY.md": f"user: {RULE}\n\nassistant: Noted\n\nuser: {RULE}\n"}, 0),
        ({"AGENTS.md": f"{RULE}\n\nKeep commits small.\n\n{RULE}\n"}, 1),
        ({"AGENTS.md": f"- {RULE}\n```\nmake\n```\n* {RULE}\n"}, 1),
        ({"AGENTS.md": f"- {RULE}\n<!-- the API -->\n- {RULE}\n"}, 0),
        ({"AGENTS.md": f"- {RULE}\n- Editors:\n  - Vim\n- {RULE}\n"}, 1),
        ({"AGENTS.md": f"- {RULE}\n", "CLAUDE.md": f"- {RULE}\n"}, 0),
        ({"MEMORY.md": f"- {RULE}\n", "memory/2025-03-04.md": f"- {RULE}\n"}, 0),
        ({"MEMORY.md": f"{RULE}\n§\nLikes tea\n§\n{RULE}.", "MEMORY.md.lock": ""}, 1),
        ({"MEMORY.md": "- [A](a.md)\n- [B](b.md)\n", "a.md": TOPIC % "a", "b.md": TOPIC % "b"}, 0),
        ({"MEMORY.md": "- [Web](a.md)\n- [Api](b.md)\n", "a.md": RULE, "b.md": RULE}, 0),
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
