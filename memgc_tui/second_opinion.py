"""Runs the optional models behind an open review, and adds what they find to it."""

import asyncio

from memgc_core import MemgcError
from memgc_core.display import counted
from memgc_core.engine import SecondOpinion
from memgc_core.report import Cluster, Hold
from memgc_tui.jobs import AbandonedError, in_thread
from memgc_tui.screens.dialogs import tell_failure
from memgc_tui.screens.review import ReviewScreen
from memgc_tui.session import Session
from memgc_tui.view_model.items import findings_in
from memgc_tui.view_model.model import ViewModel

_TICK_SECONDS = 0.25


async def add_second_opinion(ask: SecondOpinion, session: Session, screen: ReviewScreen) -> None:
    """It gives up when the person clears `session.asking`, or the review is replaced."""
    earlier, doing = session.model, "Asking the models"

    def is_wanted() -> bool:
        return session.model is earlier and bool(session.asking)

    def progress(stage: str, done: float) -> None:
        nonlocal doing
        if not is_wanted():
            raise AbandonedError
        doing = f"{stage}, {done:.0%}"

    session.asking = doing
    job = asyncio.ensure_future(in_thread(lambda: ViewModel(ask(progress))))
    try:
        while earlier and is_wanted() and not (job.done() and _can_show(job, earlier, screen)):
            session.asking = "The models' findings show when you move on" if job.done() else doing
            screen.redraw_banner()
            await asyncio.sleep(_TICK_SECONDS)
        if earlier and is_wanted():
            session.asking = ""
            session.model = model = job.result()
            model.go_on_from(earlier)
            members = (m for cluster in model.review.report.duplicates for m in cluster.members)
            found = counted(sum(Hold.MODEL in member.hold for member in members), "more duplicate")
            screen.redraw(f"The models found {found}.")
    except MemgcError as error:
        screen.redraw_banner()
        tell_failure(screen.app, "The models failed", error, "The rules' findings stand.")
    finally:
        if not job.cancel():
            job.exception()  # Or asyncio would print one that nobody waited for.


def _can_show(job: "asyncio.Future[ViewModel]", earlier: ViewModel, screen: ReviewScreen) -> bool:
    """Not behind a dialog or a range, nor while a key would approve a member that is not seen."""
    if not screen.is_active or earlier.pane.cursor.anchor is not None:
        return False
    if job.exception() or (row := earlier.pane.current) is None:
        return True
    undecided = (f for f in findings_in([row]) if earlier.review.answer_to(f) == "open")
    sizes = {f.keep: len(f.members) for f in undecided if isinstance(f, Cluster)}
    clusters = job.result().review.report.duplicates if sizes else []
    return all(len(c.members) == sizes[c.keep] for c in clusters if c.keep in sizes)
