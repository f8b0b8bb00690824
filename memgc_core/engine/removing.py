"""`remove`: the memories that a person names, whatever a scan would say of them."""

import re
import unicodedata
from collections.abc import Callable, Iterable

import msgspec

from memgc_core.commit.apply import carry_out
from memgc_core.commit.committer import Committer
from memgc_core.commit.plan import Plan, Purged, Removal, Skipped
from memgc_core.commit.traces import Traces
from memgc_core.decisions import MANUAL, Decided, StoredDecision
from memgc_core.engine.scanning import Reading
from memgc_core.errors import UsageError
from memgc_core.flags.relearned import text_key
from memgc_core.records import MemoryRecord, Problem
from memgc_core.scopes import Scoping
from memgc_core.state.journal import Commit
from memgc_core.stores.databases.mem0_history import History
from memgc_core.times import now_ms


class RemoveResult(msgspec.Struct, frozen=True):
    removed: list[MemoryRecord]
    """What was removed, or in a preview what would be."""
    spared: list[Skipped]
    """What was selected, but stays because a person pinned or kept it."""
    scopes: int
    """How many scopes the selected memories are in."""
    problems: list[Problem]
    purged: Purged | None = None
    """With `purge`. In a preview, it counts the entries that the journal already has."""
    dry_run: bool = True
    commit: int | None = None
    """The commit to undo; `None` if nothing was written, or all of it was purged."""
    skipped: list[Skipped] = []
    notes: list[str] = []


class Selection:
    """Which memories are meant: those that pass every test that was given."""

    def __init__(
        self, scoping: Scoping, ids: list[str], before: int | None, match: str | None, regex: bool
    ) -> None:
        if match is not None and not match.strip():
            raise UsageError("The text to match cannot be empty.")
        if regex and match is None:
            raise UsageError("--regex needs a pattern in --match.")
        self.ids, self.scoping, self._before = dict.fromkeys(ids), scoping, before
        self._pattern = None if match is None else _compiled(_composed(match), regex=regex)
        self.is_sweep = not ids and (before is not None or match is not None)
        self.is_whole_scope = not ids and not self.is_sweep
        self.is_by_text = bool(ids or match)

    def __call__(self, record: MemoryRecord) -> bool:
        return self.passes(record) and self.scoping.is_wanted(self.scoping.key_of(record))

    def passes(self, record: MemoryRecord) -> bool:
        """Every test but that of its scope. An unknown time is before nothing."""
        if self.ids and record.id not in self.ids:
            return False
        if self._before is not None and (record.asserted_at or self._before) >= self._before:
            return False
        return not self._pattern or bool(self._pattern.search(_composed(record.content)))


def remove(
    committer: Committer,
    reading: Reading,
    selection: Selection,
    history: History | None,
    go_ahead: Callable[[RemoveResult], bool],
    *,
    force: bool,
) -> RemoveResult:
    """With a `history` to scrub, it purges. A whole scope is then erased with its pins."""
    decisions, records = committer.state.decisions, list(reading.records())
    chosen = list(filter(selection.passes, records))
    known = decisions.all(records)
    force = force or bool(history and selection.is_whole_scope)
    spared = [] if force else _spared_among(chosen, selection, Decided(known, chosen))
    spared_ids = {item.record.id for item in spared}
    going = [record for record in chosen if record.id not in spared_ids]

    def traces(gone: list[MemoryRecord]) -> Traces:
        staying = {record.id for record in records} - {record.id for record in gone}
        scoping, is_whole = selection.scoping, selection.is_whole_scope
        return Traces(committer, scoping, selection, gone, staying, is_whole_scope=is_whole)

    earlier = traces(going) if history else None
    found = records + (earlier.records if earlier else [])
    reading.require_wanted_scope(found=bool(found))
    if missing := selection.ids.keys() - {record.id for record in found}:
        raise UsageError(
            f"{committer.store.name} has no single memory with the id '{min(missing)}'."
        )
    if going:
        committer.store.require_writable()
    scopes = len(selection.scoping.number(going)[1])
    purged = None if earlier is None else Purged(earlier.entry_count)
    result = RemoveResult(going, spared, scopes, reading.problems, purged)
    if not go_ahead(result):
        return result

    def decided_since() -> list[StoredDecision]:
        seen = set(known)
        return [] if force else [d for d in decisions.all(records) if d not in seen]

    plan = _plan_for(going, reading.scopes, selection)
    outcome = carry_out(plan, Commit("remove", now_ms()), committer, decided_since)
    commit = outcome.commit
    if history and committer.state.database.exists():
        with committer.exclusive():
            purged, commit = traces(outcome.pruned).erase(history), None
    done = commit, outcome.skipped, outcome.notes
    return RemoveResult(outcome.pruned, spared, scopes, reading.problems, purged, False, *done)


def _spared_among(
    chosen: Iterable[MemoryRecord], selection: Selection, decided: Decided
) -> list[Skipped]:
    """A pin outranks any selection. A keep outranks only a sweep by time or text."""
    spared = []
    for record in chosen:
        if record.pinned or record.id in decided.pinned:
            if selection.ids:
                raise UsageError(f"'{record.id}' is pinned. Unpin it, or add --force.")
            spared.append(Skipped(record, "it is pinned"))
        elif selection.is_sweep and record.id in decided.kept:
            spared.append(Skipped(record, "a person chose to keep it"))
    return spared


def _plan_for(
    going: list[MemoryRecord], scopes: dict[str, list[MemoryRecord]], selection: Selection
) -> Plan:
    """A text that was chosen for what it says is remembered, unless its scope has another copy."""
    ids, forgets = {record.id for record in going}, dict[str, str]()
    for scope, records in scopes.items() if selection.is_by_text else ():
        if keys := {r.id: text_key(scope, r.content) for r in records if r.id in ids}:
            staying = {text_key(scope, r.content) for r in records if r.id not in ids}
            forgets |= {id: key for id, key in keys.items() if key not in staying}
    reason = "Removed by a person, with `memgc remove`."
    return Plan([Removal(record, MANUAL, reason, None, forgets.get(record.id)) for record in going])


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _compiled(match: str, *, regex: bool) -> re.Pattern[str]:
    try:
        return re.compile(match if regex else re.escape(match), re.IGNORECASE)
    except (re.error, OverflowError, RecursionError) as error:
        raise UsageError(f"--match is not a regular expression: {error}.") from None
