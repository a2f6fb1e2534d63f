"""Long-term memory for coding agents, kept in plain Markdown."""

__version__ = "0.2.0"
