"""maintenance-report.json of the `layered` dialect: what the last upkeep did and found."""

from collections.abc import Collection, Mapping

from hme_ls.dialects.contents import Pairs
from hme_ls.model import Entry
from hme_ls.text import json_files
from hme_ls.text.document import Document
from hme_ls.text.times import to_iso


def render(
    old: Document | None,
    now: float,
    entries: Mapping[str, Entry],
    shown_ids: Collection[str],
    archived: Pairs,
    similar: Pairs,
) -> str:
    """The report on the store that holds `entries`. Keys of `old` that are not ours stay."""
    live = [note for note in entries.values() if note.live]
    totals: dict[str, int] = {}
    compress: dict[str, int] = {}
    for name, entry_type in (("facts", "fact"), ("sops", "sop")):
        layer = [note for note in live if note.entry_type == entry_type]
        totals[name], kept = len(layer), sum(note.id in shown_ids for note in layer)
        compress |= {
            f"{name}_kept": kept,
            f"total_{name}": len(layer),
            f"{name}_hidden": len(layer) - kept,
        }
    removed = [
        f"{older.entry_type}:{older.name} -> duplicate of {newer.name}"
        for older, newer, _ in archived
        if older.id in entries
    ]
    mergeable = [
        {"a": older.name, "b": newer.name, "similarity": round(similarity, 2)}
        for older, newer, similarity in similar
        if older.id in entries and newer.id in entries
    ]
    report = {
        "runAt": to_iso(now),
        "dedupe": {"removed": removed, "merged": []},
        "compress": compress | {"compressed": any(note.id not in shown_ids for note in live)},
        "stats": totals | {"archived": len(entries) - len(live)},
        "mergeCandidates": mergeable,
    }
    return json_files.encode({**json_files.decode(old), **report}, old)
