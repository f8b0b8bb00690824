"""Sizes far above real use, past which input is refused before any work is done on it."""

MAX_FILE_BYTES = 4 * 1024**3
MAX_MEMORY_CHARS = 200_000
MAX_NESTING = 100
MAX_REASON_CHARS = 1_000
"""For the reason that comes with a suggestion."""
