"""A sheet's rows as records, and the edits that change them."""

import os
import re
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec

from memgc_core.errors import StoreError
from memgc_core.records import MemoryRecord, Place, Problem, digest
from memgc_core.settings import StoreConfig
from memgc_core.stores.base import Changes, Page, Removed
from memgc_core.stores.files import companions, journaled, transcripts
from memgc_core.stores.files.container import Container
from memgc_core.stores.files.csv.dates import UnclearDatesError, in_iso
from memgc_core.stores.files.csv.sheet import Sheet
from memgc_core.stores.files.store import Draft, Files, FileStore, Snapshot, explain_no_records
from memgc_core.stores.files.text import Edit, TextFile
from memgc_core.stores.ids import ReusedIds, assign_unique_ids, is_known_by_order
from memgc_core.stores.mapping import Mapper, Profile
from memgc_core.stores.mapping.changes import VECTOR
from memgc_core.stores.mapping.formats import PARSERS, to_json
from memgc_core.stores.mapping.names import TIMES, is_vector_name, suggest_text

_SUFFIXES = (".csv", ".tsv")
_ENCODED_VECTOR_CHARS = 200
_GROUPED = re.compile(r"[1-9]\d{0,2}([,.\s']\d{3})+")

Cells = dict[str, str]


def _parse_count(cell: str) -> Any:
    return PARSERS["access_count"](re.sub(r"\D", "", cell) if _GROUPED.fullmatch(cell) else cell)


_SPREADSHEET = Profile(
    parsers={
        "access_count": _parse_count,
        "confidence": lambda cell: PARSERS["confidence"](cell.replace(",", ".")),
    }
)


class SavedRow(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """A removed row, as the journal holds it."""

    text: bytes
    delimiter: str
    cells: Cells
    place: journaled.Place


class CsvStore(FileStore):
    """A header that names the fields, then a memory in each row."""

    @classmethod
    def detect(cls, location: str, config: StoreConfig) -> bool:
        return Path(location).suffix.lower() in _SUFFIXES and os.path.isfile(location)  # noqa: PTH113

    def parse(self, files: Files) -> "CsvDocument":
        return CsvDocument(self.file_name, files[self.file_name], self.config)


class CsvDocument(Snapshot):
    def __init__(self, name: str, file: TextFile, config: StoreConfig) -> None:
        self._name, self._shown, self._data = name, str(file.path), file.data
        self._mapper = Mapper(config.fields, _SPREADSHEET)
        self._sheet = sheet = Sheet(file, self._mapper.names)
        self._unwritable: set[str] = set()
        self._problems: dict[int, str] = {}
        self._records = self._read(self._memory_rows())
        records = list(self._records.values())
        assign_unique_ids(records)
        sample = [self._cells(index) for index in self._records if index < transcripts.SAMPLE_SIZE]
        is_step = transcripts.may_be_turns(sample)
        for index, record in self._records.items():
            if is_step or is_known_by_order(record):
                record.place = Place(index, is_step=is_step)
        problems = [Problem(self._where(i), why) for i, why in sorted(self._problems.items())]
        self.page = Page(records, problems)
        if not sheet.columns:
            self.refusal = f"{self._shown} is empty. It needs a header, such as id,content."
        elif "content" not in self._mapper.names.chosen and transcripts.is_transcript(sample):
            self.refusal = transcripts.refusal(self._shown)
        elif problems and not records:
            self.refusal = self.refusal or explain_no_records(problems, self._mapper.names)
        self.write_refusal = companions.refusal(self._shown, companions.index_beside(file.path))
        writable = (self._mapper.writable | {"extra"}) - self._unwritable
        self.writable = frozenset() if self.write_refusal else writable

    def draft(self, changes: Changes) -> Draft:
        if self.write_refusal and changes.delete:
            raise StoreError(self.write_refusal)
        draft = Draft()
        removed = {self._rows_by_id[id_]: id_ for id_ in changes.delete}
        for index, place in journaled.remember_places(removed, self._fingerprint).items():
            row = SavedRow(self._text(index), self._sheet.delimiter, self._cells(index), place)
            draft.saved[removed[index]] = journaled.pack(row)
        edits = [self._update(record) for record in changes.update]
        inserted = self._restore(changes.restore, draft) if changes.restore else {}
        draft.edits[self._name] = edits + self._container.splice(removed, inserted)
        return draft

    def _memory_rows(self) -> list[int]:
        """The rows below the header, without blank ones and the header's own repeats."""
        sheet, found = self._sheet, []
        for index in range(sheet.header_index + 1, len(sheet.rows)):
            row = sheet.rows[index]
            if "".join(row[len(sheet.columns) :]).strip():
                self._problems[index] = "it has more cells than the header"
            elif "".join(row).strip() and row != sheet.header:
                found.append(index)
        return found

    def _read(self, indexes: list[int]) -> dict[int, MemoryRecord]:
        names = self._sheet.columns
        rows = [self._sheet.rows[index] for index in indexes]
        if not self._mapper.layout(dict.fromkeys(names, "")).has_text:
            hint = suggest_text(dict(zip(names, row, strict=False)) for row in rows[:20])
            wanted = self._mapper.names.chosen.get("content")
            cause = f'no column "{wanted}"' if wanted else "no text under a usual name"
            self.refusal = f"The rows in {self._shown} have {cause}. {hint}"
            return {}
        columns = {
            name: [row[number].strip() if number < len(row) else "" for row in rows]
            for number, name in enumerate(names)
        }
        self._hide_vectors(columns)
        self._convert_dates(columns, indexes)
        results = dict(
            zip(indexes, self._mapper.read_columns(columns) if rows else [], strict=True)
        )
        records = {}
        for index, result in results.items():
            if isinstance(result, str) or not result.content:  # As in a row of totals.
                self._problems[index] = result if isinstance(result, str) else "it has no text"
            else:
                records[index] = result
        return records

    def _hide_vectors(self, columns: dict[str, list[str]]) -> None:
        for name in filter(is_vector_name, columns):
            cells = columns[name]
            columns[name] = [
                VECTOR if cell[:1] == "[" or len(cell) > _ENCODED_VECTOR_CHARS else cell
                for cell in cells
            ]
            if columns[name] != cells:
                self._unwritable.add("content")

    def _convert_dates(self, columns: dict[str, list[str]], indexes: list[int]) -> None:
        """Read local dates. They are never written, since their exact form is not kept."""
        names = self._mapper.names
        for attribute in TIMES:
            if (name := names.find(attribute, columns)) is None or names.is_vague(
                attribute, (name,)
            ):
                continue
            try:
                converted = in_iso(columns[name])
            except UnclearDatesError as error:
                self.refusal = (
                    f'{self._where(indexes[error.index])}: "{name}": {error}. Save that column as '
                    f"YYYY-MM-DD, or read the rest without it: --field {attribute}="
                )
                continue
            if converted is not columns[name]:
                columns[name] = converted
                self._unwritable.add(attribute)

    @cached_property
    def _container(self) -> Container:
        return self._sheet.container()

    @cached_property
    def _rows_by_id(self) -> dict[str, int]:
        return {record.id: index for index, record in self._records.items()}

    def _where(self, index: int) -> str:
        return f"{self._shown}, line {self._sheet.first_lines[index] + 1}"

    def _text(self, index: int) -> bytes:
        return self._data[self._container.starts[index] : self._container.ends[index]]

    def _cells(self, index: int) -> Cells:
        cells = dict(zip(self._sheet.columns, self._sheet.rows[index], strict=False))
        return dict.fromkeys(self._sheet.columns, "") | cells

    def _fingerprint(self, index: int) -> str:
        record = self._records.get(index)
        return digest(record.lasting_id or record.content, size=5) if record else "?"

    def _render(self, cells: dict[str, Any], like: bytes) -> bytes:
        return self._sheet.render([_as_cell(cells.get(name)) for name in self._sheet.columns], like)

    def _update(self, new: MemoryRecord) -> Edit:
        index = self._rows_by_id[new.id]
        old, cells, text = self._records[index], self._cells(index), self._text(index)
        if new.content != old.content and "content" not in self.writable:
            raise StoreError(f"The text of {old.id} in {self._shown} cannot be edited.")
        new = msgspec.structs.replace(new, **{a: getattr(old, a) for a in self._unwritable})
        changed = self._mapper.updated(cells, old, new)
        start = self._container.starts[index]
        return start, start + len(text), text if changed == cells else self._render(changed, text)

    def _restore(self, restores: list[Removed], draft: Draft) -> dict[int, list[bytes]]:
        """The rows to insert before each index."""
        ids = ReusedIds(self.page.records, (removed.record for removed in restores))
        id_column = self._mapper.names.find("id", self._sheet.columns)
        returning = []
        for removed in restores:
            record, row = removed.record, journaled.unpack(removed.saved, SavedRow)
            cells, text = row.cells, row.text
            if lost := [name for name in cells if cells[name] and name not in self._sheet.columns]:
                draft.refused[record.id] = f'the file no longer has its column "{lost[0]}"'
                continue
            if ids.is_back(record):
                continue
            if id_column and ids.is_reused(record):
                draft.renamed[record.id] = ids.fresh(record.id)
                text = self._render(cells | {id_column: draft.renamed[record.id]}, text)
            elif (list(cells), row.delimiter) != (self._sheet.columns, self._sheet.delimiter):
                text = self._render(cells, text)
            ids.add(record)
            returning.append((row.place, text))
        prints = list(map(self._fingerprint, range(len(self._sheet.rows))))
        inserted: dict[int, list[bytes]] = {}
        for index, texts in sorted(journaled.find_places(returning, prints).items()):
            inserted.setdefault(max(index, self._sheet.header_index + 1), []).extend(texts)
        return inserted


def _as_cell(value: Any) -> str:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return ",".join(value)
    return "" if value is None else value if isinstance(value, str) else to_json(value)
