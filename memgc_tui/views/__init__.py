"""Functions from data to styled text. Nothing that a store holds is ever parsed as markup."""
