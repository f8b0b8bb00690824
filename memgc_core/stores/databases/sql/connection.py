"""The statements that SQLite and PostgreSQL share. Names are always quoted, and values bound."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Literal

import msgspec

from memgc_core.stores.databases.sqlite import quoted
from memgc_core.stores.databases.tables.memory_table import Values
from memgc_core.stores.databases.tables.schema import Table, key_parts, key_text

Event = Literal["INSERT", "UPDATE", "DELETE"]
Key = tuple[Any, ...]
Found = list[tuple[Key, Values]]
Condition = tuple[str, Sequence[Any]]
"""The text after the table's name, and the values to bind in it."""


class Reference(msgspec.Struct, frozen=True):
    """Columns of one table that hold values of another's, as a foreign key does."""

    table: str
    columns: tuple[str, ...]
    targets: tuple[str, ...]


class Connection(ABC):
    tables: dict[str, Table]
    vector_indexes: Sequence[str] = ()
    """Tables of vectors that only an extension can open."""
    rejections: tuple[type[Exception], ...]
    """What is raised for a row that a constraint or a column's type does not allow."""

    lock = ""
    """What makes a SELECT hold its rows until the commit."""
    insert_into = "INSERT INTO {} ({}) VALUES ({})"
    update_table = "UPDATE"

    @abstractmethod
    def run(self, statement: str, values: Sequence[Any] = ()) -> list[tuple[Any, ...]]: ...

    @abstractmethod
    def run_many(self, statement: str, rows: Sequence[Sequence[Any]]) -> int:
        """Returns how many rows it changed."""

    @abstractmethod
    def mark(self, number: int) -> str:
        """The placeholder of a bound value, from 1."""

    @abstractmethod
    def among(self, table: Table, by: Sequence[str], keys: Sequence[Key]) -> Iterator[Condition]:
        """Conditions that between them match the rows with these keys, which are given as text."""

    @abstractmethod
    def references(self, table: Table) -> list[Reference]:
        """The foreign keys that point at a table."""

    @abstractmethod
    def side_effect(self, table: Table, event: Event) -> str:
        """What this kind of statement would do or leave undone that undo could not put right."""

    @abstractmethod
    def saved_columns(self, table: Table) -> list[str]:
        """The columns that an exact copy of a row holds."""

    def exact(self, table: Table, column: str) -> str:
        """The expression for a value that can be bound again without loss."""
        return f"t.{quoted(column)}"

    def readable(self, table: Table, column: str) -> str:
        """The expression for a value as a record holds it."""
        return f"t.{quoted(column)}"

    def inserted(self, table: Table, column: str, mark: str) -> str:
        return mark

    def select(
        self,
        table: Table,
        by: Sequence[str],
        columns: Sequence[str],
        condition: Condition,
        *,
        exact: bool = False,
    ) -> Found:
        read = self.exact if exact else self.readable
        wanted = [*(self.exact(table, c) for c in by), *(read(table, c) for c in columns)]
        clause, values = condition
        found = self.run(f"SELECT {', '.join(wanted)} FROM {table.sql} t {clause}", values)
        width = len(by)
        return [(row[:width], dict(zip(columns, row[width:], strict=True))) for row in found]

    def find(
        self,
        table: Table,
        by: Sequence[str],
        columns: Sequence[str],
        keys: Sequence[str],
        *,
        exact: bool = False,
    ) -> Found:
        wanted = set(keys)
        return [
            (key, row)
            for clause, values in self.among(table, by, key_parts(keys, len(by)))
            for key, row in self.select(
                table, by, columns, (f"{clause} {self.lock}", values), exact=exact
            )
            # To the database, "07" may equal 7, and "A" may equal "a".
            if key_text(key) in wanted
        ]

    def page(self, by: Sequence[str], after: Key, size: int) -> Condition:
        names = ", ".join(f"t.{quoted(column)}" for column in by)
        marks = ", ".join(self.mark(n + 1) for n in range(len(after)))
        where = f"WHERE ({names}) > ({marks})" if after else ""
        return f"{where} ORDER BY {names} LIMIT {size:d}", after

    def insert(self, table: Table, rows: Iterable[Values], ending: str = "") -> int:
        """Columns that the table has lost since the rows were saved are left out."""
        known, groups = set(self.saved_columns(table)), defaultdict(list)
        for row in rows:
            columns = tuple(column for column in row if column in known)
            groups[columns].append([row[column] for column in columns])
        count = 0
        for columns, values in groups.items():
            marks = (self.inserted(table, c, self.mark(n)) for n, c in enumerate(columns, 1))
            names = ", ".join(map(quoted, columns))
            insert = self.insert_into.format(table.sql, names, ", ".join(marks))
            count += self.run_many(f"{insert} {ending}", values)
        return count

    def update(self, table: Table, by: Sequence[str], rows: Iterable[tuple[Key, Values]]) -> int:
        groups = defaultdict(list)
        for key, changed in rows:
            groups[tuple(changed)].append([*key, *changed.values()])
        count = 0
        for columns, values in groups.items():
            assign, where = ", ".join(self._equal(columns, len(by))), " AND ".join(self._equal(by))
            update = f"{self.update_table} {table.sql} SET {assign} WHERE {where}"
            count += self.run_many(update, values)
        return count

    def delete(self, table: Table, by: Sequence[str], keys: Sequence[Key]) -> int:
        return sum(
            self.run_many(f"DELETE FROM {table.sql} AS t {clause}", [values])
            for clause, values in self.among(table, by, keys)
        )

    def referenced(self, table: Table, by: Sequence[str], reference: Reference) -> list[Key]:
        """The keys of the rows that a reference points at."""
        own = ", ".join(f"CAST(t.{quoted(c)} AS text)" for c in reference.targets)
        theirs = ", ".join(f"CAST(r.{quoted(c)} AS text)" for c in reference.columns)
        where = f"WHERE ({own}) IN (SELECT {theirs} FROM {self.tables[reference.table].sql} r)"
        return [key for key, _ in self.select(table, by, (), (where, ()))]

    def fresh_numbers(self, table: Table, column: str, count: int, above: int) -> list[int]:
        """Unused numbers for a column that counts; none if it cannot be told what those are."""
        ((highest,),) = self.run(f"SELECT max(CAST({quoted(column)} AS bigint)) FROM {table.sql}")
        first = max(highest or 0, above) + 1
        return list(range(first, first + count))

    @contextmanager
    def savepoint(self, *, keep: bool) -> Iterator[None]:
        """What is written inside is taken back after an error, and always unless it is to keep."""
        self.run("SAVEPOINT memgc")
        is_kept = False
        try:
            yield
            is_kept = keep
        finally:
            if not is_kept:
                self.run("ROLLBACK TO memgc")
            self.run("RELEASE memgc")

    def _equal(self, columns: Sequence[str], skipped: int = 0) -> list[str]:
        return [f"{quoted(c)} = {self.mark(n)}" for n, c in enumerate(columns, skipped + 1)]
