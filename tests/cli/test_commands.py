"""Each command, from a pipe."""

import os

import pytest


def test_a_fact_from_birth_to_global(cli, home, workspace):
    core = workspace / ".dsh" / "hme" / "MEMORY.md"
    added = cli("add", "Tests run with pytest -q").stdout
    assert added.startswith("Added to project core: Tests run with pytest -q\n")
    assert "of 2,584 characters" in added
    assert core.read_bytes() == "Tests run with pytest -q §\n".encode()
    assert cli("add", "Tests run with pytest -q").stdout.startswith("Already in project core")

    assert cli.json("archive", "pytest", "--category", "methods")["entry"]["category"] == "methods"
    assert "Tests run" not in cli("snapshot").stdout
    (hit,) = cli("recall", "how", "are", "tests", "run").stdout.splitlines()
    id, *columns = hit.split("\t")
    where = os.path.join(".dsh", "hme", "archive.md:2")
    assert columns == ["project", "archive", "methods", where, "Tests run with pytest -q"]

    assert cli("restore", id).stdout.startswith("Restored to project core")
    assert cli("promote", "pytest").stdout.startswith("Promoted to global core")
    assert cli.texts("--global") == ["Tests run with pytest -q"]
    actions = [line.split("\t")[2] for line in cli("history").stdout.splitlines()]
    assert actions == ["promote", "restore", "archive", "add"]


def test_a_note_is_shown_removed_and_rolled_back(cli):
    text = "Run make release.\n\nThen tag it."
    cli("add", "--name", "deploy", "--evidence", "ran it", "-", input=text)
    shown = cli("show", "deploy").stdout
    assert shown.startswith(text + "\n")
    assert "evidence\tran it\n" in shown
    assert cli("show", "deplyo", code=1).stderr == (
        'hme-ls: No entry matches "deplyo". Did you mean "deploy"?\n'
    )

    undo = cli("remove", "deploy").stderr.partition("hme-ls ")[2].split()
    assert cli.texts() == []
    assert cli.json("history", "deploy")["changes"][0]["author"] == "command line"
    cli(*undo)
    assert cli.texts() == [text]


def test_a_notes_name_never_means_a_fact_that_mentions_it(cli):
    cli("add", "--name", "deploy", "Run make release")
    cli("add", "Never deploy on Friday")
    cli("archive", "deploy")
    assert "It is in the project archive" in cli("archive", "deploy", code=1).stderr
    assert cli.texts("--tier", "core") == ["Never deploy on Friday"]


def test_a_full_core_says_how_to_make_room(cli, home):
    cli.write(home / ".hme-ls" / "config.toml", "memoryCharLimit = 40\nmemoryCharLimt = 1\n")
    cli("add", "The port is 8080 on staging")
    assert "--demote" in cli("add", "Releases go out on Friday", code=1).stderr
    added = cli("add", "Releases go out on Friday", "--demote", "8080").stdout
    assert "Moved to project archive: The port is 8080 on staging" in added
    assert "the nearest is `memoryCharLimit`" in cli("status").stderr


def test_purge_without_a_terminal_needs_yes(cli, home, workspace):
    cli("add", "My address is 12 Quince Lane")
    cli("archive", "Quince")
    refused = cli("purge", "Quince", input="y\n", code=1).stderr
    assert "1 entry and 2 changes" in refused
    assert "--yes" in refused
    assert cli.texts() == ["My address is 12 Quince Lane"]

    cli("purge", "Quince", "--yes")
    cli("stop")
    files = [path for root in (home, workspace) for path in root.rglob("*") if path.is_file()]
    assert [path for path in files if b"Quince" in path.read_bytes()] == []


def test_snapshot_keeps_to_its_budget(cli):
    facts = (f"第 {number} 条 holds \x1b[0m a fact §\n" for number in range(80))
    cli.write(".dsh/hme/MEMORY.md", "".join(facts))
    assert len(cli("snapshot").stdout) > 1500
    short = cli("snapshot", "--budget", 800).stdout
    assert 400 < len(short) <= 800
    assert "more not shown" in short


def test_maintain_reports_and_merges(cli):
    stem = "The nightly job copies every table of the billing database to cold storage in region "
    cli.write(".dsh/hme/MEMORY.md", f"a  twin §\na twin §\n{stem}one §\n{stem}two §\n")
    assert "Twins to archive" in cli("maintain", "--dry-run").stdout
    assert len(cli.texts("--tier", "core")) == 4
    report = cli("maintain").stdout
    assert "Twins archived" in report
    assert "region two" in report
    cli("maintain", "--merge", "region one", "region two")
    assert cli.texts("--tier", "core") == ["a twin", f"{stem}two"]


async def test_candidates_are_listed_accepted_and_discarded(cli, connect):
    agent = await connect(daemon=True, name="an agent")
    for program in ("make", "cargo"):
        for line, ok in ((f"{program} test", False), (f"{program} test --offline", True)):
            output = "" if ok else f"error: {program} has no network"
            call = {"tool": "bash", "shell": True, "input": line, "output": output, "ok": ok}
            await agent.request("candidate/observe", call, session="s1")
    first, second = (line.split("\t")[0] for line in cli("pending").stdout.splitlines())
    assert "2 candidates match" in cli("pending", "--discard", "pending", code=1).stderr
    cli("pending", "--accept", first[-9:], "--name", "offline", "--text", "Test offline.")
    cli("pending", "--discard", second)
    assert cli.json("pending") == {"candidates": []}
    assert cli.texts() == ["Test offline."]


async def test_status_names_stores_reasons_and_clients(cli, connect, workspace):
    await connect(daemon=True, name="an editor")
    cli.write(".dsh/hme/MEMORY.md", "One fact §\n")
    cli.write(".dsh/hme/archive.md", "不是".encode("gbk"))
    status = cli("status")
    assert f"{workspace / '.dsh' / 'hme'}  1 entry" in status.stdout
    assert "outside git" in status.stdout
    assert "of 2,584 characters" in status.stdout
    assert f"Clients\tan editor in {workspace}\n" in status.stdout
    assert "archive.md was left out, as it is not UTF-8" in status.stderr


def test_status_follows_the_dsh_plugin(cli, home):
    assert "DSH\tplugin not installed" in cli("status").stdout
    patch = cli.write(home / ".dsh" / "cordis.patch.yml", "- insert:\n    - name: hme-plugin\n")
    assert "hme-plugin is still configured" in cli("status").stderr
    patch.write_text("{ not: [yaml")
    assert cli.json("status")["dsh"]["installed"] is None
    assert str(patch) in cli("uninstall", "dsh", code=1).stderr


def test_a_chinese_folder_and_text_survive_a_legacy_code_page(cli, tmp_path):
    folder = tmp_path / "我的 项目 #1 %41"
    folder.mkdir()
    legacy = {"env": os.environ | {"PYTHONIOENCODING": "cp1252"}}
    cli("-C", folder, "add", "数据库每周一重置", **legacy)
    cli("add", "--name", "CON", "-C", folder, "-", input="部署用 make release", **legacy)
    assert "数据库每周一重置" in cli("recall", "数据库", cwd=folder, **legacy).stdout
    assert cli.json("show", "CON", cwd=folder, **legacy)["entry"]["text"] == "部署用 make release"
    assert (folder / ".dsh" / "hme" / "notes" / "con-2.md").is_file()
    assert cli.texts() == []


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["recal", "x"], "Did you mean `recall`?"),
        (["recall"], "QUERY"),
        (["recall", "x", "-n", "0"], "from 1"),
        (["snapshot", "--budget", "9"], "from 500"),
        (["add", "build", "with", "gcc", "-g"], "in quotes"),
        (["list", "--teir"], "`--teir` is not an option"),
        (["add", "x", "--tier", "note"], "--name"),
        (["add", "x", "--evidence", "saw it"], "--name"),
        (["show", " "], "ENTRY is empty"),
        (["pending", "--accept", "x"], "--name"),
        (["-C", "nowhere", "list"], "needs a folder"),
        (["check", "nowhere"], "There is no"),
    ],
)
def test_misuse_gets_one_line_and_starts_nothing(cli, home, arguments, advice):
    done = cli(*arguments, code=2)
    (line,) = done.stderr.splitlines()
    assert advice in line
    assert done.stdout == ""
    assert list(home.iterdir()) == []


def test_another_agents_folder_is_shared_through_memory_root(cli, home, workspace):
    shared = home / ".claude" / "projects" / "-code-app" / "memory"
    cli.write(shared / "MEMORY.md", "- [Style](style.md) — tabs, not spaces\n")
    cli.write(shared / "style.md", "---\nname: style\n---\nIndent with tabs.\n")
    setting = 'memoryRoot = "~/.claude/projects/-code-app/memory"'
    cli.write(home / ".hme-ls" / "config.toml", f"[projects.'{workspace}']\n{setting}\n")
    assert "tabs, not spaces" in cli("snapshot").stdout
    assert cli.json("add", "--name", "deploy", "Run it")["entry"]["path"] == str(
        shared / "deploy.md"
    )


def test_rollback_says_which_later_changes_it_would_undo(cli):
    cli("add", "--name", "port", "Port 1")
    cli("edit", "port", "--find", "1", "--replacement", "2")
    undo = ["rollback", "port", "--change", cli.json("history")["changes"][-1]["id"]]
    said = cli(*undo, code=1).stderr
    assert ("Port 2" in said, "--yes" in said, cli.texts()) == (True, True, ["Port 2"])
    cli(*undo, "--yes")
    assert cli.texts() == []
