"""One module for each group of commands. A command parses, calls the engine and picks a view."""
