"""Reaching the daemon: connecting to it, and starting, replacing or stopping it."""

import os
import socket
import sys
import time
from contextlib import suppress

from hme_ls import __version__, hosts
from hme_ls.server import endpoint, sandbox, wire
from hme_ls.server.endpoint import Endpoint

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hme_ls.server.process import Process

_PATIENCE = 20.0  # Seconds for a daemon to start or to end on a busy machine.
_DYING_SECONDS = 0.5  # A killed daemon's port closes a moment before its lock is released.


class Dialer:
    """Opens connections to the daemon, or to this process when no daemon can be had."""

    def __init__(self, *, daemon: bool = True) -> None:
        self._use_daemon = daemon
        self._process: Process | None = None
        self._oldest_accepted = _release(__version__)
        self._last_dialled: Endpoint | None = None

    def dial(self) -> socket.socket:
        if self._use_daemon:
            try:
                return self._dial_daemon()
            except OSError as error:
                self._use_daemon = False
                if not isinstance(error, sandbox.Sandboxed):
                    print(f"hme-ls: serving without the daemon: {error}", file=sys.stderr)
        if self._process is None:
            from hme_ls.server.process import Process

            self._process = Process()
        return self._process.attach()

    def sees_new_daemon(self) -> bool:
        """Whether a daemon runs that is not the one last dialled."""
        try:
            daemon, last = _running(), self._last_dialled
        except OSError:
            return False
        return daemon is not None and (last is None or daemon.pid != last.pid)

    def close(self) -> None:
        if self._process is not None:
            self._process.close()

    def _dial_daemon(self) -> socket.socket:
        # A daemon that is starting or leaving is sorted out under the lock.
        with suppress(ConnectionError):
            if (daemon := _running_here()) and not self._outdated(daemon):
                return self._serve(daemon)
        sandbox.check_may_start_daemon()
        endpoint.prepare_folders()
        changing = endpoint.lock(endpoint.CHANGING, _PATIENCE)
        try:
            return self._dial_running() or self._dial_new()
        finally:
            os.close(changing)

    def _dial_running(self) -> socket.socket | None:
        """A connection to a daemon that will do, or None once there is no daemon."""
        deadline = time.monotonic() + _PATIENCE
        while True:
            try:
                if (daemon := _running_here()) is None:
                    return None
                if not self._outdated(daemon):
                    return self._serve(daemon)
                _dismiss(daemon, endpoint.HAND_OVER)
            except ConnectionError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(endpoint.POLL_SECONDS)

    def _dial_new(self) -> socket.socket:
        from hme_ls.server.launch import launch

        launch(_PATIENCE)
        if (daemon := _running()) is None:
            raise ConnectionError("it did not start")
        # After a downgrade this is the best that we can start, so replacing it would never end.
        self._oldest_accepted = min(self._oldest_accepted, _release(daemon.version))
        return self._serve(daemon)

    def _serve(self, daemon: Endpoint) -> socket.socket:
        self._last_dialled = daemon
        return _request(daemon, endpoint.SERVE)

    def _outdated(self, daemon: Endpoint) -> bool:
        """A newer daemon is never replaced, so two installations cannot take turns."""
        return _release(daemon.version) < self._oldest_accepted or daemon.was_reinstalled()


def stop_daemon() -> int | None:
    """Return the daemon's pid once it is gone, or None if none was running. Raises OSError."""
    if not os.path.isdir(endpoint.daemon_path("")):
        return None
    changing = endpoint.lock(endpoint.CHANGING, _PATIENCE)
    try:
        if (daemon := _running()) is None:
            return None
        _dismiss(daemon, endpoint.STOP)
        return daemon.pid
    finally:
        os.close(changing)


def _running() -> Endpoint | None:
    if not endpoint.daemon_is_alive():
        return None  # A dead daemon's port may now be another program's, so it is never dialled.
    endpoint.prepare_folders()  # Nor is an endpoint in a folder that belongs to someone else.
    return Endpoint.read()


def _running_here() -> Endpoint | None:
    """A daemon on the other side of a sandbox is neither used nor replaced."""
    daemon = _running()
    if daemon and daemon.is_across_sandbox():
        raise sandbox.Sandboxed("a sandbox stands between it and this process")
    return daemon


def _dismiss(daemon: Endpoint, verb: bytes) -> None:
    with suppress(ConnectionError, TimeoutError):  # It may be leaving by itself. The lock tells.
        _request(daemon, verb).close()
    if endpoint.daemon_is_alive(_PATIENCE):
        raise TimeoutError(f"process {daemon.pid} does not respond")


def _request(daemon: Endpoint, verb: bytes) -> socket.socket:
    variables = [os.fsencode(f"{name}={value}") for name, value in hosts.variables().items()]
    link = socket.socket()
    try:
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        link.settimeout(endpoint.HANDSHAKE_SECONDS)
        _connect(link, daemon)
        daemon.greet(link)
        link.sendall(wire.frame(b"\0".join([verb, *variables])))
        if link.recv(1) != endpoint.ACCEPTED:
            raise ConnectionError("it is leaving")
        link.settimeout(None)
    except BaseException:
        link.close()
        raise
    return link


def _connect(link: socket.socket, daemon: Endpoint) -> None:
    """A daemon listens until it ends. If it lives on and cannot be reached, waiting is no use."""
    try:
        link.connect((endpoint.LOOPBACK.encode(), daemon.port))  # A str would load the IDNA codec.
    except OSError as error:
        if not endpoint.daemon_is_alive(_DYING_SECONDS) or Endpoint.read().pid != daemon.pid:
            raise ConnectionError("it has ended") from None
        raise sandbox.Sandboxed(f"a sandbox hides process {daemon.pid} ({error})") from None


def _release(version: str) -> list[int]:
    return [int(part) for part in version.split(".") if part.isdigit()]
