"""The exact search for texts whose TF-IDF cosine reaches a threshold.

    vectors -> candidates -> pairs -> index

`candidates` names a few rows that might be a row's neighbours, and never misses one. It draws on
`keys` for short texts and `postings` for long ones, and thins the result with `signatures`.
`pairs` computes the cosines of what is left.

`coverage` is a looser search, in one direction: for texts whose words are mostly in another.
"""

from memgc_core.analysis.similarity.index import SimilarityIndex

__all__ = ["SimilarityIndex"]
