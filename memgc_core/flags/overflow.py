"""Entries that lie past what their agent loads."""

from memgc_core.flags.rule import Evidence, Rule
from memgc_core.text.prefilter import Prefilter


class OverflowRule(Rule):
    kind = "overflow"

    def __init__(self, evidence: Evidence) -> None:
        super().__init__(evidence)
        self._limits = {id_: limit for limit in evidence.overflows for id_ in limit.ids}

    def suspects(self, prefilter: Prefilter) -> list[int]:
        if not self._limits:
            return []
        return [i for i, record in enumerate(self.evidence.records) if record.id in self._limits]

    def judge(self, position: int) -> str | None:
        limit = self._limits.get(self.evidence.records[position].id)
        if limit is None:
            return None
        return (
            f"lies past what the agent loads, which is {limit.limit} of {limit.file}; "
            f"removing {limit.excess} would make room"
        )
