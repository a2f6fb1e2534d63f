"""Recent conversations."""

from itertools import islice
from typing import Annotated

from hme_ls.api.lifecycle import Change
from hme_ls.api.service import Client
from hme_ls.api.shapes import Params, Shape, doc
from hme_ls.api.table import method
from hme_ls.engine.conversations import digests, records
from hme_ls.engine.entries import timeline
from hme_ls.text.times import to_iso


class Digest(Shape, kw_only=True):
    session: str
    at: Annotated[str, doc("When its last turn ended.")]
    branch: str
    prompt: Annotated[str, doc("The start of its first prompt.")]
    outcome: Annotated[str, doc("The end of its last answer, or the host's own summary.")]
    files: Annotated[list[str], doc("Those that it changed, relative to the workspace.")]

    @classmethod
    def of(cls, digest: digests.Digest) -> "Digest":
        return cls(
            session=digest.session,
            at=to_iso(digest.at),
            branch=digest.branch,
            prompt=digest.prompt,
            outcome=digest.outcome,
            files=digest.files,
        )


class Reminded(Shape, kw_only=True):
    at: str
    session: str
    cause: records.Cause
    trigger: Annotated[str, doc("The start of the prompt or of the failed command, or the path.")]
    entries: Annotated[tuple[str, ...], doc("A note's name, or the start of a fact.")]

    @classmethod
    def of(cls, reminded: records.Reminded) -> "Reminded":
        return cls(
            at=to_iso(reminded.at),
            session=reminded.session,
            cause=reminded.cause,
            trigger=reminded.trigger,
            entries=reminded.entries,
        )


class RecentParams(Params, kw_only=True):
    limit: Annotated[int, doc("The most of each kind.", ge=1)] = 10


class RecentResult(Shape, kw_only=True):
    conversations: list[Digest]
    changes: list[Change]
    reminders: list[Reminded]


@method("memory/recent", repeatable=True, limit=5)
def recent(client: Client, params: RecentParams) -> RecentResult:
    """The project's latest conversations, changes to memory and reminders, each newest first."""
    workspace, limit = client.workspace(params), params.limit
    return RecentResult(
        conversations=list(map(Digest.of, islice(digests.recent(workspace), limit))),
        changes=list(map(Change.of, timeline.log(workspace, limit))),
        reminders=list(map(Reminded.of, records.last_reminders(workspace, limit))),
    )
