"""The demo project: a git repository with an agent's Markdown memory in it."""

import os
import re
import subprocess
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from memgc_core import MemGC, Settings

_DAYS_AGO = re.compile(r"\{-(\d+)\}")


def write(script: dict[str, Any], folder: Path, now: int | str | None) -> MemGC:
    """Play the project's history. Without git, only the findings that need it are missing."""
    root = folder / "tidewatch"
    root.mkdir()
    (root / "MEMORY.md").write_text("# Memory\n", "utf-8")
    gc = MemGC.open(root, Settings(state_dir=str(folder / "state")), now=now)
    today = datetime.fromtimestamp(gc.now() / 1000, UTC)

    def dated(text: str) -> str:
        return _DAYS_AGO.sub(lambda ago: f"{today - timedelta(int(ago[1])):%Y-%m-%d}", text)

    _git(root, today, "init", "--template=")
    for step in script["steps"]:
        for name, text in step.get("append", {}).items():
            path = root / dated(name)
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("a", encoding="utf-8") as file:
                file.write(dated(text))
        for old, new in step.get("move", {}).items():
            os.renames(root / old, root / new)
        for name in step.get("delete", []):
            (root / name).unlink()
        if step.get("prune"):
            gc.prune()
        day = today - timedelta(step["days_ago"])
        _git(root, day, "add", "--all")
        _git(root, day, "commit", "--message", step["message"])
    return gc


def _git(root: Path, day: datetime, *arguments: str) -> None:
    """Without the user's configuration, so that no hook runs and no other repository is touched."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    environment |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    environment |= {"GIT_DIR": str(root / ".git"), "GIT_WORK_TREE": str(root)}
    for role in ("AUTHOR", "COMMITTER"):
        environment[f"GIT_{role}_NAME"] = "Demo"
        environment[f"GIT_{role}_EMAIL"] = "demo@example.com"
        environment[f"GIT_{role}_DATE"] = day.isoformat(timespec="seconds")
    with suppress(OSError):
        subprocess.run(
            ["git", *arguments],
            cwd=root,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=False,
        )
