"""Random operations from two processes' worth of state, against a dictionary."""

from contextlib import ExitStack

import pytest
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from tests.dialects.strategies import seeded
from tests.support.embedded import scratch
from tests.support.memory import DIALECTS

picks = st.integers(0, 1000)


class Machine(RuleBasedStateMachine):
    dialect = None

    def __init__(self):
        super().__init__()
        self.cleanup = ExitStack()
        _, open_memory = self.cleanup.enter_context(scratch(self.dialect, maxIndexLines=999))
        self.processes = [open_memory(), open_memory()]
        self.tier = "core" if self.dialect == "hme" else "note"
        self.model = {}  # From scope and text to tier.
        self.undo = None  # The id that the last change left, and the model before it.
        self.texts = (
            f"Text number {n}.\n## Not a heading" if self.tier == "note" else f"Text number {n}."
            for n in range(999)
        )

    def teardown(self):
        self.cleanup.close()

    def change(self, method, **params):
        self.processes.reverse()
        entry = self.processes[0].call(method, **params)["entry"]
        self.undo = entry["id"], dict(self.model)
        return entry

    def choose(self, pick, **filters):
        entries = self.processes[0].entries(**filters)
        return entries[pick % len(entries)] if entries else None

    @rule(entry_type=st.sampled_from(["fact", "sop"]))
    def add(self, entry_type):
        text = next(self.texts)
        self.change(
            "memory/write",
            tier=self.tier,
            content=text,
            name=text[:16],
            evidence="e",
            entryType=entry_type,
        )
        self.model["project", text], self.undo = self.tier, None

    @rule(pick=picks)
    def replace(self, pick):
        if old := self.choose(pick):
            text = next(self.texts)
            self.change(
                "memory/write", action="replace", tier=old["tier"], id=old["id"], content=text
            )
            self.model[old["scope"], text] = self.model.pop((old["scope"], old["text"]))

    @rule(pick=picks)
    def remove(self, pick):
        if old := self.choose(pick):
            self.change("memory/write", action="remove", tier=old["tier"], id=old["id"])
            del self.model[old["scope"], old["text"]]

    @rule(pick=picks)
    def move(self, pick):
        if old := self.choose(pick):
            is_archived = old["tier"] == "archive"
            self.change("archive/restore" if is_archived else "archive/move", id=old["id"])
            self.model[old["scope"], old["text"]] = self.tier if is_archived else "archive"

    @rule(pick=picks)
    def promote(self, pick):
        old, shared = (
            self.choose(pick, scope="project", tier=self.tier),
            self.processes[0].entries(scope="global"),
        )
        if old and all((e["name"] or e["text"]) != (old["name"] or old["text"]) for e in shared):
            self.change("memory/promote", id=old["id"])
            self.model |= {("project", old["text"]): "archive", ("global", old["text"]): self.tier}

    @precondition(lambda self: self.undo)
    @rule()
    def roll_back(self):
        id, earlier = self.undo
        self.change("memory/rollback", id=id)
        self.model = earlier

    @invariant()
    def both_agree_with_the_model(self):
        for process in self.processes:
            found = [((e["scope"], e["text"]), e["tier"]) for e in process.entries()]
            assert sorted(found) == sorted(self.model.items())
        snapshot = self.processes[0].call("memory/snapshot")["text"]
        assert snapshot.count("\n> ") == list(self.model.values()).count(self.tier)
        hits = self.processes[1].call("recall", query="text", limit=1000, peek=True)["hits"]
        assert len(hits) == len(self.model)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_random_operations_match_the_model(dialect):
    machine = type("Machine", (Machine,), {"dialect": dialect})
    run_state_machine_as_test(machine, settings=seeded(6))
