"""A problem as an editor is told of it, whether we push it or the editor pulls it."""

import threading
from functools import cache
from pathlib import Path
from typing import NamedTuple, get_args

from lsprotocol import types

from hme_ls.engine.checks import Level, Problem, check_setup
from hme_ls.engine.stores.workspace import Workspace
from hme_ls.lsp.mapper import Mapper
from hme_ls.lsp.server import Pulled, Server, feature

_HERE = Path(__file__).absolute()
_IN_WHEEL, _IN_CHECKOUT = _HERE.with_suffix(".md"), _HERE.parents[2] / "docs" / "diagnostics.md"
_DOCS = _IN_WHEEL if _IN_WHEEL.exists() else _IN_CHECKOUT
_SEVERITIES = {
    "error": types.DiagnosticSeverity.Error,
    "warning": types.DiagnosticSeverity.Warning,
    "information": types.DiagnosticSeverity.Information,
}
_MOST_RELATED = 5
_MOST_IN_A_FILE = 1000
_PULL = types.DiagnosticOptions(inter_file_dependencies=True, workspace_diagnostics=False)


class _Pushed(NamedTuple):
    uri: str
    found: list[types.Diagnostic]


class Sender:
    """Tells the editor of each change to a file's diagnostics, and of none twice."""

    def __init__(self, ls: Server) -> None:
        self._ls = ls
        self._pushed: dict[str, _Pushed] = {}
        self._lock = threading.Lock()
        """Guards `_pushed`, and keeps the messages in its order."""

    def marked_files(self) -> list[str]:
        with self._lock:
            return list(self._pushed)

    def is_marked(self, path: str) -> bool:
        return path in self._pushed or path in self._ls.pulled

    def send(
        self, path: str, mapper: Mapper, found: list[types.Diagnostic], *, is_typed: bool
    ) -> None:
        """A buffer that `is_typed` in gets an answer even if it is the same as before."""
        ls = self._ls
        with self._lock:
            buffer = ls.buffers.get(path)
            if not is_typed and buffer and buffer.version != mapper.version:
                return  # The newer text is about to be checked.
            if (pulled := ls.pulled.get(path)) is None:
                self._push(path, mapper, found, always=is_typed)
                return
            self._push(path, mapper, [], always=False)
            # For a newer version, the editor pulls by itself.
            is_news = pulled.version == mapper.version and pulled.found != found
            if is_news and ls.supports("workspace.diagnostics.refresh_support"):
                ls.workspace_diagnostic_refresh(None)

    def _push(
        self, path: str, mapper: Mapper, found: list[types.Diagnostic], *, always: bool
    ) -> None:
        last = self._pushed.pop(path, _Pushed(mapper.uri, []))
        if found:
            self._pushed[path] = _Pushed(mapper.uri, found)
        if last.uri != mapper.uri:  # The file was opened or closed under another of its paths.
            self._publish(last.uri, [], None)
        if always or last != (mapper.uri, found):
            self._publish(mapper.uri, found, mapper.version)

    def _publish(self, uri: str, found: list[types.Diagnostic], version: int | None) -> None:
        if self._ls.supports("text_document.publish_diagnostics"):
            params = types.PublishDiagnosticsParams(uri=uri, diagnostics=found, version=version)
            self._ls.text_document_publish_diagnostics(params)


@feature(types.TEXT_DOCUMENT_DIAGNOSTIC, _PULL)
def pull(ls: Server, params: types.DocumentDiagnosticParams) -> types.DocumentDiagnosticReport:
    """From the first pull until it is closed, an open file's diagnostics are not pushed."""
    path, found = ls.path(params.text_document.uri), []
    if path and (view := ls.views.of(path)):
        setup = [problem for problem in check_setup(view.refresh()) if problem.path == path]
        shown = view.shown(ls.buffers)
        problems = setup + view.checker.check(shown, path)
        mapper = ls.mapper(shown, path)
        found = diagnostics(ls, shown, mapper, problems)
        if path in ls.buffers:
            ls.pulled[path] = Pulled(mapper.version, found)
            ls.changed(path)  # To take back what was pushed, and in case this is already old.
    return types.RelatedFullDocumentDiagnosticReport(items=found)


def diagnostics(
    ls: Server, workspace: Workspace, mapper: Mapper, problems: list[Problem]
) -> list[types.Diagnostic]:
    """Where there are too many, the gravest."""
    if len(problems) > _MOST_IN_A_FILE:
        problems = sorted(problems, key=lambda problem: get_args(Level).index(problem.level))
    return [diagnostic(ls, workspace, mapper, problem) for problem in problems[:_MOST_IN_A_FILE]]


def diagnostic(
    ls: Server, workspace: Workspace, mapper: Mapper, problem: Problem
) -> types.Diagnostic:
    related = [
        types.DiagnosticRelatedInformation(
            location=ls.location(workspace, entry), message=f"The {entry.scope} {entry.tier} entry"
        )
        for entry in problem.entries[:_MOST_RELATED]
    ]
    return types.Diagnostic(
        range=mapper.range(problem.span),
        message=problem.message,
        severity=_SEVERITIES[problem.level],
        code=problem.code,
        code_description=types.CodeDescription(href=_docs_entry(problem.code)),
        source="hme-ls",
        related_information=related or None,
    )


@cache
def _docs_entry(code: str) -> str:
    """An editor opens the page as text, where it finds a line but no heading."""
    line = _DOCS.read_text(encoding="utf-8").splitlines().index(f"## {code}") + 1
    return f"{_DOCS.as_uri()}#L{line}-{code}"
