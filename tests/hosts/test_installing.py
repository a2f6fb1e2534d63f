"""`hme-ls install` and `uninstall`, on settings files as people keep them."""

import json
import os
import shlex
import sys
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hme_ls.errors import InvalidParams, Refusal
from hme_ls.hosts import hooked, json_edits
from hme_ls.hosts.host import executable
from hme_ls.hosts.table import TABLE
from tests.support import hme_ls
from tests.support.memory import put, read
from tests.support.model import tiny_model_files

FILES = {
    "claude": (".claude.json", ".claude/settings.json"),
    "codex": (".codex/config.toml", ".codex/hooks.json"),
    "gemini": (".gemini/settings.json", ".gemini/settings.json"),
}
THEIRS = {
    "theme": "café 🙂",
    "url": "https://example.org/*",
    "mcpServers": {"memory": {"command": "npx", "args": ["server-memory"]}},
    "hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "echo hello"}]}]},
}
JSON_FILES = {
    "two spaces": json.dumps(THEIRS, indent=2, ensure_ascii=False) + "\n",
    "tabs, no final newline": json.dumps(THEIRS, indent="\t"),
    "windows": "\ufeff" + json.dumps(THEIRS, indent=4).replace("\n", "\r\n"),
    "one line": json.dumps(THEIRS),
    "inline tables": '{\n  "mcpServers": { "a": {} },\n  "hooks": { "Stop": [{}] }\n}\n',
    "comments": '// Mine\n{\n  /* a, b */\n  "theme": "dark" // "not": }\n}\n',
    "only a comment": "{\n  // Nothing yet\n}\n",
}
TOML_FILES = {
    "plain": '#:schema x.json\nmodel = "m"  # Mine\n\n[mcp_servers.a]\ncommand = "a"\n\n[tui]\n',
    "no final newline": 'model = "m"',
    "windows": '\ufeffmodel = "m"\r\n[features]\r\napps = false\r\n',
    "dotted": 'mcp_servers.memory.command = "npx"\n',
    "own wait": "mcp_optional_startup_grace_ms = 0\n",
}


def host(name, home, **environment):
    return TABLE[name](str(home), environment)


def files(home):
    found = (path for path in home.rglob("*") if path.is_file() and ".hme-ls" not in path.parts)
    return {path: path.read_bytes() for path in found}


def parsed(path):
    text = read(path).removeprefix("\ufeff")
    return tomllib.loads(text) if path.suffix == ".toml" else json_edits.parse(text)


def holds(whole, part):
    if isinstance(part, dict):
        return all(key in whole and holds(whole[key], value) for key, value in part.items())
    return whole[: len(part)] == part if isinstance(part, list) else whole == part


@pytest.mark.parametrize("name", FILES)
def test_a_first_install_and_its_reversal(home, name):
    said = hme_ls("install", name, "--no-model").stdout
    servers, hooks = (parsed(home / file) for file in FILES[name])
    server = servers[TABLE[name].servers_key]["hme"]
    options = ["--no-snapshot", *["--everyday"] * (name == "codex")]
    assert [server["command"], *server["args"]] == [str(executable()), "mcp", *options]
    assert hooks["hooks"].keys() == TABLE[name].hooks.keys()
    config = home / ".hme-ls" / "config.toml"
    assert ("is now shared" in said) == (name != "codex") == config.exists()

    assert "Removed from" in hme_ls("uninstall", name).stdout
    assert (files(home), config.exists()) == ({}, False)


@pytest.mark.parametrize(
    ("name", "file", "text"),
    [
        pytest.param(name, file, text, id=f"{file}, {shape}")
        for name, both in FILES.items()
        for file in dict.fromkeys(both)
        for shape, text in (TOML_FILES if file.endswith(".toml") else JSON_FILES).items()
    ],
)
def test_all_else_is_kept_and_repeats_change_nothing(home, name, file, text):
    put(home, {file: text})
    before, theirs = files(home), parsed(home / file)

    host(name, home).install()
    installed = files(home)
    assert holds(parsed(home / file), theirs)
    assert host(name, home).inspect() == (True, [])
    assert host(name, home).install()[0].startswith("Already installed")
    assert files(home) == installed

    host(name, home).uninstall()
    assert files(home) == before
    assert host(name, home).uninstall()[0].startswith("Not installed")


@pytest.mark.parametrize(
    ("name", "file", "text"),
    [
        ("claude", ".claude/settings.json", '{"theme": '),
        ("claude", ".claude/settings.json", '{"hooks": {"Stop": {}}}'),
        ("claude", ".claude.json", "[]"),
        ("gemini", ".gemini/settings.json", '{"hooks": []}'),
        ("gemini", ".gemini/settings.json", '{"a": 1,}'),
        ("codex", ".codex/config.toml", "model = "),
        ("codex", ".codex/config.toml", "mcp_servers = 3"),
    ],
)
def test_a_file_that_cannot_be_parsed_is_refused_and_nothing_changes(home, name, file, text):
    put(home, {file: text})
    before = files(home)
    with pytest.raises(Refusal, match=os.path.basename(file)):
        host(name, home).install()
    assert (files(home), (home / ".hme-ls").exists()) == (before, False)
    assert host(name, home).state().installed is None


def test_a_repeat_does_not_share_what_the_user_has_kept_apart(home):
    host("claude", home).install()
    put(home / ".hme-ls", {"config.toml": "sharedHosts = []\n"})
    host("claude", home).install()
    assert parsed(home / ".hme-ls" / "config.toml") == {"sharedHosts": []}


def test_someone_elses_server_is_never_replaced(home):
    put(home, {".claude.json": '{"mcpServers": {"hme": {"command": "other"}}}'})
    before = files(home)
    with pytest.raises(InvalidParams, match="another server"):
        host("claude", home).install()
    host("claude", home).uninstall()
    assert files(home) == before


@pytest.mark.parametrize("name", FILES)
def test_a_moved_installation_is_noticed_and_mended(home, name, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(hooked, "executable", lambda: tmp_path / "it's gone" / "hme-ls")
        host(name, home).install()
    hooks = home / FILES[name][1]
    if sys.platform != "win32":
        command = parsed(hooks)["hooks"]["SessionStart"][0]["hooks"][0]["command"]
        assert shlex.split(command) == [str(tmp_path / "it's gone" / "hme-ls"), "hook", name]
    assert "is gone" in host(name, home).inspect()[1][0]

    host(name, home).install()
    assert host(name, home).inspect() == (True, [])
    assert not [path for path, data in files(home).items() if b"s gone" in data]
    assert all(len(groups) == 1 for groups in parsed(hooks)["hooks"].values())


def test_what_the_user_added_to_our_entries_stays(home):
    host("codex", home).install()
    config, hooks = (home / file for file in FILES["codex"])
    config.write_text(config.read_text() + 'tool_timeout_sec = 9  # Mine\n\n[tui]\ntheme = "a"\n')
    ours = json.loads(hooks.read_text())
    ours["hooks"]["Stop"][0]["hooks"].append({"type": "command", "command": "beep"})
    hooks.write_text(json.dumps(ours))

    assert host("codex", home).install()[0].startswith("Already installed")
    host("codex", home).uninstall()
    assert parsed(config) == {"tui": {"theme": "a"}}
    assert parsed(hooks) == {
        "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "beep"}]}]}
    }


def test_codex_is_told_to_wait_for_the_server(home):
    put(home, {".codex/config.toml": "[tui]\n"})
    host("codex", home).install()
    assert parsed(home / ".codex/config.toml")["mcp_optional_startup_grace_ms"] == 5000


def test_servers_in_an_inline_table(home):
    put(home, {".codex/config.toml": 'mcp_servers = { memory = { command = "npx" } }\n'})
    host("codex", home).install()
    assert host("codex", home).inspect() == (True, [])
    host("codex", home).uninstall()
    assert parsed(home / ".codex/config.toml") == {"mcp_servers": {"memory": {"command": "npx"}}}


def test_lines_that_were_added_by_hand_are_pointed_out(home):
    hooks = {"SessionStart": [{"hooks": [{"command": "hme-ls snapshot --budget 9500"}]}]}
    servers = {"memory": {"command": "hme-ls", "args": ["mcp"]}}
    put(home, {".claude/settings.json": json.dumps({"hooks": hooks})})
    put(home, {".claude.json": json.dumps({"mcpServers": servers})})
    *_, server, hook = host("claude", home).install()
    assert ("`memory`" in server, "second snapshot" in hook) == (True, True)


@pytest.mark.parametrize(
    ("name", "file", "text"),
    [
        ("claude", ".claude/settings.json", '{"disableAllHooks": true}'),
        ("codex", ".codex/config.toml", "[features]\nhooks = false\n"),
        ("gemini", ".gemini/settings.json", '{"hooksConfig": {"enabled": false}}'),
    ],
)
def test_a_setting_that_turns_hooks_off_is_pointed_out(home, name, file, text):
    put(home, {file: text})
    warning = host(name, home).install()[-1]
    assert f"{home / file} stops the hooks" in warning
    assert host(name, home).inspect() == (True, [warning.removeprefix("Warning: ")])


@pytest.mark.skipif(sys.platform == "win32", reason="links and modes")
def test_a_linked_private_file_stays_both(home):
    put(home, {"dotfiles/settings.json": '{\n  "a": 1\n}\n'})
    (home / "dotfiles" / "settings.json").chmod(0o600)
    (home / ".gemini").mkdir()
    (link := home / ".gemini" / "settings.json").symlink_to(home / "dotfiles" / "settings.json")
    host("gemini", home).install()
    assert (link.is_symlink(), link.stat().st_mode & 0o777) == (True, 0o600)
    assert "hooks" in parsed(link)


@pytest.mark.parametrize(
    ("name", "variable", "made"),
    [
        ("claude", "CLAUDE_CONFIG_DIR", {".claude.json", "settings.json"}),
        ("codex", "CODEX_HOME", {"config.toml", "hooks.json"}),
        ("gemini", "GEMINI_CLI_HOME", {".gemini"}),
        ("dsh", "DSH_HOME", {"cordis.patch.yml"}),
    ],
)
def test_a_variable_moves_the_folder_even_if_relative(home, workspace, name, variable, made):
    hme_ls("install", name, "--no-model", cwd=workspace, env=os.environ | {variable: "moved"})
    assert ({path.name for path in (workspace / "moved").iterdir()}, files(home)) == (made, {})


async def test_the_list_of_hosts(home, connect, tmp_path):
    put(home, {".codex/config.toml": "model = ", ".claude/CLAUDE.md": ""})
    host("gemini", home).install()
    no_programs = os.environ | {"PATH": str(tmp_path)}
    listed = json.loads(hme_ls("install", "--json", env=no_programs).stdout)
    assert {h["name"]: (h["found"], h["installed"]) for h in listed["hosts"]} == {
        "dsh": (False, False),
        "claude": (True, False),
        "codex": (True, None),
        "gemini": (True, True),
    }
    assert "`hme-ls install claude`" in hme_ls("install", env=no_programs).stdout
    assert await (await connect()).request("host/list") == listed


@pytest.mark.skipif(sys.platform == "win32", reason="a shell script stands in for DSH")
@pytest.mark.parametrize(("version", "is_old"), [("0.1.7", True), ("0.2.1-rc.2", False)])
def test_an_old_dsh_is_pointed_out(home, tmp_path, version, is_old):
    put(tmp_path, {"bin/dsh": f"#!/bin/sh\necho {version}\n"})
    (tmp_path / "bin" / "dsh").chmod(0o755)
    done = hme_ls("install", env=os.environ | {"PATH": str(tmp_path / "bin")})
    assert (f"DSH {version}, older than" in done.stderr) == is_old


def test_a_failed_download_is_a_notice_for_a_host_and_a_failure_by_itself(home):
    """The `home` fixture switches the hub's client off."""
    done = hme_ls("install", "codex")
    assert (done.returncode, "Installed in" in done.stdout) == (0, True)
    assert "MB" in done.stderr.splitlines()[0]
    assert "hme-ls install model" in done.stderr
    assert hme_ls("install", "model").returncode == 1


def test_the_model_from_a_folder(home, workspace):
    put(home / ".hme-ls", {"config.toml": 'model = "tests/tiny"\n'})
    put(workspace / "tiny", tiny_model_files())
    assert "The model is in" in hme_ls("install", "model", "--from", "tiny", cwd=workspace).stdout
    assert hme_ls("install", "codex").stderr == ""
    assert "Removed the model" in hme_ls("uninstall", "model").stdout
    assert "No model" in hme_ls("uninstall", "model").stdout


VALUES = st.recursive(
    st.none() | st.integers() | st.text('/*"\\,}a', max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("ab/"), inner, max_size=3),
    max_leaves=8,
)


@given(st.dictionaries(st.text("ab/"), VALUES, min_size=1), VALUES, st.sampled_from([None, 0, 2]))
def test_any_json_is_changed_only_where_asked(theirs, value, indent):
    text = json.dumps(theirs, indent=indent)
    added = json_edits.with_value(text, ("ours", "list", 0), value)
    assert json.loads(added) == theirs | {"ours": {"list": [value]}}
    assert json.loads(json_edits.without(added, ("ours", "list", 0))) == theirs
    for key in theirs:
        assert json.loads(json_edits.with_value(text, (key,), value)) == theirs | {key: value}
        rest = {other: kept for other, kept in theirs.items() if other != key}
        assert json.loads(json_edits.without(text, (key,))) == rest
