"""Runs a prune or undo and dies by SIGKILL in the middle of it.

Arguments: STORE STATE_DIR COMMAND METHOD. It dies once the database's `METHOD` has done the
first half of its work on the memories.
"""

import os
import signal
import sys
from contextlib import contextmanager

from memgc_core import MemGC
from memgc_core.stores.registry import open_store


def main(location, state_dir, command, method):
    store = open_store(location)
    real_writer = store.writer

    @contextmanager
    def writer():
        with real_writer() as database:
            real = getattr(database, method)

            def half_then_die(collection, rows):
                if collection.endswith("_entities"):
                    return real(collection, rows)
                real(collection, rows[: len(rows) // 2])
                return os.kill(os.getpid(), signal.SIGKILL)

            setattr(database, method, half_then_die)
            yield database

    store.writer = writer
    getattr(MemGC(store, state_dir=state_dir), command)()


if __name__ == "__main__":
    main(*sys.argv[1:])
