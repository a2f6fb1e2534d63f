"""The tools that search, and how they show their hits."""

from itertools import islice
from typing import Annotated, Any

from hme_ls.api import reading
from hme_ls.api.shapes import doc, faults
from hme_ls.engine.conversations import digests, records
from hme_ls.engine.entries.heat import count_reads
from hme_ls.engine.retrieval import recall as searching
from hme_ls.engine.retrieval.relevance import Match
from hme_ls.engine.stores.workspace import Workspace
from hme_ls.harness import previews, replies
from hme_ls.harness.tools.arguments import Arguments, Unlisted
from hme_ls.harness.tools.toolbox import Call, Namespace, tool
from hme_ls.model import Category, Scope, Tier
from hme_ls.text.lines import one_line

_DEFAULT_HITS = 8
_MOST_HITS = 50
_MOST_WEAK_HITS = 3
_MOST_DIGESTS = 3
_BUDGET = 2000
"""Characters for the default number of hits. A higher limit gets more in proportion."""
_EXCERPT_LENGTH = 240


class RecallArguments(Arguments, kw_only=True):
    are_filters = True
    query: str
    limit: Unlisted[int] = _DEFAULT_HITS
    scope: Unlisted[Scope | None] = None
    tier: Unlisted[Tier | None] = None
    category: Unlisted[Category | None] = None


@tool()
def recall(call: Call, arguments: RecallArguments) -> str:
    """Search memory and past conversations."""
    return _search(call, arguments, scope=arguments.scope)


class SearchArguments(Arguments, kw_only=True):
    are_filters = True
    query: str
    tier: Tier | None = None
    category: Annotated[Category | None, doc("Of the archive.")] = None
    namespace: Namespace = ""
    all_namespaces: Annotated[bool, doc("Also search the other namespaces.")] = False
    all_projects: Annotated[bool, doc("Also search the user's other projects.")] = False
    include_archived: Annotated[bool, doc("Default true.")] = True
    limit: Annotated[int, doc(f"Default {_DEFAULT_HITS}, at most {_MOST_HITS}.")] = _DEFAULT_HITS


@tool(deferred=True)
def memory_search(call: Call, arguments: SearchArguments) -> str:
    """Like recall, with more choices."""
    return _search(
        call,
        arguments,
        namespace=arguments.namespace,
        all_namespaces=arguments.all_namespaces,
        all_projects=arguments.all_projects,
        include_archived=arguments.include_archived,
    )


def _search(call: Call, arguments: RecallArguments | SearchArguments, **filters: Any) -> str:
    query, limit = arguments.query, min(arguments.limit, _MOST_HITS)
    params = call.params(
        reading.RecallParams,
        query=query,
        limit=limit if limit > 0 else _DEFAULT_HITS,
        tier=arguments.tier,
        category=arguments.category,
        **filters,
    )
    workspace, wanted = params.select(call.client)
    matches = searching.recall(workspace, query, params.limit, wanted).matches
    conversations: list[str] = []
    if digests.are_asked_for(query):
        conversations += map(previews.of_digest, islice(digests.earlier(workspace), _MOST_DIGESTS))
        matches = [match for match in matches if match.strong or not conversations]
    if conversations or any(match.strong for match in matches):
        opening = f"Best first. {replies.DATA}"
    elif matches := matches[:_MOST_WEAK_HITS]:
        opening = f"No strong match. The nearest follow. {replies.DATA}"
    else:
        opening = "Nothing matches. Other words may."
    unreadable = replies.unreadable(faults(workspace.known_faults()))
    said = replies.lines(*unreadable, opening, *conversations)
    budget = _BUDGET * max(params.limit, _DEFAULT_HITS) // _DEFAULT_HITS
    hits = _fitting(call, workspace, matches, query, budget - len(said))
    shown = matches[: len(hits)]
    count_reads(workspace, [match.entry for match in shown if match.strong])
    records.note_seen(workspace, [m.entry for m in shown if m.strong or m.entry.name is None])
    return replies.lines(said, *hits)


def _fitting(
    call: Call, workspace: Workspace, matches: list[Match], query: str, room: int
) -> list[str]:
    """The texts of the first matches that fit in `room` characters, and always of one."""
    hits: list[str] = []
    for number, match in enumerate(matches, 1):
        entry, strength = match.entry, "Strong" if match.strong else "Weak"
        preview = previews.of_entry(workspace, entry, query, _EXCERPT_LENGTH, match.offset)
        is_ours = call.workspace.owner(entry.path) is not None
        elsewhere = "" if is_ours else f"It is not this project's, but in {one_line(entry.path)}."
        hit = replies.lines(f"{number}. {strength}: {preview}", elsewhere)
        room -= len(hit) + 1
        if room < 0 and hits:
            break
        hits.append(hit)
    return hits
