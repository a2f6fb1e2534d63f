"""Recall by meaning through the real server, with the tiny model: `ship` means `deploy` to it."""

import os
import shutil

import pytest

from hme_ls.embedding import model_files
from tests.support import eventually, hme_ls
from tests.support.memory import put
from tests.support.model import install_tiny_model, installed_folder, until_meaning

SHIPPING = "We ship by running make"
FACTS = [SHIPPING, "Leave the automobile outside", "Tests run with pytest -q"]


@pytest.fixture
def store(home, workspace):
    install_tiny_model(home)
    archive = "## Facts\n" + "".join(f"{fact} §\n" for fact in FACTS)
    put(workspace / ".dsh" / "hme", {"archive.md": archive})
    return workspace / ".dsh" / "hme"


async def texts(client, query, **params):
    return [hit["text"] for hit in (await client.request("recall", query=query, **params))["hits"]]


async def model_of(client):
    return (await client.request("server/status"))["model"]


def vector_files(home):
    """The finished ones. The name of a file that is still being written starts with a dot."""
    return {path: path.read_bytes() for path in home.glob(".hme-ls/**/vectors-*/[!.]*")}


async def test_an_entry_is_found_without_a_word_in_common(connect, store):
    client = await connect()
    await until_meaning(client)
    assert (await texts(client, "deploy"))[0] == SHIPPING
    assert await texts(client, "deploy", tier="core") == []
    assert await texts(client, "xqzjvk wrrgl") == []
    status = await model_of(client)
    assert (status["state"], status["done"], status["total"]) == ("ready", 3, 3)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="a named pipe holds the loading up")
async def test_no_search_waits_for_the_model_to_load(connect, store, home):
    (weights := installed_folder(home) / model_files.WEIGHTS).unlink()
    os.mkfifo(weights)
    client = await connect()
    reply = await client.request("recall", query="pytest")
    assert (reply["mode"], reply["modelState"], len(reply["hits"])) == ("words", "loading", 1)


async def test_exact_text_comes_before_meaning(connect, store):
    client, exact = await connect(), "The deploy key is rotated by the automobile club's physician"
    await client.request("memory/write", tier="core", content=exact)
    await until_meaning(client)
    assert (await texts(client, "deploy"))[:2] == [exact, SHIPPING]


async def test_changes_are_followed(connect, store):
    client = await connect()
    await until_meaning(client)
    written = await client.request("memory/write", tier="core", content="Ask the physician")
    await client.request("memory/write", tier="archive", action="remove", oldText=SHIPPING)
    await until_meaning(client)
    assert (await texts(client, "doctor"))[0] == written["entry"]["text"]
    assert SHIPPING not in await texts(client, "deploy")


async def test_a_long_note_shows_the_passage_that_was_meant(connect, store):
    filler = "слово " * 55 + "\n\n"
    put(store, {"notes/handbook.md": f"{filler * 6}Call the physician first.\n\n{filler * 6}"})
    client = await connect()
    await until_meaning(client)
    hit = (await client.request("recall", query="doctor"))["hits"][0]
    assert hit["name"] == "handbook"
    assert abs(hit["line"] - 12) <= 2


async def test_a_write_meets_an_entry_in_other_words(connect, store):
    client = await connect()
    await until_meaning(client)
    written = await client.request("memory/write", tier="core", content="Nobody may deploy")
    assert [entry["text"] for entry in written["closest"]] == [SHIPPING]


async def test_a_shared_digit_does_not_make_an_entry_close(connect, workspace):
    client = await connect()
    await client.request("memory/write", tier="core", content="Lives in UTC+8")
    written = await client.request("memory/write", tier="archive", content="Redis is 8")
    assert written["closest"] == []


async def test_a_client_that_never_searches_never_loads_the_model(connect, store):
    client = await connect()
    await client.request("memory/write", tier="core", content="Ask the physician")
    for method in ("memory/snapshot", "memory/list", "memory/check", "memory/maintain"):
        await client.request(method)
    assert (await model_of(client))["state"] == "idle"


async def test_a_restart_and_a_return_to_old_text_compute_nothing(connect, store, home):
    client = await connect()
    await until_meaning(client)
    archive = (store / "archive.md").read_bytes()
    put(store, {"archive.md": "## Facts\nAnother branch §\n"})
    await until_meaning(client)
    await client.close()
    saved = {path: path.stat().st_mtime_ns for path in vector_files(home)}
    put(store, {"archive.md": archive})
    client = await connect()
    await until_meaning(client)
    assert (await texts(client, "deploy"))[0] == SHIPPING
    assert saved
    assert {path: path.stat().st_mtime_ns for path in vector_files(home)} == saved


async def test_damaged_vectors_are_made_again(connect, store, home):
    client = await connect()
    await until_meaning(client)
    await client.close()
    for path, data in vector_files(home).items():
        path.write_bytes(data[:8] + bytes(len(data) - 8))
    client = await connect()
    await until_meaning(client)
    assert (await texts(client, "deploy"))[0] == SHIPPING


async def test_purge_erases_an_entrys_vector_and_keeps_the_others(connect, store, home):
    client = await connect()
    await until_meaning(client)
    [before] = vector_files(home).values()
    await client.request("memory/purge", oldText=SHIPPING)
    [after] = (await eventually(lambda: vector_files(home))).values()
    size = len(before) // len(FACTS)
    assert after == before[size:]


@pytest.mark.parametrize("name", model_files.FILES)
@pytest.mark.parametrize("damage", ["cut short", "missing"])
async def test_a_damaged_model_leaves_recall_by_words(connect, store, home, name, damage):
    path = installed_folder(home) / name
    path.write_bytes(path.read_bytes()[:-9])
    if damage == "missing":
        path.unlink()
    client = await connect()
    while (reply := await client.request("recall", query="pytest"))["modelState"] == "loading":
        pass
    assert (reply["mode"], reply["modelState"], len(reply["hits"])) == ("words", "damaged", 1)
    assert "hme-ls install model" in (await model_of(client))["detail"]


async def test_a_running_server_notices_an_uninstall_and_an_install(connect, store, home):
    client = await connect()
    await until_meaning(client)
    shutil.rmtree(installed_folder(home))
    reply = await client.request("recall", query="pytest")
    assert (reply["mode"], reply["modelState"], len(reply["hits"])) == ("words", "absent", 1)
    install_tiny_model(home)
    await until_meaning(client)
    assert (await texts(client, "deploy"))[0] == SHIPPING


async def test_the_setting_turns_the_model_off_or_names_a_folder(connect, store, home):
    off = await connect(options={"model": False})
    assert (await off.request("recall", query="deploy"))["modelState"] == "off"
    mine = installed_folder(home).rename(home / "mine")
    client = await connect(options={"model": str(mine)})
    await until_meaning(client)
    assert (await texts(client, "deploy"))[0] == SHIPPING


def test_the_command_gives_the_model_a_moment_to_load(store, workspace):
    for _ in range(20):  # A busy machine may need more than one moment.
        if SHIPPING in hme_ls("recall", "deploy", cwd=workspace).stdout:
            return
    pytest.fail("the command never found the fact by its meaning")
