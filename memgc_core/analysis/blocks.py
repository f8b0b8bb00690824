"""Sections, files and entities pasted twice. Each is one decision, which leaves one copy whole."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from itertools import product
from typing import NamedTuple

from msgspec.structs import replace

from memgc_core.analysis.clustering import Group as Lookalikes
from memgc_core.analysis.clustering import Likeness, Match
from memgc_core.analysis.statements import Statements
from memgc_core.analysis.table import Table
from memgc_core.display import counted, location
from memgc_core.report import Cluster, Group

_SHORTEST = 3
"""In entries, unless the block is a whole passage."""
_WIDEST_GAP = 2
"""How many entries in a row a copy may have added, dropped or changed."""
_SKIPS = sorted(product(range(_WIDEST_GAP + 1), repeat=2), key=sum)


class Paste(NamedTuple):
    """Record indexes, in the order of their files."""

    original: list[int]
    copy: list[int]
    """Both run from the first entry that they share to the last."""
    pairs: dict[int, int]
    """For an entry of the copy, the one in the original that says the same."""

    def flipped(self) -> "Paste":
        return Paste(self.copy, self.original, {b: a for a, b in self.pairs.items()})


class Blocks:
    def __init__(self, table: Table, statements: Statements) -> None:
        self._table, self._statement_of = table, statements.of_record.item
        self._places = {i: r.place for i, r in enumerate(table.records) if r.place}
        self._passage_sizes = Counter(map(self._passage_of, self._places))
        found = list(self._find())
        uses = Counter(index for paste in found for index in paste.original)
        self._pastes = []
        for paste in found:
            may_flip = all(uses[index] == 1 for index in paste.original)
            self._pastes.append(
                paste.flipped() if may_flip and self._prefers_copy(paste) else paste
            )

    def rearranged(self, groups: list[Lookalikes]) -> list[Lookalikes]:
        """The groups, with each pasted entry under its own original, which is no member of any."""
        if not self._pastes:
            return groups
        copies: defaultdict[int, list[int]] = defaultdict(list)
        for paste in self._pastes:
            for copy, original in paste.pairs.items():
                if not self._table.pinned[copy]:
                    copies[original].append(copy)
        paired = {*copies, *(copy for found in copies.values() for copy in found)}
        untouchable = paired.union(*(paste.original for paste in self._pastes))
        rearranged = [
            Lookalikes(original, dict.fromkeys(found, Match(Likeness.COPY)))
            for original, found in copies.items()
        ]
        for group in (group for group in groups if group.survivor not in paired):
            members = {i: match for i, match in group.members.items() if i not in untouchable}
            rearranged.append(group._replace(members=members))
        return rearranged

    def originals(self) -> set[int]:
        """The entries of the copies that stay. Their clusters hold only what was pasted."""
        return {index for paste in self._pastes for index in paste.original}

    def grouped(self, clusters: list[Cluster]) -> list[Cluster]:
        """The clusters, with one `Group` for those of a paste, or of pastes of one original."""
        groups: dict[int, Group] = {}
        for paste in sorted(self._pastes, key=lambda paste: -len(paste.pairs)):
            known = (groups[index] for index in paste.pairs.values() if index in groups)
            group = next(known, None) or self._group_of(paste)
            for index in paste.pairs.values():
                groups.setdefault(index, group)
        by_id = {self._table.records[index].id: group for index, group in groups.items()}
        return [replace(c, group=by_id[c.keep]) if c.keep in by_id else c for c in clusters]

    def _group_of(self, paste: Paste) -> Group:
        original, copy = (self._table.records[side[0]] for side in (paste.original, paste.copy))
        size = counted(len(paste.pairs), "entry")
        if location(copy):
            title = f"{size} at {location(copy)} repeat those at {location(original)}"
        else:
            title = f"{size} of {copy.scope or 'the list'} were written twice"
        return Group(f"block:{original.id}", title)

    def _find(self) -> Iterator[Paste]:
        """Goes through the files, the one to keep first, matching each against all before it."""
        openings: dict[tuple[int, int], tuple[list[int], int]] = {}
        copied: set[int] = set()
        for file in self._files():
            at = 0
            while at < len(file) - 1:
                opening = self._statement_of(file[at]), self._statement_of(file[at + 1])
                source, start = openings.setdefault(opening, (file, at))
                paste = self._follow(source, start, file, at, copied)
                if paste and self._is_long_enough(paste):
                    copied.update(paste.pairs)
                    yield paste
                    at += len(paste.copy)
                else:
                    at += 1

    def _follow(
        self, source: list[int], start: int, file: list[int], at: int, copied: set[int]
    ) -> Paste | None:
        """The longest match from these two places on, across small differences."""
        source_end = at if source is file else len(source)
        pairs, i, j = {}, start, at
        while True:
            for a, b in ((i + di, j + dj) for di, dj in _SKIPS):
                is_open = a < source_end and b < len(file) and source[a] not in copied
                if is_open and self._can_stand_for(source[a], file[b]):
                    pairs[file[b]], i, j = source[a], a + 1, b + 1
                    break
            else:
                return Paste(source[start:i], file[at:j], pairs) if pairs else None

    def _can_stand_for(self, original: int, copy: int) -> bool:
        is_loaded = self._places[original].loading <= self._places[copy].loading
        return is_loaded and self._statement_of(original) == self._statement_of(copy)

    def _is_long_enough(self, paste: Paste) -> bool:
        different = len(set(map(self._statement_of, paste.pairs)))
        return different >= _SHORTEST or (different > 1 and not self._others(paste.pairs.keys()))

    def _prefers_copy(self, paste: Paste) -> bool:
        """Whether it is loaded as early, and has more ticked or more entries in its passages."""
        if not all(self._can_stand_for(*pair) for pair in paste.pairs.items()):
            return False
        records = self._table.records
        ticks = [sum(records[i].is_ticked for i in side) for side in (paste.original, paste.copy)]
        extras = self._others(paste.pairs.values()), self._others(paste.pairs.keys())
        return (ticks[1], extras[1]) > (ticks[0], extras[0])

    def _others(self, indexes: Collection[int]) -> int:
        """How many more entries the passages of these have."""
        passages = set(map(self._passage_of, indexes))
        return sum(self._passage_sizes[passage] for passage in passages) - len(indexes)

    def _passage_of(self, index: int) -> tuple[int, str, str]:
        place = self._places[index]
        return self._table.scopes.item(index), place.path, place.passage

    def _files(self) -> list[list[int]]:
        files: defaultdict[tuple[int, str], list[int]] = defaultdict(list)
        for index in sorted(self._places, key=lambda index: self._places[index].position):
            files[self._passage_of(index)[:2]].append(index)

        def rank(file: list[int]) -> tuple[int, int, str]:
            place, written = self._places[file[0]], self._table.records[file[0]].asserted_at
            return place.loading, -(written or 0), place.path

        return sorted(files.values(), key=rank)
