"""Unified diffs, made from the edits themselves: comparing two large files would be slow."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate
from operator import itemgetter

from memgc_core.stores.files.text import Edit, apply_edits

_CONTEXT = 3

_Change = tuple[int, int, list[bytes]]
"""The lines from one index up to another, and the lines that take their place."""


def unified_diff(old_name: str, new_name: str, data: bytes, edits: Iterable[Edit]) -> str:
    lines = data.splitlines(keepends=True)
    hunks: list[list[_Change]] = []
    for change in _changes(data, lines, edits):
        if hunks and change[0] - hunks[-1][-1][1] <= 2 * _CONTEXT:
            hunks[-1].append(change)
        else:
            hunks.append([change])
    output, shift = [f"--- {old_name}\n+++ {new_name}\n"], 0
    for hunk in hunks:
        first, last = max(hunk[0][0] - _CONTEXT, 0), min(hunk[-1][1] + _CONTEXT, len(lines))
        growth = sum(len(new) - (end - start) for start, end, new in hunk)
        new_range = _range(first + shift, last - first + growth)
        output.append(f"@@ -{_range(first, last - first)} +{new_range} @@\n")
        for start, end, new in hunk:
            output += [*_marked(" ", lines[first:start]), *_marked("-", lines[start:end])]
            output += _marked("+", new)
            first = end
        output += _marked(" ", lines[first:last])
        shift += growth
    return "".join(output) if hunks else ""


def _changes(data: bytes, lines: list[bytes], edits: Iterable[Edit]) -> Iterator[_Change]:
    starts = list(accumulate(map(len, lines), initial=0))
    groups: list[tuple[list[int], list[Edit]]] = []
    for edit in sorted(edits, key=itemgetter(0, 1)):
        first = bisect_right(starts, edit[0], hi=max(len(lines), 1)) - 1
        last = min(bisect_right(starts, edit[1]), len(lines))
        if groups and first < max(groups[-1][0][1], 1):
            groups[-1][0][1] = last
            groups[-1][1].append(edit)
        else:
            groups.append(([first, last], [edit]))
    for (first, last), group in groups:
        base = starts[first]
        moved = [(start - base, end - base, text) for start, end, text in group]
        new = apply_edits(data[base : starts[last]], moved)[0].splitlines(keepends=True)
        while new and first < last and new[-1] == lines[last - 1]:
            last, _ = last - 1, new.pop()
        same = 0
        while same < min(len(new), last - first) and new[same] == lines[first + same]:
            same += 1
        if same < max(len(new), last - first):
            yield first + same, last, new[same:]


def _range(first: int, count: int) -> str:
    return f"{first + bool(count)},{count}"


def _marked(mark: str, lines: list[bytes]) -> Iterator[str]:
    for line in lines:
        unfinished = "" if line.endswith((b"\n", b"\r")) else "\n\\ No newline at end of file\n"
        yield f"{mark}{line.decode(errors='replace')}{unfinished}" + "\n" * line.endswith(b"\r")
