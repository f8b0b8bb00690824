"""What the screens that cover the review have in common."""

from collections.abc import Callable
from typing import ClassVar, TypeVar

from textual.binding import BindingType
from textual.content import Content

from memgc_core import UsageError
from memgc_tui.keys import bind
from memgc_tui.screens.dialogs import Ask, Busy, Dialog, tell_failure
from memgc_tui.session import Session
from memgc_tui.views.bars import Hint, key_bar
from memgc_tui.views.text import ACCENT, BLANK, WARN, line
from memgc_tui.widgets.bar import Bar

T = TypeVar("T")


class StorePage(Dialog[None]):
    """A page that reads from the store or its journal, and may write to them."""

    BINDINGS: ClassVar[list[BindingType]] = [bind("escape,q", "close")]

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self._remark = BLANK

    def footer(self, hints: list[Hint]) -> list[Bar]:
        hints = [] if self.session.read_only else hints
        return [
            Bar(lambda _: self._remark, id="status"),
            Bar(lambda width: key_bar(hints, width, [("esc", "Back")]), id="keys"),
        ]

    def remark(self, text: str, style: str = ACCENT) -> None:
        self._remark = line(text, style)
        self.query_one("#status").refresh()

    def write(
        self, verb: str, title: str, text: Content, job: Callable[[], T], done: Callable[[T], None]
    ) -> None:
        """Ask first, then run a job after which the review needs a new scan."""

        def answered(yes: str | None) -> None:
            if yes:
                self.session.spend()
                self.app.push_screen(
                    Busy(
                        verb,
                        lambda _: job(),
                        self.session.lock,
                        done,
                        lambda error: tell_failure(self.app, f"{verb} failed", error),
                    )
                )

        try:
            self.session.require_writable()
        except UsageError as error:
            self.remark(str(error), WARN)
        else:
            self.app.push_screen(Ask(title, text, {"y": verb}), answered)
