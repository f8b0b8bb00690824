"""The banks of Hermes's holographic memory: for each category, the sum of its facts' vectors."""

from collections.abc import Iterable

from memgc_core.stores.databases.sql.connection import Connection
from memgc_core.stores.databases.tables.memory_table import Values
from memgc_core.stores.databases.tables.schema import Table


def renew_banks(connection: Connection, facts: Table, changed: Iterable[Values]) -> None:
    """As Hermes does after each write. A stale bank would still answer with removed facts."""
    if "memory_banks" not in connection.tables or "hrr_vector" not in facts.columns:
        return
    for category in {row["category"] for row in changed}:
        name = f"cat:{category}"
        vectors = connection.run(
            f"SELECT hrr_vector FROM {facts.sql} WHERE category = ? AND hrr_vector IS NOT NULL",
            [category],
        )
        if not vectors:
            connection.run("DELETE FROM memory_banks WHERE bank_name = ?", [name])
            continue
        bank = _bundle(vector for (vector,) in vectors)
        values = [bank, len(vectors), name]
        update = "UPDATE memory_banks SET vector = ?, fact_count = ? WHERE bank_name = ?"
        if not connection.run_many(update, [values]):
            insert = (
                "INSERT INTO memory_banks (vector, fact_count, bank_name, dim) VALUES (?,?,?,?)"
            )
            connection.run(insert, [*values, len(bank) // 8])


def _bundle(vectors: Iterable[bytes]) -> bytes:
    """Each vector is a list of angles as 8-byte floats, and so is their circular mean."""
    import numpy as np

    total = sum(np.exp(1j * np.frombuffer(vector)) for vector in vectors)
    return bytes(np.mod(np.angle(total), 2 * np.pi).tobytes())
