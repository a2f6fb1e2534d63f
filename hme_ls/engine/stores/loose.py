"""Folders of notes that no source finds, and that are only checked."""

import os

from hme_ls.dialects.notes.contents import INDEX_NAME
from hme_ls.engine.stores.project import upwards
from hme_ls.model import Place
from hme_ls.storage import files, git


def loose_store(path: str, home: str) -> Place | None:
    """The folder named `memory`, with an index, that holds `path`: a store for diagnostics only."""
    for folder in upwards(path):
        if os.path.basename(folder) == "memory" and INDEX_NAME in files.names(folder):
            checkout = git.find_checkout(folder, home)
            return Place("notes", "project", folder, checkout.root if checkout else folder)
    return None
