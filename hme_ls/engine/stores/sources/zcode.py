"""ZCode's buckets, which dsh-hirame shares: one for each workspace, named after its path."""

import hashlib
import os
import re
from collections.abc import Iterator

from hme_ls.engine.stores.sources.survey import Found, Survey
from hme_ls.model import Place


def bucket_name(folder: str) -> str:
    key = folder.lower() if os.name == "nt" else folder
    slug = re.sub(r"[^a-z0-9._-]+", "-", os.path.basename(folder).lower()).strip("-")[:48]
    return f"{slug or 'project'}-{hashlib.sha256(os.fsencode(key)).hexdigest()[:16]}"


def buckets(survey: Survey) -> Iterator[Found]:
    zcode = os.path.join(survey.home, ".zcode")
    if not survey.path_cache.is_folder(zcode):
        return

    def name(path: str) -> list[str]:
        return [os.path.join(zcode, "cli", "memories", "projects", bucket_name(path), "memory")]

    own, anothers = survey.named_folders("zcode", name)
    new = [folder for folder in name(survey.project.main_root) if folder not in anothers]
    for folder in own or new:
        why = "the project's ZCode bucket, since ~/.zcode exists"
        yield Found(Place("notes", "project", folder), why, "notes")
    for folder in anothers:
        why = "the ZCode bucket of an earlier project at this path"
        yield Found(Place("notes", "project", folder), why, is_doubtful=True)
