"""protocol.md is current, and its examples and the tour run."""

import json
import re
import subprocess
import sys
from pathlib import Path
from typing import get_args

from hme_ls.api import METHODS
from hme_ls.errors import Reason
from scripts import reference
from tests.support.memory import put, read, tree
from tests.support.samples import LAYERED

ROOT = Path(__file__).parents[2]
PAGE = reference.PAGE.read_text(encoding="utf-8")


def test_the_reference_is_current():
    assert reference.page() == PAGE, "run scripts/reference.py"


def test_every_reason_for_a_refusal_is_listed():
    errors = PAGE.partition("## Errors")[2].partition("\n## ")[0]
    assert [reason for reason in get_args(Reason) if f"`{reason}`" not in errors] == []


async def test_every_example_runs(connect, home, workspace):
    examples = [json.loads(block) for block in re.findall(r"```json\n(.*?)```", PAGE, re.S)]
    assert sorted(example["method"] for example in examples) == sorted(METHODS)
    captured = next(text for name, text in LAYERED.items() if name.startswith("pending/"))
    waiting = {f"pending/{name}": captured for name in re.findall(r"pending-\d+-\w+\.md", PAGE)}
    put(home / ".dsh" / "memory" / "team", waiting)
    put(workspace, {"docs/notes/ports.md": "The API listens on 8080\n"})
    client = await connect(options={"defaultNamespace": "team"})
    for name in ("deploy", "release", "draft"):
        note = {"tier": "note", "name": name, "content": "Run make release", "evidence": "ran it"}
        await client.request("memory/write", note)
    for example in examples:
        result = await client.request(example["method"], example["params"])
        section = PAGE.partition(f"### `{example['method']}`")[2].partition("```")[0]
        documented = re.findall(r"^\| `(\w+)`", section.partition("| Result |")[2], re.M)
        assert set(result) <= set(documented)
        assert not result.get("isError")


def test_the_tour_runs_and_leaves_the_users_memory_alone(home):
    put(home / ".dsh" / "hme", {"USER.md": "Private §\n"})
    tour = subprocess.run(
        [sys.executable, ROOT / "examples" / "tour.py"],
        capture_output=True,
        encoding="utf-8",
        timeout=120,
    )
    assert (tour.returncode, tour.stderr) == (0, "")
    assert re.search(r"with that prompt.*> Never edit files.*brings 0 remind", tour.stdout, re.S)
    assert len(set(re.findall(r"talks to process (\d+)", tour.stdout))) == 1
    assert re.search(r"deploy\.md: 0 problems.*stale-path.*tools/release\.sh", tour.stdout, re.S)
    assert ("Private" in tour.stdout, list(tree(home))) == (False, [".dsh/hme/USER.md"])
    assert read(home / ".dsh" / "hme" / "USER.md") == "Private §\n"
