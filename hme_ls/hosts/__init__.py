"""The agent programs that hme-ls connects to. Nothing else knows their files or their events.

A new host is a module here that defines `HOST`, and a line in `HOSTS`. Every client imports this
file, so it uses only the standard library.
"""

import os

from hme_ls.real_paths import real_path

HOSTS = {
    "dsh": ("DSH_HOME", "DSH_HIRAME_MEMORY_ROOT"),
    "claude": ("CLAUDE_CONFIG_DIR", "CLAUDE_CODE_PROJECT_DIR_NAME", "CLAUDE_PROJECT_DIR"),
    "codex": ("CODEX_HOME",),
    "gemini": ("GEMINI_CLI_HOME", "GEMINI_PROJECT_DIR"),
}
"""Each host's module, and its environment variables. The first variable moves the host's folder."""

VARIABLES = sorted(name for names in HOSTS.values() for name in names)
PROJECT_VARIABLES = [name for name in VARIABLES if name.endswith("_PROJECT_DIR")]


def variables() -> dict[str, str]:
    """This process's values of the hosts' variables, which each connection brings to the daemon.

    A host takes a relative folder from where it was started, which the daemon cannot know. So
    `DSH_HOME=.dsh-home` in `/srv/app` is sent as `/srv/app/.dsh-home`.
    """
    found = {name: os.environ[name] for name in VARIABLES if os.environ.get(name, "").strip()}
    for folder, *_ in HOSTS.values():
        if folder in found:
            found[folder] = os.path.abspath(os.path.expanduser(found[folder]))
    return found


def may_be_project(folder: str, home: str) -> bool:
    """A host with no project starts in the home folder or in `/`. All would share that memory."""
    if not (os.path.isabs(folder) and os.path.isdir(folder)):
        return False
    real = real_path(folder)
    return real not in (real_path(home), os.path.dirname(real))
