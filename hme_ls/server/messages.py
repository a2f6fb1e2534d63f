"""JSON-RPC envelopes: a body becomes a message, and a result or a notification a body."""

import json
from typing import Any

import msgspec

from hme_ls.server.wire import INVALID_REQUEST, PARSE_ERROR, BadMessage, salvage_id

_NO_PARAMS = msgspec.Raw(b"{}")


class Message(msgspec.Struct, frozen=True):
    """A request, a notification (no id) or a response (no method), with its payload undecoded."""

    id: int | str = None  # type: ignore[assignment]  # May be absent, but not null.
    method: str | None = None
    params: msgspec.Raw = _NO_PARAMS
    result: msgspec.Raw = msgspec.Raw()
    error: msgspec.Raw = msgspec.Raw()
    resent: bool = False
    """An earlier daemon died, and may have carried this request out."""


_decode = msgspec.json.Decoder(Message).decode


def decode(body: bytes) -> Message:
    """Raises BadMessage. Params that are absent, null or Neovim's `[]` come out as `{}`."""
    try:
        try:
            message = _decode(body)
        except msgspec.ValidationError:
            raise
        except msgspec.DecodeError:
            message = _decode(_mend(json.loads(body.decode())))
        # msgspec does not check the parts that it leaves raw. A whole file is checked by `as_dict`.
        if message.method != "textDocument/didChange":
            body.decode()
    except UnicodeDecodeError:
        raise BadMessage(salvage_id(body), PARSE_ERROR, "The message is not UTF-8.") from None
    except RecursionError:
        raise BadMessage(salvage_id(body), PARSE_ERROR, "The JSON is nested too deeply.") from None
    except msgspec.ValidationError as error:
        cause = f"Send one JSON-RPC object per message, and no batches: {error}."
        raise BadMessage(salvage_id(body), INVALID_REQUEST, cause) from None
    except ValueError as error:
        raise BadMessage(salvage_id(body), PARSE_ERROR, f"Invalid JSON: {error}.") from None
    if message.method is None and not (message.result or message.error):
        raise BadMessage(message.id, INVALID_REQUEST, "The message has no `method`.")
    if len(message.params) <= 4 and bytes(message.params) in (b"null", b"[]"):
        return msgspec.structs.replace(message, params=_NO_PARAMS)
    return message


def as_dict(message: Message) -> dict[str, Any]:
    """The whole message, decoded, as pygls takes it."""
    members: dict[str, Any] = {"jsonrpc": "2.0"}
    if message.id is not None:
        members["id"] = message.id
    try:
        if message.method is not None:
            members |= {"method": message.method, "params": msgspec.json.decode(message.params)}
        elif message.result:
            members["result"] = msgspec.json.decode(message.result)
        else:
            members["error"] = msgspec.json.decode(message.error)
    except (UnicodeDecodeError, msgspec.DecodeError) as error:
        raise BadMessage(message.id, PARSE_ERROR, f"Invalid JSON: {error}.") from None
    return members


def encode(**members: object) -> bytes:
    message = {"jsonrpc": "2.0", **members}
    try:
        return msgspec.json.encode(message)
    except UnicodeEncodeError:
        return _mend(msgspec.to_builtins(message))


def _mend(value: object) -> bytes:
    """JSON with U+FFFD for each lone surrogate, which msgspec neither reads nor writes.

    They come from JavaScript strings cut inside an emoji, and from file names that are not UTF-8.
    """
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").encode()
