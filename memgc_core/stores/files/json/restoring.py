"""Deciding where each removed item goes back, and under which id."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

import msgspec
from msgspec.structs import replace

from memgc_core.stores.base import Removed
from memgc_core.stores.files.journaled import unpack
from memgc_core.stores.files.json.groups import Group, Owner, Route
from memgc_core.stores.files.json.rebuilding import Rebuilder, SavedItem
from memgc_core.stores.files.json.syntax import locate_object
from memgc_core.stores.files.json.updating import RecordEditor
from memgc_core.stores.files.store import Draft
from memgc_core.stores.files.text import TextFile
from memgc_core.stores.ids import ReusedIds


class Restoring:
    """Sorts items into the groups that are still there, and a rebuilder for those that are not."""

    def __init__(
        self, file: TextFile, groups: Sequence[Group], ids: ReusedIds, writer: RecordEditor
    ) -> None:
        self._file, self._groups, self._ids, self._writer = file, groups, ids, writer
        self.by_group: dict[int, list[SavedItem]] = defaultdict(list)
        self._keys = {(g.spot.path, key) for g in groups for key in g.keys or ()}
        self._numbers = defaultdict(list)
        for number, group in enumerate(groups):
            self._numbers[group.spot.path, group.keys is None, group.is_lines].append(number)
        self.needs_rebuilding = False

    @cached_property
    def rebuilder(self) -> Rebuilder:
        self.needs_rebuilding = True
        return Rebuilder(self._file)

    def add(self, removed: Removed, draft: Draft) -> None:
        record, item = removed.record, unpack(removed.saved, SavedItem)
        if self._ids.is_back(record):
            return
        new_id = None
        if (item.path, item.key) in self._keys or self._ids.is_reused(record):
            new_id = self._ids.fresh(record.lasting_id)
            item = self._with_id(item, record.lasting_id, new_id)
        if numbers := self._numbers.get((item.path, item.key is None, item.is_line)):
            # Owners can share a name, as two pets of one user do. The most alike is the one.
            best = max(numbers, key=lambda n: _likeness(self._groups[n].spot.route, item.route))
            self.by_group[best].append(item)
        elif reason := self.rebuilder.add(item):
            draft.refused[record.id] = reason
            return
        self._ids.add(record)
        if item.key is not None:
            self._keys.add((item.path, item.key))
        if new_id:
            draft.renamed[record.id] = new_id

    def _with_id(self, item: SavedItem, old: str, new: str) -> SavedItem:
        if item.key is None:
            return replace(item, text=self._writer.with_id(item.text, new))
        member = locate_object(b"{%s}" % item.text, 0, len(item.text) + 2)
        value = self._writer.with_id(item.text[member.value_starts[0] - 1 :], new)
        is_free = item.key != old and (item.path, item.key) not in self._keys
        key = item.key if is_free else new
        return replace(item, key=key, text=msgspec.json.encode(key) + b": " + value)


def _likeness(one: Route, other: Route) -> int:
    pairs = zip(one, other, strict=False)
    owners = ((a, b) for a, b in pairs if isinstance(a, Owner) and isinstance(b, Owner))
    return sum(len(set(a.fields) & set(b.fields)) for a, b in owners)
