"""The text of the `/memory` command, which the person sees and the model does not."""

from datetime import datetime
from typing import Annotated, get_args

from hme_ls import __version__
from hme_ls.api import Client, upkeep
from hme_ls.api.shapes import Params, Shape, doc
from hme_ls.api.table import method
from hme_ls.engine import checks
from hme_ls.engine.conversations import records
from hme_ls.engine.retrieval import recall
from hme_ls.engine.stores.workspace import Mount, Workspace, gauges
from hme_ls.harness import previews, replies

_MOST_PROBLEMS = 15
_MOST_HITS = 8
_EXCERPT_LENGTH = 300
_LEVELS = get_args(checks.Level)
_CAUSES = {"prompt": "the prompt", "failure": "the failure of", "path": "the file"}


class ReportParams(Params, kw_only=True):
    query: Annotated[str, doc("Search for this instead.")] = ""


class Text(Shape, kw_only=True):
    text: str


@method("harness/report", repeatable=True)
def report(client: Client, params: ReportParams) -> Text:
    """Status, room left, the last reminders and problems, for a person."""
    workspace = client.workspace(params)
    if not workspace.settings.enabled:
        return Text(text="Memory is off here. Set `enabled = true` in ~/.hme-ls/config.toml.")
    if params.query.strip():
        return Text(text=_search(workspace, params.query))
    mode = " (read-only)" if workspace.settings.read_only else ""
    text = replies.paragraphs(
        f"hme-ls {__version__}{mode}: {replies.totals(upkeep.stats(client, params))}",
        replies.lines(*(_store(workspace, mount) for mount in workspace)),
        _reminders(workspace),
        _problems(workspace),
    )
    return Text(text=text)


def _search(workspace: Workspace, query: str) -> str:
    matches = recall.recall(workspace, query, _MOST_HITS, recall.Filter()).matches
    shown = (
        previews.of_entry(workspace, match.entry, query, _EXCERPT_LENGTH, match.offset)
        for match in matches
    )
    return replies.paragraphs(*shown) or "Nothing matches. Other words may."


def _store(workspace: Workspace, mount: Mount) -> str:
    contents = mount.contents
    holds = "facts" if contents.holds_facts else "notes"
    rooms = [replies.room(gauge) for gauge in gauges(contents, workspace.settings)]
    details = rooms if contents.documents or contents.faults else ["Nothing yet."]
    return "\n  ".join([f"- {mount.place.scope.title()} {holds}: {mount.place.root}", *details])


def _reminders(workspace: Workspace) -> str:
    listed = []
    for reminded in records.last_reminders(workspace):
        when = f"{datetime.fromtimestamp(reminded.at).astimezone():%Y-%m-%d %H:%M}"
        listed.append(f'- {when}, for {_CAUSES[reminded.cause]} "{reminded.trigger}":')
        listed += (f"  {entry}" for entry in reminded.entries)
    return replies.lines("The last reminders:", *listed) if listed else ""


def _problems(workspace: Workspace) -> str:
    problems = sorted(checks.check(workspace), key=lambda problem: _LEVELS.index(problem.level))
    if not problems:
        return "No problems."
    heading = f"{replies.count(len(problems), 'problem')}; `hme-ls check` lists them too:"
    return replies.lines(heading, *replies.problems(problems, _MOST_PROBLEMS))
