"""The counts behind each scope's health."""

import numpy as np

from memgc_core.analysis.table import Floats, Mask, Table
from memgc_core.flag_kinds import KINDS
from memgc_core.health import UTILITY_UNITS, Tally
from memgc_core.report import Report


def tally_scopes(
    table: Table, found: Report, survival: Floats, contradicted: Mask, rejected: list[str]
) -> dict[str, Tally]:
    """`rejected` has a record's id for each proposal that is left out."""
    expired = table.mask({expiry.id for expiry in found.expired})
    duplicate = table.mask({m.id for cluster in found.duplicates for m in cluster.members})
    lowers = {
        part: table.mask({flag.id for flag in found.flags if KINDS[flag.kind] == part})
        for part in set(KINDS.values())
    }
    utility = np.where(lowers["utility"], 0, np.nan_to_num(survival, nan=1))
    by_record = {
        "total": np.ones(len(table)),
        "timed": ~np.isnan(survival),
        "utility": (utility * UTILITY_UNITS).astype(np.int64),
        "stale": expired | lowers["freshness"],
        "redundant": duplicate | lowers["uniqueness"],
        "useless": lowers["utility"],
        "expired": expired,
        "duplicates": duplicate,
        "contradicted": contradicted,
        "contradictions": table.count(pair.older for pair in found.contradictions),
        "flags": table.count(flag.id for flag in found.flags),
        "rejected": table.count(rejected),
    }
    sums = (np.bincount(table.scopes, c).astype(np.int64).tolist() for c in by_record.values())
    rows = zip(table.scope_keys, *sums, strict=True)
    return {key: Tally(**dict(zip(by_record, row, strict=True))) for key, *row in rows}
