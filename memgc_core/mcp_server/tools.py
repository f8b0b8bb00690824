"""The tools. Each docstring is the description that an agent reads."""

from collections import defaultdict
from typing import TYPE_CHECKING, Annotated

from msgspec.structs import replace
from pydantic import Field

from memgc_core.decisions import CONTRADICTION, DUPLICATE, EXPIRED
from memgc_core.engine import MemGC
from memgc_core.errors import UsageError
from memgc_core.flag_kinds import KINDS
from memgc_core.mcp_server import results
from memgc_core.mcp_server.results import Masking, Proposal, masked, proposals_in
from memgc_core.report import Report
from memgc_core.scopes import Scoping
from memgc_core.settings import JournalConfig, PruneConfig
from memgc_core.settings.sources import did_you_mean

if TYPE_CHECKING:
    from memgc_core.engine.checking import Checker

_KINDS = (*KINDS, CONTRADICTION, DUPLICATE, EXPIRED)
_FRESH_MS = 3_600_000
"""Memories age while a store stands still, so a scan is reused for no longer than this."""
_PAGE_CHARS = 30_000
_LISTED = 100


class Tools:
    def __init__(self, gc: MemGC) -> None:
        # The policies and the retention in the settings are for the operator to run.
        only_safe = replace(gc.settings, prune=PruneConfig(), journal=JournalConfig())
        self._gc = gc.with_settings(only_safe)
        self._masking = Masking(Scoping(gc.settings.scope_fields))
        self._checker: Checker | None = None
        self._last: tuple[object, Report, list[Proposal]] | None = None

    def scan(self) -> results.Scanned:
        """Start here: score the memory store's health, and count its findings by kind.

        `prune` removes the safe ones. Held ones need a person: read them with `findings`.
        """
        report, proposals = self._scanned()
        counts = defaultdict[str, results.Counts](results.Counts)
        for proposal in proposals:
            counts[proposal.kind].safe += proposal.safe
            counts[proposal.kind].held += not proposal.safe
        return results.Scanned(
            memories=report.total,
            health=report.health.score,
            findings=counts,
            unreadable=len(report.problems),
        )

    def findings(
        self,
        kind: Annotated[str | None, Field(description=f"One of: {', '.join(_KINDS)}.")] = None,
        offset: Annotated[int, Field(ge=0, description="The last page's `next_offset`.")] = 0,
        limit: Annotated[int, Field(ge=1, le=_LISTED, description="The most on a page.")] = 20,
    ) -> results.Findings:
        """List stale, repeated, contradictory and harmful memories, with their text and place.

        If you know the right answer to a held finding, pass its memory's id to `suggest`.
        A write or a suggestion shifts the pages, so read all that you need first.
        """
        if kind is not None and kind not in _KINDS:
            raise UsageError(f"'{kind}' is not a kind. {did_you_mean(kind, _KINDS)}")
        chosen = [p for p in self._scanned()[1] if kind in (None, p.kind)]
        page, size = list[results.Finding](), 0
        for finding in map(self._masking.finding, chosen[offset : offset + limit]):
            size += len(finding.model_dump_json())
            if page and size > _PAGE_CHARS:
                break
            page.append(finding)
        end = offset + len(page)
        following = end if end < len(chosen) else None
        return results.Findings(findings=page, total=len(chosen), next_offset=following)

    def check(
        self,
        text: Annotated[str, Field(description="One memory, as you would write it.")],
        scope: Annotated[
            dict[str, str] | None,
            Field(description='Its scope, if the store has several: {"user_id": "dana"}.'),
        ] = None,
    ) -> results.Checked:
        """Before you write a memory, learn if it is new, a duplicate or a contradiction.

        If `safe_to_skip`, do not write it, and `touch` the match. If it has `flags`, reword or drop
        it. If it corrects a match, write it and `suggest` removing that one. This writes nothing,
        and is also how to find the id of a memory whose text you know.
        """
        if self._checker:
            self._checker.refresh()
        self._checker = self._checker or self._gc.checker()
        fields = {name: self._masking.original(value) for name, value in (scope or {}).items()}
        if clash := fields.keys() & {"self", "text"}:
            raise UsageError(f"'{min(clash)}' is not a scope field.")
        check = self._checker.check(text, **fields)
        matches = [
            results.Match(
                kind=m.kind,
                reason=masked(m.reason, m.record),
                memory=self._masking.memory(m.record),
            )
            for m in check.matches
        ]
        flags = {flag.kind: masked(flag.reason) for flag in check.flags}
        return results.Checked(
            verdict=check.verdict, safe_to_skip=check.safe_to_skip, matches=matches, flags=flags
        )

    def touch(
        self, ids: Annotated[list[str], Field(description="From `findings` or `check`.")]
    ) -> results.Touched:
        """Record that you recalled and used these memories, so that they expire later."""
        found = set(self._gc.touch(map(self._masking.original, ids)))
        is_found = {masked(id): self._masking.original(id) in found for id in ids}
        return results.Touched(
            touched=[id for id in is_found if is_found[id]],
            missing=[id for id in is_found if not is_found[id]],
        )

    def prune(
        self, dry_run: Annotated[bool, Field(description="Only tell what would go.")] = False
    ) -> results.Pruned:
        """Remove every finding that is safe: exact copies, and memories that expired unused.

        It never takes a held one, and a person can undo it. For anything else, use `suggest`.
        """
        result = self._gc.prune(dry_run=dry_run)
        return results.Pruned(
            removed=len(result.pruned),
            ids=list(map(self._masking.id_of, result.pruned[:_LISTED])),
            held=result.held,
            skipped=len(result.skipped),
            dry_run=dry_run,
            commit=result.commit,
            notes=list(map(masked, result.notes[:_LISTED])),
        )

    def suggest(
        self,
        id: Annotated[str, Field(description="The memory's id, from `findings` or `check`.")],
        reason: Annotated[str, Field(description="Why, in a sentence that a person can verify.")],
        replacement: Annotated[
            str | None, Field(description="Its whole new text. Leave out to suggest removing it.")
        ] = None,
    ) -> results.Finding:
        """Ask a person to remove a memory, or to give it a new text. The store does not change.

        Tell the user to run `memgc-tui` to decide. The suggestion lapses if the memory's text
        changes. Never copy a masked secret into `replacement`: write [redacted] to take it out.
        """
        flag = self._gc.suggest(self._masking.original(id), reason, replacement)
        proposal = Proposal(flag.kind, False, flag.reason, flag.record, None, flag.replacement)
        return self._masking.finding(proposal)

    def _scanned(self) -> tuple[Report, list[Proposal]]:
        version, last = self._gc.version(), self._last
        is_unchanged = last and version is not None and version == last[0]
        if not (last and is_unchanged and self._gc.now() - last[1].now < _FRESH_MS):
            report = self._gc.scan(reuse=True)
            last = self._last = version, report, list(proposals_in(report))
        return last[1], last[2]
