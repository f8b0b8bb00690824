import warnings
from contextlib import ExitStack

import pytest

from memgc_core.stores.registry import open_store
from tests.stores.table_sites import EVERY_SITE


@pytest.fixture
def new_site(tmp_path):
    """Makes an empty store of the named kind."""
    warnings.filterwarnings("ignore", "Api key is used with an insecure connection")
    with ExitStack() as stack:

        def make(kind, **options):
            folder = tmp_path / kind
            folder.mkdir()
            return stack.enter_context(EVERY_SITE[kind](folder, **options))

        yield make


@pytest.fixture
def collector(tmp_path):
    """Makes a fresh `MemGC` for a site, as each run of the command does."""
    from memgc_core import MemGC

    def make(site, config=None):
        store = site.open() if config is None else open_store(site.location, config)
        return MemGC(store, state_dir=tmp_path / "state")

    return make
