import json

import pytest

from memgc_core.settings import StoreConfig
from memgc_core.stores.registry import open_store


@pytest.fixture
def store_of(tmp_path):
    """Write a file from bytes, text or a JSON value, and open it."""

    def make(contents, name="memories.json", **config):
        if not isinstance(contents, bytes | str):
            contents = json.dumps(contents)
        (tmp_path / name).write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return open_store(str(tmp_path / name), StoreConfig(**config))

    return make
