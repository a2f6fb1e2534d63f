"""What checking memory against the code adds to `hme-ls check`."""

import random
import subprocess
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.client import Failure
from benchmarks.figures import Figure, Results, timed
from benchmarks.rig import Rig
from benchmarks.stores import Project

_NOTES = 100
_CITED_IN_A_NOTE = 5
_CHANGED_IN_A_COMMIT = 4


def check(rig: Rig) -> Results:
    """A repository of 15,000 files and 1,000 commits."""
    yield from _check(rig, 15_000, 1000, scale=1)


def check_large(rig: Rig) -> Results:
    """A repository of 150,000 files and 10,000 commits."""
    yield from _check(rig, 150_000, 10_000, scale=10)


def _check(rig: Rig, files: int, commits: int, scale: int) -> Results:
    project = rig.project("notes", _NOTES)
    chance = random.Random(rig.seed)
    gone = make_repository(project.root, files, commits, chance)
    _cite(project, gone, chance)
    config = rig.home / ".hme-ls" / "config.toml"
    settings = config.read_text(encoding="utf-8")

    def run() -> bytes:
        return rig.run([rig.program, "check"], project.root, most_status=1)

    config.write_text(f"disabledDiagnostics = ['stale-path']\n{settings}", encoding="utf-8")
    without = median(timed(run) for _ in range(5))
    config.write_text(settings, encoding="utf-8")
    first, later = timed(run), median(timed(run) for _ in range(5))
    if run().count(b"stale-path") != _NOTES:
        raise Failure("check does not find one stale path in each note")
    size = f"{files:,} files and {commits:,} commits"
    yield Figure(f"Added to a first check, {size}", first - without).under(2000 * scale)
    yield Figure(f"Added to a later check, {size}", later - without).under(200 * scale)


def make_repository(root: Path, files: int, commits: int, chance: random.Random) -> list[str]:
    """Commit and check out a history in which files change, move and go. Returns those gone."""
    present = [f"src/area{n // 1000}/part{n // 10}/module{n}.py" for n in range(files)]
    gone: list[str] = []
    stream = "".join(_commits(present, gone, commits, chance))
    for command, given in (
        (["init", "--quiet", "--initial-branch=main"], ""),
        (["fast-import", "--quiet"], stream),
        (["reset", "--quiet", "--hard"], ""),
    ):
        subprocess.run(["git", *command], cwd=root, input=given.encode(), check=True)
    return gone


def _commits(
    present: list[str], gone: list[str], count: int, chance: random.Random
) -> Iterator[str]:
    def written(path: str) -> str:
        text = f"# {path}\nVALUE = {chance.random()}\n"
        return f"M 644 inline {path}\ndata {len(text)}\n{text}\n"

    for number in range(count):
        committer = f"Test <test@example.com> {1_700_000_000 + number * 600} +0000"
        yield f"commit refs/heads/main\ncommitter {committer}\ndata 6\nChange\n"
        yield from map(written, chance.sample(present, _CHANGED_IN_A_COMMIT) if number else present)
        if number % 5 == 1:
            gone.append(old := present.pop(chance.randrange(len(present))))
            yield f"D {old}\n" if number % 2 else f"R {old} {old.replace('module', 'moved')}\n"


def _cite(project: Project, gone: list[str], chance: random.Random) -> None:
    """Have each note cite one file that is gone, and some that are there."""
    present = [path.relative_to(project.root).as_posix() for path in project.root.rglob("*.py")]
    for name, lost in zip(project.names, chance.sample(gone, _NOTES), strict=True):
        cited = [lost, *chance.sample(present, _CITED_IN_A_NOTE - 1)]
        with (project.store / f"{name}.md").open("a", encoding="utf-8") as note:
            note.writelines(f"\nThe code is in `{path}`.\n" for path in cited)
