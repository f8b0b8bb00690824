"""A scan's result as a summary, as a score, and in full."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from difflib import unified_diff
from functools import lru_cache
from itertools import groupby, islice, zip_longest
from operator import attrgetter

from memgc_core.cli.options import Options
from memgc_core.cli.output import Output, Span
from memgc_core.cli.views.common import id_width, show_context, show_record, store_name
from memgc_core.decisions import SUGGESTED
from memgc_core.display import counted, sentence, shown
from memgc_core.records import MemoryRecord
from memgc_core.report import (
    Cluster,
    Contradiction,
    Expiry,
    Flag,
    Member,
    Report,
    grouped,
    records_in,
)
from memgc_core.report_json import safe_records, tokens_saved
from memgc_core.scopes import label, selectors_of
from memgc_core.secrets import mask_known
from memgc_core.semantic.extra import is_installed, would_gain

_BAR_CELLS = 20
_SAFE, _HELD = Span("safe   ", "green"), Span("held   ", "yellow")
_KEEP = Span("keep   ", "bold")
_REASON_INDENT = 9

_shown_reason = lru_cache(maxsize=4096)(shown)


def proposal_counts(report: Report) -> dict[str, tuple[int, int]]:
    """How many proposals of each kind are safe, and how many held."""

    def split(proposals: Sequence[Expiry] | Sequence[Member]) -> tuple[int, int]:
        safe = sum(proposal.safe for proposal in proposals)
        return safe, len(proposals) - safe

    return {
        "expired": split(report.expired),
        "duplicates": split([m for cluster in report.duplicates for m in cluster.members]),
        "contradictions": (0, len(report.contradictions)),
        "flags": (0, len(report.flags)),
    }


def show_summary(out: Output, options: Options, report: Report) -> None:
    _show_heading(out, options, report)
    if any(report.findings()):
        out.line()
        out.line(Span(f"{'':16}{'safe':>9}{'held':>9}", "dim"))
        flags = Counter(flag.kind for flag in report.flags)
        kinds = {"flags": "   " + ", ".join(f"{n:,} {kind}" for kind, n in flags.items())}
        for kind, (safe, held) in proposal_counts(report).items():
            out.line(
                f"{kind.title():16}",
                Span(f"{safe:9,}", "green" if safe else "dim"),
                Span(f"{held:9,}", "yellow" if held else "dim"),
                Span(kinds.get(kind, "").rstrip(), "red" if flags["secret"] else "dim"),
            )
    _show_ending(out, options, report, listed=False)


def show_health(out: Output, options: Options, report: Report) -> None:
    _show_heading(out, options, report)
    health = report.health
    parts = (
        ("Freshness", health.freshness, f"{health.expired_count:,} expired"),
        ("Uniqueness", health.uniqueness, counted(health.duplicate_count, "duplicate")),
        ("Consistency", health.consistency, counted(health.contradiction_count, "contradiction")),
        ("Retrieval utility", health.retrieval_utility, "mean survival"),
    )
    out.line()
    for name, value, detail in parts:
        if value is None:
            out.line(f"{name:18}", Span("    -  cannot be measured in this store", "dim"))
        else:
            out.line(f"{name:18}{value:5.1f}  ", *_bar(value), Span(f"  {detail}", "dim"))
    out.line()
    if any(report.findings()):
        out.step("See what could go", options.command("memgc report"))
    else:
        out.line("Nothing to clean up.")


def show_scopes(out: Output, options: Options, report: Report) -> None:
    _show_heading(out, options, report)
    if not (rows := report.health_by_scope()):
        return
    out.line()
    out.line(Span("Health  Memories  Expired  Duplicates  Contradictions  Flags  Scope", "dim"))
    for key, health in rows:
        out.line(
            Span(f"{health.score:6}", _colour(health.score or 0)),
            f"{report.scopes[key].total:10,}{health.expired_count:9,}{health.duplicate_count:12,}",
            f"{health.contradiction_count:16,}{report.scopes[key].flags:7,}  ",
            Span(shown(label(key)) or "(no scope)", "cyan"),
        )
    worst = selectors_of(rows[0][0])
    if len(rows) > 1 and worst and all(shown(word) == word for word in worst):
        out.line()
        narrowed = replace(options, scope=worst)
        out.step("See what could go in the worst", narrowed.command("memgc report"))


def show_report(out: Output, options: Options, report: Report) -> None:
    _show_heading(out, options, report)
    for kind, flags in groupby(report.flags, attrgetter("kind")):
        _show_flags(out, kind, list(flags))
    _show_section(out, "Duplicates", sum(len(cluster.members) for cluster in report.duplicates))
    for number, clusters in enumerate(grouped(report.duplicates)):
        if number:
            out.line()
        _show_clusters(out, clusters)
    _show_section(out, "Contradictions", len(report.contradictions))
    for number, contradiction in enumerate(report.contradictions):
        _show_contradiction(out, contradiction, is_first=not number)
    # Age alone is the weakest evidence, and often the longest list.
    _show_section(out, "Expired", len(report.expired))
    _show_expired(out, report.expired)
    _show_ending(out, options, report, listed=True)


def _show_heading(out: Output, options: Options, report: Report) -> None:
    size = counted(report.total, "memory")
    if len(report.scopes) > 1:
        size += f" in {len(report.scopes):,} scopes"
    out.line(Span(store_name(options), "bold"), f": {size}")
    show_context(out, options)
    out.line()
    score = report.health.score
    if score is None:
        out.line(Span(f"{'Health':16}", "bold"), "none: the store is empty or mostly unreadable")
    else:
        out.line(Span(f"{'Health':16}{score:3}/100  ", "bold"), *_bar(score))


def _bar(value: float) -> tuple[Span, Span]:
    full = round(value * _BAR_CELLS / 100)
    return Span("█" * full, _colour(value)), Span("░" * (_BAR_CELLS - full), "dim")


def _colour(score: float) -> str:
    return "green" if score >= 80 else "yellow" if score >= 50 else "red"


def _show_section(out: Output, title: str, count: int) -> None:
    if count:
        out.line()
        out.line(Span(f"{title} ({count:,})", "bold underline"))


def _show_reason(out: Output, lead: str, reason: str) -> None:
    out.prose(lead + _shown_reason(reason), "dim", indent=_REASON_INDENT)


def _show_expired(out: Output, expired: list[Expiry]) -> None:
    width = id_width(expiry.record for expiry in expired)
    for expiry in expired:
        show_record(out, expiry.record, width, _SAFE if expiry.safe else _HELD)
        _show_reason(out, f"Survival {expiry.survival:.2f}. ", expiry.reason)


def _show_clusters(out: Output, clusters: list[Cluster]) -> None:
    """One cluster, or the clusters of one group."""
    width = id_width(record for cluster in clusters for record in records_in(cluster))
    if group := clusters[0].group:
        out.prose(f"{shown(group.title)}.", "bold", indent=2)
    for cluster in clusters:
        if not group:
            show_record(out, cluster.survivor, width, _KEEP)
        for member in cluster.members:
            show_record(out, member.record, width, _SAFE if member.safe else _HELD)
            if not group:
                _show_reason(out, "", member.reason)


def _show_contradiction(out: Output, contradiction: Contradiction, *, is_first: bool) -> None:
    if not is_first:
        out.line()
    sides = contradiction.older_side[0], contradiction.newer_side[0]
    labels = ("older", "newer") if contradiction.has_winner else ("this", "or")
    for side, record in zip(labels, sides, strict=True):
        show_record(out, record, id_width(sides), Span(f"{side:7}", "yellow"))
    kind = contradiction.kind.replace("_", " ").capitalize()
    _show_reason(out, f"{kind} ({contradiction.confidence:.2f}). ", contradiction.reason)


def _show_flags(out: Output, kind: str, flags: list[Flag]) -> None:
    _show_section(out, kind.replace("-", " ").capitalize(), len(flags))
    width = id_width(flag.record for flag in flags)
    for together in grouped(flags):
        if group := together[0].group:
            out.prose(f"{shown(group.title)}.", "bold", indent=2)
        for flag, following in zip_longest(together, together[1:]):
            show_record(out, flag.record, width, _HELD, span=flag.span)
            if following is None or following.reason != flag.reason:
                _show_reason(out, "", sentence(flag.reason))
            if flag.kind == SUGGESTED and flag.replacement:
                _show_change(out, flag.record, flag.replacement)


def _show_change(out: Output, record: MemoryRecord, text: str) -> None:
    old, new = (mask_known(side, [record]).splitlines() for side in (record.content, text))
    for line in islice(unified_diff(old, new, n=0), 2, None):
        if style := {"-": "red", "+": "green"}.get(line[0]):
            out.prose(f"{line[0]} {line[1:]}", style, indent=9)


def _show_ending(out: Output, options: Options, report: Report, *, listed: bool) -> None:
    out.line()
    if report.rejected:
        out.prose(
            f"Left out: {counted(report.rejected, 'proposal')} that a person rejected.", "dim"
        )
    if not any(report.findings()):
        out.line("Nothing to clean up.")
        return
    saved, safe = tokens_saved(report), len(safe_records(report))
    safely = f", {saved.safe:,} of them safely" if saved.safe else ""
    out.prose(f"About {counted(saved.all, 'token')} could be saved{safely}.")
    if not options.loaded.settings.semantic.enabled and would_gain(report):
        install = "" if is_installed() else ", and says how to install its extra"
        out.line(Span(f"--semantic may find more rewordings{install}", "dim"))
    out.line()
    if not listed:
        out.step("See each proposal and its reason", options.command("memgc report"))
    if any(held for _, held in proposal_counts(report).values()):
        out.step("Decide on what is held", options.command("memgc-tui"))
    if report.refusal:
        out.prose(shown(report.refusal), "yellow")
    elif safe:
        purpose = f"Remove what is safe ({counted(safe, 'memory')}; it can be undone)"
        out.step(purpose, options.command("memgc prune"))
