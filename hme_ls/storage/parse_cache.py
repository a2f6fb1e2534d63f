"""A large store's parsed contents, kept between runs together with the stamps of its files."""

import os
from collections.abc import Mapping
from functools import cache

import msgspec

from hme_ls import dialects, text
from hme_ls.dialects.contents import Contents
from hme_ls.dialects.saved_parse import absolute, relative
from hme_ls.storage import files
from hme_ls.storage.derived import Derived
from hme_ls.text.names import digest

WORTH_SAVING = 1000
"""Fewer files than this are parsed in about the time that it takes to load them."""

_Stamps = dict[str, files.Stamp]
_NAME = "contents"


class _Cache(msgspec.Struct, array_like=True):
    key: str
    stamps: _Stamps
    parse: msgspec.Raw


def save(
    folder: Derived, contents: Contents, stamps: Mapping[str, files.Stamp], last_purge: bytes
) -> None:
    """A file that changed a moment ago could change again under the same stamp, so it gets none."""
    if parse := contents.saved_parse():
        root = contents.place.root
        known = ((relative(root, path), stamps.get(path)) for path in contents.documents)
        trusted: _Stamps = {
            path: s if s and files.is_settled(s) else files.STALE for path, s in known
        }
        # The last field follows as a part of its own, since copying it would hold up other threads.
        start = _Cache(_key(contents), trusted, msgspec.Raw(b""))
        folder.write(_NAME, msgspec.msgpack.encode(start), parse, last_purge=last_purge)


def load(folder: Derived, draft: Contents) -> _Stamps:
    """Fill an empty draft from the cache, if that is whole, and give the stamps of its files."""
    try:
        cached = msgspec.msgpack.decode(folder.read(_NAME) or b"", type=_Cache)
        if cached.key != _key(draft):
            return {}
        draft.load_parse(cached.parse)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return {}
    return {absolute(draft.place.root, path): stamp for path, stamp in cached.stamps.items()}


def _key(contents: Contents) -> str:
    fixed = [relative(contents.place.root, path) for path in contents.fixed_files]
    return digest(repr((_parsers(), contents.tag, contents.place.scope, fixed)))


@cache
def _parsers() -> list[files.Stamp]:
    """Any other build of the parsers may read the same files differently."""
    walks = (os.walk(package.__path__[0]) for package in (dialects, text))
    paths = (os.path.join(top, name) for walk in walks for top, _, names in walk for name in names)
    return [files.stamp(path) for path in sorted(paths) if path.endswith(".py")]
