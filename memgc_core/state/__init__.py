"""What memgc remembers about a store between runs, in one SQLite file."""

import os

from memgc_core.state.database import Database
from memgc_core.state.decisions import StoredDecisions
from memgc_core.state.journal import Journal
from memgc_core.state.recalls import Recalls
from memgc_core.state.sources import Sources
from memgc_core.state.suggestions import Suggestions
from memgc_core.stores.base import Store


class State:
    """One store's journal, decisions, recalls and suggestions. Only a write creates anything."""

    def __init__(self, store: Store, state_dir: str | os.PathLike[str] | None) -> None:
        self.database = Database(store, state_dir)
        self._sources = Sources(store, self.database)
        self.journal = Journal(self.database)
        self.decisions = StoredDecisions(store, self.database)
        self.recalls = Recalls(self.database)
        self.suggestions = Suggestions(self.database)

    def every_journal(self) -> list[Journal]:
        """Its own journal first, and then those of its other parts and of other paths to it."""
        parts = (db for s in self._sources.of_same_files() for db in s.database.parts_of(s.store))
        own = self.database.path, self.database.part
        return [self.journal, *(Journal(db) for db in parts if (db.path, db.part) != own)]
