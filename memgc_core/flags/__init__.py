"""Flags: memories that should probably go, or change, for a reason other than age or overlap.

`scan.find_flags` runs every `rule.Rule`.
"""

from typing import Literal

HealthPart = Literal["freshness", "uniqueness", "utility"]

KINDS: dict[str, HealthPart] = {
    "secret": "utility",
    "injection": "utility",
    "suggested": "freshness",
    "dead-reference": "freshness",
    "junk": "utility",
    "routine": "uniqueness",
    "finished": "freshness",
    "outdated": "freshness",
    "restated": "uniqueness",
    "relearned": "uniqueness",
    "overflow": "utility",
}
"""The part of health that each kind lowers. The most pressing come first, as in a report."""
