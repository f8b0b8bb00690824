"""Unambiguous ids for records whose own are missing or repeated."""

from collections import Counter

from memgc_core.records import MemoryRecord, digest


def assign_unique_ids(records: list[MemoryRecord]) -> None:
    """Give a new id to each freshly read record whose id is "" or repeated.

    The id comes from the text and not the position, so it outlives changes to other records.
    """
    ids = [record.id for record in records]
    taken = set(ids)
    if len(taken) == len(ids) and "" not in taken:
        return
    uses = Counter(ids)
    ambiguous = [record for record in records if not record.id or uses[record.id] > 1]
    copies: Counter[str] = Counter()
    # Copies of one text are numbered by their other fields, so that file order does not matter.
    texts = Counter((record.id, record.content) for record in ambiguous)
    ambiguous.sort(key=lambda r: repr(r.filed) if texts[r.id, r.content] > 1 else "")
    for record in ambiguous:
        scope = record.filed_scope
        name = digest(scope, record.context, record.content, *record.owners, size=5)
        stem = f"{record.id}~{name}" if record.id else name
        while True:
            copies[stem] += 1
            unique = stem if copies[stem] == 1 else f"{stem}.{copies[stem]}"
            if unique not in taken:
                break
        record.stored_id, record.id = record.id, unique
