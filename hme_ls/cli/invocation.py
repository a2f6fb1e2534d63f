"""One run of a command: its options, its two outputs and its way to the server."""

import argparse
import os
from contextlib import ExitStack
from typing import Any

from hme_ls.cli.output import Output, Span
from hme_ls.server.client import Session

Json = dict[str, Any]

CLIENT_NAME = "command line"


class Failure(Exception):
    """The command could not do its job. The message is one line that says what to do."""

    code = 1


class Misuse(Failure):
    code = 2


class Invocation(ExitStack):
    def __init__(self, options: argparse.Namespace, out: Output, err: Output) -> None:
        super().__init__()
        self.options, self.out, self.err = options, out, err
        self.folder = os.path.abspath(options.folder)
        if not os.path.isdir(self.folder):
            raise Misuse(f"-C needs a folder, and {options.folder} is not one.")
        self._session: Session | None = None

    def connect(self, folder: str | None = None, *, daemon: bool = True) -> Session:
        """Only a command that wants another folder or no daemon needs to call this."""
        session = Session(folder or self.folder, name=CLIENT_NAME, daemon=daemon)
        self._session = self.enter_context(session)
        return session

    def call(self, method: str, doing: str = "Reading memory", /, **params: object) -> Json:
        """Parameters that are None are left out."""
        session = self._session or self.connect()
        with self.err.working(doing):
            result: Json = session.call(method, {k: v for k, v in params.items() if v is not None})
        for fault in result.get("unreadable", ()):
            self.warn(f"{fault['path']} was left out, as {fault['cause']}.")
        return result

    def call_on_entry(self, method: str, asked: str | None = None, /, **params: object) -> Json:
        """Call a method on the entry that the user named, by id, name, path or text."""
        asked = self.options.entry if asked is None else asked
        if not asked.strip():
            raise Misuse("ENTRY is empty. Give a note's name, part of a fact's text, or an id.")
        return self.call(method, entry=asked, scope=getattr(self.options, "scope", None), **params)

    def printed_json(self, result: object) -> bool:
        """Print the result if JSON was asked for, in which case nothing else may be printed."""
        if self.options.json:
            self.out.json(result)
        return bool(self.options.json)

    def remark(self, *parts: Span) -> None:
        """Tell a person something that a program reading the output should not get."""
        self.err.line(*((part, "dim") if isinstance(part, str) else part for part in parts))

    def warn(self, message: str) -> None:
        self.err.line(("warning: ", "bold yellow"), message)
