"""Every key, and what the words on the screen mean."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Grid, VerticalScroll
from textual.content import Content
from textual.widgets import Static

from memgc_tui.keys import GROUPS, bind
from memgc_tui.screens.dialogs import Dialog
from memgc_tui.views.text import ACCENT, KEY, with_keys

_NOTES = """\
Undecided means kept. Decisions are saved at once; the store changes only on a commit.
`safe` memgc prune would take it. `held` It needs a person, and the detail says why.
`part` Only some of its lines are approved. `BLOCKED` Another decision keeps it.
Filter by words, "a phrase", -word, `file:`notes.md, `scope:`dana, `tag:`work, `kind:`secret, and \
`is:`safe, held, pinned, decided or undecided."""


class HelpDialog(Dialog[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("escape,q,question_mark,f1", "close"),
        bind("j", "scroll(1)"),
        bind("k", "scroll(-1)"),
    ]

    def compose(self) -> ComposeResult:
        groups = []
        for title, keys in GROUPS.items():
            lines = [Content.assemble((f"{key.shown:>7}  ", KEY), key.help) for key in keys]
            groups.append(
                Static(Content("\n").join([Content.styled(title, f"bold {ACCENT}"), *lines]))
            )
        frame = self.frame("Keys", VerticalScroll(Grid(*groups), Static(with_keys(_NOTES))))
        frame.border_subtitle = "j k scroll · esc closes"
        yield frame

    def action_scroll(self, lines: int) -> None:
        self.query_one(VerticalScroll).scroll_relative(y=lines, animate=False)
