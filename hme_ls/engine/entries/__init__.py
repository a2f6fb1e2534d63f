"""Reading entries: finding one by name or text, its links, its position and its heat."""
