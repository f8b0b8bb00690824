"""`Checker`: a store held open, to judge new texts against while the agent goes on writing."""

from collections.abc import Callable, Iterable, Mapping
from threading import Lock
from typing import Any, Literal

import msgspec
from msgspec.structs import replace

from memgc_core.analysis.checker import Match, ScopeChecker
from memgc_core.analysis.inputs import Inputs
from memgc_core.engine.scope_choice import ScopeChoice
from memgc_core.errors import UsageError
from memgc_core.flags.injection import injection_reason
from memgc_core.flags.junk import junk_reason
from memgc_core.flags.secret import secret_reason
from memgc_core.limits import MAX_MEMORY_CHARS
from memgc_core.records import MemoryRecord
from memgc_core.report import Flag
from memgc_core.settings import Settings
from memgc_core.text.lexicon import load_lexicon

Load = Callable[[], tuple[Mapping[str, list[MemoryRecord]], Inputs]]
"""Reads the store: its records by the key of their scope, and all else that a scan is given."""


class Check(msgspec.Struct, frozen=True):
    verdict: Literal["new", "duplicate", "contradiction"]
    matches: list[Match]
    safe_to_skip: bool
    """Whether the store already says all that the text does, and nothing against it."""
    flags: list[Flag]
    """What is wrong with the text itself: `secret`, `injection` or `junk`."""


class Checker:
    """Threads can share one. A scope is indexed when it is first asked about."""

    def __init__(
        self, settings: Settings, load: Load, version: Callable[[], object], now: Callable[[], int]
    ) -> None:
        self._load, self._version, self._now, self._lock = load, version, now, Lock()
        self._lexicon, self._choice = load_lexicon(settings.word_lists), ScopeChoice(settings)
        self._scopes: dict[str, dict[str, MemoryRecord]] = {}
        self._scope_of: dict[str, str] = {}
        self._indexed: dict[str, ScopeChecker] = {}
        self._seen: object = None
        self.refresh()

    def check(self, text: str, **scope: Any) -> Check:
        """`scope` gives the new memory's scope fields, and is needed if the store has several."""
        with self._lock:
            flags = self._flags(_new_memory("", text))
            key = self._choice.key_for(scope, self._scopes)
            matches = []
            if key in self._scopes:
                if key not in self._indexed:
                    self._indexed[key] = ScopeChecker(self._scopes[key].values(), self._lexicon)
                matches = self._indexed[key].matches(text, replace(self._inputs, now=self._now()))
        kinds = {match.kind for match in matches}
        if "contradiction" in kinds:
            return Check("contradiction", matches, False, flags)
        return Check("duplicate" if kinds else "new", matches, "duplicate" in kinds, flags)

    def add(self, id: str, text: str, **scope: Any) -> None:
        """Note a memory that was just written, or rewritten. The store is not changed."""
        record = replace(_new_memory(str(id), text), created_at=self._now())
        with self._lock:
            key = self._choice.key_for(scope, self._scopes)
            records = self._scopes.get(key, {})
            if old := records.get(record.id):
                record = replace(old, content=text, updated_at=record.created_at)
            elif (last := next(reversed(records.values()), None)) and last.place:
                # In a file or list, it stands after the last entry of its scope.
                place = replace(last.place, position=last.place.position + 1, lines=None)
                record = replace(record, place=place, context=last.context)
            self._put(key, record)
            self._seen = None

    def remove(self, ids: Iterable[str]) -> None:
        """Note that these memories have gone. An id that is not known is passed over."""
        with self._lock:
            for id in [ids] if isinstance(ids, str) else map(str, ids):
                self._drop(id)
            self._seen = None

    def refresh(self) -> None:
        """Take in what anyone has written. A store that has not changed is not read again."""
        with self._lock:
            version = self._version()
            if version is not None and version == self._seen:
                return
            scopes, self._inputs = self._load()
            old, self._seen = self._scopes, version
            self._scopes = {key: {r.id: r for r in records} for key, records in scopes.items()}
            self._scope_of = {id: key for key, records in self._scopes.items() for id in records}
            for key, index in self._indexed.items():
                before, after = old.get(key, {}), self._scopes.get(key, {})
                for id, record in before.items():
                    if id not in after or after[id].content != record.content:
                        index.remove(record)
                for record in after.values():
                    index.add(record)

    def _put(self, key: str, record: MemoryRecord) -> None:
        records = self._scopes.setdefault(key, {})
        if self._scope_of.get(record.id) != key:
            self._drop(record.id)
        if index := self._indexed.get(key):
            if record.id in records:
                index.remove(records[record.id])
            index.add(record)
        records[record.id], self._scope_of[record.id] = record, key

    def _drop(self, id: str) -> None:
        if (key := self._scope_of.pop(id, None)) is None:
            return
        record = self._scopes[key].pop(id)
        if index := self._indexed.get(key):
            index.remove(record)
        if not self._scopes[key]:
            del self._scopes[key]

    def _flags(self, new: MemoryRecord) -> list[Flag]:
        reasons = {
            "secret": secret_reason(new),
            "injection": injection_reason(new.content, self._lexicon),
            "junk": junk_reason(new.content, self._lexicon),
        }
        return [Flag(new, kind, reason) for kind, reason in reasons.items() if reason]


def _new_memory(id: str, text: str) -> MemoryRecord:
    if not text.strip() or len(text) > MAX_MEMORY_CHARS:
        raise UsageError(f"A memory must have 1 to {MAX_MEMORY_CHARS:,} characters.")
    return MemoryRecord(id, text)
