"""What a row can be: a finding, a group of findings, or a plain memory."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from memgc_core import MemoryRecord
from memgc_core.report import (
    Cluster,
    Contradiction,
    Expiry,
    Finding,
    Flag,
    Groupable,
    grouped,
    reading_order,
    records_in,
)


class Target(NamedTuple):
    """A memory, or the part of one, that a finding would change."""

    record: MemoryRecord
    span: tuple[int, int] | None = None
    finding: Finding | None = None

    @property
    def order(self) -> tuple[object, ...]:
        return reading_order(self.record), self.span or (0, 0)


class GroupRow:
    """Findings that share a `group`, which are one row and one decision."""

    def __init__(self, title: str, findings: Sequence[Cluster | Flag]) -> None:
        self.title, self.findings = title, findings
        self.targets = sorted((t for f in findings for t in targets_of(f)), key=lambda t: t.order)
        self.safe = all(finding.safe for finding in findings)

    @cached_property
    def staying(self) -> list[MemoryRecord]:
        """The survivors, or the witnesses, in reading order."""
        records = (f.survivor if isinstance(f, Cluster) else f.witness for f in self.findings)
        return sorted({r.id: r for r in records if r}.values(), key=reading_order)


Proposal = Finding | GroupRow
Item = Proposal | MemoryRecord


def rows_of(findings: Iterable[Groupable]) -> list[Proposal]:
    return [
        GroupRow(group.title, together) if together[1:2] and group else together[0]
        for together in grouped(findings)
        for group in [together[0].group]
    ]


def findings_in(items: Iterable[Item]) -> list[Finding]:
    findings: list[Finding] = []
    for item in items:
        if isinstance(item, GroupRow):
            findings += item.findings
        elif not isinstance(item, MemoryRecord):
            findings.append(item)
    return findings


def memories_in(item: Item) -> Sequence[MemoryRecord]:
    if isinstance(item, GroupRow):
        return [record for finding in item.findings for record in records_in(finding)]
    return (item,) if isinstance(item, MemoryRecord) else records_in(item)


def targets_of(item: Item) -> list[Target]:
    match item:
        case GroupRow():
            return item.targets
        case Cluster():
            return [Target(member.record, None, item) for member in item.members]
        case Contradiction():
            return [Target(record, None, item) for record in item.older_side]
        case Flag():
            return [Target(item.record, item.span, item)]
        case Expiry():
            return [Target(item.record, None, item)]
        case _:
            return [Target(item)]


def is_notice(item: Item | None) -> bool:
    """Whether it is a flag whose approval changes nothing."""
    return isinstance(item, Flag) and not item.removes and item.replacement is None
