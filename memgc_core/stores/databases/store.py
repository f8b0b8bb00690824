"""What every database store does the same way: choose collections, name rows and read them."""

from abc import abstractmethod
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path

from memgc_core.errors import StoreError
from memgc_core.records import MemoryRecord, Problem
from memgc_core.secrets.addresses import without_password
from memgc_core.settings import StoreConfig
from memgc_core.stores.base import Page, Store, Transaction
from memgc_core.stores.databases import mem0
from memgc_core.stores.databases.failures import explained, refusal_error
from memgc_core.stores.databases.payloads import MERGED, Payloads
from memgc_core.stores.databases.rows import Payload, Reader, Row, Writer, join_id, split_id
from memgc_core.stores.databases.transaction import DatabaseTransaction
from memgc_core.stores.mapping import UnreadableError

_SAMPLE_ROWS = 20


class DatabaseStore(Store):
    """A record's id is `collection/key` and its scope is the collection.

    Mem0's default collection is left unnamed, so its memories keep the ids that Mem0 shows.
    Neither depends on what else the database holds, so pins and decisions outlast new collections.
    """

    paged = True
    changeable = frozenset({"metadata", "extra", *MERGED})
    """What is `writable` in a database of this kind that memgc may write to."""
    writable: frozenset[str] = frozenset()

    def __init__(self, location: str, config: StoreConfig, *, key: str, home: Path | None) -> None:
        self.location = location
        self.config = config
        self.name = without_password(location)
        self.key = key
        self.home = home
        self.payloads = Payloads(config.fields)

    @abstractmethod
    def reader(self) -> AbstractContextManager[Reader]: ...

    @abstractmethod
    def writer(self) -> AbstractContextManager[Writer]: ...

    def read(self) -> Iterator[Page]:
        unreadable: Counter[tuple[str, str]] = Counter()
        any_read = False
        with self.opened() as database:
            collections, problems = self.choose_collections(database)
            reasons = list(map(database.refusal, collections))
            is_refused = reasons and all(reasons)
            self.refusal = str(refusal_error(self.name, reasons[0])) if is_refused else ""
            for collection in collections:
                named = {self.id_of(collection, key) for key in database.named(collection)}
                for rows in database.scan(collection):
                    records = self._records(collection, filter(self.is_chosen, rows), unreadable)
                    any_read |= bool(records)
                    yield Page(records, named=frozenset(r.id for r in records if r.id in named))
        if unreadable and not any_read:
            where, why = unreadable.most_common(1)[0][0]
            raise StoreError(f"Cannot read the memories in {where} of {self.name}: {why}.")
        problems += [
            Problem(where, f"{count:,} skipped. In each, {why}.")
            for (where, why), count in unreadable.items()
        ]
        if problems:
            yield Page([], problems)

    def fetch(self, ids: Collection[str]) -> dict[str, MemoryRecord]:
        with self.opened() as database:
            return {
                record.id: record
                for collection, rows in self.get_rows(database, ids).items()
                for record in self._records(collection, rows, Counter())
            }

    @contextmanager
    def transaction(self) -> Iterator[Transaction]:
        # The caller's own errors pass through `yield`, and are not the store's to explain.
        with ExitStack() as stack:
            with explained(self.location, "write"):
                database = stack.enter_context(self.writer())
                self.inspect(database)
            yield DatabaseTransaction(self, database)

    def inspect(self, database: Reader) -> None:
        """Learn what can be written to a database that was just opened."""
        is_refused = any(map(database.refusal, database.collections()))
        self.writable = frozenset() if is_refused else self.changeable

    def payloads_of(self, collection: str) -> Payloads:
        return self.payloads

    def id_of(self, collection: str, key: str) -> str:
        is_bare = collection == mem0.DEFAULT_COLLECTION and "/" not in key
        return key if is_bare else join_id(collection, key)

    def locate(self, record_id: str) -> tuple[str, str]:
        """The collection and key that an id stands for."""
        return split_id(record_id) or (mem0.DEFAULT_COLLECTION, record_id)

    def record(self, collection: str, row: Row) -> MemoryRecord:
        """Raises `UnreadableError`."""
        if row.fault:
            raise UnreadableError(row.fault)
        scope = "" if collection == mem0.DEFAULT_COLLECTION else collection
        return self.payloads_of(collection).record(row, self.id_of(collection, row.key), scope)

    def keys_by_collection(self, ids: Iterable[str]) -> dict[str, list[str]]:
        keys = defaultdict(list)
        for record_id in dict.fromkeys(ids):
            collection, key = self.locate(record_id)
            if self.id_of(collection, key) == record_id:
                keys[collection].append(key)
        return keys

    def get_rows(self, database: Reader, ids: Iterable[str]) -> dict[str, list[Row]]:
        present = set(database.collections())
        wanted = self.keys_by_collection(ids).items()
        return {name: database.get(name, keys) for name, keys in wanted if name in present}

    def is_chosen(self, row: Row) -> bool:
        return not mem0.is_entity(row.payload)

    def choose_collections(self, database: Reader) -> tuple[list[str], list[Problem]]:
        """The collections of memories, and a note for each other one that a person might expect."""
        samples = {
            name: [row.payload for row in next(database.scan(name, _SAMPLE_ROWS), [])]
            for name in database.collections()
            if name != mem0.TELEMETRY_COLLECTION
        }
        names = [name for name, sample in samples.items() if not _are_entities(sample)]
        if (wanted := self.config.collection) is not None:
            wanted = database.aliases().get(wanted, wanted)
            if wanted not in names:
                raise StoreError(
                    f"{self.name} has no collection of memories named {wanted!r}. "
                    f"It has: {', '.join(names) or 'none'}."
                )
            return [wanted], []
        # Next to Mem0's collections, others are more likely documents than memories.
        of_mem0 = [
            name
            for name in names
            if any(map(mem0.is_memory, samples[name])) or name == mem0.DEFAULT_COLLECTION
        ]
        others = [name for name in names if of_mem0 and samples[name] and name not in of_mem0]
        note = "Not read, as it is not one of Mem0's collections. Choose it with --collection."
        return of_mem0 or names, [Problem(name, note) for name in others]

    @contextmanager
    def opened(self) -> Iterator[Reader]:
        """A reader whose errors are explained."""
        with explained(self.location), self.reader() as database:
            self.inspect(database)
            yield database

    def _records(
        self, collection: str, rows: Iterable[Row], unreadable: Counter[tuple[str, str]]
    ) -> list[MemoryRecord]:
        records = []
        for row in rows:
            try:
                records.append(self.record(collection, row))
            except UnreadableError as error:
                unreadable[collection, str(error)] += 1
        return records


def _are_entities(sample: list[Payload]) -> bool:
    return any(map(mem0.is_entity, sample)) and not any(map(mem0.is_memory, sample))
