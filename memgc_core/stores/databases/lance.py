"""A LanceDB folder, such as CrewAI's or that of OpenClaw's memory plugin."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from hashlib import md5
from pathlib import Path
from tempfile import gettempdir
from typing import Any, Self

from memgc_core.errors import StoreError
from memgc_core.secrets.addresses import without_password
from memgc_core.settings import StoreConfig
from memgc_core.stores.databases.clients import import_client
from memgc_core.stores.databases.failures import in_use_error
from memgc_core.stores.databases.rows import (
    PAGE_ROWS,
    Dump,
    Patch,
    Rehearsal,
    Row,
    batches,
    fresh_key,
)
from memgc_core.stores.databases.tables.profiles import CREWAI
from memgc_core.stores.databases.tables.schema import Column, Kind, Table
from memgc_core.stores.databases.tables.store import Tables, TableStore
from memgc_core.stores.mapping.names import Names

_VERSIONS = "*.lance/_versions"
_LOCK_SECONDS = 30


class LanceStore(TableStore):
    """The folder given to `lancedb.connect`."""

    home: Path

    @classmethod
    def detect(cls, location: str, config: StoreConfig) -> bool:
        return "://" not in location and any(_folder(location).glob(_VERSIONS))

    @classmethod
    def open(cls, location: str, config: StoreConfig) -> Self:
        if not cls.detect(location, config):
            raise StoreError(
                f"{without_password(location)} is not a LanceDB folder: it has no table NAME.lance."
            )
        path = Path(location).expanduser().resolve()
        if path != _folder(location) and config.collection is None:
            config = StoreConfig(config.kind, path.stem, config.fields)
        return cls(location, config, key="lancedb", home=_folder(location))

    def version(self) -> object:
        return sorted(self.home.glob(f"{_VERSIONS}/*.manifest"))

    @contextmanager
    def reader(self) -> Iterator[Tables]:
        yield _LanceTables(self.home, self.config)

    @contextmanager
    def writer(self) -> Iterator[Tables]:
        tables = _LanceTables(self.home, self.config)
        with ExitStack() as stack:
            if any(table.profile is CREWAI for table in tables.tables.values()):
                stack.enter_context(_crewai_lock(self.home))
                tables.check_exclusive()
            yield tables


class _LanceTables(Tables):
    """Each write makes a new version of one table. `Dump.rest` is the row as an Arrow stream."""

    def __init__(self, folder: Path, config: StoreConfig) -> None:
        names = sorted(versions.parent.stem for versions in folder.glob(_VERSIONS))
        if not names:  # Connecting would create the folder.
            raise StoreError(f"{folder} is no longer a LanceDB folder: it has no table.")
        database = import_client("lancedb", "lancedb").connect(folder)
        self._opened = {name: database.open_table(name) for name in names}
        self._places: dict[str, dict[str, int]] = {}
        self._contents: dict[str, Any] = {}
        described = {name: self._describe(name, config) for name in names}
        super().__init__(described, config)

    def check_exclusive(self) -> None:
        """LanceDB has no lock of its own, and an open table stays at the version that it had."""
        for table in self._opened.values():
            table.checkout_latest()
        self._places.clear()

    def scan(self, collection: str, page_rows: int = PAGE_ROWS) -> Iterator[list[Row]]:
        keys = list(self._index(collection))
        for batch in batches(keys, page_rows):
            yield self.get(collection, batch)
        if unkeyed := self._contents[collection].num_rows - len(keys):
            yield [Row("", {}, fault="its id is missing or repeated")] * unkeyed

    def get(self, collection: str, keys: Sequence[str]) -> list[Row]:
        memories, places = self.tables[collection], self._index(collection)
        if not (keys := [key for key in keys if key in places]):
            return []
        rows = self._contents[collection].take([places[key] for key in keys])
        values = rows.select(memories.columns).to_pylist()
        return [memories.row(key, row) for key, row in zip(keys, values, strict=True)]

    def dump(self, collection: str, keys: Sequence[str]) -> list[Dump]:
        key, dumps = self.tables[collection].key[0], []
        for batch in self._whole(collection, keys).to_batches():
            for place, id in enumerate(batch[key].to_pylist()):
                stream = self._arrow.BufferOutputStream()
                with self._arrow.ipc.new_stream(stream, batch.schema) as writer:
                    writer.write_batch(batch.slice(place, 1))
                dumps.append(Dump(str(id), b"", stream.getvalue().to_pybytes()))
        return dumps

    def fresh_copies(
        self, collection: str, dumps: Sequence[Dump], reserved: Collection[str]
    ) -> dict[str, Dump]:
        if not self.tables[collection].id_column:
            return {}
        # The key's column may be as narrow as 32 bits.
        keys = (str(int(k) % 2**31) if k.isdecimal() else k for k in map(fresh_key, dumps))
        return {d.key: Dump(key, b"", d.rest) for d, key in zip(dumps, keys, strict=True)}

    def rehearse(self, collection: str, dumps: Sequence[Dump]) -> Rehearsal:
        needed = {field.name for field in self._opened[collection].schema if not field.nullable}
        refused = {
            dump.key: f"its table has since gained the column {min(missing)}, which needs a value"
            for dump in dumps
            if (missing := needed.difference(self._arrow.ipc.open_stream(dump.rest).schema.names))
        }
        return Rehearsal(refused)

    def insert(self, collection: str, dumps: Sequence[Dump]) -> None:
        arrow, table = self._arrow, self._opened[collection]
        saved = [arrow.ipc.open_stream(dump.rest).read_all() for dump in dumps]
        # The empty table adds any column that is new since the rows were saved.
        rows = arrow.concat_tables([table.schema.empty_table(), *saved], promote_options="default")
        rows = rows.select(table.schema.names).combine_chunks()
        key = self.tables[collection].key[0]
        table.add(self._with_column(rows, key, arrow.array([dump.key for dump in dumps])))
        self._places.clear()

    def patch(self, collection: str, patches: dict[str, Patch]) -> None:
        memories, rows = self.tables[collection], self._whole(collection, list(patches))
        key = memories.key[0]
        old = rows.select(memories.columns).to_pylist()
        ids = map(str, rows[key].to_pylist())
        changes = [memories.changes(row, patches[id]) for id, row in zip(ids, old, strict=True)]
        for name in {name for changed in changes for name in changed}:
            values = [new.get(name, was) for new, was in zip(changes, rows[name], strict=True)]
            rows = self._with_column(rows, name, self._arrow.array(values, rows[name].type))
        self._opened[collection].merge_insert(key).when_matched_update_all().execute(rows)
        self._places.clear()

    def delete(self, collection: str, keys: Sequence[str]) -> None:
        self._opened[collection].delete(self._among(collection, keys))
        self._places.clear()

    @cached_property
    def _arrow(self) -> Any:
        return import_client("pyarrow", "lancedb")

    def _describe(self, name: str, config: StoreConfig) -> Table:
        types, columns = self._arrow.types, {}
        for field in self._opened[name].schema:
            inner = getattr(field.type, "value_type", field.type)
            is_bulk = inner != field.type and not (
                types.is_string(inner) or types.is_large_string(inner)
            )
            kind = Kind.BULK if is_bulk or types.is_binary(field.type) else Kind.PLAIN
            if types.is_fixed_size_list(field.type) and types.is_floating(inner):
                kind = Kind.VECTOR
            columns[field.name] = Column(kind, "integer" if types.is_integer(field.type) else "")
        key = Names(config.fields).find("id", columns)
        return Table(name, columns, (key,) if key else ())

    def _index(self, collection: str) -> dict[str, int]:
        """Where each id is among the table's rows. LanceDB lets ids repeat: those are left out."""
        if collection not in self._places:
            memories = self.tables[collection]
            if not memories.key:
                raise StoreError(
                    f"The table {collection} has no id column that memgc knows. "
                    f"Name it with --field id=NAME: {', '.join(memories.columns)}."
                )
            columns = list(dict.fromkeys([*memories.key, *memories.columns]))
            contents = self._opened[collection].search().select(columns).limit(None).to_arrow()
            ids = contents[memories.key[0]].to_pylist()
            uses = Counter(ids)
            self._contents[collection] = contents
            self._places[collection] = {
                str(id): place for place, id in enumerate(ids) if id is not None and uses[id] == 1
            }
        return self._places[collection]

    def _whole(self, collection: str, keys: Sequence[str]) -> Any:
        query = self._opened[collection].search().where(self._among(collection, keys))
        return query.limit(None).to_arrow()

    def _among(self, collection: str, keys: Sequence[str]) -> str:
        """LanceDB binds no values, so each is written as a literal."""
        memories = self.tables[collection]
        (name,) = memories.key
        if memories.table.columns[name].type == "integer":
            literals = [str(int(key)) for key in keys]
        else:
            literals = ["'" + key.replace("'", "''") + "'" for key in keys]
        return f"`{name.replace('`', '``')}` IN ({', '.join(literals)})"

    def _with_column(self, rows: Any, name: str, values: Any) -> Any:
        field = rows.schema.field(name)
        return rows.set_column(rows.schema.get_field_index(name), field, values.cast(field.type))


@contextmanager
def _crewai_lock(folder: Path) -> Iterator[None]:
    """The file that CrewAI locks for each of its own writes."""
    from filelock import FileLock, Timeout

    name = md5(f"lancedb:{folder}".encode(), usedforsecurity=False).hexdigest()
    try:
        held = FileLock(Path(gettempdir(), f"crewai:{name}.lock")).acquire(_LOCK_SECONDS)
    except Timeout:
        raise in_use_error(folder, "CrewAI") from None
    with held:
        yield


def _folder(location: str) -> Path:
    path = Path(location).expanduser().resolve()
    return path.parent if path.suffix == ".lance" and (path / "_versions").is_dir() else path
