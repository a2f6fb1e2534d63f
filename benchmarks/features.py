"""Every feature through every interface, in each dialect, on a small store and a large one.

A *tour* takes one new entry through its life. Each is made three times, and the median counts.
"""

import uuid
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from statistics import median
from time import perf_counter
from typing import Any

from benchmarks.client import Client, Failure, McpClient
from benchmarks.editing import Editor
from benchmarks.figures import Cell, Results
from benchmarks.rig import HME_LS, Rig, settle
from benchmarks.sidecar import warm
from benchmarks.stores import DIALECTS, Project

_SIZES = (100, 3000)
_TOURS = 3
_EVIDENCE = "the tests passed"


class Visit:
    """One store, with the times taken on it and a client that does what is not timed."""

    def __init__(self, rig: Rig, project: Project) -> None:
        self.rig, self.project, self.aside = rig, project, warm(rig, project)
        self.has_notes = project.dialect != "hme"
        self.tier = "note" if self.has_notes else "core"
        self.times: dict[str, list[float]] = defaultdict(list)
        self.name = ""

    def time(self, feature: str, work: Callable[..., Any], /, *words: Any, **params: Any) -> Any:
        start = perf_counter()
        result = work(*words, **params)
        self.times[feature].append((perf_counter() - start) * 1000)
        return result

    def text(self) -> str:
        """New text for the entry. It holds `name`, which so finds a fact as it does a note."""
        prose = self.project.prose
        return f"{self.name} {prose.paragraphs(600) if self.has_notes else prose.sentence()}"

    @property
    def which(self) -> dict[str, str]:
        return {"name" if self.has_notes else "oldText": self.name}

    @property
    def id(self) -> str:
        return self.aside.call("memory/read", peek=True, **self.which)["entry"]["id"]

    def retry(self) -> str:
        """Report a command that failed and then worked, and return the candidate that it made."""
        observe = partial(self.aside.call, "candidate/observe", tool="bash", shell=True)
        observe(input=f"make {self.name}", output="no such target", ok=False)
        return observe(input=f"make -C src {self.name}", ok=True)["candidate"]["name"]

    def purge(self, **which: str) -> None:
        self.aside.call("memory/purge", **which or self.which)


Tour = Callable[[], None]


def _everywhere(rig: Rig, interface: str, prepare: Callable[[Visit], Tour]) -> Results:
    for dialect in DIALECTS:
        for size in _SIZES:
            visit = Visit(rig, rig.project(dialect, size))
            tour = prepare(visit)
            for _ in range(_TOURS):
                visit.name = f"lesson-{visit.project.prose.chance.getrandbits(32):x}"
                tour()
            for feature, times in visit.times.items():
                yield Cell(interface, feature, f"{dialect} {size:,}", median(times))
            rig.disconnect()


def methods(rig: Rig) -> Results:
    """Each JSON-RPC method."""
    return _everywhere(rig, "JSON-RPC", lambda visit: partial(_methods, visit))


def _methods(visit: Visit) -> None:
    def call(method: str, detail: str = "", /, **params: Any) -> Any:
        return visit.time(f"`{method}` {detail}".strip(), visit.aside.call, method, **params)

    which, tier = visit.which, visit.tier
    about = {"name": visit.name, "evidence": _EVIDENCE} if visit.has_notes else {}
    revision = call("memory/snapshot")["revision"]
    call("memory/write", "add", tier=tier, content=visit.text(), **about)
    call("memory/snapshot", "since", since=revision)
    call("recall", query=visit.project.query())
    call("memory/remind", session=visit.name, text=visit.project.question())
    call("memory/read", **which)
    call("memory/edit", append="It holds for staging too.", **which)
    call("memory/write", "replace", action="replace", tier=tier, content=visit.text(), **which)
    for method in ["history", "rollback"]:
        call(f"memory/{method}", **which)
    call("archive/move", **which)
    call("archive/restore", **which)
    call("memory/promote", **which)
    call("memory/purge", **which)
    for method in ["list", "stats", "check", "maintain", "reindex", "endTurn", "recent"]:
        call(f"memory/{method}")
    call("server/status")
    candidate = visit.time("`candidate/observe`, a retry", visit.retry)
    call("candidate/list")
    call("candidate/accept", candidate=candidate, name=visit.name)
    visit.purge(name=visit.name)


def tools(rig: Rig) -> Results:
    """Each tool, as a harness calls it, and what a harness asks in each turn."""

    def prepare(visit: Visit) -> Tour:
        ask = partial(visit.aside.call, session="conversation")

        def use(tool: str, arguments: dict[str, Any]) -> tuple[bool, str]:
            reply = ask("harness/call", tool=tool, arguments=arguments, callId=uuid.uuid4().hex)
            return reply["isError"], reply["text"]

        def tour() -> None:
            visit.time("`harness/describe`", ask, "harness/describe")
            visit.time("`harness/brief`", ask, "harness/brief", isNewTurn=True)
            _tools(visit, use)
            edit = {"tool": "edit", "path": str(visit.project.sample)}
            visit.time("`harness/observe`, an edit of memory", ask, "harness/observe", **edit)

        return tour

    return _everywhere(rig, "Harness", prepare)


def start_mcp(rig: Rig, project: Project) -> Client:
    client = rig.spawn([HME_LS, "mcp"], project.root, McpClient)
    who = {"name": "benchmark", "version": "1"}
    client.call("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=who)
    client.notify("notifications/initialized")
    return client


def mcp(rig: Rig) -> Results:
    """Each tool through `hme-ls mcp`."""

    def prepare(visit: Visit) -> Tour:
        client = visit.time("start", start_mcp, rig, visit.project)

        def use(tool: str, arguments: dict[str, Any]) -> tuple[bool, str]:
            reply = client.call("tools/call", name=tool, arguments=arguments)
            return reply["isError"], reply["content"][0]["text"]

        def tour() -> None:
            visit.time("list the tools", client.call, "tools/list")
            visit.time("read the snapshot", client.call, "resources/read", uri="memory://snapshot")
            _tools(visit, use)

        return tour

    return _everywhere(rig, "MCP", prepare)


def _tools(visit: Visit, use: Callable[[str, dict[str, Any]], tuple[bool, str]]) -> None:
    def call(tool: str, /, **arguments: Any) -> None:
        feature = f"`{tool}` {arguments.get('action', '')}".strip()
        is_error, text = visit.time(feature, use, tool, arguments)
        if is_error:
            raise Failure(f"{tool}: {text}")

    name = visit.name
    if visit.has_notes:
        note = {"topic": name, "entry_type": "fact", "evidence": _EVIDENCE}
        call("memory_write", content=visit.text(), **note)
        call("memory_update", content=visit.text(), **note)
        call("memory_rollback", topic=name)
        call("memory_archive", topic=name)
        visit.aside.call("archive/restore", name=name)
    else:
        call("memory", action="add", target="memory", content=visit.text())
        call("memory", action="replace", target="memory", old_text=name, content=visit.text())
        call("memory_rollback", topic=visit.id)
        call("archive", action="move", old_text=name)
        call("archive", action="restore", old_text=name)
        call("archive", action="add", content=visit.project.prose.sentence())
    call("recall", query=visit.project.query())
    call("memory_search", query=visit.project.query())
    call("memory_read", name=visit.id)
    call("memory_expand", topic=visit.id)
    call("memory_promote", topic=visit.id)
    visit.purge()
    candidate = visit.retry()
    for tool in ["list", "stats", "index", "maintain", "pending"]:
        call(f"memory_{tool}")
    call("memory_accept", name=candidate, topic=name)
    visit.purge(name=name)


def commands(rig: Rig) -> Results:
    """Each command, with the daemon running."""
    return _everywhere(rig, "Command line", lambda visit: partial(_commands, visit))


def _commands(visit: Visit) -> None:
    def run(command: str, *words: str, most_status: int = 0) -> None:
        line = [HME_LS, command, *words]
        visit.time(f"`{command}`", visit.rig.run, line, visit.project.root, most_status)

    run("add", visit.text(), *["--name", visit.name] * visit.has_notes)
    run("recall", visit.project.query(), most_status=1)
    run("remind", visit.project.question())
    run("edit", visit.name, "--append", "It holds for staging too.")
    for command in ["show", "history", "archive", "restore", "remove", "rollback", "promote"]:
        run(command, visit.name)
    run("purge", "--yes", visit.name)
    for command in ["list", "snapshot", "status", "pending", "maintain", "recent", "use"]:
        run(command)
    run("check", most_status=1)


def language(rig: Rig) -> Results:
    """Each feature of the language server."""

    def prepare(visit: Visit) -> Tour:
        editor = visit.time("open to diagnostic", Editor.of, rig, visit.project)
        settle(editor.client)
        return partial(_language, visit, editor)

    return _everywhere(rig, "Language server", prepare)


def _language(visit: Visit, editor: Editor) -> None:
    def ask(method: str, /, **params: Any) -> Any:
        return visit.time(f"`{method}`", editor.ask, method, **params)

    visit.time("edit to diagnostic", editor.edit)
    broken = editor.position(editor.text.rindex("[[") + 3)
    ask("hover", position=editor.in_link)
    ask("completion", position=broken)
    ask("codeAction", range={"start": broken, "end": broken}, context={"diagnostics": []})
    for method in ["documentSymbol", "codeLens"]:
        ask(method)
    word = visit.project.prose.words(1)[0]
    visit.time("`workspace/symbol`", editor.client.call, "workspace/symbol", query=word)
    if visit.has_notes:
        ask("definition", position=editor.in_link)
        ask("references", position=editor.in_link, context={"includeDeclaration": False})
        visit.time("`rename`", editor.rename)
