"""Where the daemon is found and how both ends prove who they are.

Any local user can connect to a loopback port, or listen on one that a dead daemon left. So the
port is published with a token in a private file, and each end proves that it knows the token
without sending it.
"""

import hashlib
import hmac
import os
import sys
import time
from socket import socket

import hme_ls
from hme_ls import private_folder
from hme_ls.server import sandbox

LOOPBACK = "127.0.0.1"
HANDSHAKE_SECONDS = 5.0
POLL_SECONDS = 0.005

ALIVE = "alive.lock"  # Held by the daemon for as long as it lives.
CHANGING = "changing.lock"  # Held by whoever is starting, stopping or replacing the daemon.

# What a caller wants, sent after the handshake and acknowledged with ACCEPTED.
SERVE = b"serve"
STOP = b"stop"
HAND_OVER = b"hand-over"
ACCEPTED = b"+"

_SIZE = 32  # Of a token, a nonce and a proof.


def state_folder() -> str:
    return private_folder.path(private_folder.home())


def daemon_path(name: str) -> str:
    return os.path.join(state_folder(), "daemon", name)


def prepare_folders() -> None:
    private_folder.create(state_folder())
    private_folder.create(daemon_path(""))


def open_private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


if sys.platform == "win32":
    import msvcrt

    def _try_lock(descriptor: int, shared: bool) -> None:
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
else:
    import fcntl

    def _try_lock(descriptor: int, shared: bool) -> None:
        fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)


def lock(name: str, patience: float, *, shared: bool = False) -> int:
    """A descriptor that holds the lock until it is closed. Raises TimeoutError."""
    deadline = time.monotonic() + patience
    descriptor = open_private(daemon_path(name), os.O_RDONLY if shared else os.O_RDWR | os.O_CREAT)
    try:
        while True:
            try:
                _try_lock(descriptor, shared)
                return descriptor
            except (BlockingIOError, PermissionError):
                if time.monotonic() >= deadline:
                    raise TimeoutError(f"{daemon_path(name)} is still locked") from None
                time.sleep(POLL_SECONDS)
    except BaseException:
        os.close(descriptor)
        raise


def daemon_is_alive(patience: float = 0) -> bool:
    """Whether a daemon still runs after waiting up to `patience` seconds for it to end."""
    try:
        os.close(lock(ALIVE, patience, shared=True))
    except TimeoutError:
        return True
    except (FileNotFoundError, NotADirectoryError):
        pass  # None has ever run.
    return False


def _fingerprint(path: str) -> str:
    try:
        status = os.stat(path)
    except OSError:
        return "gone"
    return f"{status.st_ino}-{status.st_mtime_ns}"


class Endpoint:
    """The daemon's published card. Its fields are read by other versions: only append to them."""

    def __init__(self, fields: list[str]) -> None:
        self._fields = fields
        port, token, pid, self.version, self._package, self._fingerprint, *newer = fields
        self._view = newer[0] if newer else None
        self.port, self._token, self.pid = int(port), bytes.fromhex(token), int(pid)

    @classmethod
    def describe(cls, port: int) -> "Endpoint":
        """This process, with a new token."""
        token, package = os.urandom(_SIZE).hex(), hme_ls.__file__
        process = [str(port), token, str(os.getpid())]
        return cls([*process, hme_ls.__version__, package, _fingerprint(package), sandbox.view()])

    @classmethod
    def read(cls) -> "Endpoint":
        try:
            with open(daemon_path("endpoint"), "rb") as file:
                return cls(os.fsdecode(file.read()).split("\n"))
        except (FileNotFoundError, ValueError):
            raise ConnectionError("the daemon has not published its endpoint") from None

    @staticmethod
    def withdraw() -> None:
        os.close(open_private(daemon_path("endpoint"), os.O_WRONLY | os.O_CREAT | os.O_TRUNC))

    def publish(self) -> None:
        # One small write into the emptied file; Windows cannot replace a file that is being read.
        with open(daemon_path("endpoint"), "wb", opener=open_private) as file:
            file.write(os.fsencode("\n".join(self._fields)))

    def is_published(self) -> bool:
        try:
            return self.read()._fields == self._fields
        except OSError:
            return False

    def was_reinstalled(self) -> bool:
        """Whether the daemon's code has since been replaced on disk."""
        return _fingerprint(self._package) != self._fingerprint

    def is_across_sandbox(self) -> bool:
        return self._view is not None and self._view != sandbox.view()

    def greet(self, daemon: socket) -> None:
        """The caller's half of the handshake. Raises ConnectionError for an impostor."""
        ours = os.urandom(_SIZE)
        daemon.sendall(ours)
        nonces = ours + _receive(daemon)
        self._verify(_receive(daemon), b"daemon", nonces)
        daemon.sendall(self._proof(b"caller", nonces))

    def challenge(self, caller: socket) -> None:
        """The daemon's half of the handshake. Raises ConnectionError for a stranger."""
        ours = os.urandom(_SIZE)
        nonces = _receive(caller) + ours
        caller.sendall(ours + self._proof(b"daemon", nonces))
        self._verify(_receive(caller), b"caller", nonces)

    def _proof(self, role: bytes, nonces: bytes) -> bytes:
        return hashlib.blake2b(nonces, key=self._token, person=role, digest_size=_SIZE).digest()

    def _verify(self, proof: bytes, role: bytes, nonces: bytes) -> None:
        if not hmac.compare_digest(proof, self._proof(role, nonces)):
            raise ConnectionError("the other end does not know the token")


def _receive(peer: socket) -> bytes:
    data = b""
    while len(data) < _SIZE:
        if not (chunk := peer.recv(_SIZE - len(data))):
            raise ConnectionError("the other end left during the handshake")
        data += chunk
    return data
