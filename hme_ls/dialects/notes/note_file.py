"""A note's own file in the `notes` dialect: frontmatter, and the text below it."""

import re
from collections.abc import Mapping
from typing import Any

from hme_ls.dialects.contents import stem
from hme_ls.model import CATEGORIES, Entry
from hme_ls.text import frontmatter
from hme_ls.text.document import Document
from hme_ls.text.frontmatter import Frontmatter
from hme_ls.text.lines import one_line
from hme_ls.text.names import composed, type_prefix
from hme_ls.text.times import from_iso, to_iso

_BASIC_KEYS = {"name", "description", "metadata", "type"}
_SUCCESSOR_KEYS = ("promotedTo", "duplicateOf", "supersededBy")
_ARCHIVE_KEYS = ("archived", "archiveCategory", "unlisted", *_SUCCESSOR_KEYS)
_PROVENANCE_KEYS = ("sourceSession", "sourceSeqs", "createdAt", "updatedAt")
_CREATED_KEYS = ("createdAt", "created", "created_at", "date")
_UPDATED_KEYS = ("updatedAt", "modified", "updated", "updated_at", "last_updated", "lastUpdated")
_DATED_NAME = re.compile(r"\d{4}-\d\d-\d\d")
_TITLE = re.compile(r"#[ \t]+([^\n]{1,200})$", re.MULTILINE)

_READ_ELSEWHERE = ("metadata", "entry_type", "evidence", "related", "originSessionId", "node_type")
_NO_NEW_WORDS = re.compile(
    r"^[ \t]*(?:(?:name|description):[^#\n]*|type: *(?:project|user)\s*?"
    rf"|(?:{'|'.join(_READ_ELSEWHERE + _ARCHIVE_KEYS + _PROVENANCE_KEYS)}|modified):(?! *\{{).*)\n",
    re.MULTILINE,
)
"""Lines of frontmatter that are bookkeeping, or that an entry's other fields already hold."""
_SUMMARY_KEYS = ("tags", "summary", "keywords")


def entry_fields(document: Document) -> dict[str, Any]:
    head, text = frontmatter.split(document.text)
    file, values = stem(document.path), head.flattened()
    texts = {key: value.strip() for key, value in values.items() if isinstance(value, str)}
    heading = _TITLE.match(text)
    aliases = [texts.get("title"), heading and heading[1]]
    fields: dict[str, Any] = {
        "tier": "note",
        "name": composed(one_line(head.text("name")) or file),
        "description": one_line(head.text("description")),
        "kind": texts.get("type", "").lower() or type_prefix(file),
        "text": text,
        "path": document.path,
        "source": document.text,
        "bom": document.bom,
    }
    if day := _DATED_NAME.match(file):
        fields["created"] = from_iso(day[0])
    if not values.keys() <= _BASIC_KEYS:
        aliases += head.texts("aliases")
        fields |= _provenance(head, texts) | _dates(texts) | _archive_marks(texts)
    fields["aliases"] = tuple(composed(one_line(alias)) for alias in aliases if alias)
    return fields


def _provenance(head: Frontmatter, texts: Mapping[str, str]) -> dict[str, Any]:
    entry_type = texts.get("entry_type")
    return {
        "entry_type": entry_type if entry_type in ("fact", "sop") else None,
        "evidence": texts.get("evidence", ""),
        "related": head.texts("related"),
        "session": texts.get("sourceSession") or None,
        "events": tuple(int(n) for n in head.texts("sourceSeqs") if n.isdecimal() and len(n) < 16),
    }


def _dates(texts: Mapping[str, str]) -> dict[str, Any]:
    """Each program keeps its own key up to date, so the earliest and the latest date count."""
    dates = {}
    for field, keys, choose in (("created", _CREATED_KEYS, min), ("updated", _UPDATED_KEYS, max)):
        if times := [time for key in texts.keys() & keys if (time := from_iso(texts[key]))]:
            dates[field] = choose(times)
    return dates


def _archive_marks(texts: Mapping[str, str]) -> dict[str, Any]:
    if texts.get("archived", "").lower() != "true":
        return {}
    category = texts.get("archiveCategory")
    return {
        "tier": "archive",
        "category": category if category in CATEGORIES else "facts",
        "successor": next(filter(None, map(texts.get, _SUCCESSOR_KEYS)), ""),
    }


def other_words(note: Entry) -> tuple[str, str]:
    """The rest of a note's frontmatter: the keys that sum it up, and all others."""
    summary, rest, key = list[str](), list[str](), ""
    for line in _NO_NEW_WORDS.sub("", frontmatter.source(note.source)).splitlines():
        key = line.partition(":")[0].strip() if ":" in line else key
        (summary if key in _SUMMARY_KEYS else rest).append(line)
    return "\n".join(summary), "\n".join(rest)


def created(new: Entry, kind: str) -> str:
    """The file for a new note."""
    brought, text = _brought(new.text)
    top = {"name": new.name, "description": new.description}
    document = Document("", f"{frontmatter.render(top, {'type': kind} | _metadata(new))}\n{text}\n")
    return _merged(document, brought).text


def replaced(document: Document, old: Entry, new: Entry) -> str:
    """The file of `old` with what `new` says. Keys that are not ours stay as they are."""
    brought, text = _brought(new.text)
    top = {"description": new.description} if new.description != old.description else {}
    was = _metadata(old)
    changed = {key: value for key, value in _metadata(new).items() if value != was[key]}
    document = _merged(Document("", frontmatter.edited(document, top, changed)), brought)
    start = document.position(frontmatter.read(document.text).body_offset)[0]
    filled = [n for n in range(start, len(document.lines)) if not document.lines[n].isspace()]
    body = (filled[0], filled[-1] + 1) if filled else (len(document.lines),) * 2
    return document.spliced(*body, [text])


def revived(note: Document) -> str:
    """A note's text without the marks of the archive."""
    head = frontmatter.read(note.text)
    if head.get("archived") is None:
        return note.text
    top = {"archived": None} if "archived" in head.fields else {}
    return frontmatter.edited(note, top, dict.fromkeys(_ARCHIVE_KEYS))


def _brought(content: str) -> tuple[Frontmatter, str]:
    """The frontmatter that new content starts with, if text follows it, and that text."""
    head, text = frontmatter.split(content)
    return (head, text) if head.fields and text else (Frontmatter({}), content)


def _merged(document: Document, brought: Frontmatter) -> Document:
    """The note with the keys of `brought`. They cannot rename, redate or archive it."""
    if not brought.fields:
        return document
    own = frontmatter.read(document.text)
    nested = brought.fields.get("metadata")
    top: dict[str, object] = {}
    metadata: dict[str, object] = {}
    for key, value in brought.flattened().items():
        is_ours = key in ("name", "metadata", *_ARCHIVE_KEYS, *_PROVENANCE_KEYS)
        is_set = key in ("description", "evidence") and own.text(key)
        if is_ours or is_set or value == own.get(key) or not re.fullmatch(r"\w[\w -]*", key):
            continue
        is_nested = own.get(key) is not None or (isinstance(nested, Mapping) and key in nested)
        (metadata if is_nested and key not in own.fields else top)[key] = frontmatter.as_read(value)
    return Document("", frontmatter.edited(document, top, metadata))


def _metadata(note: Entry) -> dict[str, object]:
    return {
        "entry_type": note.entry_type,
        "evidence": note.evidence or None,
        "related": note.related or None,
        "sourceSession": note.session,
        "sourceSeqs": note.events or None,
        "createdAt": to_iso(note.created) if note.created else None,
        "updatedAt": to_iso(note.updated) if note.updated else None,
    }
