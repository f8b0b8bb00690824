"""A list or map of memories in a JSON file, and what its place in the file says about them."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import msgspec
from msgspec import Raw
from msgspec.structs import replace

from memgc_core.records import Filing, MemoryRecord, Place, digest
from memgc_core.stores.files.container import Container
from memgc_core.stores.files.json.syntax import OBJECT, STRING, decode, kind_of
from memgc_core.stores.ids import is_known_by_order
from memgc_core.stores.mapping import Result
from memgc_core.stores.mapping.names import plain

# These make up scopes, which go into stored ids, so the list must not change between releases.
_OWNER_FIELDS = {"userid", "agentid", "runid", "appid", "tenantid", "project", "namespace"}
_OWNER_FIELDS |= {"name", "id", "user", "username", "agent", "character"}
_ID_KEY = re.compile(
    r"(?:(?:m|mem|memory|id|f|fact|n|note|k|key|item|r|rec|record|e|entry)[-_:#]?)?"
    r"(?:[\da-f]*\d[\da-f_.:-]*|(?=[a-z]*\d)[a-z\d]{16,})|[a-z]",
    re.IGNORECASE,
)
# Phone numbers and the user ids of chat platforms. Thirteen digits are a time in milliseconds.
_USER_NUMBER = re.compile(r"\d{7,12}|\d{17,}")
LARGE_VALUE = 500


class Owner(msgspec.Struct, frozen=True, array_like=True):
    """A user or entity in a list, with the members that say who it is. Stored in journals."""

    name: str
    fields: tuple[bytes, ...]


Route = tuple[str | Owner, ...]
"""The keys and owners that lead from the top of a file to a group."""


class Spot(msgspec.Struct, frozen=True):
    """A place in the document, and what the keys and owners on the way to it said."""

    path: tuple[str, ...] = ()
    scope: tuple[str, ...] = ()
    named: bool = True
    """Whether it was called a list of memories, so that bare strings in it count."""
    route: Route = ()
    fields: dict[str, Any] = {}
    """The owners' fields other than their names, which are part of their memories' meaning."""
    outer_index: int = 0
    """Which item of its list the outermost owner is."""

    @property
    def scope_name(self) -> str:
        return "/".join(self.scope)

    def into(self, step: str | Owner, *, scopes: bool, named: bool) -> "Spot":
        key = step if isinstance(step, str) else step.name
        scope = (*self.scope, key) if scopes else self.scope
        route = (*self.route, step)
        return Spot((*self.path, key), scope, named, route, self.fields, self.outer_index)


class Group(msgspec.Struct):
    """One array, map or file of lines whose items are memories."""

    spot: Spot
    items: Sequence[Raw]
    locate: Callable[[], Container]
    keys: list[str] | None = None
    is_lines: bool = False
    may_be_chat: bool = False

    def describe_keys(self, results: list[Result], first: int) -> None:
        """Give this group's records, which start at `first`, their scope and their map's keys."""
        scope = self.spot.scope_name
        if not scope and not self.keys:
            return
        has_objects = bool(self.keys) and any(kind_of(item) == OBJECT for item in self.items)
        for index, record in enumerate(results[first : first + len(self.items)]):
            if isinstance(record, str):
                continue
            record.scope = scope
            if self.keys is None:
                continue
            key = self.keys[index]
            if has_objects and kind_of(self.items[index]) == STRING:
                results[first + index] = "it is not an object like the others"
            if record.id != key and (not is_id(key) or _USER_NUMBER.fullmatch(key)):
                record.context = key
            record.id = record.id or key

    def without_owner(self, record: MemoryRecord) -> MemoryRecord:
        """A record without the fields that it only had from this group's owner."""
        shared = self.spot.fields
        own = {
            k: v for k, v in record.extra.items() if shared.get(k.removeprefix("group."), ...) != v
        }
        return replace(record, extra=own)


def add_places(groups: Sequence[Group], results: list[Result]) -> None:
    """Give records their owners' fields and, where order means something, their place.

    Call this once they have their ids, which must not depend on either.
    """
    first, copies = 0, Counter[tuple[str, ...]]()
    for group in groups:
        path, shared = group.spot.path, group.spot.fields
        copies[path] += 1
        passage = "/".join(path) + (f"#{copies[path]}" if copies[path] > 1 else "")
        for position, record in enumerate(results[first : first + len(group.items)], first):
            if isinstance(record, str):
                continue
            if group.may_be_chat or is_known_by_order(record):
                filing = Filing(record.scope, record.extra) if shared else None
                record.place = Place(
                    position, passage=passage, is_step=group.may_be_chat, filing=filing
                )
            if shared:
                record.extra = _beside(record.extra, shared)
        first += len(group.items)


def is_id(key: str) -> bool:
    """Whether a map's key only numbers its value, unlike "favourite_colour" or "dana"."""
    is_user_number = key.isdigit() and len(key) > 16  # As chat platforms give their users.
    return len(key) <= 128 and not is_user_number and _ID_KEY.fullmatch(key) is not None


def owner_name(fields: dict[str, Raw]) -> str:
    keys = sorted(key for key in fields if plain(key) in _OWNER_FIELDS)
    return "/".join(str(decode(fields[key])) for key in keys)


def owner_of(spot: Spot, fields: dict[str, Raw], lists: list[str], index: int) -> Spot:
    """The spot inside one user or entity of a list. `lists` are the keys of its memories."""
    own = {key: value for key, value in fields.items() if key not in lists}
    small = (key for key, value in own.items() if len(value) <= LARGE_VALUE)
    members = tuple(msgspec.json.encode({key: own[key]})[1:-1] for key in small)
    inside = spot.into(Owner(owner_name(own) or f"#{index + 1}", members), scopes=True, named=True)
    # Every memory carries these, so a large value is there only as a hash to compare.
    others = {
        key: decode(value) if len(value) <= LARGE_VALUE else digest(bytes(value).hex())
        for key, value in own.items()
        if plain(key) not in _OWNER_FIELDS and bytes(value) != b'"entity"'
    }
    return replace(
        inside,
        fields=_beside(others, spot.fields),
        outer_index=spot.outer_index if spot.route else index,
    )


def _beside(own: dict[str, Any], shared: dict[str, Any]) -> dict[str, Any]:
    if not own:
        return shared
    return own | {f"group.{name}" if name in own else name: value for name, value in shared.items()}
