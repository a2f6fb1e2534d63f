"""The project's code, as far as memory cites it: what it has, what it once had, and what is gone.

A `tracker` keeps a `codebase` current in the background. Nothing outside the project is read.
"""
