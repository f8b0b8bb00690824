"""Items with separators between them, and edits that keep the separators right."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property

import msgspec

from memgc_core.stores.files.text import Edit


class Layout(msgspec.Struct, frozen=True, array_like=True):
    """The bytes before, between and after the items of a container. Stored in journals."""

    lead: bytes
    separator: bytes
    trail: bytes


class Container:
    """The offsets of the items in an array, an object, or a file of lines."""

    def __init__(self, data: bytes, start: int, end: int) -> None:
        self.data = data
        self.start, self.end = start, end
        """What lies between the brackets."""
        self.starts: list[int] = []
        """Where each item starts: in an object, at its key."""
        self.value_starts = self.starts
        self.ends: list[int] = []
        self.keys: list[str] = []

    @cached_property
    def layout(self) -> Layout:
        if not self.starts:
            return Layout(b"", b", ", b"")
        data, starts, ends = self.data, self.starts, self.ends
        lead, trail = data[self.start : starts[0]], data[ends[-1] : self.end]
        if len(starts) > 1:
            separator = data[ends[0] : starts[1]]
        else:
            separator = b"," + (lead or (b" " if b'": ' in data[starts[0] : ends[0]] else b""))
        return Layout(lead, separator, trail)

    def splice(
        self,
        removed: Collection[int],
        inserted: Mapping[int, Sequence[bytes]],
        layout_if_empty: Layout | None = None,
    ) -> list[Edit]:
        """Edits that remove items by index, and insert others before an index."""
        starts, ends = self.starts, self.ends
        layout = layout_if_empty if layout_if_empty and not starts else self.layout
        separator = layout.separator
        last_kept = len(starts) - 1
        while last_kept in removed:
            last_kept -= 1
        # Up to the last item that stays, a separator follows each item. Past it, one leads each.
        edits = [(starts[i], starts[i + 1], b"") for i in removed if i < last_kept]
        tail: list[bytes] = []
        for i, items in sorted(inserted.items()):
            if i <= last_kept:
                edits.append((starts[i], starts[i], separator.join([*items, b""])))
            else:
                tail += items
        if last_kept < 0:
            body = layout.lead + separator.join(tail) + layout.trail if tail else b""
            return [(self.start, self.end, body)] if tail or removed else []
        if tail or last_kept < len(starts) - 1:
            edits.append((ends[last_kept], ends[-1], separator.join([b"", *tail])))
        return edits
