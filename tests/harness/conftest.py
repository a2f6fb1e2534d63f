"""A model's view of the real sidecar, and the files that hold what it is expected to see."""

import json
import os
import re
from pathlib import Path

import pytest

from tests.support.memory import options

EXPECTED = Path(__file__).with_name("expected")
_VARYING = {
    r"\b[0-9a-f]{8}-[0-9a-f]{12}\b": "<id>",
    r"pending-\d+-[0-9a-f]{6}": "<candidate>",
    r"written \d{4}-\d\d-\d\d": "written <date>",
    r"\d+ bytes": "<n> bytes",
    r"hme-ls \d[\w.]*": "hme-ls <version>",
}


class Agent:
    """Calls tools as a host does, and keeps a transcript of what the model saw."""

    def __init__(self, client):
        self.client, self.transcript = client, []

    async def ask(self, method, **params):
        return await self.client.request(method, {"session": "s1", **params})

    async def use(self, tool, **arguments):
        return await self._call(tool, arguments, is_error=False)

    async def fail(self, tool, **arguments):
        return await self._call(tool, arguments, is_error=True)

    async def retry(self, program="make"):
        """Returns the name of the candidate."""
        for event, (command, code) in enumerate([(f"{program} all", 2), (f"{program} -j1 all", 0)]):
            output = "race in the linker" if code else "built"
            shell = {"tool": "bash", "command": command, "exitCode": code, "output": output}
            await self.ask("harness/observe", events=[event], **shell)
        return (await self.ask("candidate/list"))["candidates"][-1]["name"]

    async def entries(self, **filters):
        return (await self.ask("memory/list", **filters))["entries"]

    def saw(self, heading, text):
        self.transcript.append(f"=== {heading}\n{text}".rstrip())
        return text

    async def _call(self, tool, arguments, is_error):
        reply = await self.ask("harness/call", tool=tool, arguments=arguments, events=[3, 5])
        assert reply["isError"] == is_error, reply["text"]
        heading = f"{tool} {json.dumps(arguments, ensure_ascii=False)[:200]}"
        return self.saw(heading + " (error)" * is_error, reply["text"])


@pytest.fixture
def start(connect):
    async def start(dialect="notes", **settings):
        return Agent(await connect(options=options(dialect, **settings)))

    return start


@pytest.fixture
def expect(tmp_path):
    """Compares a transcript with its file. HME_LS_UPDATE_EXPECTED=1 rewrites the file instead."""

    def expect(name, agent):
        text = "\n\n".join(agent.transcript).replace(str(tmp_path.resolve()), "") + "\n"
        text = re.sub(r"\\(home|workspace)\S*", lambda path: path[0].replace("\\", "/"), text)
        for pattern, stand_in in _VARYING.items():
            text = re.sub(pattern, stand_in, text)
        file = EXPECTED / f"{name}.txt"
        if os.environ.get("HME_LS_UPDATE_EXPECTED"):
            file.write_text(text, "utf-8", newline="\n")
        assert text == file.read_text("utf-8")

    return expect
