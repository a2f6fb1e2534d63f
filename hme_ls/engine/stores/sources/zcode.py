"""ZCode's buckets, which dsh-hirame shares: one for each workspace, named after its path."""

import hashlib
import os
import re
from collections.abc import Iterator

from hme_ls.engine.stores.sources.surroundings import FoundStore, Surroundings
from hme_ls.model import Place


def bucket_name(folder: str) -> str:
    key = folder.lower() if os.name == "nt" else folder
    slug = re.sub(r"[^a-z0-9._-]+", "-", os.path.basename(folder).lower()).strip("-")[:48]
    return f"{slug or 'project'}-{hashlib.sha256(os.fsencode(key)).hexdigest()[:16]}"


def buckets(surroundings: Surroundings) -> Iterator[FoundStore]:
    zcode = os.path.join(surroundings.home, ".zcode")
    if not surroundings.path_cache.is_folder(zcode):
        return

    def name(path: str) -> list[str]:
        return [os.path.join(zcode, "cli", "memories", "projects", bucket_name(path), "memory")]

    own, anothers = surroundings.named_folders("zcode", name)
    new = [folder for folder in name(surroundings.project.main_root) if folder not in anothers]
    for folder in own or new:
        why = "the project's ZCode bucket, since ~/.zcode exists"
        yield FoundStore(Place("notes", "project", folder), why, "notes")
    for folder in anothers:
        why = "the ZCode bucket of an earlier project at this path"
        yield FoundStore(Place("notes", "project", folder), why, is_doubtful=True)
