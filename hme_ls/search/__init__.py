"""Finding entries by their text. Pure: no I/O, and nothing from the rest of hme-ls."""
