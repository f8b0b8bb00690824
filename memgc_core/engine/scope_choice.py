"""Which scope a caller means. A slip is an error, since in a wrong scope every text is new."""

import re
from collections.abc import Collection, Iterable, Mapping
from functools import cache
from typing import Any

from memgc_core.errors import UsageError
from memgc_core.records import MemoryRecord, encode
from memgc_core.scopes import Scoping, pairs_in, scope_fields_in
from memgc_core.settings import Settings

Pairs = frozenset[tuple[str, str]]

_EXAMPLES = 3


class ScopeChoice:
    """`settings.scope` gives fields that go without saying, and no other scope can be named."""

    def __init__(self, settings: Settings) -> None:
        # "user_id=" names a field that the scope lacks, which is nothing to match.
        wanted = (item for item in settings.scope if not item.endswith("="))
        self._scoping = Scoping(settings.scope_fields, wanted)
        self._pairs = cache(lambda key: frozenset(pairs_in(key)))
        self._narrowed = settings.scope
        parts = (item.partition("=") for item in settings.scope)
        self._implied = {
            name: value for name, is_pair, value in parts if is_pair and self._is_field(name)
        }

    def key_for(self, fields: Mapping[str, Any], keys: Collection[str]) -> str:
        """The key of the scope with these fields, which is not among `keys` if it is new."""
        fields = {**self._implied, **fields}
        if unknown := [name for name in fields if not self._is_field(name)]:
            raise UsageError(f"'{unknown[0]}' is not a scope field. {self._advice(keys, fields)}")
        if not fields:
            return self._only(keys)
        pairs = self._pairs_of(fields)
        key = _key(pairs)
        if key not in keys and keys:
            key = self._completed(pairs, fields, keys)
        if not self._scoping.is_wanted(key):
            raise UsageError(f"Only the scope {', '.join(self._narrowed)} is open.")
        return key

    def _only(self, keys: Collection[str]) -> str:
        wanted = list(filter(self._scoping.is_wanted, keys)) if self._narrowed else keys
        if len(wanted) > 1:
            count = f"The store has {len(wanted):,} scopes, so name one."
            raise UsageError(f"{count} {self._advice(wanted, {})}")
        if keys and not wanted:
            raise UsageError(f"No scope matches {', '.join(self._narrowed)}. Write field=value.")
        return next(iter(wanted), _key(frozenset()))

    def _completed(self, pairs: Pairs, fields: Mapping[str, Any], keys: Collection[str]) -> str:
        scopes = list(map(self._pairs, keys))
        in_use = {name for name, _ in frozenset().union(*scopes)}
        if unused := sorted({name for name, _ in pairs} - in_use):
            right = f"Use {' or '.join(map(repr, sorted(in_use)))}." if in_use else "Give no scope."
            raise UsageError(
                f"No memory in this store has the scope field '{unused[0]}'. {right} "
                f"{self._advice(keys, fields) if in_use else ''}".rstrip()
            )
        given = set(map(self._scoping.name_of, fields))
        if "scope" not in given:  # The one collection that is open need not be named.
            pairs |= {pair for pair in frozenset.intersection(*scopes) if pair[0] == "scope"}
        # A field that is given empty is one that the scope is known to lack.
        wider = [s for s in scopes if pairs < s and given.isdisjoint(dict(s - pairs))]
        if wider and pairs not in scopes:
            missing, _ = min(frozenset().union(*wider) - pairs)
            raise UsageError(
                f"That is only part of a scope: give '{missing}' too, empty if it has none. "
                f"{self._advice(map(_key, wider), fields)}"
            )
        return _key(pairs)

    def _pairs_of(self, fields: Mapping[str, Any]) -> Pairs:
        fields = dict(fields)
        own, tags = fields.pop("scope", None) or "", str(fields.pop("tag", None) or "").split(", ")
        # LangGraph's users write a namespace as a tuple.
        own = ".".join(own) if isinstance(own, tuple | list) else str(own)
        example = MemoryRecord("", "", metadata=fields, tags=tags, scope=own)
        return frozenset(self._scoping.scope_of(example))

    def _advice(self, keys: Iterable[str], fields: Mapping[str, Any]) -> str:
        """A few of the store's scopes, first those with a value that the caller gave."""
        values = [str(value) for value in fields.values() if value]
        # One with an implied value is shown too: it is what `--scope user_id=u1` meant by "u1".
        implied = [re.compile(rf"\b{re.escape(v)}\b") for v in self._implied.values() if v]
        ranked = sorted(
            (k for k in keys if self._scoping.is_wanted(k) or _has_all(k, implied)),
            key=lambda key: (not any(value in key for value in values), key),
        )
        if not ranked:
            return ""
        spelt = (
            ", ".join(f"{name}={value}" for name, value in scope_fields_in(key).items())
            for key in ranked[:_EXAMPLES]
        )
        return f"Its scopes are such as: {'; '.join(s or 'scope= (none)' for s in spelt)}."

    def _is_field(self, name: str) -> bool:
        return name in ("scope", "tag") or self._scoping.is_field(name)


def _has_all(key: str, values: list[re.Pattern[str]]) -> bool:
    return bool(values) and all(value.search(key) for value in values)


def _key(pairs: Pairs) -> str:
    return encode(sorted(pairs)).decode()
