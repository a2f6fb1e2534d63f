"""dsh-layered-memory's later stores: found, read, and written in their own format."""

import hashlib
import json
import os
import socket
import subprocess
import sys
import threading
import time

import pytest

from hme_ls.errors import Refusal
from hme_ls.hosts.dsh.replaced_plugins import carry_settings
from hme_ls.storage import write_lock
from hme_ls.storage.state import State
from hme_ls.text.times import to_iso
from tests.support import samples
from tests.support.memory import put, read, tree


def snapshot_file(sequence, raw):
    kept = {"format": "memory-snapshot-v2", "kind": "fact", "key": "ports", "title": "ports"}
    return kept | {"createdAt": "2020-01-02T03:04:05.000Z", "sequence": sequence, "raw": raw}


LATER = {
    "index.txt": (
        "# Memory Index\n<!-- AUTO-BEGIN -->\n[L2] ports | 数据库\n[L3] sops/release.md\n"
        "<!-- AUTO-END -->\n[RULES]\n- Never force-push.\n"
    ),
    "facts.md": (
        "# Facts\n\n## ports\nThe API listens on 8080.\n\n> 证据: curl answered\n> twice\n\n"
        "## old host\n> [已归档 2020-02-03] 历史快照。\n\nThe build host was zeus.\n\n"
        "## 数据库\n迁移用 sqlx。\n"
    ),
    "sops/release.md": "# Release\n\n1. Tag\n2. Push\n\n> 证据: released 1.2\n",
    "memory-meta.json": {"rules": {"r": {}}, "facts": {"old host": {"archived": True}}, "sops": {}},
    ".history/b.json": snapshot_file(1, "The API listens on 80."),
    ".history/a.json": snapshot_file(2, "The API listens on 8000."),
    ".history/sequence.json": '{"value":2}',
}
TEXTS = ["1. Tag\n2. Push", "The API listens on 8080.", "The build host was zeus.", "迁移用 sqlx。"]


@pytest.fixture
def project(disk):
    put(disk / "My Shop", {".git/HEAD": "ref: refs/heads/main\n"})
    return disk / "My Shop"


@pytest.fixture
def store(home, project):
    hash = hashlib.sha512(os.path.normcase(project).encode()).hexdigest()[:12]
    folder = home / ".dsh" / "memory" / f"my-shop-{hash}"
    put(folder, LATER)
    return folder


def test_it_is_found_by_its_path_and_read_whole(visit, project, store, disk):
    with visit(project) as memory, visit(disk / "else" / "My Shop") as namesake:
        assert (memory.texts(), namesake.texts()) == (TEXTS, [])
        assert memory.texts(tier="archive") == ["The build host was zeus."]
        assert (
            memory.call("memory/read", name="ports")["entry"]["evidence"] == "curl answered twice"
        )
        assert all(text in memory.snapshot() for text in ("[L2] 数据库", "Never force-push"))
        assert memory.call("memory/check")["problems"] == []
        memory.add("A fact of the project's own")
    project.rename(disk / "moved")
    with visit(disk / "moved") as memory:
        assert memory.texts() == sorted([*TEXTS, "A fact of the project's own"])


def test_a_namespace_can_name_its_workspace_and_the_one_that_it_replaced(visit, home, project):
    label = {"workspace": str(project), "migratedFrom": "my-shop__main"}
    put(home / ".dsh" / "memory" / "work", LATER | {".namespace.json": label})
    put(home / ".dsh" / "memory" / "my-shop__main", samples.LAYERED)
    with visit(project) as memory:
        assert memory.texts() == TEXTS


def test_each_generation_is_written_in_its_own_format(visit, project, store):
    earlier = store.parent / "my-shop__main"
    put(earlier, samples.LAYERED)
    with visit(project) as memory:
        for number in range(40):
            assert memory.add("Text", f"n{number}")["path"] == str(store / "facts.md")
        for name in ("数据库", "Café"):
            memory.add("Changed", name, action="replace")
            memory.call("archive/move", name=name)
        assert len(memory.call("memory/history", name="数据库")["changes"]) == 2
    names = " | ".join(["ports", *(f"n{number}" for number in range(40))])
    assert f"\n[L2] {names}\n[L3] sops/release.md\n" in read(store / "index.txt")
    assert "## 数据库\n> [已归档 " in read(store / "facts.md")
    assert json.loads(read(store / "memory-meta.json"))["rules"] == {"r": {}}
    [new] = {f".history/{name}" for name in os.listdir(store / ".history")} - set(LATER)
    kept = json.loads(read(store / new))
    assert (kept["key"], kept["raw"], kept["sequence"]) == ("数据库", "迁移用 sqlx。", 3)
    assert read(store / ".history" / "sequence.json") == '{"value":3}'

    assert "[L2] ports\n[L3]" in read(earlier / "index.txt")
    assert "已归档" not in read(earlier / "facts.md")
    assert all(name.endswith(".md") for name in os.listdir(earlier / ".history"))


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("name", ["ports", "数据库", "Release"])
def test_archiving_and_restoring_gives_the_same_text_back(visit, project, store, name, newline):
    texts = {file: LATER[file].replace("\n", newline) for file in LATER if "json" not in file}
    put(store, texts)
    with visit(project) as memory:
        memory.call("archive/move", name=name)
        assert sum(read(store / file).count("> [已归档 ") for file in texts) == 2
        assert memory.texts() == TEXTS
        memory.call("archive/restore", name=name)
        assert {file: read(store / file) for file in texts} == texts
        memory.call("archive/restore", name="old host")
        assert f"## old host{newline}The build host" in read(store / "facts.md")


def test_its_history_is_rolled_back_in_sequence_and_purged(visit, project, store):
    with visit(project) as memory:
        memory.call("memory/rollback", name="ports")
        assert "The API listens on 8000." in memory.texts()
        memory.call("memory/purge", name="ports")
    assert not any(b"listens" in data for data in tree(store).values())


def test_a_read_adds_to_the_count_and_to_the_fading_score(visit, project, store):
    earlier = to_iso(time.time() - 14 * 86400)
    put(
        store,
        {"file_access_stats.json": {"fact:ports": {"count": 9, "score": 4, "lastAt": earlier}}},
    )
    with visit(project) as memory:
        memory.call("memory/read", name="ports")
    counted = json.loads(read(store / "file_access_stats.json"))["fact:ports"]
    assert (counted["count"], counted["score"]) == (10, pytest.approx(3, abs=0.01))


def lock(store, pid):
    put(store, {".write.lock/x.json": {"id": "x", "pid": pid, "host": socket.gethostname()}})


def test_a_write_waits_for_the_plugins_lock(visit, project, store, monkeypatch):
    lock(store, os.getpid())
    with visit(project) as memory:
        monkeypatch.setattr(write_lock, "_PATIENCE", 0.05)
        with pytest.raises(Refusal, match=r"\.write\.lock"):
            memory.add("Text", "new")
        assert memory.texts() == TEXTS
        monkeypatch.setattr(write_lock, "_PATIENCE", 60)
        release = threading.Timer(0.05, (store / ".write.lock" / "x.json").unlink)
        release.start()
        memory.add("Text", "new")
        release.join()
    assert not [name for name in os.listdir(store) if name.startswith(".write")]


def test_the_lock_of_a_dead_process_is_taken_over(visit, project, store):
    with subprocess.Popen([sys.executable, "-c", ""]) as process:
        process.wait()
    lock(store, process.pid)
    with visit(project) as memory:
        assert memory.add("Text", "new")["text"] == "Text"


def test_read_only_access_is_carried_over(visit, home, project):
    row = "- id: dsh-layered-memory\n  config:\n    memoryAccess: read\n    l1MaxChars: 2048\n"
    put(home, {".dsh/cordis.patch.yml": row})
    assert len(carry_settings(home / ".dsh", State(str(home)))) == 2
    with visit(project) as memory, pytest.raises(Refusal, match="read-only"):
        memory.add("Text")
    assert read(home / ".hme-ls" / "config.toml") == "readOnly = true\nl1MaxChars = 2048\n"


RULES = (
    "# Rules\nAlways:\n\n"
    "## push\n<!-- memory-rule -->\n- Never force-push.\n## Why\nIt loses work.\n\n"
    "## tone\n<!-- memory-rule -->\n- Be brief.\n"
)


@pytest.mark.parametrize("marker", ["<!-- memory-rule -->\n", ""])
def test_rules_are_shown_recalled_and_changed_in_place(visit, project, store, marker):
    rules = RULES.replace("<!-- memory-rule -->\n", marker)
    put(store, {"rules.md": rules})
    with visit(project) as memory:
        assert all(line in memory.snapshot() for line in ("Always:", "It loses work.", "Be brief."))
        assert memory.call("recall", query="brief")["hits"][0]["name"] == "tone"
        assert len(memory.texts()) == len(TEXTS) + (2 if marker else 3)
        memory.call("archive/move", name="tone")
        assert "Be brief" not in memory.snapshot() + read(store / "index.txt")
        assert json.loads(read(store / "memory-meta.json"))["rules"]["tone"]["archived"]
        memory.call("archive/restore", name="tone")
        assert read(store / "rules.md") == rules
        memory.call("memory/edit", name="tone", find="brief", replacement="kind")
        assert read(store / "rules.md") == rules.replace("brief", "kind")
        assert read(store / "index.txt").endswith("It loses work.\n- Be kind.\n")
        assert "tone" not in read(store / "index.txt")
        memory.call("memory/rollback", name="tone")
        assert read(store / "rules.md") == rules
        memory.call("memory/purge", name="tone")
    assert not any(b"Be brief" in data or b"Be kind" in data for data in tree(store).values())


def test_purge_reaches_the_evidence_in_the_plugins_old_records(visit, project, store):
    record = {"evidence": "ocelot said so"}
    orphans = [{"kind": kind, "key": "ports", "meta": record} for kind in ("fact", "sop")]
    orphans[1]["meta"] = {"evidence": "another note's"}
    history = {
        "fact-ports-1577934245000.md": "# ports\n\nOld.\n",
        "fact-ports-1577934245000.meta.json": record,
        "fact-other-1577934245000.meta.json": {"evidence": "another note's"},
        "orphan-meta-1.json": {"format": "memory-orphan-meta-v1", "entries": orphans},
    }
    put(store / ".history", history)
    with visit(project) as memory:
        memory.call("memory/purge", name="ports")
    left = b"".join(tree(store).values())
    assert (left.count(b"ocelot"), left.count(b"another note's")) == (0, 2)
