"""Reading and rewriting the JSON files beside memory, so that their layout survives."""

from typing import Any

import msgspec

from hme_ls.text.document import Document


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
