import json
import os
import subprocess

import pytest

from tests.support import HME_LS, hme_ls


class Cli:
    """The real command, in the workspace. Calling it asserts the exit code."""

    def __init__(self, folder):
        self.folder = folder

    def __call__(self, *arguments, code=0, input="", **options):
        done = hme_ls(*arguments, input=input, **{"cwd": self.folder} | options)
        assert done.returncode == code, done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        return done

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout)

    def texts(self, *filters):
        return [entry["text"] for entry in self.json("list", *filters)["entries"]]

    def write(self, path, text):
        file = self.folder / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text if isinstance(text, bytes) else text.encode())
        return file

    def at_terminal(self, *arguments, typed=b"", **variables):
        """Everything that a terminal 80 columns wide receives."""
        pty = pytest.importorskip("pty", reason="Windows has no pseudo-terminals of this kind")
        ours, theirs = pty.openpty()
        inherited = {k: v for k, v in os.environ.items() if k != "NO_COLOR"}
        with subprocess.Popen(
            [*HME_LS, *arguments],
            cwd=self.folder,
            env=inherited | {"TERM": "xterm", "COLUMNS": "80", "LC_ALL": "C.UTF-8"} | variables,
            stdin=theirs,
            stdout=theirs,
            stderr=theirs,
        ):
            os.close(theirs)
            os.write(ours, typed)
            received = b""
            with open(ours, "rb", buffering=0) as screen:
                try:
                    while chunk := screen.read(65536):
                        received += chunk
                except OSError:  # How Linux reports that the other end has closed.
                    pass
        return received.decode()


@pytest.fixture
def cli(home, workspace):
    return Cli(workspace)
