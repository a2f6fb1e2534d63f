"""Text that is not particular to one dialect: lines, names, Markdown, YAML and credentials.

Everything here is pure.
"""
