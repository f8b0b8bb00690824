"""Database clients, which are optional and slow to import."""

import os
import shlex
import subprocess
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from memgc_core.errors import StoreError

REQUIREMENTS = {
    "chroma": "chromadb>=1.5",
    "postgres": "psycopg[binary]>=3.2",
    "qdrant": "qdrant-client>=1.21",
}


def import_client(module: str, extra: str) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        raise StoreError(
            f"This store needs memgc's {extra} extra ({error}). "
            f"Install it with: {install_command(extra)}"
        ) from None


def install_command(extra: str) -> str:
    """The command that adds an extra's client to the environment that memgc runs in.

    It names the client and not `memgc-tui[extra]`, which works wherever memgc came from.
    """
    environment = Path(sys.prefix)
    if (environment / "pipx_metadata.json").exists():
        words = ["pipx", "inject", environment.name]
    elif find_spec("pip") is None:
        words = ["uv", "pip", "install", "--python", sys.executable]
    else:
        words = [sys.executable, "-m", "pip", "install"]
    command = subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
    return f'{command} "{REQUIREMENTS[extra]}"'
