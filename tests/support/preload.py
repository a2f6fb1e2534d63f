"""What the process that `forking` forks from has imported: the server, and its lazy imports."""

import gc
import importlib
import os
import pkgutil

from lsprotocol import types

import hme_ls

_LIBRARIES = ["detect_secrets.core.plugins.util", "filelock", "rapidfuzz.distance", "watchfiles"]
_UNUSED = ("hme_ls.cli.bridge", "hme_ls.embedding.install")  # By a server. Both are slow to load.

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # A process that forks must have no threads.
for name in [*(m.name for m in pkgutil.walk_packages(hme_ls.__path__, "hme_ls.")), *_LIBRARIES]:
    if name not in _UNUSED:
        importlib.import_module(name)

# The converter writes the code for a type when it first meets it.
converter = importlib.import_module("hme_ls.lsp.server").CONVERTER
for message in (types.InitializeRequest, types.CodeActionRequest, types.ExecuteCommandRequest):
    converter.get_structure_hook(message)
converter.get_unstructure_hook(types.InitializeResult)

gc.freeze()
