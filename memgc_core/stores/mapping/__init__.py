"""A row of named fields as a record, and a changed record as changes to that row.

JSON, CSV and database stores all read and update through a `Mapper`:

    mapper = Mapper(config.fields, Profile(fields={"id": "fact_id"}, json_fields=("topics",)))
    record = mapper.read(rows)[0]                   # A record, or why the row is not one.
    changed_row = mapper.updated(rows[0], record, new_record)

names (which field is what) -> layout (where they are in one row) -> mapper (records and updates)
"""

from memgc_core.stores.mapping.changes import Examples
from memgc_core.stores.mapping.mapper import Mapper, Result, UnreadableError
from memgc_core.stores.mapping.names import Profile

__all__ = ["Examples", "Mapper", "Profile", "Result", "UnreadableError"]
