"""What a conversation is reminded of, and when it is left alone."""

import shutil
import time

import pytest

from tests.support.memory import put

TOKEN = "ghp_" + "a1B2" * 9
VENDOR = "Never edit files under vendor/ by hand"
SQLX = "`error communicating with database: pool timed out` in cargo build: set SQLX_OFFLINE=true"
FAILURE = (
    "cargo build\n   Compiling api\nerror: error communicating with database: pool timed out\n"
)
OTHERS = [
    "Invoices are rendered by a queue worker",
    "The office printer is called zebra",
    "Dates are stored in UTC",
    "The marketing site uses Hugo",
]
DEPLOY = """\
---
name: deploy
description: Deploying the billing service to the staging cluster
---
Ask in the channel first.

Deploy the billing service to the staging cluster with `make ship`, from `ops/ship.sh`.
"""


@pytest.fixture
async def agent(start, workspace):
    agent = await start()
    for fact in (VENDOR, SQLX, *OTHERS):
        await agent.ask("memory/write", session="earlier", tier="archive", content=fact)
    put(workspace / ".dsh/hme/notes", {"deploy.md": DEPLOY, "MEMORY.md": "- [Deploy](deploy.md)\n"})
    return agent


async def remind(agent, text, cause="prompt", **params):
    return (await agent.ask("memory/remind", text=text, cause=cause, **params))["text"]


@pytest.mark.parametrize(
    ("cause", "text", "fact"),
    [
        ("prompt", "Edit vendor/a.ts", VENDOR),
        ("failure", FAILURE, SQLX),
        ("failure", "Compiling crate\n" * 9000 + FAILURE, SQLX),
        ("path", "vendor/lib/a.ts", VENDOR),
    ],
    ids=["prompt", "failure", "long log", "path"],
)
async def test_a_fact_comes_whole_and_once_even_to_another_process(agent, start, cause, text, fact):
    for _ in range(2):
        assert f"> {fact}" in await remind(agent, text, cause, peek=True)
    reminder = await agent.ask("memory/remind", text=text, cause=cause)

    assert [hit["text"] for hit in reminder["hits"]] == [fact]
    assert await remind(await start(), text, cause) == ""
    assert f"> {fact}" in await remind(agent, text, cause, session="another")
    assert (await agent.ask("memory/read", oldText=fact, peek=True))["uses"] == 0


async def test_a_note_comes_with_its_description_its_best_line_and_the_way_to_read_it(agent, start):
    prompt = "Deploy the billing service to the staging cluster"

    text = await remind(agent, prompt)

    for part in ('note "deploy"', "> Deploying the billing", "`make ship`", "`memory_read`"):
        assert part in text
    assert ".dsh/hme/notes/deploy.md" in await remind(await start(tools=False), prompt, session="b")


@pytest.mark.parametrize("prompt", ["ok", "继续", "", "Rename the function parse to read"])
async def test_most_prompts_bring_nothing(agent, prompt):
    assert await agent.ask("memory/remind", text=prompt) == {"hits": [], "text": ""}


async def test_our_own_messages_bring_nothing(agent):
    await agent.ask("memory/write", tier="core", content="Deploy the billing service to staging")
    reminder = await remind(agent, "Edit vendor/a.ts")
    snapshot = (await agent.ask("harness/brief"))["text"]

    for ours in (reminder, snapshot, f"{snapshot}\n{reminder}\n\nok"):
        assert await remind(agent, ours, session="fresh") == ""
    assert VENDOR in await remind(agent, f"{snapshot}\nEdit vendor/a.ts", session="fresh")


async def test_nothing_that_the_model_has_read_or_written_or_sees(agent, workspace):
    await agent.use("recall", query="vendor")
    await agent.use("memory_read", name="deploy")
    await agent.use("archive", action="add", content="Regenerate gen/api.ts with make types")
    put(workspace / ".dsh/hme", {"MEMORY.md": "Keep db/schema.sql sorted §\n"})

    for path in ("vendor/a.ts", "ops/ship.sh", "gen/api.ts"):
        assert await remind(agent, path, "path") == ""
        assert await remind(agent, path, "path", session="another")
    assert await remind(agent, "db/schema.sql", "path") == ""
    as_subagent = {"session": "sub", "isSubagent": True, "tool": "read", "path": "db/schema.sql"}
    assert "sorted" in (await agent.ask("harness/observe", **as_subagent))["text"]


async def test_reading_a_memory_file_is_reading_its_entries(agent, workspace):
    await agent.ask(
        "harness/observe", tool="read", path=str(workspace / ".dsh/hme/notes/deploy.md")
    )
    shown = {"command": "cat .dsh/hme/archive.md", "exitCode": 0, "output": f"{VENDOR} §"}
    await agent.ask("harness/observe", tool="bash", **shown)

    assert await remind(agent, "ops/ship.sh", "path") == ""
    assert await remind(agent, "vendor/a.ts", "path") == ""
    assert SQLX in await remind(agent, FAILURE, "failure")


@pytest.mark.parametrize("sign", ["harness/compact", "harness/brief"])
async def test_a_compaction_makes_everything_due_again(agent, sign):
    first = await agent.ask("harness/brief")
    await agent.use("archive", action="add", content="Regenerate gen/api.ts with make types")
    assert await remind(agent, "vendor/a.ts", "path")
    await agent.ask("harness/brief", since=first["revision"])
    assert await remind(agent, "vendor/b.ts", "path") == ""

    await agent.ask(sign)

    assert await remind(agent, "vendor/a.ts", "path")
    assert await remind(agent, "gen/api.ts", "path")


async def test_a_reminder_that_is_late_is_not_counted_as_shown(agent):
    late = await agent.ask("harness/prompt", text="Edit vendor/a.ts", deadline=time.time() - 1)

    assert late == {"text": ""}
    assert VENDOR in (await agent.ask("harness/prompt", text="Edit vendor/a.ts"))["text"]


async def test_three_entries_and_a_thousand_characters_at_most_and_no_credential(start, workspace):
    facts = [f"Rule {n} for vendor/ with {TOKEN} {'is long ' * 45}end{n} §\n" for n in range(6)]
    put(workspace / ".dsh/hme", {"archive.md": "## facts\n" + "".join(facts)})

    reminder = await (await start()).ask("memory/remind", text="vendor/a.ts", cause="path")

    assert len(reminder["text"]) <= 1000
    assert 1 <= len(reminder["hits"]) == reminder["text"].count(" end") <= 3
    assert TOKEN not in str(reminder)


async def test_a_long_note_that_names_a_folder_in_passing_is_left_out(start, workspace):
    body = "See `scripts/`, `main.py` and `ops/cron/`.\n" + "More on the outage.\n" * 50
    put(workspace / ".dsh/hme/notes", {"outage.md": f"---\ndescription: Redis\n---\n{body}"})
    agent = await start()

    assert await remind(agent, "scripts/main.py", "path") == ""
    assert "outage" in await remind(agent, "ops/cron/daily.sh", "path")


@pytest.mark.parametrize(
    ("fact", "meant", "other"),
    [
        ("Never edit src/generated/**.", "src/generated/a/b.ts", "src/a.ts"),
        ("Keep `src/**/*.ts` strict", "src/a.ts", "src/a.css"),
        ("A person reviews all *.snap files", "web/Cart.test.tsx.snap", "web/snap.ts"),
        ("不要修改charts/*.yaml文件", "deploy/charts/values.yaml", "charts/README.md"),
        ("**Send** Accept: */* and *.csv to /api/*. It is *slow*.", "a.csv", "api/a.ts"),
        ("InvoiceMailer.send() blocks the Invoice", "app/InvoiceMailer.kt", "app/Invoice.kt"),
        ("The Dockerfile and ci/Jenkinsfile pin it", "Dockerfile", "docs/Jenkinsfile"),
    ],
)
async def test_a_file_brings_the_rules_that_mean_it_by_a_pattern_or_a_name(
    start, workspace, fact, meant, other
):
    put(workspace / ".dsh/hme", {"archive.md": f"## Facts\n{fact} §\n"})
    agent = await start()

    assert await remind(agent, other, "path") == ""
    assert fact in await remind(agent, meant, "path")


async def test_an_entry_that_another_has_replaced_never_comes(start):
    agent = await start()
    await agent.ask("memory/write", session="earlier", tier="core", content=VENDOR)
    await agent.ask("memory/promote", session="earlier", oldText="vendor")
    await agent.ask("memory/edit", session="earlier", entry=VENDOR, find="Never", replacement="Do")

    assert [entry["text"] for entry in await agent.entries(tier="archive")] == [VENDOR]
    assert await remind(agent, "vendor/a.ts", "path") == ""


async def test_nothing_comes_twice_where_the_record_cannot_be_written(agent, home):
    await remind(agent, "vendor/a.ts", "path", session="another")
    [folder] = home.rglob("conversations-*")
    shutil.rmtree(folder)
    folder.write_text("A file, where the folder should be")

    assert VENDOR in await remind(agent, "Edit vendor/a.ts")
    assert await remind(agent, "Edit vendor/a.ts") == ""


async def test_the_model_hears_of_a_cited_file_that_is_gone_wherever_it_meets_it(agent, workspace):
    put(workspace, {"ops/ship.sh": "make ship\n"})
    await agent.ask("memory/check")
    (workspace / "ops/ship.sh").unlink()
    await agent.ask("memory/check")

    for said in (
        await remind(agent, "Deploy the billing service to the staging cluster"),
        await agent.use("recall", query="billing"),
        await agent.use("memory_read", name="deploy"),
        await agent.use("memory_edit", entry="deploy", append="Then tag."),
        (await agent.ask("harness/endTurn"))["tidy"],
    ):
        assert "gone: ops/ship.sh" in said
    assert "> ops/ship.sh" in await agent.use("memory_maintain")


async def test_a_fork_has_seen_what_its_parent_had(agent):
    await remind(agent, "Edit vendor/a.ts")
    task = {"text": "Edit vendor/a.ts", "isSubagent": True}

    assert await agent.ask("harness/prompt", session="fork", forkOf="s1", **task) == {"text": ""}
    assert VENDOR in (await agent.ask("harness/prompt", session="fresh", **task))["text"]


async def test_a_failure_behind_a_pipe_and_a_file_read_through_the_shell(agent, workspace):
    put(workspace, {"vendor/a.ts": ""})
    shell = {"tool": "bash", "exitCode": 0}

    piped = await agent.ask(
        "harness/observe", command="cargo build | tail", output=FAILURE, **shell
    )
    read = await agent.ask("harness/observe", command="sed -n 1,80p vendor/a.ts", **shell)

    assert SQLX in piped["text"]
    assert VENDOR in read["text"]


async def test_a_retry_invites_the_lesson_unless_memory_gave_it(agent):
    async def run(command, code, output=""):
        shell = {"tool": "bash", "command": command, "exitCode": code, "output": output}
        return (await agent.ask("harness/observe", **shell))["text"]

    assert await run("npm install", 1, "npm error code ERESOLVE") == ""
    assert (await run("npm install --legacy-peer-deps", 0)).startswith("That retry worked.")
    assert await run("npm install --legacy-peer-deps", 0) == ""
    assert SQLX in await run("cargo build", 101, FAILURE)
    assert await run("SQLX_OFFLINE=true cargo build", 0) == ""
    assert await run("cargo build", 101, FAILURE) == ""
    assert await run("SQLX_OFFLINE=true cargo build", 0) == ""
    assert len((await agent.ask("candidate/list"))["candidates"]) == 1


async def test_the_setting_turns_them_off(agent, start):
    assert await remind(await start(reminders=False), "Edit vendor/a.ts") == ""


async def test_a_person_sees_what_was_brought_and_why_and_can_search(agent):
    await remind(agent, f"Edit vendor/a.ts with {TOKEN}")

    report = (await agent.ask("harness/report"))["text"]
    found = (await agent.ask("harness/report", query="printer"))["text"]

    assert f'for the prompt "Edit vendor/a.ts with [redacted]":\n  {VENDOR}' in report
    assert "zebra" in found
    assert (await agent.ask("memory/read", oldText="zebra", peek=True))["uses"] == 0
