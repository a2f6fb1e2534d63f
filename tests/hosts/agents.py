"""The real Codex CLI and Gemini CLI, talking to a scripted model with a dummy key.

They are the copies that .ci/setup.d/agents.sh installs, and they run only in a network namespace
that has nothing but loopback. `in_own_network` moves a whole test there, with a clean environment.
"""

import json
import os
import re
import socket
import subprocess
import sys
import threading
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple

import pytest

from tests.support import hme_ls
from tests.support.memory import put

PATIENT = {"PYTHONPATH": str(Path(__file__).with_name("patient"))}
"""Variables that give a hook a long deadline."""

_PROGRAMS = "HME_LS_TEST_AGENTS"
_INSIDE = "HME_LS_TEST_IN_OWN_NETWORK"


def in_own_network(test):
    if _INSIDE in os.environ:
        return test

    def outside(request, require, tmp_path):
        if _PROGRAMS not in os.environ:
            absent = pytest.fail if os.environ.get("CI") else pytest.skip
            absent("Codex and Gemini are not installed; source .ci/setup.d/agents.sh")
        folders = [Path(require(name)).parent for name in ("node", "git", "bwrap", "bash")]
        clean = {
            "PATH": os.pathsep.join(map(str, dict.fromkeys([*folders, "/usr/bin", "/bin"]))),
            "HOME": str(tmp_path),
            "LANG": "C.UTF-8",
            "CI": "1",
            _PROGRAMS: os.environ[_PROGRAMS],
            _INSIDE: "1",
        }
        sandbox = ["bwrap", "--dev-bind", "/", "/", "--unshare-net", "--die-with-parent"]
        inner = ["-m", "pytest", request.node.nodeid, "-q", "-p", "no:cacheprovider"]
        done = subprocess.run(
            [*sandbox, sys.executable, *inner, "--basetemp", tmp_path / "inside"],
            cwd=request.config.rootpath,
            env=clean,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr

    return outside


class Call(NamedTuple):
    """A step of the script in which the model calls a tool. Any other step is its answer."""

    tool: str
    arguments: dict
    is_ours: bool = False


def call(tool, **arguments):
    return Call(tool, arguments)


def call_ours(tool, /, **arguments):
    return Call(tool, arguments, is_ours=True)


class Agent:
    """`agent.turn(prompt, *script)` runs the program once, and returns the model's requests."""

    name: str
    hooks_file: str
    tokens_used = 10
    """What the next response reports. A large number makes the agent compact its history."""

    def __init__(self, home, workspace):
        assert [name for _, name in socket.if_nameindex()] == ["lo"]
        self.home, self.workspace = home, workspace
        self._script, self._requests = deque(), []
        agent = self

        class Model(BaseHTTPRequestHandler):
            def do_POST(self):
                request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                kind, body = agent.respond(self.path, request)
                self.send_response(200)
                self.send_header("Content-Type", kind)
                self.end_headers()
                self.wfile.write(body.encode())

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Model)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        self.configure()
        installed = hme_ls("install", self.name, "--no-model")
        assert installed.returncode == 0, installed.stderr
        self.allow_more_time()

    def allow_more_time(self):
        """Multiply the timeouts of the hooks by ten. One in the wrong unit is still too short."""
        file = self.home / self.hooks_file
        file.write_text(re.sub(r'"timeout": \d+', r"\g<0>0", file.read_text()))

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def turn(self, prompt, *script, resume=False):
        self._script, self._requests = deque(script), []
        arguments, variables = self.command(prompt, resume)
        home = str(self.home)
        done = subprocess.run(
            [os.path.join(os.environ[_PROGRAMS], self.name), *arguments],
            cwd=self.workspace,
            env={"PATH": os.environ["PATH"], "HOME": home, "TMPDIR": home} | variables | PATIENT,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        assert not self._script, done.stdout + done.stderr
        return self._requests

    def respond(self, path, request):
        self._requests.append(request)
        events = self.events(self._script.popleft() if self._script else "Done.")
        return "text/event-stream", "".join(f"data: {json.dumps(event)}\n\n" for event in events)


def text_of(value):
    """Every string in a request, or in a part of one."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return "\n".join(map(text_of, value))
    return value if isinstance(value, str) else ""


class Codex(Agent):
    name = "codex"
    hooks_file = ".codex/hooks.json"

    def configure(self):
        config = f"""\
model = "gpt-5.5"
model_provider = "scripted"
check_for_update_on_startup = false
model_auto_compact_token_limit = 100000
mcp_optional_startup_grace_ms = 100000  # Longer than hme-ls would set, for a busy machine.

[analytics]
enabled = false

[feedback]
enabled = false

[features]
plugins = false
apps = false

[model_providers.scripted]
name = "scripted"
base_url = "{self.url}/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"
"""
        put(self.home / ".codex", {"config.toml": config})

    def allow_more_time(self):
        super().allow_more_time()
        with (self.home / ".codex" / "config.toml").open("a") as our_server:
            our_server.write("startup_timeout_sec = 100\n")

    def command(self, prompt, resume):
        options = ["--dangerously-bypass-hook-trust", "--sandbox", "danger-full-access"]
        last = ["resume", "--last"] if resume else []
        return ["exec", *options, *last, prompt], {"SCRIPTED_KEY": "dummy"}

    def events(self, step):
        call_id = f"call-{os.urandom(4).hex()}"
        if isinstance(step, str):
            content = [{"type": "output_text", "text": step}]
            item = {"type": "message", "role": "assistant", "content": content}
        elif step.tool == "apply_patch":
            item = {"type": "custom_tool_call", "name": step.tool, "call_id": call_id}
            item |= step.arguments
        else:
            item = {"type": "function_call", "name": step.tool, "call_id": call_id}
            item["arguments"] = json.dumps(step.arguments)
            if step.is_ours:
                item["namespace"] = "mcp__hme"
        used, self.tokens_used = self.tokens_used, 10
        usage = {"input_tokens": used, "output_tokens": 0, "total_tokens": used}
        return [
            {"type": "response.created", "response": {"id": call_id}},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": call_id, "usage": usage}},
        ]


class Gemini(Agent):
    name = "gemini"
    hooks_file = ".gemini/settings.json"

    def configure(self):
        settings = {
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "tools": {"allowed": ["run_shell_command", "write_file", "replace"]},
        }
        put(self.home / ".gemini", {"settings.json": f"// Mine\n{json.dumps(settings, indent=2)}"})

    def command(self, prompt, resume):
        variables = {
            "GEMINI_API_KEY": "dummy",
            "GOOGLE_GEMINI_BASE_URL": self.url,
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
        }
        last = ["--resume", "latest"] if resume else []
        return ["-m", "gemini-2.5-flash", *last, "-p", prompt], variables

    def events(self, step):
        if isinstance(step, str):
            part = {"text": step}
        else:
            name = f"mcp_hme_{step.tool}" if step.is_ours else step.tool
            part = {"functionCall": {"name": name, "args": step.arguments}}
        content = {"role": "model", "parts": [part]}
        used, self.tokens_used = self.tokens_used, 10
        candidate = {"content": content, "finishReason": "STOP"}
        return [{"candidates": [candidate], "usageMetadata": {"promptTokenCount": used}}]

    def respond(self, path, request):
        if path.endswith(":countTokens"):
            return "application/json", json.dumps({"totalTokens": 10})
        if path.endswith(":generateContent"):  # It asks for a summary, and then for a better one.
            summary = "<state_snapshot>We looked at the ports.</state_snapshot>"
            return "application/json", json.dumps(self.events(summary)[0])
        return super().respond(path, request)
