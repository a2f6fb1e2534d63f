"""The wording of a reminder, and the method that gives one."""

import time
from typing import Annotated, NamedTuple

from hme_ls.api import Client, reading
from hme_ls.api.shapes import Params, Shape, doc
from hme_ls.api.table import method
from hme_ls.engine.conversations import records
from hme_ls.engine.conversations.records import Cause, Record
from hme_ls.engine.entries import lookup
from hme_ls.engine.retrieval import relevance, reminders, snapshot
from hme_ls.engine.stores.workspace import Workspace
from hme_ls.harness import prompts, replies
from hme_ls.harness.reader import Reader
from hme_ls.text import credentials

LONGEST = 1000
_ABOUT: dict[Cause, str] = {"prompt": "this request", "failure": "this error", "path": "this file"}


class RemindParams(Params, kw_only=True):
    text: Annotated[str, doc("A prompt, a failed command followed by its output, or a path.")]
    cause: Cause = "prompt"
    peek: Annotated[bool, doc("Only show it: nothing counts as shown.")] = False


class Reminder(Shape, kw_only=True):
    hits: Annotated[list[reading.Hit], doc("At most three, best first.")]
    text: Annotated[str, doc("For the model: at most 1,000 characters, and empty for none.")]


@method("memory/remind", repeatable=True, session="s1", text="Deploy the new version")
def remind(client: Client, params: RemindParams) -> Reminder:
    """What memory has to say about a text, if anything. It does not count as a read.

    A `session` is not reminded of what it has been shown, has read or has written.
    """
    workspace = client.workspace(params)
    if params.peek or not params.session:
        record = records.read(workspace, params.session)
        return _compose(workspace, record, Reader(), params.text, params.cause).reminder
    with records.changing(workspace) as record:
        return give(workspace, record, Reader(), params.text, params.cause)


def give(workspace: Workspace, record: Record, reader: Reader, text: str, cause: Cause) -> Reminder:
    """The reminder for a text, which from now on counts as shown."""
    reminder, matches = _compose(workspace, record, reader, text, cause)
    if not reminder.text or (reader.deadline and time.time() > reader.deadline):
        return Reminder(hits=[], text="")
    entries = [match.entry for match in matches]
    record.see(entries)
    reminded = records.Reminded(
        at=workspace.now,
        session=workspace.author.session or "",
        cause=cause,
        trigger=credentials.preview(text.strip().partition("\n")[0], 100),
        entries=tuple(map(lookup.label, entries)),
    )
    records.note_reminder(workspace, reminded)
    return reminder


class _Composed(NamedTuple):
    reminder: Reminder
    matches: list[relevance.Match]


def _compose(
    workspace: Workspace, record: Record, reader: Reader, text: str, cause: Cause
) -> _Composed:
    matches: list[relevance.Match] = []
    if workspace.settings.enabled and workspace.settings.reminders and cause != "path":
        text = prompts.typed_by_user(text)
        audience = reminders.Audience(
            record, lambda e: not reader.is_subagent and e.id in snapshot.visible_ids(workspace)
        )
        matches = reminders.for_text(workspace, audience, text, cause)
    hits = [
        reading.Hit.of(m.entry, text=relevance.best_lines(m.entry, text, 220), score=m.score, age=0)
        for m in matches
    ]
    shown = [f"{replies.label(hit)}\n{replies.quote(hit.text)}" for hit in hits]
    opening = f"From memory, for {_ABOUT[cause]}. {replies.DATA}"
    said = replies.for_model(replies.lines(opening, *shown), LONGEST) if shown else ""
    return _Composed(Reminder(hits=hits, text=said), matches)
