"""Resolving the links in a path that may not exist yet."""

import os

_LONG_FORM = "\\\\?\\"


def real_path(path: str) -> str:
    """On Windows, `realpath` gives the long form if another writer creates a parent meanwhile."""
    real = os.path.realpath(path)
    return os.path.realpath(path) if real.startswith(_LONG_FORM) else real
