"""The bundled demos: scratch stores of invented text, dated from today.

Their past commits are real: each is made by the engine while the store is being written.
"""

import tomllib
from enum import Enum
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from memgc_core import MemGC, Settings


class Demo(Enum):
    PROJECT = "demo project"
    MEMORIES = "demo assistant"

    def open(
        self, folder: Path, settings: "Settings | None" = None, now: int | str | None = None
    ) -> "MemGC":
        """Write the store into an empty folder. It runs scans, so call it from a job."""
        from msgspec.structs import replace

        from memgc_core import Settings, StoreConfig
        from memgc_tui.demo import memories, project

        module, name = (project, "project") if self is Demo.PROJECT else (memories, "memories")
        script = tomllib.loads(files(__name__).joinpath(f"{name}.toml").read_text("utf-8"))
        gc: MemGC = module.write(script, folder, now)
        gc.store.name = self.value
        # The user's own state folder and store options are for their own stores.
        own = replace(settings or Settings(), state_dir=None, store=StoreConfig())
        return gc.with_settings(replace(own, state_dir=gc.settings.state_dir))
