"""Text that is not particular to one dialect: lines, blocks, names, links, YAML, credentials.

Everything here is pure.
"""
