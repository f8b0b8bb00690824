"""The records that other records of their scope point at, in a field, a tag or their text."""

import re
from collections import defaultdict
from collections.abc import Iterator

from memgc_core.analysis.table import Table
from memgc_core.fields import Role, is_like, leaves, role_of
from memgc_core.records import MemoryRecord
from memgc_core.scopes import Scoping

_PIECE = re.compile(r"[\w-]+")
_LINKING = (
    r"\w*(ids?|parent|child|relat|link|ref|supersed|replac|merg|deriv|depend|duplicate|target|prev"
    r"|next|follow|caused|based|seealso|evidence)\w*(?<!count)(?<!score)|from|to|src|dst"
)
_LIKE_AN_ID = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w-]{3,}")
"""In a text, only such a word is taken for an id."""


def named_by_records(table: Table) -> set[str]:
    words = table.corpus.words.vocabulary
    in_texts = {piece for word in words if not word.isalpha() for piece in _PIECE.findall(word)}
    in_texts = set(
        filter(_LIKE_AN_ID.fullmatch, in_texts.intersection(map(_short_id, table.records)))
    )
    pointers = [
        (record, scope, piece)
        for record, scope in zip(table.records, table.scopes.tolist(), strict=True)
        if in_texts or record.tags or table.has_telling_fields
        for piece in _pointers_of(record, in_texts, table.scoping)
    ]
    ids = defaultdict(list)
    for record, scope in zip(
        table.records if pointers else (), table.scopes.tolist(), strict=False
    ):
        ids[scope, _short_id(record)].append(record.id)
    return {
        id for record, scope, to in pointers for id in ids.get((scope, to), ()) if id != record.id
    }


def _short_id(record: MemoryRecord) -> str:
    """A collection's name may stand before a stored id, and a record names the stored id."""
    return record.lasting_id.rpartition("/")[2]


def _pointers_of(record: MemoryRecord, in_texts: set[str], scoping: Scoping) -> Iterator[str]:
    if in_texts:
        yield from in_texts.intersection(_PIECE.findall(record.content))
    yield from (tag.partition(":")[2] for tag in record.tags if ":" in tag)
    for name, value in leaves(record):
        if scoping.is_field(name) or not isinstance(value, str | int) or isinstance(value, bool):
            continue
        if is_like(_LINKING, name) and (
            role_of(name, value) is not Role.PROVENANCE or "source" in name
        ):
            yield from _PIECE.findall(str(value))  # A list may be written as one text.
        # Elsewhere a bare number is more often a count than an id.
        if isinstance(value, str) and value and not value.isdigit():
            yield value.rpartition("/")[2]
