"""An optional second opinion on reworded memories, from two small local models.

    models      the interface: an `Encoder` finds neighbours, a `Judge` reads a pair
    guards      where the rules overrule them
    cache       their answers, by a hash of model and text
    bert        the default of each, after `download` and `conversion` of a publisher's files
    extra       whether the libraries for those are installed

`analysis.second_opinion` asks them. Nothing here imports a model library until a text has
no answer in the cache.
"""

from memgc_core.semantic.models import Encoder, Judge, Models

__all__ = ["Encoder", "Judge", "Models"]
