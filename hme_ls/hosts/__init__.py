"""The agent programs that hme-ls connects to. Nothing else knows their files or their events.

Every client imports this file, so it uses only the standard library.
"""

import os

HOSTS = {
    "dsh": ("DSH_HOME", "DSH_HIRAME_MEMORY_ROOT"),
    "claude": ("CLAUDE_CONFIG_DIR", "CLAUDE_CODE_PROJECT_DIR_NAME"),
    "codex": ("CODEX_HOME",),
    "gemini": ("GEMINI_CLI_HOME",),
}
"""Each host's module, and its environment variables. The first variable moves the host's folder."""

VARIABLES = frozenset(name for names in HOSTS.values() for name in names)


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
