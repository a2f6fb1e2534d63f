"""The events of a conversation that every host has, and what the model is told at each.

A host's adapter translates its own events into these five: `start`, `prompt`, `tool_result`,
`turn_end` and `compaction`. It keeps no state, and nothing here knows any host.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from hme_ls.api import Client, upkeep
from hme_ls.api.shapes import Params
from hme_ls.engine.citations import staleness
from hme_ls.engine.conversations import digests, records, saved, turns
from hme_ls.engine.conversations.records import ConversationRecord
from hme_ls.engine.retrieval import meaning, reminders, snapshot
from hme_ls.engine.retrieval.snapshot import Snapshot
from hme_ls.harness import contract, prompts, reminding, replies, tool_results
from hme_ls.harness.reader import Reader
from hme_ls.harness.tool_results import Action, ToolResult

__all__ = ["Action", "Conversation", "Reader", "ToolResult"]

_ANY_READER = Reader()


class Conversation:
    """The conversation `params.session`, for the length of one request.

    Each text that it returns is ready for the model, and is empty if there is nothing to say.
    """

    def __init__(self, client: Client, params: Params, reader: Reader = _ANY_READER) -> None:
        self.workspace = client.workspace(params)
        self._client, self._params, self._reader = client, params, reader

    def start(self) -> str:
        """The snapshot or, if the model has one already, what has changed since."""
        if self._reader.is_subagent:
            return ""
        return self.snapshot(records.read(self.workspace, self._params.session).revision).text

    def prompt(self, text: str) -> str:
        """What has changed, any request to tidy up, and a reminder."""
        said = self.start().rstrip()
        if not self._reader.is_subagent:
            said = replies.paragraphs(said, self.tidy_request(said))
        return replies.paragraphs(said, self.remind_of_prompt(text, said))

    def tool_result(self, result: ToolResult) -> str:
        """A reminder, the problems that an edit of memory caused, or an invitation to save."""
        if not self.workspace.settings.enabled:
            return ""
        staleness.follow(self.workspace)
        with self._changing_record() as record:
            said = tool_results.take_in(self.workspace, record, self._reader, result)
        return replies.for_model(said)

    def turn_end(self, answer: str = "") -> upkeep.TurnResult:
        """Save the digest, and count the turn. A request to tidy up waits for the next prompt."""
        workspace = self.workspace
        if self._reader.is_subagent:
            return upkeep.TurnResult(turn=0, upkeep=False, tidy=None)
        digests.save(workspace, records.read(workspace, self._params.session), answer=answer)
        workspace.background.submit(saved.delete_expired, saved.delete_expired(workspace))
        turn = upkeep.end_turn(self._client, self._params)
        if turn.tidy and workspace.settings.tools:
            with turns.waiting(workspace) as waiting:
                waiting.request = turn.tidy
        return turn

    def compaction(self, summary: str = "") -> None:
        """A summary has replaced the history, so the snapshot and reminders are due again."""
        with records.changing(self.workspace) as record:
            record.compact(self.workspace.now)
        self.note_summary(summary)

    def note_summary(self, summary: str) -> None:
        """The part of `compaction` that saves the digest, for a host that has the summary later."""
        if summary and not self._reader.is_subagent:
            record = records.read(self.workspace, self._params.session)
            digests.save(self.workspace, record, summary=summary)

    def snapshot(self, since: str | None) -> Snapshot:
        """`start` for a host that can see which revision its history holds, if any."""
        workspace, reader = self.workspace, self._reader
        request = contract.after_compaction(workspace.settings)
        with records.changing(workspace) as record:
            if since is None and record.revision is not None:
                record.compact(workspace.now)
            taken = snapshot.snapshot(
                workspace,
                since,
                reader.after(request).limit,
                measure=reader.measure,
                skip=partial(reader.loads_itself, workspace),
            )
            text = taken.text + request if record.is_just_compacted else taken.text
            record.revision, record.is_just_compacted = taken.revision, False
            if text:
                shown = filter(None, map(workspace.get, taken.shown))
                record.see(filter(reminders.is_whole_in_its_line, shown))
        meaning.warm_up(workspace)
        staleness.follow(workspace)
        return taken._replace(text=replies.for_model(text, budget=None))

    def tidy_request(self, said: str = "") -> str:
        """The part of `prompt` that asks to tidy up, if it fits after what is `said` already.

        Whichever conversation comes first gets it.
        """
        settings = self.workspace.settings
        if not (settings.enabled and settings.tools) or settings.read_only:
            return ""
        with turns.waiting(self.workspace) as waiting:
            text = replies.for_model(waiting.request)
            if not self._reader.after(said).will_get(text):
                return ""
            waiting.request = ""
        return text

    def remind_of_prompt(self, text: str, said: str = "") -> str:
        """The part of `prompt` that depends on its text, if it fits after what is `said`."""
        if not self.workspace.settings.enabled:
            return ""
        with self._changing_record() as record:
            if not self._reader.is_subagent:
                digests.note_prompt(self.workspace, record, prompts.typed_by_user(text))
            reader = self._reader.after(said)
            return reminding.give(self.workspace, record, reader, text, "prompt").text

    def forget_what_was_shown(self) -> None:
        """The history was cleared, or our last text came too late. The snapshot is due again."""
        with self._changing_record() as record:
            record.forget_what_was_shown()

    @contextmanager
    def _changing_record(self) -> Iterator[ConversationRecord]:
        with records.changing(self.workspace) as record:
            if self._reader.fork_of and record == ConversationRecord():
                record.seen = records.read(self.workspace, self._reader.fork_of).seen
            yield record
