"""A tour of hme-ls: an agent's harness and an editor, sharing one server.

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
    harness = Client("harness", project, {})

    say("The harness writes two facts and a note.")
    for fact in ["Tests run with pytest -q", "The staging database is reset every night"]:
        show(harness.call("memory/write", tier="core", content=fact)["entry"], project)
    deploy = harness.call(
        "memory/write",
        tier="note",
        name="deploy",
        content="Run make release from main.\nIf the health check fails, see [[rollback]].",
        evidence="Released 1.4 this way",
    )["entry"]
    show(deploy, project)

    say("Its agent starts every conversation with this snapshot.")
    print(textwrap.indent(harness.call("memory/snapshot")["text"].rstrip(), "  | ", lambda _: True))

    say("A fact moves to the archive, where it takes no room in the prompt. Recall still finds it.")
    harness.call("archive/move", oldText="staging database", category="lessons")
    for hit in harness.call("recall", query="resetting databases")["hits"]:
        show(hit, project)

    say("An editor attaches to the same process, and opens the note.")
    editor = Client("editor", project, {"textDocument": {"publishDiagnostics": {}}})
    for name, client in {"harness": harness, "editor": editor}.items():
        print(f"  The {name} talks to process {client.call('server/status')['pid']}.")
    note = Path(deploy["path"])
    opened = {"uri": note.as_uri(), "languageId": "markdown", "version": 1}
    editor.notify("textDocument/didOpen", textDocument=opened | {"text": note.read_text("utf-8")})
    for problem in diagnostics(editor, note, until=bool):
        line = problem["range"]["start"]["line"] + 1
        print(f"  {note.name}:{line}: {problem['code']}: {problem['message']}")

    say("The harness writes the missing note, and the editor hears of it.")
    rollback = {"name": "rollback", "content": "Run make rollback.", "evidence": "The user said so"}
    show(harness.call("memory/write", tier="note", **rollback)["entry"], project)
    remaining = diagnostics(editor, note, until=lambda problems: not problems)
    print(f"  {note.name}: {len(remaining)} problems")

    editor.close()
    harness.close()


def diagnostics(editor: Client, file: Path, until: Callable[[list[Any]], bool]) -> Any:
    while True:
        message = editor.wait_for(lambda m: m.get("method") == "textDocument/publishDiagnostics")
        if message["params"]["uri"].endswith(file.name) and until(message["params"]["diagnostics"]):
            return message["params"]["diagnostics"]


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
