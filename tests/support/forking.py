"""Processes that start at once, as forks of one that has imported everything.

Importing takes far longer than most tests. A fork is still a process of its own, with its own
pipes, locks and limits, but it imports nothing, and all forks hash strings alike. So one run in CI
sets HME_LS_TEST_COLD=1 and starts each process anew, as Windows must.
"""

import asyncio
import multiprocessing
import os

from hme_ls.server.process import serve_stdio

FORKS = os.name != "nt" and not os.environ.get("HME_LS_TEST_COLD")

processes = multiprocessing.get_context("forkserver" if FORKS else "spawn")
processes.set_forkserver_preload([__name__, "tests.support.embedded", "tests.support.preload"])


class ForkedServer:
    """`hme-ls serve --no-daemon`, with the members of asyncio's Process that RpcClient uses."""

    def __init__(self, process, stdin, stdout):
        self._process, self.stdin, self.stdout = process, stdin, stdout
        self.pid, self.kill = process.pid, process.kill

    @classmethod
    async def start(cls, environment):
        their_input, our_output = processes.Pipe(duplex=False)
        our_input, their_output = processes.Pipe(duplex=False)
        with their_input, their_output:
            process = processes.Process(target=_run, args=(environment, their_input, their_output))
            process.start()
        loop, stdout = asyncio.get_running_loop(), asyncio.StreamReader()
        await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(stdout), our_input)
        stdin, _ = await loop.connect_write_pipe(asyncio.Protocol, our_output)
        return cls(process, stdin, stdout)

    @property
    def returncode(self):
        return self._process.exitcode

    async def wait(self):
        while self.returncode is None:
            await asyncio.sleep(0.002)
        return self.returncode


def _run(environment, stdin, stdout):
    os.environ.clear()
    os.environ.update(environment)
    for descriptor, pipe in enumerate([stdin, stdout]):
        with pipe:
            os.dup2(pipe.fileno(), descriptor)
    serve_stdio()
