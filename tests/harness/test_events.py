"""The events that a host reports."""

import pytest

from tests.support.memory import put, store_root
from tests.support.samples import SAMPLES


async def test_a_command_that_is_still_running_is_no_success(start):
    agent = await start()
    await agent.ask("harness/observe", tool="bash", command="make a", exitCode=2)
    await agent.ask("harness/observe", tool="bash", command="make a -j1")
    assert (await agent.ask("candidate/list"))["candidates"] == []

    await agent.ask("harness/observe", tool="bash", command="make a -j1", exitCode=0)
    assert len((await agent.ask("candidate/list"))["candidates"]) == 1


async def test_colours_hide_neither_a_failure_nor_a_credential(start):
    agent, token = await start(), "ghp_" + "a1B2" * 9
    output = f"\x1b[1;31merror:\x1b[0m no compiler for \x1b[1m{token}\x1b[0m"
    for command, printed in (("go build | tail", output), ("CC=clang go build | tail", "")):
        await agent.ask("harness/observe", tool="bash", command=command, exitCode=0, output=printed)

    [candidate] = (await agent.ask("candidate/list"))["candidates"]
    assert "error: no compiler for [redacted]" in candidate["text"]


async def test_a_path_that_exists_is_not_taken_for_the_end_of_another(start, workspace):
    agent = await start()
    await agent.use("archive", action="add", content="src/db.py opens the pool lazily")
    put(workspace, {"web/src/db.py": ""})
    read = {"tool": "read", "path": str(workspace / "web" / "src" / "db.py")}

    assert "lazily" in (await agent.ask("harness/observe", **read, session="s2"))["text"]
    put(workspace, {"src/db.py": ""})
    assert await agent.ask("harness/observe", **read, session="s3") == {"text": ""}


@pytest.mark.parametrize(
    ("dialect", "file", "name", "uses"),
    [
        ("notes", "project_deploy.md", "deploy", 1),
        ("notes", "MEMORY.md", "deploy", 0),
        ("layered", "sops/release-steps.md", "release-steps", 1),
        ("layered", "facts.md", "ports", 0),
    ],
)
async def test_only_a_notes_own_file_warms_it(start, home, workspace, dialect, file, name, uses):
    root = store_root(dialect, home, workspace)
    put(root, SAMPLES[dialect])
    agent = await start(dialect)

    await agent.ask("harness/observe", tool="read", path=str(root / file))

    assert round((await agent.ask("memory/read", name=name, peek=True))["uses"]) == uses


async def test_an_edit_is_blamed_for_what_it_broke_in_other_files(start, workspace):
    folder, before = workspace / ".dsh" / "hme" / "notes", "---\nname: ship\n---\nText\n"
    index = "- [A](a.md)\n- [B](b.md)\n"
    put(folder, {"MEMORY.md": index, "a.md": before, "b.md": "See [[ship]] and [[gap]]\n"})
    agent = await start()
    await agent.entries()
    put(folder, {"a.md": before.replace("ship", "release")})

    told = await agent.ask("harness/observe", tool="edit", path=str(folder / "a.md"), before=before)

    assert "caused 1 problem" in told["text"]
    assert "b.md:1: warning broken-link" in told["text"]


async def test_a_request_to_tidy_waits_for_a_new_turn_and_needs_the_tools(start):
    agent, toolless = await start(reflectPendingThreshold=1), await start(tools=False)
    await agent.retry()
    await agent.ask("harness/endTurn")

    assert (await agent.ask("harness/brief"))["aside"] == ""
    assert (await toolless.ask("harness/brief", isNewTurn=True))["aside"] == ""
    assert "`memory_pending`" in (await agent.ask("harness/brief", isNewTurn=True))["aside"]
    assert (await agent.ask("harness/brief", isNewTurn=True))["aside"] == ""


async def test_an_edit_is_not_blamed_for_a_size_that_was_a_problem_before(start, workspace):
    folder, before = workspace / ".dsh" / "hme", "x" * 3000 + " §\n"
    put(folder, {"MEMORY.md": before[100:]})
    agent, path = await start(), str(folder / "MEMORY.md")

    assert await agent.ask("harness/observe", tool="edit", path=path, before=before) == {"text": ""}
    told = await agent.ask("harness/observe", tool="edit", path=path, before="Short §\n")
    assert "core-oversized" in told["text"]
