"""Pure functions from records to a report. Nothing here reads a store, a clock or the state."""
