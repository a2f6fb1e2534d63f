"""The commands that connect memory to harnesses, editors and other agents."""

import importlib.util

from hme_ls.cli.grammar import JSON, Commands, argument, flag
from hme_ls.cli.invocation import Failure, Invocation
from hme_ls.server.dial import stop_daemon

COMMANDS = Commands()

_HOST = argument("host", choices=["dsh"], help="DeepSeek Harness")


@COMMANDS("install", _HOST, examples=["dsh"])
def install(run: Invocation) -> None:
    """Add the plugin to DeepSeek Harness.

    It takes effect in every profile. Run it again after moving hme-ls.
    """
    from hme_ls.hosts.dsh import installer

    run.out.text("\n".join(installer.install()))


@COMMANDS("uninstall", _HOST, examples=["dsh"])
def uninstall(run: Invocation) -> None:
    """Take the plugin out again, and keep memory."""
    from hme_ls.hosts.dsh import installer

    run.out.text("\n".join(installer.uninstall()))


@COMMANDS(
    "mcp",
    flag("--no-snapshot", help="leave it out of the instructions, if a hook gives it"),
    examples=["", "-C ~/code/app"],
)
def mcp(run: Invocation) -> None:
    """Offer memory to an MCP host, on standard input and output."""
    if importlib.util.find_spec("mcp") is None:
        raise Failure("This needs the `mcp` extra. In hme-ls's folder, run: pip install '.[mcp]'")
    from hme_ls.cli.bridge import serve_mcp

    serve_mcp(run.folder, with_snapshot=not run.options.no_snapshot)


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
