"""Checking memory for problems."""

import os
from typing import Annotated

from hme_ls.api.service import Client
from hme_ls.api.shapes import Params, Shape, doc
from hme_ls.api.table import method
from hme_ls.engine import checks
from hme_ls.errors import InvalidParams


class CheckParams(Params, kw_only=True):
    paths: Annotated[list[str] | None, doc("Only these files, by absolute path.")] = None
    folder: Annotated[
        str | None,
        doc("Also this folder if it has an index with pointers, and each `memory` folder in it."),
    ] = None
    fix: Annotated[bool, doc("Apply the fixes that need no judgement.")] = False


class Problem(Shape, kw_only=True):
    code: Annotated[str, doc("See docs/diagnostics.md.")]
    level: checks.Level
    path: str
    line: Annotated[int, doc("Counted from 0.")]
    column: Annotated[int, doc("In code points, counted from 0.")]
    end_line: int
    end_column: int
    message: str

    @classmethod
    def of(cls, problem: checks.Problem) -> "Problem":
        return cls(
            code=problem.code,
            level=problem.level,
            path=problem.path,
            message=problem.message,
            **problem.span._asdict(),
        )


class CheckResult(Shape, kw_only=True):
    problems: Annotated[list[Problem], doc("By file and position; with `fix`, those that remain.")]
    fixed: list[Problem]


@method("memory/check", repeatable=True)
def check(client: Client, params: CheckParams) -> CheckResult:
    """The problems in the saved files: the same ones that an editor shows.

    It waits until the history of git has been read, which `stale-path` needs.
    """
    paths = params.paths and [_absolute("paths", path) for path in params.paths]
    folder = params.folder and _absolute("folder", params.folder)
    if folder and not os.path.isdir(folder):
        raise InvalidParams(f"`folder` is not a folder: {folder}.")
    workspace = client.workspace(params).refreshed(*paths or ())
    problems, fixed = checks.run(workspace, paths, folder, fix=params.fix)
    return CheckResult(problems=list(map(Problem.of, problems)), fixed=list(map(Problem.of, fixed)))


def _absolute(field: str, path: str) -> str:
    if not os.path.isabs(path) or "\0" in path:
        raise InvalidParams(f"`{field}` takes only absolute paths.")
    return os.path.normpath(path)
