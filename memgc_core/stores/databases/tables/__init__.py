"""Memories kept as the rows of a table, whether in SQL or in LanceDB.

schema (what a database says of a table) + profiles (what is known of a product)
-> memory_table (how its rows are read and changed) -> store (which tables are read)
"""
