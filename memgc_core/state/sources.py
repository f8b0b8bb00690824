"""Where decisions about a store's memories may be filed, and which memories they name today."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache
from pathlib import Path

import msgspec

from memgc_core.decisions import Reference
from memgc_core.errors import MemgcError
from memgc_core.records import MemoryRecord, digest
from memgc_core.settings import StoreConfig
from memgc_core.state.database import Database
from memgc_core.state.project import STATE_FOLDER, folders_with_state, project_root
from memgc_core.stores.base import Store

Found = dict[Reference, list[MemoryRecord]]

_MARKDOWN = "markdown:"
_ENTRY_BREAK = re.compile(r"\n\s*\n|^\s*(?:[-*+]|\d+[.)]) +|^#.*", re.MULTILINE)
_USUAL_NAMES = (
    "",
    "CLAUDE.md",
    "CLAUDE.local.md",
    "AGENTS.md",
    "GEMINI.md",
    "MEMORY.md",
    "USER.md",
)


class Source(msgspec.Struct, frozen=True):
    """The decisions that were made through one path."""

    database: Database
    store: str
    """The value of the `store` column in its rows."""
    home: Path | None
    key: str
    is_own: bool = False


class Sources:
    """A store's own decisions, and those made on it by another path or under an earlier name."""

    def __init__(self, store: Store, database: Database) -> None:
        self._store, self._database = store, database
        self.is_markdown = store.key == _MARKDOWN
        self.own = Source(database, database.store, store.home, store.key, is_own=True)

    def others(self) -> list[Source]:
        """Sought afresh on each call, since another window may just have made its state file."""
        if (home := self._store.home) is None:
            return []
        beside = self._database.folder == home / STATE_FOLDER
        found = self._in_project(home) if beside else self._in_state_dir(home)
        return [source for source in found if self._is_of_this_kind(source)]

    def of_same_files(self) -> list[Source]:
        """Its own, and those that are no separate store: Markdown's, and a moved file's."""
        others = self.others()
        moved = (s for s in others if s.home and not os.path.lexists(s.home / s.key))
        return [self.own, *(others if self.is_markdown else moved)]

    def find(
        self, source: Source, references: Collection[Reference], records: Sequence[MemoryRecord]
    ) -> Found:
        """The records that these references mean, where their own digests do not say so."""
        if not self.is_markdown:
            return {} if source.is_own else self._moved_here(source, references, records)
        if source.is_own:
            identities = {record.identity for record in records}
            references = {r for r in references if r.digest not in identities}
        home = self._store.home or Path()

        @cache
        def name_there(path: str) -> str:
            return Path(os.path.relpath(home / path, source.home)).as_posix()

        return _by_text(references, records, name_there)

    def _in_project(self, home: Path) -> Iterator[Source]:
        files: Collection[Path] = getattr(self._store, "paths", dict)().values()
        for folder in folders_with_state(home, {path.resolve().parent for path in files}):
            database = self._database.in_folder(folder / STATE_FOLDER)
            for name in _stores_in(database):
                if folder != home or name != self._database.store:
                    yield Source(database, name, folder, name)

    def _in_state_dir(self, home: Path) -> Iterator[Source]:
        root = project_root(home)
        for name in _stores_in(self._database):
            place, _, key = name.rpartition("|")
            folder = Path(place)
            is_near = folder.is_relative_to(root) or home.is_relative_to(folder)
            if place and name != self._database.store and (is_near or not os.path.lexists(place)):
                yield Source(self._database, name, folder, key)

    def _is_of_this_kind(self, source: Source) -> bool:
        assert source.home and self._store.home
        if self.is_markdown or source.key == _MARKDOWN:
            return source.key == self._store.key
        if os.path.isfile(self._store.home / self._store.key):  # noqa: PTH113
            return True
        return source.key == self._store.key and not os.path.lexists(source.home)  # A moved folder.

    def _moved_here(
        self, source: Source, references: Collection[Reference], records: Sequence[MemoryRecord]
    ) -> Found:
        """Another file's decision counts here, unless that file still has the memory itself."""
        found = _by_identity(references, records)
        assert source.home and self._store.home
        there, here = source.home / source.key, self._store.home / self._store.key
        if not found or not os.path.isfile(there) or there.samefile(here):  # noqa: PTH113
            return found
        still_there = _by_identity(found, self._records_in(there))
        return {reference: found[reference] for reference in found.keys() - still_there}

    def _records_in(self, path: Path) -> list[MemoryRecord]:
        from memgc_core.stores.registry import open_store

        try:
            store = open_store(str(path), getattr(self._store, "config", StoreConfig()))
            try:
                return [record for page in store.read() for record in page.records]
            finally:
                store.close()
        except MemgcError:
            return []  # In doubt, the decision counts and the memory stays.


def _stores_in(database: Database) -> list[str]:
    sql = (
        "SELECT store FROM settled UNION SELECT store FROM staged"
        " UNION SELECT substr(part, 1, instr(part, '#') - 1) FROM commits ORDER BY 1"
    )
    return [name for (name,) in database.query(sql)]


def _by_identity(references: Collection[Reference], records: Sequence[MemoryRecord]) -> Found:
    ids = {reference.lasting_id for reference in references}
    with_identity = defaultdict(list)
    for record in records:
        if record.lasting_id in ids:
            with_identity[record.identity].append(record)
    return {r: with_identity[r.digest] for r in references if r.digest in with_identity}


def _by_text(
    references: Collection[Reference],
    records: Sequence[MemoryRecord],
    name_there: Callable[[str], str],
) -> Found:
    """A Markdown memory is its text, in whichever file.

    A topic file that is opened alone is read as entries, so a decision on either covers the other.
    `name_there` gives a file's path as it is written from the folder of the source.
    """
    with_digest: defaultdict[str, list[MemoryRecord]] = defaultdict(list)
    entries_in: defaultdict[str, list[MemoryRecord]] = defaultdict(list)
    textless = [reference for reference in references if not reference.text]
    topic_names = {r.lasting_id for r in textless if r.lasting_id}
    for record in records if references else ():
        is_topic = record.stored_id is None
        parts = _ENTRY_BREAK.split(record.content) if is_topic else ()
        texts = {record.content, *filter(None, map(str.strip, parts))}
        digests, path = set(map(digest, texts)), record.place.path if record.place else ""
        if not is_topic:
            entries_in[name_there(path)].append(record)
        if textless:
            # Format 1 hashed the text with a file's name, so try each name that it may have had.
            names = {*_USUAL_NAMES, name_there(path)}
            digests.update(digest("", name, text) for name in names for text in texts)
            digests.update(digest(name, "", record.content) for name in topic_names if is_topic)
        for key in digests:
            with_digest[key].append(record)
    found = (
        (r, with_digest.get(r.text or r.digest) or entries_in.get(r.lasting_id)) for r in references
    )
    return {reference: meant for reference, meant in found if meant}
