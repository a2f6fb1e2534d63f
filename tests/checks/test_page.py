"""docs/diagnostics.md follows the checks. `python -m tests.checks.test_page` rewrites its table."""

import re
from pathlib import Path

from hme_ls.engine.checks import KINDS

PAGE = Path(__file__).parents[2] / "docs" / "diagnostics.md"
TABLE = re.compile(r"^\| Code \|.*?\n(?=\n)", re.MULTILINE | re.DOTALL)


def table():
    lines = ["| Code | Level | What is wrong | Fix |", "|---|---|---|---|"]
    for kind in KINDS.values():
        fix = "some automatic" if kind.is_repairable else "quick fix" if kind.fixes else "by hand"
        lines.append(f"| [`{kind.code}`](#{kind.code}) | {kind.level} | {kind.summary} | {fix} |")
    return "\n".join(lines) + "\n"


def test_the_table_is_current():
    found = TABLE.search(PAGE.read_text(encoding="utf-8"))
    assert found[0] == table(), "run python -m tests.checks.test_page"


def test_each_code_has_a_section():
    assert re.findall(r"^## (\S+)", PAGE.read_text(encoding="utf-8"), re.MULTILINE) == list(KINDS)


if __name__ == "__main__":
    PAGE.write_bytes(TABLE.sub(table(), PAGE.read_text(encoding="utf-8")).encode())
