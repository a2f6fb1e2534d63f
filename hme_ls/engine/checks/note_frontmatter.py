"""Frontmatter that other readers will not take as it was meant."""

import re
from collections.abc import Iterator

from hme_ls.engine.checks.check import Check, Overview, on_note_names
from hme_ls.engine.checks.problem import File, Fix, Problem, ProblemKind, quoted
from hme_ls.engine.entries import spans
from hme_ls.engine.entries.spans import Span
from hme_ls.text import frontmatter
from hme_ls.text.document import Document, per_document
from hme_ls.text.names import fold_spacing

_COMMENT = re.compile(r"(?:\S[ \t]+|[ \t](?=#\S))(#[^\r\n]*)")
"""What YAML takes for a comment, except `# words` on a line of their own, which are one."""
_KEY = re.compile(r"[a-z][\w-]*")
_NOT_PLAIN = tuple("\"'|>[{")


def _find(file: File, overview: Overview) -> Iterator[Problem]:
    if file.contents.has_frontmatter(file.path):
        yield from _in_text(file.document)
        yield from _shared_name(file)


@per_document
def _in_text(document: Document) -> list[Problem]:
    return list(_misread(document))


def _misread(document: Document) -> Iterator[Problem]:
    head = frontmatter.read(document.text)
    if head.error:
        line, cause = head.error
        message = f"The frontmatter is not valid YAML: {cause}."
        span = Span.of_lines(document, _culprit(document, line))
        yield Problem(document.path, span, FRONTMATTER, message)
    elif "#" in document.text[: head.body_offset]:
        for key, span, _ in _cut_values(document):
            message = f"YAML takes this for a comment, so `{key}` ends before it."
            yield Problem(document.path, span, FRONTMATTER, message)


def _shared_name(file: File) -> Iterator[Problem]:
    for note in file.entries:
        others = file.contents.namesakes(note.name or "")
        rivals = [n for n in others if n.name == note.name and n.live and n.id != note.id]
        if rivals and note.live and "name" in frontmatter.fields(file.document):
            message = f"Another note has the name {quoted(note.name or '')} too."
            span = spans.heading(file.contents, note)
            yield Problem(file.path, span, FRONTMATTER, message, tuple(rivals))


def _fixes(file: File, problem: Problem) -> Iterator[Fix]:
    document = file.document
    if problem.entries:
        own = file.contents.stem(file.entries[0]) or ""
        if not any(note.name == own for note in file.contents.namesakes(own)):
            text = frontmatter.edited(document, {"name": own})
            yield Fix(f"Name it {quoted(own)}, after its file", {file.path: text})
    elif frontmatter.read(document.text).error:
        text = _requoted(document)
        if not frontmatter.read(text).error:
            yield Fix("Quote the value", {file.path: text}, is_certain=_is_surely_yaml(document))
    else:
        for key, span, whole in _cut_values(document):
            if span == problem.span:
                # `#12` is surely part of the text. `# why` may really be a comment.
                is_text = not document.lines[span.line][span.column + 1 :][:1].isspace()
                text = frontmatter.edited(document, {key: whole})
                yield Fix("Quote the value", {file.path: text}, is_certain=is_text)


def _is_surely_yaml(document: Document) -> bool:
    """Whether the block has a note's keys and no prose, as in a log between two `---` rules."""
    fields = frontmatter.fields(document)
    lines = [line for field in fields.values() for line in document.lines[field.start : field.stop]]
    unindented = [line for line in lines if not line.startswith((" ", "\t", "\r", "\n", "- "))]
    are_keys = len(unindented) == len(fields) and all(map(_KEY.fullmatch, fields))
    return are_keys and not fields.keys().isdisjoint(("name", "description", "title"))


def _cut_values(document: Document) -> Iterator[tuple[str, Span, str]]:
    """Each value that a `#` cuts short: its key, the part that is lost, and the whole value."""
    for key, field in frontmatter.fields(document).items():
        start = document.line_starts[field.start] + field.value_column
        end = document.line_starts[field.stop]
        value = fold_spacing(document.text[start:end])
        is_plain = key in ("name", "description") and not value.startswith(_NOT_PLAIN)
        if is_plain and (comment := _COMMENT.search(document.text, start - 2, end)):
            yield key, Span.between(document, *comment.span(1)), value


def _requoted(document: Document) -> str:
    """The text with each invalid value quoted, so that it says what we already read it as."""
    head = frontmatter.read(document.text)
    top: dict[str, object] = {}
    metadata: dict[str, object] = {}
    for key, field in frontmatter.fields(document).items():
        lines, value = document.lines[field.start : field.stop], head.fields.get(key)
        if isinstance(value, str) and _is_invalid("".join(lines)):
            top[key] = value
        elif key == "metadata" and isinstance(value, dict):
            invalid = {line.partition(":")[0].strip() for line in lines[1:] if _is_invalid(line)}
            metadata = {k: v for k, v in value.items() if k in invalid and isinstance(v, str)}
    return frontmatter.edited(document, top, metadata)


def _culprit(document: Document, line: int) -> int:
    """The line of the key at fault. YAML reports an open quote only later, at `line`."""
    for start, stop, _ in frontmatter.fields(document).values():
        if stop <= line and _is_invalid("".join(document.lines[start:stop])):
            return start
    return line


def _is_invalid(source: str) -> bool:
    return frontmatter.read(f"---\n{source}---\n").error is not None


FRONTMATTER = ProblemKind(
    "frontmatter",
    "warning",
    "A note's YAML does not say what was meant.",
    _fixes,
    is_repairable=True,
)
CHECK = Check((FRONTMATTER,), _find, depends_on=(on_note_names,))
