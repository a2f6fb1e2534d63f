"""The file formats: text to entries, and an operation to new text.

Everything here is pure. Parsing never raises, and an operation leaves alone every character that
it does not concern. `Contents` is the interface, and `table` lists the dialects that
implement it.
"""
