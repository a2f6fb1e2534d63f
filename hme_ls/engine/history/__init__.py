"""The past of entries: tracing it, going back to it, and destroying it."""
