"""The command line. A command imports what it needs when it runs, so that each starts fast."""

import argparse
import sys

from hme_ls import __version__


def run(arguments: list[str]) -> int:
    options = _parser().parse_args(arguments)
    code: int = options.command(options)
    return code


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="hme-ls", description="Long-term memory for coding agents, kept in plain Markdown."
    )
    parser.add_argument("--version", action="version", version=f"hme-ls {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    serve = commands.add_parser("serve", help="speak JSON-RPC and LSP on standard input and output")
    serve.add_argument("--no-daemon", action="store_true", help="serve in this process")
    serve.add_argument("--stdio", action="store_true", help="accepted for editors that pass it")
    serve.set_defaults(command=_serve)

    commands.add_parser("stop", help="end the daemon").set_defaults(command=_stop)
    return parser


def _serve(options: argparse.Namespace) -> int:
    if options.no_daemon:
        from hme_ls.server.host import serve_stdio

        return serve_stdio()

    from hme_ls.server.forwarder import forward

    return forward()


def _stop(_: argparse.Namespace) -> int:
    from hme_ls.server.dial import stop_daemon

    try:
        pid = stop_daemon()
    except OSError as error:
        print(f"hme-ls: the daemon could not be stopped: {error}", file=sys.stderr)
        return 1
    print("No daemon is running." if pid is None else f"Stopped the daemon (pid {pid}).")
    return 0
