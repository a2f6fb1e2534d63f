"""Details that will soon be false: a process id, a temporary path, a relative date.

A lesson may talk about all three, so only a plain statement of one counts.
"""

import re
from collections.abc import Iterator
from itertools import islice

from hme_ls.engine.checks.check import Check, Overview
from hme_ls.engine.checks.problem import File, Problem, ProblemKind
from hme_ls.engine.entries import spans
from hme_ls.engine.entries.spans import Span

_FLAGS = re.ASCII | re.IGNORECASE
_PERIOD = r"(?:week|month|(?:mon|tues|wednes|thurs|fri|satur|sun)day)"
_TEMPORARY = r"(?<![\w./~-])(?:(?:/private)?(?:/var)?/tmp|/var/folders)/"
_PATH = r"[\w./-]{0,200}\w(?![\w./-]{0,200}[<{$*])"
_DETAILS = (
    (
        "A process id means nothing after a restart.",
        ("pid", "process id", "进程"),
        r"(?P<it>(?:\b(?:pid|process id)|进程号|进程 ?id)(?: is| was|是|为|：|[:=])? ?\d{3,7}\b)",
    ),
    (
        "A temporary path will not last.",
        ("/tmp/", "/var/folders/"),
        r"(?:\b(?:is|are|now|lives?|saved|stored|kept|left) (?:at|in|to|under) |在 ?"
        rf"|(?={_TEMPORARY}(?:tmp[\w.]{{6}}|[\w./-]{{0,100}}?\d[a-z]{{0,3}}\d)))"
        rf"(?P<it>{_TEMPORARY}{_PATH})",
    ),
    (
        "A relative date will be wrong when this is read. Write the date.",
        ("yesterday", "tomorrow", "last ", "next ", "this ", " ago", "天", "周"),
        r"(?P<it>(?<!the )(?<![\w/-])(?:yesterday|tomorrow|this (?:morning|afternoon)"
        rf"|(?:last|next) {_PERIOD}|(?:\d+|two|three) (?:days|weeks) ago)(?![\w'’/-])"
        r"|昨天|(?<![说证表声])明天|(?<![以之线加])[上下]周(?![期围边]))",
    ),
)
_PATTERNS = [(advice, hints, re.compile(source, _FLAGS)) for advice, hints, source in _DETAILS]
_NO_STATEMENT = re.compile(
    r"^\s*[>#]|\btoday\W+(?:and |or )?yesterday"
    r"|\b(?:evidence|why|never|always|avoid|don['’]t|do not|if|when|whenever|e\.g|example"
    r"|such as|like|instead|every|each|defaults?|cron|daily|nightly|weekly|monthly)\b"
    r"|\b20\d\d[-/年]|证据|不要|避免|如果|例如|比如|每|默认|[同环]比|\bsocket\b|\.sock\b",
    _FLAGS,
)
_QUOTATION = re.compile(r'"[^"]*"|“[^”]*”|「[^」]*」|«[^»]*»|(?<!\w)\'[^\']*\'(?!\w)')
_BLOCK_END = re.compile(r"\n\s*(?:\n|[-*+#|] |\d+[.)] )|§\s*\n")
_DATED_FILE = re.compile(r"20\d\d[-_]\d\d[-_]\d\d[^/\\]*\Z")
_CONTEXT = 600
_MOST_IN_A_FILE = 1000


def _scan(text: str) -> list[tuple[str, int, int]]:
    """The advice for each detail that is plainly stated, and where that starts and ends."""
    text = text.replace("\N{NO-BREAK SPACE}", " ")
    lowered = text.lower()
    return [
        (advice, *match.span("it"))
        for advice, hints, pattern in _PATTERNS
        if any(map(lowered.__contains__, hints))
        for match in pattern.finditer(text)
        if _is_statement(text, *match.span("it"))
    ]


def _find(file: File, overview: Overview) -> Iterator[Problem]:
    # A daily log is an account of its day, and its name says which.
    if file.contents.is_data(file.path) or _DATED_FILE.search(file.path):
        return
    document = file.document
    found = {at + a: (at + b, what) for at, hits in document.scanned(_scan) for what, a, b in hits}
    for start in spans.in_prose(file.contents, file.path, islice(found, _MOST_IN_A_FILE)):
        end, advice = found[start]
        span = Span.between(document, start, end)
        entry = spans.entry_on(file.contents, file.path, span.line)
        if entry and entry.live:
            yield Problem(file.path, span, VOLATILE, advice)


def _is_statement(text: str, start: int, end: int) -> bool:
    """Whether the text is neither quoted nor advice. A quotation may wrap over several lines."""
    before = _BLOCK_END.split(text[max(start - _CONTEXT, 0) : start])[-1]
    after = text[start:end] + _BLOCK_END.split(text[end : end + _CONTEXT])[0]
    is_quoted = any(q.start() < len(before) < q.end() for q in _QUOTATION.finditer(before + after))
    line = before.rpartition("\n")[2] + after.partition("\n")[0]
    return not is_quoted and not _NO_STATEMENT.search(line)


VOLATILE = ProblemKind("volatile", "information", "A detail will soon be false.")
CHECK = Check((VOLATILE,), _find)
