"""The exact search for texts whose TF-IDF cosine reaches a threshold.

`vectors` weighs the terms. `keys` (for short texts) and `postings` (for any text) each name a few
candidates for a row, and never miss a true neighbour. `pairs` verifies the candidates, and `index`
answers questions.
"""

from memgc_core.analysis.similarity.index import SimilarityIndex

__all__ = ["SimilarityIndex"]
