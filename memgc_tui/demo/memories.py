"""The demo assistant: a JSON store of two users' memories, with times and recalls."""

import json
import zlib
from pathlib import Path
from typing import Any

from memgc_core import JsonAdapter, MemGC

_DAY_MS = 86_400_000

Row = list[Any]
"""Days since it was written, days since it was used, recalls, text, and then any tags."""


def write(script: dict[str, Any], folder: Path, now: int | str | None) -> MemGC:
    path = folder / "memories.json"
    path.write_text("[]", "utf-8")
    gc = MemGC(JsonAdapter(path), now=now)
    today = gc.now()

    def remember(rows: list[Row], user: str = "dana") -> list[str]:
        new = [_record(row, user, today) for row in rows]
        records = json.loads(path.read_text("utf-8")) + new
        path.write_text(json.dumps(records, indent=2, ensure_ascii=False) + "\n", "utf-8")
        return [record["id"] for record in new]

    remember(script["in_use"])
    for past in script["commits"]:
        ids = remember(past["rows"])
        if past["by"] == "prune":
            gc.prune()
        else:
            review, _ = gc.review_in_steps()
            review.prune(review.records[id] for id in ids)
            review.commit()
    for user, rows in script["users"].items():
        remember(rows, user)
    return gc


def _record(row: Row, user: str, today: int) -> dict[str, Any]:
    age, idle, recalls, text, *tags = row
    return {
        "id": f"m_{zlib.crc32(repr(row).encode()) % 16**5:05x}",
        "content": text,
        "createdAt": today - age * _DAY_MS,
        "lastAccessedAt": today - idle * _DAY_MS,
        "accessCount": recalls,
        "tags": tags,
        "metadata": {"user_id": user, "source": "chat"},
    }
