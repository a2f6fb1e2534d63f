"""Whatever bytes arrive, each request is answered and the connection goes on."""

import asyncio
import contextlib
import io
import json
import random

import pytest

from hme_ls.server import messages, wire
from tests.support import RpcError, frame

ECHO = b'{"jsonrpc":"2.0","id":"x","method":"probe","params":%b}'
HEADERS = [
    b"Content-Length: %d\r\n\r\n",
    b"content-length:%d\r\n\r\n",
    b"Content-Length: %d\n\n",
    b"\r\nCONTENT-LENGTH :  0%d \r\n\r\n",
    b"Content-Type: application/json; charset=utf-8\r\nContent-Length: %d\r\nX: y\r\n\r\n",
    b'{"stray": "' + b"x" * 70_000 + b'"}Content-Length: %d\r\n\r\n',
]


async def test_header_variants(probed):
    body = ECHO % '{"a":"记忆"}'.encode()
    for header in HEADERS:
        assert await probed.exchange(header % len(body) + body, "x") == {"a": "记忆"}


async def test_params_and_surrogates(probed):
    for empty in (b"null", b"[]"):
        assert await probed.exchange(frame(ECHO % empty), "x") == {}
    assert await probed.request("probe") == {}
    assert await probed.request("probe", text="😀\ud83d") == {"text": "😀\ufffd"}
    assert await probed.request("probe", show="surrogate") == "a\ufffdb"


async def test_bad_messages(probed):
    for data, request_id, code in [
        (frame(b"{not json"), None, -32700),
        (frame(b""), None, -32700),
        (frame(ECHO % b"{'a'}"), "x", -32700),
        (frame(ECHO % b'{"a":NaN}'), "x", -32700),
        (frame(ECHO % b'{"a":"\xff"}'), "x", -32700),
        (frame(ECHO % (b"[" * 2_000_000 + b"]" * 2_000_000)), "x", -32700),
        (frame(b"[%b]" % (ECHO % b"{}")), None, -32600),
        (frame(b"7"), None, -32600),
        (frame({"id": 4}), 4, -32600),
        (frame({"id": 5, "method": 1}), 5, -32600),
        (frame({"id": None, "method": "probe"}), None, -32600),
        (frame({"id": [], "method": "probe"}), None, -32600),
        (b"Content-Length: -1\r\n\r\n", None, -32700),
        (b"Content-Type: text/plain\r\n\r\n", None, -32700),
        (b"Content-Length: 99999999999999\r\n\r\n", None, -32803),
    ]:
        with pytest.raises(RpcError) as caught:
            await probed.exchange(data, request_id)
        assert caught.value.code == code, data[:80]
        assert await probed.request("probe", still="here") == {"still": "here"}


async def test_a_message_over_the_limit(probed):
    params = {"text": "x" * wire.MESSAGE_LIMIT, "id": 0}
    data = frame({"id": "big", "method": "probe", "params": params})
    with pytest.raises(RpcError) as early:
        await probed.exchange(data[:200], "big")
    probed.send_raw(data[200:])
    with pytest.raises(RpcError) as late:
        await probed.exchange(frame({"method": "probe", "params": params, "id": "big"}), "big")
    assert early.value.reason == late.value.reason == "too-large"
    assert await probed.request("probe") == {}


async def test_requests_sent_before_the_end_of_input_are_answered(probed):
    answers = [probed.expect(f"n{n}") for n in range(200)]
    for n in range(200):
        probed.send_raw(frame({"id": f"n{n}", "method": "probe", "params": {"n": n}}))
    probed.send_raw(b"Content-Length: 50\r\n\r\n{")
    assert await probed.close() == 0
    assert await asyncio.gather(*answers) == [{"n": n} for n in range(200)]


def mutate(data, chance):
    data = bytearray(data)
    for _ in range(chance.randint(1, 5)):
        at = chance.randrange(len(data) + 1)
        pieces = [b"", b"\n", b"\r\n\r\n", b"9" * 12, b'"', b"[", b"\\ud800", chance.randbytes(2)]
        data[at : at + chance.randint(0, 6)] = chance.choice(pieces)
    return bytes(data)


def read_all(data, chunk_size):
    stream = io.BytesIO(data)
    reader = wire.Reader(lambda size: stream.read(min(size, chunk_size())))
    bodies = []
    while True:
        try:
            if (body := reader.read()) is None:
                return bodies
            bodies.append(body)
            messages.decode(body)
        except wire.BadMessage as bad:
            bodies.append(json.loads(bad.reply)["error"]["code"])


def test_fuzzed_streams_read_the_same_however_they_are_cut():
    chance = random.Random(1)
    for _ in range(3000):
        bodies = [ECHO % json.dumps([chance.random(), "é\n"]).encode() for _ in range(3)]
        data = b"".join(chance.choice(HEADERS[:-1]) % len(body) + body for body in bodies)
        assert read_all(data, lambda: chance.randint(1, 40)) == bodies
        damaged = mutate(data, chance)
        assert read_all(damaged, lambda: chance.randint(1, 40)) == read_all(damaged, lambda: 999)


async def test_fuzzed_bodies_never_reach_the_log(probed, home):
    chance = random.Random(2)
    for n in range(300):
        body = mutate(ECHO % b'{"a":[1,"two",{"b":null}]}', chance)
        try:
            message = messages.decode(body)
            answered, request_id = message.id is not None, message.id
        except wire.BadMessage as bad:
            answered, request_id = True, json.loads(bad.reply)["id"]
        if answered:
            with contextlib.suppress(RpcError):
                await probed.exchange(frame(body), request_id)
        else:
            probed.send_raw(frame(body))
        assert await probed.request("probe", n=n) == {"n": n}
    assert not (home / ".hme-ls" / "errors.log").exists()
