"""Reading entries: finding one by name or text; its links, position, heat and past changes."""
