"""Requests and careless hand edits in any order: no text is lost, and no request breaks."""

import os
import random
import re
from contextlib import suppress

import pytest

from hme_ls.errors import InvalidParams, Refusal
from hme_ls.storage.history import external_edits
from hme_ls.text.lines import split_lines
from tests.support.embedded import scratch
from tests.support.memory import DIALECTS, put, tree
from tests.support.samples import SAMPLES

TEXTS = ["Uses pnpm, not npm", "Uses  pnpm, not npm", "The API listens on 8080", "See [[ports]]"]
NAMES = ["deploy", "ports", "Ports", "C#", "C++", "Release steps"]
TYPED = ["## Facts\n", "## ports\n", "\n", "<!--\n", "-->\n", "```\n", "- [a](ports.md)\n", "---\n"]
SEEDS = range(2 * int(os.environ.get("HME_LS_FUZZ", "1")))


def words(entries):
    """A fact that mentions a note keeps its words, but not its link, when that note goes."""
    return {re.sub(r"\[(.*?)\]\(.*?\)", r"\1", entry["text"]) for entry in entries}


def edit_by_hand(chance, root):
    files = {name: data for name, data in tree(root).items() if name.endswith((".md", ".txt"))}
    name = chance.choice(sorted(files))
    lines = split_lines(files[name].decode())
    at = chance.randint(0, len(lines))
    lines[at : at + chance.randrange(3)] = chance.choices(TYPED + lines, k=chance.randrange(3))
    put(root, {name: "".join(lines)})


def random_request(chance, memory):
    entry = chance.choice(memory.entries() or [{"id": "none", "tier": "core"}])
    target = {"id": entry["id"]}
    content = {"content": chance.choice(TEXTS), "evidence": "seen"}
    new = {
        "tier": chance.choice(["core", "note", "archive"]),
        "name": chance.choice(NAMES),
        "entryType": chance.choice(["fact", "sop"]),
    }
    changes = memory.call("memory/history")["changes"]
    past = [{"id": e["id"], "change": c["id"]} for c in changes for e in c["before"] or c["after"]]
    return chance.choice(
        [
            ("memory/write", new | content),
            ("memory/write", new | content | {"action": "save", "tier": "note"}),
            ("memory/write", target | content | {"action": "replace", "tier": entry["tier"]}),
            ("memory/write", target | {"action": "remove", "tier": entry["tier"]}),
            ("archive/restore" if entry["tier"] == "archive" else "archive/move", target),
            ("memory/promote", target),
            ("memory/edit", target | {"append": chance.choice(TEXTS)}),
            ("memory/rename", target | {"to": chance.choice(NAMES)}),
            ("memory/rollback", target),
            ("memory/rollback", chance.choice(past or [target]) | {"undoLater": True}),
            (chance.choice(["memory/maintain", "memory/snapshot", "memory/check"]), {"fix": True}),
        ]
    )


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_text_stays_in_memory_or_in_history(dialect, seed, monkeypatch):
    monkeypatch.setattr(external_edits, "BURST_SECONDS", 0)
    chance = random.Random(seed)
    with scratch(dialect) as (root, open_memory):
        put(root, SAMPLES[dialect])
        memory = open_memory()
        seen = words(memory.entries())
        for _ in range(60):
            if chance.random() < 0.2:
                edit_by_hand(chance, root)
            else:
                method, params = random_request(chance, memory)
                with suppress(Refusal, InvalidParams):
                    memory.call(method, **params)
            texts = words(memory.entries())
            changes = memory.call("memory/history", limit=9999)["changes"]
            kept = words(entry for change in changes for entry in change["before"])
            assert seen - texts - kept == set()
            seen = texts
        assert memory.entries() == open_memory().entries()
