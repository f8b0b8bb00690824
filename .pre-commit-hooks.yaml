- id: memgc
  name: memgc
  description: Checks the repository's agent memory and instructions. Changes nothing.
  entry: memgc report
  args: [., "--fail-on=secret,injection,contradiction,problem"]
  language: python
  # Files that one agent loads together are compared with each other, so it reads them all.
  pass_filenames: false
  files: '^(\.claude/CLAUDE|CLAUDE(\.local)?|memory/MEMORY|AGENTS(\.override)?|GEMINI|MEMORY)\.md$|^(\.claude/(rules|memory)|\.cursor/rules|\.(codex|serena)/memories|memory-bank)/.*\.mdc?$'
