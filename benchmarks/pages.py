"""Putting results into the documentation, between marks that the pages hold."""

import re
from pathlib import Path

from benchmarks import report
from benchmarks.chart import chart

DOCS = Path(__file__).parent.parent / "docs"


def fill(page: str, **blocks: str) -> None:
    """Replace what stands between `<!-- NAME -->` and `<!-- /NAME -->`."""
    text = (DOCS / page).read_text(encoding="utf-8")
    for name, block in blocks.items():
        before, _, after = re.split(f"<!-- /?{name} -->", text)
        text = f"{before}<!-- {name} -->\n{block}\n<!-- /{name} -->{after}"
    (DOCS / page).write_text(text, encoding="utf-8", newline="\n")


def publish(run: report.Run) -> None:
    fill("performance.md", headlines=report.headlines(run))
    fill("timings.md", targets=report.targets(run), features=report.matrix(run))
    (DOCS / "images" / "performance.svg").write_text(chart(run), encoding="utf-8", newline="\n")
