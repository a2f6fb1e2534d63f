"""The agent programs that hme-ls connects to. Nothing else knows their files or their events."""
