"""Markdown memory: Claude Code, OpenClaw, Hermes, and instruction files such as AGENTS.md."""

from memgc_core.stores.files.markdown.store import MarkdownStore

__all__ = ["MarkdownStore"]
