"""The bundled demo: an assistant's memories of two invented users, dated from today."""

import json
import tomllib
from importlib.resources import files
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from memgc_core.commit.apply import carry_out
from memgc_core.commit.committer import Committer
from memgc_core.commit.plan import Plan, Removal
from memgc_core.engine import MemGC
from memgc_core.flags.relearned import text_key
from memgc_core.records import digest
from memgc_core.scopes import Scoping
from memgc_core.settings import Settings, StoreConfig
from memgc_core.state import State
from memgc_core.state.journal import Commit
from memgc_core.stores.files.json import JsonAdapter
from memgc_core.times import DAY_MS

Row = list[Any]
"""Days since it was written, days since it was used, recalls, text, and then any tags."""


def open_demo(
    folder: Path, settings: Settings | None = None, now: int | str | None = None
) -> MemGC:
    """Write the store and a journal of earlier commits into an empty folder."""
    # The user's own state folder and store options are for their own stores.
    settings = replace(settings or Settings(), state_dir=None, store=StoreConfig())
    script = tomllib.loads(files(__name__).joinpath("memories.toml").read_text("utf-8"))
    path = folder / "memories.json"
    path.write_text("[]", "utf-8")
    gc = MemGC(JsonAdapter(path), settings=settings, now=now)
    today = gc.now()
    records = [_record(row, user, today) for user, rows in script["users"].items() for row in rows]
    records += [_record(row, "dana", today) for past in script["commits"] for row in past["pruned"]]
    records.sort(key=lambda record: record["createdAt"])
    path.write_text(json.dumps(records, indent=2, ensure_ascii=False) + "\n", "utf-8")
    for past in script["commits"]:
        _replay(past, gc, today)
    return gc


def _id(row: Row) -> str:
    return f"m_{digest(repr(row), size=2)}"


def _record(row: Row, user: str, today: int) -> dict[str, Any]:
    age, idle, recalls, text, *tags = row
    return {
        "id": _id(row),
        "content": text,
        "createdAt": today - age * DAY_MS,
        "lastAccessedAt": today - idle * DAY_MS,
        "accessCount": recalls,
        "tags": tags,
        "metadata": {"user_id": user, "source": "chat"},
    }


def _replay(past: dict[str, Any], gc: MemGC, today: int) -> None:
    scoping = Scoping(gc.settings.scope_fields)
    removals = [
        Removal(record, past["kind"], past["reason"])
        for record in gc.store.fetch([_id(row) for row in past["pruned"]]).values()
    ]
    if past["by"] == "review":
        removals = [
            replace(r, forgets=text_key(scoping.key_of(r.record), r.record.content))
            for r in removals
        ]
    before, after = past["health"]
    plan = Plan(removals, health_before=before, health_after=after)
    commit = Commit(past["by"], today - past["days_ago"] * DAY_MS)
    carry_out(plan, commit, Committer(gc.store, State(gc.store, None)), list)
