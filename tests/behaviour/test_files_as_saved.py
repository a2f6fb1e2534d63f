"""Files as people really save them read like clean ones, and survive a write byte for byte."""

import re
import unicodedata

import pytest

from tests.support.memory import DIALECTS, put, refused, tree
from tests.support.samples import SAMPLES

FORMS = {
    "bom": lambda name, text: "\ufeff" + text,
    "crlf": lambda name, text: text.replace("\n", "\r\n"),
    "no final newline": lambda name, text: text.rstrip("\n"),
    "blank lines": lambda name, text: "\n" + text.replace("§\n", "§\n\n") + "\n\n",
    "trailing spaces": lambda name, text: re.sub(r"(§|---|-->)\n", r"\1  \n", text),
    "decomposed": lambda name, text: unicodedata.normalize("NFD", text),
}
HME_FORMS = {
    "title": lambda name, text: "# My memory\n\n" + text,
    "headings": lambda name, text: text.replace("## Lessons", "### lessons we learned:"),
    "no section sign": lambda name, text: text.replace(" §\n", "\n"),
    "bullets": lambda name, text: re.sub(r"(?m)^(?=.*§$)", "- ", text),
    "wide spaces": lambda name, text: re.sub(r"(?m)^(?=.*§$)", "-\xa0", text).replace(
        "# ", "#\u3000"
    ),
}
MAIN_FILE = {"hme": "MEMORY.md", "notes": "MEMORY.md", "layered": "facts.md"}


async def meaning(memory):
    fields = ("tier", "name", "category", "text", "description", "evidence")
    entries = [[entry.get(field) for field in fields] for entry in await memory.entries()]
    shown = [line for line in (await memory.snapshot()).split("\n") if not line.startswith("## ")]
    hits = await memory.recall("café 迁移", peek=True)
    return unicodedata.normalize("NFC", repr([entries, shown, hits]))


@pytest.mark.parametrize("dialect", DIALECTS)
async def test_every_form_reads_alike_and_survives(start, dialect):
    memory = await start(dialect)
    put(memory.root, SAMPLES[dialect])
    clean = await meaning(memory)
    for form, save in (FORMS | (HME_FORMS if dialect == "hme" else {})).items():
        put(memory.root, SAMPLES[dialect])
        texts = {name: data.decode() for name, data in tree(memory.root).items()}
        put(
            memory.root,
            {
                n: save(n, texts[n])
                for n in SAMPLES[dialect]
                if "json" not in n or form != "decomposed"
            },
        )
        assert await meaning(memory) == clean, form
        before = tree(memory.root)
        entry = await memory.add("fresh", "Something new")
        if form == "crlf":
            assert b"\n" not in tree(memory.root)[MAIN_FILE[dialect]].replace(b"\r\n", b"")
        await memory.remove(entry)
        after = tree(memory.root)
        for name in (
            name for name in SAMPLES[dialect] if name != "index.txt" or form != "decomposed"
        ):
            if "json" in name and form == "blank lines":
                continue
            assert after[name].rstrip(b"\r\n") == before[name].rstrip(b"\r\n"), (form, name)


@pytest.mark.parametrize("dialect", DIALECTS)
async def test_another_encoding_is_named_and_never_overwritten(start, dialect):
    memory = await start(dialect)
    name = MAIN_FILE[dialect]
    await memory.add("elsewhere", "Global memory still works", scope="global")
    for encoding in ("gbk", "utf-16", "utf-16-le"):
        put(memory.root, SAMPLES[dialect] | {name: "## 记忆 §\n".encode(encoding)})
        before = tree(memory.root)
        error = await refused("unreadable", memory.add("fresh", "Something new"))
        assert [name in error.message, "UTF-8" in error.message] == [True, True]
        assert name in await memory.snapshot()
        assert (await memory.call("recall", query="global", peek=True))["unreadable"][0][
            "path"
        ].endswith(name)
        assert await memory.recall("still works", peek=True) == ["Global memory still works"]
        assert tree(memory.root) == before


async def test_a_corrupt_usage_file_is_reported_and_kept(start):
    memory = await start()
    put(memory.root, SAMPLES["hme"] | {"archive.meta.json": "{oops"})
    reply = await memory.call("recall", query="8080")
    assert (len(reply["hits"]), "corrupt" in reply["unreadable"][0]["cause"]) == (1, True)
    await memory.client.close()
    assert tree(memory.root)["archive.meta.json"] == b"{oops"


async def test_odd_file_names_are_notes_like_any_other(start):
    memory = await start("notes")
    names = ["with space", "c#", "中文", unicodedata.normalize("NFD", "café"), "a (b)"]
    index = "".join(f"- [x]({unicodedata.normalize('NFC', name)}.md) — hook\n" for name in names)
    put(memory.root, {f"{name}.md": f"About {name}\n" for name in names} | {"MEMORY.md": index})
    before = tree(memory.root)
    for name in names:
        await memory.act("archive/move", name=name)
    assert tree(memory.root)["MEMORY.md"] == b""
    for name in reversed(names):
        await memory.act("archive/restore", name=name)
    assert tree(memory.root) == before


@pytest.mark.parametrize("dialect", DIALECTS)
async def test_conflict_markers_are_named_and_never_shown(start, dialect):
    memory = await start(dialect)
    name = "index.txt" if dialect == "layered" else "MEMORY.md"
    conflict = "<<<<<<< HEAD\n- ours\n=======\n- theirs\n>>>>>>> topic\n"
    put(memory.root, SAMPLES[dialect] | {name: SAMPLES[dialect][name] + conflict})
    snapshot = await memory.snapshot()
    assert f"merge conflict in {memory.root / name}" in snapshot
    assert not re.search("<<<<|====|>>>>", snapshot + "".join(await memory.texts()))


@pytest.mark.parametrize(
    "value", ['"0001-01-01T00:00:00+10:00"', '"9999-12-31T23:59-23:00"', "1e400"]
)
async def test_an_absurd_value_counts_as_missing(start, value):
    memory = await start("layered")
    meta = f'{{"facts": {{"ports": {{"createdAt": {value}}}}}}}'
    put(memory.root, SAMPLES["layered"] | {"memory-meta.json": meta})
    assert "The API listens on 8080." in await memory.texts()
