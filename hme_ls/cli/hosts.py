"""The commands that agents and editors run, and `stop`."""

import gc
import os

from hme_ls import hosts, private_folder
from hme_ls.cli.grammar import JSON, Commands, argument, flag
from hme_ls.cli.invocation import Failure, Invocation
from hme_ls.server.client import Session
from hme_ls.server.dial import stop_daemon

COMMANDS = Commands()


@COMMANDS(
    "mcp",
    flag("--no-snapshot", help="leave it out of the instructions, if a hook gives it"),
    flag("--everyday", help="list only the everyday tools, and one that reaches the others"),
    examples=["", "-C ~/code/app"],
)
def mcp(run: Invocation) -> None:
    """Offer memory to an MCP host, on standard input and output."""
    is_chosen = bool(run.options.folder)
    project = run.folder if is_chosen else _project_of_host()
    # Many hosts read the list of tools only once, so none is held back.
    with Session(project, name="mcp", options={"progressive": False}) as session:
        session.connect_in_background()  # The library takes longer to load than the daemon.
        gc.disable()  # Loading it makes many objects and no garbage.
        from hme_ls.cli.bridge import Bridge

        gc.freeze()
        gc.enable()
        bridge = Bridge(
            session, project, follows_roots=not is_chosen, folds_tools=run.options.everyday
        )
        bridge.run(with_snapshot=not run.options.no_snapshot)


def _project_of_host() -> str | None:
    named = (os.environ.get(name, "") for name in hosts.PROJECT_VARIABLES)
    home = private_folder.home()
    return next((f for f in (*named, os.getcwd()) if hosts.may_be_project(f, home)), None)


@COMMANDS("hook", argument("host", help="claude, codex or gemini"), examples=["codex < event.json"])
def hook(run: Invocation) -> int:
    """Answer one of an agent's events, given as JSON on standard input.

    `hme-ls install` sets this up. It always exits with 0, within 3 seconds.
    """
    from hme_ls.server.hook import run_hook

    return run_hook([run.options.host])


@COMMANDS(
    "serve",
    flag("--no-daemon", help="serve in this process"),
    flag("--stdio", help="accepted for editors that pass it"),
)
def serve(run: Invocation) -> int:
    """Speak JSON-RPC and LSP on standard input and output."""
    if run.options.no_daemon:
        from hme_ls.server.process import serve_stdio

        return serve_stdio()

    from hme_ls.server.forwarder import forward

    return forward()


@COMMANDS("stop", JSON)
def stop(run: Invocation) -> None:
    """End the daemon.

    It starts again when a client needs it, and leaves by itself after 30 minutes without one.
    """
    try:
        pid = stop_daemon()
    except OSError as error:
        raise Failure(f"the daemon could not be stopped: {error}") from None
    if not run.printed_json({"pid": pid}):
        run.out.line("No daemon is running." if pid is None else f"Stopped the daemon (pid {pid}).")
