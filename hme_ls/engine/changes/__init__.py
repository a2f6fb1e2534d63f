"""Changing entries. Each operation drafts its edits in a transaction, which commits them."""
