"""An editor for the real process. It counts columns and applies edits without the server's code."""

import re
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import pytest

from tests.support import eventually
from tests.support.memory import put, store_root

CAPABILITIES = {
    "textDocument": {"publishDiagnostics": {}, "rename": {"prepareSupport": True}},
    "workspace": {
        "workspaceEdit": {"documentChanges": True, "resourceOperations": ["create", "rename"]}
    },
}
_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


def path_of(uri):
    return Path(url2pathname(urlsplit(uri).path))


class Editor:
    def __init__(self, client):
        self.client = client
        self.request = client.request
        self.buffers, self.versions = {}, {}
        encoding = client.initialize_result["capabilities"]["positionEncoding"]
        self._codec, self._width = _CODECS[encoding]

    def text(self, path):
        return self.buffers[path] if path in self.buffers else path.read_bytes().decode("utf-8-sig")

    def open(self, path, text=None):
        self.buffers[path], self.versions[path] = self.text(path) if text is None else text, 1
        item = {"uri": path.as_uri(), "languageId": "markdown", "version": 1}
        self.client.notify("textDocument/didOpen", textDocument=item | {"text": self.text(path)})
        return path

    def type(self, path, text):
        self.buffers[path] = text
        self.versions[path] += 1
        item = {"uri": path.as_uri(), "version": self.versions[path]}
        self.client.notify(
            "textDocument/didChange", textDocument=item, contentChanges=[{"text": text}]
        )

    def save(self, path):
        path.write_bytes(self.buffers[path].encode())
        self.client.notify("textDocument/didSave", textDocument={"uri": path.as_uri()})

    def close(self, path):
        del self.buffers[path], self.versions[path]
        self.client.notify("textDocument/didClose", textDocument={"uri": path.as_uri()})

    # Positions.

    def range(self, path, part):
        text = self.text(path)
        start = text.index(part)
        ends = {"start": text[:start], "end": text[: start + len(part)]}
        return {key: self._end_of(before) for key, before in ends.items()}

    def _end_of(self, text):
        lines = re.split(r"\r\n|\n|\r", text)
        units = len(lines[-1].encode(self._codec)) // self._width
        return {"line": len(lines) - 1, "character": units}

    def _offset(self, text, position):
        starts = [0, *(end.end() for end in re.finditer(r"\r\n|\n|\r", text))]
        start = starts[position["line"]]
        before = text[start:].encode(self._codec)[: position["character"] * self._width]
        return start + len(before.decode(self._codec))

    def covered(self, path, range):
        text = self.text(path)
        return text[self._offset(text, range["start"]) : self._offset(text, range["end"])]

    def located(self, location):
        path = path_of(location["uri"])
        return path.name, self.covered(path, location["range"])

    # Diagnostics.

    def published(self):
        """The latest diagnostics of each file that has had any sent."""
        method = "textDocument/publishDiagnostics"
        sent = (m["params"] for m in self.client.notifications if m["method"] == method)
        return {path_of(params["uri"]): params for params in sent}

    async def expect(self, path, *problems):
        """Wait until the file's current text has just these problems: a code and what it marks."""

        def shown():
            params = self.published().get(path)
            if params and self.versions.get(path) in (None, params.get("version")):
                with suppress(IndexError):  # They are for a longer text that the file had before.
                    found = params["diagnostics"]
                    return [(d["code"], self.covered(path, d["range"])) for d in found]
            return None

        try:
            await eventually(lambda: shown() == list(problems))
        except AssertionError:
            assert shown() == list(problems)
        return self.published()[path]["diagnostics"]

    # Requests.

    async def ask(self, feature, path, at=None, *, end="start", **params):
        """A `textDocument/` request, with the cursor at the start or end of the text `at`."""
        position = {"position": self.range(path, at)[end]} if at else {}
        document = {"textDocument": {"uri": path.as_uri()}}
        return await self.request(f"textDocument/{feature}", document | position | params)

    async def hover(self, path, at):
        result = await self.ask("hover", path, at)
        return result and result["contents"]["value"]

    async def actions(self, path, part, only=None):
        context = {"diagnostics": []} | ({"only": [only]} if only else {})
        found = await self.ask("codeAction", path, range=self.range(path, part), context=context)
        return {action["title"]: action for action in found}

    async def act(self, path, part, title):
        """Carry out the first code action whose title starts so."""
        offered = await self.actions(path, part)
        chosen = [action for name, action in offered.items() if name.startswith(title)]
        assert chosen, list(offered)
        if "edit" in chosen[0]:
            return self.apply(chosen[0]["edit"])
        command = chosen[0]["command"]
        return await self.execute(command["command"], *command["arguments"])

    async def execute(self, command, *arguments):
        params = {"command": command, "arguments": arguments}
        return (await self.request("workspace/executeCommand", params))["entries"]

    def selection(self, path, part):
        return {"uri": path.as_uri(), "range": self.range(path, part)}

    def apply(self, edit):
        """Open files change in their buffers, and the others on disk."""
        for uri, edits in edit.get("changes", {}).items():
            self._edit(path_of(uri), edits)
        for change in edit.get("documentChanges", ()):
            match change:
                case {"kind": "create", "uri": uri}:
                    path_of(uri).parent.mkdir(parents=True, exist_ok=True)
                    path_of(uri).touch(exist_ok=False)
                case {"kind": "rename", "oldUri": old, "newUri": new}:
                    assert not path_of(new).exists()
                    if path_of(old) in self.buffers:
                        self.save(path_of(old))
                        self.close(path_of(old))
                    path_of(old).rename(path_of(new))
                case {"textDocument": {"uri": uri, "version": version}, "edits": edits}:
                    assert version == self.versions.get(path_of(uri))
                    self._edit(path_of(uri), edits)
                case _:
                    raise AssertionError(change)

    def edited(self, text, edits):
        for edit in reversed(edits):
            start, end = (self._offset(text, edit["range"][key]) for key in ("start", "end"))
            text = text[:start] + edit["newText"] + text[end:]
        return text

    def _edit(self, path, edits):
        text = self.edited(self.text(path), edits)
        if path in self.buffers:
            self.type(path, text)
        else:
            has_mark = path.read_bytes().startswith(b"\xef\xbb\xbf")
            path.write_bytes(text.encode("utf-8-sig" if has_mark else "utf-8"))


@pytest.fixture
def edit(connect):
    """`await edit(...)` takes what `connect` does, and returns an Editor."""

    async def edit(*root, encoding="utf-16", capabilities=CAPABILITIES, **options):
        declared = capabilities | {"general": {"positionEncodings": [encoding]}}
        return Editor(await connect(*root, editor=True, capabilities=declared, **options))

    return edit


@pytest.fixture
def store(home, workspace):
    """`store(dialect, files)` writes a project store, and returns its folder."""

    def store(dialect, files):
        put(folder := store_root(dialect, home, workspace), files)
        return folder

    return store
