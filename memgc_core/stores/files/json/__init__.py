"""Any JSON or JSON Lines file of memories, written back in its own shape.

syntax (bytes) -> outline (where the records are) -> reading (records) -> document (edits)
"""

from memgc_core.stores.files.json.adapter import JsonAdapter

__all__ = ["JsonAdapter"]
