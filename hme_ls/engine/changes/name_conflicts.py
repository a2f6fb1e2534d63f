"""Putting an entry into a store without overwriting or repeating one that is there."""

from hme_ls.dialects.contents import Contents, NameMatch
from hme_ls.dialects.table import is_other_layer
from hme_ls.engine.changes.transaction import Transaction
from hme_ls.engine.stores.workspace import Mount
from hme_ls.errors import Refusal
from hme_ls.model import Entry
from hme_ls.text import frontmatter
from hme_ls.text.names import fold_name, slug


def existing_copy(transaction: Transaction, mount: Mount, new: Entry) -> Entry | None:
    """The entry in `mount`'s scope that already says this. Its name with other text is refused."""
    if new.name is None:
        return transaction.draft(mount).find_twin(new)
    namesakes = [
        note
        for other in transaction.workspace
        if other.place.scope == mount.place.scope and other.place.policy == "own"
        for note in called(other.contents, new.name)
        if (note.live or other.store is mount.store) and not is_other_layer(note, new.entry_type)
    ]
    _, body = frontmatter.split(new.text)
    same = next((note for note in namesakes if note.text == body), None)
    if namesakes and same is None:
        raise name_taken(namesakes[0])
    return same


def called(contents: Contents, name: str) -> list[Entry]:
    """The notes that have this name, or a file of this name, under any spelling.

    A file's name does not count if it is only what another name came out as: `C` is free
    although the note `C++` lies in `c.md`.
    """
    return [
        note
        for match, note in contents.matches(name)
        if match <= NameMatch.FOLDED
        and (fold_name(name) == fold_name(note.name or "") or slug(name) != slug(note.name or ""))
    ]


def name_taken(note: Entry) -> Refusal:
    state = "" if note.live else "archived "
    return Refusal(
        "name-taken",
        f'The {state}{note.scope} note "{note.name}" ({note.path}) already has this name. '
        "Replace that note, or choose another name.",
        id=note.id,
    )
