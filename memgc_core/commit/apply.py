"""Carrying out a plan, checked against the store as it is now."""

from collections import defaultdict
from collections.abc import Callable, Collection

from msgspec.structs import replace

from memgc_core.commit.committer import Committer, Draft
from memgc_core.commit.merge import merged, with_pin, without_pin
from memgc_core.commit.plan import Outcome, Plan, Removal, Skipped
from memgc_core.commit.recovery import changes_in
from memgc_core.decisions import DUPLICATE, EDITED, PINNED, Decided, StoredDecision
from memgc_core.records import MemoryRecord
from memgc_core.secrets import mask_known
from memgc_core.state.journal import Commit, Entry
from memgc_core.state.recalls import Usage
from memgc_core.stores.base import Preview, Transaction


def carry_out(
    plan: Plan, commit: Commit, committer: Committer, vetoes: Callable[[], list[StoredDecision]]
) -> Outcome:
    """`vetoes` gives the decisions made elsewhere, read at the last moment, that outrank a plan."""
    if "metadata" not in committer.store.writable:
        plan = replace(plan, pins=[])  # The pin in memgc's state is all that such a store has.
    if not (plan.removals or plan.edits or plan.pins or plan.unpins):
        return Outcome()
    recalls = committer.state.recalls
    with committer.exclusive():
        usage = recalls.load()
        by_policy = [edit.record for edit in plan.edits if edit.by_policy]
        decided = Decided(vetoes(), [removal.record for removal in plan.removals] + by_policy)
        drafters: list[_Drafter] = []

        def draft(transaction: Transaction) -> Draft:
            drafters.append(_Drafter(transaction.fetch, plan, usage, committer.store.writable))
            return drafters[-1].draft(decided)

        commit = replace(commit, health_before=plan.health_before, health_after=plan.health_after)
        outcome = committer.write(commit, draft)
        recalls.merge(drafters[-1].merges)
        # So that an undo does not bring back the suggestions about what has changed.
        edited = {edit.record.id for edit in plan.edits} - {s.record.id for s in outcome.skipped}
        changed = edited | {record.id for record in outcome.pruned}
        committer.state.suggestions.erase(lambda suggestion: suggestion.about.id in changed)
    return outcome


def preview(plan: Plan, committer: Committer) -> Preview | None:
    """What carrying out a plan would do to a store's files; `None` if it has none.

    The diff is masked by the whole store's secrets, since its context shows other scopes too.
    """
    store = committer.store
    if "metadata" not in store.writable:
        plan = replace(plan, pins=[])
    drafter = _Drafter(store.fetch, plan, committer.state.recalls.load(), store.writable)
    found = store.preview(changes_in(drafter.draft(Decided([], [])).entries))
    if found is None:
        return None
    records = (record for page in store.read() for record in page.records) if found.diff else ()
    return replace(found, diff=mask_known(found.diff, records))


class _Drafter:
    def __init__(
        self,
        fetch: Callable[[Collection[str]], dict[str, MemoryRecord]],
        plan: Plan,
        usage: Usage,
        writable: Collection[str],
    ) -> None:
        self._plan, self._usage, self._writable = plan, usage, writable
        records = [r for removal in plan.removals for r in (removal.record, removal.keeper) if r]
        records += [*(edit.record for edit in plan.edits), *plan.pins, *plan.unpins]
        self._live = fetch({record.id for record in records})
        self._skipped: list[Skipped] = []
        self._updates: dict[str, Entry] = {}
        self.merges: list[tuple[MemoryRecord, list[MemoryRecord]]] = []
        """Each survivor after its merge, and the records that it stands for."""

    def draft(self, decided: Decided) -> Draft:
        removals = []
        members: defaultdict[str, list[MemoryRecord]] = defaultdict(list)
        for removal in self._plan.removals:
            if objection := self._objection(removal, decided):
                self._skipped.append(Skipped(removal.record, objection))
                continue
            live = self._live[removal.record.id]
            keeper_id = removal.keeper.id if removal.keeper else None
            removals.append(
                Entry(
                    "remove", removal.kind, removal.reason, live, None, keeper_id, removal.forgets
                )
            )
            if keeper_id and removal.kind == DUPLICATE:
                members[keeper_id].append(live)
        for id, group in members.items():
            after = merged(self._live[id], group, self._writable)
            self._update(after, "merged", "Took over from its duplicates.")
            self.merges.append((after, [self._live[id], *group]))
        self._draft_edits_and_pins(decided)
        updates = [entry for entry in self._updates.values() if entry.after != entry.record]
        return Draft(updates + removals, self._skipped)

    def _draft_edits_and_pins(self, decided: Decided) -> None:
        for edit in self._plan.edits:
            if decided.protects(edit.record.id):
                self._skipped.append(Skipped(edit.record, "a person has chosen to keep it"))
            elif (record := self._latest(edit.record)) and record.content == edit.record.content:
                reason = edit.by_policy or "Edited by a person."
                self._update(record.edited(edit.text), EDITED, reason)
            elif record:
                self._skipped.append(Skipped(edit.record, "its text has changed since the scan"))
        for record in filter(None, map(self._latest, self._plan.pins)):
            self._update(with_pin(record), PINNED, "Pinned.")
        for record in filter(None, map(self._latest, self._plan.unpins)):
            self._update(without_pin(record), PINNED, "Unpinned.")

    def _objection(self, removal: Removal, decided: Decided) -> str | None:
        if decided.protects(removal.record.id):
            return "a person has chosen to keep it"
        if change := self._change_in(removal.record):
            return f"it has {change} since the scan"
        if removal.keeper and (change := self._change_in(removal.keeper)):
            return f"the memory that was to stay has {change} since the scan"
        return None

    def _change_in(self, scanned: MemoryRecord) -> str | None:
        if (live := self._live.get(scanned.id)) is None:
            return "gone"
        live = self._usage.added_to(live)
        # Fingerprints are for values such as NaN, which do not equal themselves.
        return None if live == scanned or live.fingerprint == scanned.fingerprint else "changed"

    def _latest(self, scanned: MemoryRecord) -> MemoryRecord | None:
        if scanned.id not in self._live:
            self._skipped.append(Skipped(scanned, "it has gone since the scan"))
        entry = self._updates.get(scanned.id)
        return entry.after if entry else self._live.get(scanned.id)

    def _update(self, after: MemoryRecord, kind: str, reason: str) -> None:
        self._updates[after.id] = Entry("update", kind, reason, self._live[after.id], after)
