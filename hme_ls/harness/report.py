"""The text of the `/memory` command, which the person sees and the model does not."""

from typing import get_args

from hme_ls.api import Client, status, upkeep
from hme_ls.api.shapes import Params, Shape
from hme_ls.api.table import method
from hme_ls.engine import checks
from hme_ls.harness import replies

_MOST_PROBLEMS = 15
_HOLDS = {"hme": "facts", "notes": "notes", "layered": "notes"}
_LEVELS = get_args(checks.Level)


class Text(Shape, kw_only=True):
    text: str


@method("harness/report", repeatable=True)
def report(client: Client, params: Params) -> Text:
    """Status, room left and problems, for a person."""
    server, workspace = status.status(client, params), client.workspace(params)
    if not server.settings.enabled:
        return Text(text="Memory is off here. Set `enabled = true` in ~/.hme-ls/config.toml.")
    mode = " (read-only)" * server.settings.read_only
    stores = [
        replies.lines(
            f"- {store.scope.title()} {_HOLDS[store.dialect]}: {store.root}",
            *(f"  {replies.room(gauge)}" for gauge in store.gauges if store.exists),
            "" if store.exists else "  Nothing yet.",
        )
        for store in server.stores
    ]
    problems = sorted(checks.check(workspace), key=lambda problem: _LEVELS.index(problem.level))
    verdict = f"{replies.count(len(problems), 'problem')}; `hme-ls check` lists them too:"
    paragraphs = [
        f"hme-ls {server.version}{mode}: {replies.totals(upkeep.stats(client, params))}",
        replies.lines(*stores),
        replies.lines(verdict, *replies.problems(problems, _MOST_PROBLEMS))
        if problems
        else "No problems.",
    ]
    return Text(text="\n\n".join(paragraphs))
