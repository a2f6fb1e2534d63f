"""The path that a `file:` URI names. Roots and documents share it, so they are spelled alike."""

import os
from urllib.parse import unquote, urlsplit


def path_of(uri: str) -> str | None:
    """An absolute, normalised path, or None if `uri` names no file on this machine.

    `file:///c%3A/My%20App/` gives `C:\\My App` on Windows; `untitled:one` gives None.
    """
    try:
        # A file has no query or fragment, so a bare `?` or `#` is part of its name.
        parts = urlsplit(uri.replace("?", "%3F"), allow_fragments=False)
    except ValueError:
        return None
    if parts.scheme != "file":
        return None
    path = unquote(parts.path, errors="surrogateescape")
    if parts.netloc not in ("", "localhost"):
        path = f"//{parts.netloc}{path}"
    elif os.name == "nt" and path[2:3] == ":":
        path = path[1].upper() + path[2:]
    if "\0" in path or not os.path.isabs(path):
        return None
    return os.path.normpath(path)
