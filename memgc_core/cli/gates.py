"""`--fail-under` and `--fail-on`: conditions that turn a result into exit status 1."""

from collections import Counter
from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Annotated

import typer

from memgc_core.errors import UsageError
from memgc_core.flag_kinds import KINDS
from memgc_core.settings.sources import did_you_mean

if TYPE_CHECKING:
    from memgc_core.report import Report

REPORT_KINDS = ("expired", "duplicate", "contradiction", "flag", *KINDS, "problem")

FailUnder = Annotated[
    float | None, typer.Option(metavar="SCORE", help="Exit with 1 if health is below this.")
]
FailOn = Annotated[
    list[str] | None,
    typer.Option(metavar="KINDS", help=f"Exit with 1 on any of: {', '.join(REPORT_KINDS)}."),
]


class GateFailedError(Exception):
    """The command did its work, and the result is one that the user asked to fail on."""


class Gates:
    """Made before the work, so that a mistyped gate is an error and never a pass."""

    def __init__(
        self,
        fail_on: list[str] | None,
        fail_under: float | None = None,
        known: Collection[str] = REPORT_KINDS,
    ) -> None:
        if fail_under is not None and not 0 <= fail_under <= 100:
            raise UsageError(f"--fail-under takes a score from 0 to 100, not {fail_under:g}.")
        self._least_score = fail_under
        self._kinds = dict.fromkeys(k.strip() for text in fail_on or () for k in text.split(","))
        for kind in self._kinds:
            if kind not in known:
                raise UsageError(f"--fail-on: '{kind}' is not a kind. {did_you_mean(kind, known)}")

    def judge_report(self, report: "Report") -> None:
        health = report.health
        counts = Counter(flag.kind for flag in report.flags)
        counts.update(
            expired=health.expired_count,
            duplicate=health.duplicate_count,
            contradiction=health.contradiction_count,
            flag=len(report.flags),
            problem=len(report.problems),
        )
        self.judge(counts, self._score_failure(report))

    def _score_failure(self, report: "Report") -> str | None:
        score = report.health.score
        if self._least_score is None:
            return None
        if score is None:
            return "the store is empty or mostly unreadable, so it has no score"
        is_low = score < self._least_score
        return f"health {score} is under {self._least_score:g}" if is_low else None

    def judge(self, counts: Mapping[str, int], failure: str | None = None) -> None:
        failures = [failure] if failure else []
        failures += [f"--fail-on {k} found {counts[k]:,}" for k in self._kinds if counts.get(k)]
        if failures:
            raise GateFailedError(f"{'; '.join(failures)}.")
