"""The commands that read memory."""

import itertools
import time

from hme_ls.cli import wording
from hme_ls.cli.conversations import print_conversation
from hme_ls.cli.grammar import CATEGORY, ENTRY, JSON, SCOPE, Commands, argument, at_least, flag
from hme_ls.cli.invocation import Invocation, Json
from hme_ls.cli.output import Cell, Span

COMMANDS = Commands()

_FILTERS = [
    *SCOPE,
    argument("--tier", choices=["core", "note", "archive"], help="only this tier"),
    CATEGORY,
    flag("--all-namespaces", help="include every layered namespace"),
    flag("--all-projects", help="include every project that hme-ls has seen"),
]
_PATIENCE = 2.0
"""Seconds that `recall` gives a model that is loading, if words find nothing strong."""
_PAUSE = 0.1
_MOST_WEAK_HITS = 3
_DAY = 86_400


@COMMANDS(
    "recall",
    argument("query", metavar="QUERY", nargs="+", help="words in any language"),
    argument("-n", "--limit", type=at_least(1), metavar="N", help="at most N hits (8)"),
    *_FILTERS,
    flag("--peek", help="do not count the hits as reads"),
    JSON,
    examples=["how do we deploy", "--tier archive -n 3 数据库"],
)
def recall(run: Invocation) -> None:
    """Search every tier, best match first."""
    options, query = run.options, " ".join(run.options.query)
    params = {"query": query, "limit": options.limit, "peek": options.peek, **_filters(run)}
    result, deadline = run.call("recall", **params), time.monotonic() + _PATIENCE
    while _may_improve(result) and time.monotonic() < deadline:
        time.sleep(_PAUSE)
        result = run.call("recall", **params)
    if run.printed_json(result):
        return
    hits, conversations = result["hits"], result["conversations"]
    for conversation in conversations:
        print_conversation(run, conversation)
    if not hits and not conversations:
        run.remark("Nothing matches. Try other words, or `hme-ls list`.")
        if result["modelState"] == "absent":
            run.remark("`hme-ls install model` lets recall go by meaning too.")
    elif run.out.is_terminal:
        if hits and not any(hit["strong"] for hit in hits):
            run.remark("No strong match. The nearest:")
            hits = hits[: options.limit or _MOST_WEAK_HITS]
        words = [word for word in query.split() if len(word) > 2 or not word.isascii()] or [query]
        run.out.table(row for hit in hits for row in _hit_rows(hit, words))
    else:
        run.out.table(map(wording.record, hits))


@COMMANDS("list", *_FILTERS, JSON, examples=["", "--global --tier core"])
def list_entries(run: Invocation) -> None:
    """List entries by scope and tier."""
    result = run.call("memory/list", **_filters(run))
    if run.printed_json(result):
        return
    if not result["entries"]:
        run.remark("No entries. Add one with `hme-ls add TEXT`.")
    elif run.out.is_terminal:
        _print_shelves(run, result["entries"])
    else:
        run.out.table(map(wording.record, result["entries"]))


@COMMANDS("show", ENTRY, *SCOPE, JSON, examples=["deploy", '"pytest -q"'])
def show(run: Invocation) -> None:
    """Print one entry, with its evidence and provenance."""
    result = run.call_on_entry("memory/read", peek=True)
    if run.printed_json(result):
        return
    entry, is_terminal = result["entry"], run.out.is_terminal
    when = wording.since if is_terminal else str
    fields: dict[str, Cell | None] = {
        "name": entry["name"] and wording.label(entry),
        "kept in": wording.shelf(entry),
        "category": entry["category"],
        "file": wording.location(entry, tilde=is_terminal),
        "evidence": entry.get("evidence"),
        "related": ", ".join(f"{note['name']} ({note['state']})" for note in result["related"]),
        "session": entry.get("session"),
        **{key: when(entry[key]) for key in ("created", "updated") if entry.get(key)},
        "reads": f"{result['uses']:.0f}",
        "id": entry["id"],
    }
    run.out.text(entry["text"])
    run.out.line()
    run.out.table([(key, "dim"), value] for key, value in fields.items() if value)


@COMMANDS(
    "snapshot",
    argument("--budget", type=at_least(500), metavar="N", help="print at most N characters"),
    JSON,
    examples=["", "--budget 9000"],
)
def snapshot(run: Invocation) -> None:
    """Print what an agent sees at the start of a conversation."""
    result = run.call("memory/snapshot", budget=run.options.budget)
    if not run.printed_json(result):
        run.out.text(result["text"])


@COMMANDS(
    "history",
    argument(*ENTRY[0], **ENTRY[1], nargs="?"),
    argument("-n", "--limit", type=at_least(1), metavar="N", help="at most N changes (50)"),
    argument("-s", "--search", metavar="WORDS", help="only changes to text with these words"),
    argument("--before", metavar="ID", help="only changes older than this one"),
    *SCOPE,
    JSON,
    examples=["", "deploy", "-s 'port 8080'"],
)
def history(run: Invocation) -> None:
    """Show who changed what, newest first.

    ENTRY may be one that was removed. `hme-ls rollback --change` takes the ids shown here.
    """
    options = run.options
    params = {"limit": options.limit, "query": options.search, "before": options.before}
    if options.entry is None:
        result = run.call("memory/history", scope=options.scope, **params)
    else:
        result = run.call_on_entry("memory/history", **params)
    if run.printed_json(result):
        return
    if not result["changes"]:
        run.remark("No changes are recorded yet.")
    for change in result["changes"]:
        if run.out.is_terminal:
            _print_change(run, change)
        else:
            texts = [" | ".join(e["text"] for e in change[side]) for side in ("before", "after")]
            run.out.table([[*(change[key] for key in ("id", "at", "action", "author")), *texts]])
    if [(c["action"], c["author"]) for c in result["changes"][:2]] == [("remove", "outside")] * 2:
        run.remark("To bring back all that was removed: hme-ls rollback --lost")
    if result["more"]:
        run.remark(f"There are older ones: add `--before {result['changes'][-1]['id']}`.")


def _filters(run: Invocation) -> Json:
    options = run.options
    return {
        "scope": options.scope,
        "tier": options.tier,
        "category": options.category,
        "allNamespaces": options.all_namespaces,
        "allProjects": options.all_projects,
    }


def _may_improve(result: Json) -> bool:
    """A command often starts the daemon, and a person would not think of simply asking again."""
    is_preparing = result["modelState"] == "loading" or result["mode"] == "partial"
    return is_preparing and not any(hit["strong"] for hit in result["hits"])


def _hit_rows(hit: Json, words: list[str]) -> list[list[Cell]]:
    age = "" if hit["age"] is None else wording.ago(hit["age"] * _DAY)
    details: list[str | None] = [
        wording.location(hit, tilde=True),
        hit["category"],
        f"at least {age}" if hit.get("ageIsMinimum") else age,
        f"gone: {', '.join(hit['stalePaths'])}" if hit["stalePaths"] else "",
        "" if hit["strong"] else "weak match",
    ]
    is_note = hit["name"] is not None
    text = hit["bestLines"] if is_note else hit["text"]
    rows: list[list[Cell]] = [[wording.shelf(hit), wording.summary(hit | {"text": text}, words)]]
    if is_note and hit.get("description", "").rstrip("…") not in text:
        rows.append(["", (hit["description"], "dim")])
    return [*rows, ["", (" · ".join(filter(None, details)), "dim")]]


def _print_shelves(run: Invocation, entries: list[Json]) -> None:
    def order(entry: Json) -> tuple[bool, int]:
        return entry["scope"] == "global", ("core", "note", "archive").index(entry["tier"])

    def row(entry: Json) -> list[Cell]:
        if entry["name"] and entry["tier"] == "note":
            return [wording.label(entry), wording.summary(entry)[2:]]
        return [(entry["category"] or "•", "dim"), wording.summary(entry)]

    for position, (_, group) in enumerate(itertools.groupby(sorted(entries, key=order), order)):
        shelved = list(group)
        if position:
            run.out.line()
        title, style = wording.shelf(shelved[0])
        run.out.line((title.replace("note", "notes"), style), (f" ({len(shelved):,})", "dim"))
        run.out.table(map(row, shelved), indent=2, clip=True)


def _print_change(run: Invocation, change: Json) -> None:
    by = f" {wording.since(change['at'])} by {change['author'] or 'an unnamed client'}"
    run.out.line((change["id"], "yellow"), " ", (change["action"], "bold"), (by, "dim"))
    signs: dict[str, Span] = {"before": ("-", "red"), "after": ("+", "green")}
    rows: list[list[Cell]] = [
        [sign, wording.shelf(entry), wording.summary({**entry, "description": ""})]
        for side, sign in signs.items()
        for entry in change[side]
    ]
    run.out.table(rows, indent=2, clip=True)
