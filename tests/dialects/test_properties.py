"""Content cannot become structure, untouched bytes survive, and parsing never fails."""

import json
import os

import pytest
import yaml
from hypothesis import assume, example, given
from hypothesis import strategies as st

from hme_ls.dialects import candidate_file
from hme_ls.dialects.budget import Shortlist
from hme_ls.dialects.table import DIALECTS
from hme_ls.engine.entries.lookup import unwrapped
from hme_ls.errors import Refusal
from hme_ls.model import Place
from hme_ls.settings import Settings
from hme_ls.text import credentials, frontmatter
from hme_ls.text.document import Document
from hme_ls.text.lines import changed_span, one_line, paragraphs, split_lines
from hme_ls.text.names import composed
from tests.dialects.strategies import anything, content, seeded, structure
from tests.support.embedded import scratch
from tests.support.memory import put, tree
from tests.support.samples import SAMPLES

KINDS = [
    ("hme", {"tier": "core"}),
    ("hme", {"tier": "archive"}),
    ("notes", {"tier": "note"}),
    ("layered", {"tier": "note", "entryType": "fact"}),
    ("layered", {"tier": "note", "entryType": "sop"}),
]
kinds = pytest.mark.parametrize(("dialect", "kind"), KINDS, ids=lambda value: str(value))
documents = st.lists(structure, max_size=8).map("\n".join)


def essence(entries):
    fields = ("tier", "name", "category", "text", "evidence", "description")
    return {entry["id"]: [entry.get(field) for field in fields] for entry in entries}


@kinds
@seeded(40)
@given(texts=st.tuples(content, content), name=content, evidence=content, description=anything)
@example(texts=("<<<<<<< a", "0"), name="n", evidence=">>>>>>> b", description="")
@example(texts=("a", "b"), name="[[a]]", evidence="e", description="")
def test_what_is_written_reads_back_as_exactly_one_entry(
    dialect, kind, texts, name, evidence, description
):
    bare_name = unwrapped(composed(one_line(name))).removesuffix(".md")  # A link gives its target.
    assume(bare_name)
    with scratch(dialect) as (root, open_memory):
        put(root, SAMPLES[dialect])
        memory = open_memory()
        others, lines = (
            essence(memory.entries()),
            memory.call("memory/snapshot")["text"].count("\n"),
        )
        note = {"name": name, "evidence": evidence, "description": description}
        params = kind | (note if kind["tier"] == "note" else {})
        for text in texts:
            entry = memory.call("memory/write", content=text, **params)["entry"]
            assert entry["text"] == (paragraphs if entry["name"] else one_line)(text)
            if entry["name"]:
                assert (entry["name"], entry["evidence"]) == (bare_name, one_line(evidence))
            assert essence(open_memory().entries()) == others | essence([entry])
            shown = memory.call("memory/snapshot")["text"]
            assert len(shown.splitlines()) == lines + (kind["tier"] != "archive")
            params |= {"action": "replace", "id": entry["id"]}


@kinds
@seeded(40)
@given(
    noise=documents, newline=st.sampled_from(["\n", "\r\n"]), bom=st.sampled_from(["", "\ufeff"])
)
@example(noise="```", newline="\n", bom="")
def test_bytes_that_an_operation_does_not_concern_stay(dialect, kind, noise, newline, bom):
    name = {"core": "MEMORY.md", "archive": "archive.md", "note": "MEMORY.md"}[kind["tier"]]
    name = "facts.md" if dialect == "layered" else name
    text = bom + (SAMPLES[dialect][name] + noise + "\nend\n").replace("\n", newline)
    with scratch(dialect) as (root, open_memory):
        put(root, SAMPLES[dialect] | {name: text})
        (root / name).chmod(0o640)
        memory, before, mode = open_memory(), tree(root), (root / name).stat().st_mode
        others = essence(memory.entries())
        params = kind | {"name": "fresh", "evidence": "seen"}
        entry = memory.call("memory/write", content="First text", **params)["entry"]
        remaining = iter(split_lines(tree(root)[name].decode()))
        assert all(line in remaining for line in split_lines(text))
        entry = memory.call(
            "memory/write", action="replace", id=entry["id"], content="Second", **kind
        )["entry"]
        memory.call("memory/write", action="remove", id=entry["id"], **kind)
        after = tree(root)
        kept = [file for file in before if file != "index.txt"]
        assert [after[file] for file in kept] == [before[file] for file in kept]
        assert ((root / name).stat().st_mode, essence(memory.entries())) == (mode, others)


@pytest.mark.parametrize("dialect", DIALECTS)
@seeded(150)
@given(
    texts=st.lists(documents | documents.map("---\n{}\n---\nbody".format), min_size=5, max_size=5)
)
def test_any_text_parses_and_reloading_equals_a_fresh_parse(dialect, texts, tmp_path_factory):
    root = tmp_path_factory.getbasetemp()
    place = Place(
        dialect, "project", str(root), None, str(root / "core.md"), str(root / "archive.md")
    )
    warm, cold = DIALECTS[dialect](place, "tag12345"), DIALECTS[dialect](place, "tag12345")
    paths = [*warm.fixed_files, str(root / warm.folders[0].path / "a.md")]
    for path, text in [
        *zip(paths, texts[::-1], strict=False),
        *zip(paths[::-1], texts, strict=False),
    ]:
        warm.load(path, Document(path, text))
    for path in paths:
        cold.load(path, warm.documents[path])
    assert warm.entries == cold.entries
    assert len(warm.entries) == sum(map(len, warm.by_file.values()))
    for gauge in warm.gauges(Settings()):
        assert warm.first_line_over(gauge) >= 0
    everything = Shortlist(warm.contenders(warm.entries.values()), lambda entry: (0,))
    assert all(line.text for line in warm.view(Settings(), everything))
    for entry in list(warm.entries.values()):
        if entry.live and entry.name is not None:
            draft = warm.draft()
            try:
                archived = draft.archive(entry, "facts", {})
            except Refusal:
                continue
            assert (archived.tier, archived.text) == ("archive", entry.text)
            assert draft.restore(archived).live


LINES = [
    *("one §\n", "two §\n", "two §\r\n", "- three\n", "\n", "## Facts\n", "## Lessons\n", "# x\n"),
    *("## ports\n", "- [a](a.md) — hook\n", "- [b](a.md)\n", "<!--\n", "-->\n", "---\n", "k: v\n"),
    *(
        "cut",
        "\r",
        "=======\n",
        "  - [[a]] — nested\n",
        "  wrapped\n",
        "Lead in:\n",
        "```\n",
        "§\n",
    ),
]
lines = st.lists(st.sampled_from(LINES), max_size=3)
metas = st.dictionaries(st.sampled_from(["ports", "Facts", "a"]), st.booleans()).map(
    lambda flags: {key: {"archived": flag} for key, flag in flags.items()}
)


@pytest.mark.parametrize("dialect", DIALECTS)
@seeded(100)
@given(edits=st.lists(st.tuples(*[st.integers(0, 9)] * 3, lines, metas), min_size=12, max_size=12))
def test_small_edits_give_what_a_fresh_parse_gives(dialect, edits):
    root = os.path.abspath("store")
    core, archive = os.path.join(root, "core.md"), os.path.join(root, "archive.md")
    blank = DIALECTS[dialect](Place(dialect, "project", root, None, core, archive), "tag12345")
    paths, warm = [*blank.fixed_files[:3], os.path.join(blank.folders[0].path, "a.md")], blank
    for file, start, removed, inserted, meta in edits:
        path, before, warm = paths[file % len(paths)], warm, warm.draft()
        old = split_lines(warm.document(path).text)
        text = "".join(old[:start] + inserted + old[start + removed % 3 :])
        if path.endswith(".json") and removed:
            text = json.dumps({"facts": meta, "sops": meta})
        warm.load(path, Document(path, text) if start < 9 else None)
        cold = blank.draft()
        with cold.loading():
            for each in filter(warm.documents.get, paths):
                cold.load(each, Document(each, warm.documents[each].text))
        assert (warm.entries, warm.by_file) == (cold.entries, cold.by_file)
        assert warm.document(path).lines == split_lines(warm.document(path).text)
        assert warm.sole_names() == cold.sole_names()
        assert warm.touched >= warm.entries.keys() ^ before.entries.keys()


@seeded(300)
@given(text=documents)
def test_scanners_take_any_text(text):
    document = Document("x.md", text)
    for link in document.wiki_links + document.file_links:
        assert text[link.span[0]] == "["
        assert document.position(link.span[1]) <= document.position(len(text))
    assert candidate_file.parse(document).text in paragraphs(text)
    assert credentials.mask(text) == text


@seeded(300)
@given(value=anything | st.lists(anything, min_size=1, max_size=3))
def test_a_frontmatter_value_reads_back(value):
    text = frontmatter.edited(Document("", "Body\n"), {}, {"key": value})
    assert frontmatter.read(text).get("key") == value
    assert frontmatter.edited(Document("", text), {}, {"key": None}) == "Body\n"


yaml_lines = st.tuples(
    st.sampled_from(["", "", "  ", " "]),
    st.sampled_from(["name:", "name: ", "metadata:", "a-b:  ", 'k: "', "k: v"]),
    st.lists(st.sampled_from([*"a:# \t\"'\\[,é-", "\xa0", "\x85", "\r"]), max_size=4).map("".join),
).map("{0[0]}{0[1]}{0[2]}\n".format)


@seeded(500)
@given(lines=st.lists(yaml_lines, min_size=1, max_size=3))
def test_simple_frontmatter_reads_as_yaml_reads_it(lines):
    source = "type: user\n" + "".join(lines)
    head = frontmatter.read(f"---\n{source}---\n")
    if head.body_offset and not head.error:
        assert head.fields == yaml.load(source, yaml.CBaseLoader)


@seeded(300)
@given(before=documents, after=documents, shared=documents)
def test_the_changed_span_is_whole_lines_that_turn_one_text_into_the_other(before, after, shared):
    before, after = shared + before + shared, shared + after + shared
    start, old_end, new_end = changed_span(before, after)
    assert before[:start] + after[start:new_end] + before[old_end:] == after
    assert before[:start][-1:] in "\n"
