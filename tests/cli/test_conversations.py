"""`remind` and `recent`."""

VENDOR = "Never edit files under vendor/"


def test_remind_shows_a_reminder_as_often_as_it_is_asked(cli):
    cli("add", "--category", "preferences", VENDOR)

    for words in (["Edit vendor/a.ts"], ["Edit vendor/a.ts"], ["--cause", "path", "vendor/a.ts"]):
        assert f"> {VENDOR}" in cli("remind", *words).stdout
    assert cli("remind", "ok").stdout == ""
    assert cli.json("recent")["reminders"] == []


async def test_recent_lists_conversations_and_changes(cli, connect):
    agent = await connect(daemon=True, name="an agent")
    await agent.request("harness/prompt", {"session": "s1", "text": "Fix the login"})
    await agent.request("harness/endTurn", {"session": "s1", "answer": "Next: the logout."})
    cli("add", VENDOR)

    listed = cli("recent").stdout

    for part in ("Asked: Fix the login", "Ended: Next: the logout.", f"command line: {VENDOR}"):
        assert part in listed
