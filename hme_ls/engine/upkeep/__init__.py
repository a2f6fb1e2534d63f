"""Keeping memory tidy: duplicates, the upkeep run, and destroying an entry for good."""
