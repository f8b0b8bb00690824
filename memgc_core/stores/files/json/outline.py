"""Where in a JSON or JSON Lines file the memories are."""

import re
from collections.abc import Callable
from functools import cache, partial
from itertools import filterfalse, islice
from pathlib import Path

from msgspec import Raw

from memgc_core.errors import StoreError
from memgc_core.records import Problem
from memgc_core.stores.files import transcripts
from memgc_core.stores.files.container import Container
from memgc_core.stores.files.json.groups import Group, Spot, is_id, owner_name, owner_of
from memgc_core.stores.files.json.leftovers import Leftovers, is_index_key
from memgc_core.stores.files.json.syntax import (
    ARRAY,
    OBJECT,
    STRING,
    fields_of,
    kind_of,
    locate_array,
    locate_lines,
    locate_object,
    preview,
    split_array,
    split_object,
)
from memgc_core.stores.files.transcripts import SAMPLE_SIZE, TRANSCRIPT_KEY
from memgc_core.stores.mapping.names import Names, plain, suggest_text, text_candidates

_MAX_DEPTH = 6
_OWNED_LISTS = {"memories", "observations"}
_WRAPPERS = {*_OWNED_LISTS, "memory", "facts", "notes", "entities"}
_GENERIC_WRAPPERS = {"results", "records", "items", "entries", "data"}
_OWNER_TEXT = {"description", "summary", "note"}
_MEMORY_KEY = re.compile(r".*(memor(y|ies)|facts|(short|long)term|preferences|learnings|lessons)")
_SEQUENCE_KEY = re.compile(
    r"(.*[\s_-])?(history|log|path|queue|stack|moves|commands|actions|steps|events)|.*(History|Log)"
)
_PARALLEL_LISTS = {"ids", "embeddings", "vectors", "metadatas", "timestamps"}
_NUMBERS = re.compile(rb"\[\s*-?\d")

Span = Callable[[], tuple[int, int]]
"""Gives a value's offsets. Only a write needs them, so they are worked out on demand."""


class Outline:
    """Walks down a document to the groups of memories in it."""

    def __init__(self, name: str, data: bytes, names: Names) -> None:
        self.groups: list[Group] = []
        self.problems: list[Problem] = []
        self.refusal: str | None = None
        """Why the file is no store. Only reading refuses it: an undo must work on what is left."""
        self.is_lines = False
        self.leftovers = Leftovers()
        self._unread: list[Group] = []
        self._name, self._data, self._names = name, data, names
        self._transcript = False

    def add_lines(self, lines: list[Raw], newline: bytes, *, owners: bool = False) -> None:
        self.is_lines = True
        locate = cache(partial(locate_lines, self._data, lines, newline))
        if owners:
            self._add_owners(lines, locate, Spot())
        else:
            self._add_items(lines, locate, Spot(), is_lines=True)
            self._conclude()

    def add_document(self, root: Raw, start: int, collection: str | None) -> None:
        end = start + len(root)
        span: Span = lambda: (start, end)  # noqa: E731
        spot = Spot(named=kind_of(root) == ARRAY)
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
            self._leave({k: v for k, v in fields.items() if k != key}, spot, report=False)
            root, span = fields[key], self._member_spans(span)(key)
            spot = spot.into(key, scopes=False, named=True)
        self._visit(root, span, spot)
        self._conclude()

    def is_record(self, fields: dict[str, Raw]) -> bool:
        """Whether an object is a memory, and not something that holds them."""
        text = self._names.find("content", fields)
        if text is not None and kind_of(fields[text]) != OBJECT:
            is_description = plain(text) in _OWNER_TEXT and self._is_owner_or_link(fields)
            return kind_of(fields[text]) == STRING and not is_description
        if self._names.triple(fields) or self._names.is_schema(fields):
            return True
        return any(self.is_record(fields_of(fields[key])) for key in self._names.envelopes(fields))

    def _is_owner_or_link(self, fields: dict[str, Raw]) -> bool:
        """A description of a user, an entity or a relation is not a memory."""
        if _owned_lists(fields, _OWNED_LISTS) or fields.keys() >= {"from", "to"}:
            return True
        if any(TRANSCRIPT_KEY.fullmatch(plain(key)) for key in _lists(fields)):
            return "content" not in self._names.chosen
        is_dated = self._names.find("created_at", fields) is not None
        return bool(_owned_lists(fields, _WRAPPERS - {"entities"})) and not is_dated

    def is_line(self, fields: dict[str, Raw], *, expected: bool) -> bool:
        """Tell a JSON Lines file that is down to one line from a document on one line."""
        if _owned_lists(fields, {"observations"}) and owner_name(fields):
            return True
        if not self.is_record(fields):
            return False
        trial = Outline(self._name, self._data, self._names)
        trial._visit_object(fields, lambda: (0, 0), Spot(named=False))
        is_wrapped = any(group.spot.path for group in trial.groups if group.items)
        return expected or not (is_wrapped or _owned_lists(fields, _WRAPPERS | _GENERIC_WRAPPERS))

    def _visit(self, value: Raw, span: Span, spot: Spot) -> None:
        if len(spot.path) > _MAX_DEPTH:
            self.leftovers.add(spot.path, value)
        elif kind_of(value) == ARRAY:
            # Closures take the data and not `self`: a cycle would keep the whole file in memory.
            items, data = split_array(value), self._data
            self._add_items(items, cache(lambda: locate_array(data, *span(), items)), spot)
        elif kind_of(value) == OBJECT:
            self._visit_object(split_object(value), span, spot)

    def _add_items(
        self, items: list[Raw], locate: Callable[[], Container], spot: Spot, is_lines: bool = False
    ) -> None:
        group = Group(spot, items, locate, is_lines=is_lines)
        sample = list(map(preview, items[:SAMPLE_SIZE]))
        if "content" not in self._names.chosen and transcripts.is_transcript(sample):
            self._transcript = True
            self._leave_group(group)
            return
        group.may_be_chat = transcripts.may_be_turns(sample)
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
            self._unread.append(group)
            self._leave_group(group)

    def _add_owners(self, items: list[Raw], locate: Callable[[], Container], spot: Spot) -> None:
        """Each item is a user or an entity, with its own list of memories."""
        for index, item in enumerate(items):
            fields = fields_of(item)
            if not fields and bytes(item) != b"{}":
                where = f"{self._name}, {'/'.join(spot.path) or 'entry'} {index + 1}"
                self.problems.append(Problem(where, "it is not a valid JSON object"))
            lists = _owned_lists(fields, _WRAPPERS)
            if not lists:
                self.leftovers.add(spot.path or (f"entry {index + 1}",), item)
                continue
            owner = owner_of(spot, fields, lists, index)
            nested = {k: v for k, v in fields.items() if kind_of(v) in (ARRAY, OBJECT)}
            self._leave({k: v for k, v in nested.items() if k not in lists}, owner)
            span_of = self._member_spans(partial(_item_span, locate, index))
            for key in lists:
                inner = owner.into(key, scopes=len(lists) > 1, named=True)
                self._visit(fields[key], span_of(key), inner)

    def _visit_object(self, fields: dict[str, Raw], span: Span, spot: Spot) -> None:
        nested = [key for key, value in fields.items() if kind_of(value) in (ARRAY, OBJECT)]
        wrappers = [key for key in nested if plain(key) in _WRAPPERS] or [
            key for key in nested if plain(key) in _GENERIC_WRAPPERS
        ]
        self._refuse_parallel_lists(fields)
        if self._is_map_of_memories(fields, nested, wrappers, spot):
            data = self._data
            locate = cache(lambda: locate_object(data, *span()))
            self.groups.append(Group(spot, list(fields.values()), locate, list(fields)))
            return
        span_of = self._member_spans(span)
        only_groups = len(nested) == len(fields) and not any(map(_NUMBERS.match, fields.values()))
        is_profile = bool(spot.path) and not wrappers  # As in {"favourites": {"food": "soup"}}.
        for key in filterfalse(set(nested).__contains__, fields):
            self.leftovers.add((*spot.path, key), fields[key], is_inner=is_profile)
        for key in nested:
            if TRANSCRIPT_KEY.fullmatch(plain(key)) and "content" not in self._names.chosen:
                self._transcript = True
                self._leave({key: fields[key]}, spot)
            elif key in wrappers:
                inner = spot.into(key, scopes=len(wrappers) > 1, named=True)
                self._visit(fields[key], span_of(key), inner)
            elif wrappers or (is_index_key(key) and not self._opens_with_record(fields[key])):
                self._leave({key: fields[key]}, spot)
            else:
                # Strings in a map count as memories only right under a wrapper's name.
                is_group = only_groups and not _SEQUENCE_KEY.fullmatch(key)
                is_named = is_group or _MEMORY_KEY.fullmatch(plain(key)) is not None
                named = is_named and kind_of(fields[key]) == ARRAY
                self._visit(fields[key], span_of(key), spot.into(key, scopes=True, named=named))

    def _opens_with_record(self, value: Raw) -> bool:
        items = split_array(value) if kind_of(value) == ARRAY else split_object(value).values()
        return all(self.is_record(fields_of(item)) for item in islice(items, 1))

    def _is_map_of_memories(
        self, fields: dict[str, Raw], nested: list[str], wrappers: list[str], spot: Spot
    ) -> bool:
        if not nested:
            all_text = all(kind_of(value) == STRING for value in fields.values())
            # As in a memory.json of {"spare key": "under the mat"}, unlike a file of settings.
            is_so_named = not spot.path and _MEMORY_KEY.fullmatch(plain(Path(self._name).stem))
            holds_facts = is_so_named and any(b" " in bytes(v) for v in fields.values())
            return all_text and bool(spot.named or holds_facts or all(map(is_id, fields)))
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
        lists = _lists(fields)
        for key in (key for key in lists if plain(key) in _PARALLEL_LISTS):
            size = len(split_array(fields[key]))
            for other in lists:
                if size and other != key and len(split_array(fields[other])) == size:
                    raise StoreError(
                        f'{self._name} spreads each memory over parallel lists ("{key}", '
                        f'"{other}"), which a removal would put out of step. '
                        "Point memgc at the database that it was exported from."
                    )

    def _leave(self, fields: dict[str, Raw], spot: Spot, *, report: bool = True) -> None:
        for key, value in fields.items():
            self.leftovers.add((*spot.path, key), value, report=report)

    def _leave_group(self, group: Group) -> None:
        self.leftovers.add(group.spot.path, Raw(b"[%s]" % b",".join(group.items)))

    def _conclude(self) -> None:
        if self._transcript:
            for group in filter(_is_one_sided_chat, self.groups):
                self._leave_group(group)
            self.groups = list(filterfalse(_is_one_sided_chat, self.groups))
        if not any(group.items for group in self.groups):
            self.refusal = self._explain_emptiness()
            self.groups += self._unread if self.refusal else []

    def _explain_emptiness(self) -> str | None:
        """An empty store is fine, unless something in it was not understood."""
        if any(map(_is_wrapped, self.groups)):
            return None
        items = [preview(item) for group in self._unread for item in group.items[:20]]
        if text_candidates(rows := [item for item in items if isinstance(item, dict)]):
            chosen = self._names.chosen.get("content")
            cause = f'no text in "{chosen}"' if chosen else "no text under a usual name"
            return f"The records in {self._name} have {cause}. {suggest_text(rows)}"
        if self._transcript:
            return transcripts.refusal(self._name)
        if lists := [".".join(g.spot.path) for g in self._unread if kind_of(g.items[0]) == STRING]:
            return (
                f"It is not clear which list in {self._name} holds memories, if any: "
                f"{', '.join(lists[:8])}. Name it with --collection KEY."
            )
        if self.groups:
            return None
        return (
            f"{self._name} is JSON, but holds no list of memories. "
            "If one of its keys does, name it with --collection KEY."
        )


def _lists(fields: dict[str, Raw]) -> list[str]:
    return [key for key, value in fields.items() if kind_of(value) == ARRAY]


def _owned_lists(fields: dict[str, Raw], names: set[str]) -> list[str]:
    return [key for key in _lists(fields) if plain(key) in names]


def _is_wrapped(group: Group) -> bool:
    return any(plain(key) in _WRAPPERS for key in group.spot.path[-1:])


def _is_one_sided_chat(group: Group) -> bool:
    return group.may_be_chat and not _is_wrapped(group)


def _item_span(locate: Callable[[], Container], index: int) -> tuple[int, int]:
    return locate().starts[index], locate().ends[index]
