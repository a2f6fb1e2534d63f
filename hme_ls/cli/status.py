"""The commands `status` and `use`."""

import os

from hme_ls.cli import wording
from hme_ls.cli.grammar import JSON, Commands, argument, flag
from hme_ls.cli.invocation import CLIENT_NAME, Invocation, Json
from hme_ls.cli.output import Cell

COMMANDS = Commands()
_CAUSES = {"prompt": "the prompt", "failure": "the failure of", "path": "the file"}


@COMMANDS("status", JSON, examples=["", "--json"])
def status(run: Invocation) -> None:
    """Show each store, why it was chosen, and who is attached."""
    result = run.call("server/status")
    result["hosts"] = hosts = run.call("host/list")["hosts"]
    result["dsh"] = next(host for host in hosts if host["name"] == "dsh")
    if run.printed_json(result):
        return
    for scope in ("project", "global"):
        run.out.line((scope.title(), "bold"))
        for store in result["stores"]:
            if store["scope"] == scope:
                _print_store(run, store)
        run.out.line()
    if result["offered"]:
        run.out.line(("Offered", "bold"))
        _print_offers(run, result["offered"])
        run.out.line()
    if result["reminders"]:
        run.out.line(("Last reminders", "bold"))
        for reminder in result["reminders"]:
            _print_reminder(run, reminder)
        run.out.line()
    run.out.table([(title, "bold"), cell] for title, cell in _facts(run, result))
    for notice in result["notices"] + [problem for host in hosts for problem in host["problems"]]:
        run.warn(notice)


@COMMANDS(
    "use",
    argument(
        "taken", metavar="FOLDER", nargs="?", help="a folder of notes, or one that is offered"
    ),
    flag("--undo", help="stop using FOLDER, or else the folder that was taken last"),
    JSON,
    examples=["", "docs/notes", "--undo"],
)
def use(run: Invocation) -> None:
    """Take a folder as this project's notes.

    Its notes are shown to agents from then on, and new notes go there. No file is moved.
    Without a folder, list the memory that was found and is not in use.
    """
    taken, undo = run.options.taken, run.options.undo
    if not (taken or undo):
        result = run.call("store/offered")
        if not run.printed_json(result):
            _print_offers(run, result["offered"])
            if not result["offered"]:
                run.remark("No other memory was found for this project.")
        return
    folder = os.path.join(run.folder, os.path.expanduser(taken)) if taken else ""
    result = run.call("store/use", folder=folder, undo=undo)
    if not run.printed_json(result):
        root = _shown(run, result["root"])
        if undo:
            run.out.line("No longer using ", root, ". Its files are as they were.")
        elif result["takesNotes"]:
            entries = wording.counted(result["entries"], "entry", "entries")
            run.out.line("Using ", root, f", with {entries}. New notes go there.")
        else:
            run.out.line(
                "This project now has the history, settings and notes of the stranded one."
            )
        if not undo:
            run.remark("`hme-ls use --undo` reverses this.")
    for warning in result["warnings"]:
        run.warn(warning)


def _print_offers(run: Invocation, offers: list[Json]) -> None:
    for offer in offers:
        size = (
            [] if offer["entries"] is None else [wording.counted(offer["entries"], "file", "files")]
        )
        run.out.line("  ", _shown(run, offer["root"]), *(f"  {text}" for text in size))
        run.out.table([[(offer["why"], "dim")]], indent=4)
    if offers:
        run.remark("No agent reads these through hme-ls until you run `hme-ls use FOLDER`.")


def _shown(run: Invocation, path: str) -> tuple[str, str]:
    return wording.short_path(path, tilde=True) if run.out.is_terminal else path, "cyan"


def _print_store(run: Invocation, store: Json) -> None:
    is_terminal = run.out.is_terminal
    entries = wording.counted(store["entries"], "entry", "entries")
    details = [entries if store["exists"] else "not created yet", f"{store['dialect']} dialect"]
    details += ["new notes go here"] * store["takesNotes"]
    details += ["searched, not in the snapshot"] * (store["policy"] == "beside")
    run.out.line("  ", _shown(run, store["root"]), "  ", " · ".join(details))
    run.out.table([[(store["why"], "dim")]], indent=4)
    rows: list[list[Cell]] = [
        [
            ("index" if gauge["tier"] == "note" else gauge["tier"]).ljust(7 * is_terminal),
            *([wording.bar(gauge)] if is_terminal else []),
            wording.fill(gauge),
        ]
        for gauge in store["gauges"]
        if store["exists"]
    ]
    run.out.table(rows, indent=4)


def _print_reminder(run: Invocation, reminder: Json) -> None:
    when, cause = wording.since(reminder["at"]), _CAUSES[reminder["cause"]]
    run.out.table([[f'{when}, for {cause} "{reminder["trigger"]}"']], indent=2)
    run.out.table([[(entry, "dim")] for entry in reminder["entries"]], indent=4)


def _model(model: Json) -> Cell:
    text = model["detail"]
    if model["done"] < model["total"]:
        text += f" {model['done']:,} of {model['total']:,} entries have their vectors."
    return (text, "yellow") if model["state"] == "damaged" else text


def _facts(run: Invocation, result: Json) -> list[tuple[str, Cell]]:
    clients = [
        " in ".join([client["name"] or "unnamed", *client["roots"][:1]])
        for client in result["clients"]
        if client["name"] != CLIENT_NAME
    ]
    facts: list[tuple[str, Cell]] = [("Server", f"hme-ls {result['version']}, pid {result['pid']}")]
    facts += _listed("Clients", clients or ["none attached"])
    facts.append(("Model", _model(result["model"])))
    for host in result["hosts"]:
        if host["found"] or host["installed"] or host is result["dsh"]:
            facts.append(("DSH" if host is result["dsh"] else host["title"], _connection(host)))
    if not result["settings"]["enabled"]:
        facts.append(("Memory", ("switched off by `enabled = false`", "yellow")))
    elif result["settings"]["readOnly"]:
        facts.append(("Memory", ("read-only, by `readOnly = true`", "yellow")))
    return facts


def _connection(host: Json) -> Cell:
    what = "plugin" if host["name"] == "dsh" else "memory"
    states: dict[bool | None, Cell] = {
        True: f"{what} installed in {host['folder']}",
        False: f"{what} not installed; `hme-ls install {host['name']}` adds it",
        None: ("unknown", "yellow"),
    }
    return states[host["installed"]]


def _listed(title: str, lines: list[str]) -> list[tuple[str, Cell]]:
    return [("" if position else title, line) for position, line in enumerate(lines)]
