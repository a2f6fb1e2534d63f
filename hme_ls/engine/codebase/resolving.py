"""What an entry's citations mean in the code, and which of them are stale."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import msgspec

from hme_ls.dialects.contents import Contents
from hme_ls.engine.codebase import commands, scanning
from hme_ls.engine.codebase.codebase import Codebase
from hme_ls.engine.codebase.commands import CitedCommand
from hme_ls.engine.codebase.past_tense import reports_removal
from hme_ls.engine.codebase.scanning import Citation, name_of
from hme_ls.model import Entry

_REACH = 200
_FILE_FROM_ROOT = re.compile(r"/.+/[^/]+\.\w+")
_SAMPLES = {
    *("fixtures", "__fixtures__", "testdata", "examples", "samples"),
    *("vendor", "third_party", "node_modules"),
}
_SOURCE = re.compile(
    r"[^.]*|.*\.(?:[cm]?[jt]sx?|pyi?|ipynb|rs|go|java|kts?|scala|swift|cs|csproj|[ch](?:pp|c|xx)?|mm?"
    r"|rb|php|exs?|erl|hs|ml|clj|dart|lua|jl|r|pl|zig|gd|sol|vue|svelte|astro|html|s?css|less|sql"
    r"|prisma|proto|graphql|tf|gradle|(?:ba)?sh|ps1|bat|mdx?|rst|json|toml|ya?ml|xml)"
)


class Stale(msgspec.Struct, frozen=True):
    """A cited path or command that the project once had. Paths are relative to the project."""

    written: str
    path: str | None = None
    """None for a command."""
    moved_to: str | None = None
    is_recorded: bool = False
    """Git shows the move. Otherwise `moved_to` only has the same name or text."""


class Resolved(NamedTuple):
    """A citation of a path that the project has or had, or of a command that it has lost."""

    start: int
    """Where `written` is in the entry's source."""
    written: str
    paths: tuple[str, ...] = ()
    """What it may mean now. A bare name can mean several files."""
    line: int | None = None
    stale: Stale | None = None


class Cited(NamedTuple):
    """All that a text may be citing, whatever the project holds."""

    paths: list[Citation]
    commands: list[CitedCommand]

    @classmethod
    def in_text(cls, text: str) -> "Cited":
        text = text[: scanning.MOST_SCANNED]
        return cls(scanning.citations(text), commands.cited_commands(text))


def resolve(
    codebase: Codebase, contents: Contents, entry: Entry, cited: Cited | None = None
) -> list[Resolved]:
    """An entry's citations, in order. `cited` saves scanning its source again."""
    text = entry.source
    paths, cited_commands = cited or Cited.in_text(text)
    found: list[Resolved] = []
    end = 0
    for citation in paths:
        # Of the readings of one stretch of text, the longest that the project knows is meant.
        if citation.end > end and (meanings := _meanings(codebase, contents, entry, citation)):
            end = citation.end
            found += _judge(codebase, entry, citation, meanings)
    for command in cited_commands:
        is_lost = codebase.has_lost_command(command.command)
        if is_lost and not reports_removal(text, command.start, command.end, entry.context):
            found.append(Resolved(command.start, command.written, stale=Stale(command.written)))
    return sorted(found, key=lambda resolved: resolved.start)


def stale_among(found: Iterable[Resolved]) -> tuple[Stale, ...]:
    return tuple(dict.fromkeys(resolved.stale for resolved in found if resolved.stale))


def sole_files(found: list[Resolved]) -> tuple[str, ...]:
    """The files that exist and are cited beyond doubt."""
    paths = (resolved.paths[0] for resolved in found if len(resolved.paths) == 1)
    return tuple(dict.fromkeys(path for path in paths if not path.endswith("/")))


def _meanings(
    codebase: Codebase, contents: Contents, entry: Entry, citation: Citation
) -> list[str]:
    """The paths, present or past, that a citation may mean. An exact one comes first."""
    target, tree = citation.target, codebase.tree
    if not codebase.knows_name(citation.name):
        return []
    beside = os.path.normpath(os.path.join(os.path.dirname(entry.path), target))
    is_link = citation.form == "link"
    # A link between memory files is checked as a link, and not as a citation.
    is_pointer = is_link and entry.path == contents.index and contents.owns(beside)
    if beside in contents.documents or is_pointer:
        return []
    if os.path.isabs(target) or target.startswith("/"):
        # `/src/a.py` starts at the project's root, but `/api/users` and `/a.html` may be URLs.
        is_from_root = is_link or _FILE_FROM_ROOT.fullmatch(target)
        return _exactly(codebase, tree.relative(beside) or (target[1:] if is_from_root else None))
    if is_link or target.startswith("../"):
        found = _exactly(codebase, tree.relative(beside))
        if found or target.startswith("../"):
            return found
    target = target.removeprefix("./")
    found = codebase.known_as(target)
    if not target.endswith("/") and "/" in citation.target:
        # In prose, "client/server" is more often two words than a folder inside another.
        folders = codebase.known_as(f"{target}/")
        found += [path for path in folders if citation.form != "bare" or path == f"{target}/"]
    if not found and target.startswith(own_folder := f"{os.path.basename(tree.root)}/"):
        return _exactly(codebase, target.removeprefix(own_folder))
    return found


def _exactly(codebase: Codebase, path: str | None) -> list[str]:
    file = posixpath.normpath(path or ".")
    return [known for known in (file, f"{file}/") if known in codebase.known_as(known)]


def _judge(
    codebase: Codebase, entry: Entry, citation: Citation, meanings: list[str]
) -> Iterator[Resolved]:
    resolved = Resolved(citation.start, citation.written, line=citation.line)
    target = citation.target.removeprefix("./").rstrip("/")
    exact = [path for path in meanings if path.rstrip("/") == target]
    present = list(filter(codebase.tree.has, exact)) or list(filter(codebase.tree.has, meanings))
    if exact and "/" in target and codebase.has_lost(exact[0]):
        # `lib/a.py` is gone though `app/lib/a.py` is there, unless the entry is about `app`.
        present = [path for path in present if _names_folder(entry, path, target)]
    if present:
        yield resolved._replace(paths=tuple(present))
        return
    if "/" not in citation.target and _is_among_strangers(codebase, entry.source, citation):
        return
    lost = _lost(codebase, target, exact, meanings)
    if lost and not reports_removal(entry.source, citation.start, citation.end, entry.context):
        moves = {path: move for path in lost if (move := codebase.move_of(path))}
        if len({move.to for move in moves.values()}) == 1:
            path, move = max(moves.items(), key=lambda item: item[1].is_recorded)
            yield resolved._replace(stale=Stale(citation.written, path, *move))
        else:
            yield resolved._replace(stale=Stale(citation.written, lost[0]))


def _lost(codebase: Codebase, target: str, exact: list[str], meanings: list[str]) -> list[str]:
    """The lost paths that a citation surely means, when none of its meanings exists."""
    if exact:
        return list(filter(codebase.has_lost, exact))
    if any(map(codebase.tree.is_ignored, meanings)):
        return []
    if "/" not in target:
        meanings = [path for path in meanings if path.endswith("/") or _is_source(path)]
    return list(filter(codebase.has_lost, meanings))


def _is_among_strangers(codebase: Codebase, text: str, citation: Citation) -> bool:
    """Whether a bare name is listed only with files of its kind that the project never had.

    Then the line is about some other code, which happens to share one name with ours.
    """
    before = text[max(citation.start - _REACH, 0) : citation.start].rpartition("\n")[2]
    after = text[citation.end : citation.end + _REACH].partition("\n")[0]
    extension = posixpath.splitext(citation.name)[1]
    names = [other.name for other in scanning.citations(f"{before} {after}")]
    alike = [name for name in names if extension and name.endswith(extension)]
    return bool(alike) and not any(map(codebase.knows_name, alike))


def _is_source(path: str) -> bool:
    """The name of a data file or a sample, such as `robots.txt`, often stands for a format."""
    *folders, name = path.lower().split("/")
    return _SAMPLES.isdisjoint(folders) and _SOURCE.fullmatch(name) is not None


def _names_folder(entry: Entry, path: str, target: str) -> bool:
    """Whether an entry names the folder that `target` would be relative to, if it meant `path`."""
    folder = name_of(path.rstrip("/").removesuffix(target))
    alone = rf"{re.escape(folder)}/(?!\w)|`{re.escape(folder)}`|\bcd {re.escape(folder)}\b"
    return re.search(alone, entry.source) is not None
