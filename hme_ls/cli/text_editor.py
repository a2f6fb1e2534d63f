"""Letting a person change a text in the editor of their choice."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from hme_ls.cli.invocation import Failure
from hme_ls.server.client import CallError


@contextmanager
def edited_text(text: str) -> Iterator[str]:
    """Yield what the person made of `text`. If that is refused, their file is kept and named."""
    import tempfile

    descriptor, path = tempfile.mkstemp(prefix="hme-ls-", suffix=".md")
    with open(descriptor, "w", encoding="utf-8") as file:
        file.write(f"{text}\n")
    try:
        _open_editor(path)
    except Failure:
        os.remove(path)
        raise
    try:
        with open(path, encoding="utf-8-sig") as file:
            edited = file.read().rstrip()
        yield edited
    except CallError as error:
        cause = "The entry changed while you edited it." if error.reason == "no-match" else error
        raise Failure(f"{cause} Your version is kept in {path}.") from None
    except UnicodeDecodeError:
        raise Failure(f"{path} was not saved as UTF-8, so nothing has changed.") from None
    os.remove(path)


def _open_editor(path: str) -> None:
    """The setting is a command line, as it is for git: `code --wait` works."""
    import shlex
    import subprocess

    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR")
    if not editor and not sys.stdin.isatty():
        raise Failure("Set $EDITOR, or give --find with --replacement, or --append.")
    if sys.platform == "win32":
        command = f'{editor or "notepad"} "{path}"'
    else:
        command = f"{editor or 'vi'} {shlex.quote(path)}"
    if code := subprocess.call(command, shell=True):
        raise Failure(f"The editor ended with code {code}, so nothing has changed.")
