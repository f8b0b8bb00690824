"""Each result as JSON. Ids are exact, since scripts pass them back; text has secrets masked."""

from typing import TYPE_CHECKING, Any

import msgspec
from msgspec.structs import replace

from memgc_core.cli.options import Options
from memgc_core.cli.output import Output
from memgc_core.cli.views import commits
from memgc_core.cli.views.common import settings_file
from memgc_core.cli.views.journal import command_to_reconsider
from memgc_core.cli.views.reports import proposal_counts
from memgc_core.commit.plan import Outcome, Purged, Skipped
from memgc_core.decisions import PINNED
from memgc_core.display import shown
from memgc_core.records import MemoryRecord
from memgc_core.report import Flag, Report
from memgc_core.report_json import report_document, shown_problems, tokens_saved
from memgc_core.scopes import scope_fields_in
from memgc_core.secrets import mask

if TYPE_CHECKING:
    from memgc_core.engine.checking import Check
    from memgc_core.engine.explanation import Explanation
    from memgc_core.engine.keeping import KeptMemory
    from memgc_core.engine.removing import RemoveResult
    from memgc_core.review.unattended import PruneResult
    from memgc_core.state.journal import Commit, Entry
    from memgc_core.stores.discovery import FoundStore

Object = dict[str, Any]


def report(out: Output, options: Options, found: Report) -> None:
    out.json(report_document(found, settings_file(options)))


def scan(out: Output, options: Options, found: Report) -> None:
    counts = proposal_counts(found)
    summary = {
        "total": found.total,
        "health": found.health,
        "proposals": {kind: {"safe": safe, "held": held} for kind, (safe, held) in counts.items()},
        "rejected": found.rejected,
        "tokensSaved": tokens_saved(found),
    }
    out.json(summary | _circumstances(options, found))


def health(out: Output, options: Options, found: Report, *, by_scope: bool = False) -> None:
    summary = msgspec.to_builtins(found.health) | {"total": found.total}
    if by_scope:
        summary["scopes"] = [
            {"scope": {name: mask(value) for name, value in scope_fields_in(key).items()}}
            | {"total": found.scopes[key].total, "flagCount": found.scopes[key].flags}
            | msgspec.to_builtins(own)
            for key, own in found.health_by_scope()
        ]
    out.json(summary | _circumstances(options, found))


def pruned(out: Output, options: Options, result: "PruneResult", restored: list[int]) -> None:
    holds = [
        {
            "kind": held.kind,
            "count": held.count,
            "reasons": held.reasons,
            "command": commits.command_to_take(options, held),
            "wouldRemove": held.would_remove,
            "wouldEdit": held.would_edit,
        }
        for held in result.held_groups
    ]
    summary = {
        "pruned": _ids(result.pruned),
        "edited": _ids(result.edited),
        "held": result.held,
        "overBudget": [replace(over, scope=mask(over.scope)) for over in result.over_budget],
        "dryRun": result.dry_run,
        "holds": holds,
        "reconsider": [command_to_reconsider(options, commit) for commit in restored],
        **({} if result.diff is None else {"diff": result.diff}),
        "commit": result.commit,
        "tokensSaved": commits.tokens_in(result.pruned),
    }
    undone = _left_undone(result.skipped, result.notes)
    out.json(summary | undone | _circumstances(options, result.report))


def removed(out: Output, options: Options, result: "RemoveResult") -> None:
    erased = result.purged or Purged()
    summary = {
        "removed": _ids(result.removed),
        "spared": _with_reasons(result.spared),
        "dryRun": result.dry_run,
        "commit": result.commit,
        "unreadable": len(result.problems),
        "settingsFile": settings_file(options),
    }
    out.json(summary | _purged(erased) | _left_undone(result.skipped, result.notes + erased.notes))


def applied(out: Output, options: Options, result: commits.Applied) -> None:
    summary = {
        "pruned": _ids(result.outcome.pruned),
        "edited": _ids(result.edited),
        "pinned": _ids(result.pinned),
        "kept": _ids(result.plan.kept),
        "lapsed": result.lapsed,
        "dryRun": result.dry_run,
        "commit": result.outcome.commit,
        "tokensSaved": commits.tokens_in(result.outcome.pruned),
        "journalHoldsSecrets": result.outcome.journal_holds_secrets,
        "settingsFile": settings_file(options),
    }
    out.json(summary | _left_undone(result.skipped, result.outcome.notes))


def history(out: Output, options: Options, found: list["Commit"]) -> None:
    out.json({"commits": list(map(_commit, found))})


def entries(out: Output, options: Options, commit: "Commit", found: list["Entry"]) -> None:
    listed = [
        _memory(entry.record)
        | {
            "action": entry.action,
            "kind": entry.kind,
            "reason": shown(entry.reason),
            "keeper": entry.keeper_id,
            "reverted": bool(entry.reverted),
        }
        for entry in found
    ]
    out.json(_commit(commit) | {"entries": listed})


def taken_back(out: Output, options: Options, outcome: Outcome) -> None:
    done = {"restored": _ids(outcome.restored), "reverted": _ids(outcome.updated)}
    about = {"newIds": outcome.new_ids, "commit": outcome.commit}
    out.json(done | about | _left_undone(outcome.skipped, outcome.notes))


def purged(out: Output, result: Purged) -> None:
    out.json(_purged(result))


def _purged(result: Purged) -> Object:
    mem0 = {"scrubbed": result.scrubbed, "remaining": result.remaining}
    return {"purged": result.entries, "mem0History": mem0, "notes": result.notes}


def explanation(out: Output, options: Options, found: "Explanation") -> None:
    record, line = found.record, found.lifeline
    facts = {
        "scope": mask(found.scope),
        "tags": list(map(mask, record.tags)),
        "createdAt": record.created_at,
        "lastAccessedAt": record.last_accessed_at,
        "accessCount": record.access_count,
        "generation": line.generation,
        "survival": line.survival,
        "expiresAt": line.expires_at,
        "reasons": list(map(shown, found.reasons)),
        "settingsFile": settings_file(options),
    }
    out.json(_memory(record) | facts)


def check(out: Output, result: "Check") -> None:
    matches = [
        _memory(m.record) | {"kind": m.kind, "reason": shown(m.reason)} for m in result.matches
    ]
    flags = [{"kind": flag.kind, "reason": shown(flag.reason)} for flag in result.flags]
    verdict = {"verdict": result.verdict, "safeToSkip": result.safe_to_skip}
    out.json(verdict | {"matches": matches, "flags": flags})


def suggested(out: Output, flag: Flag) -> None:
    replacement = flag.replacement and mask(flag.replacement)
    out.json({"id": flag.id, "reason": shown(flag.reason), "replacement": replacement})


def pin_changes(out: Output, key: str, outcome: Outcome) -> None:
    done = {key: _ids(outcome.updated), "commit": outcome.commit}
    out.json(done | _left_undone(outcome.skipped, outcome.notes))


def kept(out: Output, options: Options, memories: list["KeptMemory"]) -> None:
    pins = [_memory(kept.record) for kept in memories if kept.kind == PINNED]
    others = [
        _memory(kept.record) | {"kind": kept.kind} for kept in memories if kept.kind != PINNED
    ]
    out.json({"pinned": pins, "kept": others})


def stores(out: Output, found: list["FoundStore"]) -> None:
    out.json({"stores": found})


def _ids(records: list[MemoryRecord]) -> list[str]:
    return [record.id for record in records]


def _memory(record: MemoryRecord) -> Object:
    return {"id": record.id, "content": mask(record.content)}


def _commit(commit: "Commit") -> Object:
    return {
        "commit": commit.number,
        "kind": commit.kind,
        "at": commit.at,
        "status": commit.status,
        "removed": commit.removed,
        "updated": commit.updated,
        "restored": commit.restored,
        "healthBefore": commit.health_before,
        "healthAfter": commit.health_after,
    }


def _left_undone(skipped: list[Skipped], notes: list[str]) -> Object:
    return {"skipped": _with_reasons(skipped), "notes": list(map(shown, notes))}


def _with_reasons(items: list[Skipped]) -> list[Object]:
    return [{"id": item.record.id, "reason": shown(item.reason)} for item in items]


def _circumstances(options: Options, found: Report) -> Object:
    return {"problems": shown_problems(found), "settingsFile": settings_file(options)}
