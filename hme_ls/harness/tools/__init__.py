"""The model's tools. Each module adds its own to the table in `toolbox`."""

from hme_ls.harness.tools import fact_tools, note_tools, reading_tools, search_tools, upkeep_tools

__all__ = ["fact_tools", "note_tools", "reading_tools", "search_tools", "upkeep_tools"]
