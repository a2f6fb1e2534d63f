"""The log of unexpected failures. It says where they happened, never what they were about.

A log message or an exception's text may quote memory or a credential, so neither is written.
"""

import contextlib
import logging
import os
import threading
import traceback
from io import TextIOWrapper
from logging.handlers import RotatingFileHandler

from hme_ls import __version__, private_folder
from hme_ls.server import endpoint

SIZE_LIMIT = 256 << 10


def path() -> str:
    return os.path.join(endpoint.state_folder(), "errors.log")


def install() -> None:
    """Send every logged error of this process, and every thread's crash, to the log."""
    handler = _PrivateLog(path(), maxBytes=SIZE_LIMIT, backupCount=1, delay=True)
    logging.basicConfig(level=logging.ERROR, handlers=[handler], force=True)
    threading.excepthook = lambda crash: logging.error("thread died", exc_info=crash.exc_value)


class _PrivateLog(RotatingFileHandler):
    def format(self, record: logging.LogRecord) -> str:
        when = logging.Formatter().formatTime(record)
        lines = [f"{when} hme-ls {__version__} pid {record.process} {record.name}:{record.lineno}"]
        if record.exc_info and (error := record.exc_info[1]):
            lines.append(f"  {type(error).__qualname__}")
            lines += [
                f"    {frame.f_code.co_filename}:{line} in {frame.f_code.co_name}"
                for frame, line in traceback.walk_tb(error.__traceback__)
            ][-40:]
        return "\n".join(lines)

    def handleError(self, record: logging.LogRecord) -> None:
        """Stay silent on a full disk: the default prints the record's text."""

    def _open(self) -> TextIOWrapper:
        with contextlib.suppress(OSError):
            private_folder.create(endpoint.state_folder())
        return open(self.baseFilename, "a", encoding="utf-8", opener=endpoint.open_private)
