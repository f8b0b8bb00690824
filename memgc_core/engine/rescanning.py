"""Scopes are independent, so a rescan analyses only those that a change concerns.

Its report is that of a full scan at the report's `now`. Survival moves with the clock, so while
findings are reused, `now` stays at the time of the last full scan.
"""

from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from msgspec.structs import replace

from memgc_core.analysis.inputs import Inputs
from memgc_core.decisions import matches
from memgc_core.flags.relearned import text_key
from memgc_core.records import MemoryRecord, encode
from memgc_core.report import Report
from memgc_core.times import to_datetime

Scopes = dict[str, list[MemoryRecord]]

_FEWEST_RECORDS = 2_000
"""A smaller store is quick to scan in full, and at the true time."""
_CLOCK_STANDS_MS = 60 * 60_000


class _Scan(NamedTuple):
    scopes: Scopes
    fingerprints: dict[str, object]
    inputs: Inputs
    parts: list[Report]


class Rescans:
    """Remembers the latest scan that was finished."""

    def __init__(self) -> None:
        self.latest: _Scan | None = None

    def analyse(
        self, scopes: Scopes, inputs: Inputs, analyse: Callable[[Scopes, Inputs], list[Report]]
    ) -> list[Report]:
        """The reports that together cover `scopes`. `analyse` is given those that need it."""
        if len(scopes) < 2 or sum(map(len, scopes.values())) < _FEWEST_RECORDS:
            self.latest = None
            return analyse(scopes, inputs)
        earlier, fingerprints = self.latest, _fingerprints(scopes, inputs)
        same = _unchanged(earlier, fingerprints, scopes, inputs) if earlier else set()
        parts = []
        if earlier and same:
            inputs = replace(inputs, now=earlier.inputs.now)
            outdated = {key: found for key, found in earlier.scopes.items() if key not in same}
            parts = [part.without(outdated) for part in earlier.parts if same & part.scopes.keys()]
        parts += analyse({key: found for key, found in scopes.items() if key not in same}, inputs)
        self.latest = _Scan(dict(scopes), fingerprints, inputs, parts)
        return parts


def _unchanged(
    earlier: _Scan, fingerprints: dict[str, object], scopes: Scopes, inputs: Inputs
) -> set[str]:
    """The scopes whose earlier findings still hold."""
    then, now = earlier.inputs.now, inputs.now
    is_recent = 0 <= now - then <= _CLOCK_STANDS_MS
    is_today = to_datetime(then).date() == to_datetime(now).date()
    if not (is_recent and is_today and _for_all_scopes(earlier.inputs) == _for_all_scopes(inputs)):
        return set()
    same = {key for key, found in fingerprints.items() if earlier.fingerprints.get(key) == found}
    # A removed text is known only by a hash with its scope, so it must be traced to a changed one.
    untraced = {key for key, _ in earlier.inputs.forgotten.items() ^ inputs.forgotten.items()}
    for side in (earlier.scopes, scopes) if untraced else ():
        untraced -= {text_key(key, r.content) for key in side.keys() - same for r in side[key]}
    return set() if untraced else same


def _for_all_scopes(inputs: Inputs) -> Inputs:
    """Without the clock and all that names single memories. A change in the rest concerns all."""
    return replace(
        inputs,
        now=0,
        forgotten={},
        decisions=[],
        suggestions=[],
        untouched={},
        named=frozenset(),
        overflows=[],
        repairs=[],
    )


def _fingerprints(scopes: Scopes, inputs: Inputs) -> dict[str, object]:
    """For each scope, a value that differs once its records do, or what the inputs say of them."""
    said: defaultdict[str, list[object]] = defaultdict(list)
    digests = {id(decision): _digest(decision) for decision in inputs.decisions}
    for record, decision, _ in matches(inputs.decisions, (r for s in scopes.values() for r in s)):
        said[record.id].append(digests[id(decision)])
    for record_id, fact in (
        *((suggestion.about.id, suggestion) for suggestion in inputs.suggestions),
        *inputs.untouched.items(),
        *((record_id, "named") for record_id in inputs.named),
        *((limit.id, limit) for limit in inputs.overflows),
        *((repair.id, repair) for repair in inputs.repairs),
    ):
        said[record_id].append(fact)
    return {
        key: (_digest(records), said and {r.id: said[r.id] for r in records if r.id in said})
        for key, records in scopes.items()
    }


def _digest(value: object) -> object:
    """Stricter than equality, which ignores a record's lines and takes `1.0` for `True`."""
    try:
        return hash(encode(value))
    except (TypeError, ValueError):
        return object()  # Equal to nothing, so its scope is always analysed.
