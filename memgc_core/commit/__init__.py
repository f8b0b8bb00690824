"""The only code that changes a store: journal first, then the store, and back again."""
