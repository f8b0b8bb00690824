"""What a scan finds. Plain data: nothing here reads a store or imports a numeric library."""

from collections.abc import Iterable, Iterator, Sequence
from enum import Flag as EnumFlag
from enum import auto
from operator import attrgetter
from typing import Literal, TypeVar

import msgspec

from memgc_core.flag_kinds import KINDS
from memgc_core.health import Health, Tally
from memgc_core.records import MemoryRecord, Problem

Relation = Literal["same", "similar", "contained"]

_KIND_RANKS = {kind: rank for rank, kind in enumerate(KINDS)}


class Hold(EnumFlag):
    """Why a proposal needs a person. It is safe when there is no reason at all."""

    NONE = 0
    KEPT = auto()
    PROTECTED = auto()
    LASTING = auto()
    NO_USAGE = auto()
    IDLE_SCOPE = auto()
    MASS_EXPIRY = auto()
    REPEAT = auto()
    SIMILAR = auto()
    CONTAINED = auto()
    REWORDED = auto()
    MODEL = auto()

    @property
    def words(self) -> list[str]:
        return [_HOLD_WORDS[reason] for reason in self]


_NO_HOLD = Hold.NONE
_HOLD_WORDS = {
    Hold.KEPT: "kept by a person",
    Hold.PROTECTED: "protected",
    Hold.LASTING: "lasting",
    Hold.NO_USAGE: "no usage",
    Hold.IDLE_SCOPE: "idle scope",
    Hold.MASS_EXPIRY: "mass expiry",
    Hold.REPEAT: "repeat",
    Hold.SIMILAR: "similar",
    Hold.CONTAINED: "contained",
    Hold.REWORDED: "reworded",
    Hold.MODEL: "found by a model",
}


class _AboutOneMemory(msgspec.Struct, frozen=True, gc=False):
    record: MemoryRecord

    @property
    def id(self) -> str:
        return self.record.id


class _Removable(_AboutOneMemory, frozen=True):
    hold: Hold
    cause: str
    """Why it is proposed, as a sentence."""
    why_held: str
    """Empty if it is safe."""

    @property
    def safe(self) -> bool:
        return self.hold is _NO_HOLD

    @property
    def reason(self) -> str:
        return f"{self.cause} Held: {self.why_held}." if self.why_held else self.cause


class Expiry(_Removable, frozen=True):
    """A memory that has decayed below the threshold, or passed its own expiry date."""

    survival: float


class Member(_Removable, frozen=True):
    """A memory that repeats its cluster's survivor."""

    relation: Relation
    similarity: float


class Group(msgspec.Struct, frozen=True):
    """Findings that a person decides on as one, such as the lines of a section pasted twice."""

    key: str
    title: str


class Cluster(msgspec.Struct, frozen=True, gc=False):
    """A survivor and its duplicates. No memory is in two clusters."""

    survivor: MemoryRecord
    members: tuple[Member, ...]
    survivor_rule: str
    """Why this one survives: "most accessed"."""
    group: Group | None = None

    @property
    def keep(self) -> str:
        return self.survivor.id

    @property
    def safe(self) -> bool:
        return all(member.safe for member in self.members)


class Contradiction(msgspec.Struct, frozen=True, gc=False):
    """Two statements that cannot both be true. Each side is a memory, then its copies."""

    older_side: tuple[MemoryRecord, ...]
    newer_side: tuple[MemoryRecord, ...]
    kind: str
    confidence: float
    reason: str
    has_winner: bool
    """Whether keeping the newer is proposed: not if the order is unknown or the older is pinned."""
    by_model: bool = False
    """Whether a model found it, in which case no policy takes it."""

    @property
    def older(self) -> str:
        return self.older_side[0].id

    @property
    def newer(self) -> str:
        return self.newer_side[0].id

    @property
    def safe(self) -> bool:
        return False


class Flag(_AboutOneMemory, frozen=True):
    """A memory that should probably go, or change, for a reason other than age or overlap."""

    kind: str
    reason: str
    replacement: str | None = None
    """The whole text that the memory would have instead. With none, the memory would go."""
    span: tuple[int, int] | None = None
    """The characters that it is about, if that is only a part of the memory."""
    witness: MemoryRecord | None = None
    """The memory that shows it, such as the later entry which reports a task as done."""
    strength: float = 0.9
    """About how often a flag that rests on this evidence is right."""
    group: Group | None = None
    variant: str = ""
    """Tells the suggestions about one memory apart."""
    by_model: bool = False
    """As for a contradiction."""

    @property
    def ruling(self) -> str:
        """What a rejection of it silences on this memory: its kind, or just this suggestion."""
        return f"{self.kind}#{self.variant}" if self.variant else self.kind

    @property
    def removes(self) -> bool:
        """Whether its approval removes the memory. An overflow is only a notice about a file."""
        return self.replacement is None and self.kind != "overflow"

    @property
    def lines(self) -> tuple[int, int] | None:
        """The first and last line of its span, in a Markdown file."""
        return self.record.lines_of(*self.span) if self.span else None

    @property
    def safe(self) -> bool:
        return False


Finding = Expiry | Cluster | Contradiction | Flag
Groupable = TypeVar("Groupable", Cluster, Flag)


def records_in(finding: Finding) -> tuple[MemoryRecord, ...]:
    match finding:
        case Cluster():
            return (finding.survivor, *(member.record for member in finding.members))
        case Contradiction():
            return finding.older_side + finding.newer_side
        case _:
            return (finding.record,)


def grouped(findings: Iterable[Groupable]) -> list[list[Groupable]]:
    """One list for each group, where its first finding stands, and one for each other finding."""
    rows: dict[object, list[Groupable]] = {}
    for number, finding in enumerate(findings):
        rows.setdefault(finding.group.key if finding.group else number, []).append(finding)
    return list(rows.values())


def reading_order(record: MemoryRecord) -> tuple[str, int, str]:
    """Sorts records by file and position, or by id where their order means nothing."""
    place = record.place
    return (place.path, place.position, record.id) if place else ("", 0, record.id)


class OverBudget(msgspec.Struct, frozen=True):
    """A scope that is larger than a prune's budget."""

    scope: str
    memories: int
    tokens: int
    spare: list[MemoryRecord]
    """Enough memories to bring it within, as far as any may go. The least useful come first."""


class Report(msgspec.Struct, frozen=True):
    """The proposals of one scan, the most pressing first in each list."""

    now: int
    tally: Tally
    expired: list[Expiry] = []
    duplicates: list[Cluster] = []
    contradictions: list[Contradiction] = []
    flags: list[Flag] = []
    problems: list[Problem] = []
    scopes: dict[str, Tally] = {}
    """The tally of each scope, by its key."""
    scope_fields: tuple[str, ...] = ()
    """The setting by which those keys were made."""
    over_budget: list[OverBudget] = []
    refusal: str = ""
    """Why memgc will not write this store, if it will not."""

    @classmethod
    def combine(cls, now: int, parts: Sequence["Report"], problems: list[Problem]) -> "Report":
        """One report from those of separate scopes, the same however they were split."""
        expired = sorted((f for part in parts for f in part.expired), key=attrgetter("record.id"))
        expired.sort(key=attrgetter("survival"))
        return cls(
            now,
            sum((part.tally for part in parts), Tally(unreadable=len(problems))),
            expired,
            sorted(
                (f for part in parts for f in part.duplicates),
                key=lambda f: (-len(f.members), reading_order(f.survivor)),
            ),
            sorted(
                (f for part in parts for f in part.contradictions),
                key=lambda f: (-f.confidence, f.older, f.newer),
            ),
            sorted(
                (f for part in parts for f in part.flags),
                key=lambda f: (_KIND_RANKS[f.kind], reading_order(f.record), f.span or (0, 0)),
            ),
            problems,
            dict(sorted(item for part in parts for item in part.scopes.items())),
            parts[0].scope_fields if parts else (),
            sorted((over for part in parts for over in part.over_budget), key=attrgetter("scope")),
        )

    def without(self, scopes: dict[str, list[MemoryRecord]]) -> "Report":
        """What is left when some scopes, given with their records, are taken out."""
        ids = {record.id for key in scopes.keys() & self.scopes.keys() for record in scopes[key]}
        if not ids:
            return self
        tallies = {key: tally for key, tally in self.scopes.items() if key not in scopes}
        return msgspec.structs.replace(
            self,
            tally=sum(tallies.values(), Tally()),
            expired=[f for f in self.expired if f.id not in ids],
            duplicates=[f for f in self.duplicates if f.keep not in ids],
            contradictions=[f for f in self.contradictions if f.older not in ids],
            flags=[f for f in self.flags if f.id not in ids],
            scopes=tallies,
            over_budget=[over for over in self.over_budget if over.scope not in scopes],
        )

    @property
    def rejected(self) -> int:
        """How many proposals are left out because a person said no to them."""
        return self.tally.rejected

    @property
    def total(self) -> int:
        return self.tally.total

    @property
    def health(self) -> Health:
        return self.tally.health()

    def health_by_scope(self) -> list[tuple[str, Health]]:
        """Each scope's key and health: the lowest score first, and then the largest scope."""
        rows = [(key, tally.health()) for key, tally in self.scopes.items()]
        return sorted(rows, key=lambda row: (row[1].score, -self.scopes[row[0]].total, row[0]))

    def findings(self) -> Iterator[Finding]:
        yield from self.expired
        yield from self.duplicates
        yield from self.contradictions
        yield from self.flags
