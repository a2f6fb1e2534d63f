"""How a core, an archive or an index divides into entries."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hme_ls.text.document import Document
from hme_ls.text.outline import Outline, split
from tests.dialects.strategies import BLOCK_LINES, seeded

LONG = "The nightly job builds every package in the workspace and uploads"


def entries(text):
    found = [piece for piece in split(text) if piece.kind == "entry"]
    return [" > ".join((*piece.context, piece.text.rstrip("\n"))) for piece in found]


@pytest.mark.parametrize(
    "block",
    [
        "- Do not\n  deploy on Fridays",
        "- Do not\ndeploy on Fridays",
        "- Do not\n  deploy on Fridays §",
        "1. Release\n   - tag\n\n     then wait\n   - push",
        "- Build with\n  ```sh\n# not a heading\nmake\n  ```",
        "| host | port |\n|---|--:|\n| api | 8080 |",
        "host | port\n--- | ---\napi | 8080",
        "```sh\n# not a heading\n\n- nor an item\n```",
        "~~~~\n~~~\n~~~~",
        "> Quoted\n> over two lines",
        f"{LONG}\nthe results to the mirror",
        f"{LONG}\nDebian packages to the mirror.",
    ],
)
def test_a_block_stays_whole(block):
    assert entries(f"Before. §\n{block}\n\nAfter.\n") == ["Before. §", block, "After."]


@pytest.mark.parametrize(
    "text",
    [
        "uses pnpm\ntests run with vitest",
        f"{LONG}\nStaging lives in Frankfurt",
        f"{LONG} §\nthe mirror is in Oslo §",
        "- one\n- two",
        "| api | 8080 |\n| db | 5432 |",
        "``` §\nfact §\n``` §",
        "<!-- §\nfact §\n--> §",
        "# no heading §\nfact §",
    ],
)
def test_lines_that_stand_alone_are_entries_of_their_own(text):
    assert entries(text) == text.split("\n")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("## Never\n- push\n## Always\n- test", ["Never > - push", "Always > - test"]),
        ("##Never\n-push\n-lie", ["##Never", "Never > -push", "Never > -lie"]),
        ("＃ 禁止\n1、推送\n2、删除", ["＃ 禁止", "禁止 > 1、推送", "禁止 > 2、删除"]),
        ("不要：\n・推送\n其他", ["不要：", "不要 > ・推送", "其他"]),
        ("<summary>Never</summary>\n\n- push", ["<summary>Never</summary>", "Never > - push"]),
        ("#tag\n- push", ["#tag", "- push"]),
        ("# A\n## B\nx\n### C ##\ny\n## D\nz", ["A > B > x", "A > B > C > y", "A > D > z"]),
        ("# Project memory\nx\n## B\ny", ["x", "B > y"]),
        ("# Never store in memory\nx", ["Never store in memory > x"]),
        ("Never do\n--------\n- push", ["Never do > - push"]),
        ("Uses pnpm\n---\nUses vite", ["Uses pnpm", "Uses vite"]),
        ("Never:\n- a\n\n- b\nplain §", ["Never:", "Never > - a", "Never > - b", "plain §"]),
        ("Never:\n- a\n\n> b\n\n- c", ["Never:", "Never > - a", "> b", "- c"]),
        ("Never:\n> b\n\n- c", ["Never:", "Never > > b", "- c"]),
        ("**Never**\n- a\n\nOther", ["**Never**", "Never > - a", "Other"]),
        (
            "- Never §\n  - a §\n  - b §\n- c §",
            ["- Never §", "Never >   - a §", "Never >   - b §", "- c §"],
        ),
        ("---\ntitle: x\n---\n<!--\nold §\n-->\n<!-- c -->\nx", ["x"]),
        ("<!-- never closed\n\nx §\n```\ny §", ["<!-- never closed", "x §", "y §"]),
        ("One\nTwo\n\n- three\n§\nFour\n§\nfive §\n", ["One\nTwo\n\n- three", "Four", "five §"]),
    ],
)
def test_context_and_what_is_no_entry(text, expected):
    assert entries(text) == expected


lines = st.lists(st.sampled_from(BLOCK_LINES), max_size=4)


@seeded(300)
@given(
    first=st.lists(st.sampled_from(BLOCK_LINES), min_size=8, max_size=20),
    edits=st.lists(st.tuples(st.integers(0, 20), st.integers(0, 2), lines), min_size=6, max_size=6),
)
def test_an_edited_outline_equals_a_fresh_one(first, edits):
    outline = Outline.of(Document("", "".join(first)))
    for start, removed, inserted in edits:
        old = outline.document.lines
        text = "".join(old[:start] + inserted + old[start + removed :])
        outline, _ = outline.following(Document("", text))
        fresh = Outline.of(Document("", text))
        assert (outline.starts, outline.blocks) == (fresh.starts, fresh.blocks)
        assert "".join(piece.text for piece in split(text)) == text
