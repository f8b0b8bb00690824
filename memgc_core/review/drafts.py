"""Approvals written out ahead of time, so that making thousands at once is quick."""

from collections.abc import Callable, Iterable, Iterator

from memgc_core.decisions import StoredDecision
from memgc_core.report import Finding, Hold
from memgc_core.review.decision import Decision, decide_safely


class Drafts:
    """A cache of safe approvals and their stored forms. `prepare` changes only the speed."""

    def __init__(self, key_of: Callable[[Finding], str]) -> None:
        self._key_of = key_of
        self._safe: dict[int, tuple[Finding, Decision | None]] = {}
        """By `id()`, as findings have no hash. Holding one keeps its number from being reused."""
        self._decisions: dict[str, tuple[Decision, StoredDecision]] = {}

    def prepare(self, findings: Iterable[Finding]) -> list[Decision]:
        """Returns the safe approvals among them."""
        for finding in findings:
            decision = decide_safely(finding, self._key_of)
            self._safe[id(finding)] = finding, decision
            if decision:
                self._decisions[decision.key] = decision, decision.to_stored()
        return [decision for decision, _ in self._decisions.values()]

    def safe_approvals(self, findings: Iterable[Finding], lifted: Hold) -> Iterator[Decision]:
        drafts = {} if lifted else self._safe
        for finding in findings:
            if draft := drafts.get(id(finding)):
                decision = draft[1]
            else:
                decision = decide_safely(finding, self._key_of, lifted)
            if decision:
                yield decision

    def stored_form(self, decision: Decision) -> StoredDecision:
        draft = self._decisions.get(decision.key)
        return draft[1] if draft and draft[0] == decision else decision.to_stored()
