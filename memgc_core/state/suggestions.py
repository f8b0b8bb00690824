"""The suggestions that wait for a person."""

from collections.abc import Callable

import msgspec

from memgc_core.flags.suggested import Suggestion
from memgc_core.records import encode
from memgc_core.state.database import Database

_decode = msgspec.json.Decoder(Suggestion).decode


class Suggestions:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[Suggestion]:
        """Oldest first, with those that have lapsed or were rejected."""
        database = self._database
        if not database.query("SELECT 1 FROM sqlite_master WHERE name = 'suggestions'"):
            return []  # Format 1.
        rows = database.query("SELECT body FROM suggestions WHERE store = ?", database.store)
        with database.explaining("read"):
            return sorted((_decode(body) for (body,) in rows), key=lambda s: (s.at, s.variant))

    def add(self, suggestion: Suggestion) -> None:
        with self._database.writing() as db:
            row = (*self._key_of(suggestion), encode(suggestion))
            db.execute("INSERT OR REPLACE INTO suggestions VALUES (?, ?, ?, ?)", row)

    def erase(self, is_wanted: Callable[[Suggestion], bool]) -> None:
        if keys := [self._key_of(found) for found in self.all() if is_wanted(found)]:
            with self._database.writing() as db:
                sql = "DELETE FROM suggestions WHERE (store, memory, variant) = (?, ?, ?)"
                db.executemany(sql, keys)

    def _key_of(self, suggestion: Suggestion) -> tuple[str, str, str]:
        return self._database.store, suggestion.about.id, suggestion.variant
