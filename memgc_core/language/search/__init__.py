"""Find the few clauses and rows worth reading, with array operations on hashes of their words."""
