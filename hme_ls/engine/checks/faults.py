"""Problems that are not in any entry: files that cannot be read, and settings that mean nothing."""

import re
from collections.abc import Container, Iterator
from contextlib import suppress

from hme_ls.engine.checks.problem import Problem, ProblemKind, quoted
from hme_ls.engine.entries.spans import Span
from hme_ls.engine.stores.workspace import Workspace
from hme_ls.storage import files
from hme_ls.text.document import Document

UNREADABLE = ProblemKind("unreadable", "error", "A file cannot be read.")
UNKNOWN_SETTING = ProblemKind("unknown-setting", "warning", "A setting has no meaning.")
KINDS = UNREADABLE, UNKNOWN_SETTING

_LINE = re.compile(r"\bline (\d+)")


def find(workspace: Workspace, codes: Container[str]) -> Iterator[Problem]:
    """`codes` are those that `disabledDiagnostics` may name."""
    for path, cause in workspace.faults().items():
        named = _LINE.search(cause)
        line = max(int(named[1]) - 1, 0) if named else 0
        message = f"This cannot be read, and is left as it is: {cause}."
        yield Problem(path, Span(line, 0, line, 0), UNREADABLE, message)
    notices = [(notice.split("`")[1], notice) for notice in workspace.notices] + [
        (code, f"`disabledDiagnostics` names {quoted(code)}, which is no diagnostic.")
        for code in workspace.settings.disabled_diagnostics
        if code not in codes
    ]
    config = Document(workspace.state.path("config.toml"))
    with suppress(files.Unreadable):
        config = (files.read(config.path) if notices else None) or config
    for word, notice in dict.fromkeys(notices):
        found = re.search(rf"^[^#\n]*?(?<![\w-])({re.escape(word)})(?![\w-])", config.text, re.M)
        span = Span.between(config, *found.span(1)) if found else Span()
        origin = "" if found else " It comes from the client's options."
        yield Problem(config.path, span, UNKNOWN_SETTING, notice + origin)
