"""Where in a JSON or JSON Lines file the memories are."""

import re
from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import filterfalse, islice

import msgspec
from msgspec import Raw

from memgc_core.errors import StoreError
from memgc_core.records import SCOPE_FIELDS, Problem
from memgc_core.stores.files.container import Container
from memgc_core.stores.files.json.syntax import (
    ARRAY,
    OBJECT,
    STRING,
    decode,
    fields_of,
    kind_of,
    locate_array,
    locate_lines,
    locate_object,
    split_array,
    split_object,
)
from memgc_core.stores.files.json.transcripts import TRANSCRIPT_KEY, is_transcript, is_turn
from memgc_core.stores.mapping.names import Names, plain

_MAX_DEPTH = 6
_OWNED_LISTS = {"memories", "observations"}
_WRAPPERS = {*_OWNED_LISTS, "memory", "facts", "notes", "entities"}
_GENERIC_WRAPPERS = {"results", "records", "items", "entries", "data"}
_OWNER_FIELDS = {*map(plain, SCOPE_FIELDS), "name", "id", "user", "username", "agent", "character"}
_OWNER_TEXT = {"description", "summary", "note"}
_OWNER_KINDS = {"type", "entitytype", "kind"}
_MEMORY_KEY = re.compile(r".*(memor(y|ies)|facts|(short|long)term|preferences|learnings|lessons)")
_SEQUENCE_KEY = re.compile(
    r"(.*[\s_-])?(history|log|path|queue|stack|moves|commands|actions|steps|events)|.*(History|Log)"
)
_PARALLEL_LISTS = {"ids", "embeddings", "vectors", "metadatas", "timestamps"}
_NUMBERS = re.compile(rb"\[\s*-?\d")
_ID_KEY = re.compile(
    r"(?:(?:m|mem|memory|id|f|fact|n|note|k|key|item|r|rec|record|e|entry)[-_:#]?)?"
    r"(?:[\da-f]*\d[\da-f_.:-]*|(?=[a-z]*\d)[a-z\d]{16,})|[a-z]",
    re.IGNORECASE,
)

Span = Callable[[], tuple[int, int]]
"""Gives a value's offsets. Only a write needs them, so they are worked out on demand."""


class Owner(msgspec.Struct, frozen=True, array_like=True):
    """A user or entity in a list, with the members that say who it is. Stored in journals."""

    name: str
    fields: tuple[bytes, ...]


Route = tuple[str | Owner, ...]
"""The keys and owners that lead from the top of a file to a group."""


class Group(msgspec.Struct):
    """One array, map or file of lines whose items are memories."""

    path: tuple[str, ...]
    scope: str
    items: Sequence[Raw]
    locate: Callable[[], Container]
    keys: list[str] | None = None
    is_lines: bool = False
    route: Route = ()


class _Spot(msgspec.Struct, frozen=True):
    """A place in the document, and what the keys on the way to it said."""

    path: tuple[str, ...] = ()
    scope: tuple[str, ...] = ()
    named: bool = True
    """Whether it was called a list of memories, so that bare strings in it count."""
    route: Route = ()

    def into(self, step: str | Owner, *, scopes: bool, named: bool) -> "_Spot":
        key = step if isinstance(step, str) else step.name
        scope = (*self.scope, key) if scopes else self.scope
        return _Spot((*self.path, key), scope, named, (*self.route, step))


def is_id(key: str) -> bool:
    """Whether a map's key only numbers its value, unlike "favourite_colour" or "dana"."""
    is_user_number = key.isdigit() and len(key) > 16  # As chat platforms give their users.
    return len(key) <= 128 and not is_user_number and _ID_KEY.fullmatch(key) is not None


class Outline:
    """Walks down a document to the groups of memories in it."""

    def __init__(self, name: str, data: bytes, names: Names) -> None:
        self.groups: list[Group] = []
        self.problems: list[Problem] = []
        self.refusal: str | None = None
        """Why the file is no store. Only reading refuses it: an undo must work on what is left."""
        self.is_lines = False
        self._unread: list[Group] = []
        self._name, self._data, self._names = name, data, names
        self._transcript = False
        self._text_candidates: dict[str, None] = {}
        self._other_lists: list[str] = []

    def add_lines(self, lines: list[Raw], newline: bytes, *, owners: bool = False) -> None:
        self.is_lines = True
        locate = cache(partial(locate_lines, self._data, lines, newline))
        if owners:
            self._add_owners(lines, locate, _Spot())
        else:
            self._add_items(lines, locate, _Spot(), is_lines=True)
            self._conclude()

    def add_document(self, root: Raw, start: int, collection: str | None) -> None:
        end = start + len(root)
        span: Span = lambda: (start, end)  # noqa: E731
        spot = _Spot(named=kind_of(root) == ARRAY)
        steps = [collection] if collection else []
        while steps:
            fields = split_object(root) if kind_of(root) == OBJECT else {}
            key = steps.pop()
            if key not in fields and "." in key:
                key, rest = key.split(".", 1)
                steps.append(rest)
            if key not in fields:
                keys = ", ".join(islice(fields, 12)) or "none"
                raise StoreError(f'{self._name} has no key "{key}" there. Its keys: {keys}.')
            root, span = fields[key], self._member_spans(span)(key)
            spot = spot.into(key, scopes=False, named=True)
        self._visit(root, span, spot)
        self._conclude()

    def is_record(self, fields: dict[str, Raw]) -> bool:
        """Whether an object is a memory, and not something that holds them."""
        text = self._names.find("content", fields)
        if text is None or (plain(text) in _OWNER_TEXT and self._is_owner_or_link(fields)):
            return False
        if kind_of(fields[text]) == OBJECT:
            return self.is_record(fields_of(fields[text]))
        return kind_of(fields[text]) == STRING

    def _is_owner_or_link(self, fields: dict[str, Raw]) -> bool:
        """A description of a user, an entity or a relation is not a memory."""
        if _owned_lists(fields, _OWNED_LISTS) or fields.keys() >= {"from", "to"}:
            return True
        is_dated = self._names.find("created_at", fields) is not None
        return bool(_owned_lists(fields, _WRAPPERS - {"entities"})) and not is_dated

    def is_line(self, fields: dict[str, Raw], *, expected: bool) -> bool:
        """Tell a JSON Lines file that is down to one line from a document on one line."""
        if _owned_lists(fields, {"observations"}) and owner_name(fields):
            return True
        if not self.is_record(fields):
            return False
        trial = Outline(self._name, self._data, self._names)
        trial._visit_object(fields, lambda: (0, 0), _Spot(named=False))
        is_wrapped = any(group.path for group in trial.groups if group.items)
        return expected or not (is_wrapped or _owned_lists(fields, _WRAPPERS | _GENERIC_WRAPPERS))

    def _visit(self, value: Raw, span: Span, spot: _Spot) -> None:
        if len(spot.path) > _MAX_DEPTH:
            return
        if kind_of(value) == ARRAY:
            # Closures take the data and not `self`: a cycle would keep the whole file in memory.
            items, data = split_array(value), self._data
            self._add_items(items, cache(lambda: locate_array(data, *span(), items)), spot)
        elif kind_of(value) == OBJECT:
            self._visit_object(split_object(value), span, spot)

    def _add_items(
        self, items: list[Raw], locate: Callable[[], Container], spot: _Spot, is_lines: bool = False
    ) -> None:
        if "content" not in self._names.chosen and is_transcript(items):
            self._transcript = True
            return
        group = Group(spot.path, "/".join(spot.scope), items, locate, None, is_lines, spot.route)
        has_objects = False
        for fields in filter(None, map(fields_of, items)):
            has_objects = True
            if self.is_record(fields):
                self.groups.append(group)
                return
            if _owned_lists(fields, _WRAPPERS):
                self._add_owners(items, locate, spot)
                return
        are_strings = not has_objects and any(kind_of(item) == STRING for item in items)
        if not items or (are_strings and spot.named):
            self.groups.append(group)
        else:
            self._note_unread(group)

    def _add_owners(self, items: list[Raw], locate: Callable[[], Container], spot: _Spot) -> None:
        """Each item is a user or an entity, with its own list of memories."""
        for index, item in enumerate(items):
            fields = fields_of(item)
            if not fields and bytes(item) != b"{}":
                where = f"{self._name}, {'/'.join(spot.path) or 'entry'} {index + 1}"
                self.problems.append(Problem(where, "it is not a valid JSON object"))
            lists = _owned_lists(fields, _WRAPPERS)
            who = Owner(owner_name(fields) or f"#{index + 1}", _identity(fields))
            owner = spot.into(who, scopes=True, named=True)
            span_of = self._member_spans(partial(_item_span, locate, index))
            for key in lists:
                inner = owner.into(key, scopes=len(lists) > 1, named=True)
                self._visit(fields[key], span_of(key), inner)

    def _visit_object(self, fields: dict[str, Raw], span: Span, spot: _Spot) -> None:
        nested = [key for key, value in fields.items() if kind_of(value) in (ARRAY, OBJECT)]
        wrappers = [key for key in nested if plain(key) in _WRAPPERS] or [
            key for key in nested if plain(key) in _GENERIC_WRAPPERS
        ]
        self._refuse_parallel_lists(fields)
        if self._is_map_of_memories(fields, nested, wrappers, spot):
            data = self._data
            locate = cache(lambda: locate_object(data, *span()))
            items, scope = list(fields.values()), "/".join(spot.scope)
            self.groups.append(
                Group(spot.path, scope, items, locate, list(fields), False, spot.route)
            )
            return
        span_of = self._member_spans(span)
        only_groups = len(nested) == len(fields) and not any(map(_NUMBERS.match, fields.values()))
        for key in nested:
            if TRANSCRIPT_KEY.fullmatch(plain(key)) and "content" not in self._names.chosen:
                self._transcript = True
            elif key in wrappers:
                inner = spot.into(key, scopes=len(wrappers) > 1, named=True)
                self._visit(fields[key], span_of(key), inner)
            elif wrappers:
                self._report_passed_over(fields[key], (*spot.path, key))
            else:
                # Strings in a map count as memories only right under a wrapper's name.
                is_group = only_groups and not _SEQUENCE_KEY.fullmatch(key)
                is_named = is_group or _MEMORY_KEY.fullmatch(plain(key)) is not None
                named = is_named and kind_of(fields[key]) == ARRAY
                self._visit(fields[key], span_of(key), spot.into(key, scopes=True, named=named))

    def _is_map_of_memories(
        self, fields: dict[str, Raw], nested: list[str], wrappers: list[str], spot: _Spot
    ) -> bool:
        if not nested:
            all_text = all(kind_of(value) == STRING for value in fields.values())
            return all_text and (spot.named or all(map(is_id, fields)))
        if any(not self.is_record(fields_of(fields[key])) for key in wrappers):
            return False
        if any(kind_of(fields[key]) == ARRAY for key in nested):
            return False
        records = sum(self.is_record(fields_of(fields[key])) for key in nested[:100])
        return records * 2 > len(nested[:100]) or (records > 0 and all(map(is_id, nested)))

    def _member_spans(self, span: Span) -> Callable[[str], Span]:
        spans: dict[str, tuple[int, int]] = {}
        data = self._data

        def span_of(key: str) -> tuple[int, int]:
            if not spans:
                found = locate_object(data, *span())
                offsets = zip(found.value_starts, found.ends, strict=True)
                spans.update(zip(found.keys, offsets, strict=True))
            return spans[key]

        return lambda key: partial(span_of, key)

    def _refuse_parallel_lists(self, fields: dict[str, Raw]) -> None:
        lists = [key for key, value in fields.items() if kind_of(value) == ARRAY]
        for key in (key for key in lists if plain(key) in _PARALLEL_LISTS):
            size = len(split_array(fields[key]))
            for other in lists:
                if size and other != key and len(split_array(fields[other])) == size:
                    raise StoreError(
                        f'{self._name} spreads each memory over parallel lists ("{key}", '
                        f'"{other}"), which a removal would put out of step. '
                        "Point memgc at the database that it was exported from."
                    )

    def _report_passed_over(self, value: Raw, path: tuple[str, ...]) -> None:
        items = split_array(value)[:20] if kind_of(value) == ARRAY else []
        if any(self.is_record(fields_of(item)) for item in items) and not is_transcript(items):
            key = ".".join(path)
            message = f"this list was not read; to read it, use --collection {key}"
            self.problems.append(Problem(f"{self._name}, {key}", message))

    def _note_unread(self, group: Group) -> None:
        self._unread.append(group)
        items = group.items
        for fields in map(fields_of, items[:20]):
            longest_first = sorted(fields, key=lambda key: -len(fields[key]))
            texts = (key for key in longest_first if kind_of(fields[key]) == STRING)
            self._text_candidates.update(dict.fromkeys(texts))
        if kind_of(items[0]) == STRING:
            self._other_lists.append(".".join(group.path))

    def _conclude(self) -> None:
        if self._transcript:
            self.groups = list(filterfalse(_is_one_sided_chat, self.groups))
        if not any(group.items for group in self.groups):
            self.refusal = self._explain_emptiness()
            self.groups += self._unread if self.refusal else []

    def _explain_emptiness(self) -> str | None:
        """An empty store is fine, unless something in it was not understood."""
        is_wrapped = any(plain(key) in _WRAPPERS for g in self.groups for key in g.path[-1:])
        if self._text_candidates and not is_wrapped:
            chosen = self._names.chosen.get("content")
            cause = f'no text in "{chosen}"' if chosen else "no text under a usual name"
            options = list(self._text_candidates)[:8]
            return (
                f"The records in {self._name} have {cause}. Their text fields are: "
                f"{', '.join(options)}. Name the right one, as in --field content={options[0]}."
            )
        if self._transcript and not is_wrapped:
            return (
                f"{self._name} is a chat transcript, not a store of memories: "
                "removing a repeated turn would break the conversation. If they are memories "
                "after all, name their text: --field content=NAME."
            )
        if self._other_lists and not is_wrapped:
            return (
                f"It is not clear which list in {self._name} holds memories, if any: "
                f"{', '.join(self._other_lists[:8])}. Name it with --collection KEY."
            )
        if self.groups:
            return None
        return (
            f"{self._name} is JSON, but holds no list of memories. "
            "If one of its keys does, name it with --collection KEY."
        )


def _owned_lists(fields: dict[str, Raw], names: set[str]) -> list[str]:
    return [key for key, value in fields.items() if plain(key) in names and kind_of(value) == ARRAY]


def _is_one_sided_chat(group: Group) -> bool:
    is_wrapped = any(plain(key) in _WRAPPERS for key in group.path[-1:])
    return not is_wrapped and any(map(is_turn, group.items[:1]))


def _identity(fields: dict[str, Raw]) -> tuple[bytes, ...]:
    keys = (key for key in fields if plain(key) in _OWNER_FIELDS or plain(key) in _OWNER_KINDS)
    return tuple(msgspec.json.encode({key: fields[key]})[1:-1] for key in keys)


def owner_name(fields: dict[str, Raw]) -> str:
    keys = sorted(key for key in fields if plain(key) in _OWNER_FIELDS)
    return "/".join(str(decode(fields[key])) for key in keys)


def _item_span(locate: Callable[[], Container], index: int) -> tuple[int, int]:
    return locate().starts[index], locate().ends[index]
