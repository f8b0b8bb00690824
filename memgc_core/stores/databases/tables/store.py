"""Choosing the tables of memories in a database that may hold much else."""

import re
from collections.abc import Mapping
from functools import cached_property

from memgc_core.errors import StoreError
from memgc_core.records import Problem
from memgc_core.settings import StoreConfig
from memgc_core.stores.databases.mem0 import ENTITIES_SUFFIX, TELEMETRY_COLLECTION
from memgc_core.stores.databases.payloads import Payloads
from memgc_core.stores.databases.rows import Reader, Writer
from memgc_core.stores.databases.store import DatabaseStore
from memgc_core.stores.databases.tables.memory_table import MemoryTable
from memgc_core.stores.databases.tables.profiles import TableProfile, profile_of
from memgc_core.stores.databases.tables.schema import Table

# By its last word, so not `memory_history` or `memories_backup`, whose rows repeat on purpose.
_MEMORY_NAME = re.compile(
    r"(.*[^a-z])?(facts?|observations?)|.*memor(y|ies)(_?(items?|entry|entries|records?|store))?"
)
_LOG_NAME = re.compile(r"message|chat|conversation|turn|history|log|event|audit|session|chunk")
_LISTED = 12


def is_named_for_memories(name: str) -> bool:
    return _MEMORY_NAME.fullmatch(name.lower()) is not None


class Tables(Writer):
    """An open database of tables."""

    def __init__(
        self, tables: Mapping[str, Table], config: StoreConfig, only: TableProfile | None = None
    ) -> None:
        """With `only`, tables of that product alone are seen."""
        self._config = config
        self.tables = {
            name: MemoryTable(table, only or profile_of(table, tables), config.fields)
            for name, table in tables.items()
            if only is None or only.marks <= table.columns.keys()
        }

    def collections(self) -> list[str]:
        return list(self.tables)

    def refusal(self, collection: str) -> str:
        return self.tables[collection].profile.refusal

    def writable(self, collection: str) -> frozenset[str]:
        table = self.tables[collection]
        return DatabaseStore.changeable if table.profile.document else table.writable

    @cached_property
    def chosen(self) -> list[str]:
        """The tables to read. A row of any other is never proposed for removal."""
        if (wanted := self._config.collection) is not None:
            if wanted in self.tables:
                return [wanted]
            in_schemas = [name for name in self.tables if name.endswith(f".{wanted}")]
            return in_schemas if len(in_schemas) == 1 else []
        known = [name for name in self.with_text if self.tables[name].profile.owner]
        named = [name for name in self.tables if is_named_for_memories(name)]
        alone = [name for name in self.tables if len(self.tables) == 1 and not self._is_log(name)]
        # One without a known text column is chosen last, so that the error can name its columns.
        return known or [name for name in named if name in self.with_text] or named or alone

    @cached_property
    def with_text(self) -> list[str]:
        return [
            name
            for name, table in self.tables.items()
            if table.has_text and name != TELEMETRY_COLLECTION
            if not (table.profile.document and name.endswith(ENTITIES_SUFFIX))
        ]

    def _is_log(self, name: str) -> bool:
        return bool(_LOG_NAME.search(name.lower())) or "role" in self.tables[name].columns


class TableStore(DatabaseStore):
    """A store whose reader and writer are `Tables`."""

    _tables: Mapping[str, MemoryTable] = {}

    def inspect(self, database: Reader) -> None:
        assert isinstance(database, Tables)
        self._tables = database.tables
        each = (
            frozenset() if database.refusal(name) else database.writable(name)
            for name in database.chosen
        )
        self.writable = (self.changeable | {"content"}).intersection(*each)

    def payloads_of(self, collection: str) -> Payloads:
        table = self._tables[collection]
        return self.payloads if table.profile.document else table.payloads

    def choose_collections(self, database: Reader) -> tuple[list[str], list[Problem]]:
        assert isinstance(database, Tables)
        chosen, wanted = database.chosen, self.config.collection
        if not chosen:
            raise StoreError(self._explain_no_choice(database))
        if wanted is not None or database.tables[chosen[0]].profile.owner:
            return chosen, []
        note = "Not read, as its name does not say that it holds memories. Use --collection."
        return chosen, [Problem(name, note) for name in database.with_text if name not in chosen]

    def _explain_no_choice(self, database: Tables) -> str:
        names = sorted(database.tables, key=lambda name: name not in database.with_text)
        if not names:
            return f"{self.name} has no tables."
        listed = ", ".join(names[:_LISTED]) + (", …" if len(names) > _LISTED else "")
        if (wanted := self.config.collection) is not None:
            return f"{self.name} has no table named {wanted!r}. It has: {listed}."
        return (
            f"No table in {self.name} is known to hold memories. "
            f"Choose one with --collection NAME: {listed}."
        )
