"""The wording of a reminder, and the method that gives one."""

from typing import Annotated, NamedTuple

from hme_ls.api import Client, reading
from hme_ls.api.shapes import Params, Shape, doc
from hme_ls.api.table import method
from hme_ls.engine.conversations import digests, paths, records
from hme_ls.engine.conversations.records import Cause, ConversationRecord
from hme_ls.engine.entries import lookup
from hme_ls.engine.retrieval import reminders
from hme_ls.engine.retrieval.relevance import Match
from hme_ls.engine.stores.workspace import Workspace
from hme_ls.harness import previews, prompts, replies
from hme_ls.harness.reader import Reader
from hme_ls.model import Entry
from hme_ls.text.lines import one_line, utf16_length

LONGEST = 1000

_ABOUT: dict[Cause, str] = {"prompt": "this request", "failure": "this error", "path": "this file"}
_EXCERPT_LENGTHS = (240, 240, 200, 120)
"""By the number of notes that share the room."""
_SHORTEST_EXCERPT = 60


class RemindParams(Params, kw_only=True):
    text: Annotated[str, doc("A prompt, a failed command followed by its output, or a path.")]
    cause: Cause = "prompt"
    peek: Annotated[bool, doc("Only show it: nothing counts as shown.")] = False


class RemindResult(Shape, kw_only=True):
    hits: Annotated[list[reading.Hit], doc("At most three, best first.")]
    text: Annotated[str, doc("For the model: at most 1,000 characters, and empty for none.")]


@method("memory/remind", repeatable=True, session="s1", text="Deploy the new version")
def remind(client: Client, params: RemindParams) -> RemindResult:
    """What memory has to say about a text, if anything. It does not count as a read.

    A `session` is not reminded of what it has been shown, has read or has written, until its
    history is compacted.
    """
    workspace, text, cause = client.workspace(params), params.text, params.cause
    if params.peek or not params.session:
        record = records.read(workspace, params.session)
        reminder = _compose(workspace, record, Reader(), text, cause)
    else:
        with records.changing(workspace) as record:
            reminder = give(workspace, record, Reader(), text, cause)
    hits = reading.hits_of(workspace, reminder.matches, text)
    return RemindResult(hits=hits, text=reminder.text)


class Reminder(NamedTuple):
    text: str = ""
    matches: tuple[Match, ...] = ()
    digest: digests.Digest | None = None


def give(
    workspace: Workspace, record: ConversationRecord, reader: Reader, text: str, cause: Cause
) -> Reminder:
    """The reminder for a text, which from now on counts as shown."""
    reminder = _compose(workspace, record, reader, text, cause)
    if not reader.will_get(reminder.text):
        return Reminder()
    if cause == "path":
        record.touch(paths.absolute(workspace, text))
    if not reminder.text:
        return reminder
    entries = [match.entry for match in reminder.matches]
    record.see(entries)
    labels = list(map(lookup.label, entries))
    if reminder.digest:
        record.has_seen_digest = True
        labels.insert(0, f"The conversation of {reminder.digest.when_and_where}")
    reminded = records.Reminded(
        at=workspace.now,
        session=workspace.author.session or "",
        cause=cause,
        trigger=_trigger(workspace, text, cause),
        entries=tuple(labels),
    )
    records.note_reminder(workspace, reminded)
    return reminder


def _compose(
    workspace: Workspace, record: ConversationRecord, reader: Reader, text: str, cause: Cause
) -> Reminder:
    if not workspace.settings.enabled or not workspace.settings.reminders:
        return Reminder()
    if cause != "path":
        text = prompts.typed_by_user(text)
    elif record.has_touched(paths.absolute(workspace, text)):
        return Reminder()
    audience = reminders.Audience(record, reader.view_of(workspace))
    matches = reminders.find(workspace, audience, text, cause) if text else []
    wants_digest = cause == "prompt" and not record.has_seen_digest and digests.are_asked_for(text)
    digest = next(digests.earlier(workspace), None) if wants_digest else None
    opening = f"From memory, for {_ABOUT[cause]}. {replies.DATA}"
    if digest is None:
        return _fitted(workspace, opening, matches, text) or Reminder()
    opening = replies.for_model(replies.lines(opening, previews.of_digest(digest)), LONGEST)
    reminder = _fitted(workspace, opening, matches, text) or Reminder(opening)
    return reminder._replace(digest=digest)


def _fitted(workspace: Workspace, opening: str, matches: list[Match], text: str) -> Reminder | None:
    """Shorten the notes' excerpts until all fits, and failing that leave out the last entry."""
    for number in range(len(matches), 0, -1):
        kept = tuple(matches[:number])
        entries = [match.entry for match in kept]
        notes = sum(entry.name is not None for entry in entries)
        for size in (_EXCERPT_LENGTHS[notes], _SHORTEST_EXCERPT):
            shown = (previews.of_entry(workspace, m.entry, text, size, m.offset) for m in kept)
            said = replies.for_model(
                replies.lines(opening, *shown, _how_to_read(workspace, entries))
            )
            if utf16_length(said) <= LONGEST:
                return Reminder(said, kept)
    return None


def _how_to_read(workspace: Workspace, entries: list[Entry]) -> str:
    notes = [entry for entry in entries if entry.name is not None]
    if not notes:
        return ""
    if workspace.settings.tools:
        return "`memory_read` gives a whole note."
    files = dict.fromkeys(paths.shortest(workspace, note.path) for note in notes)
    return one_line(f"The whole text is in {', '.join(files)}.")


def _trigger(workspace: Workspace, text: str, cause: Cause) -> str:
    """What a person is told has caused a reminder."""
    if cause == "path":
        return paths.shortest(workspace, text)
    return digests.opening(prompts.typed_by_user(text).partition("\n")[0], 100)
