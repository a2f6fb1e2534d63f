"""The `hme-ls` command. `serve` and `hook` skip the command line's imports, to attach at once."""

import gc
import sys


def main() -> int:
    if sys.argv[1:] in (["serve"], ["serve", "--stdio"]):
        from hme_ls.server.forwarder import forward

        forward()

    # The parser would also exit with 2 for a bad argument, which blocks the agent's prompt.
    if sys.argv[1:2] == ["hook"] and sys.argv[2:] not in (["--help"], ["-h"]):
        from hme_ls.server.hook import run_hook

        run_hook(sys.argv[2:])

    from hme_ls.cli import run

    code = run(sys.argv[1:])
    gc.freeze()  # Or Python would search every object for cycles on its way out.
    return code


if __name__ == "__main__":
    if not sys.flags.safe_path:
        del sys.path[0]  # `python -m` put the workspace there, where it could shadow any module.
    sys.exit(main())
