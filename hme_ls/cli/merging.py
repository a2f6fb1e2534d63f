"""Git's merge driver for memory: registering it in a repository, and the command that git runs."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from hme_ls import private_folder
from hme_ls.cli.grammar import Commands, argument, at_least
from hme_ls.cli.invocation import Failure, Invocation
from hme_ls.server.client import Session

if TYPE_CHECKING:
    from hme_ls.storage.git.repository import Repository

COMMANDS = Commands()

_SECTION = b"merge", b"hme-ls"
_ATTRIBUTE = "merge=hme-ls"
_USUAL_FILES = ("MEMORY.md", "**/.dsh/hme/archive.md")


@COMMANDS(
    "merge",
    argument("base", metavar="BASE", help="the version that both started from"),
    argument("ours", metavar="OURS", help="our version, which the result replaces"),
    argument("theirs", metavar="THEIRS", help="their version"),
    argument("--marker-size", type=at_least(1), default=7, metavar="N", help="default: 7"),
    examples=["base.md MEMORY.md theirs.md"],
)
def merge(run: Invocation) -> int:
    """Merge two versions of a memory file, entry by entry.

    Git runs this after `hme-ls install git`. It exits with 1 if it leaves a conflict.
    """
    from pathlib import Path

    from hme_ls.text import three_way_merge

    options = run.options
    paths = [Path(run.folder, name) for name in (options.base, options.ours, options.theirs)]
    base, ours, theirs = (path.read_bytes().decode(errors="surrogateescape") for path in paths)
    merged = three_way_merge.merge(base, ours, theirs, options.marker_size)
    Path(run.folder, options.ours).write_bytes(merged.text.encode(errors="surrogateescape"))
    return int(merged.has_conflict)


def install_driver(folder: str) -> list[str]:
    """Register the driver in the repository's own files, which no clone copies."""
    import shlex
    from pathlib import Path

    from hme_ls.hosts.host import executable
    from hme_ls.storage import git

    command = shlex.quote(executable().as_posix()).replace("%", "%%")
    # Git would take a missing program for a conflict, and leave their side out of the file.
    driver = (
        f"if test -x {command}; then {command} merge --marker-size %L %O %A %B; "
        "else git merge-file --marker-size=%L %A %O %B; fi"
        " "  # Makes dulwich quote the value. Unquoted, git would read `;` as a comment.
    )
    with _repository(folder) as repository:
        checkout = repository.checkout
        repository.config.set(_SECTION, b"name", b"memory, entry by entry")
        repository.config.set(_SECTION, b"driver", os.fsencode(driver))
        repository.save_config()
        patterns = [*_USUAL_FILES, *_other_files(folder, checkout.root)]
        git.add_info_lines(checkout, "attributes", [f"{p} {_ATTRIBUTE}" for p in patterns])
    done = [f"Git now merges memory in {checkout.root} entry by entry. Each clone needs this once."]
    committed = Path(checkout.root, ".gitattributes")
    lines = committed.read_bytes().splitlines() if committed.is_file() else []
    if any(b"merge=union" in line and (b"MEMORY.md" in line or b".dsh/" in line) for line in lines):
        done.append(
            f"Delete `merge=union` for memory from {committed}. "
            "In a clone without the driver, it brings back facts that were removed."
        )
    return done


def uninstall_driver(folder: str) -> list[str]:
    from hme_ls.storage import files

    with _repository(folder) as repository:
        if not repository.config.has_section(_SECTION):
            return [f"The merge driver is not registered in {repository.checkout.root}."]
        del repository.config[_SECTION]
        repository.save_config()
        path = os.path.join(repository.checkout.common_folder, "info", "attributes")
        if attributes := files.read(path, repository.checkout.common_folder):
            kept = (
                line
                for line in attributes.lines
                if line.strip() != "# hme-ls" and not line.rstrip().endswith(_ATTRIBUTE)
            )
            files.write(path, "".join(kept).encode())
    return [f"Git merges memory in {repository.checkout.root} as ordinary text again."]


@contextmanager
def _repository(folder: str) -> Iterator["Repository"]:
    from hme_ls.storage import git
    from hme_ls.storage.git.repository import Repository, UnreadableRepository

    checkout = git.find_checkout(folder, private_folder.home())
    if checkout is None:
        raise Failure(f"{folder} is not in a git repository.")
    try:
        with Repository(checkout) as repository:
            yield repository
    except UnreadableRepository as error:
        raise Failure(f"The repository at {checkout.root} cannot be changed: {error}") from None


def _other_files(folder: str, root: str) -> Iterator[str]:
    """A pattern for each core, archive or index in the repository that the settings renamed."""
    from pathlib import Path

    with Session(folder, daemon=False) as session:
        stores = session.call("server/status")["stores"]
    for path in (Path(gauge["path"]) for store in stores for gauge in store["gauges"]):
        if path.is_relative_to(root) and not any(map(path.match, _USUAL_FILES)):
            yield "/" + "".join(map(_as_pattern, path.relative_to(root).as_posix()))


def _as_pattern(character: str) -> str:
    if character.isspace():
        return "[[:space:]]"
    return f"\\{character}" if character in "\\*?[" else character
