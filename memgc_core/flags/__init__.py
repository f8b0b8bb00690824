"""Flags: memories that should probably go, or change, for a reason other than age or overlap.

`scan.find_flags` runs every `rule.Rule`.
"""
