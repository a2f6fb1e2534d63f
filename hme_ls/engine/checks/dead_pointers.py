"""Lines of an index that point to no note."""

from collections.abc import Iterator

from hme_ls.dialects.contents import stem
from hme_ls.engine.checks import wiki_links
from hme_ls.engine.checks.check import Check, Overview, on_note_names
from hme_ls.engine.checks.problem import File, Fix, Problem, ProblemKind, quoted, texts_of
from hme_ls.engine.entries import links, shortlists
from hme_ls.engine.entries.spans import Span
from hme_ls.text.markdown import Link, normal_target


def _find(file: File, overview: Overview) -> Iterator[Problem]:
    if file.path == file.contents.index:
        for link in links.dead_pointers(file.workspace, file.mount):
            message = f"This points to {quoted(link.target)}, which does not exist."
            yield Problem(file.path, Span.between(file.document, *link.span), DEAD_POINTER, message)


def _fixes(file: File, problem: Problem) -> Iterator[Fix]:
    contents, index, workspace = file.contents, file.document, file.workspace
    if contents.index_is_generated:
        draft = file.draft()
        shortlists.reindex(workspace, file.mount, draft)
        if file.path in draft.edits:
            yield Fix("Bring the index up to date", texts_of(draft), is_certain=True)
        return
    span = problem.span.offsets(index)
    link = next(link for link in index.file_links if link.span == span)
    yield from _redirections(file, link)
    number = problem.span.line
    line = index.lines[number]
    pointer = contents.pointer_on(line) if line.count("](") == 1 else None
    if pointer:
        yield Fix("Remove the pointer", {file.path: index.spliced(number, number + 1)})
    # With the note gone, its hook may be all that is left of it.
    if pointer is None or pointer.hook:
        text = problem.span.replaced(index, link.label)
        yield Fix("Remove the link and keep its text", {file.path: text})


def _redirections(file: File, link: Link) -> Iterator[Fix]:
    contents, index = file.contents, file.document
    name = stem(normal_target(link.target))
    yield from wiki_links.unfinished_rename(file, name)
    namesakes = contents.namesakes(name)
    for note in namesakes or wiki_links.suggestions(file, name):
        if note.live and note.id in contents.entries:
            target = Span.between(index, *link.target_span)
            texts = {file.path: target.replaced(index, contents.link_target(note))}
            has_moved = len(namesakes) == 1 and not note.pointer and stem(note.path) == name
            title = f"Point to {quoted(contents.relative(note.path))}"
            yield Fix(title, texts, is_certain=has_moved)


DEAD_POINTER = ProblemKind(
    "dead-pointer", "warning", "The index points to no file.", _fixes, is_repairable=True
)
CHECK = Check((DEAD_POINTER,), _find, depends_on=(on_note_names,))
