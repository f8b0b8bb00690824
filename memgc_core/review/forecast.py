"""The health that a store would have after a commit, kept up to date decision by decision."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

from msgspec.structs import replace

from memgc_core.commit.merge import merged_usage
from memgc_core.decay import survival_of
from memgc_core.decisions import EDITED, EXPIRED, PINNED
from memgc_core.flag_kinds import KINDS
from memgc_core.health import UTILITY_UNITS, Health, Tally
from memgc_core.records import MemoryRecord
from memgc_core.report import Flag, Report
from memgc_core.review.decision import Decision, key_of
from memgc_core.review.open_pairs import OpenPairs
from memgc_core.review.staged import Change, Staged
from memgc_core.settings import DecayConfig

# One memory's part in the counts of a Tally, up to `duplicates`.
Share = tuple[int, int, int, int, int, int, int]
_NO_SHARE: Share = (0, 0, 0, 0, 0, 0, 0)


class Forecast:
    """Adjusts the counts for each change. It foresees no newly uncovered duplicates."""

    def __init__(
        self,
        report: Report,
        records: Mapping[str, MemoryRecord],
        staged: Staged,
        decay: DecayConfig,
        is_pinned: Callable[[MemoryRecord], bool],
    ) -> None:
        self._report, self._records, self._staged = report, records, staged
        self._decay, self._is_pinned = decay, is_pinned
        self._expired = {finding.record.id for finding in report.expired}
        self._survivor_of = {m.record.id: c.keep for c in report.duplicates for m in c.members}
        self._flags: defaultdict[str, list[Flag]] = defaultdict(list)
        for flag in report.flags:
            self._flags[flag.id].append(flag)
        self._clusters = {cluster.keep: cluster for cluster in report.duplicates}
        self._headless: dict[str, tuple[int, int]] = {}
        """By survivor that goes: how many members stay, and how many of them are duplicates."""
        self._succeeded: set[str] = set()
        """The ids of survivors that go while only duplicates stay, one of which then survives."""
        self._pairs = OpenPairs(report.contradictions, staged)
        self._scanned: dict[str, Share] = {}
        self._shares: dict[str, Share] = {}
        self._merges: dict[str, tuple[list[MemoryRecord], float | None]] = {}
        """A survivor's survival, were these members merged into it."""
        self._change = [0] * len(_NO_SHARE)

    def prepare(self, likely: Iterable[Decision]) -> None:
        """Work out now what following these decisions would need."""
        self._pairs.prepare()
        for decision in likely:
            self._meet(record.id for record in decision.remove)
            if decision.chosen:
                self._meet([decision.chosen.id])
                members = list(decision.remove)
                self._merges[decision.chosen.id] = members, self._chance(decision.chosen, members)

    def health(self) -> Health:
        counts = [*self._change, -self._pairs.cleared_count, -self._pairs.closed_count]
        succeeded = Tally(duplicates=-len(self._succeeded), redundant=-len(self._succeeded))
        return (self._report.tally + Tally(*counts) + succeeded).health(self._report.tally)

    def follow(self, change: Change) -> None:
        self._pairs.follow(change)
        ids, shares = change.ids, self._shares
        self._meet(ids.difference(shares))
        before = _total(map(shares.__getitem__, ids))
        going = ids & self._staged.removed
        staying = {id: self._share(id) for id in ids - going}
        self._follow_clusters(change, staying)
        shares |= dict.fromkeys(going, _NO_SHARE)
        shares |= staying
        columns = zip(self._change, before, _total(staying.values()), strict=True)
        self._change = [change - old + new for change, old, new in columns]

    def _follow_clusters(self, change: Change, staying: dict[str, Share]) -> None:
        """Call it while `_shares` are still those from before the change."""
        removed, headless = self._staged.removed, self._headless
        affected = change.flipped & self._clusters.keys()
        for survivor in affected - removed:
            headless.pop(survivor, None)
        for survivor in affected & removed:
            members = [member.id for member in self._clusters[survivor].members]
            self._meet(members)
            total = _total(map(self._shares.__getitem__, members))
            headless[survivor] = total[0], total[-1]
        for id in change.ids & self._survivor_of.keys() if headless else ():
            if (survivor := self._survivor_of[id]) in headless:
                old, new = self._shares[id], staying.get(id, _NO_SHARE)
                left, duplicates = headless[survivor]
                headless[survivor] = left + new[0] - old[0], duplicates + new[-1] - old[-1]
                affected.add(survivor)
        self._succeeded -= affected
        for survivor in affected & headless.keys():
            left, duplicates = headless[survivor]
            if left == duplicates > 0:
                self._succeeded.add(survivor)

    def _meet(self, ids: Iterable[str]) -> None:
        for id in ids:
            if id not in self._scanned:
                record = self._records[id]
                chance = 1 if self._is_pinned(record) else self._chance(record)
                flags = self._flags.get(id, ())
                share = _share(chance, flags, id in self._expired, id in self._survivor_of)
                self._scanned[id] = self._shares[id] = share

    def _share(self, id: str) -> Share:
        """What a memory that stays would add to the counts after the commit."""
        staged = self._staged
        members, is_kept = staged.merging_into(id), staged.is_kept(id)
        flags = [f for f in self._flags.get(id, ()) if self._stays_open(f)]
        if not (members or is_kept or id in self._flags):
            return self._scanned[id]
        record = self._records[id]
        merge = self._merges.get(id)
        chance = merge[1] if merge and merge[0] == members else self._chance(record, members)
        if (is_kept and f"{PINNED}:{id}" in staged.decisions) or self._is_pinned(record):
            chance, flags = 1, [flag for flag in flags if flag.kind == "secret"]
        expired = id in self._expired and (chance or 0) < self._decay.threshold
        if expired and (answer := staged.decisions.get(f"{EXPIRED}:{id}")):
            expired = answer.answer != "reject"
        return _share(chance, flags, expired, id in self._survivor_of and not (members or is_kept))

    def _stays_open(self, flag: Flag) -> bool:
        """Whether a flag on a memory that stays would be raised again."""
        decisions = self._staged.decisions
        decision = decisions.get(key_of(flag))
        return not (decision and decision.keep) and f"{EDITED}:{flag.id}" not in decisions

    def _chance(self, record: MemoryRecord, members: Sequence[MemoryRecord] = ()) -> float | None:
        if members:
            record = replace(record, **merged_usage([record, *members]))
        return survival_of(record, self._decay, self._report.now)


def _share(chance: float | None, flags: Iterable[Flag], expired: bool, duplicate: bool) -> Share:
    lowers = {KINDS[flag.kind] for flag in flags}
    useless = "utility" in lowers
    utility = 0 if useless else int((1 if chance is None else chance) * UTILITY_UNITS)
    stale, redundant = expired or "freshness" in lowers, duplicate or "uniqueness" in lowers
    return 1, utility, stale, redundant, useless, expired, duplicate


def _total(shares: Iterable[Share]) -> list[int]:
    return list(map(sum, zip(_NO_SHARE, *shares, strict=True)))
