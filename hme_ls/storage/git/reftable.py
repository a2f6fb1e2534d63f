"""Looking up one ref in git's reftable format, as https://git-scm.com/docs/reftable describes it.

libgit2 has no reader for it. dulwich's misreads long names, tables of several blocks and linked
worktrees, and writes to the repository that it opens.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO

from hme_ls.storage import files

TABLE_LIST = os.path.join("reftable", "tables.list")
STAND_IN_HEAD = "ref: refs/heads/.invalid"
"""What the file HEAD holds when the real one is in a table."""
_DELETED, _PEELED, _SYMBOLIC = 0, 2, 3


def read_ref(git_folder: str, name: str) -> str | None:
    """The ref as a loose file would spell it: a commit id, or `ref: refs/heads/main`."""
    wanted = os.fsencode(name)
    with suppress(OSError, files.Unreadable, IndexError):
        listing = files.read(os.path.join(git_folder, TABLE_LIST))
        newest_first = reversed(listing.text.split() if listing else [])
        for table in newest_first:
            path = os.path.join(git_folder, "reftable", os.path.basename(table))
            if not os.path.isfile(path):
                return None
            with open(path, "rb") as file:
                records = _records(file.read())
            found, value = next((r for r in records if r[0] >= wanted), (b"", None))
            if found == wanted:
                return value
    return None


def _records(table: bytes) -> Iterator[tuple[bytes, str | None]]:
    """Each ref's name and value, in the order of their names. A deleted ref's value is None."""
    header_size = 24 if table[4] == 1 else 28
    id_size = 32 if table[24:header_size] == b"s256" else 20
    block_start, position = 0, header_size  # The first block's length includes the file's header.
    while table[position : position + 1] == b"r":
        block_end = block_start + int.from_bytes(table[position + 1 : position + 4])
        restarts = int.from_bytes(table[block_end - 2 : block_end])
        yield from _block_records(table[position + 4 : block_end - 2 - 3 * restarts], id_size)
        position = max(block_end, position + 4)
        while table[position] == 0:  # Padding.
            position += 1
        block_start = position


def _block_records(block: bytes, id_size: int) -> Iterator[tuple[bytes, str | None]]:
    stream, name = BytesIO(block), b""
    while stream.tell() < len(block):
        shared = _number(stream)
        length, kind = divmod(_number(stream), 8)
        name = name[:shared] + stream.read(length)
        _number(stream)  # When it was written.
        if kind == _DELETED:
            yield name, None
        elif kind == _SYMBOLIC:
            yield name, "ref: " + os.fsdecode(stream.read(_number(stream)))
        else:
            ids = stream.read(id_size * 2 if kind == _PEELED else id_size)
            yield name, ids[:id_size].hex()


def _number(stream: BytesIO) -> int:
    """Seven bits to a byte, highest first. Raises IndexError if it is cut short or too long."""
    value = -1
    for _ in range(8):
        byte = stream.read(1)[0]
        value = (value + 1) << 7 | byte & 0x7F
        if byte < 0x80:
            return value
    raise IndexError("the number does not end")
