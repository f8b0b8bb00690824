"""What `prune` may take beyond the safe proposals, and the options that say so."""

from collections.abc import Iterable
from functools import reduce
from operator import or_
from typing import Self

import msgspec
from msgspec.structs import replace

from memgc_core.report import Hold
from memgc_core.settings import PruneConfig
from memgc_core.settings.model import INCLUDE_NAMES

INCLUDES = {
    "expired": Hold.NO_USAGE,
    "lasting": Hold.LASTING,
    "repeats": Hold.REPEAT,
    "similar": Hold.SIMILAR,
    "contained": Hold.CONTAINED,
}
"""The names that lift a hold. The others take contradictions, or one kind of flag."""
CONTRADICTIONS = "contradictions"
FORCE = Hold.IDLE_SCOPE | Hold.MASS_EXPIRY
LIFTABLE = reduce(or_, INCLUDES.values(), FORCE)


class Policy(msgspec.Struct, frozen=True):
    config: PruneConfig = PruneConfig()
    force: bool = False

    @classmethod
    def lifting(cls, hold: Hold) -> Self:
        """The least that takes a proposal with these holds, if any policy does."""
        names = tuple(name for name, lifted in INCLUDES.items() if lifted in hold)
        return cls(PruneConfig(names), bool(hold & FORCE))

    @property
    def lifted(self) -> Hold:
        holds = (INCLUDES.get(name, Hold.NONE) for name in self.config.include)
        return reduce(or_, holds, FORCE if self.force else Hold.NONE)

    def widened(self, names: Iterable[str], *, force: bool = False) -> Self:
        wanted = {*self.config.include, *names}
        include = tuple(name for name in INCLUDE_NAMES if name in wanted)
        return type(self)(replace(self.config, include=include), self.force or force)

    def options(self) -> list[str]:
        """As they are typed: `["--include expired,junk", "--force"]`."""
        config = self.config
        values = {
            "--include": ",".join(config.include),
            "--min-confidence": CONTRADICTIONS in config.include and f"{config.min_confidence:g}",
            "--max-memories": config.max_memories,
            "--max-tokens": config.max_tokens,
        }
        options = [f"{name} {value}" for name, value in values.items() if value]
        return [*options, "--force"] if self.force else options
