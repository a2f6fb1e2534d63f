"""A tour of hme-ls: an agent and an editor, sharing one server.

It needs only the standard library, and works in a scratch folder that it deletes afterwards.
"""

import itertools
import json
import os
import subprocess
import sys
import tempfile
import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import Any

HME_LS = [sys.executable, "-m", "hme_ls"]


class Client:
    """JSON-RPC, framed as LSP frames it, on the standard streams of `hme-ls serve`."""

    def __init__(self, name: str, project: Path, capabilities: dict[str, Any]) -> None:
        pipe = subprocess.PIPE
        self._server: Any = subprocess.Popen([*HME_LS, "serve"], stdin=pipe, stdout=pipe)
        self._ids = itertools.count()
        self._unread: list[Any] = []
        hello = {"clientInfo": {"name": name}, "processId": None, "rootUri": project.as_uri()}
        self.call("initialize", capabilities=capabilities, **hello)
        self.notify("initialized")

    def call(self, method: str, /, **params: Any) -> Any:
        id = next(self._ids)
        self._send(id=id, method=method, params=params)
        reply = self.wait_for(lambda message: message.get("id") == id)
        if "error" in reply:
            sys.exit(f"{method} failed: {reply['error']['message']}")
        return reply["result"]

    def notify(self, method: str, /, **params: Any) -> None:
        self._send(method=method, params=params)

    def wait_for(self, is_wanted: Callable[[Any], bool]) -> Any:
        while not any(map(is_wanted, self._unread)):
            length = int(self._server.stdout.readline().removeprefix(b"Content-Length:"))
            self._server.stdout.readline()
            self._unread.append(json.loads(self._server.stdout.read(length)))
        self._unread.remove(message := next(filter(is_wanted, self._unread)))
        return message

    def close(self) -> None:
        self._server.communicate()

    def _send(self, **message: Any) -> None:
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self._server.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self._server.stdin.flush()


def tour(project: Path) -> None:
    script = project / "scripts" / "release.sh"
    script.parent.mkdir()
    script.write_text("make release\n")
    agent = Client("agent", project, {})

    say("An agent saves what it has learned: a core fact, a lesson for the archive, and a note.")
    for entry in [
        {"tier": "core", "content": "Tests run with pytest -q"},
        {"tier": "archive", "content": "Never edit files under vendor/: they are regenerated"},
    ]:
        show(agent.call("memory/write", **entry)["entry"], project)
    deploy = agent.call(
        "memory/write",
        tier="note",
        name="deploy",
        description="How to ship a release",
        content="Run `scripts/release.sh` from main.",
        evidence="Released 1.4 this way",
    )["entry"]
    show(deploy, project)

    say("Every conversation starts with this snapshot. The archive takes no room in it.")
    quote(agent.call("memory/snapshot")["text"])

    prompt = "Edit vendor/parser.ts to fix the crash"
    say(f'The user says "{prompt}", and the lesson comes with that prompt.')
    quote(agent.call("memory/remind", session="tour", text=prompt)["text"])

    prompt = "Make the login button blue"
    hits = agent.call("memory/remind", session="tour", text=prompt)["hits"]
    say(f'"{prompt}" brings {len(hits)} reminders.')

    say("An editor attaches to the same process, and opens the note.")
    editor = Client("editor", project, {"textDocument": {"publishDiagnostics": {}}})
    for name, client in {"agent": agent, "editor": editor}.items():
        print(f"  The {name} talks to process {client.call('server/status')['pid']}.")
    note = Path(deploy["path"])
    opened = {"uri": note.as_uri(), "languageId": "markdown", "version": 1}
    editor.notify("textDocument/didOpen", textDocument=opened | {"text": note.read_text("utf-8")})
    print(f"  {note.name}: {len(editor.call('memory/check')['problems'])} problems")

    say("Someone moves the script. The editor marks the note, and the agent is told too.")
    script.parent.rename(project / "tools")
    for problem in diagnostics(editor, note):
        line = problem["range"]["start"]["line"] + 1
        print(f"  {note.name}:{line}: {problem['code']}: {problem['message']}")
    quote(agent.call("harness/call", tool="recall", arguments={"query": "ship a release"})["text"])

    editor.close()
    agent.close()


def diagnostics(editor: Client, file: Path) -> Any:
    """The file's problems, as soon as it has some."""
    while True:
        message = editor.wait_for(lambda m: m.get("method") == "textDocument/publishDiagnostics")
        if message["params"]["uri"].endswith(file.name) and message["params"]["diagnostics"]:
            return message["params"]["diagnostics"]


def quote(text: str) -> None:
    print(textwrap.indent(text.rstrip(), "  | ", lambda _: True))


def say(step: str) -> None:
    print(f"\n{step}", flush=True)


def show(entry: dict[str, Any], project: Path) -> None:
    place = f"{Path(entry['path']).relative_to(project).as_posix()}:{entry['line'] + 1}"
    print(f"  {entry['tier']:8}{place:30}{entry['text'].splitlines()[0]}")


def main() -> None:
    with tempfile.TemporaryDirectory(prefix="hme-ls-tour-") as scratch:
        home = Path(scratch).resolve()
        (home / "project").mkdir()
        # With a home folder of its own, the tour has its own daemon and its own global memory.
        os.environ.update(HOME=str(home), USERPROFILE=str(home), DSH_HOME=str(home / ".dsh"))
        os.environ.pop("DSH_HIRAME_MEMORY_ROOT", None)
        try:
            tour(home / "project")
        finally:
            subprocess.run([*HME_LS, "stop"], stdout=subprocess.DEVNULL, check=False)


if __name__ == "__main__":
    main()
