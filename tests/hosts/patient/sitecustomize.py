"""With this folder as PYTHONPATH, `hme-ls hook` waits for as long as a slow machine needs."""

import sys

if "hook" in sys.orig_argv:
    from hme_ls.server import endpoint, hook

    hook.DEADLINE_SECONDS = endpoint.HANDSHAKE_SECONDS = 50.0
