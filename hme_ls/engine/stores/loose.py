"""Moved to `sources.loose`."""

from hme_ls.engine.stores.sources.loose import loose_store as loose_store
