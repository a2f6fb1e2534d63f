"""The command line: a thin client of the methods, which decides nothing about memory itself.

Until a command needs more, only the standard library is loaded, so that `recall` feels instant.
"""

import io
import os
import sys
from typing import TextIO

from hme_ls.cli import changing, conversations, hosts, installing, merging, reading, status, upkeep
from hme_ls.cli.grammar import parse
from hme_ls.cli.invocation import Failure, Invocation
from hme_ls.cli.output import Output
from hme_ls.cli.terminal import Terminal
from hme_ls.errors import InvalidParams, Refusal
from hme_ls.server.client import CallError

SECTIONS = {
    "Read": [*reading.COMMANDS, *conversations.COMMANDS],
    "Change": changing.COMMANDS,
    "Look after": [*status.COMMANDS, *upkeep.COMMANDS],
    "Connect": [*installing.COMMANDS, *hosts.COMMANDS, *merging.COMMANDS],
}

# The server words its advice for any client. These add how it is done here.
_HINTS = {
    "core-full": "Make room with `hme-ls archive TEXT`, or with `--demote TEXT` as you add.",
    "archive-full": "Make room with `hme-ls remove TEXT`, which keeps the text in history.",
    "secret": "If it is no real credential, add `--allow-secret`.",
}
_INTERRUPTED, _PIPE_CLOSED = 130, 141


def run(arguments: list[str]) -> int:
    try:
        code = _run(arguments)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        # Or Python would complain as it flushes on the way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _PIPE_CLOSED
    return code


def _run(arguments: list[str]) -> int:
    out, err = _open_output(sys.stdout), _open_output(sys.stderr)
    try:
        command, options = parse(arguments, SECTIONS)
        with Invocation(options, out, err) as invocation:
            return command.run(invocation) or 0
    except CallError as error:
        message, code = str(error), 1 if error.reason else 2
        if error.reason in _HINTS:
            message += f"\n{_HINTS[error.reason]}"
    except Failure as failure:
        message, code = str(failure), failure.code
    except BrokenPipeError:
        raise
    except (OSError, Refusal, InvalidParams) as error:
        message, code = str(error), 1
    first, *details = message.split("\n")
    err.line(("hme-ls: ", "bold red"), first)
    for detail in details:
        err.line(detail)
    return code


def _open_output(stream: TextIO) -> Output:
    is_terminal = stream.isatty() and os.environ.get("TERM") != "dumb"
    if isinstance(stream, io.TextIOWrapper):
        if stream.isatty():
            stream.reconfigure(errors="replace")
        else:  # On Windows a pipe would get the legacy code page, which lacks most characters.
            stream.reconfigure(encoding="utf-8", errors="replace", newline="\n")
    return Terminal(stream) if is_terminal else Output(stream)
