"""A scripted model on loopback, which keeps every request that DSH sends it."""

import json
import threading
import time
import uuid
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Json = dict[str, Any]

PRESSURE = 900_000
"""A reply that reports this many input tokens makes the host compact before the next step."""


@dataclass(frozen=True)
class Reply:
    """One scripted model response. A non-empty `error` is sent as HTTP 400 instead."""

    text: str = ""
    calls: tuple[tuple[str, Json], ...] = ()
    input_tokens: int = 10
    error: str = ""


def say(text: str) -> Reply:
    """A final answer."""
    return Reply(text=text)


def call(tool: str, /, **arguments: Any) -> Reply:
    """One tool call."""
    return Reply(calls=((tool, arguments),))


def bash(command: str) -> Reply:
    return call("bash", command=command, description="Run it")


def retry(workspace: Path, setting: str = "OFFLINE=1") -> list[Reply]:
    """A build that fails, and then works with a variable set."""
    script = '[ "$OFFLINE" ] && echo built || { echo "error: no registry" >&2; exit 2; }\n'
    (workspace / "build.sh").write_text(script)
    return [bash("sh build.sh"), bash(f"{setting} sh build.sh")]


# Makes the host compact and retry the same step, with no pre-step hook in between.
OVERFLOW = Reply(error="maximum context length exceeded")


def wait_for(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.2)


def _text(content: str | list[Json]) -> str:
    if isinstance(content, str):
        return content
    return "".join(block.get("text", "") for block in content)


@dataclass(frozen=True)
class ModelRequest:
    """One HTTP request, exactly as the model received it (header names in lower case)."""

    headers: dict[str, str]
    body: Json
    arrived: float
    """By `time.perf_counter`."""

    @property
    def session_id(self) -> str | None:
        return self.headers.get("x-deepseek-harness-session-id")

    @property
    def is_compaction(self) -> bool:
        return "x-deepseek-harness-compact" in self.headers

    @property
    def system(self) -> str:
        return _text(self.body.get("system", ""))

    @property
    def tools(self) -> list[Json]:
        return list(self.body.get("tools", []))

    @property
    def tool_names(self) -> list[str]:
        return [tool["name"] for tool in self.tools]

    @property
    def user_texts(self) -> list[str]:
        """User-role text blocks in order: prompts, injected messages, runtime context."""
        return [block["text"] for block in self._user_blocks("text")]

    @property
    def tool_results(self) -> list[tuple[str, bool]]:
        """`(text, is_error)` for each tool result, oldest first."""
        blocks = self._user_blocks("tool_result")
        return [(_text(b["content"]), bool(b.get("is_error"))) for b in blocks]

    @property
    def sizes(self) -> dict[str, int]:
        """Characters in the system prompt, the tool schemas (compact JSON) and user text."""
        tools = json.dumps(self.tools, ensure_ascii=False, separators=(",", ":"))
        messages = sum(map(len, self.user_texts))
        return {"system": len(self.system), "tools": len(tools), "messages": messages}

    def _user_blocks(self, kind: str) -> Iterator[Json]:
        for message in self.body["messages"]:
            if message["role"] == "user":
                yield from (block for block in message["content"] if block["type"] == kind)


Step = Reply | Callable[[ModelRequest], Reply]


def _stream(reply: Reply) -> Iterator[Json]:
    blocks: list[tuple[Json, Json]] = []
    if reply.text:
        blocks.append(({"type": "text", "text": ""}, {"type": "text_delta", "text": reply.text}))
    for name, arguments in reply.calls:
        start = {"type": "tool_use", "id": f"call_{uuid.uuid4().hex}", "name": name, "input": {}}
        blocks.append((start, {"type": "input_json_delta", "partial_json": json.dumps(arguments)}))
    yield {"type": "message_start", "message": {"usage": {"input_tokens": reply.input_tokens}}}
    for index, (start, delta) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    stop = "tool_use" if reply.calls else "end_turn"
    yield {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 5}}
    yield {"type": "message_stop"}


class MockModel:
    """Plays `script` in order, then answers "ok". Compaction requests skip the script.

    Set `route` to answer requests whose timing is not fixed (subagents, background calls):
    it sees every request first, and returns `None` to leave it to the script.
    """

    def __init__(self) -> None:
        self.requests: list[ModelRequest] = []
        self.script: deque[Step] = deque()
        self.route: Callable[[ModelRequest], Reply | None] = lambda _request: None
        self.summary = "Summary of the earlier conversation."
        answer = self._answer

        class Handler(BaseHTTPRequestHandler):
            disable_nagle_algorithm = True

            def do_POST(self) -> None:
                body = json.loads(self.rfile.read(int(self.headers["content-length"])))
                headers = {key.lower(): value for key, value in self.headers.items()}
                status, kind, text = answer(ModelRequest(headers, body, time.perf_counter()))
                payload = text.encode()
                self.send_response(status)
                self.send_header("content-type", kind)
                self.send_header("content-length", str(len(payload)))
                self.end_headers()
                self.wfile.write(payload)

            def log_message(self, format: str, *args: Any) -> None:
                """Keep test output quiet."""

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def _answer(self, request: ModelRequest) -> tuple[int, str, str]:
        self.requests.append(request)
        step: Step | None = self.route(request)
        if step is None and request.is_compaction:
            step = say(self.summary)
        if step is None:
            step = self.script.popleft() if self.script else say("ok")
        reply = step if isinstance(step, Reply) else step(request)
        if reply.error:
            error = {"type": "invalid_request_error", "message": reply.error}
            return 400, "application/json", json.dumps({"type": "error", "error": error})
        frames = (f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in _stream(reply))
        return 200, "text/event-stream", "".join(frames)

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()
