"""A report in the JSON form that scripts depend on. Its keys are never renamed or removed."""

from functools import lru_cache
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from memgc_core.display import estimate_tokens, shown
from memgc_core.health import Health
from memgc_core.records import MemoryRecord, Problem
from memgc_core.report import Cluster, Flag, Group, Hold, Relation, Report, records_in
from memgc_core.scopes import Scoping, scope_fields_in
from memgc_core.secrets import mask, mask_edit

Share = Annotated[float, Meta(ge=0, le=1)]
Safe = Annotated[bool, Meta(description="Whether a script may act on it.")]
Holds = Annotated[tuple[str, ...], Meta(description="Why it needs a person. Empty if it is safe.")]
Lines = Annotated[tuple[int, int] | None, Meta(description="The first and last line, from 1.")]
GroupTitle = Annotated[str | None, Meta(description="Names findings that are decided as one.")]


class _Part(msgspec.Struct, gc=False, rename="camel", omit_defaults=True):
    pass


class ExpiredEntry(_Part):
    """A memory that has decayed below the threshold, or passed its own expiry date."""

    id: str
    survival: Share
    safe: Safe
    reason: str
    holds: Holds


class MemberEntry(_Part):
    """A memory that repeats the survivor of its cluster."""

    id: str
    relation: Relation
    similarity: Share
    safe: Safe
    reason: str
    holds: Holds


class ClusterEntry(_Part):
    """The id of a survivor, and its duplicates."""

    keep: str
    members: list[MemberEntry]
    group: GroupTitle = None


class ContradictionEntry(_Part):
    """The ids of two memories that cannot both be true. Always held."""

    older: str
    newer: str
    kind: str
    confidence: Share
    reason: str
    has_winner: Annotated[bool, Meta(description="Whether keeping the newer one is proposed.")]


class FlagEntry(_Part):
    """A memory that should probably go, or take its `replacement` text. Always held."""

    id: str
    kind: str
    reason: str
    strength: Share
    lines: Lines = None
    replacement: str | None = None
    witness: Annotated[str | None, Meta(description="The id of the memory that shows it.")] = None
    group: GroupTitle = None


class MemoryEntry(_Part):
    """A memory that a finding names, with its secrets masked."""

    text: str
    scope: dict[str, str]
    path: Annotated[str | None, Meta(description="Its Markdown file, within the store.")] = None
    lines: Lines = None


class TokensSaved(_Part):
    """Estimated context tokens freed by the safe proposals, and by all of them."""

    safe: int
    all: int


class ReportDocument(_Part):
    """What `memgc report --json` prints. Later releases may add keys."""

    total: Annotated[int, Meta(description="How many memories were analysed.")]
    health: Health
    expired: list[ExpiredEntry]
    duplicates: list[ClusterEntry]
    contradictions: list[ContradictionEntry]
    flags: list[FlagEntry]
    memories: dict[str, MemoryEntry]
    rejected: Annotated[int, Meta(description="Proposals left out because a person said no.")]
    tokens_saved: TokensSaved
    problems: list[Problem]
    settings_file: str | None


def report_document(report: Report, settings_file: str | None = None) -> ReportDocument:
    """Encode it with `msgspec.json.encode`, or make dicts of it with `msgspec.to_builtins`."""
    return ReportDocument(
        report.total,
        report.health,
        [
            ExpiredEntry(f.record.id, f.survival, *_judgement(f.hold, f.reason))
            for f in report.expired
        ],
        list(map(_cluster_entry, report.duplicates)),
        [
            ContradictionEntry(
                f.older, f.newer, f.kind, f.confidence, shown(f.reason), f.has_winner
            )
            for f in report.contradictions
        ],
        list(map(_flag_entry, report.flags)),
        _memories(report),
        report.rejected,
        tokens_saved(report),
        shown_problems(report),
        settings_file,
    )


def report_schema() -> dict[str, Any]:
    """The JSON Schema of `report_document`."""
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return dialect | msgspec.json.schema(ReportDocument)


def shown_problems(report: Report) -> list[Problem]:
    return [Problem(shown(problem.where), shown(problem.message)) for problem in report.problems]


def safe_records(report: Report) -> dict[str, MemoryRecord]:
    """The memories that a safe proposal would remove, by id."""
    members = [member for cluster in report.duplicates for member in cluster.members]
    none = Hold.NONE
    safe = {f.record.id: f.record for f in report.expired if f.hold is none}
    return safe | {m.record.id: m.record for m in members if m.hold is none}


def tokens_saved(report: Report) -> TokensSaved:
    safe = safe_records(report)
    held = [f.record for f in report.expired]
    held += (member.record for cluster in report.duplicates for member in cluster.members)
    held += (record for f in report.contradictions if f.has_winner for record in f.older_side)
    held += (flag.record for flag in report.flags if flag.removes)
    others = {record.id: record.content for record in held if record.id not in safe}
    from_safe = sum(estimate_tokens(record.content) for record in safe.values())
    cut = sum(
        max(estimate_tokens(f.record.content) - estimate_tokens(f.replacement), 0)
        for f in report.flags
        if f.span and f.replacement and f.id not in safe and f.id not in others
    )
    return TokensSaved(from_safe, from_safe + cut + sum(map(estimate_tokens, others.values())))


def _memories(report: Report) -> dict[str, MemoryEntry]:
    named = {record.id: record for finding in report.findings() for record in records_in(finding)}
    named |= {flag.witness.id: flag.witness for flag in report.flags if flag.witness}
    records = list(named.values())
    numbers, keys = Scoping(report.scope_fields).number(records) if records else ([], [])
    scopes = [{name: mask(value) for name, value in scope_fields_in(key).items()} for key in keys]
    texts = (mask(record.content) for record in records)
    return {
        record.id: MemoryEntry(text, scopes[number], record.place.path, record.place.lines)
        if record.place and record.place.lines
        else MemoryEntry(text, scopes[number])
        for record, number, text in zip(records, numbers, texts, strict=True)
    }


def _flag_entry(flag: Flag) -> FlagEntry:
    replacement = flag.replacement and mask_edit(flag.replacement, flag.record, flag.span)
    witness, group = flag.witness.id if flag.witness else None, _title(flag.group)
    return FlagEntry(
        flag.id,
        flag.kind,
        shown(flag.reason),
        flag.strength,
        flag.lines,
        replacement,
        witness,
        group,
    )


def _title(group: Group | None) -> str | None:
    return shown(group.title) if group else None


def _cluster_entry(cluster: Cluster) -> ClusterEntry:
    members = [
        MemberEntry(m.record.id, m.relation, m.similarity, *_judgement(m.hold, m.reason))
        for m in cluster.members
    ]
    return ClusterEntry(cluster.survivor.id, members, _title(cluster.group))


@lru_cache(maxsize=16_384)
def _judgement(hold: Hold, reason: str) -> tuple[bool, str, tuple[str, ...]]:
    """A large report has few distinct reasons, and masking each is the slow part."""
    return not hold, shown(reason), tuple(hold.words)
