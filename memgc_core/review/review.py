"""The headless review: it holds the decisions, makes the plan and commits it."""

from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cached_property, partial

from msgspec.structs import replace

from memgc_core.commit.apply import carry_out, preview
from memgc_core.commit.committer import Committer
from memgc_core.commit.plan import Outcome, Plan
from memgc_core.decay import Lifeline, lifeline, survival_of
from memgc_core.decisions import (
    DUPLICATE,
    EDITED,
    MANUAL,
    PINNED,
    Answer,
    Decided,
    Reference,
    StoredDecision,
)
from memgc_core.display import counted
from memgc_core.errors import UsageError
from memgc_core.health import Health
from memgc_core.limits import MAX_MEMORY_CHARS
from memgc_core.records import MemoryRecord
from memgc_core.report import Cluster, Contradiction, Finding, Hold, Report, records_in
from memgc_core.review.decision import Decision, decide, key_of, kind_of, revise
from memgc_core.review.drafts import Drafts
from memgc_core.review.forecast import Forecast
from memgc_core.review.planner import make_plan
from memgc_core.review.staged import Change, Effect, Staged, combined
from memgc_core.review.window import Window
from memgc_core.scopes import Scoping
from memgc_core.secrets import holds_secret, redact
from memgc_core.settings import Settings
from memgc_core.state.journal import Commit
from memgc_core.stores.base import Preview
from memgc_core.times import now_ms

Step = dict[str, Decision | None]


def require_fit_text(text: str) -> None:
    """Raises `UsageError` unless a memory can have this text."""
    if not text.strip() or len(text) > MAX_MEMORY_CHARS:
        raise UsageError(f"A memory must have 1 to {MAX_MEMORY_CHARS:,} characters.")


def _key_of(cluster_keys: Mapping[str, str], finding: Finding) -> str:
    if isinstance(finding, Cluster) and finding.keep in cluster_keys:
        return cluster_keys[finding.keep]
    return key_of(finding)


def _is_pinned(in_state: Collection[str], record: MemoryRecord) -> bool:
    return record.id in in_state or record.pinned


class Review:
    """Decisions on one report. Undecided means kept, and the store changes only in `commit`.

    Each call that decides is one step for `undo`, and returns how many decisions it changed.
    It raises `StateError`, and changes nothing, if the decision cannot be saved.
    """

    def __init__(
        self,
        report: Report,
        records: Mapping[str, MemoryRecord],
        settings: Settings,
        committer: Committer,
        known: list[StoredDecision],
        *,
        saves: bool,
    ) -> None:
        self.report, self.records, self.settings = report, records, settings
        self.scoping = Scoping(settings.scope_fields)
        self.decided = Decided(known, records.values())
        """What people settled in earlier commits."""
        # No part holds a method of this object, so it is freed with its last reference.
        self.is_pinned: Callable[[MemoryRecord], bool] = partial(_is_pinned, self.decided.pinned)
        """Whether it was pinned when it was scanned."""
        self.resumed = self.lapsed = 0
        """Decisions saved earlier that still apply, and that no longer do."""
        self._committer, self._saves = committer, saves
        self.bookmark: object = None
        """Where an interface is. Each step notes it, and `undo` and `redo` put it back."""
        self._window = Window(committer.state.decisions, known, records)
        self._staged = Staged(report.contradictions, self.is_pinned)
        self._forecast = Forecast(report, records, self._staged, settings.decay, self.is_pinned)
        self._cluster_keys: dict[str, str] = {}
        self.key_of: Callable[[Finding], str] = partial(_key_of, self._cluster_keys)
        self._drafts = Drafts(self.key_of)
        self._unforecast: list[Change] = []
        self._untaken: list[Change] = []
        self._lapsed: list[StoredDecision] = []
        self._done: list[tuple[Step, object]] = []
        self._undone: list[tuple[Step, object]] = []

    def resume(self, decisions: Iterable[StoredDecision]) -> None:
        """Take up decisions that were saved earlier, as far as they still apply."""
        step, lapsed = self._window.take_up(decisions)
        self._lapsed = [] if self.settings.scope else lapsed  # They may be another scope's.
        self.resumed, self.lapsed = len(step), len(self._lapsed)
        self._take_up(step)

    def take_over(self, earlier: "Review") -> None:
        """In place of `resume`: go on from a review of the same records, with its steps to undo."""
        self._window, self._lapsed = earlier._window, earlier._lapsed
        self._done, self._undone = earlier._done, earlier._undone
        self.resumed, self.lapsed = earlier.resumed, earlier.lapsed
        self._take_up(earlier.decisions)

    def _take_up(self, step: Mapping[str, Decision]) -> None:
        if step:
            # Accesses may have given a cluster another survivor, and so another key.
            prefix = f"{DUPLICATE}:"
            keys = {key.removeprefix(prefix): key for key in step if key.startswith(prefix)}
            for cluster in self.report.duplicates:
                if found := [keys[r.id] for r in records_in(cluster) if r.id in keys]:
                    self._cluster_keys[cluster.keep] = found[0]
        self._enter(step)

    def prepare(self) -> None:
        """Do now, for an interface that must answer at once, the work that no decision affects."""
        likely = self._drafts.prepare(self.report.findings())
        self._staged.prepare(likely)
        self._forecast.prepare(likely)
        _ = self.health_after, self._kinds_by_id

    # Looking

    @property
    def decisions(self) -> Mapping[str, Decision]:
        return self._staged.decisions

    @property
    def going(self) -> Collection[str]:
        """The ids that a commit would remove."""
        return self._staged.removed

    @property
    def prune_count(self) -> int:
        return len(self._staged.removed)

    @property
    def blocked_count(self) -> int:
        return self._staged.proposed_count - self.prune_count

    @property
    def summary(self) -> str:
        """What is staged, such as "101 to prune, 1 kept"; empty if nothing is."""
        kinds = self._staged.kept_by_kind
        parts = {
            "to prune": self.prune_count,
            "blocked": self.blocked_count,
            "kept": kinds.total() - kinds[PINNED] - kinds[EDITED],
            "to pin": kinds[PINNED],
            "to edit": kinds[EDITED] + self._staged.repair_count,
        }
        text = ", ".join(f"{number:,} {what}" for what, number in parts.items() if number)
        return text or (counted(len(self.decisions), "choice") if self.decisions else "")

    def take_change(self) -> Change:
        """What has changed since the last call, with decisions that were blocked or unblocked."""
        change, self._untaken = combined(self._untaken), []
        return change._replace(keys=change.keys | self._staged.keys_removing(change.flipped))

    @property
    def health_after(self) -> Health:
        if self._unforecast:
            self._forecast.follow(combined(self._unforecast))
            self._unforecast = []
        return self._forecast.health()

    @property
    def can_edit(self) -> bool:
        return "content" in self._committer.store.writable

    def decision_on(self, finding: Finding) -> Decision | None:
        return self.decisions.get(self.key_of(finding))

    def answer_to(self, finding: Finding) -> Answer:
        return decision.answer if (decision := self.decision_on(finding)) else "open"

    def effect_on(self, id: str) -> Effect:
        return self._staged.effect_on(id)

    def obstacle(self, id: str) -> str | None:
        """Why a memory that was approved for removal stays all the same."""
        return self._staged.obstacle(id) if self._staged.is_proposed(id) else None

    def text_of(self, record: MemoryRecord) -> str:
        """Its text, with any staged edit."""
        edit = self.decisions.get(f"{EDITED}:{record.id}")
        return edit.text if edit and edit.text is not None else record.content

    def lifeline(self, record: MemoryRecord) -> Lifeline:
        return lifeline(record, self.settings.decay, self.report.now, pinned=self.is_pinned(record))

    def survival_at(self, record: MemoryRecord, moment: float) -> float | None:
        return survival_of(record, self.settings.decay, moment)

    def kinds_found(self, id: str) -> list[str]:
        """The kinds of the findings that a memory is in."""
        return self._kinds_by_id.get(id, [])

    @cached_property
    def _kinds_by_id(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for finding in self.report.findings():
            kind = kind_of(finding)
            for record in records_in(finding):
                if kind not in (kinds := found.setdefault(record.id, [])):
                    kinds.append(kind)
        return found

    # Deciding on findings

    def approve(self, findings: Iterable[Finding]) -> int:
        """A contradiction with no proposed winner is left open until one is chosen."""
        decisions = (self._revised(finding, "approve") for finding in findings)
        return self.stage(decision for decision in decisions if decision)

    def approve_safe(
        self, findings: Iterable[Finding] | None = None, lifted: Hold = Hold.NONE
    ) -> int:
        """Approve what is undecided and held for nothing but `lifted`, member by member."""
        findings = self.report.findings() if findings is None else findings
        made, approvals = self.decisions, self._drafts.safe_approvals(findings, lifted)
        return self._step({d.key: d for d in approvals if d.key not in made})

    def reject(self, findings: Iterable[Finding]) -> int:
        """Keep every memory in these findings, and do not propose them again."""
        return self.stage(decide(self.key_of(f), f, "reject") for f in findings)

    def clear(self, findings: Iterable[Finding]) -> int:
        return self._step(dict.fromkeys(map(self.key_of, findings)))

    def choose(self, finding: Cluster | Contradiction, record: MemoryRecord) -> int:
        """Make this the survivor or the winner. It is approved only if the finding already was."""
        if all(other.id != record.id for other in records_in(finding)):
            raise UsageError(f"'{record.id}' is not part of this finding.")
        return self.stage(filter(None, [self._revised(finding, None, chosen=record)]))

    def approve_keeping(self, finding: Cluster | Contradiction, record: MemoryRecord) -> int:
        """`choose` and `approve` in one step."""
        return self.stage(filter(None, [self._revised(finding, "approve", chosen=record)]))

    def toggle_spared(self, cluster: Cluster, record: MemoryRecord) -> int:
        return self.stage(filter(None, [self._revised(cluster, None, toggled=record.id)]))

    # Deciding on memories, flagged or not

    def prune(self, records: Iterable[MemoryRecord]) -> int:
        return self.stage(Decision(f"{MANUAL}:{r.id}", MANUAL, "approve", (r,)) for r in records)

    def keep(self, records: Iterable[MemoryRecord]) -> int:
        return self.stage(Decision(f"{MANUAL}:{r.id}", MANUAL, "reject", (), (r,)) for r in records)

    def pin(self, records: Iterable[MemoryRecord]) -> int:
        unpinned = (record for record in records if not self.is_pinned(record))
        return self.stage(
            Decision(f"{PINNED}:{r.id}", PINNED, "reject", (), (r,)) for r in unpinned
        )

    def edit(self, record: MemoryRecord, text: str) -> int:
        if not self.can_edit:
            raise UsageError("Text in this store cannot be edited: its vector would be left stale.")
        require_fit_text(text)
        key = f"{EDITED}:{record.id}"
        edit = Decision(key, EDITED, "reject", keep=(record,), text=text)
        return self._step({key: None if text == record.content else edit})

    def redact(self, record: MemoryRecord) -> int:
        """Stage an edit that takes the secrets out of its text."""
        text = self.text_of(record)
        if (clean := redact(text)) == text:
            raise UsageError("This memory's text holds no secret, and its fields cannot be edited.")
        return self.edit(record, clean)

    def unstage(self, records: Iterable[MemoryRecord], *kinds: str) -> int:
        """Drop staged `prune`/`keep` (MANUAL), `pin` (PINNED) or `edit` (EDITED) decisions."""
        kinds = kinds or (MANUAL, PINNED, EDITED)
        return self._step({f"{kind}:{record.id}": None for record in records for kind in kinds})

    def discard(self) -> int:
        """Drop every staged decision."""
        return self._step(dict.fromkeys(self.decisions))

    def undo(self) -> list[str]:
        """Take back the last step. Returns the keys of the decisions that changed."""
        return self._travel(self._done, self._undone)

    def redo(self) -> list[str]:
        return self._travel(self._undone, self._done)

    # Committing

    def plan(self) -> Plan:
        plan = make_plan(self._staged, self.report, self.scoping if self._saves else None)
        before, after = self.report.health.score, self.health_after.score
        return replace(plan, health_before=before, health_after=after)

    def preview(self) -> Preview | None:
        """The plan as a masked diff, with the links that it would break. `None` for a database."""
        return preview(self.plan(), self._committer)

    def commit(self) -> Outcome:
        """Write the plan, checked against the live store. Afterwards this review is spent.

        If it raises, the decisions are still staged.
        """
        if not self._saves:
            raise UsageError("This review is read-only.")
        plan = self.plan()
        self._protect_edited(plan)
        outcome = carry_out(
            plan,
            Commit("review", now_ms()),
            self._committer,
            self.decided_elsewhere,
        )
        self._settle()
        edited = (edit.record for edit in plan.edits)
        leaked = outcome.commit is not None and any(map(holds_secret, edited))
        leaked = leaked or any(map(holds_secret, outcome.pruned))
        return replace(outcome, journal_holds_secrets=leaked)

    def decided_elsewhere(self) -> list[StoredDecision]:
        """What has been pinned, restored or rejected outside this review since its scan."""
        return self._window.unseen(self.decisions)

    def _protect_edited(self, plan: Plan) -> None:
        """Decisions lapse with their text, but a person who corrects a memory wants it kept."""
        pinned = self.decided.pinned | {record.id for record in plan.pins}
        decisions = []
        for edit in plan.edits:
            keep = (Reference.keeping(edit.after),)
            kind = PINNED if edit.record.id in pinned else MANUAL
            decisions.append(StoredDecision(kind, kind, "reject", keep=keep))
        self._committer.state.decisions.settle(decisions)

    def _settle(self) -> None:
        keeping = (d for d in self.decisions.values() if d.text is None and (d.keep or d.chosen))
        self._window.close([replace(d, remove=()).to_stored() for d in keeping], self._lapsed)
        self._saves = False

    def _revised(
        self,
        finding: Finding,
        answer: Answer | None,
        chosen: MemoryRecord | None = None,
        toggled: str | None = None,
    ) -> Decision | None:
        key = self.key_of(finding)
        return revise(self.decisions.get(key), key, finding, answer, chosen, toggled)

    def stage(self, decisions: Iterable[Decision]) -> int:
        return self._step({decision.key: decision for decision in decisions})

    def _step(self, step: Step) -> int:
        made = self.decisions
        step = {key: new for key, new in step.items() if new != made.get(key)}
        if step:
            self._done.append((self._apply(step), self.bookmark))
            self._undone.clear()
        return len(step)

    def _travel(
        self, source: list[tuple[Step, object]], target: list[tuple[Step, object]]
    ) -> list[str]:
        if not source:
            return []
        step, bookmark = source[-1]
        target.append((self._apply(step), bookmark))
        self.bookmark = source.pop()[1]
        return list(step)

    def _apply(self, step: Step) -> Step:
        """Save and make a step, and return its opposite."""
        if self._saves:
            stored_form = self._drafts.stored_form
            self._window.save({key: stored_form(d) if d else None for key, d in step.items()})
        opposite = dict(zip(step, map(self.decisions.get, step), strict=True))
        self._enter(step)
        return opposite

    def _enter(self, step: Mapping[str, Decision | None]) -> None:
        change = self._staged.update(step)
        self._unforecast.append(change)
        self._untaken.append(change)
