"""Every check. A new one is a module that defines `CHECK`, and a line here."""

from hme_ls.engine.checks import (
    dead_pointers,
    faults,
    hazards,
    near_duplicates,
    note_frontmatter,
    size,
    stale_paths,
    unlisted_notes,
    volatile,
    wiki_links,
)

CHECKS = (
    wiki_links.CHECK,
    dead_pointers.CHECK,
    unlisted_notes.CHECK,
    stale_paths.CHECK,
    size.CHECK,
    note_frontmatter.CHECK,
    near_duplicates.CHECK,
    volatile.CHECK,
    hazards.CHECK,
)

KINDS = {kind.code: kind for check in CHECKS for kind in check.kinds} | {
    kind.code: kind for kind in faults.KINDS
}
