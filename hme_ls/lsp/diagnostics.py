"""A problem, as an editor is told of it."""

from functools import cache
from pathlib import Path

from lsprotocol import types

from hme_ls.engine.checks import Problem
from hme_ls.engine.stores.workspace import Workspace
from hme_ls.lsp.mapper import Mapper
from hme_ls.lsp.server import Server

_HERE = Path(__file__).absolute()
_IN_WHEEL, _IN_CHECKOUT = _HERE.with_suffix(".md"), _HERE.parents[2] / "docs" / "diagnostics.md"
_DOCS = _IN_WHEEL if _IN_WHEEL.exists() else _IN_CHECKOUT
_SEVERITIES = {
    "error": types.DiagnosticSeverity.Error,
    "warning": types.DiagnosticSeverity.Warning,
    "information": types.DiagnosticSeverity.Information,
}
_MOST_RELATED = 5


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
