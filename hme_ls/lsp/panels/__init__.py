"""The requests behind an editor's views and lists. They answer with rows that are ready to draw."""
