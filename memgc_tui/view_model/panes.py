"""The lists: four of findings, one of all memories, and one of the files with both."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import groupby
from typing import NamedTuple

from memgc_core import MemoryRecord
from memgc_core.report import Contradiction, Expiry, Flag, reading_order
from memgc_core.review import Change, Effect, Review, kind_of
from memgc_tui.view_model import pane_kinds
from memgc_tui.view_model.cursor import Cursor
from memgc_tui.view_model.items import (
    GroupRow,
    Item,
    Proposal,
    Target,
    findings_in,
    memories_in,
    targets_of,
)
from memgc_tui.view_model.ranking import ranked
from memgc_tui.view_model.search import Entries, Query, SearchIndex, facets, file_of
from memgc_tui.view_model.states import (
    STATE_OF_EFFECT,
    UNDECIDED,
    State,
    state_of,
    state_of_group,
)


class Place(NamedTuple):
    """A row of a pane. It does not hold the pane, so that a review can keep it with no cycle."""

    kind: pane_kinds.PaneKind
    items: Sequence[Item]
    row: int | None


class Pane:
    """A *row* is an index into `items`, and a *position* one into the rows now shown."""

    def __init__(self, kind: pane_kinds.PaneKind, items: Sequence[Item], review: Review) -> None:
        self.kind, self.items, self.review = kind, items, review
        self.order = next(iter(kind.orders))
        self.revision = 0
        """Rises whenever a row may look different."""
        self._sorted = list(range(len(items)))
        self._shown = self._sorted
        self.cursor = Cursor(self._shown)
        self._query = Query()
        self._entries = Entries()
        self._headings: list[str] = []
        """For each row, the heading that it stands under; empty for a pane with none."""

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

    @property
    def place(self) -> Place:
        return Place(self.kind, self.items, self.current_row)

    @cached_property
    def sections(self) -> list[tuple[int, str, int]]:
        """Each run of shown rows under one heading: its first position, heading and length."""
        sections, start = [], 0
        if self._headings and self.kind.orders[self.order] is None:
            for heading, run in groupby(map(self._headings.__getitem__, self._shown)):
                sections.append((start, heading, length := len(list(run))))
                start += length
        return sections

    def state_at(self, position: int) -> State:
        return self._state(self._shown[position])

    def target_at(self, position: int) -> Target:
        """The memory, or the part of one, whose place and text the row shows."""
        return targets_of(self[position])[0]

    def in_states(self, states: frozenset[State]) -> list[Item]:
        """The shown items that a bulk decision reaches, and that are in one of these states."""
        return [self.items[row] for row in self._shown if self._waits(row, states)]

    def next_undecided(self, step: int) -> int | None:
        positions = range(self.cursor.position + step, len(self) if step > 0 else -1, step)
        return next((p for p in positions if self._waits(self._shown[p], UNDECIDED)), None)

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
        self._shown = query.matching(self._sorted, self._entries)
        if query.decided is not None:
            states = frozenset(State) - UNDECIDED if query.decided else UNDECIDED
            self._shown = [row for row in self._shown if self._waits(row, states)]
        vars(self).pop("sections", None)
        self.cursor = Cursor(self._shown)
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

    def _waits(self, row: int, states: frozenset[State]) -> bool:
        return self._state(row) in states


class FindingsPane(Pane):
    def __init__(
        self,
        kind: pane_kinds.PaneKind,
        proposals: Sequence[Proposal],
        review: Review,
        index: SearchIndex,
    ) -> None:
        self.proposals, self._kinds = ranked(proposals)
        super().__init__(kind, self.proposals, review)
        self.decided = 0
        self._states = [State.OPEN] * len(proposals)
        self._headings = [] if kind is pane_kinds.CONTRADICTIONS else self._kinds
        self._own = list(map(_facets_of, self.proposals, self._kinds))
        self._keys = [""] * len(proposals)
        self._rows_with_id: dict[str, list[int]] = {}
        self._rows_with_key: dict[str, list[int]] = {}
        self._ids: set[str] = set()
        for row, proposal in enumerate(self.proposals):
            self._index(row, proposal, index)

    def of_current_kind(self, states: frozenset[State]) -> tuple[str, list[Item]]:
        """The kind of the row under the cursor, and the shown rows of it in these states."""
        kind = self._kinds[self._shown[self.cursor.position]]
        rows = (row for row in self._shown if self._kinds[row] == kind)
        return kind, [self.items[row] for row in rows if self._states[row] in states]

    def with_facets(self) -> Iterator[tuple[Proposal, str]]:
        return zip(self.proposals, self._own, strict=True)

    def follow(self, change: Change) -> None:
        with_id, with_key = self._rows_with_id, self._rows_with_key
        rows = {row for id in change.ids & with_id.keys() for row in with_id[id]}
        rows |= {row for key in change.keys & with_key.keys() for row in with_key[key]}
        review, decisions, states = self.review, self.review.decisions, self._states
        # In order, which is quicker as neighbouring rows lie together in memory.
        for row in sorted(rows):
            if isinstance(item := self.proposals[row], GroupRow):
                parts = (state_of(f, review.decision_on(f), review) for f in item.findings)
                state = state_of_group(parts)
            else:
                state = state_of(item, decisions.get(self._keys[row]), review)
            self.decided += (states[row] in UNDECIDED) - (state in UNDECIDED)
            states[row] = state
        if rows or not self._ids.isdisjoint(change.ids):
            self.revision += 1

    def _index(self, row: int, proposal: Proposal, index: SearchIndex) -> None:
        entries = self._entries
        for finding in findings_in([proposal]):
            self._keys[row] = key = self.review.key_of(finding)
            if not isinstance(finding, Expiry):
                self._rows_with_key.setdefault(key, []).append(row)
        targets = targets_of(proposal)
        for target in targets:
            self._rows_with_id.setdefault(target.record.id, []).append(row)
        records = memories_in(proposal)
        ids = {record.id: None for record in records}
        self._ids.update(ids)
        title = [proposal.title.casefold()] if isinstance(proposal, GroupRow) else []
        entries.texts.append("\n".join([*map(index.texts.__getitem__, ids), *title]))
        entries.facets.append("".join({index.facets[id] for id in ids}) + self._own[row])
        # A survivor's file does not count, or a filter on it would prune from other files.
        if not isinstance(proposal, Contradiction):
            records = [target.record for target in targets]
        entries.files.append("\n".join(set(map(file_of, records))))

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
        super().__init__(pane_kinds.MEMORIES, records, review)
        self._records = records
        found = dict(index.facets)
        for proposal, more in (pair for pane in findings for pair in pane.with_facets()):
            for record in memories_in(proposal):
                if more not in found[record.id]:
                    found[record.id] += more
        for record in filter(review.is_pinned, records):
            found[record.id] += facets("is", ["pinned"])
        files = list(map(file_of, records))
        self._entries = Entries(list(index.texts.values()), list(found.values()), files)

    def _state(self, row: int) -> State:
        return STATE_OF_EFFECT[self.review.effect_on(self._records[row].id)]


class FilesPane(Pane):
    """Markdown files in reading order. A proposal stands in the place of the memory it is about.

    The other memories are its context: a bulk decision, or a key held down, never reaches them.
    """

    def __init__(
        self,
        records: list[MemoryRecord],
        review: Review,
        index: SearchIndex,
        findings: Iterable[FindingsPane],
    ) -> None:
        proposed = [
            (target, own)
            for pane in findings
            for proposal, own in pane.with_facets()
            for target in targets_of(proposal)
        ]
        ids = {target.record.id for target, _ in proposed}
        rows = proposed + [(Target(record), "") for record in records if record.id not in ids]
        rows.sort(key=lambda row: row[0].order)
        self._targets = [target for target, _ in rows]
        super().__init__(pane_kinds.FILES, [t.finding or t.record for t in self._targets], review)
        self.file_count = len(set(map(file_of, records)))
        for (record, _, _), own in rows:
            self._entries.texts.append(index.texts[record.id])
            self._entries.facets.append(index.facets[record.id] + own)
            self._entries.files.append(file_of(record))
            path = record.place.path if record.place else ""
            self._headings.append(f"{path} › {record.context}" if record.context else path)

    def target_at(self, position: int) -> Target:
        return self._targets[self._shown[position]]

    def row_of(self, target: Target) -> int | None:
        """The row of this finding, or failing that the first one of its memory."""
        place, key = reading_order(target.record), lambda own: reading_order(own.record)
        first, end = (find(self._targets, place, key=key) for find in (bisect_left, bisect_right))
        rows = range(first, end)
        exact = (row for row in rows if self._targets[row].finding is target.finding)
        return next(exact, rows[0] if rows else None)

    def _state(self, row: int) -> State:
        return state_of_target(self._targets[row], self.review)

    def _waits(self, row: int, states: frozenset[State]) -> bool:
        return self._targets[row].finding is not None and self._state(row) in states


def state_of_target(target: Target, review: Review) -> State:
    """Where one line of a finding stands, whatever becomes of the finding's other lines."""
    finding = target.finding
    if isinstance(finding, (Expiry, Flag)):
        return state_of(finding, review.decision_on(finding), review)
    effect = review.effect_on(target.record.id)
    if finding is None or effect in (Effect.PRUNE, Effect.BLOCKED, Effect.PIN):
        return STATE_OF_EFFECT[effect]
    if (decision := review.decision_on(finding)) is None:
        return State.OPEN
    stays = (*decision.keep, decision.chosen if decision.answer == "approve" else None)
    return State.KEEP if any(r and r.id == target.record.id for r in stays) else State.OPEN


def _facets_of(proposal: Proposal, kind: str) -> str:
    finding = proposal.findings[0] if isinstance(proposal, GroupRow) else proposal
    own_kind = finding.kind if isinstance(finding, Contradiction) else kind
    return _facets(kind_of(finding), own_kind, proposal.safe)


@cache
def _facets(kind: str, own_kind: str, is_safe: bool) -> str:
    kinds = [kind, *own_kind.split(", ")]
    return facets("kind", kinds) + facets("is", ["safe" if is_safe else "held"])
