"""The `suggested` flag: a change that an agent or a script has asked a person to approve."""

from collections.abc import Iterable, Iterator

import msgspec

from memgc_core.decisions import SUGGESTED
from memgc_core.records import MemoryRecord, digest
from memgc_core.report import Flag

_STRENGTH = 0.5
"""No rule stands behind it."""


class Suggestion(msgspec.Struct, frozen=True):
    about: MemoryRecord
    """The memory's id and scope alone, by which a purge finds it after the memory has gone."""
    identity: str
    """The memory's `identity` when it was made. With any other, it has lapsed."""
    reason: str
    replacement: str | None
    at: int

    @property
    def variant(self) -> str:
        return digest(self.reason, self.replacement or "", size=6)

    def flag_on(self, record: MemoryRecord) -> Flag:
        return Flag(
            record,
            SUGGESTED,
            self.reason,
            self.replacement,
            strength=_STRENGTH,
            variant=self.variant,
        )


def suggested_flags(
    suggestions: Iterable[Suggestion], records: Iterable[MemoryRecord], *, can_edit: bool
) -> Iterator[Flag]:
    """Those whose memory is as it was. An edit that cannot be made never becomes a removal."""
    possible = [s for s in suggestions if can_edit or s.replacement is None]
    by_id = {record.id: record for record in records} if possible else {}
    for suggestion in possible:
        record = by_id.get(suggestion.about.id)
        if record and record.identity == suggestion.identity:
            yield suggestion.flag_on(record)
