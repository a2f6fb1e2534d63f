"""`hme-ls edit`, and what `hme-ls add` tells a person."""

import os
import re
import sys
from pathlib import Path

from tests.support import HME_LS


def editor(cli, meanwhile=None):
    """An environment whose editor changes `six` to `seven`, after running a command of ours."""
    script = f"""
import pathlib, subprocess, sys
if {meanwhile!r}:
    subprocess.run({HME_LS!r} + {meanwhile!r}, check=True, capture_output=True)
file = pathlib.Path(sys.argv[1])
file.write_text(file.read_text().replace("six", "seven"))
"""
    command = f'"{sys.executable}" "{cli.write("editor.py", script)}"'
    return os.environ | {"VISUAL": command, "TMPDIR": str(cli.folder)}


def test_options_edit_a_part(cli):
    cli("add", "--name", "tide", "High water at six")
    cli("edit", "tide", "--find", " at six", "--replacement", "", "--append", "-", input="Daily")
    assert cli.texts() == ["High water\n\nDaily"]


def test_the_editor_keeps_what_was_appended_meanwhile(cli):
    cli("add", "--name", "tide", "High water at six")
    cli("edit", "tide", env=editor(cli, ["edit", "tide", "--append", "Low at noon"]))
    assert cli.texts() == ["High water at seven\n\nLow at noon"]
    assert not list(cli.folder.glob("hme-ls-*"))


def test_the_editor_loses_neither_side_of_a_clash(cli):
    cli("add", "High water at six")
    theirs = ["edit", "water", "--find", "High", "--replacement", "Low"]
    failed = cli("edit", "water", env=editor(cli, theirs), code=1)
    kept = re.search(r"kept in (.*)\.$", failed.stderr, re.MULTILINE)[1]
    assert (cli.texts(), Path(kept).read_text()) == (["Low water at six"], "High water at seven\n")


def test_add_says_when_other_readers_will_not_reach_a_note(cli):
    cli.write(".dsh/hme/notes/MEMORY.md", "".join(f"- Fact {n}\n" for n in range(199)))
    assert "warning" not in cli("add", "--name", "kiln", "Open the damper").stderr
    assert "201 of 200 lines" in cli("add", "--name", "tide", "High water at six").stderr
