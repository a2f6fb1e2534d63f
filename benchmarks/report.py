"""A run as Markdown tables."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

import msgspec

from benchmarks.figures import Cell, Figure, Gap, Result

T = TypeVar("T")

_HEADER = ["Work", "hme-ls", "Compared with", "Ratio", "Target", "Result"]
_HEADLINES = (
    "Recall by key words, 10,000",
    "Durable",
    "Edit to diagnostic",
    "First edit",
    "Cold",
    "Added to a",
    "First recall by meaning",
)
"""How the names of those figures start."""


class Run(msgspec.Struct):
    machine: str
    seed: str
    results: list[Result]

    def of(self, kind: type[T]) -> list[T]:
        return [result for result in self.results if isinstance(result, kind)]


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 10 else f"{value:.2f}"


def cells(figure: Figure) -> list[str]:
    peer = f"{figure.peer}: {number(figure.peer_value)} {figure.unit}"
    times, bound = f"{number(figure.ratio)}×", f"{figure.bound:,g}"
    better = "faster" if figure.unit == "ms" else "smaller"
    comparison = {
        "faster": [peer, f"{times} {better}", f"{bound}× {better}".removeprefix("1× ")],
        "within": [peer, times, f"within {bound}×"],
        "under": ["", "", f"under {bound} {figure.unit}"],
    }[figure.rule]
    verdict = "met" if figure.is_met else "**missed**"
    return [figure.work, f"{number(figure.value)} {figure.unit}", *comparison, verdict]


def line(result: Result) -> str:
    """One result, for the terminal."""
    match result:
        case Figure():
            return " | ".join(filter(None, cells(result)))
        case Cell():
            place = f"{result.interface} | {result.store} | {result.feature}"
            return f"{place} | {number(result.milliseconds)} ms"
        case Gap():
            return (
                f"{result.work} | {'FAILED' if result.is_failure else 'skipped'}: {result.reason}"
            )


def table(header: Sequence[str], rows: Iterable[Sequence[str]], alignment: str) -> str:
    rules = [{"l": "---", "r": "--:"}[side] for side in alignment]
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, rules, *rows])


def headlines(run: Run) -> str:
    """The waits that people meet most, and every target that is missed."""
    chosen = [f for f in run.of(Figure) if not f.is_met or f.work.startswith(_HEADLINES)]
    return table(_HEADER, map(cells, chosen), "lrlrll")


def targets(run: Run) -> str:
    gaps = [f"\n\nNot measured: {gap.work} ({gap.reason})." for gap in run.of(Gap)]
    figures = run.of(Figure)
    met = sum(figure.is_met for figure in figures)
    about = f"{met} of {len(figures)} targets are met with seed {run.seed}, on {run.machine}."
    return f"{about}\n\n{table(_HEADER, map(cells, figures), 'lrlrll')}{''.join(gaps)}"


def matrix(run: Run) -> str:
    stores = list(dict.fromkeys(cell.store for cell in run.of(Cell)))
    interfaces: dict[str, dict[str, dict[str, str]]] = {}
    for cell in run.of(Cell):
        row = interfaces.setdefault(cell.interface, {}).setdefault(cell.feature, {})
        row[cell.store] = number(cell.milliseconds)
    return "\n\n".join(
        table(
            [interface, *stores],
            ([feature, *(row.get(store, "") for store in stores)] for feature, row in rows.items()),
            "l" + "r" * len(stores),
        )
        for interface, rows in interfaces.items()
    )
