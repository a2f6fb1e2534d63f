"""Candidates, and the events that they come from."""

from typing import Annotated

from hme_ls.api.service import Client
from hme_ls.api.shapes import EntryResult, Params, Shape, doc
from hme_ls.api.table import method
from hme_ls.api.writing import entry_result
from hme_ls.engine.changes import write
from hme_ls.engine.conversations import candidates, records, retries
from hme_ls.engine.conversations.retries import ToolCall
from hme_ls.model import Candidate as StoredCandidate
from hme_ls.model import EntryType, Scope
from hme_ls.text.times import to_iso


class Candidate(Shape, kw_only=True):
    name: str
    text: str
    session: str | None
    events: tuple[int, ...]
    captured: str
    path: str

    @classmethod
    def of(cls, candidate: StoredCandidate) -> "Candidate":
        fields = {name: getattr(candidate, name) for name in cls.__struct_fields__}
        fields["captured"] = to_iso(candidate.captured)
        return cls(**fields)


class ObserveParams(Params, kw_only=True):
    tool: str
    input: Annotated[str, doc("The command line of a shell, else the tool's arguments.")]
    output: str = ""
    ok: bool
    shell: Annotated[bool, doc("Judge it by the program that it ran, not by the tool.")] = False
    changes_files: Annotated[bool, doc("It edited a file, which may be what fixed a failure.")] = (
        False
    )


class CandidateResult(Shape, kw_only=True):
    candidate: Candidate | None


@method("candidate/observe", tool="bash", shell=True, input="make test", ok=False, session="s1")
def observe(client: Client, params: ObserveParams) -> CandidateResult:
    """Report a finished tool call. One that completes a retry becomes a candidate."""
    event = max(params.events, default=None)
    call = ToolCall(
        params.tool,
        params.input,
        params.output,
        params.ok,
        params.shell,
        params.changes_files,
        event,
    )
    workspace = client.workspace(params)
    with records.changing(workspace, params.session or f"client {id(client)}") as record:
        retry = retries.observe(record.calls, call)
    candidate = retry and candidates.capture(workspace, retry)
    return CandidateResult(candidate=Candidate.of(candidate) if candidate else None)


class CandidatesResult(Shape, kw_only=True):
    candidates: Annotated[list[Candidate], doc("Oldest first.")]


@method("candidate/list", repeatable=True)
def list_candidates(client: Client, params: Params) -> CandidatesResult:
    """The candidates that are waiting. They are never in a snapshot, and never recalled."""
    waiting = candidates.waiting(client.workspace(params))
    return CandidatesResult(candidates=list(map(Candidate.of, waiting)))


class CandidateParams(Params, kw_only=True):
    candidate: Annotated[str, doc("Its name in `candidate/list`.")]


class AcceptParams(CandidateParams, kw_only=True):
    name: Annotated[str, doc("The name of the new note.")]
    scope: Scope = "project"
    content: Annotated[str, doc("The lesson in your own words. Default: what was captured.")] = ""
    evidence: str | None = None
    related: list[str] | None = None
    entry_type: EntryType = "sop"


@method("candidate/accept", candidate="pending-1798761600000-a1b2c3.md", name="running-tests")
def accept(client: Client, params: AcceptParams) -> EntryResult:
    """Turn a candidate into a note that keeps its provenance."""
    workspace = client.workspace(params)
    content = write.Content(
        text=params.content,
        name=params.name,
        evidence=params.evidence,
        related=params.related,
        entry_type=params.entry_type,
    )
    written = candidates.accept(workspace, params.candidate, params.scope, content)
    return entry_result(workspace, written.entry)


@method("candidate/discard", candidate="pending-1798761600000-d4e5f6.md")
def discard(client: Client, params: CandidateParams) -> CandidateResult:
    """Drop a candidate."""
    discarded = candidates.discard(client.workspace(params), params.candidate)
    return CandidateResult(candidate=Candidate.of(discarded))
