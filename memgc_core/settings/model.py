"""The one settings model, shared by the library, the CLI and the TUI."""

import math
from typing import Literal

import msgspec

from memgc_core.errors import UsageError
from memgc_core.flag_kinds import KINDS

Scale = float | Literal["never"]
SCOPE_FIELDS = (
    *("user_id", "agent_id", "run_id", "app_id", "tenant_id", "group_id"),
    *("project", "namespace"),
)
INCLUDE_NAMES = (
    *("expired", "lasting", "repeats", "similar", "contained", "contradictions"),
    # A suggestion comes from an agent, which can approve nothing.
    *(kind for kind in KINDS if kind != "suggested"),
)


def _require(
    name: str, value: object, low: float, high: float = math.inf, *, above: bool = False
) -> None:
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    number = float(value) if is_number else math.nan  # type: ignore[arg-type]
    if math.isfinite(number) and low <= number <= high and not (above and number == low):
        return
    bounds = f"above {low}" if above else f"of at least {low}"
    if high < math.inf:
        bounds += f" and at most {high}"
    raise UsageError(f"{name} must be a number {bounds}, not {value!r}.")


class Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A group of settings."""


class DecayConfig(Section, frozen=True):
    """The Weibull survival curve, and the point on it at which a memory is expired."""

    shape: float = 1.5
    scale: float = 30
    access_bonus: float = 0.1
    threshold: float = 0.1
    tenured_accesses: int = 20
    by_tag: dict[str, Scale] = {}
    by_type: dict[str, Scale] = {}

    def __post_init__(self) -> None:
        _require("decay.shape", self.shape, 0, 100, above=True)
        _require("decay.scale", self.scale, 0, above=True)
        _require("decay.access_bonus", self.access_bonus, 0)
        _require("decay.threshold", self.threshold, 0, 1)
        _require("decay.tenured_accesses", self.tenured_accesses, 1)
        for group, scales in (("by_tag", self.by_tag), ("by_type", self.by_type)):
            for name, scale in scales.items():
                if scale != "never":
                    _require(f"decay.{group}.{name}", scale, 0, above=True)


class DedupConfig(Section, frozen=True):
    """How alike two memories must be to be proposed as duplicates."""

    similarity_threshold: float = 0.85

    def __post_init__(self) -> None:
        _require("dedup.similarity_threshold", self.similarity_threshold, 0, 1, above=True)


class PruneConfig(Section, frozen=True):
    """What `prune` takes besides the safe proposals. By default, nothing."""

    include: tuple[str, ...] = ()
    min_confidence: float = 0.9
    """The least confidence of a contradiction that `include` takes."""
    max_memories: int | None = None
    max_tokens: int | None = None
    """The budget of each scope."""

    def __post_init__(self) -> None:
        for name in self.include:
            if name not in INCLUDE_NAMES:
                raise UsageError(f"include takes {', '.join(INCLUDE_NAMES)}, not {name!r}.")
        _require("prune.min_confidence", self.min_confidence, 0, 1)
        for name in ("max_memories", "max_tokens"):
            if (limit := getattr(self, name)) is not None:
                _require(f"prune.{name}", limit, 1)

    @property
    def has_budget(self) -> bool:
        return bool(self.max_memories or self.max_tokens)

    def allows(self, memories: int, tokens: int) -> bool:
        """Whether a scope of this size is within the budget."""
        return memories <= (self.max_memories or memories) and tokens <= (self.max_tokens or tokens)


class JournalConfig(Section, frozen=True):
    """How long a commit can be undone."""

    keep_days: float | None = None
    """Each prune erases the commits that are older. By default, all are kept."""

    def __post_init__(self) -> None:
        if self.keep_days is not None:
            _require("journal.keep_days", self.keep_days, 1, 365_000)


class SemanticConfig(Section, frozen=True):
    """The optional local models. Each is `owner/name[@revision]`, or a path to a folder."""

    enabled: bool = False
    encoder: str = "sentence-transformers/all-MiniLM-L6-v2@1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
    judge: str = "cross-encoder/nli-MiniLM2-L6-H768@b95119ce93d3e065de6214e38cd4a97b0f2f2c6d"


class StoreConfig(Section, frozen=True):
    """How to open a store that does not explain itself."""

    kind: str | None = None
    """`--kind`: an installed store's name, in place of detection."""
    collection: str | None = None
    """`--collection`: the collection or table, or in a JSON file the key that holds the records."""
    fields: dict[str, str] = {}
    """`--field content=note`: the store's name for a `MemoryRecord` attribute."""


class Settings(Section, frozen=True):
    """Everything that can be set."""

    decay: DecayConfig = DecayConfig()
    dedup: DedupConfig = DedupConfig()
    prune: PruneConfig = PruneConfig()
    journal: JournalConfig = JournalConfig()
    semantic: SemanticConfig = SemanticConfig()
    store: StoreConfig = StoreConfig()
    scope_fields: tuple[str, ...] = SCOPE_FIELDS
    scope: tuple[str, ...] = ()
    """Look only at scopes that match all of these: `user_id=dana`, or just `dana`."""
    word_lists: str | None = None
    """A folder of word lists that extend the bundled ones."""
    state_dir: str | None = None
    jobs: int | None = None
    """Local processes for a large scan; one for each core by default."""
    scheduler: str | None = None
    """The address of a Dask scheduler, in place of local processes."""

    def __post_init__(self) -> None:
        if self.jobs is not None:
            _require("jobs", self.jobs, 1)
