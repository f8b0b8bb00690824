"""The stores found on this computer, offered when none is named."""

from typing import ClassVar

from textual import on, work
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.content import Content
from textual.widgets import Static

from memgc_core.stores.discovery import FoundStore, find_stores
from memgc_tui.demo import Demo
from memgc_tui.jobs import in_thread
from memgc_tui.keys import bind
from memgc_tui.screens.dialogs import Dialog
from memgc_tui.views.bars import key_bar
from memgc_tui.views.text import MUTED, line, spread, tail, with_keys
from memgc_tui.widgets.bar import Bar
from memgc_tui.widgets.row_list import Listed, RowList

_DEMOS = {
    Demo.PROJECT: ("Try the demo project", "Markdown, in a git repository"),
    Demo.MEMORIES: ("Try the demo assistant", "JSON, with recalls and decay"),
}
_OTHERS = "Open any other with `memgc-tui PATH` or `memgc-tui URL`."


class Picker(Dialog[str | Demo]):
    """Gives a location, a demo, or `None`."""

    BINDINGS: ClassVar[list[BindingType]] = [bind("enter", "pick"), bind("escape,q", "close")]

    def __init__(self, *, only_demos: bool) -> None:
        super().__init__()
        self._only_demos = only_demos
        self._stores: Listed[FoundStore | Demo] = Listed([], _draw, "", "Looking for stores…")

    def compose(self) -> ComposeResult:
        keys = Bar(lambda width: key_bar([("enter", "Open"), ("esc", "Close")], width), id="keys")
        yield self.frame("memgc: open a store", RowList(self._stores, id="stores"), Static(), keys)

    @work
    async def on_mount(self) -> None:
        found = [] if self._only_demos else await in_thread(find_stores)
        self._stores = Listed([*found, *Demo], _draw, "")
        stores = self.query_one(RowList)
        stores.styles.height = min(len(self._stores), 12)
        stores.show(self._stores)
        none = (
            ""
            if found or self._only_demos
            else "No store is in this folder or in the agents' usual places.\n"
        )
        self.query_one(Static).update(with_keys(none + _OTHERS, MUTED))

    def action_pick(self) -> None:
        if store := self._stores.current:
            self.close(store if isinstance(store, Demo) else store.location)

    @on(RowList.Moved)
    def _clicked(self, event: RowList.Moved) -> None:
        if event.double_click:
            self.action_pick()


def _draw(store: FoundStore | Demo, width: int) -> Content:
    name, about = _DEMOS[store] if isinstance(store, Demo) else (store.location, store.description)
    return spread(tail(line(name, "bold"), width * 3 // 5), line(about, MUTED), width)
