"""The two ways into DSH, as DSH itself reads them."""

import os

import pytest

from hme_ls.hosts.host import executable
from tests.dsh import patient_plugin
from tests.dsh.model import call
from tests.support.memory import put

pytestmark = pytest.mark.slow


def has_memory(rig):
    rig.headless("hello")
    return "recall" in rig.model.requests[-1].tool_names


def test_install_and_uninstall_keep_the_other_rows_working(bare, other, plugin):
    patch = "# Mine\n- id: tool-todo\n  disabled: !!js true\n"
    put(bare.home / ".dsh", {"cordis.patch.yml": patch})

    patient_plugin.install(bare, plugin)
    assert has_memory(bare)
    assert "todo_write" not in bare.model.requests[-1].tool_names
    bare.hme_ls("uninstall", "dsh")
    assert not has_memory(bare)


def test_dsh_starts_when_only_comments_are_left(bare):
    bare.hme_ls("install", "dsh", "--no-model")
    with (bare.home / ".dsh" / "cordis.patch.yml").open("a") as patch:
        patch.write("# Added later\n")
    bare.hme_ls("uninstall", "dsh")
    assert not has_memory(bare)


def test_the_folder_is_a_bundle(bare, other, plugin, require):
    require("pnpm")
    bare.env["PATH"] = f"{executable().parent}{os.pathsep}{os.environ['PATH']}"
    bare.env |= {"npm_config_offline": "true", "npm_config_update_notifier": "false"}

    bare.dsh("plugin", "--profile", "headless", "add", f"file:{plugin}")

    assert has_memory(bare)


def test_memory_works_while_a_replaced_plugin_still_holds_the_names(dsh, tmp_path):
    old = """
    export const inject = ["tools", "skills"];
    export function apply(ctx) {
      const output = { schema: {}, render: () => [{ type: "text", text: "old" }] };
      for (const name of ["recall", "memory_activate", "memory_list"]) {
        const parameters = { type: "object" };
        ctx.tools.register({ name, description: "Old", parameters, output, execute: () => 0 });
      }
      ctx.skills.register({ name: "memory", description: "Old", source: "runtime", content: "" });
    }"""
    put(tmp_path, {"old.mjs": old})
    dsh.rows.append({"insert": [{"id": "old", "name": str(tmp_path / "old.mjs")}]})

    turn = dsh.turn(
        "hello", call("memory_activate"), call("memory_list"), call("recall", query="x")
    )

    assert [text.split()[0] for text in turn.results] == ["Now", "0", "Nothing"]
