"""The `notes` dialect: a file for each note, and an index that lists them."""
