"""Installing as a user does: into a clean environment, away from the checkout."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from hme_ls import __version__

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
# Installers need the real home folder, for their settings and caches.
INSTALLING = os.environ | {"UV_PYTHON_DOWNLOADS": "never"}
GIT = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.invalid"]


def run(*command, code=0, **options):
    done = subprocess.run(
        list(map(str, command)), capture_output=True, encoding="utf-8", timeout=600, **options
    )
    assert done.returncode == code, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """A repository of the working tree as it stands, after an `npm install` in the plugin."""
    folder = tmp_path_factory.mktemp("clone")
    names = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in filter(lambda name: (ROOT / name).is_file(), names.split("\0")):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    for step in (["init"], ["add", "--all"], ["commit", "-m", "All"]):
        run(*GIT, *step, cwd=folder)
    (folder / "clients" / "dsh" / "node_modules").mkdir()
    (folder / "clients" / "dsh" / "node_modules" / "stray.js").touch()
    return folder


@pytest.fixture(scope="module")
def wheel(clone, tmp_path_factory):
    """Built by way of the source archive, which is thereby tested too."""
    folder = tmp_path_factory.mktemp("dist")
    uv = [sys.executable, "-m", "uv"]
    run(*uv, "build", "--python", sys.executable, "--out-dir", folder, clone, env=INSTALLING)
    return next(folder.glob("*.whl"))


def test_the_wheel_is_complete_and_holds_nothing_else(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
        about = f"hme_ls-{__version__}.dist-info"
        assert "License-Expression: MIT" in archive.read(f"{about}/METADATA").decode()
    assert {name.partition("/")[0] for name in names} == {"hme_ls", about}
    assert {
        "hme_ls/py.typed",
        "hme_ls/clients/dsh/package.json",
        "hme_ls/lsp/diagnostics.md",
        f"{about}/licenses/LICENSE",
    } <= set(names)
    assert [name for name in names if "node_modules" in name or "vscode" in name] == []


@pytest.mark.parametrize("source", ["wheel", "git"])
async def test_the_main_job_works(source, clone, wheel, tmp_path, home, workspace, connect):
    environment = tmp_path / "clean environment"
    run(sys.executable, "-m", "venv", environment)
    requirement = wheel if source == "wheel" else f"git+{clone.as_uri()}"
    run(environment / "bin" / "python", "-m", "pip", "install", requirement, env=INSTALLING)
    program = environment / "bin" / "hme-ls"

    def installed(*arguments, **options):
        return run(program, *arguments, cwd=workspace, **options)

    tour = shutil.copy(clone / "examples" / "tour.py", tmp_path)
    assert "stale-path" in run(environment / "bin" / "python", tour, cwd=workspace)

    installed("add", "Releases go out on Friday")
    installed("add", "--name", "deploy", "See [[rollout]].")
    assert "warning broken-link" in installed("check", code=1)

    editor = await connect(command=[str(program)], daemon=True, editor=True)
    assert editor.initialize_result["capabilities"]["hoverProvider"]
    assert "Friday" in (await editor.request("memory/snapshot"))["text"]
    await editor.request("archive/move", oldText="Friday")
    (hit,) = json.loads(installed("recall", "release", "--json"))["hits"]
    assert hit["tier"] == "archive"

    installed("install", "dsh", "--no-model")
    row = (home / ".dsh" / "cordis.patch.yml").read_text()
    assert str(program) in row
    assert str(ROOT) not in row
    plugin = json.loads(installed("status", "--json"))["dsh"]
    assert (plugin["installed"], plugin["problems"]) == (True, [])
    installed("uninstall", "dsh")
    assert "plugin not installed" in installed("status")


def test_the_pre_commit_hook_stops_a_broken_link(clone, tmp_path, home, workspace, monkeypatch):
    revision = run("git", "rev-parse", "HEAD", cwd=clone).strip()
    config = {"repos": [{"repo": str(clone), "rev": revision, "hooks": [{"id": "hme-ls-check"}]}]}
    (workspace / ".pre-commit-config.yaml").write_text(json.dumps(config))
    (workspace / "README.md").write_text("[[not memory]]\n")
    notes = workspace / ".dsh" / "hme" / "notes"
    notes.mkdir(parents=True)
    (notes / "MEMORY.md").write_text("- [Deploy](deploy.md) — how\n", encoding="utf-8")
    (notes / "deploy.md").write_text("See [[rollout]].\n")
    pre_commit = [sys.executable, "-m", "pre_commit"]
    cache = {"PRE_COMMIT_HOME": str(tmp_path / "pre-commit")}
    run("git", "init", cwd=workspace)
    run("git", "add", "--all", cwd=workspace)
    run(*pre_commit, "install-hooks", cwd=workspace, env=INSTALLING | cache)

    stopped = run(*pre_commit, "run", cwd=workspace, env=os.environ | cache, code=1)
    assert ".dsh/hme/notes/deploy.md:1:5: warning broken-link" in stopped
    (notes / "deploy.md").write_text("Run make release.\n")
    run("git", "add", "--all", cwd=workspace)
    assert "Passed" in run(*pre_commit, "run", cwd=workspace, env=os.environ | cache)
