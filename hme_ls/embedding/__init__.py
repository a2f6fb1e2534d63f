"""The embedding model: its files, its forward pass and the cache of the vectors that it made."""
