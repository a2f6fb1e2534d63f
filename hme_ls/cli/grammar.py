"""Declaring a command once, for parsing and for help."""

import argparse
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NoReturn

from hme_ls import __version__
from hme_ls.cli.invocation import Invocation, Misuse

Argument = tuple[tuple[str, ...], dict[str, Any]]
Run = Callable[[Invocation], int | None]

_ABOUT = "Long-term memory for coding agents, kept in plain Markdown."
_EXAMPLES = ['add "Tests run with pytest -q"', "recall how do we test", "-C ~/code/app status"]


def argument(*names: str, **settings: Any) -> Argument:
    return names, settings


def flag(*names: str, help: str) -> Argument:
    return argument(*names, action="store_true", help=help)


def at_least(least: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise argparse.ArgumentTypeError(f"give a whole number from {least}")
        return int(text)

    return number


JSON = flag("--json", help="print the result as JSON")
SCOPE = [
    argument(
        "-g",
        "--global",
        dest="scope",
        action="store_const",
        const="global",
        help="only global memory",
    ),
    argument(
        "-p",
        "--project",
        dest="scope",
        action="store_const",
        const="project",
        help="only this project's memory",
    ),
]
ENTRY = argument(
    "entry", metavar="ENTRY", help="a note's name or path, part of a fact's text, or an id"
)
CATEGORY = argument(
    "--category", choices=["facts", "preferences", "methods", "lessons"], help="in the archive"
)


class Command:
    def __init__(
        self, name: str, run: Run, arguments: Sequence[Argument], examples: Sequence[str]
    ) -> None:
        self.name, self.run, self.arguments, self.examples = name, run, arguments, examples
        self.description = (run.__doc__ or "").replace("\n    ", "\n").strip()
        self.summary = self.description.partition("\n")[0].removesuffix(".")


class Commands(list[Command]):
    """One section of the help. `@commands(name, *arguments)` adds one, with its docstring."""

    def __call__(
        self, name: str, *arguments: Argument, examples: Sequence[str] = ("",)
    ) -> Callable[[Run], Run]:
        def register(run: Run) -> Run:
            self.append(Command(name, run, arguments, [f"{name} {e}".strip() for e in examples]))
            return run

        return register


def parse(
    arguments: list[str], sections: Mapping[str, Sequence[Command]]
) -> tuple[Command, argparse.Namespace]:
    """Builds the parser of the chosen command only. Raises Misuse."""
    commands = {command.name: command for section in sections.values() for command in section}
    main = _Parser("hme-ls", _overview(sections), _EXAMPLES, "%(prog)s [-C DIR] COMMAND ...")
    main.add_argument("--version", action="version", version=f"hme-ls {__version__}")
    main.add_argument("--json", action="store_true", help="print a command's result as JSON")
    main.add_argument("words", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    options = main.parse_args(arguments, argparse.Namespace(folder=""))
    name, *rest = options.words or ["help"]
    if name == "help":
        if not rest:
            main.print_help()
            main.exit()
        name, rest = rest[0], ["--help"]
    if name not in commands:
        import difflib

        guess = "".join(
            f" Did you mean `{n}`?" for n in difflib.get_close_matches(name, commands, 1)
        )
        raise Misuse(f"`{name}` is not a command.{guess} See `hme-ls --help`.")
    command = commands[name]
    parser = _Parser(f"hme-ls {name}", command.description, command.examples)
    for names, settings in command.arguments:
        parser.add_argument(*names, **settings)
    options, extra = parser.parse_known_args(rest, options)
    if extra:
        is_option = extra[0].startswith("-")
        advice = "is not an option here" if is_option else "is one too many; put text in quotes"
        parser.error(f"`{extra[0]}` {advice}")
    return command, options


class _Parser(argparse.ArgumentParser):
    def __init__(
        self, prog: str, description: str, examples: Sequence[str], usage: str | None = None
    ) -> None:
        super().__init__(
            prog,
            usage,
            description,
            epilog="\n  hme-ls ".join(["examples:", *examples]),
            # Left to find the width itself, it loads shutil and three compressors on every run.
            formatter_class=lambda prog: argparse.RawDescriptionHelpFormatter(prog, width=80),
            allow_abbrev=False,
        )
        self.add_argument("-C", dest="folder", metavar="DIR", help="run as if started in DIR")

    def error(self, message: str) -> NoReturn:
        raise Misuse(f"{message}. See `{self.prog} --help`.")


def _overview(sections: Mapping[str, Sequence[Command]]) -> str:
    lines = [_ABOUT]
    for title, commands in sections.items():
        lines += ["", f"{title.lower()}:", *(f"  {c.name:<11}{c.summary}" for c in commands)]
    return "\n".join(lines)
