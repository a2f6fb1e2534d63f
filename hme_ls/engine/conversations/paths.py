"""The paths that an agent's tools report, as seen from its workspace."""

import os

from hme_ls.engine.stores.workspace import Workspace
from hme_ls.real_paths import real_path


def absolute(workspace: Workspace, path: str) -> str:
    folder = workspace.project.workspace if workspace.project else workspace.state.home
    return os.path.normpath(os.path.join(folder, path))


def relative(workspace: Workspace, path: str) -> str | None:
    """An absolute path as it is written from the workspace, or None if it leads elsewhere."""
    if workspace.project is None:
        return None
    folder = workspace.project.workspace
    for root in (folder, real_path(folder)):  # A host may have resolved the links.
        if path.startswith(prefix := os.path.join(root, "")):
            return path.removeprefix(prefix).replace(os.sep, "/")
    return None


def shortest(workspace: Workspace, path: str) -> str:
    """Relative if the file is in the workspace, and absolute otherwise."""
    whole = absolute(workspace, path)
    return relative(workspace, whole) or whole
