"""What is known about single memories, and what was done to them."""

from typing import TYPE_CHECKING

from memgc_core.cli.options import Options
from memgc_core.cli.output import Output, Span
from memgc_core.cli.views.common import (
    LISTED,
    id_width,
    show_context,
    show_left_undone,
    show_record,
    show_records,
    show_rest,
    store_name,
)
from memgc_core.commit.plan import Outcome
from memgc_core.decisions import CHOSEN, MANUAL, PINNED, RESTORED
from memgc_core.display import age, counted, shown
from memgc_core.report import Flag
from memgc_core.times import to_datetime

if TYPE_CHECKING:
    from memgc_core.engine.checking import Check
    from memgc_core.engine.explanation import Explanation
    from memgc_core.engine.keeping import KeptMemory

_WHY_KEPT = {PINNED: "pinned", RESTORED: "restored", MANUAL: "kept", CHOSEN: "chosen"}


def show_explanation(out: Output, options: Options, explanation: "Explanation", now: int) -> None:
    record, line = explanation.record, explanation.lifeline
    out.line(Span(shown(record.id), "bold cyan"), f" in {store_name(options)}")
    show_context(out, options)
    out.line()
    for paragraph in shown(record.content, multiline=True).expandtabs().split("\n"):
        out.prose(paragraph, "bold", indent=2)
    out.line()
    has_expired = line.expires_at is not None and line.expires_at <= now
    facts = {
        "Scope": shown(explanation.scope),
        "Under": shown(record.context),
        "Tags": ", ".join(map(shown, record.tags)),
        "Created": _day(record.created_at, now) or "unknown",
        "Last used": _day(record.last_accessed_at, now),
        "Accesses": "unknown" if record.access_count is None else f"{record.access_count:,}",
        "Generation": line.generation,
        "Survival": "" if line.survival is None else f"{line.survival:.2f}",
        "Expired" if has_expired else "Expires": _day(line.expires_at, now) or "never",
    }
    for name, value in facts.items():
        if value:
            out.line(Span(f"{name:12}", "dim"), value)
    out.line()
    for reason in explanation.reasons:
        out.prose(shown(reason))
    if explanation.findings and not record.pinned:
        out.line()
        out.step("To keep it for good", options.command_on("memgc pin", shown(record.id)))


def show_check(out: Output, check: "Check") -> None:
    if check.verdict == "new":
        out.line(Span("New", "bold green"), ": nothing in its scope repeats or contradicts it.")
    elif check.verdict == "contradiction":
        out.line(Span("Contradiction", "bold red"), ": it cannot be true with what is stored.")
    elif check.safe_to_skip:
        out.line(Span("Duplicate", "bold yellow"), ": the store already says this.")
    else:
        out.line(Span("Duplicate", "bold yellow"), ", but the new text may say more.")
    width = id_width(match.record for match in check.matches)
    for match in check.matches:
        show_record(out, match.record, width)
        out.prose(shown(match.reason), "dim", indent=4)
    for flag in check.flags:
        out.line(Span(flag.kind.title(), "bold red"), f": it {shown(flag.reason)}.")


def show_touched(out: Output, touched: list[str], missing: list[str]) -> None:
    warnings = Output.messages()
    for id in missing[:LISTED]:
        warnings.line(Span("Warning: ", "yellow"), f"no memory has the id '{shown(id)}'.")
    show_rest(warnings, len(missing) - LISTED)
    out.line(f"Recorded a recall of {counted(len(touched), 'memory')}.")


def show_suggested(out: Output, options: Options, flag: Flag) -> None:
    change = "removing this memory" if flag.removes else "a new text for this memory"
    out.line(Span(f"Suggested {change}.", "bold green"), " The store has not changed.")
    show_records(out, [("", flag.record)])
    out.line()
    out.step("A person decides in", options.command("memgc-tui"))


def show_pinned(out: Output, options: Options, outcome: Outcome) -> None:
    _show_pin_changes(out, "Pinned", outcome, "Already pinned.")
    out.step("List all that is pinned or kept", options.command("memgc kept", scans=False))


def show_unpinned(out: Output, options: Options, outcome: Outcome) -> None:
    _show_pin_changes(out, "Unpinned", outcome, "Not pinned, so nothing has changed.")
    out.step("See what could go now", options.command("memgc scan"))


def show_kept(out: Output, options: Options, memories: list["KeptMemory"]) -> None:
    pins = sum(kept.kind == PINNED for kept in memories)
    counts = f": {pins:,} pinned, {len(memories) - pins:,} kept by a decision"
    out.line(Span(store_name(options), "bold"), counts)
    show_context(out, options)
    out.line()
    if not memories:
        out.step("Pin a memory, by its id", options.command("memgc pin", "ID", scans=False))
        return
    rows = [(_WHY_KEPT.get(kept.kind, f"kept: {kept.kind}"), kept.record) for kept in memories]
    show_records(out, rows, None)
    out.line()
    if pins:
        out.step("Take back a pin", options.command("memgc unpin", "ID", scans=False))
    if pins < len(memories):
        out.step("Take back a decision", options.command("memgc reconsider", "ID", scans=False))
        out.step(
            "Take back every decision", options.command("memgc reconsider", "--all", scans=False)
        )


def show_reconsidered(out: Output, options: Options, count: int) -> None:
    if count:
        out.line(Span(counted(count, "memory"), "bold"), " can be proposed and pruned again.")
        out.step("See what could go now", options.command("memgc scan"))
    else:
        out.line("Not kept by a decision, so nothing has changed.")
        out.step("List all that is pinned or kept", options.command("memgc kept", scans=False))


def _show_pin_changes(out: Output, verb: str, outcome: Outcome, otherwise: str) -> None:
    if outcome.updated or outcome.skipped:
        out.line(Span(f"{verb} {counted(len(outcome.updated), 'memory')}.", "bold green"))
    else:
        out.line(otherwise)
    show_records(out, [("", record) for record in outcome.updated])
    show_left_undone(out, outcome.skipped, outcome.notes)
    out.line()


def _day(moment: int | None, now: int) -> str:
    if moment is None:
        return ""
    span = age(abs(now - moment))
    distance = span if span == "now" else f"{span} ago" if moment < now else f"in {span}"
    return f"{to_datetime(moment):%Y-%m-%d} ({distance})"
