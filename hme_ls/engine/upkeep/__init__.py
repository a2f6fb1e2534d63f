"""Keeping memory tidy: doing what needs no judgement, and reporting what does."""
