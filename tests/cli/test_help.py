import re
import shlex
from pathlib import Path

import pytest

from hme_ls import __version__
from hme_ls.cli import SECTIONS
from hme_ls.cli.grammar import parse

COMMANDS = [command for section in SECTIONS.values() for command in section]


def test_version_and_overview(cli):
    assert cli("--version").stdout == f"hme-ls {__version__}\n"
    listed = re.findall(r"^  (\w+)  +[A-Z]", cli().stdout, re.MULTILINE)
    assert listed == [command.name for command in COMMANDS]
    assert "hme-ls recall how do we deploy" in cli("help", "recall").stdout


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command.name)
def test_examples_parse_and_the_manual_has_the_command(command):
    for example in command.examples:
        assert parse(shlex.split(example.partition(" < ")[0]), SECTIONS)[0] is command
    manual = Path(__file__).parents[2] / "docs" / "cli.md"
    assert f"| `{command.name}" in manual.read_text(encoding="utf-8")


def test_shared_options_go_before_or_after_the_command():
    for line in ("-C x --json recall -- -q", "recall -C x --json -- -q"):
        options = parse(line.split(), SECTIONS)[1]
        assert (options.folder, options.json, options.query) == ("x", True, ["-q"])
