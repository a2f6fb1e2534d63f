"""The only code that reads or writes a store's files: lock, re-read, commit, history, watch."""
