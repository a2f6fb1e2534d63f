"""The old versions in `.history/` of the `layered` dialect: Markdown at first, and later JSON."""

import os
import re
import uuid
from collections.abc import Collection
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec

from hme_ls.dialects.layered import meta_file
from hme_ls.dialects.layered.meta_file import Layer
from hme_ls.dialects.layered.note_text import RULE_MARKER
from hme_ls.model import Entry
from hme_ls.text import json_files
from hme_ls.text.document import Document
from hme_ls.text.lines import split_lines
from hme_ls.text.names import slug
from hme_ls.text.times import from_iso, to_iso

COUNTER_FILE = "sequence.json"
_FORMAT = "memory-snapshot-v2"
_RECORD_ENDING = ".meta.json"
_MARKDOWN_NAME = re.compile(r"(fact|sop)-(.+)-(\d{10,16})\.md")


class Version(NamedTuple):
    time: float
    layer: Layer
    key: str
    """For a procedure, the name of its file."""
    source: str
    """As its file would hold it."""
    record: meta_file.Record | None
    """Its part of the meta file at the time. Markdown versions have none."""


class _Snapshot(msgspec.Struct, rename="camel"):
    format: str
    kind: Layer
    key: str
    raw: str
    created_at: str = ""
    sequence: int = 0
    meta: dict[str, Any] | None = None


def read(document: Document) -> Version | None:
    """None for any other file."""
    if named := _MARKDOWN_NAME.fullmatch(os.path.basename(document.path)):
        time = int(named[3]) / 1000
        if named[1] == "sop":
            return Version(time, "sop", named[2], document.text, None)
        source = re.sub(r"\A# (.*\n)(?:\r?\n)?", r"## \1", document.text).rstrip("\r\n")
        return Version(time, "fact", named[2], source, None)
    with suppress(msgspec.DecodeError, RecursionError):
        kept = msgspec.json.decode(document.text, type=_Snapshot)
        is_file_name = kept.kind != "sop" or not re.search(r"[\\/\0]", kept.key)
        if kept.format == _FORMAT and is_file_name:
            # Within one millisecond, the sequence gives the order.
            time = from_iso(kept.created_at) + kept.sequence % 400 / 1e6
            above = {
                "sop": "",
                "fact": f"## {kept.key}\n",
                "rule": f"## {kept.key}\n{RULE_MARKER}\n",
            }
            return Version(time, kept.kind, kept.key, above[kept.kind] + kept.raw, kept.meta)
    return None


def without_records(
    document: Document, notes: Collection[tuple[Layer, str]], discarded: Collection[str]
) -> str | None:
    """A file's text without the records of these notes, which hold their evidence. None: delete it.

    The plugin keeps a Markdown version's record in a file beside it, and moves the records of
    notes that were deleted by hand to a list of orphans.
    """
    if document.path.endswith(_RECORD_ENDING):
        is_left_behind = document.path.removesuffix(_RECORD_ENDING) + ".md" in discarded
        return None if is_left_behind else document.text
    if os.path.basename(document.path).startswith("orphan-meta-"):
        with suppress(ValueError, KeyError, TypeError):
            listing = json_files.decode(document)
            kept = [one for one in listing["entries"] if (one["kind"], one["key"]) not in notes]
            if kept != listing["entries"]:
                return json_files.encode(listing | {"entries": kept}, document) if kept else None
    return document.text


def as_markdown(note: Entry, key: str, now: float) -> dict[str, str]:
    """The file that keeps a version, by its name."""
    text = note.source
    if note.entry_type == "fact":
        text, key = f"# {note.name}\n\n{_body(note)}\n", slug(key)
    return {f"{note.entry_type}-{key}-{round(now * 1000)}.md": text}


def as_json(
    note: Entry, layer: Layer, key: str, now: float, counter: Document | None
) -> dict[str, str]:
    """The file that keeps a version, and the counter's next text. Raises ValueError."""
    last = json_files.decode(counter).get("value")
    sequence = last + 1 if isinstance(last, int) else 1
    id = str(uuid.uuid5(uuid.NAMESPACE_OID, f"{note.id} {sequence} {now}"))
    snapshot = {
        "format": _FORMAT,
        "id": id,
        "kind": layer,
        "key": key,
        "title": note.name,
        "createdAt": to_iso(round(now, 3)),
        "sequence": sequence,
        "raw": note.source
        if note.entry_type == "sop"
        else _body(note).removeprefix(RULE_MARKER).strip(),
        "meta": meta_file.decode(note.meta),
    }
    counted = msgspec.json.encode({"value": sequence}).decode()
    return {f"{id}.json": json_files.encode(snapshot, None), COUNTER_FILE: counted}


def _body(fact: Entry) -> str:
    return "".join(split_lines(fact.source)[1:])
