"""Where one row keeps each part of a record. Rows with the same fields share a layout."""

from collections.abc import Hashable, Iterator, Mapping
from typing import Any

import msgspec

from memgc_core.stores.mapping.formats import TTL_NAMES, parses
from memgc_core.stores.mapping.names import (
    ATTRIBUTES,
    IN_METADATA,
    FieldPath,
    Names,
    Profile,
    plain,
)
from memgc_core.text.memo import cached_method

Fields = Mapping[str, Any]

_MAX_LAYOUTS = 10_000


class Layout(msgspec.Struct, frozen=True):
    paths: dict[str, FieldPath] = {}
    """By attribute."""
    extra: dict[str, FieldPath] = {}
    flat: dict[str, FieldPath] | None = None
    """The fields that are metadata, if the row is its own metadata."""
    lifted: frozenset[str] = frozenset()
    """The keys of the metadata object that are read as attributes."""
    body: FieldPath = ()
    """The object that holds the text: the row itself, or an envelope in it."""
    parts: tuple[FieldPath, ...] = ()
    """The fields that together are the text, where no single one is."""
    joining: str = ""
    """How those are joined: as a "sentence", as "lines", or as "labelled" lines."""
    ttl: FieldPath | None = None

    @property
    def has_text(self) -> bool:
        return "content" in self.paths or bool(self.parts)


def value_at(fields: Any, path: FieldPath) -> Any:
    for key in path:
        fields = fields.get(key) if isinstance(fields, dict) else None
    return fields


class Layouts:
    """Works out a layout from a row's own fields alone, so that no other row affects a record."""

    def __init__(self, names: Names, profile: Profile) -> None:
        self._names, self._profile = names, profile
        self._known: dict[Hashable, Layout] = {}
        self._dotted = {a: tuple(f.split(".")) for a, f in names.chosen.items() if "." in f}
        self._holders = cached_method(self._find_holders, _MAX_LAYOUTS)
        self._attributes_among = cached_method(self._find_attributes, _MAX_LAYOUTS)

    def __reduce__(self) -> tuple[Any, ...]:
        return Layouts, (self._names, self._profile)  # For worker processes, without the caches.

    def of(self, fields: Fields) -> Layout:
        signature = self._signature(fields)
        if self._dotted:
            signature = signature, *(value_at(fields, p) is None for p in self._dotted.values())
        if (layout := self._known.get(signature)) is None:
            if len(self._known) > _MAX_LAYOUTS:
                self._known.clear()
            layout = self._known[signature] = self._work_out(fields)
        return layout

    def metadata_key(self, fields: Fields) -> str | None:
        return self._holders(tuple(fields))[1]

    def are_alike(self, columns: Mapping[str, list[Any]]) -> bool:
        """Whether these rows are sure to share a layout, told without a look at each."""
        envelopes, metadata = self._holders(tuple(columns))
        if self._dotted or any(dict in set(map(type, columns[key])) for key in envelopes):
            return False
        if metadata is None:
            return True
        if set(map(type, columns[metadata])) != {dict}:
            return False
        return not self._attributes_among(tuple(set().union(*columns[metadata])))

    def _signature(self, fields: Fields) -> Hashable:
        keys = tuple(fields)
        envelopes, metadata = self._holders(keys)
        inner = [(k, self._signature(fields[k])) for k in envelopes if isinstance(fields[k], dict)]
        if metadata is None:
            return keys, *inner
        value = fields[metadata]
        lifted = tuple(self._in_metadata(value)) if isinstance(value, dict) else bool(value)
        return keys, lifted, *inner

    def _find_holders(self, keys: tuple[str, ...]) -> tuple[list[str], str | None]:
        return self._names.envelopes(keys), self._names.find("metadata", keys)

    def _find_attributes(self, keys: tuple[str, ...]) -> list[tuple[str, str]]:
        found = [(a, key) for a in IN_METADATA if (key := self._names.find(a, keys))]
        return found + [("ttl", key) for key in keys if plain(key) in TTL_NAMES]

    def _in_metadata(self, metadata: Fields) -> Iterator[tuple[str, str]]:
        """Metadata is free-form, so a value there counts only if it reads as the attribute."""
        for attribute, key in self._attributes_among(tuple(metadata)):
            if attribute == "ttl" or parses(attribute, metadata[key]):
                yield attribute, key

    def _work_out(self, fields: Fields) -> Layout:
        names, profile = self._names, self._profile
        text = self._find_text(fields, ())
        bodies = [text.body[:depth] for depth in range(len(text.body) + 1)]
        paths = {a: path for a, path in self._dotted.items() if value_at(fields, path) is not None}
        paths = text.paths | paths
        for body in bodies:
            for attribute, path in self._find_in(value_at(fields, body), body):
                if path not in text.parts:
                    paths.setdefault(attribute, path)
        ttl = paths.pop("ttl", None)
        if "id" not in paths and "key" in fields and "namespace" in fields:
            paths["id"] = ("key",)  # LangGraph's items.
        clear = {path for a, path in paths.items() if not names.is_vague(a, path)}
        used = {*clear, *bodies, *text.parts, *((key,) for key in profile.ignored)}
        rest = [(*body, key) for body in bodies for key in value_at(fields, body)]
        is_flat = profile.flat_metadata and "metadata" not in paths
        extra: dict[str, FieldPath] = {}
        flat: dict[str, FieldPath] = {}
        for path in (path for path in rest if path not in used):
            if is_flat and len(path) == 1 and path[0] not in profile.reserved:
                flat[path[0]] = path
            else:
                extra[".".join(path) if path[-1] in extra else path[-1]] = path
        return msgspec.structs.replace(
            text,
            paths=paths,
            extra=extra,
            flat=flat if is_flat else None,
            lifted=frozenset(path[-1] for path in clear if path[:-1] == paths.get("metadata")),
            ttl=None if "expires_at" in names.chosen else ttl,
        )

    def _find_text(self, fields: Fields, body: FieldPath) -> Layout:
        """Follow envelopes, as in {"id": 1, "payload": {"data": ...}}, down to the text."""
        names = self._names
        if self._profile.text and "content" not in names.chosen:
            parts = tuple((*body, key) for key in self._profile.text if key in fields)
            return Layout(parts=parts, joining="lines")
        best = names.find("content", fields)
        if best is not None and not isinstance(fields[best], dict):
            return Layout({"content": (*body, best)}, body=body)
        holders = names.envelopes(fields)
        objects = [key for key in holders if isinstance(fields[key], dict)]
        for key in objects:
            is_metadata = key == names.find("metadata", fields)
            if not is_metadata and (inner := self._find_text(fields[key], (*body, key))).has_text:
                return inner
        if other := names.find("content", [key for key in holders if key not in objects]):
            return Layout({"content": (*body, other)}, body=body)
        if triple := names.triple(fields):
            return Layout(body=body, parts=tuple((*body, k) for k in triple), joining="sentence")
        if names.is_schema(fields) and "content" in objects:
            inside = (*body, "content")
            parts = tuple((*inside, key) for key in fields["content"])
            return Layout(body=inside, parts=parts, joining="labelled")
        return Layout(body=body)

    def _find_in(self, fields: Fields, body: FieldPath) -> Iterator[tuple[str, FieldPath]]:
        """The attributes other than the text, in one object and then in its metadata."""
        names, profile = self._names, self._profile
        keys = [key for key in fields if body or key not in profile.ignored]
        metadata = names.find("metadata", keys)
        for attribute in ATTRIBUTES:
            key = names.find(attribute, keys)
            if key is None or attribute in ("content", "metadata"):
                continue
            # A database knows its rows' ids, and often their times, so nothing is guessed there.
            if not (profile.flat_metadata and names.is_vague(attribute, (key,))):
                yield attribute, (*body, key)
        yield from (("ttl", (*body, key)) for key in keys if plain(key) in TTL_NAMES)
        if metadata is None:
            return
        if isinstance(fields[metadata], dict):
            yield "metadata", (*body, metadata)
            for attribute, key in self._in_metadata(fields[metadata]):
                yield attribute, (*body, metadata, key)
        elif not fields[metadata] and not profile.flat_metadata:
            yield "metadata", (*body, metadata)
