"""Checking only the files that a change affects gives what checking all of them does."""

import random

import pytest

from hme_ls.engine.checks import Checker
from hme_ls.engine.engine import Engine
from hme_ls.model import Author
from tests.support.memory import options, store_root

NAMES = ["a", "user_a", "project-a", "B", "c d", "C#", "名"]


def links(chance):
    forms = ["[[{}]]", "[[{}|x]]", "[[{}#y]]", "[[ {}.md]]", "`{}.md`", "[x](<{}.md>)"]
    return " ".join(
        chance.choice(forms).format(n) for n in chance.sample(NAMES, chance.randrange(3))
    )


def change(chance, home, workspace):
    """A file of any store, and new text for it or None."""
    hme, notes, layered = (store_root(d, home, workspace) for d in ("hme", "notes", "layered"))
    name, other = chance.choices(NAMES, k=2)
    archived = chance.choice(["true", "false", "false"])
    note = f"---\nname: '{other}'\nmetadata:\n  archived: {archived}\n---\n{links(chance)}"
    block = f"<!-- AUTO-BEGIN -->\n[L2] {name}\n[L3] sops/{other}.md\n<!-- AUTO-END -->\n"
    path, text = chance.choice(
        [
            *[(notes / f"{name}.md", note)] * 4,
            (home / ".dsh/hme/notes" / f"{name}.md", note),
            (notes / "MEMORY.md", f"- [x](<{name}.md>)\n- {links(chance)}\n"),
            (hme / "MEMORY.md", f"{links(chance)} §\n"),
            (layered / "facts.md", f"## {name}\n{links(chance)}\n"),
            (layered / "sops" / f"{name}.md", f"# {other}\n{links(chance)}\n"),
            (layered / "index.txt", block),
            (
                layered / "memory-meta.json",
                f'{{"facts": {{"{name}": {{"archived": {archived}}}}}}}',
            ),
        ]
    )
    return path, chance.choices([text.encode(), None, b"\xff"], [16, 6, 1])[0]


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in range(1, 5))]
)
def test_no_changed_problem_is_missed(tmp_path, seed):
    chance, home, root = random.Random(seed), tmp_path / "home", tmp_path / "workspace"
    engine, checker = Engine(str(home), lambda *_: None), Checker(may_wait=True)
    before, known, codes = None, {}, set()
    for _ in range(150):
        path, data = change(chance, home, root)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        if data is not None:
            path.write_bytes(data)
        after = engine.workspace(engine.locate(str(root), options("layered"), {}), Author("tests"))
        known |= {path: checker.check(after, path) for path in checker.affected(before, after)}
        paths, fresh = (
            [path for mount in after for path in mount.contents.documents],
            Checker(may_wait=True),
        )
        expected = {problem[:4] for path in paths for problem in fresh.check(after, path)}
        assert {problem[:4] for problems in known.values() for problem in problems} == expected
        before, codes = after, codes | {problem[2].code for problem in expected}
    engine.close()
    assert {"broken-link", "dead-pointer"} <= codes
