"""What file stores leave in a user's journal. Every later release must read it.

The structs are encoded as arrays: add fields only at the end, and with a default.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import TypeVar

import msgspec

from memgc_core.errors import StoreError
from memgc_core.stores.files.text import Edit, FileTraits

_VERSION = b"\x01"

T = TypeVar("T")


class FileReceipt(msgspec.Struct, frozen=True, array_like=True):
    """One file's part in a write. A digest of `None` stands for a file that does not exist."""

    name: str
    before: bytes | None
    after: bytes | None
    inverse: list[Edit]
    traits: FileTraits
    keeps_time: bool
    replaced: tuple[int, int] | None = None
    """The inode and size of the file that the write replaces."""


class Place(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """Where a removed item stood among its neighbours."""

    index: int
    rank: int
    """How many of the items before it stayed."""
    anchor: str
    """The fingerprint of the last of those."""
    previous: str = ""
    """The fingerprint of the item just before it, if that left too. It may come back first."""


def pack(value: object) -> bytes:
    try:
        return _VERSION + msgspec.msgpack.encode(value)
    except UnicodeEncodeError as error:
        raise StoreError(
            f"The name {error.object!a} is not valid UTF-8, so the journal cannot hold it. "
            "Nothing was changed. Rename the file, and try again."
        ) from error


def unpack(blob: bytes, kind: type[T]) -> T:
    if not blob.startswith(_VERSION):
        raise StoreError("The journal was written by a newer memgc. Upgrade to use it.")
    try:
        return msgspec.msgpack.decode(blob[1:], type=kind)
    except msgspec.DecodeError as error:
        raise StoreError(f"The journal's entry is not for this kind of store: {error}.") from error


def remember_places(
    removed: Collection[int], fingerprint: Callable[[int], str]
) -> dict[int, Place]:
    """The place of each item that is about to be removed from a sequence."""
    places: dict[int, Place] = {}
    for gone, index in enumerate(sorted(removed)):
        before = fingerprint(index - 1) if index else ""
        if neighbour := places.get(index - 1):
            places[index] = Place(index, index - gone, neighbour.anchor, before)
        else:
            places[index] = Place(index, index - gone, before)
    return places


def find_places(
    items: Iterable[tuple[Place, T]], fingerprints: Sequence[str]
) -> dict[int, list[T]]:
    """For each index in today's sequence, the items to put back before it, in their old order."""
    followers = defaultdict(list)
    for index, fingerprint in enumerate(fingerprints, start=1):
        followers[fingerprint].append(index)
    found = defaultdict(list)
    indexes: dict[int, int] = {}
    for place, item in sorted(items, key=lambda pair: pair[0].index):
        if candidates := followers.get(place.anchor):
            index = candidates[min(bisect_left(candidates, place.rank), len(candidates) - 1)]
        else:
            index = min(place.rank, len(fingerprints))
        if place.previous and place.index - 1 in indexes:
            index = indexes[place.index - 1]
        elif returned := followers.get(place.previous):
            after = returned[min(bisect_left(returned, index + 1), len(returned) - 1)]
            index = after if index < after <= index + place.index - place.rank else index
        indexes[place.index] = index
        found[index].append(item)
    return found
