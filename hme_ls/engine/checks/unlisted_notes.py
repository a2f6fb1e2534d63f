"""Notes that neither their index nor any other file mentions."""

from collections.abc import Iterator

from msgspec.structs import replace

from hme_ls.engine.checks.check import Check, Overview, Transition, on_mentions, on_note_names
from hme_ls.engine.checks.problem import File, Fix, Problem, ProblemKind, texts_of
from hme_ls.engine.entries import spans
from hme_ls.engine.stores.workspace import Workspace
from hme_ls.text.credentials import mask

_QUICKLY_READ = 100
"""So many files can be searched for a mention without waiting for the overview."""


def without_pointer(workspace: Workspace) -> set[str]:
    """The files of the notes that may be unlisted."""
    return {
        note.path
        for mount in workspace
        if not mount.contents.index_is_generated
        for note in mount.contents.entries.values()
        if note.name is not None and not note.pointer
    }


def _find(file: File, overview: Overview) -> Iterator[Problem]:
    workspace = file.workspace
    is_small = sum(len(mount.contents.documents) for mount in workspace) <= _QUICKLY_READ
    if file.contents.has_frontmatter(file.path) and (overview.may_read_all or is_small):
        for note in file.entries:
            if overview.backlinks.is_unlisted(workspace, note):
                message = "No index or note mentions this note, so only `recall` finds it."
                yield Problem(file.path, spans.heading(file.contents, note), UNLISTED, message)


def _fixes(file: File, problem: Problem) -> Iterator[Fix]:
    """Never certain: the index is always loaded, and the note may have been left out on purpose."""
    note, draft = file.entries[0], file.draft()
    draft.list_note(replace(note, description=mask(note.description), text=mask(note.text)))
    yield Fix("Add its pointer to the index", texts_of(draft))


def _on_having_an_index(change: Transition) -> set[str]:
    had, has = (
        {
            mount.contents.index
            for mount in state
            if mount.contents.index in mount.contents.documents
        }
        for state in (change.before, change.after)
    )
    return without_pointer(change.after) if had != has else set()


UNLISTED = ProblemKind("unlisted-note", "information", "Nothing mentions a note.", _fixes)
CHECK = Check((UNLISTED,), _find, depends_on=(on_mentions, on_note_names, _on_having_an_index))
