"""The open store and its latest scan. Its slow methods are jobs, run off the interface's thread."""

from contextlib import suppress
from dataclasses import dataclass
from threading import Lock

from msgspec.structs import replace

from memgc_core import MemGC, MemgcError, UsageError
from memgc_core.engine import Progress, SecondOpinion
from memgc_core.scopes import is_key
from memgc_tui.jobs import Collector
from memgc_tui.view_model.model import ViewModel


@dataclass(frozen=True)
class Scan:
    gc: MemGC
    model: ViewModel
    version: object
    second_opinion: SecondOpinion | None


class Session:
    def __init__(self, gc: MemGC | None, *, read_only: bool) -> None:
        self._gc, self.read_only = gc, read_only
        self.model: ViewModel | None = None
        """`None` before the first scan, and between a commit and the scan after it."""
        self.demo_stores: set[object] = set()
        self.stale = False
        self.asking = ""
        """What the models are doing, for as long as their findings are wanted."""
        self.lock = Lock()
        """Held by each job. A cancelled scan may still be reading when the next job starts."""
        self.collector = Collector()
        self._version: object = None
        self._earlier: ViewModel | None = None

    @property
    def is_open(self) -> bool:
        return self._gc is not None

    @property
    def gc(self) -> MemGC:
        if self._gc is None:
            raise UsageError("No store is open.")
        return self._gc

    @property
    def name(self) -> str:
        return self._gc.store.name if self._gc else ""

    @property
    def demo(self) -> bool:
        return self._gc is not None and self._gc.store in self.demo_stores

    @property
    def opened_scope(self) -> str | None:
        """The key of the scope that was opened from the overview."""
        return next(filter(is_key, self._gc.settings.scope), None) if self._gc else None

    def in_scope(self, selector: tuple[str, ...]) -> MemGC:
        """The store as it was first opened, narrowed to one scope or to none."""
        settings = self.gc.settings
        given = tuple(word for word in settings.scope if not is_key(word))
        return self.gc.with_settings(replace(settings, scope=given + selector))

    def has_scanned(self, gc: MemGC) -> bool:
        """Whether this store is the open one, and a scan of it has been shown."""
        return bool(self.model or self._earlier) and self.gc.store is gc.store

    def require_writable(self) -> None:
        if self.read_only:
            raise UsageError("Read-only: start without --read-only to decide or write.")

    def scan(self, gc: MemGC, progress: Progress) -> Scan:
        # Taken first, so that a write during the scan counts as a change.
        version = _version_of(gc)
        with self.collector.scanning():
            review, opinion = gc.review_in_steps(progress, read_only=self.read_only, reuse=True)
            self.collector.reviews.add(review)
            progress("Preparing the lists", 0.95)
            return Scan(gc, ViewModel(review), version, opinion)

    def adopt(self, scan: Scan) -> None:
        if self.has_scanned(scan.gc) and (earlier := self.model or self._earlier):
            scan.model.take_over(earlier)
        self._gc, self.model, self._version = scan.gc, scan.model, scan.version
        self._earlier, self.stale, self.asking = None, False, ""

    def spend(self) -> None:
        """The store was written, so nothing more may be decided on the old scan."""
        self._earlier, self.model, self.stale = self.model or self._earlier, None, False
        self.asking = ""

    def has_changed(self) -> bool:
        known = self._version
        with self.lock:
            return known is not None and _version_of(self.gc) not in (None, known)


def _version_of(gc: MemGC) -> object:
    # A store that is out of reach for a moment is for the next scan or commit to report.
    with suppress(MemgcError):
        return gc.store.version()
    return None
