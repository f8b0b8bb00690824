"""Flags: memories that should probably go for a reason other than age or overlap.

`scan.find_flags` runs one `rule.Rule` for each kind.
"""

KINDS = ("secret", "junk", "outdated", "relearned", "overflow")
"""The most pressing first, which is the order of a report."""
