"""The filter's text box."""

from textual import events
from textual.widgets import Input

_HINT = "words, -word, file:notes.md, scope:dana, tag:work, kind:secret, is:undecided"


class FilterInput(Input):
    def __init__(self) -> None:
        super().__init__(placeholder=_HINT, id="filter", compact=True, select_on_focus=False)

    def type_now(self, event: events.Key) -> bool:
        """Take a letter or backspace at once, and say whether it was one.

        Through the widget's own queue it could arrive after the enter and the decision typed behind
        it, which would then act on the rows of half a filter.
        """
        if event.is_printable and event.character:
            self.replace(event.character, *self.selection)
        elif event.key == "backspace":
            self.action_delete_left()
        else:
            return False
        return True
