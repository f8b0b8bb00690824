"""One scan's review, with the panes through which a person sees it."""

from collections.abc import Callable
from typing import cast

from memgc_core.analysis.batches import collector_paused
from memgc_core.records import MemoryRecord
from memgc_core.report import Cluster, Contradiction
from memgc_core.review import Review
from memgc_tui.view_model import panes
from memgc_tui.view_model.panes import FindingsPane, Item, MemoriesPane, Pane
from memgc_tui.view_model.search import Query, SearchIndex

MEMBERS_PER_PAGE = 8

Place = tuple[Pane, int | None]


class ViewModel:
    """Building one takes time linear in the store, so that using it does not."""

    def __init__(self, review: Review) -> None:
        self.review = review
        report, records = review.report, list(review.records.values())
        index = SearchIndex(records, review.scoping)
        self.findings = [
            FindingsPane(panes.EXPIRED, report.expired, review, index),
            FindingsPane(panes.DUPLICATES, report.duplicates, review, index),
            FindingsPane(panes.CONTRADICTIONS, report.contradictions, review, index),
            FindingsPane(panes.FLAGS, report.flags, review, index),
        ]
        self.panes: list[Pane] = [
            *self.findings,
            MemoriesPane(records, review, index, self.findings),
        ]
        self.pane = next((pane for pane in self.panes if len(pane)), self.panes[-1])
        self.query = Query()
        self.revealed: str | None = None
        """The id of the one memory whose secrets are shown."""
        self._follow()
        review.prepare()

    def take_over(self, earlier: "ViewModel") -> None:
        """Keep a person's place, filter and orders across a rescan."""
        self.narrow(earlier.query.text)
        for pane, old in zip(self.panes, earlier.panes, strict=True):
            if old.order != pane.order:
                pane.sort(old.order)
            if len(old.items) == len(pane.items):
                pane.cursor.move_to(old.cursor.position)
            if old is earlier.pane and pane.items:
                self.pane = pane

    def narrow(self, text: str) -> None:
        if text.strip() != self.query.text:
            self.query = Query.parse(text)
            for pane in self.panes:
                pane.narrow(self.query)

    def turn_to_matches(self) -> None:
        if self.query.text and not len(self.pane):
            self.pane = next(filter(len, self.panes), self.pane)

    @property
    def selected(self) -> list[Item]:
        return [self.pane[position] for position in self.pane.cursor.selection]

    @property
    def pointer(self) -> int:
        """0 is the proposed survivor. It starts on a duplicate: a held one, if near the top."""
        if (pointer := self.pane.cursor.pointer) is not None:
            return pointer
        if not isinstance(cluster := self.pane.current, Cluster):
            return 0
        members = enumerate(cluster.members[:MEMBERS_PER_PAGE], 1)
        return next((number for number, member in members if not member.safe), 1)

    def point_at(self, pointer: int) -> None:
        item = self.pane.current
        last = len(item.members) if isinstance(item, Cluster) else isinstance(item, Contradiction)
        self.pane.cursor.pointer = max(0, min(pointer, int(last)))

    @property
    def pointed(self) -> MemoryRecord | None:
        """The memory that keys such as pin and edit act on."""
        match item := self.pane.current:
            case None | MemoryRecord():
                return item
            case Cluster():
                return item.members[self.pointer - 1].record if self.pointer else item.survivor
            case Contradiction():
                return (item.older_side, item.newer_side)[self.pointer][0]
            case _:
                return item.record

    def stage(self, step: Callable[[], int]) -> int:
        """Make one call on the review, and note where it was made for `undo`."""
        self.review.bookmark = self.pane, self.pane.current_row
        with collector_paused():
            if changed := step():
                self._follow()
        self.pane.cursor.anchor = None
        return changed

    def undo(self) -> int:
        return self._revisit(self.review.undo)

    def redo(self) -> int:
        return self._revisit(self.review.redo)

    def _revisit(self, travel: Callable[[], list[str]]) -> int:
        with collector_paused():
            if keys := travel():
                self.pane, row = cast("Place", self.review.bookmark)
                self.pane.go_to(row)
                self._follow()
        return len(keys)

    def _follow(self) -> None:
        change = self.review.take_change()
        for pane in self.panes:
            pane.follow(change)
