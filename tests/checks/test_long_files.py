"""A file of many entries is read only in parts, and still gives what a short one does."""

import pytest

from hme_ls.engine import checks
from hme_ls.engine.entries.backlinks import Backlinks
from tests.support.memory import put

TITLE = "# Facts, with [[gone-from-title]]\n"
FACTS = """\
- The server had pid 4242
- Stop it with `kill pid 4343`, and see `[[only-code]]`
- Deploys §
    - start from [[deploy|the steps]] and [[gone-from-item]] §
<!-- [[only-comment]] -->
- Read `mem:deploy` and [[Deploy#Checks]]
"""


@pytest.mark.parametrize("others", [0, 2000])
def test_problems_and_references(workspace, open_workspace, others):
    filler = "".join(f"- Fact {number}\n" for number in range(others))
    text = TITLE + filler + FACTS + filler.replace("Fact", "Rule")
    put(workspace / ".dsh/hme", {"MEMORY.md": text, "notes/deploy.md": "Steps"})
    memory, core = open_workspace(), str(workspace / ".dsh/hme/MEMORY.md")
    document = memory.owner(core).contents.document(core)
    problems = [p for p in checks.Checker().check(memory, core) if p.code != "core-oversized"]
    assert [(p.code, text[slice(*p.span.offsets(document))]) for p in problems] == [
        ("broken-link", "[[gone-from-title]]"),
        ("volatile", "pid 4242"),
        ("broken-link", "[[gone-from-item]]"),
    ]
    [note] = (entry for entry in memory.entries() if entry.name)
    references = Backlinks().references(memory, note)
    assert [text[slice(*reference.link.span)] for reference in references] == [
        "[[deploy|the steps]]",
        "mem:deploy",
        "[[Deploy#Checks]]",
    ]
