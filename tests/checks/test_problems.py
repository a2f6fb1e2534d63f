"""Each check on a small store. ‹code: text› marks a problem, and nothing else may be reported."""

import re

import pytest

from tests.support.embedded import scratch
from tests.support.memory import put
from tests.support.samples import HME, LAYERED

MARK = re.compile(r"‹([a-z-]+): (.*?)›", re.DOTALL)
TOKEN = "ghp_" + "a1" * 18
LONG = "The build needs seven flags and two environment variables before it will link at all"
FILLER = "".join(f"Filler line number {n} §\n" for n in range(600))


def notes(**texts):
    """Notes, each with its pointer."""
    index = "".join(f"- [{name}]({name}.md)\n" for name in texts)
    return "notes", {"MEMORY.md": index} | {f"{name}.md": text for name, text in texts.items()}


def core(text):
    return "hme", {"MEMORY.md": text}


def named(name, text=""):
    return f"---\nname: {name}\n---\n{text}"


CASES = {
    "a healthy core": ("hme", HME),
    "a healthy layered store": ("layered", LAYERED),
    "links in every spelling": notes(
        project_a_b=named("Title"),
        c="[[Title]] [[title|x]] [[project_a_b#y]] [[Project-A-B.md]] [[a-b]] [[MEMORY]] "
        "‹broken-link: [[a]]›\n| ‹broken-link: [[gone\\|label]]› |\n",
    ),
    "no links in code, comments or shell tests": notes(
        a="`[[x]]` <!-- [[x]] --> [[ -f x ]] \\[[x]]\n\n```\n[[x]]\n```\n\n    [[x]]\n"
    ),
    "code that was not marked as code": notes(
        a='app/[[...slug]]/page.tsx, df[["a","b"]], x[[1]], [[:space:]], [[${name}]], ![[a.png]]'
    ),
    "what is true on any day": core(
        "The export defaults to yesterday §\nMySQL is at /tmp/mysql.sock §\n按上周同比 §\n"
    ),
    "dates in a heading, a routine or a wrapped quotation": notes(
        a='## Next week\nRead today + yesterday.\n\nIt says "a gate added\ntomorrow is fine"'
    ),
    "notes from one template": notes(
        a=f"---\ncity: Kyoto in Japan, by the Kamo river\n---\n{LONG}",
        b=f"---\ncity: Porto on the Douro, near a coast\n---\n{LONG}",
        c="## Notes\n![[table.base]]",
        d="## Notes\n![[table.base]]",
    ),
    "a tie": notes(
        user_a="One", project_a="Two", b="😀 ‹ambiguous-link: [[a]]› [[user-a]] [[project_a]]"
    ),
    "a link from the core": core("See ‹broken-link: [[nothing]]› §\n"),
    "dead pointers": (
        "notes",
        {
            "MEMORY.md": "- ‹dead-pointer: [A](a.md)› and [B](./b%20c.md#top)\n"
            "- [Up](../README.md), [repository](docs/design.md), [web](https://example.com/x.md)\n",
            "b c.md": "[The repository](CONTRIBUTING.md)",
        },
    ),
    "line ends of CR alone": notes(a="```\r[[x]]\r```\r"),
    "a dead line in a layered index": (
        "layered",
        LAYERED
        | {"index.txt": LAYERED["index.txt"].replace("[L2] ports", "‹dead-pointer: [L2] gone›")},
    ),
    "only a note that nothing mentions is unlisted": (
        "notes",
        {
            "MEMORY.md": "- [A](a.md)\n- Details are in `prose.md`\n",
            "a.md": "See [[linked]].",
            "linked.md": "One",
            "prose.md": "Two",
            "archived.md": "---\nmetadata:\n  archived: true\n---\nThree",
            "alone.md": "---\n‹unlisted-note: name: alone›\n---\nOnly [[alone]] itself.",
        },
    ),
    "frontmatter": notes(
        a="---\n‹frontmatter: description: Rule: never push›\n---\nOne",
        b="---\ndescription: Fixed in PR ‹frontmatter: #12 last›\ntype: user # why\n---\nTwo",
        c="---\n‹frontmatter: name: same›\n---\nThree",
        d="---\n‹frontmatter: name: same›\n---\nFour",
        e='---\ndescription: "In C# and PR #12: fine"\n---\nFive',
        f="---\nProse between two rules.\n---\n",
        g='---\n‹frontmatter: description: "Never closed›\ntype: user\nkind: x\n---\nSix',
        h="---\ndescription: Whole\n  # A comment.\n---\nSeven",
        i="---\ndescription: ‹frontmatter: #1 rule›\n---\nEight",
    ),
    "the older of two alike": core(f"‹near-duplicate: {LONG} §›\nOther §\n{LONG} now §\n"),
    "short facts that differ in a word": core("The port is 8080 §\nThe port is 9090 §\n"),
    "volatile details": core(
        "The server is ‹volatile: pid\xa04242› §\nThe dump is at ‹volatile: /tmp/orders.sql› §\n"
        "We migrated ‹volatile: yesterday› §\n‹volatile: 昨天›改了端口 §\n"
        'Never write "yesterday" §\nRun `kill pid 4242` §\nScratch files go under /tmp/<name> §\n'
    ),
    "a secret": core(f"The token is ‹secret: {TOKEN}› §\nSet API_KEY=$KEY first §\n"),
    "the archive keeps what was once volatile": (
        "hme",
        {"archive.md": f"## Facts\n{FILLER}It was pid 4242, with ‹secret: {TOKEN}› §\n"},
    ),
    "a key over many lines": notes(
        a=f"{FILLER}‹secret: -----BEGIN PRIVATE KEY-----\n"
        + "".join(f"{n:064}\n" for n in range(200))
        + "-----END PRIVATE KEY-----›\n"
    ),
    "volatile deep in a long note": notes(a=f"{FILLER}It is ‹volatile: pid 4242›\n{FILLER}"),
    "a merge conflict": core("‹merge-conflict: <<<<<<< HEAD\nA §\n=======\nB §\n>>>>>>> x›\n"),
    "a heading's underline is no conflict": notes(
        a="Title\n=======\n```\n<<<<<<< a\n>>>>>>> b\n```"
    ),
    "a core at its cap": core("‹nearly-full: First §›\n" + "记" * 2575 + "\n"),
    "a core over its cap": core("😀" * 2580 + " §\n‹core-oversized: a §\nb §›\n"),
    "an archive over its cap": (
        "hme",
        {"archive.md": "## Facts\n" + "x" * 131_060 + " §\n‹archive-oversized: y §›\n"},
    ),
    "an index over 200 loaded lines": (
        "notes",
        {
            "MEMORY.md": "<!-- not\ncounted -->\n"
            + "".join(f"- Fact {n}\n" for n in range(200))
            + "‹index-oversized: - One more›\n"
        },
    ),
    "an index over 25,000 UTF-16 units": (
        "notes",
        {"MEMORY.md": "- " + "😀" * 12_495 + "\n‹index-oversized: - Cut off here›\n"},
    ),
}
SAVED_AS = {
    "plain": lambda text: text,
    "on Windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
}


def unmarked(text):
    return MARK.sub(r"\2", text)


def marked(name, text):
    for mark in MARK.finditer(text):
        ends = [unmarked(text[:end]).split("\n") for end in mark.span()]
        yield name, mark[1], *(n for lines in ends for n in (len(lines) - 1, len(lines[-1])))


def reported(folder, problems):
    keys = ("code", "line", "column", "endLine", "endColumn")
    return sorted(
        (p["path"][len(str(folder)) + 1 :].replace("\\", "/"), *(p[key] for key in keys))
        for p in problems
    )


@pytest.mark.parametrize("saved_as", SAVED_AS)
@pytest.mark.parametrize("case", CASES)
def test_problems(case, saved_as):
    dialect, files = CASES[case]
    texts = {name: text for name, text in files.items() if isinstance(text, str)}
    expected = sorted(problem for item in texts.items() for problem in marked(*item))
    with scratch(dialect) as (folder, open_memory):
        put(folder, files | {name: SAVED_AS[saved_as](unmarked(t)) for name, t in texts.items()})
        problems = open_memory().call("memory/check")["problems"]
    assert reported(folder, problems) == expected
    assert "ghp_" not in str(problems)


def test_each_code_can_be_switched_off():
    seen = set()
    for dialect, files in CASES.values():
        codes = {mark[1] for text in files.values() for mark in MARK.finditer(str(text))}
        if codes - seen:
            with scratch(dialect, disabledDiagnostics=sorted(codes)) as (folder, open_memory):
                put(folder, {n: unmarked(t) if isinstance(t, str) else t for n, t in files.items()})
                assert open_memory().call("memory/check")["problems"] == []
        seen |= codes
    assert len(seen) == 13


def test_an_unreadable_note_is_reported_once_and_breaks_no_link():
    dialect, files = notes(a="See [[b]].", b="数据库".encode("gbk"))
    with scratch(dialect) as (folder, open_memory):
        put(folder, files)
        [problem] = open_memory().call("memory/check")["problems"]
    assert (problem["code"], problem["path"]) == ("unreadable", str(folder / "b.md"))


def test_one_file_of_many_has_the_problems_that_it_has_in_a_full_check():
    dialect, files = notes(a=LONG, **{f"n{n}": f"Note {n}" for n in range(50)}, z=f"{LONG} now")
    with scratch(dialect) as (folder, open_memory):
        put(folder, files)
        memory = open_memory()
        [problem] = memory.call("memory/check")["problems"]
        for name, expected in (("a.md", [problem]), ("z.md", [])):
            assert memory.call("memory/check", paths=[str(folder / name)])["problems"] == expected
