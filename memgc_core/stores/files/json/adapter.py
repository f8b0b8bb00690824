"""The JSON store, which is also the model of a four-method adapter."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from memgc_core.errors import StoreError
from memgc_core.records import MemoryRecord
from memgc_core.settings import StoreConfig
from memgc_core.stores.base import Changes, Page
from memgc_core.stores.files.json.document import JsonDocument
from memgc_core.stores.files.store import Draft, Files, FileStore
from memgc_core.stores.files.text import (
    LINES_SUFFIXES,
    TextFile,
    apply_edits,
    read_file,
    read_start,
)
from memgc_core.stores.files.writing import Rewrite, replace_files, require_writable
from memgc_core.stores.retry import retrying


class JsonAdapter(FileStore):
    """A JSON or JSON Lines file of memories, in any of the usual shapes."""

    @classmethod
    def detect(cls, location: str, config: StoreConfig) -> bool:
        path = Path(location)
        suffix = path.suffix.lower()
        if suffix in (".json", *LINES_SUFFIXES):
            return os.path.isfile(path)  # noqa: PTH113  (Path.is_file raises on a closed folder)
        is_markdown = suffix in (".md", ".markdown", ".mdc")
        return not is_markdown and read_start(path, 4096).lstrip().startswith(("[", "{"))

    def parse(self, files: Files, *, decode_vectors: bool = False) -> JsonDocument:
        return JsonDocument(
            self.file_name, files[self.file_name], self.config, decode_vectors=decode_vectors
        )

    def read(self) -> Iterator[Page]:
        pages = list(super().read())
        is_lines = self.path.suffix.lower() in LINES_SUFFIXES
        if not pages[0].records and not is_lines and not read_start(self.path).strip():
            raise StoreError(f"{self.name} is empty. A store with no memories holds [].")
        return iter(pages)

    def load_all(self) -> list[MemoryRecord]:
        """Every readable record, with all of its fields, vectors included."""
        return self.parse(self.read_files(), decode_vectors=True).require_store().page.records

    def delete_many(self, ids: Iterable[str]) -> None:
        """Remove the records with these ids. Ids that the file does not hold are ignored."""
        doomed = set(ids)
        self._edit(lambda doc: doc.draft(Changes(delete=list(doomed & doc.by_id.keys()))))

    def update(self, record: MemoryRecord) -> None:
        """Write the attributes in which this record differs from the one with its id."""

        def draft(document: JsonDocument) -> Draft:
            if record.id not in document.by_id:
                raise StoreError(f"{self.name} has no memory with the id {record.id!r}.")
            return document.draft(Changes(update=[record]))

        self._edit(draft)

    def save_all(self, records: Iterable[MemoryRecord]) -> None:
        """Replace the file's records. A missing file is created, in the native format."""
        contents = list(records)
        self._edit(lambda document: document.draft_contents(contents), create=True)

    def _edit(self, draft: Callable[[JsonDocument], Draft], *, create: bool = False) -> None:
        with self.lock():
            retrying(lambda: self._edit_once(draft, create))

    def _edit_once(self, draft: Callable[[JsonDocument], Draft], create: bool) -> None:
        before = None if create and not self.path.exists() else read_file(self.path)
        file = before or TextFile(self.path, b"")
        if not file.data.strip() and self.path.suffix.lower() not in LINES_SUFFIXES:
            file = TextFile(self.path, b"[]\n", file.traits)
        document = self.parse({self.file_name: file}, decode_vectors=True).require_store()
        edits = draft(document).edits[self.file_name]
        after = TextFile(self.path, apply_edits(file.data, edits)[0], file.traits)
        if after != before:
            require_writable(self.path)
            replace_files([Rewrite(self.path, before, after)])
