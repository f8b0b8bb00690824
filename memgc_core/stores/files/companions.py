"""Search indexes that are kept beside a file, and that memgc cannot keep in step with it."""

import os
from contextlib import suppress
from pathlib import Path

_INDEX_SUFFIXES = (".faiss", ".index", ".npy", ".npz", ".ann", ".hnsw", ".usearch")
_PLAIN_STEMS = ("index", "faiss", "faiss_index", "embeddings", "vectors")


def index_beside(path: Path) -> str | None:
    """The name of a vector file that belongs to this one. Its rows go by position."""
    target = path.resolve()
    with suppress(OSError), os.scandir(target.parent) as entries:
        for name in sorted(entry.name for entry in entries if entry.name.endswith(_INDEX_SUFFIXES)):
            stem = name.rpartition(".")[0]
            is_namesake = stem.startswith(target.stem) or target.stem.startswith(stem or "/")
            if is_namesake or stem in _PLAIN_STEMS:
                return name
    return None


def refusal(name: str, index: str | None) -> str:
    if not index:
        return ""
    return (
        f"memgc reads {name} but does not write it: a removal would put {index} out of step. "
        "Remove memories through the program that owns it. Nothing was changed."
    )
