"""Putting items back where the file no longer shows a list of memories.

The agent may have deleted their user or entity, or a prune may have left nothing that marks their
list as one. Each item carries the route to its list, and what is missing of that is made again.
"""

import re
from collections import defaultdict
from collections.abc import Sequence

import msgspec
from msgspec import Raw

from memgc_core.stores.files.container import Container, Layout
from memgc_core.stores.files.journaled import Place
from memgc_core.stores.files.json.groups import Owner, Route, owner_name
from memgc_core.stores.files.json.syntax import (
    ARRAY,
    OBJECT,
    fields_of,
    locate_array,
    locate_lines,
    locate_object,
    mask_flaws,
    split_array,
    split_lines,
)
from memgc_core.stores.files.text import Edit, TextFile

_OPENS_DOCUMENT = re.compile(rb"\s*\{\s*\n")


class SavedItem(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """A removed item, as the journal holds it."""

    path: tuple[str, ...]
    key: str | None
    is_line: bool
    text: bytes
    """In a map, the key and the value."""
    place: Place
    layout: Layout
    route: Route = ()
    in_lines: bool = False
    """Whether the route starts at a file of lines, and not at a document."""


_Pending = tuple[Route, SavedItem]
"""An item, with the part of its route that is missing."""


class Rebuilder:
    """Collects items under the deepest containers that are left of their routes."""

    def __init__(self, file: TextFile) -> None:
        self._file, self._data = file, mask_flaws(file.data)[0]
        self._containers: dict[tuple[int, int | None], Container] = {}
        self._pending: dict[Container, list[_Pending]] = defaultdict(list)
        self._owners: dict[Container, dict[str, int]] = {}
        self._new_document: list[_Pending] = []

    def add(self, item: SavedItem) -> str | None:
        """Returns why the item cannot go back, if it cannot."""
        route, data = item.route, self._data
        if not item.in_lines and not data.strip():
            self._new_document.append((route, item))
            return None
        start = len(data) - len(data.lstrip())
        in_lines = item.in_lines and not data.startswith(b"[", start)
        container = self._lines() if in_lines else self._open(start, None, (route, item))
        while container and route and (index := self._index(container, route[0])) is not None:
            route = route[1:]
            span = container.value_starts[index], container.ends[index]
            container = self._open(*span, (route, item))
        if container is None:
            return f"{'.'.join(item.path) or 'the file'} holds something else now"
        if not route and item.key in container.keys:
            return "its key is in use again"
        self._pending[container].append((route, item))
        return None

    def insertions(self) -> dict[Container, list[bytes]]:
        """What to add at the end of each container."""
        return {container: _members(pending) for container, pending in self._pending.items()}

    def new_document(self) -> list[Edit]:
        return [(0, 0, _value(self._new_document))] if self._new_document else []

    def _lines(self) -> Container | None:
        if _OPENS_DOCUMENT.match(self._data):
            return None
        if (-1, None) not in self._containers:
            lines = split_lines(self._data)
            self._containers[-1, None] = locate_lines(self._data, lines, self._file.newline)
        return self._containers[-1, None]

    def _open(self, start: int, end: int | None, pending: _Pending) -> Container | None:
        """The container at these offsets, if it is of the kind that the route needs."""
        data, kind = self._data, _kind_needed(pending)
        if data[start] != kind:
            return None
        if (start, end) not in self._containers:
            stop = end or len(data.rstrip())
            try:
                self._containers[start, end] = (
                    locate_array(data, start, stop, split_array(data[start:stop]))
                    if kind == ARRAY
                    else locate_object(data, start, stop)
                )
            except msgspec.DecodeError:
                return None
        return self._containers[start, end]

    def _index(self, container: Container, step: str | Owner) -> int | None:
        if container not in self._owners:
            spans = zip(container.starts, container.ends, strict=True)
            names = container.keys or (
                owner_name(fields_of(Raw(self._data[start:end]))) for start, end in spans
            )
            self._owners[container] = {name: index for index, name in enumerate(names) if name}
        return self._owners[container].get(step if isinstance(step, str) else step.name)


def _kind_needed(pending: _Pending) -> int:
    route, item = pending
    is_keyed = isinstance(route[0], str) if route else item.key is not None
    return OBJECT if is_keyed else ARRAY


def _members(pending: Sequence[_Pending]) -> list[bytes]:
    """The items of one container: those that belong right in it, then new containers."""
    here = sorted((item for route, item in pending if not route), key=lambda i: i.place.index)
    members = [item.text for item in here]
    below: dict[str | Owner, list[_Pending]] = defaultdict(list)
    for route, item in pending:
        if route:
            below[route[0]].append((route[1:], item))
    for step, inner in below.items():
        if isinstance(step, str):
            members.append(msgspec.json.encode(step) + b":" + _value(inner))
        else:
            members.append(b"{" + b",".join([*step.fields, *_members(inner)]) + b"}")
    return members


def _value(pending: Sequence[_Pending]) -> bytes:
    brackets = b"{%s}" if _kind_needed(pending[0]) == OBJECT else b"[%s]"
    return brackets % b",".join(_members(pending))
