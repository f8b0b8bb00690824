"""Stores that live in a database. Each imports its client only when it is first used."""
