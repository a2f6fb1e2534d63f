"""The `web` profile, whose presets differ in their tools, and which reloads a changed patch."""

import pytest

from tests.dsh.model import call, retry, wait_for

pytestmark = pytest.mark.slow


def code(*calls):
    """The `ptc` preset's model calls tools only from code."""
    return call("run_code", description="Run it", code="".join(f"await tools.{c};" for c in calls))


def test_each_preset_has_memory_and_yields_candidates(dsh, other):
    other("memory/write", tier="core", content="Uses pnpm")
    remember = 'archive({action: "add", content: "From code"})'
    shell = 'bash({{description: "Run it", command: "{}sh build.sh"}})'
    retry(dsh.workspace)

    with dsh.web() as turn:
        turns = [
            turn("ptc", "work", code(remember, shell.format(""), shell.format("OFFLINE=ptc ")))
        ]
        for preset in ("standard", "minimal"):
            fixing = retry(dsh.workspace, f"OFFLINE={preset}")
            turns.append(turn(preset, "work", call("recall", query="code"), *fixing))

    assert ["> Uses pnpm" in done.requests[0].user_texts[0] for done in turns] == [True] * 3
    assert ["> From code" in done.results[0] for done in turns[1:]] == [True] * 2
    candidates = other("candidate/list")["candidates"]
    assert [(found["session"], bool(found["events"])) for found in candidates] == [
        ("session-ptc", True),
        ("session-standard", True),
        ("session-minimal", True),
    ]


def test_a_conversation_outlasts_a_reload_of_the_plugin(dsh):
    stats = call("run_code", description="Count", code="return await tools.memory_stats({})")

    with dsh.web() as turn:
        turn("ptc", "work", code("memory_activate({})"))
        with (dsh.home / ".dsh" / "cordis.patch.yml").open("a") as patch:
            patch.write("        memoryCharLimit: 1234\n")

        wait_for(lambda: "of 1234 characters" in turn("ptc", "count", stats).results[0])

        texts = dsh.model.requests[-1].user_texts
        assert sum(text.startswith("# Memory\n") for text in texts) == 1
