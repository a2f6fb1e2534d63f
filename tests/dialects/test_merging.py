"""The three-way merge of cores, archives and indexes."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hme_ls.text.three_way_merge import merge

CLEAN = {
    "both add": ("a §\n", "a §\nours §\n", "a §\ntheirs §\n", "a §\nours §\ntheirs §\n"),
    "both start the file": ("", "ours §\n", "theirs §\n", "ours §\ntheirs §\n"),
    "both add the same": ("a §\n", "a §\nb §\n", "a §\nc §\nb §\n", "a §\nc §\nb §\n"),
    "each retires a neighbour": ("a §\nb §\nc §\n", "b §\nc §\n", "a §\nc §\n", "c §\n"),
    "both retire the last and add": (
        "Uses npm §\nDeploys on Fridays §\n",
        "Uses npm §\nThe port is 8080 §\n",
        "Uses npm §\nLint with ruff §\n",
        "Uses npm §\nThe port is 8080 §\nLint with ruff §\n",
    ),
    "each edits another": (
        "Port 80 §\nUses npm §\n",
        "Port 81 §\nUses npm §\n",
        "Port 80 §\nUses pnpm §\n",
        "Port 81 §\nUses pnpm §\n",
    ),
    "both open one section": (
        "## Facts\na §\n",
        "## Facts\na §\n\n## Lessons\nours §\n",
        "## Facts\na §\ntheirs §\n\n## Lessons\nalso §\n",
        "## Facts\na §\ntheirs §\n\n## Lessons\nours §\nalso §\n",
    ),
    "an addition keeps its removed heading": (
        "## Do\n- test\n\n## Never\n- force-push\n",
        "## Do\n- test\n",
        "## Do\n- test\n\n## Never\n- force-push\n- skip CI\n",
        "## Do\n- test\n\n## Never\n- skip CI\n",
    ),
    "a moved fact stays removed": (
        "## Facts\na §\nb §\n",
        "## Facts\nb §\n",
        "## Facts\nb §\n\n## Lessons\na §\nc §\n",
        "## Facts\nb §\n\n## Lessons\nc §\n",
    ),
    "a block goes whole": (
        "- Release\n  - tag\n  - push\n- Lint\n",
        "- Lint\n",
        "- Release\n  - tag\n  - push\n- Lint\n- Test\n  - twice\n",
        "- Lint\n- Test\n  - twice\n",
    ),
    "pointers to other notes are no edits": (
        "- [a](a.md) — how to\n- [z](z.md) — end\n",
        "- [b](b.md) — how to\n- [z](z.md) — end\n",
        "- [c](c.md) — how to\n- [z](z.md) — end\n",
        "- [b](b.md) — how to\n- [c](c.md) — how to\n- [z](z.md) — end\n",
    ),
    "one side sorts": ("b §\na §\n", "b §\na §\nc §\n", "a §\nb §\n", "a §\nb §\nc §\n"),
    "our line ends and mark stay": (
        "a §\n",
        "\ufeffa §\r\nb §",
        "a §\nc §\n",
        "\ufeffa §\r\nb §\r\nc §\r\n",
    ),
}


@pytest.mark.parametrize(("base", "ours", "theirs", "merged"), CLEAN.values(), ids=CLEAN)
def test_both_sides_changes_hold(base, ours, theirs, merged):
    assert merge(base, ours, theirs) == (merged, False)


@pytest.mark.parametrize(
    ("base", "ours", "theirs"),
    [
        ("The port is 80 §\n", "The port is 81 §\n", "The port is 82 §\n"),
        ("The port is 80 §\n", "The port is 81 §\n", "Listens on 7070 §\n"),
        ("The port is 80 §\n", "", "The port is 82 §\n"),
        ("- [a](a.md) — old\n", "- [a](a.md) — mine\n", "- [A](a.md) — quite another hook\n"),
    ],
)
def test_two_changes_to_one_entry_conflict(base, ours, theirs):
    merged = merge(f"{base}- Last\n", f"{ours}- Last\n- New\n", f"{theirs}- Last\n")
    conflict = f"<<<<<<< ours\n{ours}=======\n{theirs}>>>>>>> theirs\n"
    assert merged == (f"{conflict}- Last\n- New\n", True)


def test_a_line_never_loses_the_lead_in_that_gives_it_its_meaning():
    base = "- Lint\n\nNever:\n- force-push\n"
    merged = merge(base, "- Lint\n", f"{base}- skip CI\n")
    assert ("Never:\n" in merged.text, "- skip CI\n" in merged.text) == (True, True)


FACTS = st.sets(st.sampled_from(["alpha", "bingo", "crux", "dwell", "fjords", "gym", "quiz"]))


@given(base=FACTS, removed=st.tuples(FACTS, FACTS), added=st.tuples(FACTS, FACTS))
def test_exactly_what_neither_side_removed_remains(base, removed, added):
    def file(*groups):
        return "".join(f"{fact} §\n" for group in groups for fact in sorted(group))

    sides = [file(base - gone, new - base) for gone, new in zip(removed, added, strict=True)]
    merged = merge(file(base), *sides)
    expected = (base - removed[0] - removed[1]) | ((added[0] | added[1]) - base)
    assert sorted(merged.text.splitlines(True)) == file(expected).splitlines(True)
