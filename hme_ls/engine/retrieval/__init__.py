"""Bringing entries to a model or a person: the snapshot, recall and reminders."""
