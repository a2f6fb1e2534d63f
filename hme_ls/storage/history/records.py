"""The lines of a history file. docs/history.md describes the format.

No line holds an absolute path or the store's key, so the file stays true wherever it is moved.
"""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple, cast

import msgspec
import xxhash

from hme_ls.model import Action, Author, Entry

_SLICE = 1 << 20


class WriteTime(NamedTuple):
    """When an entry got its present text."""

    time: float
    how: Literal["written", "edited", "seen"]
    """We wrote it then, another program edited it then, or it was merely there by then."""


class Start(msgspec.Struct, tag="start"):
    """The first line. A rewritten file has another `id`, which tells readers to start again."""

    id: str


class Text(msgspec.Struct, tag="text", omit_defaults=True):
    """A text, stored once."""

    digest: str
    pieces: list[str | tuple[int, int]]
    """Each is new text, or the start and end of a stretch of `base`."""
    base: str = ""
    """The digest of an earlier text."""


class Version(msgspec.Struct, omit_defaults=True):
    """An entry whose id has lost its tag, whose path is relative, and whose texts are apart."""

    entry: Entry
    source: str
    """The digest of the entry's source."""
    text: tuple[int, int] | str
    """Where in the source the entry's text is, or else the digest of that text."""
    position: int = 0
    """Its place in the `before` or `after` of the whole change, which may span stores."""


class Step(msgspec.Struct, tag="change", omit_defaults=True):
    """This store's part of a change. A later line with the same `id` takes its place."""

    id: str
    sequence: int
    at: float
    action: Action
    author: Author
    before: list[Version]
    after: list[Version]
    elsewhere: tuple[str, ...] = ()
    """The tags of the other stores that the change concerns."""
    is_planned: bool = False
    """Logged before the files were changed. The next `Outcome` says whether they were."""


class Outcome(msgspec.Struct, tag="outcome"):
    """Settles every planned change above it."""

    abandoned: list[str]


class Seen(msgspec.Struct, tag="seen"):
    """What an entry's file was last seen to hold. Without a version, the entry is gone."""

    id: str
    fingerprint: str
    wording: str
    written: WriteTime
    version: Version | None


class SeenFile(msgspec.Struct, tag="file", frozen=True):
    """What a core, an archive or an index was seen to hold. Without a frame, the file is gone."""

    path: str
    sequence: int
    """In one order with those of the changes."""
    fingerprint: str = ""
    frame: str = ""
    """The digest of its frame."""
    mode: int = 0


Record = Start | Text | Step | Outcome | Seen | SeenFile


# The same lines without their bulk, which are much quicker to read.


class TextHead(msgspec.Struct, tag="text", gc=False):
    digest: str


class EntryHead(msgspec.Struct, gc=False):
    id: str
    name: str | None = None


class VersionHead(msgspec.Struct, gc=False):
    entry: EntryHead


class StepHead(msgspec.Struct, tag="change", gc=False):
    id: str
    sequence: int
    at: float
    action: Action
    author: Author
    before: list[VersionHead]
    after: list[VersionHead]
    is_planned: bool = False


class SeenHead(msgspec.Struct, tag="seen", gc=False):
    id: str
    fingerprint: str
    wording: str
    written: WriteTime


Head = Start | TextHead | StepHead | Outcome | SeenHead | SeenFile

decode = msgspec.json.Decoder(Record).decode
decode_head = msgspec.json.Decoder(Head).decode


def encode(records: Iterable[Record]) -> Iterator[bytes]:
    """Each line starts with its line break, so one that a crash cut short spoils no other."""
    for record in records:
        if isinstance(record, Text) and not record.base:
            yield from _encode_whole_text(record)
        else:
            yield b"\n" + msgspec.json.encode(record)


def _encode_whole_text(line: Text) -> Iterator[bytes]:
    """In slices, as encoding a text of 32 MiB at once would take three times its memory."""
    [text] = cast(list[str], line.pieces)
    yield b"\n" + msgspec.json.encode(Text(line.digest, [text[:_SLICE]])).removesuffix(b"]}")
    for start in range(_SLICE, len(text), _SLICE):
        yield b"," + msgspec.json.encode(text[start : start + _SLICE])
    yield b"]}"


def digest(text: str) -> str:
    return xxhash.xxh3_128_hexdigest(text.encode())


def fingerprint(entry: Entry, bom: str, mode: int) -> str:
    """Differs between two versions of an entry unless only its line number has changed."""
    others = (entry.tier, entry.pointer, entry.hooks, entry.meta, entry.category or "")
    hasher = xxhash.xxh3_64(entry.source.encode())
    hasher.update("\0".join(("", *others, *entry.context, bom, str(mode))).encode())
    return hasher.hexdigest()


def wording(entry: Entry) -> str:
    """Differs between two versions of an entry if its text does. A fact's id already says that."""
    return "" if entry.name is None else xxhash.xxh3_64_hexdigest(entry.text.encode())
