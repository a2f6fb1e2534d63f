"""Memory checked against the code: which entries are stale, which cite a file, and new paths."""
