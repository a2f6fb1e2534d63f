"""Applying the fixes that need no judgement."""

from collections.abc import Sequence
from dataclasses import replace

from hme_ls.engine.changes.transaction import Transaction, transact
from hme_ls.engine.checks.checker import Checker, fixes
from hme_ls.engine.checks.problem import Problem
from hme_ls.engine.stores.workspace import Workspace


def repair(workspace: Workspace, problems: Sequence[Problem]) -> list[Problem]:
    """Apply each certain fix in the files that have `problems`, as one commit.

    Returns the problems that were fixed.
    """
    wanted = {(problem.path, problem.code) for problem in problems if problem.kind.is_repairable}

    def plan(transaction: Transaction) -> list[Problem]:
        fixed: list[Problem] = []
        checker = Checker()
        for path, code in sorted(wanted):
            found = checker.check(_as_planned(transaction), path)
            # From the end, so that a fix does not move the problems that are still to come.
            fixed += [p for p in reversed(found) if p.code == code and _apply(transaction, p)]
        return sorted(fixed, key=lambda problem: problem.position)

    return transact(workspace, plan) if wanted else []


def _as_planned(transaction: Transaction) -> Workspace:
    """The workspace with a copy of each draft, since the draft itself goes on changing."""
    workspace, mounts = transaction.workspace, dict(transaction.workspace.mounts)
    for tag, draft in transaction.drafts.items():
        mounts[tag] = mounts[tag]._replace(contents=draft.draft(workspace.now))
    return replace(workspace, mounts=mounts)


def _apply(transaction: Transaction, problem: Problem) -> bool:
    mount = transaction.workspace.owner(problem.path)
    fix = next((fix for fix in fixes(_as_planned(transaction), problem) if fix.is_certain), None)
    if fix is None or mount is None:
        return False
    for path, text in fix.texts.items():
        transaction.draft(mount).put(path, text)
    return True
