"""Which `[projects."…"]` tables of config.toml apply. A table follows its project."""

import os
from collections.abc import Mapping
from typing import Any

from hme_ls.engine.stores.identity.identity import Identity
from hme_ls.settings import ProjectTable, comparable
from hme_ls.text.names import digest


def tables_for(
    identity: Identity, tables: tuple[ProjectTable, ...]
) -> tuple[list[Mapping[str, Any]], list[str]]:
    """The values that apply, later ones overriding, and a notice for each table that does not."""
    if not tables:
        return [], []
    project, values, notices = identity.project, list[Mapping[str, Any]](), []
    main = comparable(project.main_root)
    moved_from = identity.moved_from and comparable(identity.moved_from)
    for table in sorted(tables, key=lambda table: table.folder == main):
        name, text = digest(table.name), digest(repr(table.values))
        owners = [other for other in identity.others.values() if name in other.tables]
        is_anothers = any(owner.tables[name] == text for owner in owners)
        is_for_this_path = table.folder == main or (table.folder == moved_from and not owners)
        if is_for_this_path and is_anothers:
            notices.append(
                f"The settings for {table.name} were for an earlier project there. Rename their "
                "table to where that project is now, or change a value to apply them here."
            )
            # Whoever switched memory off in a folder must not find it on.
            values.append({"enabled": False} if table.values.get("enabled") is False else {})
        elif is_for_this_path:
            for owner in owners:
                del owner.tables[name]
            if os.path.isdir(project.root):
                identity.record.tables[name] = text
            values.append(table.values)
        elif record := next((own for own in identity.own if name in own.tables), None):
            if not os.path.isdir(table.folder):
                record.tables[name] = text
            values.append(table.values)
    for folder in map(comparable, reversed(project.folders)):
        values += [table.values for table in tables if table.folder == folder != main]
    return values, notices
