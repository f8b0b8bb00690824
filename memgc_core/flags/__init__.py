"""Flags: memories that should probably go, or change, for a reason other than age or overlap.

`scan.FlagSearch` runs every `rule.Rule`.
"""
