"""What texts say, without a model: the same thing, nearly the same, or things that clash.

word lists -> tokens -> canonical wording                      (what is safe to merge)
                     -> search (candidates) -> claims -> clashes, overlap
"""
