"""Real repositories for tests, made by the `git` program, which hme-ls itself never runs."""

import os
import secrets
import subprocess

from tests.support import require
from tests.support.memory import put

_SETTINGS = ["user.name=Tests", "user.email=tests@example.invalid", "protocol.file.allow=always"]


def git(folder, *arguments, input=None, date=None):
    options = [word for setting in _SETTINGS for word in ("-c", setting)]
    command = [require("git"), *options, "-C", str(folder), *map(str, arguments)]
    dates = {"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date} if date else {}
    done = subprocess.run(command, input=input, env=os.environ | dates, capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode().strip()


def commit(folder, files=(), date=None):
    """Write the files and commit everything. No two such commits have the same id."""
    put(folder, dict(files))
    git(folder, "add", "--all")
    git(folder, "commit", "--allow-empty", "-m", secrets.token_hex(4), date=date)
    return git(folder, "rev-parse", "HEAD")


def repository(folder, *options):
    """A new repository on the branch `main`, with one commit."""
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init", "--initial-branch=main", *options)
    commit(folder)
    return folder
