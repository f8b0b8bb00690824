"""Editing a memory's text, in a dialog or in the person's own editor."""

import os
import re
import shlex
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, ClassVar

from textual.app import App, ComposeResult, SuspendNotSupported
from textual.binding import BindingType
from textual.widgets import TextArea

from memgc_core import UsageError
from memgc_core.display import visible
from memgc_core.review import require_fit_text
from memgc_tui.keys import bind
from memgc_tui.screens.dialogs import Dialog
from memgc_tui.views.bars import key_bar
from memgc_tui.views.text import line
from memgc_tui.widgets.bar import Bar


class EditDialog(Dialog[str]):
    """Gives the new text, or `None`."""

    BINDINGS: ClassVar[list[BindingType]] = [bind("ctrl+s", "save"), bind("escape", "close")]

    def __init__(self, text: str) -> None:
        super().__init__()
        # A text area passes control characters to the terminal, so it gets them spelt out.
        self._text, self._spelt = text, visible(text, multiline=True)
        self._area = TextArea(self._spelt, compact=True, highlight_cursor_line=False)

    def compose(self) -> ComposeResult:
        hints = [("ctrl+s", "Stage the edit"), ("esc", "Cancel")]
        keys = Bar(lambda width: key_bar(hints, width), id="keys")
        yield self.frame("Edit the memory", self._area, keys)

    def on_mount(self) -> None:
        self._area.cursor_blink = False
        self._area.move_cursor(self._area.document.end)
        self.set_focus(self._area)

    def action_save(self) -> None:
        # Behind the letters that the text area has yet to take in.
        self._area.call_later(self.app.call_later, self._save)

    def _save(self) -> None:
        text = self._area.text
        try:
            require_fit_text(text)
        except UsageError as error:
            self.query_one(".dialog").border_subtitle = line(str(error))
        else:
            self.close(self._text if text == self._spelt else text)


def editor_command() -> str:
    return (os.environ.get("VISUAL") or os.environ.get("EDITOR") or "").strip()


def edit_outside(app: App[Any], text: str) -> str:
    """The text as the person's editor leaves it. Raises `UsageError` if that fails."""
    with TemporaryDirectory(prefix="memgc-") as folder:
        path = Path(folder, "memory.txt")
        try:
            path.write_text(f"{text}\n", "utf-8", newline="")
            command = [*shlex.split(editor_command(), posix=os.name == "posix"), str(path)]
            status = _run(app, command)
            edited = path.read_bytes().decode("utf-8-sig")
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or error
            raise UsageError(f"Editing failed: {cause} ({editor_command()}).") from error
    if status:
        raise UsageError(f"The editor ended with status {status}, so nothing is staged.")
    return text if edited == f"{text}\n" else re.sub(r"\r?\n\Z", "", edited)


def _run(app: App[Any], command: list[str]) -> int:
    try:
        with app.suspend():
            # An error that left this block would leave the app suspended for good.
            try:
                return subprocess.call(command)
            except OSError as error:
                failure = error
        raise failure
    except SuspendNotSupported:
        return subprocess.call(command)
