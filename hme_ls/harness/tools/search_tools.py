"""The tools that search, and how they show their hits."""

from itertools import islice
from typing import Annotated, Any

from hme_ls.api import reading
from hme_ls.api.shapes import doc
from hme_ls.engine.conversations import digests, records
from hme_ls.engine.entries.heat import count_reads
from hme_ls.engine.stores.workspace import Workspace
from hme_ls.harness import previews, replies
from hme_ls.harness.tools.arguments import Arguments, Unlisted
from hme_ls.harness.tools.toolbox import Call, Namespace, tool
from hme_ls.model import Category, Entry, Scope, Tier
from hme_ls.text.lines import one_line

_DEFAULT_HITS = 8
_MOST_HITS = 50
_MOST_WEAK_HITS = 3
_MOST_DIGESTS = 3
_BUDGET = 2000
"""Characters for the default number of hits. A higher limit gets more in proportion."""
_EXCERPT_LENGTH = 240


class RecallArguments(Arguments, kw_only=True):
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
    query: str
    tier: Tier | None = None
    category: Annotated[Category | None, doc("Of the archive.")] = None
    namespace: Namespace = ""
    all_namespaces: Annotated[bool, doc("Also search other projects' namespaces.")] = False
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
        peek=True,  # Only the hits that are shown count as read.
        **filters,
    )
    result = reading.search(call.client, params)
    workspace, _ = params.select(call.client)
    earlier = digests.earlier(workspace) if digests.are_asked_for(query) else iter(())
    conversations = list(map(previews.of_digest, islice(earlier, _MOST_DIGESTS)))
    hits = result.hits
    if any(hit.strong for hit in hits) or conversations:
        opening = f"Best first. {replies.DATA}"
        hits = [hit for hit in hits if hit.strong or not conversations]
    elif hits := hits[:_MOST_WEAK_HITS]:
        opening = f"No strong match. The nearest follow. {replies.DATA}"
    else:
        opening = "Nothing matches. Other words may."
    said = replies.lines(*replies.unreadable(result.unreadable), opening, *conversations)
    budget = _BUDGET * max(params.limit, _DEFAULT_HITS) // _DEFAULT_HITS
    shown = _fitting(call, workspace, hits, query, budget - len(said))
    count_reads(workspace, shown)
    records.note_seen(call.workspace, shown)
    return replies.lines(said, *shown.values())


def _fitting(
    call: Call, workspace: Workspace, hits: list[reading.Hit], query: str, room: int
) -> dict[Entry, str]:
    """The first hits that fit in `room` characters, and always one, each with its text."""
    shown: dict[Entry, str] = {}
    for hit in hits:
        if (entry := workspace.get(hit.id)) is None:
            continue
        strength = "Strong" if hit.strong else "Weak"
        is_ours = call.workspace.owner(entry.path) is not None
        text = replies.lines(
            f"{len(shown) + 1}. {strength}: "
            + previews.of_entry(workspace, entry, query, _EXCERPT_LENGTH),
            "" if is_ours else f"It is not this project's, but in {one_line(entry.path)}.",
        )
        room -= len(text) + 1
        if room < 0 and shown:
            break
        shown[entry] = text
    return shown
