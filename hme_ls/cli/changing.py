"""The commands that change entries."""

import sys

from hme_ls.cli import wording
from hme_ls.cli.grammar import CATEGORY, ENTRY, JSON, SCOPE, Commands, argument, flag
from hme_ls.cli.invocation import Failure, Invocation, Json, Misuse
from hme_ls.cli.output import Cell
from hme_ls.cli.text_editor import edited_text
from hme_ls.server.client import CallError

COMMANDS = Commands()

_EVIDENCE = "added on the command line"
_ALLOW_SECRET = flag("--allow-secret", help="store it although it looks like a credential")


@COMMANDS(
    "add",
    # One argument, or the last word of `add build with gcc -g` would be taken for an option.
    argument("text", metavar="TEXT", help="what to remember; - reads standard input"),
    argument("-g", "--global", dest="is_global", action="store_true", help="for every project"),
    argument("--tier", choices=["core", "note", "archive"], help="default: core"),
    CATEGORY,
    argument("--name", help="store a note with this name"),
    argument("--evidence", metavar="TEXT", help="how a note was verified"),
    argument("--description", metavar="TEXT", help="a note's line in the index"),
    argument("--demote", action="append", metavar="TEXT", help="archive this core fact for room"),
    _ALLOW_SECRET,
    JSON,
    examples=[
        '"Tests run with pytest -q"',
        '--global "Answer in Chinese"',
        '--category lessons "The staging database resets on Mondays"',
        '--name deploy --evidence "ran it on staging" - < deploy.md',
    ],
)
def add(run: Invocation) -> None:
    """Remember a fact or a note.

    A fact goes to the project's core, or with --category to its archive.
    With --name it is a note, and may have many lines.
    """
    options = run.options
    tier = options.tier or ("note" if options.name else "archive" if options.category else "core")
    if (tier == "note") != bool(options.name):
        raise Misuse("A note needs --name, and only a note can have one.")
    if tier != "note" and (options.evidence or options.description):
        raise Misuse("--evidence and --description are for notes. Add --name NAME.")
    if tier != "archive" and options.category:
        raise Misuse("--category is for facts in the archive. Leave out --tier and --name.")
    result = run.call(
        "memory/write",
        "Writing",
        tier=tier,
        scope="global" if options.is_global else "project",
        content=_read_input() if options.text == "-" else options.text,
        category=options.category,
        name=options.name,
        evidence=options.evidence or (_EVIDENCE if tier == "note" else None),
        description=options.description,
        demote=options.demote,
        allowSecret=options.allow_secret,
    )
    report(run, result, "Added to" if result["changed"] else "Already in")
    for fact in () if options.json else result["demoted"]:
        run.out.line("Moved to ", wording.shelf(fact), ": ", wording.label(fact))
    _mention_closest(run, result)
    _warn_if_unloaded(run, result)


@COMMANDS(
    "edit",
    ENTRY,
    argument("--find", metavar="TEXT", help="words that the entry has exactly once"),
    argument("--replacement", "--replace", metavar="TEXT", help="what takes their place"),
    argument("--append", metavar="TEXT", help="add this at the end; - reads standard input"),
    argument("--description", metavar="TEXT", help="a note's new line in the index"),
    _ALLOW_SECRET,
    *SCOPE,
    JSON,
    examples=["deploy", 'deploy --find "make ship" --replacement "make release"'],
)
def edit(run: Invocation) -> None:
    """Change a part of an entry, or open it in $EDITOR."""
    options = run.options
    changes = {key: getattr(options, key) for key in ("find", "replacement", "description")}
    changes["append"] = _read_input() if options.append == "-" else options.append
    if any(value is not None for value in changes.values()):
        result = run.call_on_entry("memory/edit", **changes, allowSecret=options.allow_secret)
    else:
        entry = run.call_on_entry("memory/read", peek=True, exact=True)["entry"]
        with edited_text(entry["text"]) as text:
            # What someone else has added around the old text meanwhile stays.
            changes = {"find": entry["text"], "replacement": text}
            if not entry["text"]:
                changes = {"append": text}
            result = run.call(
                "memory/edit", id=entry["id"], **changes, allowSecret=options.allow_secret
            )
    report(run, result, "Edited in" if result["changed"] else "Unchanged in")
    _mention_closest(run, result)


@COMMANDS("archive", ENTRY, CATEGORY, *SCOPE, JSON, examples=['"pytest -q" --category methods'])
def archive(run: Invocation) -> None:
    """Move an entry to the archive, where recall and reminders still find it."""
    report(run, run.call_on_entry("archive/move", category=run.options.category), "Moved to")


@COMMANDS("restore", ENTRY, *SCOPE, JSON, examples=["deploy"])
def restore(run: Invocation) -> None:
    """Bring an entry back from the archive."""
    report(run, run.call_on_entry("archive/restore"), "Restored to")


@COMMANDS(
    "promote",
    ENTRY,
    flag("--keep", help="do not archive the project's copy"),
    JSON,
    examples=['"Answer in Chinese"'],
)
def promote(run: Invocation) -> None:
    """Make a project's entry global."""
    result = run.call_on_entry("memory/promote", archiveSource=not run.options.keep)
    report(run, result, "Promoted to")


@COMMANDS("remove", ENTRY, *SCOPE, JSON, examples=['"port 8080"'])
def remove(run: Invocation) -> None:
    """Remove an entry, and keep its text in history."""
    entry = run.call_on_entry("memory/read", peek=True, exact=True)["entry"]
    result = run.call("memory/write", action="remove", tier=entry["tier"], id=entry["id"])
    report(run, result, "Removed from")
    run.remark(f"To undo: hme-ls rollback {entry['id']}")


@COMMANDS(
    "rollback",
    argument(*ENTRY[0], **ENTRY[1], nargs="?"),
    flag("--lost", help="bring back all that another program, such as git clean, last took"),
    argument("--change", metavar="ID", help="go back to before this change in `hme-ls history`"),
    flag("-y", "--yes", help="do not ask before undoing later changes too"),
    *SCOPE,
    JSON,
    examples=["deploy", "--lost"],
)
def rollback(run: Invocation) -> None:
    """Undo an entry's latest change, or bring back all that was lost.

    An entry's rollback is a change too, so a second one undoes the first.
    """
    if run.options.lost == (run.options.entry is not None):
        raise Misuse("Give ENTRY to undo its latest change, or --lost to bring back what was lost.")
    if run.options.lost:
        _roll_back_lost(run)
    else:
        _roll_back_entry(run)


def _roll_back_lost(run: Invocation) -> None:
    if run.options.scope:
        raise Misuse("--lost brings back the whole loss. Leave out -g and -p.")
    result = run.call("memory/rollbackLost", "Writing", change=run.options.change)
    if run.printed_json(result):
        return
    if not result["entries"]:
        run.out.line("Nothing to bring back. `hme-ls history` lists earlier changes.")
        return
    run.out.line(f"Brought back {wording.counted(len(result['entries']), 'entry', 'entries')}:")
    rows: list[list[Cell]] = [[wording.shelf(e), wording.label(e)] for e in result["entries"]]
    run.out.table(rows, indent=2, clip=True)


def _roll_back_entry(run: Invocation) -> None:
    change, is_agreed = run.options.change, run.options.yes
    if later := run.call_on_entry("memory/rollback", change=change, preview=True)["later"]:
        run.err.line(f"This also undoes {wording.counted(len(later), 'later change')}:")
        run.err.table(map(_change_row, later), indent=2, clip=True)
        if not is_agreed and sys.stdin.isatty():
            _confirm("Roll back?", "Nothing was rolled back")
            is_agreed = True
    try:
        result = run.call_on_entry("memory/rollback", change=change, undoLater=is_agreed)
    except CallError as error:
        if error.reason == "later-changes":
            raise Failure("Nothing was rolled back. To undo those too, add --yes.") from None
        raise
    report(run, result, "Rolled back in")


@COMMANDS(
    "rename", ENTRY, argument("name", metavar="NAME"), *SCOPE, JSON, examples=["deploy release"]
)
def rename(run: Invocation) -> None:
    """Rename a note, with its file and every link to it."""
    report(run, run.call_on_entry("memory/rename", to=run.options.name), "Renamed in")


@COMMANDS(
    "purge",
    ENTRY,
    flag("-y", "--yes", help="do not ask first"),
    *SCOPE,
    JSON,
    examples=['"home address"'],
)
def purge(run: Invocation) -> None:
    """Destroy an entry and its history, for good.

    A promoted copy goes too. Copies in git commits and in backups are out of its reach.
    """
    if not run.options.yes:
        doomed = run.call_on_entry("memory/purge", preview=True)
        past = [e for change in doomed["changes"] for e in change["before"] + change["after"]]
        run.err.line(f"This destroys {_extent(doomed)}:")
        shown = {wording.label(version): version for version in reversed(doomed["entries"] + past)}
        rows: list[list[Cell]] = [[wording.shelf(e), wording.summary(e)] for e in shown.values()]
        run.err.table(reversed(rows), indent=2, clip=True)
        _confirm("It cannot be undone. Purge?", "Nothing was purged")
        if _ids(run.call_on_entry("memory/purge", preview=True)) != _ids(doomed):
            raise Failure("Nothing was purged, as memory changed while you were deciding.")
    result = run.call_on_entry("memory/purge")
    if not run.printed_json(result):
        run.out.line(f"Purged {_extent(result)}.")


def report(run: Invocation, result: Json, verb: str) -> None:
    """Say where an entry is after a change, and how much room is left there."""
    if run.printed_json(result):
        return
    entry = result["entry"]
    run.out.line(f"{verb} ", wording.shelf(entry), ": ", wording.label(entry))
    room = [wording.fill(gauge) for gauge in result["gauges"] if gauge["path"] == entry["path"]]
    details = [wording.location(entry, tilde=run.out.is_terminal), *room]
    run.out.line((f"  {' · '.join(details)}", "dim"))


def _mention_closest(run: Invocation, result: Json) -> None:
    similar = result["nearDuplicate"]
    if similar:
        run.remark("Nearly the same is in ", wording.shelf(similar), ": ", wording.label(similar))
    for entry in result["closest"]:
        if not similar or entry["id"] != similar["id"]:
            run.remark("Compare with ", wording.shelf(entry), ": ", wording.label(entry))


def _warn_if_unloaded(run: Invocation, result: Json) -> None:
    """A new note's pointer goes to the end of its index, which is where other readers cut."""
    for gauge in result["gauges"]:
        if result["changed"] and gauge["tier"] == "note" and gauge["used"] > gauge["limit"]:
            run.warn(
                f"{wording.short_path(gauge['path'])} now has {wording.fill(gauge)}. Agents that "
                "load it themselves stop at the limit, and will not see this note. "
                "Make room with `hme-ls archive`."
            )


def _ids(purged: Json) -> list[str]:
    return [item["id"] for item in purged["entries"] + purged["changes"]]


def _extent(purged: Json) -> str:
    entries = wording.counted(len(purged["entries"]), "entry", "entries")
    return f"{entries} and {wording.counted(len(purged['changes']), 'change')} in history"


def _change_row(change: Json) -> list[Cell]:
    entry = (change["after"] or change["before"])[0]
    return [change["id"], f"{change['action']} by {change['author']}", wording.summary(entry)]


def _confirm(question: str, outcome: str) -> None:
    if not sys.stdin.isatty():
        raise Failure(f"{outcome}, as there is no terminal to ask at. Add --yes.")
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise Failure(f"{outcome}.")


def _read_input() -> str:
    try:
        return sys.stdin.buffer.read().decode("utf-8-sig")
    except UnicodeDecodeError:
        raise Failure("Standard input is not UTF-8. Save the text as UTF-8 first.") from None
