"""Commands that a project defines: package scripts, make targets and just recipes.

Each is named by its kind and its own name, such as `script build` or `make release`.
"""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

_OPTIONS = (
    r"(?: +(?:-j ?\d*|-[ksBrw]|--silent|[A-Z_]+=[^\s`]*|-w [\w@./-]+(?= +run\b)"
    r"|(?:-[CF]|--(?:filter|prefix|dir|cwd|workspace))[ =](?:\./)?[\w@][\w@./-]*))*"
)
"""Those that leave the name after them a command of this project."""
_RUNNERS = ("npm ", "yarn ", "bun ", "make ", "just ")
_CITED = re.compile(
    rf"(?:(?P<manager>p?npm|yarn|bun)(?P<run>{_OPTIONS} +run(?:-script)?)?|(?P<runner>make|just))"
    rf"{_OPTIONS}"
    r" +(?P<name>\w(?:[\w:./-]*\w)?)"
    r"(?![\w*{<=]|[:-][*{<])",
    re.ASCII,
)
_INTRODUCED = re.compile(
    r"(?:\b(?:run|runs|running|call|use|with|via)|[$:]|&&|[^\0-\u2e7f]) ?\Z", re.I
)
_OWN_COMMANDS = {
    *("add", "audit", "create", "deploy", "dlx", "exec", "fetch", "init", "install", "link"),
    *("list", "outdated", "pack", "patch", "prune", "publish", "rebuild", "remove", "run"),
    *("setup", "store", "update", "version", "why"),
}
"""Of pnpm and yarn, which take any other word for a script."""
_MANIFESTS = {
    "package.json": "script",
    **dict.fromkeys(("Makefile", "makefile", ".mk"), "make"),
    **dict.fromkeys(("Justfile", "justfile", ".just"), "just"),
}
_MANIFEST_ENDINGS = tuple(_MANIFESTS)
_MAKE_RULE = re.compile(r"^ *([^\s:=#][^:=#\n]*?) *::?(?![:=])", re.MULTILINE)
_JUST_RECIPE = re.compile(r"^(?:alias +([\w-]+) *:=|@?([\w-]+)(?: [^\n]*?)?:(?!=))", re.MULTILINE)


class CitedCommand(NamedTuple):
    start: int
    written: str
    command: str
    """Such as `script build`."""

    @property
    def end(self) -> int:
        return self.start + len(self.written)


def cited_commands(text: str) -> list[CitedCommand]:
    if not any(runner in text for runner in _RUNNERS):
        return []
    return [
        CitedCommand(match.start(), match[0], command)
        for match in _CITED.finditer(text)
        if (command := _command(text, match))
    ]


def _command(text: str, match: re.Match[str]) -> str | None:
    runner, name, start = match["runner"], match["name"], match.start()
    before = text[max(start - 20, 0) : start]
    if re.search(r"[\w-]\Z", before, re.ASCII):
        return None
    if manager := match["manager"]:
        is_short_form = manager in ("pnpm", "yarn") and name not in _OWN_COMMANDS
        is_script = match["run"] or is_short_form or (manager == "npm" and name == "test")
        return f"script {name}" if is_script else None
    # "make changes" and "just test it" are English.
    is_code = text.count("`", 0, start) % 2 == 1
    return f"{runner} {name}" if is_code or _INTRODUCED.search(before) else None


def is_manifest(path: str) -> bool:
    """Whether a file defines commands."""
    return path.endswith(_MANIFEST_ENDINGS)


def defined_in(path: str, text: str) -> set[str]:
    """The commands in a manifest. One that cannot be parsed gives the pattern `script %`."""
    kind = next(kind for ending, kind in _MANIFESTS.items() if path.endswith(ending))
    if kind == "script":
        names = _scripts(text)
    elif kind == "make":
        names = _targets(text)
    else:
        names = (alias or recipe for alias, recipe in _JUST_RECIPE.findall(text))
    return {f"{kind} {name}" for name in names}


def is_among(command: str, defined: set[str]) -> bool:
    """Whether a command is defined, by name or by a pattern such as `make test-%`."""
    patterns = (pattern.partition("%") for pattern in defined if "%" in pattern)
    return command in defined or any(
        command.startswith(head) and command.endswith(tail) for head, _, tail in patterns
    )


def _scripts(text: str) -> Iterator[str]:
    try:
        yield from json.loads(text.removeprefix("\ufeff")).get("scripts") or ()
    except (ValueError, AttributeError, TypeError, RecursionError):
        yield "%"


def _targets(text: str) -> Iterator[str]:
    """A name after `.PHONY:` alone is no target, unless some rule's name is computed."""
    names = " ".join(_MAKE_RULE.findall(text.replace("\\\n", " "))).split()
    yield from names
    if any("$" in name for name in names):
        yield from " ".join(re.findall(r"^\.PHONY *:(.*)", text, re.MULTILINE)).split()
