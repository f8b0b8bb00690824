"""One table's columns as the fields of a row, and a patch to a row as new values for them."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from hashlib import blake2b
from typing import Any

import msgspec
from msgspec.structs import replace

from memgc_core.settings.model import SCOPE_FIELDS
from memgc_core.stores.databases.payloads import MERGED, ColumnPayloads, decode_payload
from memgc_core.stores.databases.rows import Patch, Payload, Row
from memgc_core.stores.databases.tables.profiles import TableProfile
from memgc_core.stores.databases.tables.schema import Kind, Table
from memgc_core.stores.mapping import Mapper
from memgc_core.stores.mapping.names import Names, is_vector_name, plain

Values = dict[str, Any]
"""A row, by column."""

# Untyped columns under these names often hold the whole memory as JSON.
_MAY_BE_JSON = ("data", "payload", "value")
_EMBEDDING = re.compile(r"embeddings?|vector")
_HASH = re.compile(r"hash|checksum|digest|md5|sha\d")


class MemoryTable:
    def __init__(self, table: Table, profile: TableProfile, chosen: Mapping[str, str]) -> None:
        self.table, self.profile, self._chosen = table, profile, chosen
        self.key = profile.key or table.key
        last_word = re.split(r"[\W_]", table.name.lower())[-1]
        self.pointer = re.sub("s$", "", re.sub("ies$", "y", last_word)) + "id"
        """The usual name for its id, in plain spelling: "memoryid" for `agent_memories`."""
        last = "".join(self.key[-1:])
        self.id_column = last if self._is_arbitrary(last) else ""
        """The column of the key that says nothing about the memory, and so can be given anew."""
        self._vectors = [name for name in table.columns if self._is_vector(name)]
        hidden = {*self._vectors, *profile.mapping.ignored, *profile.key, self.id_column}
        self.columns = [name for name in table.columns if name not in hidden]
        """Those that are read."""

    @cached_property
    def mapper(self) -> Mapper:
        mapping, columns = self.profile.mapping, self.table.columns
        as_json = [c for c in self.columns if columns[c].kind is Kind.JSON or c in _MAY_BE_JSON]
        json_fields = (*mapping.json_fields, *as_json)
        # The key is the id, unless the table has none but the database's own row number.
        has_key = all(name in columns for name in self.key)
        fields = {"id": "", **mapping.fields} if has_key else mapping.fields
        return Mapper(
            self._chosen, replace(mapping, fields=fields, json_fields=json_fields, lenient=True)
        )

    @cached_property
    def payloads(self) -> ColumnPayloads:
        return ColumnPayloads(self.mapper)

    @property
    def has_text(self) -> bool:
        return bool(self.profile.document) or self.mapper.layout(self._blank).has_text

    @property
    def writable(self) -> frozenset[str]:
        """Attributes with a column of their own. Pins stay in memgc: owners rewrite whole rows."""
        paths = self.mapper.layout(self._blank).paths
        is_derived_from = self._vectors or any(map(_HASH.search, self.table.columns))
        attributes = frozenset(
            attribute
            for attribute in (MERGED if is_derived_from else (*MERGED, "content"))
            if (path := paths.get(attribute)) and not self.mapper.names.is_vague(attribute, path)
            if path[0] not in self.key and not self.table.columns[path[0]].is_generated
        )
        return attributes if self.profile.writable is None else attributes & self.profile.writable

    def row(self, key: str, values: Values) -> Row:
        if not self.profile.document:
            return Row(key, _readable(values))
        payload = decode_payload(values.pop(self.profile.document))
        times: dict[str, Any] = self.profile.take_times(values) if self.profile.take_times else {}
        return Row(key, payload, columns=_readable(values), **times)

    def changes(self, values: Values, patch: Patch) -> Values:
        """The columns that a patch changes, each in the type that it has now."""
        if document := self.profile.document:
            changed: Values = {document: _patched_json(values[document], patch)}
        else:
            changed = patch.assign | dict.fromkeys(patch.remove)
        return {
            name: new.encode() if isinstance(values[name], bytes) and isinstance(new, str) else new
            for name, new in changed.items()
        }

    @property
    def _blank(self) -> Payload:
        return dict.fromkeys(self.columns)

    def _is_arbitrary(self, column: str) -> bool:
        """Not so a key such as `user_id` or `name`, which is a field like any other."""
        if column not in self.table.columns or column in self.profile.key:
            return column == "_rowid_" or bool(self.profile.document)
        if plain(column) in ("uid", *map(plain, SCOPE_FIELDS)):
            return False
        is_id = Names(self._chosen).find("id", [column]) is not None
        return is_id or plain(column) in ("id", "pk", "rowid", self.pointer)

    def _is_vector(self, name: str) -> bool:
        kind = self.table.columns[name].kind
        is_named = is_vector_name(name) if kind is Kind.BULK else _EMBEDDING.fullmatch(name.lower())
        return kind is Kind.VECTOR or bool(is_named)


def _readable(values: Values) -> Payload:
    for name, value in values.items():
        if isinstance(value, bytes):
            try:
                values[name] = value.decode()
            except UnicodeDecodeError:
                values[name] = {"bytes": blake2b(value, digest_size=12).hexdigest()}
    return values


def _patched_json(text: str | bytes, patch: Patch) -> str:
    with suppress(msgspec.DecodeError, UnicodeError):
        # Untouched fields keep their text, since parsing would round long numbers.
        fields = msgspec.json.decode(text, type=dict[str, msgspec.Raw])
        return msgspec.json.encode(patch.applied_to(fields)).decode()
    return json.dumps(patch.applied_to(decode_payload(text)))
