"""How each unattended prune left a scope, so that the next can tell if the scope has been idle."""

import json

import msgspec

from memgc_core.analysis.inputs import PrunedScope
from memgc_core.records import digest, encode
from memgc_core.settings import Settings
from memgc_core.state.database import Database

_decode = msgspec.json.Decoder(PrunedScope).decode


class PrunedScopes:
    def __init__(self, database: Database, settings: Settings) -> None:
        self._database = database
        # Other settings are a new question, which the last prune has not answered.
        judging = encode((settings.decay, settings.dedup, settings.word_lists)).decode()
        self._settings = digest(repr(json.loads(judging, parse_int=float)))  # 30 is 30.0.

    def load(self) -> dict[str, PrunedScope]:
        sql = "SELECT scope, pruned FROM pruned_scopes WHERE part = ? AND settings = ?"
        rows = self._database.query(sql, self._database.part, self._settings)
        with self._database.explaining("read"):
            return {scope: _decode(pruned) for scope, pruned in rows}

    def save(self, scopes: dict[str, PrunedScope]) -> None:
        part = self._database.part
        with self._database.writing() as db:
            db.executemany(
                "INSERT OR REPLACE INTO pruned_scopes VALUES (?, ?, ?, ?)",
                [(part, key, self._settings, encode(pruned)) for key, pruned in scopes.items()],
            )

    def clear(self) -> None:
        with self._database.writing() as db:
            db.execute("DELETE FROM pruned_scopes WHERE part = ?", (self._database.part,))
