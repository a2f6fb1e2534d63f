"""`install` and `uninstall`: an agent, the embedding model, or git's merge driver."""

import os
from typing import TYPE_CHECKING

from hme_ls import hosts, private_folder
from hme_ls.cli import merging
from hme_ls.cli.grammar import JSON, Commands, argument, flag
from hme_ls.cli.invocation import Failure, Invocation, Misuse
from hme_ls.cli.output import Cell

if TYPE_CHECKING:
    from hme_ls.embedding.model_files import Setting
    from hme_ls.hosts.host import Host, HostState

COMMANDS = Commands()

_TARGETS = [*hosts.HOSTS, "model", "git"]
_ABOUT_TARGET = "an agent, the model for recall by meaning, or this repository's merge driver"


@COMMANDS(
    "install",
    argument("target", nargs="?", choices=_TARGETS, help=_ABOUT_TARGET),
    flag("--no-model", help="with an agent: do not download the model"),
    argument("--from", dest="source", metavar="FOLDER", help="with `model`: copy it from here"),
    JSON,
    examples=["", "claude", "dsh --no-model", "model --from ~/Downloads/model", "git"],
)
def install(run: Invocation) -> None:
    """Connect an agent, or list those that are found.

    It changes the agent's user settings, so it holds for every project, and downloads the model
    for recall by meaning. Run it again after moving hme-ls.
    """
    target, source = run.options.target, run.options.source
    if source is not None and target != "model":
        raise Misuse("`--from` goes with `hme-ls install model`.")
    if target is None:
        _list_hosts(run)
    elif target == "git":
        _print(run, merging.install_driver(run.folder))
    elif target == "model":
        _install_model(run, source and os.path.join(run.folder, os.path.expanduser(source)))
    else:
        _install_host(run, _host(target))


@COMMANDS("uninstall", argument("target", choices=_TARGETS, help=_ABOUT_TARGET), examples=["codex"])
def uninstall(run: Invocation) -> None:
    """Reverse `install`, and keep memory."""
    target = run.options.target
    if target == "git":
        _print(run, merging.uninstall_driver(run.folder))
    elif target == "model":
        from hme_ls.embedding import install as model

        freed = model.uninstall(_private_folder())
        run.out.line(
            f"Removed the model ({freed / 1e6:.0f} MB)." if freed else "No model to remove."
        )
    else:
        _print(run, _host(target).uninstall())


def _install_host(run: Invocation, host: "Host") -> None:
    from hme_ls.embedding import install as model

    _print(run, host.install())
    for problem in host.version_problems():
        run.warn(problem)
    try:
        wanted = not run.options.no_model and (setting := _model_setting())
        if wanted and not model.is_installed(_private_folder(), setting):
            _install_model(run, None)
    except Failure as failure:
        run.warn(f"{failure} Recall works by words until you run `hme-ls install model`.")


def _install_model(run: Invocation, source: str | None) -> None:
    from hme_ls.embedding import install as model

    setting = _model_setting()
    try:
        if setting and source is None and not model.is_installed(_private_folder(), setting):
            run.err.line(f"Fetching {model.describe(setting)}, for recall by meaning.")
        folder = model.install(_private_folder(), setting, source)
    except model.ModelError as error:
        raise Failure(str(error)) from None
    run.out.line(f"The model is in {folder}.")


def _model_setting() -> "Setting":
    from hme_ls.settings import parse_config
    from hme_ls.storage import files

    path = os.path.join(_private_folder(), "config.toml")
    try:
        document = files.read(path)
        return parse_config(document.text if document else "").settings([]).model
    except (files.Unreadable, ValueError) as error:
        raise Failure(f"{path} cannot be read: {error}.") from None


def _list_hosts(run: Invocation) -> None:
    import msgspec

    states = [_state(_host(name)) for name in hosts.HOSTS]
    if run.printed_json({"hosts": msgspec.to_builtins(states)}):
        return
    run.out.table([(state.name, "bold"), state.title, _in_words(state)] for state in states)
    for state in states:
        for problem in state.problems:
            run.warn(f"{state.title}: {problem}")


def _state(host: "Host") -> "HostState":
    """Unlike the daemon, a command has the user's PATH, and so can look for the program too."""
    state = host.state()
    state.found = state.found or host.program() is not None
    state.problems += host.version_problems()
    return state


def _in_words(state: "HostState") -> Cell:
    if state.installed is None:
        return "unknown", "yellow"
    if state.installed:
        return ("installed, with problems", "yellow") if state.problems else ("installed", "green")
    if state.found:
        return f"found; `hme-ls install {state.name}` connects it"
    return "not found", "dim"


def _host(name: str) -> "Host":
    from hme_ls.hosts.table import TABLE

    return TABLE[name](private_folder.home(), hosts.variables())


def _private_folder() -> str:
    return private_folder.path(private_folder.home())


def _print(run: Invocation, lines: list[str]) -> None:
    run.out.text("\n".join(lines))
