"""The commands that show what an agent is told, and where its conversations left off."""

from hme_ls.cli import wording
from hme_ls.cli.grammar import JSON, Commands, argument, at_least
from hme_ls.cli.invocation import Invocation, Json

COMMANDS = Commands()


@COMMANDS(
    "remind",
    argument("text", metavar="PROMPT", nargs="+", help="what you would say to the agent"),
    argument(
        "--cause",
        choices=["prompt", "failure", "path"],
        help="take it as a failed command with its output, or as a file's path",
    ),
    JSON,
    examples=['"deploy the new version"', "--cause path src/db.py"],
)
def remind(run: Invocation) -> None:
    """Show what a prompt would remind the agent of.

    Nothing counts as shown or read.
    """
    text, cause = " ".join(run.options.text), run.options.cause
    result = run.call("memory/remind", text=text, cause=cause, peek=True)
    if run.printed_json(result):
        return
    if not result["text"]:
        run.remark("No reminder. `hme-ls recall` also shows weaker matches, and core facts.")
    for line in result["text"].splitlines():
        run.out.line(line)


@COMMANDS(
    "recent",
    argument("-n", "--limit", type=at_least(1), metavar="N", help="at most N of each (10)"),
    JSON,
    examples=["", "-n 3"],
)
def recent(run: Invocation) -> None:
    """List the latest conversations and changes to memory."""
    result = run.call("memory/recent", limit=run.options.limit)
    if run.printed_json(result):
        return
    if not result["conversations"] and not result["changes"]:
        run.remark("No conversation or change is recorded yet.")
    if result["conversations"]:
        run.out.line(("Conversations", "bold"))
    for conversation in result["conversations"]:
        print_conversation(run, conversation)
    if result["changes"]:
        run.out.line(("Changes to memory", "bold"))
    for change in result["changes"]:
        entry = (change["after"] or change["before"])[0]
        what = f"{change['action']} by {change['author']}"
        run.out.line("  ", (_when(run, change["at"]), "dim"), f"  {what}: ", wording.label(entry))


def print_conversation(run: Invocation, conversation: Json) -> None:
    branch = f" on {conversation['branch']}" if conversation["branch"] else ""
    run.out.line("  ", (_when(run, conversation["at"]) + branch, "dim"))
    parts = {
        "Asked": conversation["prompt"],
        "Ended": conversation["outcome"],
        "Changed": ", ".join(conversation["files"]),
    }
    for title, text in parts.items():
        if text:
            run.out.line(f"    {title}: ", text)


def _when(run: Invocation, time: str) -> str:
    return wording.since(time) if run.out.is_terminal else time
