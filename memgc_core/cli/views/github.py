"""A report as GitHub Actions' workflow commands, which annotate the lines of a pull request."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from memgc_core.cli.options import Options
from memgc_core.cli.output import Output
from memgc_core.display import counted, excerpt, location, sentence, shown
from memgc_core.records import MemoryRecord
from memgc_core.report import Report
from memgc_core.settings.trust import repository_of

_ERRORS = ("secret", "injection")
_QUOTED_CHARS = 120
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


class _Annotation(NamedTuple):
    level: str
    kind: str
    record: MemoryRecord
    reason: str
    lines: tuple[int, int] | None = None


def show_annotations(out: Output, options: Options, report: Report) -> None:
    """GitHub shows only a step's first few, so the pressing come first."""
    store = Path(os.path.realpath(os.path.expanduser(options.location)))  # noqa: PTH111
    folder = store if os.path.isdir(store) else store.parent  # noqa: PTH112
    root = repository_of(folder) or os.curdir
    count = 0
    for level, kind, record, reason, lines in _annotations(report):
        properties, message = {"title": f"memgc: {kind}"}, shown(reason)
        if record.place and (lines := lines or record.place.lines):
            path = Path(os.path.relpath(folder / record.place.path, root)).as_posix()
            properties = {
                "file": path,
                "line": str(lines[0]),
                "endLine": str(lines[1]),
            } | properties
        else:
            message = f"{_named(record)}: {message}"
        escaped = (f"{name}={value.translate(_IN_PROPERTY)}" for name, value in properties.items())
        out.line(f"::{level} {','.join(escaped)}::{message.translate(_IN_MESSAGE)}")
        count += 1
    health = "" if report.health.score is None else f", health {report.health.score}"
    out.line(f"memgc: {counted(count, 'finding')}{health}.")


def _annotations(report: Report) -> Iterator[_Annotation]:
    for flag in report.flags:
        level = "error" if flag.kind in _ERRORS else "warning"
        yield _Annotation(level, flag.kind, flag.record, sentence(flag.reason), flag.lines)
    for pair in report.contradictions:
        reason = f"Contradicts {_named(pair.newer_side[0])}. {pair.reason}"
        yield _Annotation("warning", "contradiction", pair.older_side[0], reason)
    for cluster in report.duplicates:
        for member in cluster.members:
            reason = f"Repeats {_named(cluster.survivor)}. {member.reason}"
            yield _Annotation("warning", "duplicate", member.record, reason)
    for expiry in report.expired:
        yield _Annotation("notice", "expired", expiry.record, expiry.reason)


def _named(record: MemoryRecord) -> str:
    return f'{shown(location(record) or record.id)} "{excerpt(record.content, _QUOTED_CHARS)}"'
