"""For any file made of the shapes that people type: every word is found, and structure survives."""

import re
from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hme_ls.dialects.table import DIALECTS
from hme_ls.model import Entry, Place
from hme_ls.text.document import Document
from tests.dialects.strategies import seeded
from tests.support.embedded import scratch
from tests.support.memory import put, tree

BLOCKS = [
    "@ §",
    "@ @",
    "- @",
    "* @ <!-- private -->",
    "- @\n  @\n    - @",
    "1. @\n\n   @",
    "- @\n  ```\n  @\n  ```",
    "- @\n  <!--\n  private\n  -->\n  @",
    "## @\n- @",
    "### @\n\n@",
    "## @\n## @\n- @",
    "@:\n- @\n- @",
    "| @ | @ |\n|---|---|\n| @ | @ |",
    "```@\n# @\n\n@\n```",
    "> @\n> @",
    "<!-- private -->\n@ §",
    "- [@](gone.md) — @",
]
POINTERS = [
    "- [@](%.md) — @",
    "- [[%]] — @",
    "- [[%|@]]\n  @\n  - @",
    "## @\n1. **[@](./%.md)**: @",
    "- @\n  - [@](%.md) — @\n  - @",
    "| @ | @ |\n|---|---|\n| [@](%.md) | @ |",
    "See [@](%.md) for @.",
    "- [@](%.md) — @\n- [@](%.md) — @",
    "",
]
NOTES = [
    "@",
    "# @\n\n@\n",
    "---\nname: @\ndescription: @ #@\ntitle: @\ntags: [@, @]\nsummary: >\n  @\n  @\n---\n@\n",
    "---\naliases:\n  - @\nmetadata:\n  type: @\n  owner: @\n  evidence: @\n---\n\n@\n",
    "---\ndescription: @: @\n---\n@\n",
    "\n---\n\n## @\n\n**@ :** @\n\n---\n\n@\n",
    "---\n## @\nStatus: @\n---\n@\n",
]
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprtvz" for vowel in "aiou"]
_WORD = re.compile(r"Q[a-z]{6}x")


class Words:
    """Fills each `@` with a word that occurs nowhere else."""

    def __init__(self):
        self._numbers = count()

    def fill(self, template):
        return re.sub("@", self._next, template)

    def _next(self, _):
        number = next(self._numbers)
        places = number % 52, number * 7 % 52, number // 52
        return f"Q{''.join(_SYLLABLES[place] for place in places)}x"


@st.composite
def files(draw, dialect):
    words, made = Words(), {}
    blocks = draw(st.lists(st.sampled_from(BLOCKS), min_size=1, max_size=5))
    if dialect == "notes":
        for _ in range(draw(st.integers(1, 3))):
            path = words.fill(draw(st.sampled_from(["@", "@/@", "@/feedback_@"])))
            made[f"{path}.md"] = words.fill(draw(st.sampled_from(NOTES)))
            blocks.append(draw(st.sampled_from(POINTERS)).replace("%", path))
    gap = draw(st.sampled_from(["\n", "\n\n", "\n§\n"] if dialect == "hme" else ["\n", "\n\n"]))
    title = draw(st.sampled_from(["", "# @ memory\n", "---\nkind: private\n---\n"]))
    text = title + gap.join(filter(None, draw(st.permutations(blocks))))
    text += draw(st.sampled_from(["", "\n\n## @"]))
    text = words.fill(text) + draw(st.sampled_from(["\n", ""]))
    made["MEMORY.md"] = text.replace("\n", draw(st.sampled_from(["\n", "\r\n"])))
    return made


@pytest.mark.parametrize(
    ("dialect", "name"), [("hme", "MEMORY.md"), ("hme", "archive.md"), ("notes", "MEMORY.md")]
)
@seeded(20)
@given(data=st.data())
def test_every_word_recalls_the_entry_that_it_belongs_to(dialect, name, data):
    made = data.draw(files(dialect))
    made[name] = made.pop("MEMORY.md")
    with scratch(dialect) as (root, open_memory):
        put(root, made)
        memory = open_memory()
        for path, text in made.items():
            for word in _WORD.findall(path + text):
                hits = memory.call("recall", query=word, peek=True)["hits"]
                assert hits, word
                assert path == name or any(root / path == root / hit["path"] for hit in hits), word
        assert "private" not in memory.call("memory/snapshot")["text"]
        assert not any("private" in entry["text"] for entry in memory.entries())


@pytest.mark.parametrize("dialect", ["hme", "notes"])
@seeded(20)
@given(data=st.data())
def test_archiving_and_restoring_any_entry_gives_the_same_bytes(dialect, data):
    with scratch(dialect) as (root, open_memory):
        put(root, data.draw(files(dialect)))
        memory, before = open_memory(), tree(root)
        for entry in memory.entries():
            archived = memory.call("archive/move", id=entry["id"])["entry"]
            assert archived["text"] == entry["text"]
            assert entry["name"] or archived.get("context") == entry.get("context")
            assert entry["id"] not in [e["id"] for e in memory.entries() if e["tier"] != "archive"]
            memory.call("archive/restore", id=archived["id"])
            assert tree(root) == before


def test_a_version_that_knew_no_headings_returns_under_those_at_its_line(tmp_path):
    core = str(tmp_path / "MEMORY.md")
    place = Place("hme", "project", str(tmp_path), None, core, str(tmp_path / "archive.md"))
    draft = DIALECTS["hme"](place, "tag12345")
    draft.load(core, Document(core, "## Never do\n## Always\n- test\n"))
    old = Entry(tier="core", text="push", path=core, line=1, source="- push\n", knows_context=False)
    assert draft.reinstate(old, None).context == ("Never do",)
