"""What memgc asks of a model. Pass your own as `MemGC(..., models=Models(encoder, judge))`."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

Progress = Callable[[str, float], None]


class Encoder(Protocol):
    @property
    def name(self) -> str:
        """Answers are cached under it, so it must change whenever they would."""

    def encode(self, texts: Sequence[str]) -> Sequence[Sequence[float]]:
        """A vector for each text, of any length. It must not depend on the other texts."""


class Judge(Protocol):
    @property
    def name(self) -> str:
        """Answers are cached under it, so it must change whenever they would."""

    def entails(self, pairs: Sequence[tuple[str, str]]) -> Sequence[float]:
        """For each pair on its own, the probability that the second text follows from the first."""


class Models(NamedTuple):
    """One that is left out is the model that the settings name."""

    encoder: Encoder | None = None
    judge: Judge | None = None
