"""LSP framing: cutting a byte stream into messages. It knows nothing of what they mean."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

MESSAGE_LIMIT = 32 << 20

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INTERNAL_ERROR = -32603
NOT_INITIALIZED = -32002
REQUEST_FAILED = -32803

# The daemon's last words on a connection, sent once all that it began has been answered.
# They are not JSON, so no message can be taken for one, and they never reach a client.
FINISHED = b"finished"  # The client sent `exit` or closed its input.
STOPPED = b"stopped"  # The user ran `hme-ls stop`.
REPLACED = b"replaced"  # Another daemon should take over.
FAREWELLS = (FINISHED, STOPPED, REPLACED)

CRASHING = "The hme-ls daemon keeps ending on this request. See ~/.hme-ls/errors.log."

_HEADER = b"Content-Length: %d\r\n\r\n"
_RESENT = b'{"resent":true,'
_CHUNK = 1 << 16
_PEEK = 1024  # How much of either end of an undecodable body is searched for its id.
_ABSURD = 1 << 30  # No client sends this much: the header is wrong, and no such body follows.
_ID = rb'"id"\s*:\s*(0|-?[1-9]\d{0,18}|"[ !#-\[\]-~]*")\s*'
_SIBLING = rb'"(?:jsonrpc|method)"\s*:\s*"[^"]*"\s*'


class BadMessage(Exception):
    """Input that cannot be served. `reply` answers it, and the stream remains usable."""

    def __init__(self, request_id: object, code: int, message: str, data: object = None) -> None:
        super().__init__(message)
        self.reply = error_reply(request_id, code, message, data)


def frame(body: bytes) -> bytes:
    return _HEADER % len(body) + body


def send(sendall: "Callable[[bytes], object]", body: bytes) -> None:
    """Send one message. A long one goes after its header, since a copy would take milliseconds."""
    if len(body) <= _CHUNK:
        sendall(frame(body))
    else:
        sendall(_HEADER % len(body))
        sendall(body)


def encode(**members: object) -> bytes:
    """A message made of plain values, for code that cannot afford to load msgspec."""
    import json

    return json.dumps({"jsonrpc": "2.0", **members}, separators=(",", ":")).encode()


def error_reply(request_id: object, code: int, message: str, data: object = None) -> bytes:
    error = {"code": code, "message": message}
    return encode(id=request_id, error=error if data is None else {**error, "data": data})


def resent(request: bytes) -> bytes:
    """Mark a request that a dead daemon may have carried out. The next decides if it is safe."""
    if request.startswith(_RESENT):
        return request
    return _RESENT + request.lstrip().removeprefix(b"{")


def salvage_id(body: bytes) -> object:
    """The id of a request that cannot be decoded, if it stands before or after the params."""
    import json
    import re

    leading = re.match(rb"\s*\{\s*(?:%b,\s*)*%b[,}]" % (_SIBLING, _ID), body[:_PEEK])
    match = leading or re.search(rb",\s*%b(?:,\s*%b)*\}\s*\Z" % (_ID, _SIBLING), body[-_PEEK:])
    return json.loads(match[1]) if match else None


class Reader:
    """Reads message bodies from `receive`, a blocking call that returns b"" at the end."""

    def __init__(self, receive: "Callable[[int], bytes]", *, limited: bool = True) -> None:
        self._receive = receive
        self._limited = limited
        self._buffer = bytearray()
        self._unwanted = 0  # What is still to come of a body that was refused.

    def read(self) -> bytes | None:
        """The next body, or None once the stream has ended or broken. Raises BadMessage."""
        try:
            self._skip(self._unwanted)
            self._unwanted = 0
            length = self._read_headers()
            if self._limited and length > MESSAGE_LIMIT:
                raise BadMessage(
                    self._abandon(length),
                    REQUEST_FAILED,
                    f"The message is over the limit of {MESSAGE_LIMIT >> 20} MiB. Send less.",
                    {"reason": "too-large"},
                )
            return self._take(length)
        except (EOFError, OSError):
            return None

    def has_ended(self) -> bool:
        """Buffer what has arrived, and tell whether that is all. `receive` must not block."""
        try:
            while True:
                self._fill()
        except (EOFError, OSError) as error:
            return not isinstance(error, BlockingIOError)

    def _read_headers(self) -> int:
        declared = b""
        started = False
        while (line := self._read_line()) or not started:
            started = bool(line)
            # Matching the end of the name finds the next message after stray bytes.
            name, _, value = line.rpartition(b":")
            if name.rstrip().lower().endswith(b"content-length"):
                declared = value.strip()
        if not declared.isdigit():
            raise BadMessage(None, PARSE_ERROR, "The message has no valid Content-Length header.")
        return int(declared.lstrip(b"0")[:20] or b"0")

    def _read_line(self) -> bytes:
        while (end := self._buffer.find(b"\n")) < 0:
            del self._buffer[:-_PEEK]  # An endless line must not fill the memory.
            self._fill()
        return self._take(end + 1).strip()

    def _abandon(self, length: int) -> object:
        """Give up on a body, reading only as far as its id, which is returned."""
        if length > _ABSURD:
            return salvage_id(bytes(self._buffer))
        if not self._buffer:
            self._fill()
        if (request_id := salvage_id(bytes(self._buffer[:_PEEK]))) is not None:
            self._unwanted = length
            return request_id
        head = self._take(_PEEK)
        self._skip(length - 2 * _PEEK)
        return salvage_id(head + self._take(_PEEK))

    def _take(self, count: int) -> bytes:
        parts = [bytes(self._buffer[:count])]
        del self._buffer[:count]
        # The rest of a long body, such as a whole file at each keystroke, is copied only once.
        while count := count - len(parts[-1]):
            parts.append(self._next_chunk(min(count, _CHUNK)))
        return b"".join(parts)

    def _skip(self, count: int) -> None:
        while count > 0:
            count -= len(self._take(min(count, _CHUNK)))

    def _fill(self) -> None:
        self._buffer += self._next_chunk(_CHUNK)

    def _next_chunk(self, size: int) -> bytes:
        if not (chunk := self._receive(size)):
            raise EOFError
        return chunk
