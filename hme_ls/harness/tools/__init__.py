"""The tools that a model calls: their schemas, their arguments and what they run."""
