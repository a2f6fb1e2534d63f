"""Standard input and output as the stream to the client that spawned this process."""

import os


class Stdio:
    """Takes standard input and output for the protocol alone.

    Afterwards a stray `print` goes to standard error, and neither a child process nor a library
    that inspects standard input as it loads (which blocks on Windows) can touch the stream.
    """

    def __init__(self) -> None:
        # Raw files are binary on Windows too, and have no lock for a blocked thread to hold.
        self._input = open(os.dup(0), "rb", buffering=0)  # noqa: SIM115
        self._output = open(os.dup(1), "wb", buffering=0)  # noqa: SIM115
        with open(os.devnull, "rb") as nothing:
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)

    def recv(self, size: int) -> bytes:
        return self._input.read(size)

    def sendall(self, data: bytes) -> None:
        rest = memoryview(data)
        while rest:
            rest = rest[self._output.write(rest) :]
