"""Stores that are text files. Each parses its format and drafts edits; writing is shared."""
