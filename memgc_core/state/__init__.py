"""What memgc remembers about a store between runs, in one SQLite file."""

import os

from memgc_core.state.database import Database
from memgc_core.state.decisions import StoredDecisions
from memgc_core.state.journal import Journal
from memgc_core.state.recalls import Recalls
from memgc_core.state.suggestions import Suggestions
from memgc_core.stores.base import Store


class State:
    """One store's journal, decisions, recalls and suggestions. Only a write creates anything."""

    def __init__(self, store: Store, state_dir: str | os.PathLike[str] | None) -> None:
        self.database = Database(store, state_dir)
        self.journal = Journal(self.database)
        self.decisions = StoredDecisions(store, self.database)
        self.recalls = Recalls(self.database)
        self.suggestions = Suggestions(self.database)
