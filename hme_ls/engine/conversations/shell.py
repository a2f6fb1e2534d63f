"""Reading a shell's command line well enough to say what it runs. Nothing is ever run."""

import os
import re
from typing import NamedTuple

_LONGEST = 8000
_HERE_DOCUMENT = re.compile(
    r"""<<-? ?['"]?(?P<end>\w+)['"]?(?P<rest>.*)\n(?s:.*?)(?:^\s*(?P=end)$|\Z)""", re.MULTILINE
)
_WORD = re.compile(r"""&&|\|\||[;|]|(?:"[^"]*"|'[^']*'|[^\s;|&()]|(?<=>)&|&(?=>))+""")
_SEPARATORS = {"&&", "||", ";", "|"}
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_REDIRECTION = re.compile(r"[\d&]?>>?(?P<target>.*)")
_WRAPPERS = {"sudo", "env", "time", "timeout", "nohup", "exec", "command", "npx", "uvx", "bunx"}
_RUNNERS = re.compile(
    r"(?:uv|poetry|pipenv|pdm|hatch) run|(?:bundle|pnpm|npm) exec|python[\d.]* -m"
)
_PREPARATIONS = {
    *("cd", "pushd", "export", "unset", "set", "source", ".", "nvm", "conda", "ulimit"),
    "",  # Variables with no program after them.
}
_FILE_READERS = {"cat", "head", "tail", "sed", "nl", "less", "bat", "Get-Content"}
_LOOKING = _FILE_READERS | {
    *("ls", "tree", "find", "fd", "stat", "file", "wc", "du", "df", "pwd", "which", "type"),
    *("grep", "egrep", "fgrep", "rg", "diff", "cmp", "test", "[", "[[", "awk", "jq", "sort"),
    *("ps", "pgrep", "lsof", "printenv", "echo", "printf", "sleep", "true", "false", "exit"),
}
_LOOKING_WORDS = {"status", "diff", "log", "logs", "show", "ps", "ls", "list", "info", "why"}
_LOOKING_FLAGS = {"--help", "-help", "--version", "-version", "--dry-run", "--collect-only"}
_INTERPRETER = re.compile(r"python[\d.]*|node|deno|bun|tsx|ruby|perl|php|(?:ba|z)?sh|pwsh")
_INLINE_CODE = re.compile(r"-[cepr]?$|--eval$|eval$|<<")
_SCRATCH_FILE = re.compile(r"(?i)(?:^|[\\/])(?:te?mp|scratch)[\\/_.]")


class Command(NamedTuple):
    """One program with its arguments, found behind any variables and wrappers."""

    program: str
    arguments: tuple[str, ...]
    words: tuple[str, ...]
    """All that was typed, but for quotes and redirections."""

    @property
    def operands(self) -> list[str]:
        """The arguments that are no flags: subcommands, targets and files."""
        return [word for word in self.arguments if not word.startswith("-")]

    @property
    def only_looks(self) -> bool:
        """Whether it changes nothing, like `ls` and `git status`. Its failure is an answer."""
        if self.program == "sed" and any(word.startswith("-i") for word in self.arguments):
            return False
        return (
            self.program in _LOOKING
            or not _LOOKING_WORDS.isdisjoint(self.operands[:2])
            or not _LOOKING_FLAGS.isdisjoint(self.arguments)
        )

    @property
    def script(self) -> str:
        """The name of the file that is run: `x.py` for both `python tools/x.py` and `./x.py`."""
        is_interpreted = _INTERPRETER.fullmatch(self.program) and self.operands
        return os.path.basename(self.operands[0]) if is_interpreted else self.program

    @property
    def is_throwaway(self) -> bool:
        """Whether it runs code that was written for the occasion, like `node -e` or `/tmp/x.py`."""
        return bool(_INTERPRETER.fullmatch(self.program)) and (
            any(map(_INLINE_CODE.match, self.arguments[:2]))
            or any(map(is_scratch_file, self.operands[:1]))
        )


def is_scratch_file(path: str) -> bool:
    return bool(_SCRATCH_FILE.search(path))


def plain(line: str) -> str:
    """The start of a command line, on one line, without the text of its here-documents."""
    line = _HERE_DOCUMENT.sub(r"<<\g<rest>", line[:_LONGEST]).replace("\\\n", " ")
    return "; ".join(line.strip().splitlines())


def commands(line: str) -> list[Command]:
    """Such as `cd api` and `pytest -q`, for `cd api && CI=1 uv run pytest -q 2>&1`."""
    groups: list[list[str]] = [[]]
    tokens = iter(_WORD.findall(plain(line)))
    for token in tokens:
        if token in _SEPARATORS:
            groups.append([])
        elif not (redirection := _REDIRECTION.match(token)):
            groups[-1].append(token.strip("\"'"))
        elif not redirection["target"]:
            next(tokens, None)
    return [_command(group) for group in groups if group]


def jobs(line: str) -> list[Command]:
    """The commands that do something, as opposed to preparing for it or looking at it."""
    return [c for c in commands(line) if c.program not in _PREPARATIONS and not c.only_looks]


def hides_status(line: str) -> bool:
    """Whether the exit status is not that of the job, as in `make | tail` or `make || true`."""
    return bool(jobs(line)) and commands(line)[-1].only_looks


def files_read(line: str) -> list[str]:
    """What a line may have shown: `web/a.py` for `cd web && sed -n 1,80p a.py`, among others."""
    folder, files = "", []
    for command in commands(line):
        if command.program == "cd":
            folder = os.path.join(folder, *command.operands[:1])
        elif command.program in _FILE_READERS:
            files += [os.path.join(folder, operand) for operand in command.operands]
    return files


def _command(words: list[str]) -> Command:
    rest = words
    while rest:
        first = os.path.basename(rest[0])
        if _RUNNERS.fullmatch(" ".join([first, *rest[1:2]])):
            rest = rest[2:]
        elif first in _WRAPPERS or first[:1] in "-0123456789" or _ASSIGNMENT.match(rest[0]):
            rest = rest[1:]
        else:
            return Command(first, tuple(rest[1:]), tuple(words))
    return Command("", (), tuple(words))
