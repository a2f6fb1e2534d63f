"""Where names, ids or texts overlap, an operation acts on the entry that was meant."""

import pytest

from tests.support.memory import put, read, refused, tree
from tests.support.samples import SAMPLES


async def test_a_note_in_the_file_of_a_removed_one_is_another_note(notes):
    await notes.remove(await notes.add("C++", "Uses CMake", entryType="sop"))
    await notes.add("C#", "Uses dotnet", entryType="sop")
    await refused("no-match", notes.call("memory/rollback", name="C#"))
    await notes.call("memory/purge", name="C++")
    assert await notes.texts() == ["Uses dotnet"]
    assert [change["action"] for change in await notes.changes()] == ["add"]


async def test_old_wording_that_is_added_anew_is_another_fact(start):
    memory = await start()
    await memory.replace(await memory.add("", "Port 1"), "Host b")
    await memory.add("", "Port 1")
    await memory.call("memory/purge", oldText="Host b")
    assert await memory.texts() == ["Port 1"]


async def test_a_write_without_a_scope_stays_in_the_project(memory):
    await memory.add("k", "uses pnpm", scope="global")
    await memory.add("k", "this repo uses pnpm workspaces")
    named = {"name": "k"} if memory.tier == "note" else {"oldText": "uses pnpm"}
    removal = {"tier": memory.tier, "action": "remove"} | named
    await memory.call("memory/write", **removal)
    await refused("no-match", memory.call("memory/write", **removal))
    assert await memory.texts() == ["uses pnpm"]


async def test_a_rollback_by_name_prefers_the_projects_removed_note(notes):
    await notes.replace(await notes.add("k", "Global, old", scope="global"), "Global, new")
    await notes.remove(await notes.add("k", "Ours"))
    await notes.act("memory/rollback", name="k")
    assert await notes.texts() == ["Ours", "Global, new"]


async def test_a_fact_is_never_doubled(start):
    memory = await start()
    alpha = await memory.add("", "alpha")
    await memory.add("", "gamma")
    await memory.replace(alpha, "gamma")
    assert await memory.texts() == ["gamma"]
    await memory.act("memory/rollback", oldText="alpha")
    assert await memory.texts() == ["alpha", "gamma"]
    for _ in range(2):
        await memory.add("", "the new alpha", demote=["alpha"])
    assert await memory.texts() == ["gamma", "the new alpha", "alpha"]


async def test_a_name_that_links_already_use_is_taken(notes):
    titled = "---\nname: Title\n---\n" if notes.dialect == "notes" else "# Title\n"
    put(notes.root, {"sops/bold.md": titled})
    await refused("name-taken", notes.add("bold", "Other text", entryType="sop"))
    await notes.add("Fresh", "Ours")
    await notes.add("fresh", "Global", scope="global")
    await refused("name-taken", notes.call("memory/promote", name="Fresh"))


async def test_a_rollback_in_a_store_of_the_old_plugin(start):
    memory = await start("layered")
    put(memory.root, SAMPLES["layered"])
    assert (await memory.act("memory/rollback", name="old host"))["tier"] == "note"
    facts = await memory.texts()
    for name in ("ports", "release-steps"):
        await memory.act("memory/write", tier="note", action="remove", name=name)
        await memory.act("memory/rollback", name=name)
    assert (await memory.texts(), "sops/release-steps.md" in tree(memory.root)) == (facts, True)


async def test_another_type_prefix_names_another_note(notes):
    await notes.add("project_testing", "Run pytest")
    assert (await notes.act("memory/read", name="feedback_testing"))["text"] == "Run pytest"
    for params in [{"action": "remove"}, {"action": "replace", "content": "Other"}]:
        request = notes.call("memory/write", tier="note", name="feedback_testing", **params)
        assert "project_testing" in (await refused("no-match", request)).message
    assert (await notes.act("archive/move", name="testing"))["name"] == "project_testing"


async def test_a_rollback_keeps_to_its_scope(notes):
    copy = await notes.act("memory/promote", id=(await notes.add("p", "First"))["id"])
    await notes.replace(copy, "Second")
    await notes.act("memory/rollback", name="p", scope="project")
    assert await notes.texts(scope="project", tier="note") == ["First"]


async def test_a_note_is_replaced_where_the_same_request_would_add_it(start, home):
    shared = await start("notes", autoNamespace=False, memoryDir=str(home / "layered"))
    for memory, where in [(await start("layered"), {"namespace": "default"}), (shared, {})]:
        await memory.add("k", "Old", **where)
        change = {"action": "replace", "tier": "note", "name": "k", "content": "New"}
        assert (await memory.act("memory/write", **change, **where))["scope"] == "global"


async def test_a_note_answers_to_its_id_name_path_link_title_and_alias(start):
    memory = await start("notes")
    note = "---\naliases: [Ship it]\n---\n# Going live\nRun make release\n"
    index = "- [How we deploy](ops/deploy.md) - steps\n"
    put(memory.root, {"ops/deploy.md": note, "web/deploy.md": "Other\n", "MEMORY.md": index})
    entry = await memory.act("memory/read", entry="ops/deploy")
    for spelling in [
        entry["id"],
        entry["path"],
        ".dsh/hme/notes/ops/deploy.md",
        "[[ops/deploy|steps]]",
        "[steps](ops/deploy.md)",
        "mem:ops/deploy",
        "How we deploy",
        "going live",
        "Ship it",
        "make release",
    ]:
        assert (await memory.act("memory/read", entry=spelling, exact=True))["id"] == entry["id"]
    await refused("ambiguous", memory.call("archive/move", entry="deploy"))


async def test_a_name_or_path_that_misses_never_means_an_entry_that_mentions_it(start):
    memory = await start("notes")
    await memory.add("overview", "See ops/deploy.md, [[release]], staging and old host")
    await memory.call("memory/write", tier="core", content="The old host is in ops/deploy.md")
    await memory.remove(await memory.add("old host", "It was zeus"))
    for missing in ("ops/deploy.md", "[[release]]", "release", "staging", "old host"):
        await refused("no-match", memory.call("archive/move", entry=missing))


@pytest.mark.parametrize("missing", ["ops/Deploy Guide.md", "部署流程", "déploiement"])
async def test_a_missing_name_in_any_script_picks_no_note_that_mentions_it(notes, missing):
    await notes.add("overview", f"The details are in {missing} and elsewhere")
    await refused("no-match", notes.call("archive/move", entry=missing))


async def test_a_rename_follows_reference_style_links(start):
    memory = await start("notes")
    text = 'See [this][eps].\n\n[eps]: {0}.md#top "Eps"\r\n[2]: <./{0}.md>\n[^1]: eps.md\n'
    put(memory.root, {"eps.md": "Text\n", "a.md": text.format("eps")})
    put(memory.root, {"MEMORY.md": text.format("eps")})
    await memory.call("memory/rename", name="eps", to="zeta")
    assert read(memory.root / "a.md") == read(memory.root / "MEMORY.md") == text.format("zeta")


async def test_an_unreadable_notes_name_is_not_tried_as_text(start):
    memory = await start("notes")
    put(
        memory.root,
        {"MEMORY.md": "- Never deploy on Fridays\n", "deploy.md": "Go".encode("utf-16")},
    )
    await refused("unreadable", memory.call("archive/move", entry="deploy"))
    assert read(memory.root / "MEMORY.md") == "- Never deploy on Fridays\n"
