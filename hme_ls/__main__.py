"""The `hme-ls` command. Plain `serve` skips the command line's imports, to attach at once."""

import sys


def main() -> int:
    if sys.argv[1:] in (["serve"], ["serve", "--stdio"]):
        from hme_ls.server.forwarder import forward

        forward()

    from hme_ls.cli import run

    return run(sys.argv[1:])


if __name__ == "__main__":
    if not sys.flags.safe_path:
        del sys.path[0]  # `python -m` put the workspace there, where it could shadow any module.
    sys.exit(main())
