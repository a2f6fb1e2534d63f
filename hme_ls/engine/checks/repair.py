"""Applying the fixes that need no judgement."""

from collections.abc import Sequence
from dataclasses import replace

from hme_ls.engine.changes.transaction import Transaction, transact
from hme_ls.engine.checks.checker import Checker, fixes
from hme_ls.engine.checks.problem import Problem
from hme_ls.engine.stores.workspace import Workspace

_REPAIRABLE = ("frontmatter", "dead-pointer", "unlisted-note")
"""In this order, since a new pointer quotes the description, and an old one may only be astray."""


def repair(workspace: Workspace, problems: Sequence[Problem]) -> list[Problem]:
    """Fix what can be fixed in the files that have `problems`, as one commit, and say what was."""

    def plan(transaction: Transaction) -> list[Problem]:
        fixed: list[Problem] = []
        checker = Checker()
        for code in _REPAIRABLE:
            for path in sorted({problem.path for problem in problems if problem.code == code}):
                found = checker.check(transaction.workspace, path)
                # From the end, so that a fix does not move the problems that are still to come.
                fixed += [p for p in reversed(found) if p.code == code and _apply(transaction, p)]
        for tag, draft in transaction.drafts.items():
            saved = transaction.workspace.mounts[tag].contents.entries
            for id in sorted(draft.touched & saved.keys() & draft.entries.keys()):
                if saved[id].source != draft.entries[id].source:
                    transaction.record("replace", [saved[id]], [draft.entries[id]])
        return sorted(fixed, key=lambda problem: problem[:3])

    is_needed = any(problem.code in _REPAIRABLE for problem in problems)
    return transact(workspace, plan) if is_needed else []


def _apply(transaction: Transaction, problem: Problem) -> bool:
    workspace, drafts = transaction.workspace, transaction.drafts
    mounts = {
        tag: mount._replace(contents=drafts.get(tag, mount.contents))
        for tag, mount in workspace.mounts.items()
    }
    offered = fixes(replace(workspace, mounts=mounts), problem)
    fix, mount = next((f for f in offered if f.is_certain), None), workspace.owner(problem.path)
    if fix is None or mount is None:
        return False
    for path, text in fix.texts.items():
        transaction.draft(mount).put(path, text)
    return True
