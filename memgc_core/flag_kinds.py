"""The kinds of flag, and the part of health that each lowers."""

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
"""The most pressing come first, as in a report."""
