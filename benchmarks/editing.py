"""The language server, beside marksman on the same folder."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from benchmarks.client import Client, Failure, Message
from benchmarks.figures import Figure, Gap, Results, race, timed
from benchmarks.rig import HME_LS, Rig, daemon_pid, megabytes, settle
from benchmarks.sidecar import N_LOG_N, SIZES
from benchmarks.stores import Project

_NOTES = 5000
_KEYSTROKE = 0.1  # Seconds between edits.
_CAPABILITIES = {
    "textDocument": {
        "publishDiagnostics": {},
        "hover": {"contentFormat": ["markdown"]},
        "codeAction": {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": ["quickfix"]}}},
    },
    "workspace": {
        "workspaceEdit": {"documentChanges": True, "resourceOperations": ["create", "rename"]}
    },
}


@dataclass
class Editor:
    """An editor with one open file. What it types is a broken link, so that it can be seen."""

    client: Client
    path: Path
    saved: str = field(init=False)
    version: int = 0

    def __post_init__(self) -> None:
        self.saved = self.path.read_text(encoding="utf-8")

    @classmethod
    def start(cls, rig: Rig, command: list[str], root: Path, path: Path) -> "Editor":
        client, uri = rig.spawn(command, root), root.as_uri()
        client.call(
            "initialize",
            processId=None,
            rootUri=uri,
            workspaceFolders=[{"uri": uri, "name": root.name}],
            capabilities=_CAPABILITIES,
        )
        client.notify("initialized")
        editor = cls(client, path)
        opened = {**editor.document, "languageId": "markdown", "version": 0}
        client.notify("textDocument/didOpen", textDocument={**opened, "text": editor.text})
        client.wait(editor.is_diagnosed)
        return editor

    @classmethod
    def of(cls, rig: Rig, project: Project) -> "Editor":
        return cls.start(rig, [HME_LS, "serve"], project.root, project.sample)

    @property
    def document(self) -> dict[str, str]:
        return {"uri": self.path.as_uri()}

    @property
    def link(self) -> str:
        return f"unwritten-{self.version}-note"

    @property
    def text(self) -> str:
        return f"{self.saved}Read [[{self.link}]] first. §\n"

    def edit(self) -> None:
        self.version += 1
        self.client.notify(
            "textDocument/didChange",
            textDocument={**self.document, "version": self.version},
            contentChanges=[{"text": self.text}],
        )
        self.client.wait(self.is_diagnosed)

    def is_diagnosed(self, message: Message) -> bool:
        return message.get("method") == "textDocument/publishDiagnostics" and any(
            self.link in diagnostic["message"] for diagnostic in message["params"]["diagnostics"]
        )

    def position(self, offset: int) -> dict[str, int]:
        *lines, last = self.text[:offset].split("\n")
        return {"line": len(lines), "character": len(last)}

    @property
    def in_link(self) -> dict[str, int]:
        """Inside the first link of the file."""
        return self.position(self.text.index("[[") + 3)

    def ask(self, method: str, /, **params: Any) -> Any:
        return self.client.call(f"textDocument/{method}", textDocument=self.document, **params)

    def hover(self) -> None:
        if not self.ask("hover", position=self.in_link):
            raise Failure("a link has no hover")

    def rename(self) -> None:
        if not self.ask("rename", position=self.in_link, newName="another-name"):
            raise Failure("renaming a link changes nothing")


class Sitting(NamedTuple):
    """Milliseconds, from a cold start and with no wait for the first check of all notes."""

    start: float
    first_edit: float
    later_edit: float
    editor: Editor


def _sit(start: Callable[[], Editor], edits: int) -> Sitting:
    began = time.perf_counter()
    editor = start()
    started = (time.perf_counter() - began) * 1000
    first_edit = timed(editor.edit)
    return Sitting(started, first_edit, median(_type(editor) for _ in range(edits)), editor)


def _type(editor: Editor) -> float:
    time.sleep(_KEYSTROKE)
    return timed(editor.edit)


def editing(rig: Rig) -> Results:
    """Cold start, edit to diagnostic, hover and memory on 5,000 linked notes."""
    project = rig.project("notes", _NOTES)
    sittings = []
    for _ in range(5):
        rig.stop()
        sittings.append(_sit(lambda: Editor.of(rig, project), edits=9))
    ours = sittings[-1].editor
    settle(ours.client)
    [hovered] = race([lambda _: timed(ours.hover)], range(200))
    yield Figure("Hover, 5,000 notes", hovered).under(5)
    if not rig.marksman:
        yield Gap("edit to diagnostic and cold start", "marksman is not on PATH")
        return

    size = megabytes(ours.client.process.pid, daemon_pid(ours.client))
    rig.stop()
    (project.store / ".marksman.toml").write_text("[core]\nincremental_references = true\n")
    command = [rig.marksman, "server"]
    theirs = _sit(lambda: Editor.start(rig, command, project.store, project.sample), edits=5)
    for work, field_name, bound in (
        ("First edit after opening to diagnostic", "first_edit", 100),
        ("Edit to diagnostic during the first check", "later_edit", 100),
        ("Cold start to first diagnostic", "start", 5),
    ):
        figure = Figure(f"{work}, 5,000 notes", median(getattr(s, field_name) for s in sittings))
        yield figure.faster(bound, "marksman", getattr(theirs, field_name))
    figure = Figure("Memory of the forwarder and the daemon, 5,000 notes", size, "MB")
    yield figure.faster(1, "marksman", megabytes(theirs.editor.client.process.pid))


def editing_one_large_file(rig: Rig) -> Results:
    """Edit to diagnostic where one file holds 3,000 layered facts."""
    project = rig.project("layered", 3000)
    sitting = _sit(lambda: Editor.of(rig, project), edits=15)
    yield Figure("Edit to diagnostic, 3,000 layered facts", sitting.later_edit).under(30)


def renaming(rig: Rig) -> Results:
    """How renaming a note grows from 1,000 notes to 10,000."""
    editors = [Editor.of(rig, rig.project("notes", count)) for count in SIZES]
    settle(editors[0].client)
    small, large = race([lambda _, e=editor: timed(e.rename) for editor in editors], range(7))
    yield Figure("Rename, 10,000 notes", large).within(N_LOG_N, "1,000 notes", small)
