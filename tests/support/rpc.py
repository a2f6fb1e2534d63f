"""A strict JSON-RPC client for a real process. It shares no code with the server.

Bad framing, a malformed or unasked-for response and a traceback all fail the test.
"""

import asyncio
import contextlib
import itertools
import json
import re

TIMEOUT = 30


class RpcError(Exception):
    def __init__(self, code, message, data=None):
        super().__init__(f"{code}: {message}")
        self.code, self.message, self.data = code, message, data
        self.reason = data.get("reason") if isinstance(data, dict) else None


def frame(body):
    """The bytes for a message, given as a dict or as its body."""
    if not isinstance(body, bytes):
        body = json.dumps({"jsonrpc": "2.0", **body}).encode()
    return b"Content-Length: %d\r\n\r\n%b" % (len(body), body)


class RpcClient:
    def __init__(self, process):
        self.process = process
        self.initialize_result = None
        self.notifications = []  # Those not yet waited for, and the server's requests.
        self.handlers = {}  # Method to a function of params; other server requests get null.
        self._ids = itertools.count(1)
        self._waiting = {}
        self._arrived = asyncio.Event()
        self._reading = asyncio.create_task(self._read())

    @classmethod
    async def spawn(cls, command, **options):
        pipe = asyncio.subprocess.PIPE
        process = await asyncio.create_subprocess_exec(*command, stdin=pipe, stdout=pipe, **options)
        return cls(process)

    async def request(self, method, params=None, /, **fields):
        """The result, or RpcError. Params are a value, keywords, or both."""
        request_id = next(self._ids)
        return await self.exchange(
            frame({"id": request_id, **_call(method, params, fields)}), request_id
        )

    def notify(self, method, params=None, /, **fields):
        self.send_raw(frame(_call(method, params, fields)))

    def send_raw(self, data):
        self.process.stdin.write(data)

    async def exchange(self, data, request_id=None):
        """Send raw bytes, and wait for the response that has this id."""
        answer = self.expect(request_id)
        self.send_raw(data)
        return await self._until(answer, TIMEOUT)

    def expect(self, request_id):
        """A future for the next response that has this id."""
        answer = asyncio.get_running_loop().create_future()
        self._waiting.setdefault(request_id, []).append(answer)
        return answer

    async def notification(self, method, where=lambda params: True, timeout=TIMEOUT):
        """Take the params of the oldest matching notification, waiting for one if need be."""

        async def take():
            while True:
                for message in self.notifications:
                    if message["method"] == method and where(message.get("params")):
                        self.notifications.remove(message)
                        return message.get("params")
                self._arrived.clear()
                await self._arrived.wait()

        return await self._until(asyncio.ensure_future(take()), timeout)

    async def close(self):
        """Close the server's input, and return its exit code."""
        self.process.stdin.close()
        try:
            await asyncio.wait_for(self._reading, TIMEOUT)
            return await asyncio.wait_for(self.process.wait(), TIMEOUT)
        finally:
            if self.process.returncode is None:
                with contextlib.suppress(ProcessLookupError):
                    self.process.kill()

    async def _until(self, future, timeout):
        await asyncio.wait([future, self._reading], timeout=timeout, return_when="FIRST_COMPLETED")
        if future.done():
            return future.result()
        future.cancel()
        if self._reading.done():
            self._reading.result()
            raise ConnectionError("the server closed its output")
        raise TimeoutError(f"nothing came within {timeout} s; unread: {self.notifications[-5:]}")

    async def _read(self):
        output = self.process.stdout
        while header := await output.readline():
            length = re.fullmatch(rb"Content-Length: (\d+)\r\n", header)
            assert length, f"not a header: {header!r}"
            assert await output.readline() == b"\r\n"
            self._receive(json.loads((await output.readexactly(int(length[1]))).decode()))

    def _receive(self, message):
        assert message["jsonrpc"] == "2.0"
        if "method" in message:
            if "id" in message:
                handler = self.handlers.get(message["method"], lambda params: None)
                result = handler(message.get("params"))
                self.send_raw(frame({"id": message["id"], "result": result}))
            self.notifications.append(message)
            self._arrived.set()
            return
        assert ("result" in message) != ("error" in message), message
        assert "Traceback (most recent" not in str(message.get("error")), message
        assert self._waiting.get(message["id"]), f"nobody asked for {message}"
        answer = self._waiting[message["id"]].pop(0)
        if answer.cancelled():
            return
        if "error" in message:
            answer.set_exception(RpcError(**message["error"]))
        else:
            answer.set_result(message["result"])


def _call(method, params, fields):
    if fields:
        params = {**(params or {}), **fields}
    return {"method": method} if params is None else {"method": method, "params": params}
