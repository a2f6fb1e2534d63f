"""Writing for a person: colour, aligned columns and a spinner.

rich is loaded at first use, as standard error is often a terminal that is never written to.
"""

import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

from hme_ls.cli.output import Cell, Output, Span, spans

if TYPE_CHECKING:
    from rich.console import Console
    from rich.text import Text

_UNNOTICED_SECONDS = 0.3


class Terminal(Output):
    is_terminal = True

    @cached_property
    def _console(self) -> "Console":
        from rich.console import Console

        return Console(file=self._stream)

    def line(self, *parts: Span) -> None:
        # The terminal does the wrapping, so that a long path can still be copied or clicked.
        self._console.print(_styled(list(parts)), soft_wrap=True)

    def table(self, rows: Iterable[Sequence[Cell]], *, indent: int = 0, clip: bool = False) -> None:
        from rich.padding import Padding
        from rich.table import Table

        table = Table.grid(padding=(0, 2), expand=True)
        for row in rows:
            table.add_row(*map(_styled, row))
        for column in table.columns:
            column.no_wrap = True
        if table.columns:
            last = table.columns[-1]
            last.ratio, last.no_wrap, last.overflow = 1, clip, "ellipsis" if clip else "fold"
            self._console.print(Padding.indent(table, indent))

    @contextmanager
    def working(self, label: str) -> Iterator[None]:
        done = threading.Event()

        def spin() -> None:
            if not done.wait(_UNNOTICED_SECONDS):
                with self._console.status(_styled((label, "dim"))):
                    done.wait()

        spinner = threading.Thread(target=spin)
        spinner.start()
        try:
            yield
        finally:
            done.set()
            spinner.join()


def _styled(cell: Cell) -> "Text":
    """Never a plain string, in which rich would take `[red]` for markup."""
    from rich.text import Text

    return Text.assemble(*spans(cell))
