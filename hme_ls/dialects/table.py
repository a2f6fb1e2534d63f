"""Every dialect, by the name that a `Place` and an `Entry` give it."""

from hme_ls.dialects.contents import Contents
from hme_ls.dialects.hme import Hme
from hme_ls.dialects.layered.contents import Layered
from hme_ls.dialects.notes.contents import Notes
from hme_ls.model import Dialect, Entry, EntryType

DIALECTS: dict[Dialect, type[Contents]] = {
    "hme": Hme,
    "notes": Notes,
    "layered": Layered,
}


def is_other_layer(note: Entry, entry_type: EntryType | None) -> bool:
    """Whether `note` may share its name with a note of `entry_type`: a fact with a procedure."""
    return DIALECTS[note.dialect].has_layers and entry_type not in (None, note.entry_type)
