"""Completion: notes and their headings after `[[`, the project's files, and frontmatter."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple, get_args

from lsprotocol import types

from hme_ls.dialects.contents import stem
from hme_ls.engine.checks import File
from hme_ls.engine.citations import cited_files
from hme_ls.engine.entries import links, lookup, spans
from hme_ls.engine.entries.spans import Span
from hme_ls.lsp.markup import brief
from hme_ls.lsp.server import Server, feature
from hme_ls.model import Category, EntryType
from hme_ls.text import frontmatter
from hme_ls.text.names import fold_name

_MOST_ITEMS = 200
_LOOK_BACK = 500
_IN_LINK = re.compile(r"\[\[(?:(?P<note>[^\[\]|#]+)#)?(?P<typed>[^\[\]|#]*)\Z")
_REST_OF_NAME = re.compile(r"[^\[\]|#\r\n]*(?:\]\]|(?P<goes_on>(?=[|#][^\[\]\r\n]*\]\])))")
"""To the end of the link or, if it goes on with a heading or a label, to the end of its name."""
_IN_PATH = re.compile(r"(?:(?<![^\s(])`|(?<![^\s(])(?=[\w.@-]+/))(?P<typed>[\w./@-]*)\Z")
"""After an opening backtick, or in a word with a slash."""
_IN_KEY = re.compile(r"(?P<indent> *)(?P<typed>\w*)")
_IN_VALUE = re.compile(r" *(?P<key>\w+): +(?:\[(?:[^\[\]]*,)? *)?(?P<typed>[^,\[\]]*)")
_TOP_KEYS = {
    "name": "What links call this note",
    "description": "One line that says what it holds",
    "metadata": "Its type, evidence and related notes",
}
_METADATA_KEYS = {
    "type": "user, feedback, project or reference",
    "evidence": "How this is known",
    "related": "The names of other notes",
}
_VALUES: dict[str, Iterable[str]] = {
    "type": ("user", "feedback", "project", "reference"),
    "archiveCategory": get_args(Category),
    "entry_type": get_args(EntryType),
}
_Kind = types.CompletionItemKind
_FILTERED = _Kind.File, _Kind.Folder
"""We filter these, more leniently than an editor would: `deploy_s` also finds `deploy-steps`."""


class _Choice(NamedTuple):
    label: str
    text: str
    kind: _Kind
    detail: str | None = None


@feature(
    types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(trigger_characters=["[", "#", "/"])
)
def complete(ls: Server, params: types.CompletionParams) -> types.CompletionList | None:
    if (page := ls.page(params.text_document.uri)) is None:
        return None
    file, (line, column, _, _) = page.file, page.mapper.span(params.position)
    text = "".join(file.document.lines[line : line + 1])
    before, end = text[max(column - _LOOK_BACK, 0) : column], column
    if found := _IN_LINK.search(before):
        # Closing brackets are written anew, so that the cursor lands after them.
        rest = _REST_OF_NAME.match(text, column)
        end = rest.end() if rest else column
        closing = "" if rest and rest["goes_on"] is not None else "]]"
        named = _headings(file, found["note"]) if found["note"] else _notes(file, found["typed"])
        choices: Iterable[_Choice] = (c._replace(text=c.text + closing) for c in named)
    elif not _is_in_frontmatter(file, line):
        if (found := _IN_PATH.search(before)) is None:
            return None
        choices = _paths(file, found["typed"])
    elif found := _IN_KEY.fullmatch(before):
        choices = _keys(file, is_nested=bool(found["indent"]))
    elif found := _IN_VALUE.fullmatch(before):
        values = _values(file, found["key"], found["typed"])
        choices = (choice._replace(text=frontmatter.scalar(choice.text)) for choice in values)
    else:
        return None
    replaced = page.mapper.range(Span(line, column - len(found["typed"]), line, end))
    items = [
        types.CompletionItem(
            label=choice.label,
            kind=choice.kind,
            detail=choice.detail,
            filter_text=found["typed"] if choice.kind in _FILTERED else None,
            sort_text=f"{place:03}",
            text_edit=types.TextEdit(range=replaced, new_text=choice.text),
        )
        for place, choice in enumerate(islice(choices, _MOST_ITEMS))
    ]
    return types.CompletionList(is_incomplete=True, items=items)


def _paths(file: File, typed: str) -> Iterator[_Choice]:
    if file.mount.place.scope == "project":
        for path in cited_files.completions(file.workspace, typed, _MOST_ITEMS):
            yield _Choice(path, path, _Kind.Folder if path.endswith("/") else _Kind.File)


def _notes(file: File, typed: str) -> Iterator[_Choice]:
    """The notes whose names hold the typed letters in order, likeliest first."""
    from rapidfuzz.distance import LCSseq

    typed = fold_name(typed)
    notes = [
        (not name.startswith(typed), typed not in name, not note.live, name, note.id)
        for note in file.workspace.entries()
        if note.name and LCSseq.similarity(typed, name := fold_name(note.name)) == len(typed)
    ]
    for note in filter(None, (file.workspace.get(id) for *_, id in sorted(notes))):
        if link := links.spelling_for(file.workspace, file.mount, note):
            about = brief(note.description or note.text, 100)
            yield _Choice(link, link, _Kind.File, about if note.live else f"Archived: {about}")


def _headings(file: File, name: str) -> Iterator[_Choice]:
    for note in lookup.resolve(file.workspace, name, file.mount)[:1]:
        for _, _, title in spans.headings_of(file.workspace.mount_of(note).contents, note):
            if not re.search(r"[\[\]|]", title):
                yield _Choice(title, title, _Kind.Reference)


def _is_in_frontmatter(file: File, line: int) -> bool:
    """Also while the block is still open, which it is when someone starts a note."""
    rules = [n for n, text in enumerate(file.document.lines[:line]) if text.rstrip() == "---"]
    return file.contents.has_frontmatter(file.path) and rules == [0]


def _keys(file: File, *, is_nested: bool) -> Iterator[_Choice]:
    for key, detail in (_METADATA_KEYS if is_nested else _TOP_KEYS).items():
        if not any(line.lstrip().startswith(f"{key}:") for line in file.document.lines[:30]):
            yield _Choice(key, f"{key}: ", _Kind.Property, detail)


def _values(file: File, key: str, typed: str) -> Iterable[_Choice]:
    if key == "related":
        return _notes(file, typed)
    values = [stem(file.path)] if key == "name" else _VALUES.get(key, ())
    return [_Choice(value, value, _Kind.EnumMember) for value in values]
