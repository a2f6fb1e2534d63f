"""`hme-ls install dsh` and `uninstall dsh`, on patch files as people keep them."""

import json
import os
import tomllib

import pytest
import yaml

from hme_ls.errors import Refusal
from hme_ls.hosts.dsh import installer
from tests.support import hme_ls
from tests.support.memory import put, read

PATCH = "cordis.patch.yml"
THEIRS = "- id: tool-web  # Off: café wifi 🙂\n  disabled: true\n"
PATCHES = {
    "block": f"# Mine\n{THEIRS}\n# The end\n",
    "no final newline": THEIRS.rstrip(),
    "windows": "\ufeff" + THEIRS.replace("\n", "\r\n"),
    "bare returns": THEIRS.replace("\n", "\r"),
    "indented": "  - id: a\n    disabled: true\n",
    "markers": f"---\n{THEIRS}...\n",
    "block scalar": "- id: a\n  config:\n    text: |\n      - insert:\n",
    "anchors": "- &row {id: a, disabled: true}\n- *row\n",
    "empty list": "# Nothing yet\n[]\n",
    "json": '[\n  {"id": "a", "disabled": true}\n]\n',
    "json with tabs": '[\n\t{\n\t\t"id": "a"\n\t}\n]\n',
    "trailing comma": "[{id: a},]\n",
}
LAYERED = "- id: dsh-layered-memory\n  config:\n"


@pytest.fixture
def patch(home):
    return home / ".dsh" / PATCH


@pytest.fixture
def config(home):
    return home / ".hme-ls" / "config.toml"


def rows(patch):
    return yaml.safe_load(read(patch).replace("\t", " "))


def our_row():
    config = {"command": str(installer.executable())}
    return {"insert": [{"id": "hme-ls", "name": str(installer.plugin_file()), "config": config}]}


def test_the_commands_in_a_new_dsh_home(home, tmp_path):
    folder = tmp_path / "dsh home"
    env = os.environ | {"DSH_HOME": str(folder)}

    assert "Installed in" in hme_ls("install", "dsh", "--no-model", env=env).stdout
    assert rows(folder / PATCH) == [our_row()]
    assert installer.executable().is_absolute()
    assert "Removed from" in hme_ls("uninstall", "dsh", env=env).stdout
    assert list(folder.iterdir()) == []


@pytest.mark.parametrize("text", PATCHES.values(), ids=PATCHES)
def test_the_rest_of_the_file_is_untouched_and_repeats_change_nothing(patch, text):
    put(patch.parent, {PATCH: text})
    theirs = rows(patch)

    installer.install(str(patch.parent))
    installed = read(patch)
    assert rows(patch) == [*theirs, our_row()]
    assert "\r" not in text or "\n" not in installed.replace("\r\n", "")
    assert installer.install(str(patch.parent)) == [f"Already installed in {patch}."]
    assert read(patch) == installed

    installer.uninstall(str(patch.parent))
    assert installer.uninstall(str(patch.parent)) == [f"Not installed in {patch}."]
    assert read(patch) == text


def test_a_file_of_comments_is_left_with_a_list(patch):
    installer.install(str(patch.parent))
    put(patch.parent, {PATCH: f"# Above\n{read(patch)}# Below\n"})

    installer.uninstall(str(patch.parent))

    assert read(patch) == "# Above\n[]\n# Below\n"


def test_a_moved_installation_is_noticed_and_mended_in_place(patch):
    ours = "    - id: hme-ls\n      name: /gone/index.js\n"
    ours += "      config: {command: /gone/hme-ls, readOnly: true}  # Mine\n"
    rest = "    - {id: other, name: other}\n- id: a\n  disabled: !!js process.env.CI\n"
    put(patch.parent, {PATCH: f"- insert:\n{ours}{rest}"})
    assert len(installer.inspect(str(patch.parent))[1]) == 2

    installer.install(str(patch.parent))

    assert installer.inspect(str(patch.parent))[1] == []
    assert read(patch).endswith(f", readOnly: true}}  # Mine\n{rest}")
    installer.uninstall(str(patch.parent))
    assert read(patch) == f"- insert:\n{rest}"


@pytest.mark.skipif(os.name == "nt", reason="needs symbolic links and file modes")
def test_a_linked_file_stays_a_link_with_its_mode(patch, home):
    put(home, {"dotfiles/patch.yml": THEIRS, ".dsh/keep": ""})
    (home / "dotfiles" / "patch.yml").chmod(0o640)
    patch.symlink_to(home / "dotfiles" / "patch.yml")

    installer.install(str(patch.parent))

    assert (patch.is_symlink(), patch.stat().st_mode & 0o777) == (True, 0o640)
    assert rows(patch)[-1] == our_row()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("- id: a\n  b: [\n", "not valid YAML"),
        ("id: a\n", "not a YAML list"),
        (THEIRS.encode("utf-16"), "UTF-"),
    ],
)
def test_a_file_that_cannot_be_read_is_named_and_left(patch, content, cause):
    put(patch.parent, {PATCH: content})
    before = patch.read_bytes()

    for command in (installer.install, installer.uninstall):
        with pytest.raises(Refusal, match=cause) as refusal:
            command(str(patch.parent))
        assert str(patch) in str(refusal.value)
    assert patch.read_bytes() == before


async def test_settings_of_replaced_plugins_show_the_same_memory_to_an_editor(
    patch, config, home, connect
):
    web = f"{LAYERED}    memoryDir: {json.dumps(str(home / 'brain'))}\n"
    web += "    defaultNamespace: team\n    maxIndexLines: 30\n"
    hme = "- insert:\n    - id: hme\n      name: hme-plugin\n"
    hme += "      config: {memoryCharLimit: 4000, enabled: false}\n"
    manifest = {"dependencies": {"dsh-hirame": "0.1.5"}}
    put(
        patch.parent,
        {PATCH: hme, f"profiles/web/{PATCH}": web, "profiles/a/package.json": manifest},
    )
    put(home / "brain" / "team", {"facts.md": "# [Facts - L2]\n\n## ports\nIt is 8080\n"})
    put(config.parent, {config.name: "# Mine\n[projects.'/srv/app']\nreadOnly = true\n"})

    said = "\n".join(installer.install(str(patch.parent)))

    assert tomllib.loads(read(config)) == {
        "memoryCharLimit": 4000,
        "memoryDir": str(home / "brain"),
        "defaultNamespace": "team",
        "projects": {"/srv/app": {"readOnly": True}},
    }
    assert "# Mine\n" in read(config)
    assert said.count("is still configured") == 3
    assert "dsh plugin --profile a remove dsh-hirame" in said
    entries = (await (await connect()).request("memory/list"))["entries"]
    assert [entry["text"] for entry in entries] == ["It is 8080"]
    carried = read(config)
    assert "Carried" not in "\n".join(installer.install(str(patch.parent)))
    assert read(config) == carried


def test_what_cannot_be_carried_is_named(patch, config):
    old = f"{LAYERED}    maxIndexLines: 50\n    memoryDir: !!js process.env.X\n    colour: blue\n"
    put(patch.parent, {PATCH: old + "  disabled: true\n"})
    put(config.parent, {config.name: "maxIndexLines = 40\n"})

    _, *warnings = installer.install(str(patch.parent))

    assert [warning.split("`")[1] for warning in warnings] == [
        "maxIndexLines",
        "memoryDir",
        "colour",
    ]
    assert read(config) == "maxIndexLines = 40\n"


def test_nothing_is_installed_while_the_settings_cannot_be_carried(patch, config):
    put(patch.parent, {PATCH: f"{LAYERED}    defaultNamespace: team\n"})
    put(config.parent, {config.name: "tools = \n"})

    with pytest.raises(Refusal, match=r"config\.toml"):
        installer.install(str(patch.parent))

    assert not installer.inspect(str(patch.parent))[0]


def test_a_profile_that_cannot_be_read_is_named(patch):
    put(patch.parent, {f"profiles/web/{PATCH}": LAYERED.encode("utf-16")})

    assert any("web" in line and "UTF-" in line for line in installer.install(str(patch.parent)))
