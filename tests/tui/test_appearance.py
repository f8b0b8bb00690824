"""Snapshots. After a deliberate change: `pytest tests/tui/test_appearance.py --snapshot-update`.

The scenes show no reason from the language layer, whose wording has its own tests.
"""

import pytest

from memgc_tui import themes
from memgc_tui.app import ReviewApp
from tests.tui.driving import Person, come_to_rest
from tests.tui.stores import everything

SCENES = {
    "expired": ("4 y n", (120, 36), themes.DARK),
    "cluster-small": ("2 space", (80, 24), themes.DARK),
    "secret-light": ("a 1", (120, 36), themes.LIGHT),
    "commit-small": ("a 1 R c", (80, 24), themes.DARK),
}


@pytest.mark.parametrize("scene", SCENES)
def test_looks(snap_compare, shelf, monkeypatch, scene):
    keys, size, theme = SCENES[scene]
    monkeypatch.setenv("TEXTUAL_THEME", theme.name)
    gc = shelf(*(record for record in everything() if "meat" not in record["id"])).gc()
    gc.store.name = "memories.json"

    async def play(pilot):
        await come_to_rest(pilot)
        await Person(pilot).press(*keys.split())

    assert snap_compare(ReviewApp(gc), terminal_size=size, run_before=play)
