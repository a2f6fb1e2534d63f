"""Where we left off: the digest of each conversation."""

import json
import os
import time

import pytest

from hme_ls.engine.conversations import digests
from tests.support import eventually
from tests.support.memory import put, tree

TOKEN = "ghp_" + "a1B2" * 9


async def converse(agent, workspace, session="s0", prompt="Fix the login redirect"):
    await agent.ask("harness/prompt", session=session, text=prompt)
    await agent.ask("harness/observe", session=session, tool="edit", path=str(workspace / "a/b.py"))
    await agent.ask("harness/endTurn", session=session, answer="Looked around.")
    await agent.ask("harness/prompt", session=session, text="go on")
    answer = f"{'Some detail. ' * 200}It works with {TOKEN}. Next: the logout."
    await agent.ask("harness/endTurn", session=session, answer=answer)


async def conversations(agent):
    return (await agent.ask("memory/recent"))["conversations"]


def files_with(folder, text):
    return [folder / name for name, data in tree(folder).items() if text.encode() in data]


async def test_one_short_masked_digest_for_each_conversation(start, home, workspace):
    put(workspace, {".git/HEAD": "ref: refs/heads/login\n"})
    before, agent = tree(workspace), await start()
    await converse(agent, workspace)
    await converse(agent, workspace, "s9", "Tidy the footer")

    later, first = await conversations(await start())

    assert (later["prompt"], first["prompt"]) == ("Tidy the footer", "Fix the login redirect")
    assert (first["branch"], first["files"]) == ("login", ["a/b.py"])
    assert first["outcome"].endswith("with [redacted]. Next: the logout.")
    assert len(first["outcome"]) <= 500
    assert files_with(home, TOKEN) == []
    assert tree(workspace) == before


async def test_the_next_conversation_finds_it(start, workspace):
    agent = await start()
    await converse(agent, workspace)
    question = "What did we do last time?"

    snapshot = (await agent.ask("harness/brief"))["text"]
    reminder = (await agent.ask("harness/prompt", text=question))["text"]

    for text in (snapshot, reminder, await agent.use("recall", query=question)):
        assert "Fix the login redirect" in text
        assert "Next: the logout." in text
    assert await agent.ask("harness/prompt", text=question) == {"text": ""}
    assert "login" not in (await agent.ask("harness/brief", session="s0"))["text"]


@pytest.mark.parametrize(
    ("text", "asks"),
    [
        ("Pick up where we left off", True),
        ("what were you working on yesterday", True),
        ("summarize our last session", True),
        ("last session recent work", True),
        ("last time", True),
        ("what were we working on?", True),
        ("pick up where we stopped", True),
        ("recap our previous conversation please", True),
        ("What did we change in the last commit?", False),
        ("The flag was left off in CI", False),
        ("previous session token expiry", False),
        ("我们上次做了什么？", True),
        ("继续上次的工作", True),
        ("Show the last time that the job ran", False),
        ("Expire the previous session token at login", False),
        ("显示上次登录时间", False),
    ],
)
def test_what_asks_about_earlier_conversations(text, asks):
    assert digests.are_asked_for(text) == asks


async def test_the_hosts_summary_is_kept_and_the_next_snapshot_asks_to_save(start, workspace):
    agent = await start()
    assert "summarised" not in (await agent.ask("harness/brief"))["text"]
    await converse(agent, workspace, "s1")

    await agent.ask("harness/compact", summary="The redirect loops on Safari.")

    assert (await conversations(agent))[0]["outcome"] == "The redirect loops on Safari."
    assert "just summarised. Save" in (await agent.ask("harness/brief"))["text"]


async def test_it_expires_after_thirty_days(start, home, workspace):
    agent = await start()
    await converse(agent, workspace)
    [file] = files_with(home, "Next: the logout")
    long_ago = time.time() - 31 * 86_400
    file.write_text(json.dumps(json.loads(file.read_bytes()) | {"at": long_ago}), "utf-8")
    os.utime(file, (long_ago, long_ago))

    assert await conversations(agent) == []
    await agent.ask("harness/endTurn")
    assert await eventually(lambda: not file.exists())


@pytest.mark.parametrize("setting", [{"digests": False}, {"readOnly": True}])
async def test_nothing_is_kept_when_it_is_turned_off(start, home, workspace, setting):
    await converse(await start(**setting), workspace)

    assert files_with(home, "login redirect") == files_with(home, "logout") == []


async def test_a_purge_reaches_digests_records_reminders_and_candidates(start, home, workspace):
    agent, fact = await start(), "The wombat gateway lives in vendor/"
    await agent.ask("memory/write", session="earlier", tier="archive", content=fact)
    await converse(agent, workspace, "unrelated")
    await converse(agent, workspace, prompt=f"Is it true? {fact}")
    await agent.ask("harness/observe", tool="read", path="vendor/a.ts")
    for command, code in (("make", 2), ("make -j1", 0)):
        await agent.ask("harness/observe", tool="bash", command=command, exitCode=code, output=fact)

    await agent.ask("memory/purge", oldText="wombat")

    assert files_with(home, "wombat") == files_with(workspace, "wombat") == []
    assert [digest["session"] for digest in await conversations(agent)] == ["unrelated"]


async def test_a_purge_reaches_a_conversation_that_was_shown_the_entry(start, home, workspace):
    agent = await start()
    await converse(agent, workspace, "earlier")
    await agent.ask(
        "memory/write", session="writer", tier="core", content="The gate word is wombat"
    )
    assert "wombat" in (await agent.ask("harness/brief", session="reader"))["text"]
    await agent.ask("harness/observe", session="reader", tool="bash", command="say wombat")
    await agent.ask("harness/endTurn", session="reader", answer="Say wombat.")

    await agent.ask("memory/purge", oldText="wombat")

    assert files_with(home, "wombat") == []
    assert [digest["session"] for digest in await conversations(agent)] == ["earlier"]
