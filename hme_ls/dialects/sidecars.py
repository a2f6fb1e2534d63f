"""The JSON files beside memory: their layout survives a rewrite, and so do unknown keys."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import msgspec

from hme_ls.dialects.document import Document
from hme_ls.dialects.text import from_iso, to_iso
from hme_ls.model import Use


def decode(document: Document | None) -> dict[str, Any]:
    """The object in a file; empty if there is no file. Raises ValueError if it is corrupt."""
    return decode_as(document.text, dict[str, Any]) if document else {}


def decode_as(json: str | msgspec.Raw, shape: Any) -> dict[str, Any]:
    try:
        decoded: dict[str, Any] = msgspec.json.decode(json, type=shape)
    except (msgspec.DecodeError, RecursionError) as error:
        raise ValueError(f"it is corrupt ({error})") from None
    return decoded


def encode(value: object, like: Document | None, *, final_newline: bool = False) -> str:
    """JSON indented by two, with the line ends of the file that it replaces."""
    text = msgspec.json.format(msgspec.json.encode(value), indent=2).decode()
    if like.text.endswith("\n") if like else final_newline:
        text += "\n"
    return text.replace("\n", like.newline) if like and like.newline != "\n" else text


class UsageFormat(NamedTuple):
    """How one dialect's usage file spells a `Use`."""

    count_key: str
    last_key: str
    iso: bool

    def decode(self, value: object) -> Use:
        if not isinstance(value, Mapping):
            return Use(_number(value))
        last = value.get(self.last_key)
        seconds = from_iso(last) if self.iso else _number(last) / 1000
        return Use(_number(value.get(self.count_key)), seconds)

    def encode(self, use: Use, old: object) -> dict[str, Any]:
        last = to_iso(use.last) if self.iso else int(use.last * 1000)
        kept = old if isinstance(old, Mapping) else {}
        return {**kept, self.count_key: use.count, self.last_key: last}


HME_USAGE = UsageFormat("uses", "lastUsed", iso=False)
LAYERED_USAGE = UsageFormat("count", "lastAt", iso=True)


def _number(value: object) -> float:
    return value if isinstance(value, int | float) and 0 <= value < math.ldexp(1, 62) else 0
