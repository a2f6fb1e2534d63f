"""What must not stay in a file: credentials, and the markers of an unfinished merge."""

from collections.abc import Iterator

from hme_ls.engine.checks.check import Check, Overview
from hme_ls.engine.checks.problem import File, Fix, Problem, ProblemKind
from hme_ls.engine.entries.spans import Span
from hme_ls.text import credentials
from hme_ls.text.document import Document, per_document
from hme_ls.text.markdown import CONFLICT_MARKER


def _may_hold_secret(text: str) -> bool:
    """A private key spans lines, and perhaps chunks, so its first line alone makes it suspect."""
    return "PRIVATE KEY" in text or bool(credentials.find(text))


def _find(file: File, overview: Overview) -> list[Problem]:
    return _in_text(file.document)


@per_document
def _in_text(document: Document) -> list[Problem]:
    return [*_secrets(document), *_conflicts(document)]


def _secrets(document: Document) -> Iterator[Problem]:
    if any(may for _, may in document.scanned(_may_hold_secret)):
        for secret in credentials.find(document.text):
            message = f"This looks like {secret.kind}. Revoke it, and note only where it is kept."
            span = Span.between(document, secret.start, secret.end)
            yield Problem(document.path, span, SECRET, message)


def _conflicts(document: Document) -> Iterator[Problem]:
    if (first := document.conflict_line) is not None:
        lines = document.lines
        closing = (n for n in range(first, len(lines)) if lines[n].startswith(">>>>>>>"))
        span = Span.of_lines(document, first, next(closing, first))
        message = "A merge conflict is unresolved here, so the agent gets both sides."
        yield Problem(document.path, span, MERGE_CONFLICT, message)


def _secret_fixes(file: File, problem: Problem) -> Iterator[Fix]:
    text = problem.span.replaced(file.document, credentials.MASK)
    yield Fix(f"Replace it with {credentials.MASK}", {file.path: text})


def _conflict_fixes(file: File, problem: Problem) -> Iterator[Fix]:
    first, last = problem.span.line, problem.span.end_line
    sides: dict[str, list[str]] = {"<": [], "|": [], "=": [], ">": []}
    to_come, side = "<|=>", sides["<"]
    for line in file.document.lines[first : last + 1]:
        # A second `=======` is text, such as the underline of a heading.
        if CONFLICT_MARKER.match(line) and line[0] in to_come:
            to_come, side = to_come.partition(line[0])[2], sides[line[0]]
        else:
            side.append(line.rstrip("\r\n"))
    ours, theirs = sides["<"], sides["="]
    choices = {"both sides": ours + theirs, "the first side": ours, "the second side": theirs}
    for title, kept in choices.items():
        yield Fix(f"Keep {title}", {file.path: file.document.spliced(first, last + 1, kept)})


SECRET = ProblemKind("secret", "error", "A credential is stored.", _secret_fixes)
MERGE_CONFLICT = ProblemKind("merge-conflict", "error", "A merge is unfinished.", _conflict_fixes)
CHECK = Check((SECRET, MERGE_CONFLICT), _find)
