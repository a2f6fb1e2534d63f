"""A project with a real repository, and memory in it."""

import re
import subprocess

import pytest

from hme_ls.engine.engine import Engine
from hme_ls.model import Author
from tests.support.embedded import Embedded
from tests.support.memory import put

MARK = re.compile(r"‹(.*?)›")


class Project:
    def __init__(self, root, git):
        self.root, self._git, self._opened = root, git, []

    def git(self, *arguments):
        person = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        command = [self._git, *person, "-c", "core.autocrlf=false", *map(str, arguments)]
        subprocess.run(command, cwd=self.root, check=True, capture_output=True)

    def commit(self, files=(), removed=()):
        put(self.root, files if isinstance(files, dict) else {name: name for name in files})
        for name in removed:
            self.git("rm", "-r", name)
        self.git("add", "--all", "--", ".", ":!.dsh")
        self.git("commit", "--allow-empty", "-m", "Change")

    def move(self, old, new):
        (self.root / new).parent.mkdir(parents=True, exist_ok=True)
        (self.root / old).rename(self.root / new)

    def start(self):
        """A new process, as far as memory can tell."""
        self._opened.append(Embedded(self.root, {}))
        return self._opened[-1]

    def stale(self, text=None, memory=None, **params):
        put(self.root, {} if text is None else {".dsh/hme/notes/a.md": text})
        problems = (memory or self.start()).call("memory/check", **params)["problems"]
        return [problem for problem in problems if problem["code"] == "stale-path"]

    def messages(self, text=None, memory=None):
        return [problem["message"] for problem in self.stale(text, memory)]

    def marked(self, text):
        """`text` with marks around what is reported, in place of those that it had."""
        lines = MARK.sub(r"\1", text).split("\n")
        for problem in reversed(self.stale("\n".join(lines))):
            line, start, end = lines[problem["line"]], problem["column"], problem["endColumn"]
            lines[problem["line"]] = f"{line[:start]}‹{line[start:end]}›{line[end:]}"
        return "\n".join(lines)

    def close(self):
        for memory in self._opened:
            memory.close()


@pytest.fixture
def folder(home, workspace, require):
    project = Project(workspace, require("git"))
    yield project
    project.close()


@pytest.fixture
def open_workspace(home, workspace):
    """Call it for the memory as it is now."""
    engine = Engine(str(home), lambda *_: None)
    yield lambda: engine.workspace(engine.locate(str(workspace), {}, {}), Author("tests"))
    engine.close()


@pytest.fixture
def project(folder):
    folder.git("init", "-b", "main")
    return folder
