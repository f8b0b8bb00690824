"""The health that a store would have after a commit, kept up to date decision by decision."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping

from msgspec.structs import replace

from memgc_core.commit.merge import merged_usage
from memgc_core.decay import survival_of
from memgc_core.health import SURVIVAL_UNITS, Health, Tally
from memgc_core.records import MemoryRecord
from memgc_core.report import Contradiction, Report, records_in
from memgc_core.review.decision import key_of
from memgc_core.review.ledger import Ledger
from memgc_core.settings import DecayConfig
from memgc_core.verdicts import EXPIRED, PINNED

# One memory's part in each count of a Tally, but for `contradictions`.
Share = tuple[int, int, int, int, int, int]
_NO_SHARE: Share = (0, 0, 0, 0, 0, 0)


class Forecast:
    """Duplicates that a commit would uncover are not foreseen."""

    def __init__(
        self,
        report: Report,
        ledger: Ledger,
        decay: DecayConfig,
        is_pinned: Callable[[MemoryRecord], bool],
    ) -> None:
        self._report, self._ledger, self._decay, self._is_pinned = report, ledger, decay, is_pinned
        self._expired = {finding.record.id for finding in report.expired}
        self._members = {m.record.id for cluster in report.duplicates for m in cluster.members}
        self._pairs = report.contradictions
        self._pairs_of: defaultdict[str, list[int]] = defaultdict(list)
        for number, pair in enumerate(self._pairs):
            for record in records_in(pair):
                self._pairs_of[record.id].append(number)
        self._open_pairs = {id: len(numbers) for id, numbers in self._pairs_of.items()}
        self._closed: set[int] = set()
        self._shares: dict[str, Share] = {}
        self._change = [0] * len(_NO_SHARE)

    def health(self) -> Health:
        counts = [*self._change, -len(self._closed)]
        return (self._report.tally + Tally(*counts)).health()

    def update(self, ids: set[str], records: Mapping[str, MemoryRecord]) -> None:
        """Follow a change in the ledger that touched these ids."""
        numbers = {number for id in ids & self._pairs_of.keys() for number in self._pairs_of[id]}
        before, after = [_NO_SHARE], [_NO_SHARE]
        for id in ids.union(self._update_pairs(numbers)):
            record = records[id]
            before.append(self._shares.get(id) or self._scanned_share(record))
            self._shares[id] = share = self._share(record)
            after.append(share)
        columns = zip(
            self._change, zip(*before, strict=True), zip(*after, strict=True), strict=True
        )
        self._change = [change - sum(old) + sum(new) for change, old, new in columns]

    def _update_pairs(self, numbers: Iterable[int]) -> set[str]:
        affected = set()
        for number in numbers:
            closed = self._is_closed(self._pairs[number])
            if closed != (number in self._closed):
                self._closed ^= {number}
                for record in records_in(self._pairs[number]):
                    self._open_pairs[record.id] += -1 if closed else 1
                    affected.add(record.id)
        return affected

    def _is_closed(self, pair: Contradiction) -> bool:
        decision, removed = self._ledger.decisions.get(key_of(pair)), self._ledger.removed
        return (decision is not None and decision.answer == "reject") or any(
            all(record.id in removed for record in side)
            for side in (pair.older_side, pair.newer_side)
        )

    def _scanned_share(self, record: MemoryRecord) -> Share:
        id = record.id
        timed, survival = self._survival(record, pinned=self._is_pinned(record))
        return 1, timed, survival, id in self._expired, id in self._members, id in self._pairs_of

    def _share(self, record: MemoryRecord) -> Share:
        id, ledger = record.id, self._ledger
        if id in ledger.removed:
            return _NO_SHARE
        if members := ledger.merging_into(id):
            record = replace(record, **merged_usage([record, *members]))
        pinned = f"{PINNED}:{id}" in ledger.decisions or self._is_pinned(record)
        timed, survival = self._survival(record, pinned=pinned)
        answer = ledger.decisions.get(f"{EXPIRED}:{id}")
        expired = id in self._expired and survival < self._decay.threshold * SURVIVAL_UNITS
        expired = expired and not (answer and answer.answer == "reject")
        duplicate = id in self._members and not (members or pinned or ledger.is_kept(id))
        return 1, timed, survival, expired, duplicate, self._open_pairs.get(id, 0) > 0

    def _survival(self, record: MemoryRecord, *, pinned: bool) -> tuple[int, int]:
        chance = survival_of(record, self._decay, self._report.now)
        if chance is None:
            return 0, 0
        return 1, SURVIVAL_UNITS if pinned else int(chance * SURVIVAL_UNITS)
