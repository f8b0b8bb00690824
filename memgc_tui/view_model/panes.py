"""The five lists: four kinds of finding, and all memories."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import or_
from typing import Any

from memgc_core.records import MemoryRecord
from memgc_core.report import Cluster, Contradiction, Expiry, Finding, Hold, records_in
from memgc_core.review import Change, Review
from memgc_core.review.decision import kind_of
from memgc_tui.view_model.cursor import Cursor
from memgc_tui.view_model.search import Query, SearchIndex, facets
from memgc_tui.view_model.states import STATE_OF_EFFECT, UNDECIDED, State, state_of

Item = Finding | MemoryRecord
SortKey = Callable[[Any], Any]


@dataclass(frozen=True)
class PaneKind:
    name: str
    title: str
    orders: dict[str, SortKey | None]
    """The first is the report's own order."""


def _text(item: Item) -> str:
    return memories_in(item)[0].content[:40].casefold()


EXPIRED = PaneKind(
    "expired",
    "Expired",
    {
        "survival": None,
        "held first": lambda f: f.safe,
        "most recalled": lambda f: -(f.record.access_count or 0),
        "text": _text,
    },
)
DUPLICATES = PaneKind(
    "duplicates",
    "Duplicates",
    {
        "size": None,
        "held first": lambda f: f.safe,
        "least similar": lambda f: min(member.similarity for member in f.members),
        "text": _text,
    },
)
CONTRADICTIONS = PaneKind(
    "contradictions",
    "Contradictions",
    {
        "confidence": None,
        "newest": lambda f: -(f.newer_side[0].asserted_at or 0),
        "kind": lambda f: f.kind,
        "text": _text,
    },
)
FLAGS = PaneKind(
    "flags",
    "Flags",
    {"kind": None, "newest": lambda f: -(f.record.asserted_at or 0), "text": _text},
)
MEMORIES = PaneKind(
    "memories",
    "All",
    {
        "store order": None,
        "newest": lambda r: -(r.asserted_at or 0),
        "most recalled": lambda r: -(r.access_count or 0),
        "longest": lambda r: -len(r.content),
        "text": lambda r: r.content[:40].casefold(),
    },
)
PANE_KINDS = (EXPIRED, DUPLICATES, CONTRADICTIONS, FLAGS, MEMORIES)


def memories_in(item: Item) -> tuple[MemoryRecord, ...]:
    return (item,) if isinstance(item, MemoryRecord) else records_in(item)


class Pane:
    """A *row* is an index into `items`, and a *position* one into the rows now shown."""

    def __init__(self, kind: PaneKind, items: Sequence[Item], review: Review) -> None:
        self.kind, self.items, self.review = kind, items, review
        self.order = next(iter(kind.orders))
        self.cursor = Cursor(self)
        self.revision = 0
        """Rises whenever a row may look different."""
        self._sorted = list(range(len(items)))
        self._shown = self._sorted
        self._query = Query()
        self._texts: list[str] = []
        self._facets: list[str] = []
        self._holds: list[Hold] = []

    def __len__(self) -> int:
        return len(self._shown)

    def __getitem__(self, position: int) -> Item:
        return self.items[self._shown[position]]

    @property
    def current(self) -> Item | None:
        return self[self.cursor.position] if self._shown else None

    @property
    def current_row(self) -> int | None:
        return self._shown[self.cursor.position] if self._shown else None

    def state_at(self, position: int) -> State:
        return self._state(self._shown[position])

    def holds_at(self, position: int) -> Hold:
        """Every reason for which an expiry, or some member of a cluster, is held."""
        return self._holds[self._shown[position]]

    def in_states(self, states: frozenset[State]) -> list[Item]:
        """The shown items that are in one of these states."""
        return [self.items[row] for row in self._shown if self._state(row) in states]

    def next_undecided(self, step: int) -> int | None:
        positions = range(self.cursor.position + step, len(self) if step > 0 else -1, step)
        return next((p for p in positions if self._state(self._shown[p]) in UNDECIDED), None)

    def go_to(self, row: int | None) -> bool:
        """Put the cursor on a row, if it is shown."""
        try:
            self.cursor.move_to(self._shown.index(-1 if row is None else row))
        except ValueError:
            return False
        return True

    def narrow(self, query: Query) -> None:
        row, self._query = self.current_row, query
        self.revision += 1
        self._shown = query.matching(self._sorted, self._texts, self._facets)
        if query.decided is not None:
            rows = self._shown
            self._shown = [r for r in rows if (self._state(r) in UNDECIDED) != query.decided]
        self.cursor = Cursor(self)
        self.go_to(row)

    def sort(self, order: str) -> None:
        self.order, self._sorted = order, list(range(len(self.items)))
        if key := self.kind.orders[order]:
            self._sorted.sort(key=list(map(key, self.items)).__getitem__)
        self.narrow(self._query)
        self.cursor.move_to(0)

    def follow(self, change: Change) -> None:
        """Catch up with decisions."""
        self.revision += 1

    def _state(self, row: int) -> State:
        raise NotImplementedError


class FindingsPane(Pane):
    def __init__(
        self, kind: PaneKind, findings: Sequence[Finding], review: Review, index: SearchIndex
    ) -> None:
        super().__init__(kind, findings, review)
        self.decided = 0
        self._findings = findings
        self._states = [State.OPEN] * len(findings)
        self._holds = list(map(_holds_of, findings))
        self._own = list(map(_facets_of, findings))
        self._keys = list(map(review.key_of, findings))
        self._rows_with_id: dict[str, list[int]] = {}
        self._rows_with_key: dict[str, list[int]] = {}
        self._ids: set[str] = set()
        for row, finding in enumerate(findings):
            ids = [record.id for record in records_in(finding)]
            self._ids.update(ids)
            # A row of one memory shows that memory's effect; a cluster or pair, its own decision's.
            if len(ids) == 1:
                self._rows_with_id.setdefault(ids[0], []).append(row)
            else:
                self._rows_with_key.setdefault(self._keys[row], []).append(row)
            self._texts.append("\n".join(map(index.texts.__getitem__, ids)))
            self._facets.append("".join({index.facets[id] for id in ids}) + self._own[row])

    def facets_by_memory(self) -> Iterator[tuple[str, str]]:
        rows = zip(self._findings, self._own, strict=True)
        return ((record.id, own) for finding, own in rows for record in records_in(finding))

    def follow(self, change: Change) -> None:
        with_id, with_key = self._rows_with_id, self._rows_with_key
        rows = [row for id in change.ids & with_id.keys() for row in with_id[id]]
        rows += [row for key in change.keys & with_key.keys() for row in with_key[key]]
        review, decisions, states = self.review, self.review.decisions, self._states
        # In order, which is quicker as neighbouring rows lie together in memory.
        for row in sorted(rows):
            state = state_of(self._findings[row], decisions.get(self._keys[row]), review)
            self.decided += (states[row] in UNDECIDED) - (state in UNDECIDED)
            states[row] = state
        if not self._ids.isdisjoint(change.ids):
            self.revision += 1

    def _state(self, row: int) -> State:
        return self._states[row]


class MemoriesPane(Pane):
    def __init__(
        self,
        records: list[MemoryRecord],
        review: Review,
        index: SearchIndex,
        findings: Iterable[FindingsPane],
    ) -> None:
        super().__init__(MEMORIES, records, review)
        self._records = records
        self._texts = list(index.texts.values())
        found = dict(index.facets)
        for id, more in (pair for pane in findings for pair in pane.facets_by_memory()):
            if more not in found[id]:
                found[id] += more
        for record in filter(review.is_pinned, records):
            found[record.id] += facets("is", ["pinned"])
        self._facets = list(found.values())

    def _state(self, row: int) -> State:
        return STATE_OF_EFFECT[self.review.effect_on(self._records[row].id)]


def _holds_of(finding: Finding) -> Hold:
    if isinstance(finding, Cluster):
        return reduce(or_, {member.hold for member in finding.members})
    return finding.hold if isinstance(finding, Expiry) else Hold.NONE


def _facets_of(finding: Finding) -> str:
    kinds = [kind_of(finding), *([finding.kind] if isinstance(finding, Contradiction) else [])]
    return facets("kind", kinds) + facets("is", ["safe" if finding.safe else "held"])
