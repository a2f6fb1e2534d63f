"""Memory checked against the code: the paths and commands that entries cite, and which are gone.

Callers use `staleness`, `cited_files` and `rewriting`. Those ask a `tracker`, which keeps a
`codebase` current in the background. Nothing outside the project is read or probed.
"""
