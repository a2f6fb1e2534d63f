"""What the tests share: a client for the real process, and a way to need other programs."""

import asyncio
import os
import shutil
import subprocess
import sys
import time

import pytest

from tests.support.rpc import RpcClient, RpcError, frame

__all__ = ["HME_LS", "RpcClient", "RpcError", "becomes", "eventually", "frame", "hme_ls", "require"]

HME_LS = [sys.executable, "-m", "hme_ls"]


def hme_ls(*arguments, **options):
    """Run the command to its end. Use it with the `home` fixture."""
    command = [*HME_LS, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=60, **options)


def require(program):
    """The path of a program. Without it the test is skipped, or fails under CI."""
    if path := shutil.which(program):
        return path
    if os.environ.get("CI"):
        pytest.fail(f"{program} is not installed; add it to .ci/setup.d/")
    pytest.skip(f"{program} is not installed")


async def eventually(condition, timeout=30):
    """Poll until `condition()` is true, and return its value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        await asyncio.sleep(0.01)
    return value


async def becomes(ask, expected, timeout=30):
    """Poll until `await ask()` gives `expected`. What a client is told may lag the files."""
    deadline = time.monotonic() + timeout
    while (answer := await ask()) != expected:
        assert time.monotonic() < deadline, f"{answer!r} never became {expected!r}"
        await asyncio.sleep(0.01)
