import os

NOTE = "---\nname: {}\ndescription: A note\n---\n{}\n"


def test_problems_are_counted_from_one_and_no_daemon_is_left(cli, home, tmp_path):
    cli.write(".dsh/hme/notes/MEMORY.md", "- [Deploy](deploy.md) — A note\n")
    note = cli.write(".dsh/hme/notes/deploy.md", NOTE.format("deploy", "See [[rollout]]."))
    (line,) = cli("check", code=1).stdout.splitlines()
    where = os.path.join(".dsh", "hme", "notes", "deploy.md")
    assert line.startswith(f"{where}:5:5: warning broken-link ")

    (problem,) = cli.json("check", cli.folder, cwd=home, code=1)
    assert (problem["code"], problem["path"], problem["line"]) == ("broken-link", str(note), 5)
    assert line.endswith(problem["message"])
    assert cli("stop").stdout == "No daemon is running.\n"


def test_only_warnings_and_errors_fail(cli):
    assert cli.json("check") == []
    cli.write("README.md", "[[not memory]]\n")
    cli.write("docs/memory/MEMORY.md", "# Index\n")
    cli.write("docs/memory/alone.md", NOTE.format("alone", "Nothing points here."))
    assert [problem["code"] for problem in cli.json("check")] == ["unlisted-note"]


def test_files_are_checked_alone(cli):
    cli.write("memory/MEMORY.md", "- [A](a.md) — A note\n- [Gone](gone.md) — no file\n")
    cli.write("memory/a.md", NOTE.format("a", "Fine."))
    cli.write("README.md", "[[not memory]]\n")
    assert cli.json("check", "memory/a.md", "README.md") == []
    (problem,) = cli.json("check", "memory/MEMORY.md", code=1)
    assert (problem["code"], problem["line"]) == ("dead-pointer", 2)


def test_fix_does_only_what_needs_no_judgement(cli):
    index = cli.write(".dsh/hme/notes/MEMORY.md", "- [Moved](moved.md) — A note\n")
    cli.write(".dsh/hme/notes/ops/moved.md", NOTE.format("moved", "Fine."))
    note = cli.write(".dsh/hme/notes/alone.md", NOTE.format("alone", "See [[elsewhere]]."))
    before = note.read_bytes()
    done = cli("check", "--fix", code=1)
    assert "dead-pointer" in done.stderr
    assert "unlisted-note" in done.stdout
    assert "broken-link" in done.stdout
    assert index.read_bytes().decode() == "- [Moved](ops/moved.md) — A note\n"
    assert note.read_bytes() == before
