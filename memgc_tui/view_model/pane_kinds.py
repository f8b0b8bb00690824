"""The panes that there are, and the orders in which each can be sorted."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from memgc_tui.view_model.items import Item, memories_in, targets_of
from memgc_tui.view_model.ranking import strength_of


@dataclass(frozen=True)
class PaneKind:
    name: str
    title: str
    orders: dict[str, Callable[[Any], Any] | None]
    """The first is the order of the pane's items, and the only one with headings."""


def _text(item: Item) -> str:
    return memories_in(item)[0].content[:40].casefold()


def _newest(item: Item) -> int:
    return -max(record.asserted_at or 0 for record in memories_in(item))


def _most_recalled(item: Item) -> int:
    return -(memories_in(item)[0].access_count or 0)


def _place(item: Item) -> tuple[object, ...]:
    return targets_of(item)[0].order


FLAGS = PaneKind(
    "flags",
    "Flags",
    {
        "kind": None,
        "strongest": lambda row: -strength_of(row),
        "place": _place,
        "newest": _newest,
        "text": _text,
    },
)
DUPLICATES = PaneKind(
    "duplicates",
    "Duplicates",
    {
        "kind": None,
        "held first": lambda row: row.safe,
        "least similar": strength_of,
        "size": lambda row: -len(memories_in(row)),
        "place": _place,
        "text": _text,
    },
)
CONTRADICTIONS = PaneKind(
    "contradictions",
    "Contradictions",
    {"confidence": None, "newest": _newest, "kind": lambda pair: pair.kind, "text": _text},
)
EXPIRED = PaneKind(
    "expired",
    "Expired",
    {
        "safe first": None,
        "held first": lambda expiry: expiry.safe,
        "survival": lambda expiry: expiry.survival,
        "most recalled": _most_recalled,
        "text": _text,
    },
)
MEMORIES = PaneKind(
    "memories",
    "All",
    {
        "store order": None,
        "newest": lambda record: -(record.asserted_at or 0),
        "most recalled": lambda record: -(record.access_count or 0),
        "longest": lambda record: -len(record.content),
        "text": lambda record: record.content[:40].casefold(),
    },
)
FILES = PaneKind("files", "Files", {"reading order": None})
PANE_KINDS = (FLAGS, DUPLICATES, CONTRADICTIONS, EXPIRED, MEMORIES, FILES)
