"""One scan's review, with the panes through which a person sees it."""

from collections.abc import Callable
from typing import cast

from memgc_core import MemoryRecord
from memgc_core.display import location
from memgc_core.engine import collector_paused
from memgc_core.report import Cluster, Contradiction, records_in
from memgc_core.review import Review, key_of
from memgc_tui.view_model import pane_kinds
from memgc_tui.view_model.items import GroupRow, Item, Target, rows_of, targets_of
from memgc_tui.view_model.panes import FilesPane, FindingsPane, MemoriesPane, Pane, Place
from memgc_tui.view_model.ranking import has_strong
from memgc_tui.view_model.search import Query, SearchIndex, file_of
from memgc_tui.view_model.states import UNDECIDED

MEMBERS_PER_PAGE = 8


class ViewModel:
    """Building one takes time linear in the store, so that using it does not."""

    def __init__(self, review: Review) -> None:
        self.review = review
        report, records = review.report, list(review.records.values())
        index = SearchIndex(records, review)
        self.findings = [
            FindingsPane(pane_kinds.FLAGS, rows_of(report.flags), review, index),
            FindingsPane(pane_kinds.DUPLICATES, rows_of(report.duplicates), review, index),
            FindingsPane(pane_kinds.CONTRADICTIONS, report.contradictions, review, index),
            FindingsPane(pane_kinds.EXPIRED, report.expired, review, index),
        ]
        self.panes: list[Pane] = [
            *self.findings,
            MemoriesPane(records, review, index, self.findings),
        ]
        self.files: FilesPane | None = None
        """Only a Markdown store has it."""
        if any(map(file_of, records)):
            self.files = FilesPane(records, review, index, self.findings)
            self.panes.append(self.files)
        self.place_widths = _place_widths(records)
        self.pane = self._before_files = self._first_pane()
        self._visited = {self.pane}
        self.query = Query()
        self.revealed: str | None = None
        """The id of the one memory whose secrets are shown."""
        self._follow()
        review.prepare()

    def _first_pane(self) -> Pane:
        """The first with a strong finding, or else with any row."""
        strong = (pane for pane in self.findings if has_strong(pane.proposals))
        return next(strong, None) or next(filter(len, self.panes), self.panes[-1])

    def take_over(self, earlier: "ViewModel") -> None:
        """Keep a person's place, filter and orders across a rescan."""
        self.narrow(earlier.query.text)
        for pane, old in zip(self.panes, earlier.panes, strict=False):
            if old.order != pane.order:
                pane.sort(old.order)
            if len(old.items) == len(pane.items):
                pane.cursor.move_to(old.cursor.position)
            if old is earlier.pane and pane.items:
                self.pane = pane

    def go_on_from(self, earlier: "ViewModel") -> None:
        """Replace a model of the same records unnoticed: the same decisions, rows and undo."""
        self.review.take_over(earlier.review)
        self._follow()
        self.take_over(earlier)
        own = dict(zip(earlier.panes, self.panes, strict=True))
        for old, pane in own.items():
            if pane.go_to(self._own_place(old.place)[1]):
                pane.cursor.pointer = old.cursor.pointer
        self._before_files, self.revealed = own[earlier._before_files], earlier.revealed
        self._visited = {own[pane] for pane in earlier._visited}
        self.pane = own[earlier.pane]

    def _own_place(self, place: Place) -> tuple[Pane, int | None]:
        """The same place here, if it is one in the model from which this went on."""
        own = next(own for own in self.panes if own.kind is place.kind)
        if own.items is place.items or place.row is None:
            return own, place.row
        wanted = _name_of(place.items[place.row])
        rows = (number for number, item in enumerate(own.items) if _name_of(item) == wanted)
        return own, next(rows, None)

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

    def turn_to(self, pane: Pane) -> None:
        """On the first visit, the cursor passes over rows that are already decided."""
        self.pane.cursor.anchor, self.pane = None, pane
        if pane not in self._visited and isinstance(pane, FindingsPane):
            self._visited.add(pane)
            if pane.current and pane.state_at(pane.cursor.position) not in UNDECIDED:
                pane.cursor.move_to(pane.next_undecided(1) or pane.cursor.position)

    def toggle_files(self) -> None:
        """Go to the pointed memory's place in its file, or back to the pane from before."""
        self.pane.cursor.anchor = None
        if self.files is None or self.pane is self.files:
            self.pane = self._before_files
            return
        if (target := self.target) and not self.files.go_to(self.files.row_of(target)):
            self.files.cursor.move_to(0)
        self._before_files, self.pane = self.pane, self.files

    @property
    def pointer(self) -> int:
        """Which of the row's memories the keys act on. In a cluster, 0 is the survivor.

        There it starts on a duplicate: the row's own in a file, or else a held one near the top.
        """
        if (pointer := self.pane.cursor.pointer) is not None:
            return pointer
        if not isinstance(cluster := self.pane.current, Cluster):
            return 0
        if self.pane is self.files:
            own = self.pane.target_at(self.pane.cursor.position).record
            return [record.id for record in records_in(cluster)].index(own.id)
        members = enumerate(cluster.members[:MEMBERS_PER_PAGE], 1)
        return next((number for number, member in members if not member.safe), 1)

    def point_at(self, pointer: int) -> None:
        match item := self.pane.current:
            case GroupRow():
                last = len(item.targets) - 1
            case Cluster():
                last = len(item.members)
            case _:
                last = int(isinstance(item, Contradiction))
        self.pane.cursor.pointer = max(0, min(pointer, last))

    @property
    def target(self) -> Target | None:
        """What keys such as pin and edit act on."""
        match item := self.pane.current:
            case None:
                return None
            case Cluster():
                record = item.members[self.pointer - 1].record if self.pointer else item.survivor
                return Target(record, None, item)
            case Contradiction():
                return Target((item.older_side, item.newer_side)[self.pointer][0], None, item)
            case _:
                return targets_of(item)[self.pointer]

    @property
    def pointed(self) -> MemoryRecord | None:
        return target.record if (target := self.target) else None

    def stage(self, step: Callable[[], int]) -> int:
        """Make one call on the review, and note where it was made for `undo`."""
        self.review.bookmark = self.pane.place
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
                self.pane, row = self._own_place(cast("Place", self.review.bookmark))
                self.pane.go_to(row)
                self._follow()
        return len(keys)

    def _follow(self) -> None:
        change = self.review.take_change()
        for pane in self.panes:
            pane.follow(change)


def _name_of(item: Item) -> object:
    """What a row is about, which stays the same when its cluster gains a member."""
    target = targets_of(item)[0]
    return target.record.id, target.finding and key_of(target.finding)


def _place_widths(records: list[MemoryRecord]) -> tuple[int, int]:
    """The longest "file:line", or else entity's name, with its folders and without them."""
    names = {location(r) or r.scope for r in records if r.place or r.scope} or {""}
    return max(map(len, names)), max(len(name.rpartition("/")[2]) for name in names)
