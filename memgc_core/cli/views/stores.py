"""The stores that were found."""

from typing import TYPE_CHECKING

from memgc_core.cli.options import Options
from memgc_core.cli.output import Output, Span
from memgc_core.display import counted, shown

if TYPE_CHECKING:
    from memgc_core.stores.discovery import FoundStore

_WIDEST_PADDED_PATH = 40


def show_stores(out: Output, stores: list["FoundStore"]) -> None:
    if not stores:
        out.line("No memory store was found here or in agents' usual places.")
        out.step("Name yours by its path or URL", "memgc scan STORE")
        out.step("Or try the demo", "memgc-tui --demo")
        return
    out.line(Span(f"Found {counted(len(stores), 'store')}:", "bold"))
    width = min(max(len(store.location) for store in stores), _WIDEST_PADDED_PATH)
    for store in stores:
        location = Span(shown(store.location).ljust(width), "cyan")
        out.line("  ", location, Span(f"  {shown(store.description)}", "dim"))
    out.line()
    out.step("Look into one", Options(stores[0].location).command("memgc scan"))
