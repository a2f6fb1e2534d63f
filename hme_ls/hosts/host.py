"""What every host can do: be found, be connected to hme-ls, and be left as it was."""

import os
import shutil
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, ClassVar

from hme_ls.api.shapes import Shape, doc
from hme_ls.errors import InvalidParams, Refusal


class HostState(Shape, kw_only=True):
    name: Annotated[str, doc("As in `hme-ls install NAME`.")]
    title: str
    found: Annotated[bool, doc("The user has this agent.")]
    installed: Annotated[bool | None, doc("Null if its settings cannot be read.")]
    folder: Annotated[str, doc("Where its settings are.")]
    problems: Annotated[list[str], doc("Why memory would not work there, each with what to do.")]


class Host(ABC):
    """One agent program, as a user with this home folder and these variables has it."""

    name: ClassVar[str]
    """Its module here, and its own command."""
    title: ClassVar[str]

    def __init__(self, home: str, environment: Mapping[str, str]) -> None:
        self.home, self.environment = home, environment

    @property
    @abstractmethod
    def folder(self) -> str:
        """Where it keeps the user's settings."""

    @abstractmethod
    def install(self) -> list[str]:
        """Connect it to this installation, and return lines to print. It can be repeated."""

    @abstractmethod
    def uninstall(self) -> list[str]:
        """Reverse `install`, and return lines to print."""

    @abstractmethod
    def inspect(self) -> tuple[bool, list[str]]:
        """Whether it is installed, and its problems. Refuses settings that cannot be read."""

    def program(self) -> str | None:
        """The host's command on this process's PATH. The daemon's PATH is not the user's."""
        return shutil.which(self.name)

    def version_problems(self) -> list[str]:
        """What is wrong with the version of `program`."""
        return []

    def state(self) -> HostState:
        installed: bool | None
        try:
            installed, problems = self.inspect()
        except Refusal as refusal:
            installed, problems = None, [str(refusal)]
        return HostState(
            name=self.name,
            title=self.title,
            found=os.path.isdir(self.folder),
            installed=installed,
            folder=self.folder,
            problems=problems,
        )


def executable() -> Path:
    """This installation's own command, whatever PATH holds."""
    from importlib import metadata  # Slow to load, and the daemon has no use for it.

    for distribution in metadata.distributions(name="hme-ls"):
        for file in distribution.files or ():
            if file.name in ("hme-ls", "hme-ls.exe"):
                return Path(os.path.abspath(str(file.locate())))
    raise InvalidParams("The `hme-ls` command is not installed. Install the package with pip.")
