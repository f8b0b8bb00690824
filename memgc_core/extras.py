"""How to add an optional part to the environment that memgc runs in."""

import os
import shlex
import subprocess
import sys
from importlib.metadata import requires
from importlib.util import find_spec
from pathlib import Path


def install_command(extra: str) -> str:
    """It names the libraries and not `memgc-tui[extra]`, so it works wherever memgc came from."""
    environment = Path(sys.prefix)
    if (environment / "pipx_metadata.json").exists():
        words = ["pipx", "inject", environment.name]
    elif find_spec("pip") is None:
        words = ["uv", "pip", "install", "--python", sys.executable]
    else:
        words = [sys.executable, "-m", "pip", "install"]
    command = subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
    lines = (line.partition("; ") for line in requires("memgc-tui") or ())
    needed = (library for library, _, marker in lines if marker == f"extra == '{extra}'")
    return " ".join([command, *(f'"{library}"' for library in needed)])
