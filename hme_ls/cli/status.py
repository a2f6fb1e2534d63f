"""The `status` command."""

from hme_ls.cli import wording
from hme_ls.cli.invocation import CLIENT_NAME, Invocation, Json
from hme_ls.cli.output import Cell
from hme_ls.errors import Refusal


def status(run: Invocation) -> None:
    """Show each store, why it was chosen, and who is attached."""
    result = run.call("server/status")
    result["dsh"] = _plugin()
    if run.printed_json(result):
        return
    for scope in ("project", "global"):
        run.out.line((scope.title(), "bold"))
        for store in result["stores"]:
            if store["scope"] == scope:
                _print_store(run, store)
        run.out.line()
    run.out.table([(title, "bold"), cell] for title, cell in _facts(run, result))
    for notice in result["notices"] + result["dsh"]["problems"] + result["dsh"]["leftovers"]:
        run.warn(notice)


def _plugin() -> Json:
    """The DSH plugin's state. `installed` is None if DSH's patch file cannot be read."""
    from hme_ls.hosts.dsh import installer

    try:
        found = installer.inspect()
    except Refusal as refusal:
        return {"installed": None, "patch": None, "problems": [str(refusal)], "leftovers": []}
    return {
        "installed": found.is_installed,
        "patch": found.patch,
        "problems": found.problems,
        "leftovers": list(map(str, found.leftovers)),
    }


def _print_store(run: Invocation, store: Json) -> None:
    is_terminal = run.out.is_terminal
    entries = wording.counted(store["entries"], "entry", "entries")
    details = [entries if store["exists"] else "not created yet", f"{store['dialect']} dialect"]
    details += ["new notes go here"] * store["takesNotes"]
    root = wording.short_path(store["root"], tilde=True) if is_terminal else store["root"]
    run.out.line("  ", (root, "cyan"), "  ", " · ".join(details))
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


def _facts(run: Invocation, result: Json) -> list[tuple[str, Cell]]:
    clients = [
        " in ".join([client["name"] or "unnamed", *client["roots"][:1]])
        for client in result["clients"]
        if client["name"] != CLIENT_NAME
    ]
    facts: list[tuple[str, Cell]] = [("Server", f"hme-ls {result['version']}, pid {result['pid']}")]
    facts += _listed("Clients", clients or ["none attached"])
    plugin = result["dsh"]
    states: dict[bool | None, Cell] = {
        True: f"plugin installed in {plugin['patch']}",
        False: "plugin not installed; `hme-ls install dsh` adds it",
        None: ("unknown", "yellow"),
    }
    facts.append(("DSH", states[plugin["installed"]]))
    if not result["settings"]["enabled"]:
        facts.append(("Memory", ("switched off by `enabled = false`", "yellow")))
    elif result["settings"]["readOnly"]:
        facts.append(("Memory", ("read-only, by `readOnly = true`", "yellow")))
    return facts


def _listed(title: str, lines: list[str]) -> list[tuple[str, Cell]]:
    return [("" if position else title, line) for position, line in enumerate(lines)]
