"""What memgc remembers about a store between runs, in one SQLite file."""
