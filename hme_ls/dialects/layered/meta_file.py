"""memory-meta.json of the `layered` dialect: each note's provenance, and whether it is archived.

A note's record stays the JSON text that it was until it is needed, so a write decodes only one.
"""

from collections.abc import Iterator, Mapping
from itertools import compress
from operator import ne
from typing import Any, Literal

import msgspec

from hme_ls.model import CATEGORIES, Entry
from hme_ls.text import json_files
from hme_ls.text.document import Document
from hme_ls.text.times import from_iso, to_iso

Layer = Literal["fact", "sop", "rule"]
Record = dict[str, Any]
_Table = dict[str, msgspec.Raw]
_TABLES: dict[Layer, str] = {"fact": "facts", "sop": "sops", "rule": "rules"}
_SUCCESSOR_KEYS = ("promotedTo", "duplicateOf", "supersededBy", "replacedBy")
_ARCHIVE_KEYS = ("archivedAt", "archiveCategory", "archivedFrom", *_SUCCESSOR_KEYS)
_EMPTY = msgspec.Raw(b"{}")
_decode = msgspec.json.Decoder(float_hook=float).decode


class Meta:
    """One version of the file. Raises ValueError if it is corrupt."""

    def __init__(self, document: Document | None = None) -> None:
        self._document = document
        blank = {"facts": _EMPTY, "sops": _EMPTY}
        self._top: _Table = json_files.decode_as(document.text, _Table) if document else blank
        self._tables: dict[Layer, _Table] = {
            layer: json_files.decode_as(self._top.get(name, _EMPTY), _Table)
            for layer, name in _TABLES.items()
        }

    def get(self, layer: Layer, key: str) -> str:
        raw = self._tables[layer].get(key)
        return str(raw, "utf-8") if raw else ""

    def changed_since(self, old: "Meta") -> Iterator[tuple[Layer, str]]:
        for layer, table in self._tables.items():
            before = old._tables[layer]
            differing = compress(table, map(ne, table.values(), map(before.get, table)))
            for key in (*differing, *(before.keys() - table.keys())):
                yield layer, key

    def text_with(self, layer: Layer, records: Mapping[str, Record | None]) -> str:
        """The file with some records set or, for None, removed."""
        table: dict[str, object] = {**self._tables[layer], **records}
        for key in (key for key, record in records.items() if record is None):
            del table[key]
        return json_files.encode({**self._top, _TABLES[layer]: table}, self._document)


def decode(raw: str) -> Record:
    record = _decode(raw) if raw else None
    return record if isinstance(record, dict) else {}


def entry_fields(raw: str) -> dict[str, Any]:
    """What a record says about its note. A value of the wrong type counts as missing."""
    record = decode(raw)
    is_archived, category = bool(record.get("archived")), record.get("archiveCategory")
    return {
        "tier": "archive" if is_archived else "note",
        "category": (category if category in CATEGORIES else "facts") if is_archived else None,
        "description": _text(record.get("description")),
        "evidence": _text(record.get("evidence")),
        "related": _items(record.get("related"), str),
        "session": _text(record.get("sourceSession")) or None,
        "events": _items(record.get("sourceSeqs"), int),
        "created": from_iso(record.get("createdAt")),
        "updated": from_iso(record.get("updatedAt")),
        "successor": _successor(record) if is_archived else "",
        "meta": raw,
    }


def with_provenance(old: Mapping[str, Any], note: Entry) -> Record:
    record = {
        **old,
        "sourceSession": note.session,
        "sourceSeqs": note.events,
        "evidence": note.evidence,
        "createdAt": to_iso(note.created) if note.created else None,
        "updatedAt": to_iso(note.updated) if note.updated else None,
    }
    optional = {"related": note.related, "description": note.description}
    return record | {key: value for key, value in optional.items() if value or key in old}


def revived(raw: str) -> Record:
    """A record without the marks of the archive."""
    kept = {key: value for key, value in decode(raw).items() if key not in _ARCHIVE_KEYS}
    return kept | {"archived": False}


def _successor(record: Record) -> str:
    """What took an archived note's place: a name or, from later versions, an object with a key."""
    found = next(filter(None, map(record.get, _SUCCESSOR_KEYS)), "")
    return _text(found.get("key") if isinstance(found, dict) else found)


def _text(value: object) -> str:
    return value if isinstance(value, str) else ""


def _items(value: object, kind: type) -> tuple[Any, ...]:
    return tuple(item for item in value if type(item) is kind) if isinstance(value, list) else ()
