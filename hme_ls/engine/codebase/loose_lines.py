"""The lines of a core or an index that are no entry, such as headings, cite files too.

A model is shown them in every conversation. Each is checked as if it were a fact.
"""

import re

from hme_ls.dialects.contents import Contents, remembered
from hme_ls.model import Entry
from hme_ls.text.lines import count_lines
from hme_ls.text.names import digest

_MAY_CITE = re.compile(r"[./\\]\w|\w/|(?:npm|yarn|bun|make|just) ")


def file_of(contents: Contents) -> str | None:
    """The store's core, or its index if that is kept by hand."""
    if contents.holds_facts:
        return contents.place.core
    return None if contents.index_is_generated else contents.index


def with_entries(contents: Contents, path: str) -> list[Entry]:
    """All in a file that can cite something, in order."""
    entries = contents.by_file.get(path, [])
    if path != file_of(contents):
        return entries
    return sorted([*entries, *as_facts(contents)], key=lambda entry: entry.line)


@remembered
def as_facts(contents: Contents) -> list[Entry]:
    if (path := file_of(contents)) is None:
        return []
    in_facts = {
        number
        for fact in contents.by_file.get(path, ())
        for number in range(fact.line, fact.line + count_lines(fact.source))
    }
    return [
        Entry(
            id=f"{contents.tag}-line-{digest(line)}",
            tier="note",
            text="",
            source=line,
            path=path,
            line=number,
        )
        for number, line in enumerate(contents.document(path).lines)
        # A pointer's own link, which ends at the first `)`, is no citation.
        if _MAY_CITE.search(line, line.find(".md)") + 1) and number not in in_facts
        if not line.lstrip().startswith("<!--")
    ]
