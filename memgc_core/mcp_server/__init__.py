"""`memgc mcp`: a store's tools for an agent. Only this package needs the `mcp` extra.

results   what an agent is shown, with every secret masked
tools     the six tools, each a call to `MemGC`
server    their annotations and errors, on stdio
"""
