import os

import pytest

from memgc_core import MemGC
from tests.memories import NOW, ago


@pytest.mark.parametrize("name", ["MEMORY.md", "CLAUDE.md"])
@pytest.mark.parametrize(("days", "flagged"), [(3, []), (40, ["Repaint the gate"])])
def test_undated_next_steps_are_finished_once_their_file_is_old(tmp_path, name, days, flagged):
    path = tmp_path / name
    path.write_text("# Yard\n\n- The gate is oak\n\n## Next steps\n\n- Repaint the gate\n")
    os.utime(path, (ago(days) / 1000,) * 2)
    assert [flag.record.content for flag in MemGC.open(path, now=NOW).scan().flags] == flagged
