"""The method table: everything a client can ask, with its parameters and result.

A handler converts parameters, asks the engine and converts the answer. It decides nothing itself.
"""

from hme_ls.api import (
    candidates,
    checks,
    citations,
    conversations,
    lifecycle,
    reading,
    status,
    upkeep,
    writing,
)
from hme_ls.api.service import Client, Hello, Service
from hme_ls.api.table import METHODS

GROUPS = (reading, writing, lifecycle, conversations, candidates, checks, citations, upkeep, status)
"""The modules that fill the table, in the order in which protocol.md presents them."""

__all__ = ["GROUPS", "METHODS", "Client", "Hello", "Service"]
