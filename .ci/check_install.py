"""Run by an installed memgc's Python: the demo must open in a real terminal, scan and quit."""

import os
import pty
import select
import subprocess
import sys
import time
from importlib.resources import files
from pathlib import Path

for package in ("memgc_core", "memgc_tui"):
    assert Path(sys.prefix) in Path(str(files(package))).parents, f"{package} is not the installed"
    assert files(package).joinpath("py.typed").is_file(), f"{package} has no py.typed"

commands = Path(sys.executable).parent
for name in ("memgc", "mem-gc"):
    subprocess.run([commands / name, "--version"], check=True)

terminal, app_side = pty.openpty()
demo = subprocess.Popen(
    [commands / "memgc-tui", "--demo"],
    stdin=app_side,
    stdout=app_side,
    stderr=app_side,
    env=os.environ | {"TERM": "xterm-256color", "COLUMNS": "120", "LINES": "36"},
)
screen, asked_to_quit, deadline = b"", False, time.monotonic() + 90
while demo.poll() is None and time.monotonic() < deadline:
    if select.select([terminal], [], [], 0.2)[0]:
        screen += os.read(terminal, 65536)
    # Only a finished scan can say why a memory is proposed.
    if not asked_to_quit and b"Holds a URL with a password" in screen:
        os.write(terminal, b"q")
        asked_to_quit = True
demo.kill()
assert asked_to_quit and demo.wait() == 0, screen[-3000:].decode(errors="replace")
print("The demo opened, scanned and quit.")
