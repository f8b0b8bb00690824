"""CSV and TSV files of memories, as programs and spreadsheets save them.

sheet (header and rows) -> store (records and edits)
"""

from memgc_core.stores.files.csv.store import CsvStore

__all__ = ["CsvStore"]
