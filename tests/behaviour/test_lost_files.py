"""After a loss, a core, an archive and an index come back whole, and not only their entries."""

import re
import shutil
import stat
from pathlib import Path

import pytest

from tests.support import hme_ls
from tests.support.git import commit, git, repository
from tests.support.memory import put, read, refused, tree

FILES = {
    "hme": {
        "MEMORY.md": "\ufeff# Shop\r\n<!-- Keep it short. -->\r\n\r\n## Never\r\n* push\r\n* lie",
        "archive.md": "<!-- Old things -->\n## Lessons\nDry it §\n\n\n## Facts\nIt is red §\n",
    },
    "notes": {
        "MEMORY.md": "---\nowner: me\n---\n# Index\n\n- [Z](z.md) — last\n- A fact\n"
        "<!-- by need -->\n## More\n- [A](ops/a.md) — first\n  - nested\n- [Dead](gone.md)\n",
        "z.md": "---\nname: z\n---\nZinc\n",
        "ops/a.md": "Alum\n",
    },
    "layered": {
        "facts.md": "# [Facts - L2]\nOur own words.\n\n## z\nZinc\n\n\n\n## a\nAlum\n",
        "index.txt": "# [Memory Index - L1]\n<!-- AUTO-BEGIN -->\n[L2] z\n[L2] a\n[L3] sops/s.md\n"
        "<!-- AUTO-END -->\n[RULES]\nAsk before firing\n",
        "sops/s.md": "# s\n\nSand it\n",
    },
}


@pytest.fixture
async def seen(start, request):
    dialect = getattr(request, "param", "hme")
    memory = await start(dialect)
    put(memory.root, FILES[dialect])
    await memory.entries()
    return memory


each_dialect = pytest.mark.parametrize("seen", FILES, indirect=True)


def texts(memory):
    return {name: read(memory.root / name) for name in FILES[memory.dialect]}


async def lose(memory, start):
    await memory.client.close()
    shutil.rmtree(memory.root)
    return await start(memory.dialect)


@each_dialect
async def test_lost_files_come_back_byte_for_byte(seen, start):
    await seen.add("own", "Written by us")
    before = texts(seen)
    later = await lose(seen, start)
    await later.call("memory/rollbackLost")
    assert texts(later) == before


@pytest.mark.parametrize("lost", [["memory-meta.json"], ["memory-meta.json", "facts.md"]])
async def test_so_do_the_records_that_say_what_is_archived(start, lost):
    memory = await start("layered")
    await memory.add("kiln", "Fire on Fridays")
    await memory.act("archive/move", id=(await memory.add("glaze", "Use lead"))["id"])
    before = {name: read(memory.root / name) for name in lost}
    for name in lost:
        (memory.root / name).unlink()
        await memory.call("memory/check")
    await memory.call("memory/rollbackLost")
    assert await memory.texts(tier="archive") == ["Use lead"]
    assert {name: read(memory.root / name) for name in lost} == before


async def test_so_does_a_file_that_is_lost_right_after_a_write(seen):
    await seen.add("", "Written by us")
    before = texts(seen)
    (seen.root / "MEMORY.md").unlink()
    await seen.call("memory/rollbackLost")
    assert texts(seen) == before


@pytest.mark.parametrize("seen", ["notes"], indirect=True)
async def test_so_does_an_index_of_pointers_alone_with_its_mode(seen):
    index, text = seen.root / "MEMORY.md", "# Index\n- [Z](z.md)\n- [A](ops/a.md)\n"
    put(seen.root, {"MEMORY.md": text})
    index.chmod(0o600)
    mode = stat.S_IMODE(index.stat().st_mode)
    await seen.add("own", "Written by us")
    text = read(index)
    index.unlink()
    await seen.call("memory/rollbackLost")
    assert (read(index), stat.S_IMODE(index.stat().st_mode)) == (text, mode)


@each_dialect
async def test_what_was_written_since_stays(seen, start):
    lost = await seen.texts()
    later = await lose(seen, start)
    await later.add("new", "Written since")
    await later.call("memory/rollbackLost")
    assert sorted(await later.texts()) == sorted([*lost, "Written since"])
    for name, text in FILES[seen.dialect].items():
        assert set(text.lstrip("\ufeff").splitlines()) <= set(read(later.root / name).splitlines())


async def test_what_was_typed_or_removed_since_stays_so(seen):
    put(seen.root, {"MEMORY.md": "## Never\n* push\n* shout\n"})
    await seen.call("memory/write", action="remove", tier="core", oldText="push")
    put(seen.root, {"MEMORY.md": "## Never\n* shout\n<!-- typed since -->\n"})
    await seen.call("memory/rollbackLost")
    assert sorted(await seen.texts(tier="core")) == ["lie", "shout"]
    assert "Keep it short" in texts(seen)["MEMORY.md"]
    assert "typed since" in texts(seen)["MEMORY.md"]


@each_dialect
async def test_a_purge_takes_one_entry_from_a_lost_file(seen, start, home):
    await seen.add("xyzzy-gate", "It opens with xyzzy")
    later = await lose(seen, start)
    await later.call("memory/purge", oldText="opens with xyzzy")
    await later.call("memory/rollbackLost")
    await later.client.close()
    assert not [path for path, data in tree(home).items() if b"xyzzy" in data]
    kept = {"hme": "Keep it short", "notes": "by need", "layered": "Ask before firing"}
    assert kept[seen.dialect] in "".join(texts(later).values())


async def test_a_deleted_comment_can_be_purged(seen, start, home):
    put(seen.root, {"MEMORY.md": "<!-- The gate opens with xyzzy7 -->\nA fact\n"})
    await refused("no-match", seen.call("memory/purge", entry="xyzzy7"))
    await seen.client.close()
    put(seen.root, {"MEMORY.md": "A fact\n"})
    assert any(b"xyzzy" in data for data in tree(home).values())
    await (await start()).call("memory/purge", entry="xyzzy7")
    assert not any(b"xyzzy" in data for data in tree(home).values())


def test_what_was_only_overwritten_comes_back_once(home, workspace):
    root = workspace / ".dsh" / "hme"
    ours = {"MEMORY.md": "# Ports\n- The shop is on 8080\n", "notes/kiln.md": "Open the damper\n"}
    for files in (ours, {"MEMORY.md": "# Ports\n- The shop is on 80\n", "notes/kiln.md": "Old\n"}):
        put(root, files)
        hme_ls("list", cwd=workspace)
        hme_ls("stop")
    assert "Brought back 2 entries" in hme_ls("rollback", "--lost", cwd=workspace).stdout
    assert {name: read(root / name) for name in ours} == ours
    assert "Nothing to bring back" in hme_ls("rollback", "--lost", cwd=workspace).stdout


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (
            {"a.md": "See [[oven]] and [[bowl]] first\n", "oven.md": "Hot\n", "bowl.md": "Round\n"},
            {"a.md": "See [[kiln]] and [[dish]]\n", "kiln.md": "Hot\n", "dish.md": "Round\n"},
        ),
        (
            {"a.md": "See [[z]] first\n", "b.md": "[[z]]\n", "z.md": "---\nname: oven\n---\nHot\n"},
            {"a.md": "See [[z]]\n", "b.md": "[[z]]\n", "z.md": "Cold\n"},
        ),
        (
            {"a.md": "[[user_oven]] too\n", "user_oven.md": "---\nname: oven\n---\nHot\n"},
            {"a.md": "[[user_oven]]\n", "moved.md": "---\nname: oven\n---\nHot\n"},
        ),
    ],
    ids=["renamed", "without its name", "moved"],
)
async def test_a_note_that_gets_its_name_back_spoils_no_other(start, ours, theirs):
    for files in (ours, theirs):
        memory = await start("notes")
        await memory.entries()
        await memory.client.close()
        shutil.rmtree(memory.root, ignore_errors=True)
        put(memory.root, files)
    memory = await start("notes")
    await memory.call("memory/rollbackLost")
    assert {path.name: read(path) for path in memory.root.glob("*.md")} == ours


async def test_an_old_deletion_is_not_taken_for_a_later_overwrite(start):
    memory = await start("notes")
    deleted, overwritten = [await memory.add(name, f"The {name}") for name in ("kiln", "glaze")]
    Path(deleted["path"]).unlink()
    await memory.add("clay", "The clay")
    put(memory.root, {Path(overwritten["path"]).name: "Other words\n" * 100})
    refusal = await refused("ambiguous", memory.call("memory/rollbackLost"))
    change = re.search(r"replace \((\w+)\): glaze", refusal.message)[1]
    await memory.call("memory/rollbackLost", change=change)
    notes = {entry["name"]: entry["text"] for entry in await memory.entries() if entry["name"]}
    assert notes == {"clay": "The clay", "glaze": "The glaze"}


def test_a_frame_repeats_no_entry(home, workspace):
    hme_ls("add", "The kiln needs two hours", cwd=workspace)
    hme_ls("stop")
    [log] = (data for path, data in tree(home).items() if path.endswith("log.jsonl"))
    assert (log.count(b'"type":"file"'), log.count(b"two hours")) == (1, 1)


def test_facts_that_a_stash_revived_are_retired_again(home, workspace):
    root = workspace / ".dsh" / "hme"
    repository(workspace)
    put(root, {"MEMORY.md": "# Memory\n- Use npm\n- Ship on Fridays\n"})
    commit(workspace)
    hme_ls("add", "Use pnpm", cwd=workspace)
    hme_ls("archive", "Use npm", cwd=workspace)
    hme_ls("remove", "Ship on Fridays", cwd=workspace)
    hme_ls("stop")
    before = tree(root)
    git(workspace, "stash", "--include-untracked")
    hme_ls("rollback", "--lost", cwd=workspace)
    assert tree(root) == before


@pytest.mark.parametrize(
    ("index", "folder", "lost"),
    [
        (".claude/memory/MEMORY.md", ".claude/memory", [".claude"]),
        ("MEMORY.md", "memory", ["MEMORY.md", "memory"]),
        ("memory/MEMORY.md", "memory", ["memory/MEMORY.md"]),
    ],
)
def test_another_tools_memory_comes_back(home, workspace, index, folder, lost):
    files = {index: "# Memory\n- Likes tea\n", f"{folder}/style.md": "Short names\n"}
    put(workspace, files)
    hme_ls("list", cwd=workspace)
    hme_ls("stop")
    for path in (workspace / name for name in lost):
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    hme_ls("rollback", "--lost", cwd=workspace)
    assert {name: read(workspace / name) for name in files} == files
