"""The commands that look after memory as a whole."""

import os
from collections import Counter

from hme_ls.cli import wording
from hme_ls.cli.changing import report
from hme_ls.cli.grammar import JSON, Commands, argument, flag
from hme_ls.cli.invocation import Failure, Invocation, Json, Misuse
from hme_ls.cli.output import Cell

COMMANDS = Commands()

_LEVEL_STYLES = {"error": "bold red", "warning": "bold yellow", "information": "bold blue"}


@COMMANDS(
    "check",
    argument("paths", metavar="PATH", nargs="*", help="one folder, or files (the current folder)"),
    flag("--fix", help="first apply the fixes that need no judgement"),
    JSON,
    examples=["", "--fix", "~/.claude/projects --json"],
)
def check(run: Invocation) -> int:
    """Report problems in memory files.

    A folder stands for its project's memory and for every `memory` folder under it.
    Exits with 1 on a warning or an error. It starts no daemon.
    """
    result = _check(run, [os.path.join(run.folder, path) for path in run.options.paths])
    problems = list(map(_counted_from_one, result["problems"]))
    for fixed in map(_counted_from_one, result["fixed"]):
        where = f"{wording.short_path(fixed['path'])}:{fixed['line']}"
        run.remark(("fixed ", "green"), f"{where} {fixed['code']}")
    levels = Counter(problem["level"] for problem in problems)
    if not run.printed_json(problems):
        for problem in problems:
            run.out.line(
                (wording.short_path(problem["path"]), "bold"),
                f":{problem['line']}:{problem['column']}: ",
                (problem["level"], _LEVEL_STYLES[problem["level"]]),
                (f" {problem['code']} ", "dim"),
                problem["message"],
            )
        if run.out.is_terminal:
            nouns = {"error": "error", "warning": "warning", "information": "remark"}
            counts = [wording.counted(levels[k], noun) for k, noun in nouns.items() if levels[k]]
            run.out.line((f"{', '.join(counts)}.", "bold") if counts else ("No problems.", "green"))
    return int(bool(levels["error"] or levels["warning"]))


@COMMANDS(
    "maintain",
    flag("-n", "--dry-run", help="report, and change nothing"),
    argument("--merge", nargs=2, metavar="ENTRY", help="keep the newer, and archive the older"),
    argument("--keep", metavar="ENTRY", help="with --merge, the one to keep instead of the newer"),
    JSON,
    examples=["--dry-run", "--merge deploy release"],
)
def maintain(run: Invocation) -> None:
    """Archive exact duplicates, and report entries that look alike or are stale."""
    if run.options.merge or run.options.keep:
        _merge(run)
        return
    is_preview = run.options.dry_run
    result = run.call("memory/maintain", "Comparing entries", preview=is_preview)
    if run.printed_json(result):
        return
    archived, repaired = ("to archive", "to repair") if is_preview else ("archived", "repaired")
    sections: dict[str, list[list[Cell]]] = {
        f"Twins {archived}": _entry_rows([pair["older"] for pair in result["archived"]]),
        f"Indexes {repaired}": [[wording.short_path(path)] for path in result["repaired"]],
        "Near-duplicates": _pair_rows(result["nearDuplicates"]),
        "Worth merging": _pair_rows(result["mergeCandidates"]),
        "May say the same or the opposite": [
            row[1:] for row in _pair_rows(result["contradictions"])
        ],
        "Cite what is gone": _stale_rows(result["stale"]),
        "Notes that nothing mentions": _entry_rows(result["unlisted"]),
        "Skipped": [[reason] for reason in result["skipped"]],
    }
    for title, rows in sections.items():
        if rows:
            run.out.line((title, "bold"))
            run.out.table(rows, indent=2)
            run.out.line()
    stats = result["stats"]
    held = [
        wording.counted(stats["core"], "core fact"),
        wording.counted(stats["notes"], "note"),
        f"{stats['archived']:,} archived",
        wording.counted(stats["candidates"], "candidate"),
    ]
    run.out.line("" if any(sections.values()) else "Nothing to tidy: ", ", ".join(held), ".")
    if result["nearDuplicates"] or result["contradictions"]:
        run.remark("If two say the same, `hme-ls maintain --merge ENTRY ENTRY` keeps the newer.")


@COMMANDS(
    "pending",
    argument("--accept", metavar="CANDIDATE", help="turn it into a note; needs --name"),
    argument("--name", help="the new note's name"),
    argument("--text", help="the lesson in your own words (default: what was captured)"),
    argument("--discard", metavar="CANDIDATE", help="drop it"),
    JSON,
    examples=["", "--accept a1b2c3 --name running-tests", "--discard d4e5f6"],
)
def pending(run: Invocation) -> None:
    """List, accept or discard candidates.

    A candidate is a lesson that was captured when an agent's command failed and then worked.
    Any part of its name that no other has will do for CANDIDATE.
    """
    options = run.options
    if bool(options.accept) != bool(options.name) or (options.accept and options.discard):
        raise Misuse("Give --accept CANDIDATE with --name NAME, or else --discard CANDIDATE.")
    result = run.call("candidate/list")
    if options.accept:
        name = _candidate_named(options.accept, result["candidates"])
        result = run.call(
            "candidate/accept", candidate=name, name=options.name, content=options.text
        )
        report(run, result, "Added to")
    elif options.discard:
        name = _candidate_named(options.discard, result["candidates"])
        if not run.printed_json(run.call("candidate/discard", candidate=name)):
            run.out.line(f"Discarded {name}.")
    elif not run.printed_json(result):
        _print_candidates(run, result["candidates"])


def _check(run: Invocation, paths: list[str]) -> Json:
    paths = list(map(os.path.abspath, paths)) or [run.folder]
    if missing := [path for path in paths if not os.path.lexists(path)]:
        raise Misuse(f"There is no {missing[0]}. Give a folder, or memory files.")
    folder = next(filter(os.path.isdir, paths), None)
    if folder and len(paths) > 1:
        raise Misuse("Give one folder, or any number of files, but not both.")
    run.connect(folder, daemon=False)
    what = {"folder": folder} if folder else {"paths": paths}
    return run.call("memory/check", "Checking", fix=run.options.fix, **what)


def _counted_from_one(problem: Json) -> Json:
    return problem | {key: problem[key] + 1 for key in ("line", "column", "endLine", "endColumn")}


def _merge(run: Invocation) -> None:
    if run.options.dry_run:
        raise Misuse("--merge changes memory, so it does not go with --dry-run.")
    if not run.options.merge:
        raise Misuse("--keep goes with --merge ENTRY ENTRY.")
    one, other, keep = (
        name and run.call_on_entry("memory/read", name, peek=True, exact=True)["entry"]["id"]
        for name in (*run.options.merge, run.options.keep)
    )
    pair = run.call("memory/confirmDuplicate", id=one, other=other, keep=keep)
    if not run.printed_json(pair):
        kept, archived = sorted(
            (pair["older"], pair["newer"]), key=lambda e: e["tier"] == "archive"
        )
        rows: list[list[Cell]] = [
            [("Kept", "green"), wording.label(kept)],
            [("Archived", "magenta"), wording.label(archived)],
        ]
        run.out.table(rows)


def _stale_rows(stale: list[Json]) -> list[list[Cell]]:
    return [
        [
            wording.shelf(one["entry"]),
            wording.label(one["entry"]),
            (", ".join(gone["cited"] for gone in one["gone"]), "yellow"),
        ]
        for one in stale
    ]


def _entry_rows(entries: list[Json]) -> list[list[Cell]]:
    return [[wording.shelf(entry), wording.label(entry)] for entry in entries]


def _pair_rows(pairs: list[Json]) -> list[list[Cell]]:
    return [
        [(share, "yellow"), (age, "dim"), wording.shelf(pair[age]), wording.label(pair[age])]
        for pair in pairs
        for share, age in ((f"{pair['similarity']:.0%}", "older"), ("", "newer"))
    ]


def _candidate_named(part: str, candidates: list[Json]) -> str:
    names: list[str] = [candidate["name"] for candidate in candidates if part in candidate["name"]]
    if len(names) != 1:
        raise Failure(f"{len(names) or 'No'} candidates match `{part}`. See `hme-ls pending`.")
    return names[0]


def _print_candidates(run: Invocation, candidates: list[Json]) -> None:
    if not candidates:
        run.remark("No candidates are waiting.")
    elif not run.out.is_terminal:
        run.out.table([c["name"], c["captured"], c["text"]] for c in candidates)
    else:
        for candidate in candidates:
            when = f" {wording.since(candidate['captured'])}"
            run.out.line((candidate["name"], "yellow"), (when, "dim"))
            run.out.table(([line] for line in candidate["text"].split("\n") if line), indent=2)
            run.out.line()
        run.remark("Keep one with `--accept CANDIDATE --name NAME`, or `--discard CANDIDATE`.")
