"""The folder of Qdrant's local mode, which one client at a time can open."""

import pickle
import pickletools
import shutil
from base64 import b64decode
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from uuid import UUID

from msgspec.structs import replace

from memgc_core.errors import StoreError
from memgc_core.stores.databases import sqlite
from memgc_core.stores.databases.clients import import_client
from memgc_core.stores.databases.failures import in_use_error
from memgc_core.stores.databases.halves import half_of_a_store
from memgc_core.stores.databases.payloads import is_uuid
from memgc_core.stores.databases.qdrant.points import Points, open_client
from memgc_core.stores.databases.rows import PAGE_ROWS, Dump, Patch, Reader, Row, batches

META = "meta.json"
POINTS = "collection/*/storage.sqlite"


class LocalPoints(Points):
    """Keeps each UUID as it was spelled.

    Older clients store a UUID as it is given, such as without hyphens, and find it only so.
    Today's client puts every id that it writes in the standard form.
    """

    def __init__(self, client: Any, folder: Path) -> None:
        super().__init__(client)
        self._folder = folder

    def dump(self, collection: str, keys: Sequence[str]) -> list[Dump]:
        spellings = self._spellings(collection)
        dumps = super().dump(collection, keys)
        return [replace(dump, spelling=spellings.get(dump.key, "")) for dump in dumps]

    def insert(self, collection: str, dumps: Sequence[Dump]) -> None:
        super().insert(collection, dumps)
        self._respell(collection, {dump.key: dump.spelling for dump in dumps if dump.spelling})

    def patch(self, collection: str, patches: dict[str, Patch]) -> None:
        spellings = self._spellings(collection)
        super().patch(collection, patches)
        self._respell(collection, {key: spellings[key] for key in patches if key in spellings})

    def _scroll_limit(self, collection: str, page_rows: int) -> int:
        # A local client sorts the whole collection for every page that it is asked for.
        return max(self.count(collection), 1)

    def _spellings(self, collection: str) -> dict[str, str]:
        """By its standard form, each UUID that is stored in another."""
        with closing(sqlite.connect(self._storage(collection))) as storage:
            keys = storage.execute("SELECT id FROM points").fetchall()
        # A key is a pickled id, which is read here without being run.
        parts = (part for (key,) in keys for _, part, _ in pickletools.genops(b64decode(key)))
        return {str(UUID(id)): id for id in parts if isinstance(id, str) and not is_uuid(id)}

    def _respell(self, collection: str, spellings: dict[str, str]) -> None:
        persistence = import_client("qdrant_client.local.persistence", "qdrant")
        key_of = persistence.CollectionPersistence.encode_key
        with closing(sqlite.connect(self._storage(collection))) as storage, storage:
            storage.execute("BEGIN")
            for key, spelling in spellings.items():
                found = storage.execute("SELECT point FROM points WHERE id = ?", (key_of(key),))
                for (stored,) in found.fetchall():
                    point = persistence.load_point(stored).model_copy(update={"id": spelling})
                    storage.execute(
                        "UPDATE points SET id = ?, point = ? WHERE id = ?",
                        (key_of(spelling), pickle.dumps(point), key_of(key)),
                    )

    def _storage(self, collection: str) -> Path:
        return self._folder / POINTS.replace("*", collection)


class Snapshot(Reader):
    """The payloads of a folder, read from a copy: a client needs the lock, and may write."""

    def __init__(self, folder: Path) -> None:
        with TemporaryDirectory(prefix="memgc-") as scratch:
            shutil.copyfile(folder / META, Path(scratch, META))
            for original in folder.glob(POINTS):
                copy = Path(scratch, original.relative_to(folder))
                copy.parent.mkdir(parents=True)
                with (
                    sqlite.read_only(original) as source,
                    closing(sqlite.connect(copy, "mode=rwc")) as target,
                ):
                    target.execute("PRAGMA synchronous = OFF")
                    source.backup(target)
            with open_client(path=scratch) as client:
                points = LocalPoints(client, Path(scratch))
                self._aliases = points.aliases()
                self._rows = {
                    name: {row.key: row for page in points.scan(name) for row in page}
                    for name in points.collections()
                }

    def collections(self) -> list[str]:
        return list(self._rows)

    def aliases(self) -> dict[str, str]:
        return self._aliases

    def refusal(self, collection: str) -> str:
        return half_of_a_store([collection])

    def scan(self, collection: str, page_rows: int = PAGE_ROWS) -> Iterator[list[Row]]:
        return map(list, batches(list(self._rows[collection].values()), page_rows))

    def get(self, collection: str, keys: Sequence[str]) -> list[Row]:
        rows = self._rows[collection]
        return [rows[key] for key in keys if key in rows]


@contextmanager
def locked(folder: Path) -> Iterator[Points]:
    if not (folder / META).is_file():
        raise StoreError(f"{folder} is no longer a Qdrant folder: it has no {META}.")
    # The client loads the whole folder, and may tidy it, before it finds the lock taken.
    portalocker = import_client("portalocker", "qdrant")
    with suppress(FileNotFoundError), (folder / ".lock").open("r+") as lock:
        try:
            portalocker.lock(lock, portalocker.LOCK_EX | portalocker.LOCK_NB)
        except portalocker.LockException:
            raise in_use_error(folder, "another Qdrant client") from None
        portalocker.unlock(lock)
    with open_client(path=str(folder), force_disable_check_same_thread=True) as client:
        yield LocalPoints(client, folder)
