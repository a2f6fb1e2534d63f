"""Putting an entry into a store without overwriting or repeating one that is there."""

from hme_ls.dialects.contents import Contents
from hme_ls.dialects.hme import Hme
from hme_ls.engine.changes.transaction import Transaction
from hme_ls.engine.stores.workspace import Mount
from hme_ls.errors import Refusal
from hme_ls.model import Entry
from hme_ls.text.names import slug


def twin(transaction: Transaction, mount: Mount, new: Entry) -> Entry | None:
    """The entry in `mount`'s scope that already says this. Its name with other text is refused."""
    if new.name is None:
        draft = transaction.draft(mount)
        return draft.find_twin(new) if isinstance(draft, Hme) else None
    namesakes = [
        note
        for other in transaction.workspace
        if other.place.scope == mount.place.scope
        for note in other.contents.namesakes(new.name)
        if _answers_to(other.contents, note, new.name)
        and (note.live or other.store is mount.store)
        and not is_other_layer(note, new)
    ]
    same = next((note for note in namesakes if note.text == new.text), None)
    if namesakes and same is None:
        raise name_taken(namesakes[0])
    return same


def name_taken(note: Entry) -> Refusal:
    state = "" if note.live else "archived "
    return Refusal(
        "name-taken",
        f'The {state}{note.scope} note "{note.name}" ({note.path}) already has this name. '
        "Replace that note, or choose another name.",
        id=note.id,
    )


def _answers_to(contents: Contents, note: Entry, name: str) -> bool:
    """Links also use a file's name, unless that is only what the note's own name came out as."""
    return name == note.name or (
        name == contents.stem(note) and slug(name) != slug(note.name or "")
    )


def is_other_layer(note: Entry, new: Entry) -> bool:
    """A layered store can hold a fact and a procedure under one topic."""
    return note.dialect == "layered" and new.entry_type not in (None, note.entry_type)
