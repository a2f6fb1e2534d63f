"""A store's history: every change, and the last version seen of every entry."""

from hme_ls.storage.history.history import History, outline

__all__ = ["History", "outline"]
