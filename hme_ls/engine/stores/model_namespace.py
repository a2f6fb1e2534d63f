"""What a model means by `namespace`. Models fill optional arguments with whatever seems to fit."""

import os
import re

from hme_ls.engine.stores.namespaces import DEFAULT, normal_name
from hme_ls.engine.stores.workspace import Workspace
from hme_ls.errors import InvalidParams

_FILLERS = ("", "null", "none", "nil", "undefined")
_PROJECT_WORDS = ("project", "workspace", "current", "local", "memory")
_GLOBAL_WORDS = ("global", "user", DEFAULT)
_MOST_CHOICES = 20


def resolve_namespace(workspace: Workspace, text: str | None) -> str | None:
    """The namespace to work in: None for the project's own stores, `default` for global scope.

    An unknown name is refused, as a note saved under it would be in no snapshot. Only someone
    who has chosen layered stores in the settings lets their agent create a namespace.
    """
    word = (text or "").strip().lower()
    if word in _FILLERS:
        return None
    existing = workspace.layout.namespaces.all()
    name = normal_name(word)
    is_usable = name != DEFAULT  # A name with no Latin letter or digit comes out as `default`.
    if is_usable and name in existing:
        return name
    if word in _GLOBAL_WORDS:
        return DEFAULT
    if word in _PROJECT_WORDS or _letters(word) in map(_letters, _project_names(workspace)):
        return None
    if is_usable and workspace.settings.is_layered:
        return name
    choices = ["global", *(other for other in existing if other != DEFAULT)][:_MOST_CHOICES]
    raise InvalidParams(
        f"There is no namespace `{text}`. Leave `namespace` out for this project, "
        f"or give one of: {', '.join(choices)}."
    )


def _project_names(workspace: Workspace) -> list[str]:
    """Its folders' paths and names, with the branch too, and the namespace that it would get."""
    project = workspace.project
    if project is None:
        return []
    folders = [project.workspace, project.root]
    names = [os.path.basename(folder) for folder in folders]
    if project.checkout:
        names.append(os.path.basename(project.checkout.root))
        names += [f"{name}__{project.checkout.branch()}" for name in names]
    return [*folders, *names, workspace.layout.notes["project"].namespace]


def _letters(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.lower())
