"""Runs every way of finding a secret over one text."""

import re
from collections.abc import Iterator
from functools import lru_cache

from memgc_core.secrets.command_lines import in_commands
from memgc_core.secrets.key_formats import formatted_keys, private_keys
from memgc_core.secrets.labels import after_labels, before_labels
from memgc_core.secrets.shapes import Secret
from memgc_core.secrets.urls import in_urls


@lru_cache(64)  # Each flag on a part of a long memory masks that whole memory again.
def find_secrets(text: str, lowered: str) -> list[Secret]:
    """Every secret, the most exactly named first. They may overlap."""
    found = [*formatted_keys(text), *private_keys(text), *in_urls(text), *in_commands(text)]
    found += after_labels(text, lowered)
    if " pass" in lowered:
        found += before_labels(text)
    return found + list(_repeats(text, found))


def _repeats(text: str, found: list[Secret]) -> Iterator[Secret]:
    """The same values again, without their labels. A plain word may well mean something else."""
    names = {text[start:end]: name for start, end, name in found}
    for value, name in names.items():
        if len(value) >= 6 and not value.isalpha() and text.count(value) > 1:
            yield from (
                Secret(*again.span(), name) for again in re.finditer(re.escape(value), text)
            )
