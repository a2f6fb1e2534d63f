"""Another client of the daemon, which writes while a person works in the window."""

from pathlib import Path

from tests.support import becomes, eventually
from tests.vscode.window import PATIENCE


class Agent:
    def __init__(self, client):
        self.request = client.request

    async def write(self, text, **fields):
        """Write a core fact, or whatever `fields` say, and return its file."""
        result = await self.request("memory/write", {"tier": "core", "content": text} | fields)
        return Path(result["entry"]["path"])

    async def facts(self, *texts):
        return [await self.write(text) for text in texts][-1]

    async def note(self, name, text, **fields):
        return await self.write(text, tier="note", name=name, evidence="It ran.", **fields)

    async def remove(self, text):
        await self.write("", action="remove", oldText=text)

    async def candidate(self, command):
        """Report a command that failed and then worked with `-j1`."""
        call = {"tool": "bash", "shell": True, "session": "one"}
        failure = "error: out of memory while linking in parallel"
        await self.request("candidate/observe", call, input=command, output=failure, ok=False)
        await self.request("candidate/observe", call, input=f"{command} -j1", ok=True)

    async def texts(self, **filters):
        return [entry["text"] for entry in (await self.request("memory/list", filters))["entries"]]

    async def sees(self, texts, **filters):
        """A window shows a changed file a moment before the daemon's other clients have it."""
        await becomes(lambda: self.texts(**filters), texts, PATIENCE)


async def until(path, text, *, present=True):
    await eventually(lambda: path.exists() and (text in path.read_text()) == present, PATIENCE)
