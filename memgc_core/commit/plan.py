"""What a commit is asked to do, and what came of it."""

import msgspec

from memgc_core.records import MemoryRecord


class Removal(msgspec.Struct, frozen=True, gc=False):
    record: MemoryRecord
    kind: str
    """The kind of the decision behind it. A duplicate is merged into its keeper."""
    reason: str
    keeper: MemoryRecord | None = None
    """The survivor or winner. Unless it is still there, unchanged, the removal is skipped."""
    forgets: str | None = None
    """The key of its text, if a person is removing the last copy."""


class Edit(msgspec.Struct, frozen=True):
    record: MemoryRecord
    text: str
    by_policy: str = ""
    """The reason for the journal, if a policy makes it and no person."""

    @property
    def after(self) -> MemoryRecord:
        return self.record.edited(self.text)


class Skipped(msgspec.Struct, frozen=True):
    """Something that was asked for and is not done."""

    record: MemoryRecord
    reason: str


class Plan(msgspec.Struct, frozen=True):
    removals: list[Removal] = []
    edits: list[Edit] = []
    pins: list[MemoryRecord] = []
    unpins: list[MemoryRecord] = []
    kept: list[MemoryRecord] = []
    """Kept by a person: remembered, with no change to the store."""
    blocked: list[Skipped] = []
    """Approved for removal, but staying because of another decision."""
    health_before: int | None = None
    health_after: int | None = None

    @property
    def is_empty(self) -> bool:
        return not (self.removals or self.edits or self.pins or self.unpins or self.kept)

    @property
    def tokens_saved(self) -> int:
        from memgc_core.display import estimate_tokens

        edited = (
            estimate_tokens(e.record.content) - estimate_tokens(e.after.content) for e in self.edits
        )
        return sum(estimate_tokens(r.record.content) for r in self.removals) + sum(edited)


class Outcome(msgspec.Struct, frozen=True):
    """The result of a commit, an undo or a restore."""

    commit: int | None = None
    """The number of the commit that was made or undone; `None` if there was nothing to write."""
    pruned: list[MemoryRecord] = []
    updated: list[MemoryRecord] = []
    restored: list[MemoryRecord] = []
    """Under the ids that they have now."""
    new_ids: dict[str, str] = {}
    """For each restored memory whose id had been given to another: the id that it got instead."""
    skipped: list[Skipped] = []
    notes: list[str] = []
    journal_holds_secrets: bool = False
    """Whether a secret was removed or redacted, and so lives on in the journal until a purge."""


class Purged(msgspec.Struct, frozen=True):
    entries: int = 0
    """How many journal entries are gone for good."""
    scrubbed: list[str] = []
    """Mem0's ids of the memories that were erased from its history too."""
    remaining: list[str] = []
    """Mem0's ids of those that were not found there, so that another history may hold them."""
    notes: list[str] = []
