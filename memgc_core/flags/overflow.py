"""Files that are longer than their agent takes. The flag is a notice: it removes nothing."""

from memgc_core.flags.rule import Evidence, Rule
from memgc_core.text.prefilter import Prefilter


class OverflowRule(Rule):
    kind = "overflow"

    def __init__(self, evidence: Evidence) -> None:
        super().__init__(evidence)
        self._reasons = {limit.id: limit.reason for limit in evidence.overflows}

    def suspects(self, prefilter: Prefilter) -> list[int]:
        if not self._reasons:
            return []
        return [i for i, record in enumerate(self.evidence.records) if record.id in self._reasons]

    def judge(self, position: int) -> str | None:
        return self._reasons.get(self.evidence.records[position].id)
