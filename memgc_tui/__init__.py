"""memgc's terminal app, in which a person reviews what a scan proposes.

`view_model` holds what is being looked at, `views` turns that into styled text, `widgets` draw it,
and `screens` put them together. Every rule about decisions and commits lives in `memgc_core`.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from memgc_core import MemGC

__all__ = ["run"]


def run(gc: "MemGC", *, read_only: bool = False) -> None:
    """Review a store until the person quits. Raises `MemgcError` if it cannot be scanned."""
    from memgc_tui.app import ReviewApp

    ReviewApp(gc, read_only=read_only).run_to_end()
