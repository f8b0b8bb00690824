"""Database clients, which are optional and slow to import."""

import re
from functools import cache
from importlib import import_module
from importlib.metadata import version
from typing import Any, NamedTuple

from memgc_core.errors import StoreError
from memgc_core.extras import install_command


class Client(NamedTuple):
    requirement: str
    """As in the extra. Its version is the oldest that is tested, and older ones are refused."""
    older: str
    """What is wrong with older ones."""


CLIENTS = {
    "chroma": Client("chromadb>=1.5.2", "cannot close a folder safely"),
    "lancedb": Client("lancedb>=0.33", "are not tested with memgc"),
    "postgres": Client("psycopg[binary]>=3.2.1", "are not tested with memgc"),
    "qdrant": Client("qdrant-client>=1.21", "run any code that a folder's files hold"),
}


def import_client(module: str, extra: str) -> Any:
    """Raises `StoreError` if the extra's client is missing or too old."""
    try:
        _check_version(extra)
        return import_module(module)
    except ImportError as error:
        raise StoreError(
            f"This store needs memgc's {extra} extra ({error}). "
            f"Install it with: {install_command(extra)}"
        ) from None


@cache
def _check_version(extra: str) -> None:
    client = CLIENTS[extra]
    name, _, oldest = client.requirement.partition(">=")
    name = name.partition("[")[0]
    if _release(installed := version(name)) < _release(oldest):
        raise StoreError(
            f"memgc needs {name} {oldest} or later, and found {installed}: older versions "
            f"{client.older}. Nothing was written. Upgrade it with: {install_command(extra)}"
        )


def _release(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:3]]
