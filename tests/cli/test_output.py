"""What reaches a pipe and what reaches a terminal."""

import json
import os
import re
import subprocess
import sys

import pytest

from tests.support import HME_LS

HOSTILE = "title \x1b]0;owned\x07 \x9b2J \u202egpj [blink]x[/blink]"
STYLE = re.compile(r"\x1b\[[\d;]*m")
READS = [["list"], ["recall", "title"], ["show", "title"], ["snapshot"], ["show", "nothing"]]


def test_control_characters_never_reach_a_pipe_raw(cli):
    cli.write(".dsh/hme/MEMORY.md", f"{HOSTILE} §\n")
    for arguments in READS:
        done = cli(*arguments, code=int("nothing" in arguments))
        assert "title ␛]0;owned␇ �2J �gpj" in done.stdout + done.stderr
    printed = cli("list", "--json").stdout
    assert printed.isascii()
    assert json.loads(printed)["entries"][0]["text"] == HOSTILE


def test_a_terminal_gets_colour_but_no_stored_control_or_markup(cli):
    cli.write(".dsh/hme/MEMORY.md", f"{HOSTILE} §\n")
    for arguments in READS:
        assert "title ␛]0;owned␇ �2J �gpj [blink]x[/blink]" in STYLE.sub(
            "", cli.at_terminal(*arguments)
        )
    assert "\x1b[32mproject core" in cli.at_terminal("recall", "title")
    assert "\x1b[32m" not in cli.at_terminal("recall", "title", NO_COLOR="1")
    assert "━" in cli.at_terminal("status")


def test_a_hit_shows_its_heading_once(cli):
    cli.write(".dsh/hme/MEMORY.md", "## Staging\n- The port is 8080\n")
    assert cli.at_terminal("recall", "port").count("Staging") == 1


def test_purge_asks_at_a_terminal(cli):
    cli("add", "My address is 12 Quince Lane")
    assert "Nothing was purged" in cli.at_terminal("purge", "Quince", typed=b"\n")
    assert len(cli.texts()) == 1
    assert "Purged 1 entry" in cli.at_terminal("purge", "Quince", typed=b"y\n")
    assert cli.texts() == []


@pytest.mark.skipif(os.name == "nt", reason="Windows has no exit code for a closed pipe")
def test_a_closed_pipe_ends_quietly(cli):
    cli.write(".dsh/hme/archive.md", "".join(f"fact {number} §\n" for number in range(5000)))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*HME_LS, "list"], cwd=cli.folder, **pipes) as process:
        assert process.stdout.readline().endswith(b"fact 0\n")
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == 141


def test_recall_in_a_pipe_loads_only_the_standard_library(cli):
    cli("add", "Tests run with pytest")
    script = (
        "import sys; before = set(sys.modules); from hme_ls.__main__ import main; main();"
        "print(*{name.partition('.')[0] for name in set(sys.modules) - before})"
    )
    command = [sys.executable, "-c", script, "recall", "pytest"]
    done = subprocess.run(command, cwd=cli.folder, capture_output=True, text=True, check=True)
    hit, loaded = done.stdout.splitlines()
    assert hit.endswith("Tests run with pytest")
    assert set(loaded.split()) - sys.stdlib_module_names == {"hme_ls"}
