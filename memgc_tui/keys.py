"""The review screen's key map: the one source of its bindings, its help and the palette."""

from typing import NamedTuple

from textual.binding import Binding, BindingType


class Key(NamedTuple):
    keys: str
    shown: str
    action: str
    help: str


def bind(keys: str, action: str) -> Binding:
    # A priority binding runs before the next key is read, so fast typing keeps its order.
    return Binding(keys, action, show=False, priority=True)


def _decide(keys: str, shown: str, command: str, help: str) -> Key:
    return Key(keys, shown, f"decide('{command}')", help)


GROUPS = {
    "Decide": [
        _decide("y", "y", "approve", "Approve it, and advance"),
        _decide("n", "n", "reject", "Reject it: keep, and remember"),
        _decide("s", "s", "skip", "Skip it for now"),
        _decide("a", "a", "approve_safe", "Approve everything safe"),
        _decide("A", "A", "approve_kind", "Approve all rows of this kind"),
        _decide("X", "X", "reject_kind", "Reject all rows of this kind"),
        _decide("Y", "Y", "approve_shown", "Approve all undecided rows shown"),
        _decide("N", "N", "reject_shown", "Reject all undecided rows shown"),
        Key("v", "v", "select", "Select a range of rows"),
        _decide("backspace,delete", "del", "clear", "Clear this row's decision"),
        _decide("u", "u", "undo", "Undo a decision"),
        _decide("U", "U", "redo", "Redo a decision"),
    ],
    "One memory": [
        Key("left", "←", "point(-1)", "Point at the previous memory"),
        Key("right", "→", "point(1)", "Point at the next memory"),
        _decide("m", "m", "choose", "Make it the survivor; swap a pair"),
        _decide("space", "space", "spare", "Spare or include a member or line"),
        _decide("less_than_sign", "<", "keep_older", "Keep the older (left) side"),
        _decide("greater_than_sign", ">", "keep_newer", "Keep the newer (right) side"),
        _decide("d", "d", "remove", "Remove it whole"),
        _decide("p", "p", "pin", "Pin it: never propose it"),
        Key("i", "i", "edit", "Edit its text here"),
        Key("e", "e", "edit_outside", "Edit its text in $EDITOR"),
        Key("x", "x", "reveal", "Reveal or mask its secret"),
        _decide("R", "R", "redact", "Redact its secret"),
    ],
    "Move": [
        Key("", "j k ↓ ↑", "", "Down and up; also the page keys"),
        Key("", "g G", "", "First and last row"),
        Key("right_square_bracket", "]", "undecided(1)", "Next undecided row"),
        Key("left_square_bracket", "[", "undecided(-1)", "Previous undecided row"),
        Key("", "1 to 6", "", "Go to a pane"),
        Key("tab", "tab", "turn(1)", "Next pane"),
        Key("f", "f", "files", "Show it in its file, and go back"),
        Key("enter", "enter", "open", "Open the detail in full"),
        Key("escape", "esc", "back", "Back; end a range; clear the filter"),
        Key("slash", "/", "filter", "Filter all panes"),
        Key("o", "o", "sort", "Change the sort order"),
    ],
    "The store": [
        Key("c", "c", "app.commit", "Preview the commit; y then makes it"),
        Key("h", "h", "app.history", "History: undo or restore"),
        Key("K", "K", "app.kept", "Pins and rejections: take back"),
        Key("S", "S", "app.scopes", "Scopes, worst first: open one"),
        Key("t", "t", "app.thresholds", "Change the thresholds"),
        Key("r", "r", "app.scan", "Rescan, keeping decisions"),
        Key("O", "O", "app.other_store", "Open another store"),
        Key("exclamation_mark", "!", "app.problems", "List records that were left out"),
        _decide("D", "D", "discard", "Discard all staged decisions"),
        Key("question_mark,f1", "?", "app.help", "Help"),
        Key("", "ctrl+p", "", "Commands and themes"),
        Key("q", "q", "app.quit", "Quit; it never commits"),
    ],
}
KEYS = [key for keys in GROUPS.values() for key in keys]

REVIEW_BINDINGS: list[BindingType] = [
    *(bind(key.keys, key.action) for key in KEYS if key.keys),
    *(bind(str(number + 1), f"pane({number})") for number in range(6)),
    bind("shift+tab", "turn(-1)"),
]
MOVE_BINDINGS: list[BindingType] = [
    bind("j,down", "step(1)"),
    bind("k,up", "step(-1)"),
    bind("pagedown,ctrl+d", "leap(1)"),
    bind("pageup,ctrl+u", "leap(-1)"),
    bind("g,home", "edge(-1)"),
    bind("G,end", "edge(1)"),
]


def key_named(shown: str) -> str:
    """Textual's name for a key, from the way in which the app shows it."""
    return next((key.keys.split(",")[0] for key in KEYS if key.shown == shown and key.keys), shown)
